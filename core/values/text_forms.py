"""Values as text: in the CLI's output, and in the fields of a text file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import polars as pl

from warre.core.dialects import WARRE, Dialect
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    BINARY,
    FLOATS,
    INTEGERS,
    CharType,
    DataType,
    DecimalType,
    Field,
    Primitive,
    VarcharType,
    is_complex,
    is_text,
)
from warre.core.values import text_parsing
from warre.core.values.datetimes import MICROS_PER_DAY, MICROS_PER_SECOND
from warre.core.values.float_text import float_text
from warre.core.values.instants import instant_text
from warre.core.values.json_writer import JsonWriter, json_string
from warre.core.values.time_parsing import parse_time
from warre.core.values.time_text import date_text, timestamp_text, without_trailing_zeros

NO_VALUE = ["", "-", "NULL", "null", "\\N"]
"""How logs and exports say that a number or date is absent. Reading it as NULL loses nothing."""


def display_text(value: pl.Expr, data_type: DataType) -> pl.Expr:
    """A cell as Hive's CLI prints it, with complex values as JSON. NULL stays null."""
    if is_complex(data_type):
        return _HiveJson().value(value, data_type)
    return plain_text(value, BINARY) if data_type is BINARY else field_text(value, data_type)


def field_text(value: pl.Expr, data_type: DataType) -> pl.Expr:
    """A primitive as LazySimpleSerDe writes it: padded to its scale or length, bytes in Base64."""
    match data_type:
        case DecimalType():
            return value.cast(pl.String)
        case CharType(length):
            return value.str.pad_end(length)
        case Primitive.BINARY:
            return value.bin.encode("base64")
    return plain_text(value, data_type)


def plain_text(value: pl.Expr, data_type: DataType) -> pl.Expr:
    """A primitive with no padding, as it reads inside an expression."""
    match data_type:
        case Primitive.FLOAT | Primitive.DOUBLE:
            return float_text(value)
        case DecimalType(scale=scale) if scale > 0:
            return without_trailing_zeros(value.cast(pl.String))
        case Primitive.DATE:
            return date_text(value)
        case Primitive.TIMESTAMP:
            return timestamp_text(value)
        case Primitive.INSTANT:
            return instant_text(value, "UTC")
        case Primitive.INTERVAL_YEAR_MONTH:
            months = value.cast(pl.Int64).abs()
            return pl.format("{}{}-{}", _minus(value), months // 12, months % 12)
        case Primitive.INTERVAL_DAY_TIME:
            return _day_time_text(value.to_physical())
        case Primitive.BINARY:
            return over_batches(_decode, [value], pl.String())
    return value.cast(pl.String)


def parse_field(
    text: pl.Expr, data_type: DataType, zone: str = "UTC", dialect: Dialect = WARRE
) -> pl.Expr:
    """Parse a primitive as LazySimpleSerDe does, or give NULL. Local times are in `zone`."""
    match data_type:
        case _ if data_type in INTEGERS:
            return text_parsing.parse_integer(text, data_type, trim=False)
        case _ if data_type in FLOATS:
            return text_parsing.parse_float(text, data_type)
        case DecimalType():
            return text_parsing.parse_decimal(text, data_type)
        case CharType(length):
            return text.str.head(length).str.strip_chars_end(" ")
        case VarcharType(length):
            return text.str.head(length)
        case Primitive.BOOLEAN:
            return text.str.to_lowercase().replace_strict(
                {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
            )
        case Primitive.DATE if not dialect.reads_times_whole:
            return text_parsing.parse_hive_date(text)
        case Primitive.TIMESTAMP if not dialect.reads_times_whole:
            return text_parsing.parse_hive_timestamp(text)
        case Primitive.DATE | Primitive.TIMESTAMP | Primitive.INSTANT:
            return parse_time(text, data_type, zone)
        case Primitive.INTERVAL_YEAR_MONTH:
            return text_parsing.parse_year_month(text)
        case Primitive.INTERVAL_DAY_TIME:
            return text_parsing.parse_day_time(text)
        case Primitive.BINARY:
            return text_parsing.parse_base64(text)
        case Primitive.VOID:
            return text.is_null() ^ pl.lit(None, pl.Boolean)
    return text


class _HiveJson(JsonWriter):
    """As Hive prints a complex value: only text and times are in quotes, even as keys."""

    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        return field_text(value, data_type) if is_text(data_type) else plain_text(value, data_type)

    def primitive(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        text = self.text(value, data_type)
        if data_type in (Primitive.DATE, Primitive.TIMESTAMP, Primitive.INSTANT):
            return '"' + text + '"'
        return json_string(text) if is_text(data_type) else text

    def key(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        return self.item(value, data_type)

    def member_names(self, fields: Sequence[Field]) -> Iterable[str]:
        return (f'"{field.name}"' for field in fields)


def _minus(number: pl.Expr) -> pl.Expr:
    return pl.when(number < 0).then(pl.lit("-")).otherwise(pl.lit(""))


def _day_time_text(micros: pl.Expr) -> pl.Expr:
    size = micros.abs()
    nanos = size % MICROS_PER_DAY * (1_000_000_000 // MICROS_PER_SECOND)
    clock = nanos.cast(pl.Time).dt.to_string("%H:%M:%S%.9f")
    return pl.format("{}{} {}", _minus(micros), size // MICROS_PER_DAY, clock)


def _decode(values: pl.Series) -> pl.Series:
    try:
        return values.cast(pl.String)
    except pl.exceptions.ComputeError:  # Polars has no lossy decoder
        texts = [None if raw is None else raw.decode(errors="replace") for raw in values]
        return pl.Series(texts, dtype=pl.String)
