"""Finding and comparing strings."""

from __future__ import annotations

import re
from itertools import groupby
from pathlib import Path

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import map_distinct, over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.coercion import comparison_type
from warre.core.types.data_types import BOOLEAN, DOUBLE, INT, STRING, VOID
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import at_least, checks_integer, checks_text
from warre.udfs.kernels.lists import in_batches
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import (
    PRIMITIVE,
    STRICT_TEXT,
    TEXT,
    WHOLE,
    cast_to,
    constant,
    is_primitive,
    parameters,
    unified,
)

_POSITION = cast_to(INT, "int", is_primitive)
_FROM_ONE = at_least(1, "places count from 1")
_SOUND_OF = dict(
    zip("ABCDEFGIJKLMNOPQRSTUVXYZ", "012301202245501262301202", strict=True), H="", W=""
)
_SOUNDS = str.maketrans(_SOUND_OF)
_ROWS_WORTH_NUMPY = 2048


def _characters_before(text: pl.Expr, sought: pl.Expr) -> pl.Expr:
    """NULL where `sought` does not occur."""
    return text.str.find(sought, literal=True).cast(pl.Int32)


def _zero_if_absent(position: pl.Expr, text: pl.Expr, sought: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null() & sought.is_not_null()).then(position.fill_null(0))


@scalar("instr", "instr(string, sought)", Example("instr('Facebook', 'boo')", "5"))
def instr(call: Invocation) -> Scalar:
    """Where `sought` first occurs, counting from 1, or 0 if it does not."""

    def lower(text: pl.Expr, sought: pl.Expr) -> pl.Expr:
        return _zero_if_absent(_characters_before(text, sought) + 1, text, sought)

    return Scalar(parameters(call, TEXT, TEXT), INT, lower)


@scalar("locate", "locate(sought, string[, start])", Example("locate('bar', 'barbar', 2)", "4"))
@checks_integer(2, _FROM_ONE)
def locate(call: Invocation) -> Scalar:
    """Where `sought` first occurs at or after `start`, counting from 1, or 0 if it does not."""

    def lower(sought: pl.Expr, text: pl.Expr, start: pl.Expr | None = None) -> pl.Expr:
        if start is None:
            return _zero_if_absent(_characters_before(text, sought) + 1, text, sought)
        found = _characters_before(text.str.slice(start - 1), sought) + start
        inside = start.is_between(1, text.str.len_chars() + 1)
        position = pl.when(inside).then(pl.when(sought == "").then(1).otherwise(found))
        return _zero_if_absent(position, text, sought)

    return Scalar(parameters(call, TEXT, TEXT, optional=[_POSITION]), INT, lower)


@scalar("find_in_set", "find_in_set(string, list)", Example("find_in_set('b', 'ab,b,c')", "2"))
@checks_text(0, lambda text: "no item has a comma; the list comes second" if "," in text else None)
def find_in_set(call: Invocation) -> Scalar:
    """The string's place in a comma-separated list, counting from 1, or 0."""

    def lower(sought: pl.Expr, items: pl.Expr) -> pl.Expr:
        fenced = "," + items + ","
        before = fenced.str.head(_characters_before(fenced, "," + sought + ","))
        place = before.str.count_matches(",", literal=True).cast(pl.Int32) + 1
        return _zero_if_absent(pl.when(~sought.str.contains(",")).then(place), items, sought)

    return Scalar(parameters(call, TEXT, TEXT), INT, lower)


