"""All the matches of a Java regular expression, their number and their places."""

from __future__ import annotations

import polars as pl

from warre.core.errors import SemanticError
from warre.core.java.regex import JavaPattern, group_field
from warre.core.types.data_types import BOOLEAN, INT, STRING, ArrayType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_text
from warre.udfs.checks.regexes import regex
from warre.udfs.kernels.specializing import costly, costly_in_polars, specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, WHOLE, parameters


@scalar(
    "regexp_like regexp_matches",
    "regexp_like(string, regex)",
    Example("regexp_like('Warre', 'r+e$')", "true"),
)
@checks_text(1, regex)
def regexp_like(call: Invocation) -> Scalar:
    """Whether the regular expression matches somewhere in the string."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return JavaPattern(pattern).contains(text)

    return specialized(call, parameters(call, TEXT, TEXT), BOOLEAN, lower, on=[1])


@scalar(
    "regexp_extract_all",
    "regexp_extract_all(string, regex[, group])",
    Example("regexp_extract_all('a=1, b=2', '([a-z])=[0-9]')", '["a","b"]'),
)
@checks_text(1, regex)
@costly
def regexp_extract_all(call: Invocation) -> Scalar:
    """A group of each match: by default group 1, or the whole match if there are no groups."""

    def lower(text: pl.Expr, source: str, group: int | None = None) -> pl.Expr:
        pattern = JavaPattern(source)
        group = min(1, pattern.group_count) if group is None else group
        if not 0 <= group <= pattern.group_count:
            raise SemanticError(f"{source!r} has no group {group}; 0 is the whole match")
        return pattern.extract_all(text, group)

    types = parameters(call, TEXT, TEXT, optional=[WHOLE])
    return specialized(call, types, ArrayType(STRING), lower, on=[1, 2])


@scalar(
    "regexp_count", "regexp_count(string, regex)", Example("regexp_count('a1b22', '[0-9]+')", "2")
)
@checks_text(1, regex)
@costly_in_polars
def regexp_count(call: Invocation) -> Scalar:
    """The number of matches."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return JavaPattern(pattern).extract_all(text, 0).list.len().cast(pl.Int32)

    return specialized(call, parameters(call, TEXT, TEXT), INT, lower, on=[1])


@scalar(
    "regexp_substr",
    "regexp_substr(string, regex)",
    Example("regexp_substr('ab22', '[0-9]+')", "22"),
)
@checks_text(1, regex)
@costly_in_polars
def regexp_substr(call: Invocation) -> Scalar:
    """The first match, or NULL if there is none or it is empty."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return (
            JavaPattern(pattern).groups(text, (0,)).struct.field(group_field(0)).replace("", None)
        )

    return specialized(call, parameters(call, TEXT, TEXT), STRING, lower, on=[1])


@scalar(
    "regexp_instr", "regexp_instr(string, regex)", Example("regexp_instr('ab22', '[0-9]')", "3")
)
@checks_text(1, regex)
@costly_in_polars
def regexp_instr(call: Invocation) -> Scalar:
    """The position of the first match, from 1, or 0 if there is none."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return JavaPattern(pattern).position(text)

    return specialized(call, parameters(call, TEXT, TEXT), INT, lower, on=[1])
