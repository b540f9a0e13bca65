"""The buckets that can hold a row with one of the keys that a scan asks for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

import polars as pl

from warre.catalog.model import Table
from warre.core.types.data_types import INT, polars_type
from warre.exec.operators.rows import project
from warre.sql.expr.lowering import refuse_user_calls
from warre.sql.expr.nodes import Column
from warre.sql.plan.buckets import bucket_number
from warre.storage.interface.scans import KEY_TYPES, Condition, keys_in

_MOST_KEYS = 1000


def wanted_buckets(table: Table, conditions: Sequence[Condition]) -> frozenset[int] | None:
    """None unless the conditions list the values of every column that the table is clustered by."""
    if not table.bucketing:
        return None
    known = {
        c.name: (c, values) for c, values in keys_in(conditions).items() if c.type in KEY_TYPES
    }
    if not all(name in known for name in table.bucketing.columns):
        return None
    columns, choices = zip(*map(known.__getitem__, table.bucketing.columns), strict=True)
    if math.prod(map(len, choices)) > _MOST_KEYS:
        return None
    keys = [Column(column.name, column.type) for column in columns]
    values = zip(keys, zip(*product(*choices), strict=True), strict=True)
    rows = pl.LazyFrame([pl.Series(key.key, its, polars_type(key.type)) for key, its in values])
    number = {Column("bucket", INT): bucket_number(table, keys, table.bucketing.count)}
    return frozenset(
        project(rows, number, refuse_user_calls).collect(engine="in-memory").to_series()
    )
