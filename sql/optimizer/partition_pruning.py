"""Gives each scan its files: those of the partitions that its predicate can be true of.

Scan(hits, dt = '2024-01-02' AND status = 404)  ->  Scan(files of dt=2024-01-02, status = 404)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import polars as pl

from warre.catalog.model import Partition, PartitionValues, Table
from warre.sql.expr.builder import conjunction, disjunction
from warre.sql.expr.lowering import Lowering
from warre.sql.expr.nodes import TRUE, Call, Column, Expr, columns_in, conjuncts
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import bottom_up, map_parts, parts_of
from warre.storage.read.reader import partition_frame
from warre.storage.tables.discovery import PrefixFilter
from warre.storage.tables.files import TableFiles

KeepPartitions = Callable[[Sequence[Partition]], Sequence[Partition]]
ListFiles = Callable[[Table, KeepPartitions, PrefixFilter | None], TableFiles]
OpenTables = Callable[[Sequence[Table]], AbstractContextManager[ListFiles]]
"""Holds one version of the tables still while their files are listed."""


def attach_files(plan: Plan, open_tables: OpenTables) -> Plan:
    nodes = (node for part in parts_of(plan) for node in part.walk())
    tables = [node.table for node in nodes if _lacks_files(node)]
    if not tables:
        return plan
    with open_tables(tables) as list_files:

        def attach(node: Plan) -> Plan:
            return _with_files(node, list_files) if _lacks_files(node) else node

        return map_parts(plan, lambda part: bottom_up(part, attach))


def _lacks_files(node: Plan) -> TypeGuard[Scan]:
    return isinstance(node, Scan) and node.files is None


def _with_files(scan: Scan, list_files: ListFiles) -> Scan:
    keys = {c for c, field in scan.fields.items() if field in scan.table.partition_columns}
    if not keys:
        return replace(scan, files=list_files(scan.table, list, None))
    test = _weakened(scan.predicate, keys)
    files = list_files(scan.table, partial(_passing, scan, test), partial(_leading_on, scan))
    undecided = [term for term in conjuncts(scan.predicate) if not columns_in(term) <= keys]
    return replace(scan, files=files, predicate=conjunction(undecided))


def _weakened(predicate: Expr, columns: set[Column]) -> Expr:
    """A test of these columns alone that is true wherever the predicate is."""
    match predicate:
        case _ if columns_in(predicate) <= columns:
            return predicate
        case Call("and" | "or" as name, terms):
            weak = [_weakened(term, columns) for term in terms]
            return conjunction(weak) if name == "and" else disjunction(weak)
    return TRUE


def _passing(scan: Scan, test: Expr, partitions: Sequence[Partition]) -> Sequence[Partition]:
    if test == TRUE or not partitions:
        return partitions
    values = partition_frame(scan.table, partitions).get_columns()
    by_field = dict(zip(scan.table.partition_columns, values, strict=True))
    frame = pl.LazyFrame({c.key: by_field[f] for c, f in scan.fields.items() if f in by_field})
    lowering = Lowering(frame)
    passes = lowering.column(test)
    kept = lowering.frame().select(passes.arg_true()).collect(engine="in-memory").to_series()
    return [partitions[at] for at in kept]


def _leading_on(scan: Scan, starts: Sequence[PartitionValues]) -> Sequence[PartitionValues]:
    """Of some values of the first partition columns, those that a wanted partition may have."""
    first = scan.table.partition_columns[: len(starts[0])]
    if not (keys := {column for column, field in scan.fields.items() if field in first}):
        return starts
    shallow = replace(scan, table=replace(scan.table, partition_columns=first))
    folders = [Partition(values, "", scan.table.format, ()) for values in starts]
    return [kept.values for kept in _passing(shallow, _weakened(scan.predicate, keys), folders)]
