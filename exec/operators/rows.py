"""Operators that take each row as it comes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby

import polars as pl

from warre.core.types.data_types import polars_type
from warre.sql.expr.constants import evaluate_column
from warre.sql.expr.lowering import CallUser, Lowering
from warre.sql.expr.nodes import Column, Expr, conjuncts, is_harmless
from warre.sql.plan.nodes import Values

FILLER = "filler"
"""The one column of a frame whose node has none, without which it would lose its row count."""


def schema_of(columns: Iterable[Column]) -> dict[str, pl.DataType]:
    return {column.key: polars_type(column.type) for column in columns} or {FILLER: pl.Boolean()}


def select_named(frame: pl.LazyFrame, columns: Mapping[str, pl.Expr]) -> pl.LazyFrame:
    """One row out for each row in, even where every expression is a literal."""
    columns = columns or {FILLER: pl.lit(True)}
    return frame.with_columns(**columns).select(*columns)


def argument_columns(arguments: Iterable[pl.Expr]) -> dict[str, pl.Expr]:
    """Under the names by which worker processes know them."""
    return {f"_{at}": argument for at, argument in enumerate(arguments)}


def select_columns(frame: pl.LazyFrame, columns: Iterable[Column]) -> pl.LazyFrame:
    keys = [column.key for column in columns]
    return frame.select(keys) if keys else select_named(frame, {})


def project(
    frame: pl.LazyFrame,
    items: Mapping[Column, Expr],
    call_user: CallUser,
    has_dictionaries: bool = False,
) -> pl.LazyFrame:
    lowering = Lowering(frame, call_user, has_dictionaries)
    values = {column.key: lowering.value(expr) for column, expr in items.items()}
    if any(isinstance(expr, Column) for expr in items.values()):  # then literals are repeated
        return lowering.frame().select(**values)
    return select_named(lowering.frame(), values)


def filter_rows(
    frame: pl.LazyFrame, predicate: Expr, call_user: CallUser, has_dictionaries: bool = False
) -> pl.LazyFrame:
    """Apply a predicate's terms in order. The result may have temporary columns too."""
    for harmless, terms in groupby(conjuncts(predicate), key=is_harmless):
        for batch in [list(terms)] if harmless else [[term] for term in terms]:
            lowering = Lowering(frame, call_user, has_dictionaries)
            # Polars merges neighbouring filters, but computes a column only on the rows left.
            tests = list(map(lowering.value if harmless else lowering.column, batch))
            frame = lowering.frame().filter(tests)
    return frame


def values_frame(values: Values, call_user: CallUser) -> pl.LazyFrame:
    columns = {
        column.key: evaluate_column([row[at] for row in values.rows], column.type, call_user)
        for at, column in enumerate(values.fields)
    }
    return pl.LazyFrame(columns or {FILLER: pl.Series([True] * len(values.rows), dtype=pl.Boolean)})