@scalar("in_file", "in_file(string, path)", Example("in_file('bee', '/dev/null')", "false"))
def in_file(call: Invocation) -> Scalar:
    """Whether the string is a whole line of a file, which may be one from ADD FILE."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    name = constant(call, 1, STRING)
    if name is None:
        return Scalar(types, BOOLEAN, lambda *_: pl.lit(None, pl.Boolean))
    added = {Path(path).name: path for path in call.function_context.resources}
    call.function_context.check_file(path := added.get(name, name))
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = pl.Series([line.removesuffix("\n") for line in file], dtype=pl.String)
    except (OSError, ValueError) as error:
        raise SemanticError(f"in_file cannot read {name!r}: {error}") from None
    return Scalar(types, BOOLEAN, lambda text, _: text.is_in(lines.implode()))


@scalar("field", "field(sought, value, ...)", Example("field('b', 'a', 'b', 'c')", "2"))
def field(call: Invocation) -> Scalar:
    """The place of the first value equal to `sought`, counting from 1, or 0."""
    types = parameters(call, PRIMITIVE, PRIMITIVE, rest=PRIMITIVE)
    if call.dialect.standard_results:  # in Hive, values of different types are never equal
        types = (unified(call, types, comparison_type),) * len(types)

    def lower(*values: pl.Expr) -> pl.Expr:
        places = (
            pl.when(values[0] == values[place]).then(place)
            for place in range(1, len(values))
            if types[place] == types[0] != VOID
        )
        return pl.coalesce(*places, 0).cast(pl.Int32)

    return Scalar(types, INT, lower)


@scalar("elt", "elt(place, value, ...)", Example("elt(2, 'face', 'book')", "book"))
@checks_integer(0, _FROM_ONE)
def elt(call: Invocation) -> Scalar:
    """The value at a place that counts from 1, as text, or NULL if there is none."""

    def lower(place: pl.Expr, *texts: pl.Expr) -> pl.Expr:
        return pl.coalesce(pl.when(place == at).then(text) for at, text in enumerate(texts, 1))

    return Scalar(parameters(call, _POSITION, TEXT, rest=TEXT), STRING, lower)


@scalar(
    "levenshtein", "levenshtein(string, string[, most])", Example("levenshtein('kit', 'sits')", "2")
)
def levenshtein(call: Invocation) -> Scalar:
    """The fewest insertions, deletions and substitutions that turn one string into the other.

    It is -1 if they are more than `most`.
    """
    from rapidfuzz.distance.Levenshtein import distance

    def at_most(a: str, b: str, most: int) -> int:
        edits = distance(a, b, score_cutoff=max(most, 0))
        return edits if edits <= most else -1

    types = parameters(call, STRICT_TEXT, STRICT_TEXT, optional=[WHOLE])
    return in_python(types, INT, at_most if len(types) == 3 else distance)


@scalar(
    "jaro_winkler_similarity",
    "jaro_winkler_similarity(string, string)",
    Example("round(jaro_winkler_similarity('hive', 'hvie'), 3)", "0.925"),
)
def jaro_winkler(call: Invocation) -> Scalar:
    """How alike the strings are, from 0 to 1. A shared start counts for more."""
    from rapidfuzz.distance.JaroWinkler import similarity

    return in_python(parameters(call, STRICT_TEXT, STRICT_TEXT), DOUBLE, similarity)


@scalar("soundex", "soundex(string)", Example("soundex('Miller')", "M460"))
def soundex(call: Invocation) -> Scalar:
    """The American Soundex code, or NULL for a string with letters outside A to Z."""
    return in_batches(parameters(call, STRICT_TEXT), STRING, _soundex_codes)


def _soundex_codes(texts: pl.Series) -> pl.Series:
    def in_python(text: pl.Expr) -> pl.Expr:
        return over_values(_soundex, [text], pl.String())

    if len(texts) < _ROWS_WORTH_NUMPY:
        return map_distinct(_soundex, [texts], pl.String())
    from warre.udfs.kernels.bytewise import soundex_codes

    is_beyond_ascii = texts.str.len_bytes() != texts.str.len_chars()
    return amended(soundex_codes(texts, _SOUND_OF), is_beyond_ascii, texts, in_python)


def _soundex(text: str) -> str | None:
    letters = re.sub(r"[\W\d_]", "", text).upper()
    if not letters.isascii():
        return None
    if not letters:
        return ""
    sounds = (letters[0].translate(_SOUNDS) or "0") + letters[1:].translate(_SOUNDS)
    digits = "".join(digit for digit, _ in groupby(sounds))[1:].replace("0", "")
    return f"{letters[0]}{digits}000"[:4]
