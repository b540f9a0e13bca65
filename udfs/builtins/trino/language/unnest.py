"""UNNEST."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.core.types.data_types import ArrayType, Field, StructType
from warre.udfs.binding import Invocation, Tabular
from warre.udfs.builtins.nested.table_functions import unnest as hive_unnest
from warre.udfs.registry import Example, tabular


@tabular(
    "unnest",
    "UNNEST(array or map, ...) [WITH ORDINALITY]",
    Example("*", "1, a; 2, b", "UNNEST(ARRAY[ROW(1, 'a'), ROW(2, 'b')])"),
)
def unnest(call: Invocation) -> Tabular:
    """A row for each item or entry. NULL pads the shorter ones of several.

    An array of rows gives a column for each field or, if it has just one alias, a column of rows.
    """
    plain = hive_unnest(call)
    spreads = [
        isinstance(given, ArrayType) and isinstance(given.element, StructType)
        for given in call.types
        for _ in range(1 if isinstance(given, ArrayType) else 2)
    ]
    rows = [f.type if spread else None for f, spread in zip(plain.fields, spreads, strict=True)]
    fields: list[Field] = []
    for field, row in zip(plain.fields, rows, strict=True):
        fields += row.fields if isinstance(row, StructType) else [field]
    fields = [Field(field.name.lower(), field.type) for field in fields]
    if len({field.name for field in fields}) < len(fields):
        fields = [Field(f"_col{at}", field.type) for at, field in enumerate(fields)]

    def lower(*collections: pl.Expr) -> list[pl.Expr]:
        columns = []
        for items, row in zip(plain.lower(*collections), rows, strict=True):
            places = range(len(row.fields)) if isinstance(row, StructType) else ()
            columns += [items.list.eval(pl.element().struct[at]) for at in places] or [items]
        return columns

    return replace(plain, fields=tuple(fields), lower=lower)
