"""EXPORT and IMPORT."""

from __future__ import annotations

from warre.sql.parser import clauses
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements.nodes import ExportTable, ImportTable


def _export(cursor: Cursor) -> ExportTable:
    """name [PARTITION (...)] TO 'path'"""
    table = clauses.parse_qualified_name(cursor)
    partition = clauses.parse_optional_partition(cursor)
    cursor.expect("TO")
    path = clauses.parse_location(cursor)
    cursor.refuse("FOR REPLICATION", "FOR METADATA REPLICATION", within="EXPORT")
    return ExportTable(table, partition, path)


def _import(cursor: Cursor) -> ImportTable:
    """[[EXTERNAL] TABLE name [PARTITION (...)]] FROM 'path' [LOCATION 'path']"""
    opening = cursor.take("EXTERNAL TABLE", "TABLE")
    table = clauses.parse_qualified_name(cursor) if opening else None
    partition = clauses.parse_optional_partition(cursor) if opening else ()
    cursor.expect("FROM")
    path = clauses.parse_location(cursor)
    location = cursor.string_after("LOCATION", "a path")
    return ImportTable(path, table, partition, opening == "EXTERNAL TABLE", location)


RULES: dict[str, Rule] = {"EXPORT TABLE": _export, "IMPORT": _import}
