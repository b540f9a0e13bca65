"""Traces rows to the partition that they came from, so that one partition can be read again."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from warre.catalog.model import PartitionValues
from warre.sql.expr.builder import conjunction, disjunction, operator
from warre.sql.expr.nodes import Column, Expr, Literal
from warre.sql.incremental.deltas import growing_scans, scans_of
from warre.sql.plan.nodes import Barrier, Filter, Generate, Hinted, Join, Plan, Project, Scan
from warre.storage.interface.partitions import partition_frame

Origin = tuple[Column, ...]
"""The columns that hold the partition's values."""


def with_origin(plan: Plan, scan: Scan) -> tuple[Plan, Origin] | None:
    """The plan, with the scan's partition columns added unless it gives them already.

    None unless each of its rows comes from one row of that scan.
    """
    if plan is scan:
        own = {field: column for column, field in scan.fields.items()}
        keys = scan.table.partition_columns
        return (scan, tuple(own[key] for key in keys)) if keys and {*keys} <= {*own} else None
    if not isinstance(plan, Filter | Project | Generate | Hinted | Barrier | Join):
        return None
    child = next(each for each in plan.inputs if scan in scans_of(each))
    if not growing_scans(child) or not (found := with_origin(child, scan)):
        return None
    below, origin = found
    plan = plan.map_inputs(lambda each: below if each is child else each)
    if isinstance(plan, Generate):
        plan = replace(plan, kept=tuple(dict.fromkeys((*plan.kept, *origin))))
    if isinstance(plan, Project):
        names = {item: column for column, item in plan.items.items()}
        added: dict[Column, Expr] = {column: column for column in origin if column not in names}
        plan = replace(plan, items={**plan.items, **added})
        origin = tuple(names.get(column, column) for column in origin)
    return (plan, origin) if {*origin} <= {*plan.columns} else None


def not_from(
    rows: Plan, origin: Sequence[Column], scan: Scan, partitions: Collection[PartitionValues]
) -> Plan:
    """The rows whose origin is none of these partitions of the scan."""
    if not partitions:
        return rows
    tests = (
        conjunction(
            [operator("<=>", c, Literal(v, c.type)) for c, v in zip(origin, values, strict=True)]
        )
        for values in partition_frame(scan.table.partition_columns, list(partitions)).rows()
    )
    return Filter(rows, operator("not", disjunction(list(tests))))
