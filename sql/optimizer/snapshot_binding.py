"""The phase that binds each scan to a snapshot of the partitions that its predicate allows.

Scan(hits, dt = '2024-01-02' AND status = 404)  ->  Scan(snapshot of dt=2024-01-02, status = 404)

Rules are pure. This phase alone reads the tables' current state, in one call to the source.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from warre.catalog.model import PartitionValues, TableColumn
from warre.sql.expr.builder import conjunction, disjunction
from warre.sql.expr.lowering import Lowering
from warre.sql.expr.nodes import TRUE, Call, Column, Expr, columns_in, conjuncts
from warre.sql.plan.conditions import conditions_of
from warre.sql.plan.nodes import Plan, Scan, Write
from warre.sql.plan.traversal import all_nodes, bottom_up, map_parts
from warre.storage.interface.partitions import partition_frame
from warre.storage.interface.source import Snapshot, SnapshotRequest, TableSource


def take_snapshots(plan: Plan, source: TableSource) -> dict[Scan, Snapshot]:
    """One for each scan, except those that were made with a snapshot."""
    nodes = list(all_nodes(plan))
    if not (scans := [node for node in nodes if isinstance(node, Scan) and not node.snapshot]):
        return {}
    written = {node.writer.table.id for node in nodes if isinstance(node, Write)}
    requests = [
        SnapshotRequest(
            scan.table,
            partial(_wanted_partitions, scan) if _partition_keys(scan) else None,
            is_written=scan.table.id in written,
            conditions=conditions_of(scan.predicate, scan.fields) if scan.table.is_attached else (),
        )
        for scan in scans
    ]
    return dict(zip(scans, source.snapshots(requests), strict=True))


def bind_snapshots(plan: Plan, snapshots: Mapping[Scan, Snapshot]) -> Plan:
    bound: dict[Plan, Plan] = {scan: _bound(scan, snapshot) for scan, snapshot in snapshots.items()}
    return map_parts(plan, lambda part: bottom_up(part, lambda node: bound.get(node, node)))


def renew_snapshots(plan: Plan, successors: Mapping[Snapshot, Snapshot]) -> Plan:
    """The same plan over later snapshots of the same rows."""

    def renewed(node: Plan) -> Plan:
        if isinstance(node, Scan) and node.snapshot and node.snapshot in successors:
            return replace(node, snapshot=successors[node.snapshot])
        return node

    return map_parts(plan, lambda part: bottom_up(part, renewed)) if successors else plan


def _bound(scan: Scan, snapshot: Snapshot) -> Scan:
    """The scan with its snapshot, less the terms that partition pruning has already applied."""
    if not (keys := _partition_keys(scan)):
        return replace(scan, snapshot=snapshot)
    undecided = [term for term in conjuncts(scan.predicate) if not columns_in(term) <= {*keys}]
    return replace(scan, snapshot=snapshot, predicate=conjunction(undecided))


def _partition_keys(scan: Scan, depth: int | None = None) -> dict[Column, TableColumn]:
    """The scan's columns that are among the first `depth` partition columns."""
    first = scan.table.partition_columns[:depth]
    return {column: field for column, field in scan.fields.items() if field in first}


def _wanted_partitions(
    scan: Scan, partitions: Sequence[PartitionValues]
) -> Sequence[PartitionValues]:
    """The partitions that may satisfy the predicate. They may give only their leading values."""
    depth = len(partitions[0]) if partitions else 0
    keys = _partition_keys(scan, depth)
    if not keys or (test := _weakened(scan.predicate, {*keys})) == TRUE:
        return partitions
    values = partition_frame(scan.table.partition_columns[:depth], partitions)
    lowering = Lowering(pl.LazyFrame({c.key: values[field.name] for c, field in keys.items()}))
    passes = lowering.column(test)
    kept = lowering.frame().select(passes.arg_true()).collect(engine="in-memory").to_series()
    return [partitions[at] for at in kept]


def _weakened(predicate: Expr, columns: set[Column]) -> Expr:
    """A predicate on these columns alone that is true wherever the given one is."""
    match predicate:
        case _ if columns_in(predicate) <= columns:
            return predicate
        case Call("and" | "or" as name, terms):
            weak = [_weakened(term, columns) for term in terms]
            return conjunction(weak) if name == "and" else disjunction(weak)
    return TRUE
