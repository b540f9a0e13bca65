"""The grammar of ROW FORMAT and STORED AS, for tables and for the pipes of scripts."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Format
from warre.core.errors import SemanticError, Unsupported, WarreError
from warre.sql.parser.clauses import parse_options, parse_properties
from warre.sql.parser.cursor import Cursor
from warre.storage.formats.registry import TEXT, stored_as
from warre.storage.table_formats import lake_kind_named

_DELIMITER_PROPERTIES = {
    "FIELDS TERMINATED BY": ("field.delim", "serialization.format"),
    "ESCAPED BY": ("escape.delim",),
    "COLLECTION ITEMS TERMINATED BY": ("collection.delim",),
    "MAP KEYS TERMINATED BY": ("mapkey.delim",),
    "LINES TERMINATED BY": ("line.delim",),
    "NULL DEFINED AS": ("serialization.null.format",),
}


def parse_row_format(cursor: Cursor) -> Format:
    """What follows ROW FORMAT, as a format of text files."""
    return _delimited(cursor) if cursor.expect("DELIMITED", "SERDE") != "SERDE" else _serde(cursor)


def _delimited(cursor: Cursor) -> Format:
    """[FIELDS TERMINATED BY 'c'] [ESCAPED BY 'c'] ... [NULL DEFINED AS 'text']"""
    rules = dict.fromkeys(_DELIMITER_PROPERTIES, _delimiter)
    options = parse_options(cursor, rules | {"LINES TERMINATED BY": _line_delimiter})
    properties = {key: options[at] for at in options for key in _DELIMITER_PROPERTIES[at]}
    return replace(TEXT, properties={**TEXT.properties, **properties})


def _delimiter(cursor: Cursor) -> str:
    return cursor.string("a character")


def _line_delimiter(cursor: Cursor) -> str:
    position = cursor.position
    delimiter = _delimiter(cursor)
    if delimiter not in ("\n", "10"):
        message = r"LINES TERMINATED BY must be '\n', which reads '\r\n' too"
        raise SemanticError(message, position)
    return delimiter


def _serde(cursor: Cursor) -> Format:
    """'class' [WITH SERDEPROPERTIES ('key' = 'value', ...)]"""
    serde = cursor.string("a SerDe's class name")
    properties = parse_properties(cursor) if cursor.take("WITH SERDEPROPERTIES") else {}
    return replace(TEXT, serde=serde, properties=properties)


def combined_format(files: Format, rows: Format) -> Format:
    """Combine STORED AS with ROW FORMAT, which overrides the SerDe or sets its properties."""
    serde = files.serde if rows.serde == TEXT.serde else rows.serde
    return replace(files, serde=serde, properties=rows.properties)


def parse_storage_handler(cursor: Cursor) -> Format:
    """What follows STORED BY: ICEBERG | DELTA | 'class' [WITH SERDEPROPERTIES (...)]"""
    position = cursor.position
    name = cursor.take_string("a class name") or cursor.name("ICEBERG or DELTA").text
    if (kind := lake_kind_named(name)) is None:
        raise Unsupported(f"STORED BY {name} is not supported; use ICEBERG or DELTA", position)
    properties = parse_properties(cursor) if cursor.take("WITH SERDEPROPERTIES") else {}
    return replace(kind.format, properties=properties)


def parse_file_format(cursor: Cursor) -> Format:
    """What follows STORED AS: name | INPUTFORMAT 'class' OUTPUTFORMAT 'class'"""
    if cursor.take("INPUTFORMAT"):
        input_format = cursor.string("a class name")
        cursor.expect("OUTPUTFORMAT")
        output_format = cursor.string("a class name")
        cursor.refuse("INPUTDRIVER")
        return replace(TEXT, input_format=input_format, output_format=output_format)
    name = cursor.name("a file format such as PARQUET or TEXTFILE")
    try:
        return stored_as(name.text)
    except WarreError as error:
        raise error.at(name.position) from None
