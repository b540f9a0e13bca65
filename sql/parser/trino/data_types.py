"""Trino's names for types."""

from __future__ import annotations

import re
from functools import partial

from sqlglot.tokenizer_core import TokenType

from warre.core.errors import ParseError, SemanticError, Unsupported
from warre.core.types import data_types, trino_types
from warre.core.types.data_types import (
    MAX_PRECISION,
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
)
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.data_types import MAX_TYPE_DEPTH

PLAIN_TYPES: dict[str, DataType] = {
    "BOOLEAN": data_types.BOOLEAN,
    "TINYINT": data_types.TINYINT,
    "SMALLINT": data_types.SMALLINT,
    "INTEGER": data_types.INT,
    "INT": data_types.INT,
    "BIGINT": data_types.BIGINT,
    "REAL": data_types.FLOAT,
    "DOUBLE PRECISION": data_types.DOUBLE,
    "DOUBLE": data_types.DOUBLE,
    "VARBINARY": data_types.BINARY,
    "DATE": data_types.DATE,
    "JSON": trino_types.JSON,
    "UUID": trino_types.UUID,
    "IPADDRESS": trino_types.IP_ADDRESS,
    "INTERVAL YEAR TO MONTH": data_types.INTERVAL_YEAR_MONTH,
    "INTERVAL DAY TO SECOND": data_types.INTERVAL_DAY_TIME,
}
_MISSING = "TIME HYPERLOGLOG P4HYPERLOGLOG SETDIGEST QDIGEST TDIGEST GEOMETRY SPHERICALGEOGRAPHY"
_WITH_PARAMETERS = ("VARCHAR", "CHAR", "DECIMAL", "TIMESTAMP", "ARRAY", "MAP", "ROW")
_LONGEST_VARCHAR = 65535
_COUNT = re.compile(r"[0-9]{1,10}")


def parse_type(cursor: Cursor, depth: int = 0) -> DataType:
    """type [ARRAY]..."""
    position = cursor.position
    if depth > MAX_TYPE_DEPTH:
        raise ParseError(f"types may be nested at most {MAX_TYPE_DEPTH} deep", position)
    cursor.refuse(*_MISSING.split(), within="the type")
    keyword = cursor.take(*PLAIN_TYPES, *_WITH_PARAMETERS)
    if keyword is None:
        raise cursor.error("a type such as VARCHAR, BIGINT or ARRAY(DOUBLE)")
    try:
        data_type = PLAIN_TYPES.get(keyword) or _with_parameters(keyword, cursor, depth + 1)
    except (SemanticError, Unsupported) as error:
        raise error.at(position) from None
    while cursor.at("ARRAY") and depth < MAX_TYPE_DEPTH:
        cursor.take("ARRAY")
        data_type, depth = ArrayType(data_type), depth + 1
    return data_type


def parse_timestamp_type(cursor: Cursor) -> tuple[DataType, int]:
    """What follows TIMESTAMP: [(digits)] [WITH | WITHOUT TIME ZONE]. It gives the digits too."""
    position, digits = cursor.position, _length(cursor)
    if digits is not None and digits > 12:
        raise SemanticError("a timestamp has at most 12 digits after the second", position)
    has_zone = cursor.take("WITH TIME ZONE", "WITHOUT TIME ZONE") == "WITH TIME ZONE"
    data_type = trino_types.ZONED if has_zone else data_types.TIMESTAMP
    return data_type, trino_types.DEFAULT_DIGITS if digits is None else digits


def _with_parameters(keyword: str, cursor: Cursor, depth: int) -> DataType:
    match keyword:
        case "VARCHAR":
            length = _length(cursor)
            is_unbounded = length is None or length > _LONGEST_VARCHAR
            return data_types.STRING if is_unbounded else VarcharType(length or 0)
        case "CHAR":
            return CharType(_length(cursor) or 1)
        case "DECIMAL":
            sizes = cursor.parenthesized(_count) if cursor.at("(") else (MAX_PRECISION,)
            if len(sizes) > 2:
                raise SemanticError("a decimal has a precision and a scale")
            return DecimalType(*sizes)
        case "TIMESTAMP":
            return parse_timestamp_type(cursor)[0]
        case "ROW":
            return _row(cursor.parenthesized(partial(_field, depth=depth)))
    closing = {"(": ")", "<": ">"}[cursor.expect("(", "<")]
    data_type = parse_type(cursor, depth)
    if keyword == "MAP":
        cursor.expect(",")
        data_type = MapType(data_type, parse_type(cursor, depth))
    cursor.expect(closing)
    return data_type if keyword == "MAP" else ArrayType(data_type)


def _field(cursor: Cursor, depth: int) -> tuple[str | None, DataType]:
    """[name] type. A field may have a type's name, as in ROW(date date)."""
    start = cursor.index
    cursor.name("a field's name or type")
    is_unnamed = any(map(cursor.at, (",", ")", "(", "<", "PRECISION", "WITH", "WITHOUT")))
    is_unnamed = is_unnamed or cursor.at("DAY TO") or cursor.at("YEAR TO")
    cursor.index = start
    if is_unnamed:
        return None, parse_type(cursor, depth)
    name, token = cursor.name("a field's name").text, cursor.tokens[start]
    keeps_case = token.token_type is TokenType.IDENTIFIER  # which shows in JSON
    return token.text if keeps_case else name, parse_type(cursor, depth)


def _row(fields: tuple[tuple[str | None, DataType], ...]) -> StructType:
    names = [name or trino_types.unnamed_field(at) for at, (name, _) in enumerate(fields)]
    if len(set(map(str.lower, names))) < len(names):
        raise Unsupported("a row with two fields of one name is not supported")
    return StructType(tuple(map(Field, names, (data_type for _, data_type in fields))))


def _length(cursor: Cursor) -> int | None:
    if not cursor.take("("):
        return None
    length = _count(cursor)
    cursor.expect(")")
    return length


def _count(cursor: Cursor) -> int:
    return int(cursor.matching(_COUNT, "a whole number")[0])
