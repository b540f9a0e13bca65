"""The upkeep of Iceberg tables, as Hive, Trino, Athena and Spark each spell it."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import timedelta

from warre.catalog.model import PartitionField
from warre.core.errors import SemanticError, Unsupported
from warre.sql.parser.clauses import parse_qualified_name
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.partition_fields import parse_partition_key, partition_field
from warre.sql.statements import table_formats as sql
from warre.sql.statements.alterations import CompactTable
from warre.sql.statements.base import Statement
from warre.sql.statements.names import QualifiedName
from warre.sql.statements.nodes import ColumnDefinition

_COUNT = re.compile(r"[1-9][0-9]{0,8}")
_SNAPSHOT_ID = re.compile(r"[0-9]{1,19}")
_AGE = re.compile(r"([0-9]{1,6}) ?([smhd])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _execute(cursor: Cursor, table: QualifiedName) -> Statement:
    """OPTIMIZE | EXPIRE_SNAPSHOTS ... | REMOVE_ORPHAN_FILES ... | ROLLBACK (id | 'time')"""
    rollbacks = "ROLLBACK", "ROLLBACK_TO_SNAPSHOT"
    match cursor.expect("OPTIMIZE", "EXPIRE_SNAPSHOTS", "REMOVE_ORPHAN_FILES", *rollbacks):
        case "OPTIMIZE":
            return _whole_compaction(cursor, table)
        case "EXPIRE_SNAPSHOTS":
            return _expire(cursor, table)
        case "REMOVE_ORPHAN_FILES":
            return _remove_orphans(cursor, table)
    cursor.expect("(")
    to = cursor.take_string("a time") or int(cursor.matching(_SNAPSHOT_ID, "a snapshot's id")[0])
    cursor.expect(")")
    return sql.RollBack(table, to)


def _expire(cursor: Cursor, table: QualifiedName) -> Statement:
    """[('time') | (retention_threshold => '7d')] [RETAIN LAST n]"""
    older_than: str | timedelta | None = None
    if cursor.take("("):
        if cursor.take("RETENTION_THRESHOLD"):
            older_than = _age(cursor)
        elif not cursor.at(")"):
            older_than = cursor.string("a time")
        cursor.expect(")")
    kept = (
        int(cursor.matching(_COUNT, "a positive number")[0]) if cursor.take("RETAIN LAST") else None
    )
    return sql.ExpireSnapshots(table, older_than, kept)


def _remove_orphans(cursor: Cursor, table: QualifiedName) -> Statement:
    """[([retention_threshold => '7d'])]"""
    age = None
    if cursor.take("("):
        age = _age(cursor) if cursor.take("RETENTION_THRESHOLD") else None
        cursor.expect(")")
    return sql.RemoveOrphanFiles(table, age)


def _age(cursor: Cursor) -> timedelta:
    """=> '7d'"""
    cursor.expect("=>", "= >")
    position = cursor.position
    if age := _AGE.fullmatch(cursor.string("an age")):
        return timedelta(**{_UNITS[age[2]]: int(age[1])})
    raise SemanticError("an age is a number and a unit, such as '7d', '12h' or '30m'", position)


def _set_partition_spec(cursor: Cursor, table: QualifiedName) -> Statement:
    """([column | transform, ...])"""
    return sql.SetPartitionSpec(table, () if cursor.take("( )") else cursor.parenthesized(_field))


def _replace_field(cursor: Cursor, table: QualifiedName) -> Statement:
    """field WITH field"""
    old = _field(cursor)
    cursor.expect("WITH")
    return sql.SetPartitionSpec(table, (_field(cursor),), (old,))


def _field(cursor: Cursor) -> PartitionField:
    """column | transform"""
    if isinstance(key := parse_partition_key(cursor), ColumnDefinition):
        raise SemanticError("name a column of the table, with no type", key.name.position)
    return partition_field(key)


def _call(cursor: Cursor) -> Statement:
    raise Unsupported(
        "CALL is not supported; for an Iceberg table use OPTIMIZE, VACUUM, or ALTER TABLE ... "
        "EXECUTE with expire_snapshots, remove_orphan_files or rollback",
        cursor.position,
    )


def _optimize(cursor: Cursor) -> Statement:
    """[TABLE] name [REWRITE DATA [USING BIN_PACK]]"""
    table = _table(cursor)
    cursor.take("REWRITE DATA USING BIN_PACK", "REWRITE DATA")
    return _whole_compaction(cursor, table)


def _whole_compaction(cursor: Cursor, table: QualifiedName) -> Statement:
    cursor.refuse("WHERE", within="OPTIMIZE with")
    return CompactTable(table)


def _table(cursor: Cursor) -> QualifiedName:
    cursor.take("TABLE")
    return parse_qualified_name(cursor)


def _show_snapshots(cursor: Cursor) -> Statement:
    """[FROM | IN | FOR] [TABLE] name"""
    cursor.take("FROM", "IN", "FOR")
    return sql.ShowSnapshots(_table(cursor))


ALTER_ACTIONS: dict[str, Callable[[Cursor, QualifiedName], Statement]] = {
    "EXECUTE": _execute,
    "SET PARTITION SPEC": _set_partition_spec,
    "ADD PARTITION FIELD": lambda cursor, table: sql.SetPartitionSpec(table, (_field(cursor),), ()),
    "DROP PARTITION FIELD": lambda cursor, table: sql.SetPartitionSpec(
        table, (), (_field(cursor),)
    ),
    "REPLACE PARTITION FIELD": _replace_field,
}
RULES: dict[str, Rule] = {
    "CALL": _call,
    "OPTIMIZE": _optimize,
    "VACUUM": lambda cursor: sql.ExpireSnapshots(_table(cursor)),
    "SHOW SNAPSHOTS": _show_snapshots,
}
