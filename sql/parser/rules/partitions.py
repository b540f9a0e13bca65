"""ALTER TABLE ADD PARTITION and DROP PARTITION, and MSCK."""

from __future__ import annotations

from warre.sql.parser import clauses
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements.base import Statement
from warre.sql.statements.names import PartitionSpec, QualifiedName
from warre.sql.statements.nodes import AddPartitions, DropPartitions, NewPartition, RepairTable


def _add_partitions(cursor: Cursor, table: QualifiedName) -> Statement:
    """[IF NOT EXISTS] (PARTITION (...) [LOCATION 'path'])..."""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    cursor.expect("PARTITION")
    partitions = [_new_partition(cursor)]
    while cursor.take("PARTITION", ", PARTITION"):
        partitions.append(_new_partition(cursor))
    return AddPartitions(table, tuple(partitions), if_not_exists)


def _new_partition(cursor: Cursor) -> NewPartition:
    spec = clauses.parse_partition_spec(cursor)
    return NewPartition(spec, cursor.string_after("LOCATION", "a path"))


def _drop_partitions(cursor: Cursor, table: QualifiedName) -> Statement:
    """[IF EXISTS] PARTITION (column operator constant, ...), ... [PURGE]"""
    if_exists = bool(cursor.take("IF EXISTS"))
    specs = cursor.separated(_dropped_partition)
    return DropPartitions(table, specs, if_exists, purge=bool(cursor.take("PURGE")))


def _dropped_partition(cursor: Cursor) -> PartitionSpec:
    cursor.expect("PARTITION")
    return clauses.parse_partition_spec(cursor, comparisons=True)


def _recover_partitions(cursor: Cursor, table: QualifiedName) -> Statement:
    return RepairTable(table, add=True)


def _msck(cursor: Cursor) -> Statement:
    """[REPAIR] TABLE name [ADD | DROP | SYNC PARTITIONS]"""
    repair = bool(cursor.take("REPAIR"))
    cursor.expect("TABLE")
    table = clauses.parse_qualified_name(cursor)
    cursor.refuse("PARTITION (", within="MSCK of one")
    mode = cursor.take("ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS") or "ADD PARTITIONS"
    return RepairTable(
        table, add=repair and mode != "DROP PARTITIONS", drop=repair and mode != "ADD PARTITIONS"
    )


ALTER_ACTIONS = {
    "ADD": _add_partitions,
    "DROP": _drop_partitions,
    "RECOVER PARTITIONS": _recover_partitions,
}

RULES: dict[str, Rule] = {"MSCK": _msck}
