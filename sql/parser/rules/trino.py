"""The statements that Trino has beside queries and Hive's DDL."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from warre.catalog.model import Bucketing, Format, SortColumn
from warre.core.dialects import WARRE
from warre.core.errors import SemanticError, Unsupported, WarreError, unknown_name
from warre.core.types.trino_types import stored_type
from warre.sql.parser import clauses
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.partition_fields import parse_partition_key
from warre.sql.parser.rules.tables import with_table_format
from warre.sql.parser.syntax import Syntax, parse_query
from warre.sql.parser.table_clauses import MAX_BUCKETS, parse_column, parse_table_elements
from warre.sql.parser.tokens import tokenize
from warre.sql.parser.trino.data_types import parse_type
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition, CreateTable
from warre.storage.formats.registry import TEXT, stored_as
from warre.storage.table_formats import ICEBERG

Value = str | tuple[str, ...]

_MISSING = ("PREPARE", "EXECUTE", "DEALLOCATE", "UNLOAD")
_WORD_OR_NUMBER = re.compile(r"TRUE|FALSE|[0-9]{1,9}")
_LISTS = ("partitioned_by", "partitioning", "bucketed_by", "sorted_by")
_COMPRESSIONS = ("write_compression", "parquet_compression", "orc_compression")
_DELIMITERS = ("field_delimiter", "textfile_field_separator")
_PROPERTIES = (
    *("format", "external_location", "location", "bucket_count", "table_type", "is_external"),
    *("type", "format_version", *_LISTS, *_COMPRESSIONS, *_DELIMITERS),
)
_ICEBERG_ONLY = {"partitioning", "format_version"}
_COMPRESSION_KEYS = {"parquet": "parquet.compression", "orc": "orc.compress"}
_JSON = replace(TEXT, serde="org.apache.hive.hcatalog.data.JsonSerDe", properties={})


def take_statement(cursor: Cursor) -> Statement | None:
    """The statement, unless it is one that Hive's rules parse."""
    cursor.refuse(*_MISSING)
    start = cursor.index
    opening = next(filter(cursor.at, ("CREATE TABLE", "CREATE OR REPLACE TABLE")), None)
    if opening and (statement := _create_table(cursor, opening)):
        return statement
    cursor.index = start
    return None


def _create_table(cursor: Cursor, opening: str) -> CreateTable | None:
    """[IF NOT EXISTS] name [(column [type], ...)] [COMMENT 'text'] [WITH (...)] [AS query]"""
    cursor.take(opening)
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    name = clauses.parse_qualified_name(cursor)
    names = _column_names(cursor)
    columns = () if names else _typed_columns(cursor)
    comment = cursor.string_after("COMMENT", "a comment")
    position = cursor.position
    properties = dict(cursor.parenthesized(_property)) if cursor.take("WITH") else {}
    if columns:
        cursor.expect_end()
    elif properties or cursor.at("AS"):
        cursor.expect("AS")
    else:
        return None
    table = CreateTable(
        name,
        if_not_exists=if_not_exists,
        comment=comment,
        columns=columns,
        query=None if columns else _query(cursor, names),
        or_replace="REPLACE" in opening,
        partition_names=tuple(Name(key, position) for key in _names(properties, "partitioned_by")),
    )
    try:
        return _with_properties(table, properties)
    except WarreError as error:
        raise error.at(position) from None


def _column_names(cursor: Cursor) -> tuple[Name, ...]:
    """A list of names with no types, if one stands here."""
    after_first = [token.text for token in cursor.tokens[cursor.index + 2 : cursor.index + 3]]
    if not (cursor.at("(") and after_first in ([","], [")"])):
        return ()
    return cursor.parenthesized(lambda each: each.name("a column name"))


def _typed_columns(cursor: Cursor) -> tuple[ColumnDefinition, ...]:
    """A list of columns with Trino's types, unless the statement is one of Hive's."""
    ahead = _copy(cursor)
    with suppress(WarreError):
        parse_table_elements(ahead)
        ahead.string_after("COMMENT", "a comment")
        if not ahead.at("WITH"):
            return ()
    try:
        _copy(cursor).parenthesized(_column)
    except WarreError:  # Hive's rules say what is wrong
        return ()
    return cursor.parenthesized(_column)


def _column(cursor: Cursor) -> ColumnDefinition:
    return parse_column(cursor, lambda each: stored_type(parse_type(each)))


def _copy(cursor: Cursor) -> Cursor:
    return Cursor(cursor.tokens, cursor.text, index=cursor.index, dialect=cursor.dialect)


def _query(cursor: Cursor, columns: tuple[Name, ...]) -> Syntax:
    """query [WITH [NO] DATA]"""
    start, tokens = cursor.position, cursor.tokens
    cursor.expect("SELECT", "WITH", "VALUES", "TABLE", "(")
    text, is_empty = cursor.text, False
    for ending in ("WITH NO DATA", "WITH DATA"):
        at = len(tokens) - len(ending.split())
        if at >= cursor.index and Cursor(tokens, cursor.text, index=at).at(ending):
            text, is_empty = text[: tokens[at].start], "NO" in ending
    query = parse_query(text, start.first_line, start.offset, cursor.dialect)
    if not (columns or is_empty):
        return query
    names = [exp.Identifier(this=column.text) for column in columns]
    alias = exp.TableAlias(this=exp.Identifier(this="query"), columns=names)
    source = exp.From(this=exp.Subquery(this=query.tree, alias=alias), expressions=[])
    limit = exp.Limit(expression=0, offset=0, with_ties=False) if is_empty else None
    return replace(query, tree=exp.Select(expressions=[exp.Star()], from_=source, limit=limit))


