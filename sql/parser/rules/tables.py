"""CREATE TABLE, DROP TABLE and LOAD DATA."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from warre.catalog.model import Format, PartitionField
from warre.core.dialects import Dialect
from warre.core.errors import Position, SemanticError
from warre.sql.parser import clauses, table_clauses
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.partition_fields import PartitionKey, parse_partition_keys, partition_field
from warre.sql.parser.row_formats import parse_file_format, parse_row_format, parse_storage_handler
from warre.sql.parser.syntax import Syntax, parse_query
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition, CreateTable, DropTable, LoadData
from warre.storage.formats.registry import AVRO, ORC, PARQUET
from warre.storage.table_formats import lake_kind, lake_kind_named

QUERY_OPENINGS = ("SELECT", "WITH", "FROM", "VALUES", "(")

_DATA_FORMATS = {ORC.serde: "orc", AVRO.serde: "avro"}


def _create_table(cursor: Cursor, external: bool, temporary: bool, or_replace: bool) -> CreateTable:
    """[IF NOT EXISTS] name [(column, ...) | LIKE table] [option]... [AS query]"""
    if_not_exists = not or_replace and bool(cursor.take("IF NOT EXISTS"))
    name = clauses.parse_qualified_name(cursor)
    like = clauses.parse_qualified_name(cursor) if cursor.take("LIKE") else None
    has_list = not like and cursor.next_is("(")
    columns, constraints = table_clauses.parse_table_elements(cursor) if has_list else ((), ())
    sparks_format = parse_file_format(cursor) if cursor.take("USING") else None
    options = clauses.parse_options(cursor, _LIKE_OPTIONS if like else _OPTIONS)
    keys = options.get("PARTITIONED BY", ())
    statement = CreateTable(
        name,
        external,
        if_not_exists,
        columns,
        comment=options.get("COMMENT"),
        partition_columns=tuple(key for key in keys if isinstance(key, ColumnDefinition)),
        partition_names=tuple(key for key in keys if isinstance(key, Name)),
        row_format=options.get("ROW FORMAT"),
        file_format=options.get("STORED AS", sparks_format),
        location=options.get("LOCATION"),
        properties=options.get("TBLPROPERTIES", {}),
        query=parse_final_query(cursor, cursor.dialect) if not like and cursor.take("AS") else None,
        like=like,
        bucketing=options.get("CLUSTERED BY"),
        skew=options.get("SKEWED BY"),
        constraints=constraints,
        temporary=temporary,
        or_replace=or_replace,
    )
    return with_table_format(statement, options.get("STORED BY"), keys)


def with_table_format(
    statement: CreateTable, handler: Format | None, keys: Sequence[PartitionKey]
) -> CreateTable:
    """Give a table the format that STORED BY, USING or Athena's `table_type` names, if any does.

    STORED AS then says how its data files are written.
    """
    properties, files = dict(statement.properties), statement.file_format
    for key in [key for key in properties if key.lower() == "table_type"]:
        if kind := lake_kind_named(properties[key]):
            handler = handler or kind.format
            del properties[key]
    if files and lake_kind(files):
        handler, files = handler or files, None
    if (rows := statement.row_format) and (kind := lake_kind(rows)):  # as Hive shows such a table
        handler, files = handler or kind.format, None
        statement = replace(statement, row_format=None)
    if handler is None:
        _refuse_transforms(keys, statement.name.position)
        return statement
    if files and files.serde != PARQUET.serde:
        properties["write.format.default"] = _DATA_FORMATS.get(files.serde, "text")
    return replace(
        statement,
        file_format=replace(handler, properties={}),
        properties={**handler.properties, **properties},
        partition_names=(),
        partitioning=tuple(map(partition_field, keys)),
    )


def _refuse_transforms(keys: Sequence[PartitionKey], position: Position | None) -> None:
    for key in keys:
        if isinstance(key, PartitionField):
            raise SemanticError(f"partitioning by {key} needs STORED BY ICEBERG", position)


def parse_final_query(cursor: Cursor, dialect: Dialect) -> Syntax:
    """The rest of the statement."""
    start = cursor.position
    cursor.expect(*QUERY_OPENINGS, "PIVOT", "UNPIVOT")
    cursor.index = len(cursor.tokens)
    return parse_query(start.text, start.first_line, start.offset, dialect)


def _drop_table(cursor: Cursor) -> DropTable:
    """[IF EXISTS] name [PURGE]"""
    if_exists = bool(cursor.take("IF EXISTS"))
    name = clauses.parse_qualified_name(cursor)
    purge = bool(cursor.take("PURGE"))
    cursor.refuse("FOR REPLICATION", "FOR METADATA REPLICATION", within="DROP TABLE")
    return DropTable(name, if_exists, purge)


def _load_data(cursor: Cursor) -> LoadData:
    """[LOCAL] INPATH 'path' [OVERWRITE] INTO TABLE name [PARTITION (...)]"""
    local = bool(cursor.take("LOCAL"))
    cursor.expect("INPATH")
    path = clauses.parse_location(cursor)
    overwrite = bool(cursor.take("OVERWRITE"))
    cursor.expect("INTO TABLE")
    table = clauses.parse_qualified_name(cursor)
    partition = clauses.parse_optional_partition(cursor)
    cursor.refuse("INPUTFORMAT", within="LOAD DATA with")
    return LoadData(path, table, partition, local, overwrite)


_LIKE_OPTIONS = {
    "COMMENT": clauses.parse_comment,
    "ROW FORMAT": parse_row_format,
    "STORED AS": parse_file_format,
    "STORED BY": parse_storage_handler,
    "LOCATION": clauses.parse_location,
    "TBLPROPERTIES": clauses.parse_properties,
}
_OPTIONS = {
    **_LIKE_OPTIONS,
    "PARTITIONED BY": parse_partition_keys,
    "CLUSTERED BY": table_clauses.parse_bucketing,
    "SKEWED BY": table_clauses.parse_skew,
}

CREATE_OPENINGS = {
    f"CREATE{again}{brief}": (bool(again), bool(brief))
    for again, brief in product(("", " OR REPLACE"), ("", " TEMPORARY", " TEMP"))
}
"""For each way to open a CREATE: whether it replaces, and whether it is temporary."""

RULES: dict[str, Rule] = {
    **{
        f"{opening} {'EXTERNAL ' * external}TABLE": partial(
            _create_table, external=external, or_replace=again, temporary=brief
        )
        for opening, (again, brief) in CREATE_OPENINGS.items()
        for external in (False, True)
    },
    "DROP TABLE": _drop_table,
    "LOAD DATA": _load_data,
}
