"""Comparisons, subscripts, and the other calls that the grammar makes of its own syntax."""

from __future__ import annotations

import re

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.coercion import common_type
from warre.core.types.data_types import BIGINT, STRING, VOID, ArrayType, MapType, StructType
from warre.core.values.maps import KEY
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested import collections as hive
from warre.udfs.builtins.text import patterns
from warre.udfs.kernels.failures import failing
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, constant, unified


@scalar("array", "ARRAY[value, ...]", Example("ARRAY[1, 2]", "[1,2]"))
def array(call: Invocation) -> Scalar:
    """An array of the values, in the type that they have in common."""
    item = unified(call, call.types)
    return Scalar((item,) * len(call.types), ArrayType(item), pl.list)


@scalar("index", "array[position], map[key], row[position]", Example("ARRAY['a', 'b'][1]", "a"))
def subscript(call: Invocation) -> Scalar:
    """An item or a field, counting from 1, or a map's value. It fails if there is none."""
    match call.types:
        case [ArrayType(element) as items, position] if LONG.choose(position):
            return failing(
                Scalar((items, BIGINT), element, _item),
                lambda values, at: _missing(call, f"item {at}, of {len(values)} that count from 1"),
                lambda _, values, at: values.is_not_null() & ~at.is_between(1, values.list.len()),
            )
        case [MapType(key), sought] if common_type(key, sought):
            return failing(
                hive.index(call),
                lambda _, wanted: _missing(call, f"key {wanted!r}"),
                lambda _, entries, wanted: (
                    wanted.is_not_null() & ~entries.list.eval(KEY).list.contains(wanted)
                ),
            )
        case [StructType(fields) as row, position] if position is not VOID and LONG.choose(
            position
        ):
            number = constant(call, 1, BIGINT) or 0
            if not 1 <= number <= len(fields):
                raise SemanticError(f"this row has the fields 1 to {len(fields)}, not {number}")
            field = fields[number - 1].type
            return Scalar((row, BIGINT), field, lambda v, _: v.struct[number - 1], plain=True)
    raise call.mismatch("(array, integer), (map, key) or (row, integer)")


def _item(items: pl.Expr, position: pl.Expr) -> pl.Expr:
    return items.list.get(pl.when(position > 0).then(position - 1), null_on_oob=True)


def _missing(call: Invocation, what: str) -> str:
    return f"{call.describe()}: there is no {what}; element_at gives NULL in that case"


@scalar(
    "like_escape",
    "string LIKE pattern ESCAPE character",
    Example("'5%' LIKE '_!%' ESCAPE '!'", "true"),
)
def like_escape(call: Invocation) -> Scalar:
    """LIKE, in which the escape makes `%`, `_` or itself a plain character."""
    bound = patterns.like_escape(call)
    pattern, escape = (each.constant and each.constant(STRING) for each in call.arguments[1:])
    if pattern and escape:
        following = re.findall(f"{re.escape(escape)}(.)", pattern, re.DOTALL)
        if set(following) - {"%", "_", escape}:
            raise SemanticError(f"in {pattern!r}, only %, _ or {escape} may follow {escape}")
    return bound
