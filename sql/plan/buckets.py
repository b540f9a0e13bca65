"""Which bucket a row belongs in, by Hive's rule."""

from __future__ import annotations

from collections.abc import Sequence

from warre.catalog.model import Table
from warre.core.types.data_types import INT
from warre.sql.expr.builder import operator
from warre.sql.expr.nodes import Expr, Literal
from warre.sql.plan.nodes import Distribute, Plan, SortKey
from warre.sql.plan.traversal import widened

_ALL_BUT_THE_SIGN = Literal(2**31 - 1, INT)


def bucket_number(table: Table, keys: Sequence[Expr], count: int) -> Expr:
    """The row's bucket, from 0 to `count` - 1. The table's `bucketing_version` picks the hash."""
    name = "hash" if table.properties.get("bucketing_version") == "1" else "murmur_hash"
    positive = operator("&", operator(name, *keys), _ALL_BUT_THE_SIGN)
    return operator("%", positive, Literal(count, INT))


def in_buckets(table: Table, rows: Plan) -> Plan:
    """Add each row's bucket number, and send the rows of each bucket file to one task, sorted."""
    assert table.bucketing
    by_name = dict(zip((column.name for column in table.columns), rows.columns, strict=False))
    keys = [by_name[name] for name in table.bucketing.columns]
    numbered, _ = widened(rows, [bucket_number(table, keys, table.bucketing.count)])
    order = tuple(
        SortKey(by_name[key.name], key.descending, nulls_last=key.descending)
        for key in table.bucketing.sorted_by
    )
    return Distribute(numbered, numbered.columns[len(table.columns) :], order)
