"""CAST. A value that cannot be converted becomes NULL."""

from __future__ import annotations

from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

import polars as pl

from warre.core.dialects import WARRE, Dialect
from warre.core.types.coercion import (
    ANY_MOMENTS,
    DATETIMES,
    INTERVALS,
    MOMENTS,
    is_exact,
    member_pairs,
)
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    FLOATS,
    INSTANT,
    INTEGERS,
    TIMESTAMP,
    VOID,
    ArrayType,
    DataType,
    DecimalType,
    DistinctType,
    Field,
    MapType,
    StructType,
    is_complex,
    is_numeric,
    is_text,
    polars_type,
)
from warre.core.types.trino_types import ZONED
from warre.core.values import decimals
from warre.core.values.datetimes import MICROS_PER_DAY, MICROS_PER_SECOND, timestamp_from_micros
from warre.core.values.float_rounding import float_as_decimal
from warre.core.values.instants import instant_at, instant_text, local_time
from warre.core.values.text_forms import parse_field, plain_text
from warre.core.values.text_parsing import parse_hive_timestamp, parse_integer
from warre.core.values.trino.zoned_times import clock_of, instant_of, zone_key, zoned

TRUTH_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0"), False),
}
_HIVE_FALSE_WORDS = ["", "0", "false", "no", "off"]
_SECONDS = DecimalType(19, 6)


def can_cast(source: DataType, target: DataType) -> bool:
    if source in (target, VOID):
        return True
    if is_complex(source) or is_complex(target):
        pairs = member_pairs(source, target)
        return pairs is not None and all(can_cast(*pair) for pair in pairs)
    if isinstance(source, DistinctType) or isinstance(target, DistinctType):
        return source in ANY_MOMENTS and target in ANY_MOMENTS
    if is_text(source) or is_text(target):
        return target is not VOID
    if target is DATE:
        return source in MOMENTS
    return not {source, target} & {BINARY, VOID, *INTERVALS}


def cast(
    value: pl.Expr, source: DataType, target: DataType, zone: str = "UTC", dialect: Dialect = WARRE
) -> pl.Expr:
    """Convert between types that `can_cast` allows. It is elementwise and never raises.

    A DATE or a TIMESTAMP is a local time in `zone`.
    """
    if source == target:
        return value
    if source is VOID:
        return _nulls_like(value, target)
    if is_complex(source):
        return _cast_members(value, source, target, zone, dialect)
    if source == ZONED:
        return instant_of(value) if target is INSTANT else cast(clock_of(value), TIMESTAMP, target)
    if target == ZONED:
        return zoned(cast(value, source, INSTANT, zone), zone_key(zone))
    if is_text(source):
        return _from_text(value, target, zone, dialect)
    if source is INSTANT:
        return _from_instant(value, target, zone, dialect)
    if target is INSTANT:
        return instant_at(cast(value, source, TIMESTAMP), zone if source in DATETIMES else "UTC")
    if dialect.times_are_instants and zone != "UTC" and _counts_from_1970(source, target):
        return cast(cast(value, source, INSTANT, zone), INSTANT, target, zone)
    if is_text(target):
        text = plain_text(value, source)
        return parse_field(text.str.to_uppercase() if source is BOOLEAN else text, target)
    if source in DATETIMES:
        return _from_datetime(value, source, target)
    if target is TIMESTAMP:
        return _to_timestamp(value, source)
    return _between_numbers(value, source, target)


def literal(value: Any, data_type: DataType) -> pl.Expr:
    """A Python value as a scalar of the type."""
    if value is None or isinstance(value, int | Decimal | date):
        return _kept_literal(value, data_type)
    return pl.lit(value, polars_type(data_type))


@lru_cache(maxsize=1024, typed=True)
def _kept_literal(value: object, data_type: DataType) -> pl.Expr:
    """Polars builds and casts a Series for each, and queries repeat the same few."""
    return pl.lit(value, polars_type(data_type))


def _nulls_like(value: pl.Expr, target: DataType) -> pl.Expr:
    return pl.when(value).then(literal(None, target))


