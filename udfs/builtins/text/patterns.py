"""LIKE, Java's regular expressions, and splitting text."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.cancel_points import cancel_point
from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.java.regex import MATCHED, JavaPattern, group_field
from warre.core.types.data_types import BOOLEAN, STRING, ArrayType, MapType, polars_type
from warre.core.values.maps import without_repeated_keys
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import (
    check_text,
    checks_text,
    not_empty,
)
from warre.udfs.checks.regexes import delimiter, regex, removed_text, replacement_text
from warre.udfs.kernels.lists import Items
from warre.udfs.kernels.specializing import costly, costly_in_polars, specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, TEXT, WHOLE, parameters

# A backslash escapes only the two wildcards.
_LIKE_PART = re.compile(r"\\[%_]|%+|.", re.DOTALL)
_LIKE_AS_REGEX = {r"\\%": "%", r"\\_": "_", "%": ".*", "_": "."}
_REGEXES_AT_ONCE = 2048
_END_MARKS = "!?。！？"
_FULL_STOP = r"""\.(["')\]]*[\s\x1c-\x1f]+[^\s\x1c-\x1fa-z0-9])"""
_WORD = r"\d+(?:[.,]\d+)+|[\pL\pN]+(?:[-'._][\pL\p{Nl}\p{No}]+)*"


@scalar("like", "string LIKE pattern", Example("'Warre' LIKE 'W_r%'", "true"))
def like(call: Invocation) -> Scalar:
    """Whether the whole string fits a pattern, where `_` is any character and `%` any text.

    They match line breaks too, which in Hive depends on the pattern.
    """
    types = parameters(call, TEXT, TEXT)
    constant = call.arguments[1].constant
    pattern = constant(STRING) if constant else None
    if pattern is None:
        return Scalar(types, BOOLEAN, _like_by_row)
    test = _like_test(pattern)
    return Scalar(types, BOOLEAN, lambda text, _: test(text), plain=True)


@scalar("likeany", "string LIKE ANY (pattern, ...)", Example("'ab' LIKE ANY ('a%', 'c%')", "true"))
def like_any(call: Invocation) -> Scalar:
    """Whether the string fits some pattern. NULL if any of them is NULL."""
    return _like_several(call, pl.any_horizontal)


@scalar("likeall", "string LIKE ALL (pattern, ...)", Example("'ab' LIKE ALL ('a%', 'c%')", "false"))
def like_all(call: Invocation) -> Scalar:
    """Whether the string fits every pattern. NULL if any of them is NULL."""
    return _like_several(call, pl.all_horizontal)


def _like_several(call: Invocation, join: Callable[..., pl.Expr]) -> Scalar:
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, rest=STRICT_TEXT)
    subject, *others = call.arguments
    tests = [like(replace(call, arguments=(subject, other))).lower for other in others]

    def lower(text: pl.Expr, *patterns: pl.Expr) -> pl.Expr:
        fits = join(test(text, pattern) for test, pattern in zip(tests, patterns, strict=True))
        return pl.when(pl.all_horizontal(each.is_not_null() for each in patterns)).then(fits)

    return Scalar(types, BOOLEAN, lower)


@scalar(
    "like_escape",
    "string LIKE pattern ESCAPE character",
    Example("'5%' LIKE '_!%' ESCAPE '!'", "true"),
)
def like_escape(call: Invocation) -> Scalar:
    """LIKE, in which the character after the escape stands for itself."""
    return specialized(call, parameters(call, TEXT, TEXT, TEXT), BOOLEAN, _like_escaped, on=[1, 2])


def _like_escaped(text: pl.Expr, pattern: str, escape: str) -> pl.Expr:
    if len(escape) != 1:
        raise SemanticError(f"ESCAPE needs one character, not {escape!r}")
    parts = re.findall(f"{re.escape(escape)}.|.", pattern, re.DOTALL)
    if parts[-1:] == [escape]:
        raise SemanticError(f"the pattern {pattern!r} ends with its escape character")
    body = "".join({"%": ".*", "_": "."}.get(part) or pl.escape_regex(part[-1]) for part in parts)
    return text.str.contains(rf"(?s)\A{body}\z")


def _like_test(pattern: str) -> Callable[[pl.Expr], pl.Expr]:
    parts = _LIKE_PART.findall(pattern)
    open_start = bool(parts) and parts[0][0] == "%"
    open_end = len(parts) > open_start and parts[-1][0] == "%"
    inner = parts[open_start : len(parts) - open_end]
    if any(part[0] in "%_" for part in inner):
        body = "".join({"%": ".*", "_": "."}.get(p[0]) or pl.escape_regex(p[-1]) for p in inner)
        source = "(?s)" + ("" if open_start else r"\A") + body + ("" if open_end else r"\z")
        return lambda text: text.str.contains(source)
    fixed = "".join(part[-1] for part in inner)
    if open_start and open_end:
        return lambda text: text.str.contains(fixed, literal=True)
    if open_start:
        return lambda text: text.str.ends_with(fixed)
    return (lambda text: text.str.starts_with(fixed)) if open_end else (lambda text: text == fixed)


def _each_contains(texts: pl.Series, regexes: pl.Series) -> pl.Series:
    """Compiling a regex for each row is slow, and Polars cannot be interrupted meanwhile."""
    if regexes.null_count() == len(regexes):
        return pl.Series(dtype=pl.Boolean).clear(len(texts))
    found = []
    for rows in pl.DataFrame({"text": texts, "regex": regexes}).iter_slices(_REGEXES_AT_ONCE):
        cancel_point()
        found.append(rows.select(pl.col("text").str.contains(pl.col("regex"))).to_series())
    return pl.concat(found)


def _like_by_row(text: pl.Expr, pattern: pl.Expr) -> pl.Expr:
    """Most patterns built from a column are `%text%` or `text%`, and need no compiling."""
    is_simple = pattern.str.contains(r"\A%?[^%_\\]*%?\z")
    fixed = pattern.str.strip_chars("%")
    open_start, open_end = pattern.str.starts_with("%"), pattern.str.ends_with("%")
    body = pl.when(~is_simple).then(pattern).str.escape_regex().str.replace_many(_LIKE_AS_REGEX)
    return (
        pl.when(~is_simple)
        .then(over_batches(_each_contains, [text, r"(?s)\A" + body + r"\z"], pl.Boolean()))
        .when(open_start & open_end)
        .then(text.str.contains(fixed, literal=True))
        .when(open_start)
        .then(text.str.ends_with(fixed))
        .when(open_end)
        .then(text.str.starts_with(fixed))
        .otherwise(text == fixed)
    )


@scalar("rlike regexp", "string RLIKE regex", Example("'Facebook' RLIKE 'bo+k$'", "true"))
@checks_text(1, regex)
@checks_text(1, not_empty("an empty regular expression matches nothing here; write '^$'"))
def rlike(call: Invocation) -> Scalar:
    """Whether a Java regular expression matches somewhere in the string."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return JavaPattern(pattern).contains(text) if pattern else text != text

    return specialized(call, parameters(call, TEXT, TEXT), BOOLEAN, lower, on=[1])


@scalar(
    "regexp_extract",
    "regexp_extract(string, regex[, group])",
    Example("regexp_extract('100-200', '([0-9]+)-([0-9]+)', 2)", "200"),
)
@checks_text(1, regex)
@costly_in_polars
def regexp_extract(call: Invocation) -> Scalar:
    """A group of the first match, by default group 1, or '' if nothing matches."""

    def lower(text: pl.Expr, source: str, group: int = 1) -> pl.Expr:
        pattern = JavaPattern(source)
        if not 0 <= group <= pattern.group_count:
            raise SemanticError(
                f"the regular expression {source!r} has no group {group}; 0 is the whole match"
            )
        value = pl.when(pl.field(MATCHED).is_null()).then(pl.lit(""))
        chosen = pattern.groups(text, (group,)).struct.with_fields(
            value=value.otherwise(pl.field(group_field(group)))
        )
        return pl.when(text.is_not_null()).then(chosen.struct.field("value"))

    types = parameters(call, TEXT, TEXT, optional=[WHOLE])
    return specialized(call, types, STRING, lower, on=[1, 2])


@scalar(
    "regexp_replace",
    "regexp_replace(string, regex, replacement)",
    Example("regexp_replace('100-200', '([0-9])0+', '<$1>')", "<1>-<2>"),
)
@checks_text(1, regex)
@checks_text(2, replacement_text)
@costly_in_polars
def regexp_replace(call: Invocation) -> Scalar:
    """The string with every match replaced. In the replacement, `$1` stands for group 1."""

    types = parameters(call, TEXT, TEXT, TEXT)
    if (replacement := call.arguments[2].constant) and replacement(STRING) == "":
        check_text(call, 1, removed_text)

    def lower(text: pl.Expr, pattern: str, replacement: str) -> pl.Expr:
        return JavaPattern(pattern).replace_all(text, replacement)

    return specialized(call, types, STRING, lower, on=[1, 2])


@scalar(
    "split", "split(string, regex[, limit])", Example("split('a1b22c', '[0-9]+')", '["a","b","c"]')
)
@checks_text(1, delimiter)
def split(call: Invocation) -> Scalar:
    """The pieces of the string between the matches, with the empty ones kept.

    With a `limit` above 0 there are at most so many, and the last has the rest of the string.
    """

    def lower(text: pl.Expr, pattern: str, limit: int = 0) -> pl.Expr:
        splitter = JavaPattern(pattern)
        return splitter.split_at_most(text, limit) if limit > 0 else splitter.split(text)

    types = parameters(call, TEXT, TEXT, optional=[WHOLE])
    return specialized(call, types, ArrayType(STRING), lower, on=[1, 2])


@scalar(
    "str_to_map",
    "str_to_map(string[, entry_regex[, key_regex]])",
    Example("str_to_map('a:1,b:2')", '{"a":"1","b":"2"}'),
)
@checks_text(slice(1, 3), delimiter)
@costly
def str_to_map(call: Invocation) -> Scalar:
    """A map from text. By default `,` parts the entries, and `:` each key from its value."""
    result = MapType(STRING, STRING)

    def lower(text: pl.Expr, between_entries: str = ",", after_key: str = ":") -> pl.Expr:
        split = JavaPattern(between_entries).split(text)
        pieces = over_batches(_without_trailing_empties, [split, text], pl.List(pl.String()))
        entry = JavaPattern(after_key).split_once(pl.element(), ("key", "value"))
        return without_repeated_keys(pieces.list.eval(entry).fill_null([]), result)

    types = parameters(call, STRICT_TEXT, optional=[STRICT_TEXT, STRICT_TEXT])
    return specialized(call, types, result, lower, on=[1, 2])


def _without_trailing_empties(pieces: pl.Series, texts: pl.Series) -> pl.Series:
    """As Java's `split` leaves them: an empty text still has one piece."""
    if not (pieces.list.last() == "").any():
        return pieces
    items = Items(pieces)
    filled = (items.values != "").cum_sum(reverse=True).cast(pl.Int64)
    in_later_lists = pl.concat([filled, pl.Series([0])]).gather(items.starts + items.lengths)
    is_kept = (filled > in_later_lists.gather(items.rows)) | (texts == "").gather(items.rows)
    return items.regrouped(items.values, is_kept)


@scalar(
    "sentences",
    "sentences(string[, language[, country]])",
    Example("sentences('Hello there! How are you?')", '[["Hello","there"],["How","are","you"]]'),
)
@costly
def sentences(call: Invocation) -> Scalar:
    """The words of each sentence. The same rules serve every language."""
    result = ArrayType(ArrayType(STRING))
    types = parameters(call, TEXT, optional=[TEXT, TEXT])

    def lower(text: pl.Expr, *_: pl.Expr) -> pl.Expr:
        tokens = text.str.replace_all(_FULL_STOP, "!$1").str.extract_all(f"{_WORD}|[{_END_MARKS}]")
        return over_batches(_cut_at_end_marks, [tokens], polars_type(result))

    return Scalar(types, result, lower)


def _cut_at_end_marks(tokens: pl.Series) -> pl.Series:
    from warre.core.frames.nesting import lists_of  # which loads Arrow

    items = Items(tokens)
    is_word = ~items.values.is_in(list(_END_MARKS))
    is_first = is_word & ((items.positions == 0) | ~is_word.shift(fill_value=False))
    lengths = is_first.cum_sum().filter(is_word).rle().struct["len"]
    words = lists_of(items.values.filter(is_word), lengths)
    return items.collected(pl.DataFrame({"row": items.rows.filter(is_first), "value": words}))
