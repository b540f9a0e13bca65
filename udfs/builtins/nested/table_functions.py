"""Functions that give rows: any number of them, with any number of columns, for each row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    INT,
    STRING,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
)
from warre.core.values.casts import literal
from warre.core.values.maps import KEY, VALUE
from warre.udfs.binding import Invocation, Tabular
from warre.udfs.builtins.nested.json_paths import json_member, json_members
from warre.udfs.builtins.nested.urls import part_and_key, url_part
from warre.udfs.checks.declaring import checks_text
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, tabular
from warre.udfs.signatures import ANY, LONG, STRICT_TEXT, WHOLE, constant, parameters

_MOST_STACKED_ROWS = 100_000


@tabular("explode", "explode(array or map)", Example("explode(array('a', 'b'))", "a; b"))
def explode(call: Invocation) -> Tabular:
    """A row for each item of an array, as `col`, or each entry of a map, as `key` and `value`."""
    return _items(call, item_name="col", value_name="value")


@tabular(
    "posexplode", "posexplode(array or map)", Example("posexplode(array('a', 'b'))", "0, a; 1, b")
)
def posexplode(call: Invocation) -> Tabular:
    """Like `explode`, with the position from 0 in front: `pos`, then `val` or `key` and `val`."""
    items = _items(call, item_name="val", value_name="val")

    def lower(collection: pl.Expr) -> list[pl.Expr]:
        return [pl.int_ranges(collection.list.len(), dtype=pl.Int32), *items.lower(collection)]

    return Tabular(call.types, (Field("pos", INT), *items.fields), lower)


@tabular("unnest", "unnest(array or map, ...)", Example("unnest([1, 2], ['a'])", "1, a; 2, NULL"))
def unnest(call: Invocation) -> Tabular:
    """Like `explode`, for several arrays or maps side by side. NULL pads the shorter ones."""
    parameters(call, ANY, rest=ANY)
    sides = [
        _items(replace(call, arguments=(argument,)), item_name="unnest", value_name="value")
        for argument in call.arguments
    ]
    if len(sides) == 1:
        return sides[0]

    def lower(*collections: pl.Expr) -> list[pl.Expr]:
        places = pl.int_ranges(pl.max_horizontal(each.list.len() for each in collections))
        return [
            items.fill_null([]).list.gather(places, null_on_oob=True)
            for side, collection in zip(sides, collections, strict=True)
            for items in side.lower(collection)
        ]

    types = [field.type for side in sides for field in side.fields]
    return Tabular(call.types, _numbered("col", types), lower)


def _items(call: Invocation, *, item_name: str, value_name: str) -> Tabular:
    match call.types:
        case (ArrayType(element),):
            return Tabular(call.types, (Field(item_name, element),), lambda array: [array])
        case (MapType(key, value),):
            fields = Field("key", key), Field(value_name, value)
            return Tabular(call.types, fields, lambda m: [m.list.eval(KEY), m.list.eval(VALUE)])
    raise call.mismatch("one array or one map")


@tabular(
    "inline",
    "inline(array of structs)",
    Example("inline(array(struct(1, 'a'), struct(2, 'b')))", "1, a; 2, b"),
)
def inline(call: Invocation) -> Tabular:
    """A row for each struct of an array, with a column for each field."""
    match call.types:
        case (ArrayType(StructType(fields)),):
            parts = [pl.element().struct[at] for at in range(len(fields))]
            return Tabular(call.types, fields, lambda array: list(map(array.list.eval, parts)))
    raise call.mismatch("one array of structs")


def _declare_outer(name: str, inner: Callable[[Invocation], Tabular], example: Example) -> None:
    def bind(call: Invocation) -> Tabular:
        plain = inner(call)

        def lower(collection: pl.Expr) -> list[pl.Expr]:
            places = pl.int_ranges(collection.list.len().fill_null(0).clip(1))
            lists = plain.lower(collection)
            return [each.fill_null([]).list.gather(places, null_on_oob=True) for each in lists]

        return replace(plain, lower=lower)

    bind.__doc__ = f"Like `{name}`, with one row of NULLs where that gives none."
    tabular(f"{name}_outer", f"{name}_outer(array)", example)(bind)


_declare_outer("explode", explode, Example("explode_outer(array())", "NULL"))
_declare_outer("posexplode", posexplode, Example("posexplode_outer(array())", "NULL, NULL"))
_declare_outer("inline", inline, Example("inline_outer(array(struct(1, 'a')))", "1, a"))


@tabular("stack", "stack(n, value, ...)", Example("stack(2, 1, 'a', 2)", "1, a; 2, NULL"))
def stack(call: Invocation) -> Tabular:
    """The values laid out in `n` rows, as `col0`, `col1` and so on. NULL fills what is left."""
    count_type, *given = parameters(call, WHOLE, ANY, rest=ANY)
    height = constant(call, 0, INT)
    if height is None or not 1 <= height <= _MOST_STACKED_ROWS:
        raise SemanticError(f"stack makes from 1 to {_MOST_STACKED_ROWS:,} rows, not {height}")
    width = -(-len(given) // height)
    types = [_stacked_type(given[at::width], at) for at in range(width)]

    def lower(_: pl.Expr, *values: pl.Expr) -> list[pl.Expr]:
        fill = [literal(None, types[at % width]) for at in range(len(values), width * height)]
        cells = [*values, *fill]
        return [pl.list(*cells[at::width]) for at in range(width)]

    taken = (count_type, *(types[at % width] for at in range(len(given))))
    return Tabular(taken, _numbered("col", types), lower)


def _stacked_type(given: Sequence[DataType], position: int) -> DataType:
    first, *others = dict.fromkeys(each for each in given if each is not VOID) or [VOID]
    if others:
        raise SemanticError(
            f"stack would mix {first} with {others[0]} in col{position}; "
            "cast one to the other's type"
        )
    return first


@tabular(
    "replicate_rows",
    "replicate_rows(n, value, ...)",
    Example("replicate_rows(2, 'a')", "2, a; 2, a"),
)
def replicate_rows(call: Invocation) -> Tabular:
    """`n` copies of the row of all the arguments, as `col0`, `col1` and so on."""
    types = parameters(call, LONG, ANY, rest=ANY)

    def lower(count: pl.Expr, *values: pl.Expr) -> list[pl.Expr]:
        return [value.repeat_by(count.clip(0).fill_null(0)) for value in (count, *values)]

    return Tabular(types, _numbered("col", types), lower)


def _plain_key(key: str) -> str | None:
    is_path = key.startswith(("$.", "$["))
    return "it takes plain keys; get_json_object follows a path" if is_path else None


@tabular(
    "json_tuple",
    "json_tuple(json, key, ...)",
    Example("""json_tuple('{"a": 1, "b": [2]}', 'a', 'b', 'c')""", "1, [2], NULL"),
)
@checks_text(slice(1, None), _plain_key)
def json_tuple(call: Invocation) -> Tabular:
    """One row with the text of these members of a JSON object, as `c0`, `c1` and so on."""
    each_alone = _picked(call, json_member)
    constants = (key.constant and key.constant(STRING) for key in call.arguments[1:])
    keys = [key for key in constants if isinstance(key, str)]
    if len(keys) < len(each_alone.fields):
        return each_alone
    return replace(
        each_alone,
        prepare=lambda text, *_: json_members(text, keys),
        lower=lambda members: [members.struct[at] for at in range(len(keys))],
    )


@tabular(
    "parse_url_tuple",
    "parse_url_tuple(url, part, ...)",
    Example("parse_url_tuple('http://example.com/?q=bee', 'HOST', 'QUERY:q')", "example.com, bee"),
)
@checks_text(slice(1, None), part_and_key)
def parse_url_tuple(call: Invocation) -> Tabular:
    """One row with these parts of a URL, as `c0`, `c1` and so on.

    The parts are those of `parse_url`, and `QUERY:key` picks one parameter.
    """
    return _picked(call, lambda url, part: url_part(call.dialect, url, *part.split(":", 1)))


def _picked(call: Invocation, pick: Callable[[pl.Expr, str], pl.Expr]) -> Tabular:
    """One row, in which each argument after the first names a part of the first."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, rest=STRICT_TEXT)

    def part(at: int, *arguments: Any) -> pl.Expr:
        return pick(arguments[0], arguments[at])

    parts = [
        specialized(call, types, STRING, partial(part, at), on=[at]) for at in range(1, len(types))
    ]
    return Tabular(
        types,
        _numbered("c", types[1:]),
        lambda *arguments: [each.lower(*arguments) for each in parts],
        one_row=True,
    )


def _numbered(prefix: str, types: Sequence[DataType]) -> tuple[Field, ...]:
    return tuple(Field(f"{prefix}{at}", data_type) for at, data_type in enumerate(types))
