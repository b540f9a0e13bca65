"""Cutting text at delimiters, which are plain text."""

from __future__ import annotations

import polars as pl

from warre.core.java.regex import split_plain_at_most
from warre.core.types.data_types import STRING, ArrayType, MapType
from warre.core.values.maps import KEY
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.trino.nested.maps import gathered_by_key
from warre.udfs.kernels.adapting import followed_by, requiring
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, STRICT_TEXT, parameters

_ENTRIES = MapType(STRING, STRING)
_SOUND_ENTRIES = "two different delimiters, and the second of them once in each entry"


@scalar("split", "split(string, delimiter[, limit])", Example("split('a.b', '.')", '["a","b"]'))
def split(call: Invocation) -> Scalar:
    """The pieces between the delimiters. With a `limit`, the last has the rest of the string."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, optional=[LONG])

    def limited(text: pl.Expr, delimiter: str, limit: int) -> pl.Expr:
        if not delimiter or limit < 1:
            return pl.lit(None, pl.List(pl.String))
        return split_plain_at_most(text, delimiter, limit)

    if len(types) == 3:
        bound = specialized(call, types, ArrayType(STRING), limited, on=[1, 2])
        return requiring(call, bound, "a delimiter that is not empty and a limit of 1 or more")
    bound = Scalar(types, ArrayType(STRING), lambda text, delimiter: text.str.split(delimiter))
    if (delimiter := call.arguments[1].constant) and delimiter(STRING):
        return bound
    return requiring(call, bound, "a delimiter that is not empty", lambda _, given: given != "")


@scalar(
    "split_part", "split_part(string, delimiter, n)", Example("split_part('a.b.c', '.', 2)", "b")
)
def split_part(call: Invocation) -> Scalar:
    """Piece `n`, from 1, or NULL if there is none. An empty delimiter cuts out each character."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, LONG)

    def lower(text: pl.Expr, delimiter: pl.Expr, n: pl.Expr) -> pl.Expr:
        return text.str.split(delimiter).list.get(pl.when(n > 0).then(n - 1), null_on_oob=True)

    bound = Scalar(types, STRING, lower)
    if (number := call.arguments[2].constant) and (number(types[2]) or 0) > 0:
        return bound
    return requiring(call, bound, "a number of 1 or more", lambda _, __, n: n > 0)


@scalar(
    "split_to_map",
    "split_to_map(string, between_entries, after_key)",
    Example("split_to_map('a=1&b=2', '&', '=')", '{"a":"1","b":"2"}'),
)
def split_to_map(call: Invocation) -> Scalar:
    """A map from text. A key that comes twice is an error."""

    def if_distinct(entries: pl.Expr) -> pl.Expr:
        return pl.when(entries.list.eval(KEY).list.n_unique() == entries.list.len()).then(entries)

    bound = followed_by(_entries(call), if_distinct)
    return requiring(call, bound, f"{_SOUND_ENTRIES}, and no key twice")


@scalar(
    "split_to_multimap",
    "split_to_multimap(string, between_entries, after_key)",
    Example("split_to_multimap('a=1&a=2', '&', '=')", '{"a":["1","2"]}'),
)
def split_to_multimap(call: Invocation) -> Scalar:
    """A map from each key in the text to an array of its values."""
    result = MapType(STRING, ArrayType(STRING))
    bound = followed_by(_entries(call), lambda entries: gathered_by_key(entries, result), result)
    return requiring(call, bound, _SOUND_ENTRIES)


def _entries(call: Invocation) -> Scalar:
    """The entries in order, or NULL if the text is malformed. It may end with a delimiter."""

    def lower(text: pl.Expr, between: str, after_key: str) -> pl.Expr:
        if not between or not after_key or between == after_key:
            return pl.lit(None, pl.List(pl.Struct({"key": pl.String, "value": pl.String})))
        pieces = text.str.strip_suffix(between).str.split(between)
        pieces = pl.when(text == "").then(pl.lit([], pl.List(pl.String))).otherwise(pieces)
        is_entry = pl.element().str.count_matches(after_key, literal=True) == 1
        entry = pl.element().str.splitn(after_key, 2).struct.rename_fields(["key", "value"])
        return pl.when(pieces.list.eval(is_entry).list.all()).then(pieces.list.eval(entry))

    types = parameters(call, STRICT_TEXT, STRICT_TEXT, STRICT_TEXT)
    return specialized(call, types, _ENTRIES, lower, on=[1, 2])
