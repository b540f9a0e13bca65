"""Partition values as text, and the `key=value` folder names that Hive gives them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

import polars as pl

from warre.catalog.model import PartitionValues, TableColumn
from warre.core.dialects import Dialect
from warre.core.errors import SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import CharType, DataType, DecimalType, VarcharType
from warre.core.values.text_forms import field_text, parse_field

DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"

_UNSAFE = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_INTEGER = re.compile(r"([+-]?[0-9]+)(?:\.0*)?")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_MOMENT = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)?)?", re.ASCII
)


def escape_name(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)


def unescape_name(name: str) -> str:
    return _ESCAPES.sub(_unescape, name) if "%" in name else name


def partition_name(columns: Sequence[TableColumn], values: PartitionValues) -> str:
    """The folder of a partition, relative to its table's: `day=2024-01-31/site=a%2Fb`."""
    return "/".join(
        f"{escape_name(column.name)}={escape_name(value or DEFAULT_PARTITION)}"
        for column, value in zip(columns, values, strict=True)
    )


def canonical_partition_value(text: str | None, data_type: DataType) -> str | None:
    """The one spelling of a value: `7` for the INT `07`. As in Hive, empty text is NULL."""
    if not text or text == DEFAULT_PARTITION:
        return None
    try:
        return _canonical(text, data_type) or None
    except (ValueError, ArithmeticError):
        raise SemanticError(f"the partition value {text!r} is not a valid {data_type}") from None


def stored_partition_value(text: str | None, column: TableColumn, dialect: Dialect) -> str | None:
    """The same for a partition that is to be written, whose value may not be cut."""
    try:
        value = canonical_partition_value(text, column.type)
    except SemanticError as error:
        raise SemanticError(f"in the column {column.name!r}, {error.message}") from None
    is_cut = (
        text and value and data_types.is_text(column.type) and len(text.rstrip(" ")) > len(value)
    )
    if is_cut and dialect.checks_stores:
        raise SemanticError(
            f"column {column.name!r} is {column.type}, and cannot hold {text!r}, "
            "which is too long; give the column a wider type"
        )
    return value


def _unescape(match: re.Match[str]) -> str:
    """Hive escapes single ASCII characters, and other writers the bytes of UTF-8."""
    escaped = bytes.fromhex(match[0].replace("%", ""))
    try:
        return escaped.decode()
    except UnicodeDecodeError:
        return escaped.decode("latin-1")


def _canonical(text: str, data_type: DataType) -> str:
    match data_type:
        case data_types.TINYINT | data_types.SMALLINT | data_types.INT | data_types.BIGINT:
            return _integer(text, data_types.INTEGER_RANGES[data_type])
        case data_types.DATE:
            return _moment(text).date().isoformat()
        case data_types.TIMESTAMP:
            return _moment(text).isoformat(" ", "microseconds").rstrip("0").rstrip(".")
        case data_types.BOOLEAN if text.lower() in ("true", "yes", "on", "1"):
            return "true"
        case data_types.BOOLEAN if text.lower() in ("false", "no", "off", "0"):
            return "false"
        case data_types.BOOLEAN:
            raise ValueError(text)
        case data_types.FLOAT | data_types.DOUBLE:
            return _floating(text, data_type)
        case DecimalType(precision, scale):
            return _decimal(text, precision, scale)
        case CharType(length):
            return text[:length].rstrip(" ")
        case VarcharType(length):
            return text[:length]
    return text


def _whole_match(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.fullmatch(text.strip()):
        return match
    raise ValueError(text)


def _integer(text: str, allowed: range) -> str:
    value = int(_whole_match(_INTEGER, text)[1])
    if value not in allowed:
        raise ValueError(text)
    return str(value)


def _moment(text: str) -> datetime:
    *fields, fraction = _whole_match(_MOMENT, text).groups("0")
    year, month, day, hour, minute, second = map(int, fields)
    return datetime(year, month, day, hour, minute, second, int(fraction[:6].ljust(6, "0")))


def _decimal(text: str, precision: int, scale: int) -> str:
    context = Context(precision, ROUND_HALF_UP)
    value = context.quantize(Decimal(_whole_match(_NUMBER, text)[0]), Decimal(1).scaleb(-scale))
    return f"{context.normalize(value):f}" if value else "0"


@lru_cache(maxsize=4096)
def _floating(text: str, data_type: DataType) -> str:
    value = field_text(parse_field(pl.col("text"), data_type), data_type)
    canonical: str | None = pl.DataFrame({"text": [text]}).select(value).item()
    if canonical is None:
        raise ValueError(text)
    return canonical
