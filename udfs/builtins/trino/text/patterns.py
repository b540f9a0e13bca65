"""Regular expressions. Trino's are Java's, with a few differences."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import map_distinct, over_values
from warre.core.java.regex import JavaPattern, group_field
from warre.core.types.data_types import BIGINT, BOOLEAN, INT, STRING, ArrayType, DataType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.adapting import requiring
from warre.udfs.kernels.higher_order import higher_order, lambda_at
from warre.udfs.kernels.lists import Items
from warre.udfs.kernels.specializing import costly, costly_in_polars, specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LAMBDA, LONG, STRICT_TEXT, Parameter, parameters

_TEXTS = ArrayType(STRING)
_LIST = pl.List(pl.String)
_FLAGS = "du"  # only \n ends a line, and (?i) covers all of Unicode
_CLASSES = {
    "alpha": r"\p{IsAlphabetic}",
    "upper": r"\p{IsUppercase}",
    "lower": r"\p{IsLowercase}",
    "digit": r"\p{Nd}",
    "alnum": r"[\p{IsAlphabetic}\p{Nd}]",
    "word": r"[\p{IsAlphabetic}\p{Nd}_]",
    "xdigit": r"\p{XDigit}",
    "ascii": r"\p{ASCII}",
    **{n: rf"\p{{{n.title()}}}" for n in ("blank", "cntrl", "graph", "print", "punct", "space")},
}
_GROUP_NAME = re.compile(r"\(\?<\w+>|\\k<\w+>")
_GROUP_IN_REPLACEMENT = re.compile(r"(?<!\\)\$\{\w+\}")
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\(?P<property>[pP])\{(?P<name>\w+)\}|\\[pPx]\{[^}]*\}|\\."
    r"|\[:(?P<caret>\^?)(?P<posix>[a-z]+):\]|(?P<brace>\{)(?![0-9]+(?:,[0-9]*)?\})",
    re.DOTALL,
)


@lru_cache(maxsize=1024)
def _pattern(source: str) -> JavaPattern:
    """Trino has POSIX classes that cover Unicode, and reads a `{` that starts no count as text."""

    def in_java(found: re.Match[str]) -> str:
        if members := _CLASSES.get((found["name"] or found["posix"] or "").lower()):
            return f"[^{members}]" if found["caret"] or found["property"] == "P" else members
        return r"\{" if found["brace"] else found[0]

    return JavaPattern(_with_java_names(_GROUP_NAME, _TOKEN.sub(in_java, source)), _FLAGS)


def _with_java_names(names: re.Pattern[str], text: str) -> str:
    """The name of a group may hold an underscore in Trino, but not in Java."""
    return names.sub(lambda found: found[0].replace("_", "Underscore"), text)


def _searching(
    call: Invocation, result: DataType, lower: Callable[..., pl.Expr], *optional: Parameter
) -> Scalar:
    """`lower` takes the text, the compiled pattern and the values of the other arguments."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, optional=optional)

    def compiled(text: pl.Expr, source: str, *rest: object) -> pl.Expr:
        return lower(text, _pattern(source), *rest)

    return specialized(call, types, result, compiled, on=range(1, len(types)))


def _known_group(pattern: JavaPattern, group: int) -> int:
    if not 0 <= group <= pattern.group_count:
        raise SemanticError(f"{pattern.source!r} has no group {group}; 0 is the whole match")
    return group


@scalar(
    "regexp_like", "regexp_like(string, regex)", Example("regexp_like('Warre', 'r+e$')", "true")
)
def regexp_like(call: Invocation) -> Scalar:
    """Whether the regular expression matches somewhere in the string."""
    return _searching(call, BOOLEAN, lambda text, pattern: pattern.contains(text))


@scalar(
    "regexp_count", "regexp_count(string, regex)", Example("regexp_count('a1b2', '[0-9]')", "2")
)
def regexp_count(call: Invocation) -> Scalar:
    """The number of matches."""
    return _searching(
        call, BIGINT, lambda text, pattern: pattern.extract_all(text, 0).list.len().cast(pl.Int64)
    )


@scalar(
    "regexp_extract",
    "regexp_extract(string, regex[, group])",
    Example("regexp_extract('id=12', '=([0-9]+)')", "=12"),
)
@costly_in_polars
def regexp_extract(call: Invocation) -> Scalar:
    """The first match, or a group of it, or NULL if nothing matches."""

    def lower(text: pl.Expr, pattern: JavaPattern, group: int = 0) -> pl.Expr:
        groups = pattern.groups(text, (_known_group(pattern, group),))
        return groups.struct.field(group_field(group))

    return _searching(call, STRING, lower, LONG)


