"""SHOW and DESCRIBE."""

from __future__ import annotations

import re
from dataclasses import replace

from warre.core.errors import SemanticError
from warre.sql.parser.clauses import (
    parse_database_name,
    parse_optional_partition,
    parse_qualified_name,
)
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.named_files import take_named_files
from warre.sql.parser.rules.tables import QUERY_OPENINGS, parse_final_query
from warre.sql.statements import nodes as statements
from warre.sql.statements.base import Statement
from warre.sql.statements.catalogs import DescribeCatalog
from warre.sql.statements.names import Name, QualifiedName
from warre.sql.statements.table_formats import ShowSnapshots

_OPERATOR = re.compile(r"[-+*/%&|^~!<=>]+")


def _show_databases(cursor: Cursor) -> Statement:
    """[IN catalog] [[LIKE] pattern]"""
    catalog = cursor.name("a catalog's name") if cursor.take("FROM", "IN") else None
    return statements.ShowDatabases(parse_pattern(cursor), catalog)


def _show_tables(cursor: Cursor) -> Statement:
    """[IN database] [[LIKE] pattern]"""
    return statements.ShowTables(parse_in_database(cursor), parse_pattern(cursor))


def _show_columns(cursor: Cursor) -> Statement:
    """IN table [IN database] [[LIKE] pattern]"""
    cursor.expect("FROM", "IN")
    table = parse_qualified_name(cursor)
    if database := parse_in_database(cursor):
        if table.database:
            raise SemanticError("the database is named twice", database.position)
        table = replace(table, database=database.text)
    return statements.ShowColumns(table, parse_pattern(cursor))


def _show_partitions(cursor: Cursor) -> Statement:
    """table [PARTITION (...)]"""
    table, spec = parse_qualified_name(cursor), parse_optional_partition(cursor)
    cursor.refuse("WHERE", "LIMIT", within="SHOW PARTITIONS with")
    return statements.ShowPartitions(table, spec)


def _show_rejects(cursor: Cursor) -> Statement:
    """[FROM table | 'path']"""
    if not cursor.take("FROM", "IN"):
        return statements.ShowRejects()
    return statements.ShowRejects(take_named_files(cursor) or parse_qualified_name(cursor))


def _show_table_properties(cursor: Cursor) -> Statement:
    """table [('key')]"""
    table = parse_qualified_name(cursor)
    key = cursor.string_after("(", "a key")
    if key is not None:
        cursor.expect(")")
    return statements.ShowTableProperties(table, key)


def _show_create_table(cursor: Cursor) -> Statement:
    return statements.ShowCreateTable(parse_qualified_name(cursor))


def _show_create_database(cursor: Cursor) -> Statement:
    return statements.ShowCreateDatabase(parse_database_name(cursor))


def _show_table_extended(cursor: Cursor) -> Statement:
    """[IN database] LIKE pattern [PARTITION (...)]"""
    database = parse_in_database(cursor)
    pattern = parse_pattern(cursor) if cursor.next_is("LIKE") else None
    if pattern is None:
        raise cursor.error()
    return statements.ShowTableExtended(database, pattern, parse_optional_partition(cursor))


def _show_conf(cursor: Cursor) -> Statement:
    return statements.ShowConf(cursor.string("a key"))


def _show_functions(cursor: Cursor) -> Statement:
    return statements.ShowFunctions(parse_pattern(cursor))


def parse_in_database(cursor: Cursor) -> Name | None:
    return parse_database_name(cursor) if cursor.take("FROM", "IN") else None


def parse_pattern(cursor: Cursor) -> str | None:
    """[[LIKE] 'pattern' | name]"""
    required = cursor.take("LIKE")
    if (text := cursor.take_string("a pattern")) is not None:
        return text
    name = cursor.name("a name") if required else cursor.take_name("a name")
    return name.text if name else None


def _describe(cursor: Cursor) -> Statement:
    if _at_query(cursor):
        return statements.DescribeQuery(parse_final_query(cursor, cursor.dialect))
    if len(cursor.tokens) - cursor.index == 2 and cursor.take("CATALOG"):  # else it is a table
        return DescribeCatalog(cursor.name("a catalog's name"))
    if cursor.take_before_name("HISTORY"):
        return ShowSnapshots(parse_qualified_name(cursor))
    match cursor.take("DATABASE", "SCHEMA", "FUNCTION"):
        case None:
            return _describe_table(cursor)
        case "FUNCTION":
            extended = bool(cursor.take("EXTENDED"))
            return statements.DescribeFunction(_function_name(cursor), extended)
        case _:
            extended = bool(cursor.take("EXTENDED"))
            return statements.DescribeDatabase(parse_database_name(cursor), extended)


def _at_query(cursor: Cursor) -> bool:
    """Move past QUERY, unless it is the name of a table."""
    if any(cursor.at(f"QUERY {start}") for start in QUERY_OPENINGS):
        cursor.take("QUERY")
    return any(map(cursor.at, QUERY_OPENINGS))


def _describe_table(cursor: Cursor) -> Statement:
    """[FORMATTED | EXTENDED] table [PARTITION (...)] [column[.member]...]"""
    mode = cursor.take("FORMATTED", "EXTENDED")
    table = take_named_files(cursor) or parse_qualified_name(cursor)
    partition = parse_optional_partition(cursor)
    column = cursor.take_name("a column name")
    members = cursor.separated(_member, ".") if column and cursor.take(".") else ()
    path = (column, *members) if column else ()
    return statements.DescribeTable(table, partition, path, mode == "FORMATTED", mode == "EXTENDED")


def _member(cursor: Cursor) -> Name:
    """field | $elem$ | $key$ | $value$"""
    position = cursor.position
    if special := cursor.take_string("a member") or cursor.take("$ ELEM $", "$ KEY $", "$ VALUE $"):
        return Name(special.replace(" ", "").lower(), position)
    return cursor.name("a field name")


def _function_name(cursor: Cursor) -> QualifiedName:
    """[database.]name | 'name' | operator"""
    position = cursor.position
    rest = position.text[position.offset :]
    if _OPERATOR.fullmatch(rest):
        cursor.index = len(cursor.tokens)
        return QualifiedName(None, rest, position)
    if quoted := cursor.take_string("a function name"):
        return QualifiedName(None, quoted.lower(), position)
    return parse_qualified_name(cursor, "a function name")


RULES: dict[str, Rule] = {
    "SHOW DATABASES": _show_databases,
    "SHOW SCHEMAS": _show_databases,
    "SHOW TABLES": _show_tables,
    "SHOW COLUMNS": _show_columns,
    "SHOW PARTITIONS": _show_partitions,
    "SHOW COUNTERS": lambda _: statements.ShowCounters(),
    "SHOW REJECTS": _show_rejects,
    "SHOW TBLPROPERTIES": _show_table_properties,
    "SHOW CREATE TABLE": _show_create_table,
    "SHOW CREATE VIEW": _show_create_table,
    "SHOW CREATE MATERIALIZED VIEW": _show_create_table,
    "SHOW CREATE DATABASE": _show_create_database,
    "SHOW CREATE SCHEMA": _show_create_database,
    "SHOW TABLE EXTENDED": _show_table_extended,
    "SHOW CONF": _show_conf,
    "SHOW FUNCTIONS": _show_functions,
    "DESCRIBE": _describe,
    "DESC": _describe,
}
