"""The aggregate with which rewrites take the value of a group's only row."""

from __future__ import annotations

import polars as pl

from warre.sql.expr.nodes import AggregateCall, Expr
from warre.udfs.binding import Aggregator


def any_value(value: Expr) -> AggregateCall:
    def pick(values: pl.Expr) -> list[pl.Expr]:
        return [values.first(ignore_nulls=True)]

    implementation = Aggregator((value.type,), value.type, pick, pick, lambda picked: picked)
    return AggregateCall("any_value", (value,), False, implementation)