def _property(cursor: Cursor) -> tuple[str, Value]:
    """name = ('text' | number | boolean | ARRAY['text', ...])"""
    name = cursor.name("a property")
    if name.text not in _PROPERTIES:
        raise unknown_name("table property", name.text, _PROPERTIES).at(name.position)
    cursor.expect("=")
    if name.text not in _LISTS:
        text = cursor.take_string("a value")
        return name.text, cursor.matching(_WORD_OR_NUMBER, "a number")[0] if text is None else text
    cursor.expect("ARRAY [")
    items = () if cursor.at("]") else cursor.separated(lambda each: each.string("a column name"))
    cursor.expect("]")
    return name.text, items


def _with_properties(table: CreateTable, properties: Mapping[str, Value]) -> CreateTable:
    implied = ICEBERG.name if properties.keys() & _ICEBERG_ONLY else "hive"
    if (kind := (_text(properties, "table_type", "type") or implied).lower()) == ICEBERG.name:
        return _as_iceberg(table, properties)
    if kind != "hive":
        raise Unsupported(f"a table of the type {kind.upper()} is not supported")
    for key in sorted(properties.keys() & _ICEBERG_ONLY):
        raise SemanticError(f"{key} needs table_type = 'ICEBERG'")
    format_name = (_text(properties, "format") or "parquet").lower()
    stored = {}
    if (codec := _text(properties, *_COMPRESSIONS)) and format_name in _COMPRESSION_KEYS:
        is_plain = (format_name, codec.upper()) == ("parquet", "NONE")
        stored[_COMPRESSION_KEYS[format_name]] = "UNCOMPRESSED" if is_plain else codec.upper()
    elif codec and codec.upper() != "NONE":
        raise Unsupported(f"write_compression for the format {format_name} is not supported")
    location = _text(properties, "external_location", "location")
    return replace(
        _with_partition_columns(table) if table.columns else table,
        external=location is not None,
        location=location,
        file_format=stored_as("textfile" if format_name == "json" else format_name),
        row_format=_JSON if format_name == "json" else _delimited(properties),
        bucketing=_bucketing(properties),
        properties=stored,
    )


def _with_partition_columns(table: CreateTable) -> CreateTable:
    """Trino lists them last among the columns, and Hive apart from them."""
    first = len(table.columns) - len(table.partition_names)
    columns, keys = table.columns[:first], table.columns[first:]
    named = [name.text.lower() for name in table.partition_names]
    if [key.name.text.lower() for key in keys] != named:
        raise SemanticError("partitioned_by must name the table's last columns, in their order")
    return replace(table, columns=columns, partition_columns=keys, partition_names=())


def _as_iceberg(table: CreateTable, properties: Mapping[str, Value]) -> CreateTable:
    texts = (*_names(properties, "partitioning"), *_names(properties, "partitioned_by"))
    keys = [parse_partition_key(Cursor(tokenize(text, 1, 0, WARRE), text)) for text in texts]
    stored = {
        "write.parquet.compression-codec": _text(properties, *_COMPRESSIONS),
        "format-version": _text(properties, "format_version"),
    }
    table = replace(
        table,
        location=_text(properties, "external_location", "location"),
        file_format=stored_as(_text(properties, "format") or "parquet"),
        row_format=_delimited(properties),
        bucketing=_bucketing(properties),
        properties={key: text.lower() for key, text in stored.items() if text},
    )
    return with_table_format(table, ICEBERG.format, keys)


def _delimited(properties: Mapping[str, Value]) -> Format | None:
    if (delimiter := _text(properties, *_DELIMITERS)) is None:
        return None
    keys = dict.fromkeys(("field.delim", "serialization.format"), delimiter)
    return replace(TEXT, properties={**TEXT.properties, **keys})


def _bucketing(properties: Mapping[str, Value]) -> Bucketing | None:
    columns, count = _names(properties, "bucketed_by"), _text(properties, "bucket_count") or ""
    keys = [key.split() for key in _names(properties, "sorted_by") if key.strip()]
    if not (columns or count or keys):
        return None
    if not (columns and count.isdecimal() and 1 <= int(count) <= MAX_BUCKETS):
        raise SemanticError(f"buckets need bucketed_by, and a bucket_count up to {MAX_BUCKETS:,}")
    order = tuple(SortColumn(name, direction == ["desc"]) for name, *direction in keys)
    return Bucketing(columns, int(count), order)


def _text(properties: Mapping[str, Value], *spellings: str) -> str | None:
    return next((str(properties[key]) for key in spellings if key in properties), None)


def _names(properties: Mapping[str, Value], key: str) -> tuple[str, ...]:
    return tuple(map(str.lower, properties.get(key, ())))
