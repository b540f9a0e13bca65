"""Files in place of a table's name."""

from __future__ import annotations

import re

from sqlglot.tokenizer_core import TokenType

from warre.sql.parser.clauses import parse_options, parse_properties
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.row_formats import parse_file_format
from warre.sql.statements.names import NamedFiles
from warre.storage.formats.registry import stored_as

_READER = re.compile(r"read_(?:nd)?(csv|json|parquet|avro)(?:_auto)?", re.IGNORECASE)
_SCANNER = re.compile(r"(iceberg|delta)_scan", re.IGNORECASE)
_SPARK_FORMATS = ("csv", "json", "parquet", "orc", "avro", "log", "iceberg", "delta")
_ALWAYS_ON = ("AUTO_DETECT", "HIVE_PARTITIONING", "UNION_BY_NAME")
_NO_TABLE_NAME = re.compile(r"^/|[.*:]")
_OPTIONS = {"STORED AS": parse_file_format, "TBLPROPERTIES": parse_properties}


def take_named_files(cursor: Cursor) -> NamedFiles | None:
    """'path' | format.`path` | read_format('path') [STORED AS format] [TBLPROPERTIES (...)]"""
    ahead = cursor.tokens[cursor.index : cursor.index + 3]
    texts, format = [token.text for token in ahead], None
    properties: dict[str, str] = {}
    more_paths: list[str] = []
    match [token.token_type for token in ahead]:
        case [TokenType.STRING, *_] if not _is_quoted_table(cursor, texts[0]):
            path = cursor.string("a path")
        case [_, TokenType.DOT, TokenType.IDENTIFIER] if _is_spark_path(texts[0], texts[2]):
            format, path = stored_as(texts[0]), texts[2]
            cursor.index += len(ahead)
        case [_, TokenType.L_PAREN, TokenType.STRING | TokenType.L_BRACKET] if (
            reader := _READER.fullmatch(texts[0]) or _SCANNER.fullmatch(texts[0])
        ):
            cursor.index += 2
            format, (path, *more_paths) = stored_as(reader[1]), _paths(cursor)
            while cursor.take(","):
                properties |= _reader_option(cursor)
            cursor.expect(")")
        case _:
            return None
    options = parse_options(cursor, _OPTIONS)
    properties |= options.get("TBLPROPERTIES", {})
    return NamedFiles(path, options.get("STORED AS", format), properties, tuple(more_paths))


def _paths(cursor: Cursor) -> tuple[str, ...]:
    """'path' | ['path', ...]"""
    if not cursor.take("["):
        return (cursor.string("a path"),)
    paths = cursor.separated(lambda inside: inside.string("a path"))
    cursor.expect("]")
    return paths


def _reader_option(cursor: Cursor) -> dict[str, str]:
    """The table properties that one of DuckDB's arguments stands for."""
    name = cursor.expect("DELIM", "SEP", "HEADER", *_ALWAYS_ON)
    cursor.expect("=")
    if name in _ALWAYS_ON:
        cursor.expect("TRUE", "1")
        return {}
    if name == "HEADER":
        has_header = cursor.expect("TRUE", "FALSE", "1", "0") in ("TRUE", "1")
        return {"skip.header.line.count": str(int(has_header))}
    return {"separatorChar": cursor.string("a character")}


def _is_spark_path(format: str, name: str) -> bool:
    return format.lower() in _SPARK_FORMATS and bool(_NO_TABLE_NAME.search(name))


def _is_quoted_table(cursor: Cursor, text: str) -> bool:
    """A plain word in double quotes is a table, as in the standard."""
    return cursor.text[cursor.position.offset] == '"' and text.isidentifier()