def _counts_from_1970(source: DataType, target: DataType) -> bool:
    return TIMESTAMP in (source, target) and (is_numeric(source) or is_numeric(target))


def _from_instant(instant: pl.Expr, target: DataType, zone: str, dialect: Dialect) -> pl.Expr:
    if is_text(target) and not dialect.times_are_instants:
        return parse_field(instant_text(instant, zone), target)
    is_clock = is_text(target) or target in DATETIMES
    return cast(local_time(instant, zone if is_clock else "UTC"), TIMESTAMP, target)


def _cast_members(
    value: pl.Expr, source: DataType, target: DataType, zone: str, dialect: Dialect
) -> pl.Expr:
    if isinstance(source, StructType) and isinstance(target, StructType):
        members = [
            cast(value.struct[position], old.type, new.type, zone, dialect).alias(new.name)
            for position, (old, new) in enumerate(zip(source.fields, target.fields, strict=True))
        ]
        return pl.when(value.is_not_null()).then(pl.struct(members))
    return value.list.eval(cast(pl.element(), item_type(source), item_type(target), zone, dialect))


def item_type(collection: DataType) -> DataType:
    """The type of the items in the list that holds an array or a map."""
    if isinstance(collection, MapType):
        return StructType((Field("key", collection.key), Field("value", collection.value)))
    assert isinstance(collection, ArrayType)
    return collection.element


def _from_text(text: pl.Expr, target: DataType, zone: str, dialect: Dialect) -> pl.Expr:
    if target in INTEGERS:
        return parse_integer(text, target, trim=True)
    if target is TIMESTAMP and not dialect.reads_times_whole:
        return parse_hive_timestamp(text, lenient=True)
    if target is BOOLEAN and dialect.standard_results:
        word = text.str.strip_chars().str.to_lowercase()
        return word.replace_strict(TRUTH_WORDS, default=None, return_dtype=pl.Boolean)
    if target is BOOLEAN:
        return ~text.str.to_lowercase().is_in(_HIVE_FALSE_WORDS)
    return text.cast(pl.Binary) if target is BINARY else parse_field(text, target, zone, dialect)


def _from_datetime(moment: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if target is DATE:  # in a third of the time of Polars' cast
        days = moment.to_physical() // MICROS_PER_DAY
        return days.cast(pl.Int32, wrap_numerical=True).cast(pl.Date)
    if target in DATETIMES:
        return moment.cast(polars_type(target), strict=False)
    if source is DATE:
        return _nulls_like(moment.is_null(), target)
    micros = moment.to_physical()
    if target in INTEGERS:
        return (micros // MICROS_PER_SECOND).cast(polars_type(target), strict=False)
    return cast(decimals.from_units(micros.cast(pl.Int128), _SECONDS), _SECONDS, target)


def _to_timestamp(number: pl.Expr, source: DataType) -> pl.Expr:
    """Whole numbers count milliseconds since 1970, and the others seconds."""
    if source in INTEGERS or source is BOOLEAN:
        return timestamp_from_micros(number.cast(pl.Int128) * 1000)
    return timestamp_from_micros(cast(number, source, _SECONDS).to_physical())


def _between_numbers(value: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    dtype = polars_type(target)
    if target is BOOLEAN:
        return value != 0
    if not is_numeric(source):
        return value.cast(pl.Int8).cast(dtype, strict=False)
    if isinstance(target, DecimalType):
        if isinstance(source, DecimalType):
            return decimals.rescale(value, source, target)
        if not is_exact(source):
            return float_as_decimal(value, target)
    if target in INTEGERS and source in FLOATS:
        # Java saturates to an int or a long, and then drops the high bits.
        saturated = value.cast(pl.Int64 if target is BIGINT else pl.Int32, wrap_numerical=True)
        return saturated.cast(dtype, wrap_numerical=True)
    if target in INTEGERS and source in INTEGERS:
        return value.cast(dtype, wrap_numerical=INTEGERS.index(source) > INTEGERS.index(target))
    return value.cast(dtype, strict=False)
