"""The grammar of type names, for column definitions and CAST."""

from __future__ import annotations

import re
from functools import partial

from warre.core.errors import ParseError, SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import DataType, Field
from warre.sql.parser.cursor import Cursor

MAX_TYPE_DEPTH = 64

_PRIMITIVES = {
    "STRING": data_types.STRING,
    "INT": data_types.INT,
    "INTEGER": data_types.INT,
    "BIGINT": data_types.BIGINT,
    "SMALLINT": data_types.SMALLINT,
    "TINYINT": data_types.TINYINT,
    "DOUBLE PRECISION": data_types.DOUBLE,
    "DOUBLE": data_types.DOUBLE,
    "FLOAT": data_types.FLOAT,
    "REAL": data_types.FLOAT,
    "BOOLEAN": data_types.BOOLEAN,
    "BINARY": data_types.BINARY,
    "DATE": data_types.DATE,
    "TIMESTAMP WITH LOCAL TIME ZONE": data_types.INSTANT,
    "TIMESTAMPLOCALTZ": data_types.INSTANT,
    "TIMESTAMP": data_types.TIMESTAMP,
}
_OTHER_ENGINES_NAMES = {
    "TEXT": data_types.STRING,
    "LONG": data_types.BIGINT,
    "BOOL": data_types.BOOLEAN,
    "INT2": data_types.SMALLINT,
    "INT4": data_types.INT,
    "INT8": data_types.BIGINT,
    "FLOAT4": data_types.FLOAT,
    "FLOAT8": data_types.DOUBLE,
    "BLOB": data_types.BINARY,
    "DATETIME": data_types.TIMESTAMP,
    "TIMESTAMP WITHOUT TIME ZONE": data_types.TIMESTAMP,
    "TIMESTAMP WITH TIME ZONE": data_types.INSTANT,
    "TIMESTAMPTZ": data_types.INSTANT,
    "TIMESTAMP_LTZ": data_types.INSTANT,
    "TIMESTAMP_NTZ": data_types.TIMESTAMP,
}
_DECIMALS = ("DECIMAL", "NUMERIC", "DEC")
_KEYWORDS = (*_PRIMITIVES, *_DECIMALS, "CHAR", "VARCHAR", "ARRAY", "MAP", "STRUCT")
_COUNT = re.compile(r"[0-9]{1,10}")
_TYPE_PUNCTUATION = re.compile(r"[<>(),:]")


def parse_data_type(cursor: Cursor, depth: int = 0) -> DataType:
    """type [[]]..., where each pair of brackets makes an array."""
    if name := cursor.take_alone(_PRIMITIVES):  # as in the CAST that dbt gives each cell of a seed
        return _PRIMITIVES[name]
    data_type = _named_type(cursor, depth)
    while cursor.at("[ ]"):
        cursor.take("[ ]")
        _check_depth(cursor, depth := depth + 1)
        data_type = data_types.ArrayType(data_type)
    return data_type


def _check_depth(cursor: Cursor, depth: int) -> None:
    if depth > MAX_TYPE_DEPTH:
        raise ParseError(f"types may be nested at most {MAX_TYPE_DEPTH} deep", cursor.position)


def _named_type(cursor: Cursor, depth: int) -> DataType:
    position = cursor.position
    _check_depth(cursor, depth)
    cursor.refuse("UNIONTYPE")
    for name, data_type in _OTHER_ENGINES_NAMES.items():
        if cursor.at(name):  # an error does not offer these
            cursor.take(name)
            return data_type
    keyword = cursor.take(*_KEYWORDS)
    if keyword is None:
        raise cursor.error("a type such as STRING, INT or ARRAY<DOUBLE>")
    try:
        return _PRIMITIVES.get(keyword) or _with_parameters(keyword, cursor, depth)
    except SemanticError as error:
        raise error.at(position) from None


def _with_parameters(keyword: str, cursor: Cursor, depth: int) -> DataType:
    match keyword:
        case "CHAR":
            return data_types.CharType(_length(cursor))
        case "VARCHAR":
            return data_types.VarcharType(_length(cursor)) if cursor.at("(") else data_types.STRING
        case _ if keyword in _DECIMALS:
            return _decimal(cursor)
    cursor.expect("<")
    data_type = _complex(keyword, cursor, depth + 1)
    cursor.expect(">")
    return data_type


def _length(cursor: Cursor) -> int:
    """(length)"""
    cursor.expect("(")
    length = _count(cursor, "a length")
    cursor.expect(")")
    return length


def _decimal(cursor: Cursor) -> DataType:
    """[(precision [, scale])]"""
    if not cursor.take("("):
        return data_types.DecimalType()
    precision = _count(cursor, "a precision")
    scale = _count(cursor, "a scale") if cursor.take(",") else 0
    cursor.expect(")")
    return data_types.DecimalType(precision, scale)


def _complex(keyword: str, cursor: Cursor, depth: int) -> DataType:
    if keyword == "ARRAY":
        return data_types.ArrayType(parse_data_type(cursor, depth))
    if keyword == "MAP":
        key = parse_data_type(cursor, depth)
        if data_types.is_complex(key):
            raise SemanticError(f"a map's key must have a primitive type, not {key}")
        cursor.expect(",")
        return data_types.MapType(key, parse_data_type(cursor, depth))
    return data_types.StructType(cursor.separated(partial(_field, taken=set(), depth=depth)))


def _field(cursor: Cursor, taken: set[str], depth: int) -> Field:
    """name : type [COMMENT 'text']. Hive does not keep the comment either."""
    name = cursor.name("a field name")
    if _TYPE_PUNCTUATION.search(name.text):
        raise SemanticError("a field's name cannot hold any of < > ( ) , :", name.position)
    if name.text in taken:
        raise SemanticError(f"the struct has two fields named {name.text!r}", name.position)
    taken.add(name.text)
    cursor.expect(":")
    field = Field(name.text, parse_data_type(cursor, depth))
    cursor.string_after("COMMENT", "a comment")
    return field


def _count(cursor: Cursor, what: str) -> int:
    return int(cursor.matching(_COUNT, what)[0])