@scalar(
    "regexp_extract_all",
    "regexp_extract_all(string, regex[, group])",
    Example("regexp_extract_all('a=1, b=2', '([a-z])=')", '["a=","b="]'),
)
@costly
def regexp_extract_all(call: Invocation) -> Scalar:
    """Each match, or a group of each, which is NULL where it took no part."""

    def lower(text: pl.Expr, pattern: JavaPattern, group: int = 0) -> pl.Expr:
        return pattern.extract_all(text, _known_group(pattern, group), absent=None)

    return _searching(call, _TEXTS, lower, LONG)


@scalar(
    "regexp_position",
    "regexp_position(string, regex[, start[, n]])",
    Example("regexp_position('a1b2', '[0-9]', 3)", "4"),
)
def regexp_position(call: Invocation) -> Scalar:
    """Where the first or `n`th match at or after `start` begins, from 1, or -1 if there is none."""

    def lower(text: pl.Expr, pattern: JavaPattern, start: int = 1, n: int = 1) -> pl.Expr:
        def position(value: str) -> int:
            matches = pattern.matches(value, start - 1) if start <= len(value) else ()
            return next((found.start() + 1 for found in islice(matches, n - 1, None)), -1)

        if min(start, n) < 1:
            return pl.lit(None, pl.Int32)
        if start == n == 1:
            return (pattern.position(text) * (text != "").cast(pl.Int32)).replace(0, -1)
        return over_values(position, [text], pl.Int32())

    bound = _searching(call, INT, lower, LONG, LONG)
    return requiring(call, bound, "a start and an occurrence of 1 or more")


@scalar(
    "regexp_split",
    "regexp_split(string, regex)",
    Example("regexp_split('a1b', '[0-9]')", '["a","b"]'),
)
def regexp_split(call: Invocation) -> Scalar:
    """The pieces of the string between the matches, with the empty ones kept."""

    def lower(text: pl.Expr, pattern: JavaPattern) -> pl.Expr:
        if not pattern.matches_empty:
            return pattern.split(text)
        return over_values(lambda value: _between(value, pattern), [text], _LIST)

    return _searching(call, _TEXTS, lower)


def _between(text: str, pattern: JavaPattern) -> list[str]:
    edges = [0, *(edge for found in pattern.matches(text) for edge in found.span()), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


@scalar(
    "regexp_replace",
    "regexp_replace(string, regex[, replacement | groups -> string])",
    Example("regexp_replace('new york', '([a-z])([a-z]+)', g -> upper(g[1]) || g[2])", "New York"),
)
def regexp_replace(call: Invocation) -> Scalar:
    """The string with every match replaced, or else removed.

    In the replacement, `$1` stands for group 1. A lambda is given an array of the groups.
    """
    if any(argument.lambda_ for argument in call.arguments):
        return _replaced_by_lambda(call)

    def lower(text: pl.Expr, pattern: JavaPattern, new: str = "") -> pl.Expr:
        return pattern.replace_all(text, _with_java_names(_GROUP_IN_REPLACEMENT, new))

    return _searching(call, STRING, lower, STRICT_TEXT)


def _replaced_by_lambda(call: Invocation) -> Scalar:
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, LAMBDA)
    body = lambda_at(call, 2, _TEXTS, result=STRING)

    def groups(text: str, source: str) -> list[list[str | None]]:
        return [list(found.groups()) for found in _pattern(source).matches(text)]

    def kernel(outer: pl.DataFrame, *given: pl.Series) -> pl.Series:
        kept = Items(
            map_distinct(lambda text, source: _between(text, _pattern(source)), given, _LIST)
        )
        matches = Items(map_distinct(groups, given, pl.List(_LIST)))
        made = body.run(outer[matches.rows], matches.values)
        # Each piece but the last of its string is followed by the replacement of a match.
        is_last = kept.positions == kept.lengths.gather(kept.rows) - 1
        numbers = (matches.starts.gather(kept.rows) + kept.positions).set(is_last, None)
        pieces = kept.values + made.gather(numbers).set(is_last, "")
        return kept.regrouped(pieces).list.join("", ignore_nulls=False)

    return higher_order(call, types, STRING, kernel)
