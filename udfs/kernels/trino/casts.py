"""Trino's CAST. It rounds where Hive's truncates, and fails where Hive's gives NULL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.types.coercion import ANY_MOMENTS, INTERVALS, as_decimal, member_pairs
from warre.core.types.data_types import (
    BINARY,
    BOOLEAN,
    DATE,
    FLOATS,
    INSTANT,
    INTEGERS,
    INTERVAL_DAY_TIME,
    STRING,
    TIMESTAMP,
    VOID,
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
    is_complex,
    is_text,
    polars_type,
    replacing,
)
from warre.core.types.trino_types import (
    IP_ADDRESS,
    JSON,
    UUID,
    ZONED,
    has_field_names,
    stored_type,
    trino_name,
)
from warre.core.values import casts as hive
from warre.core.values.decimals import shifted
from warre.core.values.json_writer import JsonWriter, json_name
from warre.core.values.maps import KEY
from warre.core.values.text_forms import plain_text
from warre.core.values.trino import addresses, time_text
from warre.core.values.trino.zoned_times import by_zone, clock_of, key_of, zone_text
from warre.udfs.binding import Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.trino.json_casts import (
    TRUTH_WORDS,
    can_read,
    from_json,
    is_plain,
    scientific,
)

_LONGEST_SHOWN = 60
_OF_BYTES: dict[DataType, Callable[[pl.Expr], pl.Expr]] = {
    IP_ADDRESS: addresses.address_of_bytes,
    UUID: addresses.uuid_of_bytes,
}


def can_cast(source: DataType, target: DataType) -> bool:
    if source in (target, VOID):
        return True
    if JSON in (source, target):
        return can_read(target) if source == JSON else _can_write(source)
    if is_complex(source) or is_complex(target):
        pairs = member_pairs(source, target)
        return pairs is not None and all(can_cast(*pair) for pair in pairs)
    if is_text(source) or is_text(target):
        return source is not BINARY and target not in (VOID, *INTERVALS)
    if BINARY in (source, target):
        return source in _OF_BYTES or target in _OF_BYTES
    return all(map(is_plain, (source, target))) or (source in ANY_MOMENTS and target in ANY_MOMENTS)


def bind_cast(
    source: DataType, target: DataType, zone: str, *, fails: bool, digits: int | None = None
) -> Scalar:
    """CAST or, unless it `fails`, TRY_CAST. `digits` are a timestamp's, after the second."""
    if not can_cast(source, target):
        hint = "; use from_utf8" if source is BINARY and is_text(target) else ""
        raise SemanticError(f"cannot cast {trino_name(source)} to {trino_name(target)}{hint}")
    lower = partial(convert, source=source, target=target, zone=zone, digits=digits)
    bound = Scalar((source,), target, lower)
    if not (fails and may_fail(source, target)):
        return bound

    def message(value: object) -> str:
        text = repr(value) if is_text(source) else str(value)
        shown = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
        return f"cannot cast {shown} to {trino_name(target)}; TRY_CAST gives NULL for such a value"

    return failing(bound, message, lambda result, v: result.is_null() & _has_value(v, source))


def may_fail(source: DataType, target: DataType) -> bool:
    if source in (target, VOID) or target == JSON:
        return False
    if is_complex(source):
        pairs = member_pairs(source, target) or []
        merges_keys = isinstance(source, MapType) and pairs[0][0] != pairs[0][1]
        return merges_keys or any(may_fail(*pair) for pair in pairs)
    if source == JSON:
        return True
    if is_text(target):
        return isinstance(target, VarcharType) and not is_text(source)
    if is_text(source):
        return target is not BINARY
    if target in INTEGERS and source in INTEGERS:
        return INTEGERS.index(source) > INTEGERS.index(target)
    if isinstance(target, DecimalType) and (source in INTEGERS or isinstance(source, DecimalType)):
        given = as_decimal(source)
        carry = given.scale > target.scale
        return given.precision - given.scale + carry > target.precision - target.scale
    return target in INTEGERS or isinstance(target, DecimalType) or source is BINARY


def convert(
    value: pl.Expr, source: DataType, target: DataType, zone: str, digits: int | None = None
) -> pl.Expr:
    """Convert between types that `can_cast` allows. It gives NULL where CAST fails."""
    if source in (target, VOID):
        return hive.cast(value, source, target)
    if source == JSON:
        return from_json(value, target)
    if target == JSON:
        return _Json(zone).value(value, source)
    if is_complex(source):
        return _convert_members(value, source, target, zone)
    if is_text(target):
        return _fitted(text_of(value, source, zone, digits), source, target)
    if is_text(source):
        return _from_text(value, target, zone)
    if source is BINARY:
        return _OF_BYTES[target](value)
    if target is BINARY:
        return addresses.uuid_bytes(value) if source == UUID else value
    if target in INTEGERS:
        return _whole(value, source).cast(polars_type(target), strict=False)
    return hive.cast(value, source, target, zone)


def as_stored(value: pl.Expr, source: DataType, zone: str) -> pl.Expr:
    """Convert to the `stored_type`. Unlike in a cast, JSON keeps its own text."""
    source = replacing(source, JSON, STRING)
    return convert(value, source, stored_type(source), zone)


def text_of(value: pl.Expr, source: DataType, zone: str, digits: int | None = None) -> pl.Expr:
    """A primitive value, cast to VARCHAR."""
    if source is INSTANT:
        value, source = hive.cast(value, source, ZONED, zone), ZONED
    if source == ZONED:
        name = by_zone(lambda own: pl.lit(zone_text(own)), key_of(value), [], pl.String())
        return time_text.clock_text(clock_of(value), digits) + " " + name
    if source is TIMESTAMP:
        return time_text.clock_text(value, digits)
    if source in FLOATS:  # by way of its text, a REAL keeps its own few digits
        return over_values(
            lambda text: scientific(float(text)), [value.cast(pl.String)], pl.String()
        )
    if source == IP_ADDRESS:
        return addresses.address_text(value)
    if source is INTERVAL_DAY_TIME:
        return time_text.day_time_text(value)
    if isinstance(source, CharType):
        return value.str.pad_end(source.length)
    return value.cast(pl.String) if isinstance(source, DecimalType) else plain_text(value, source)


def _fitted(text: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    """Text that is too long is cut. Any other value that does not fit fails."""
    if isinstance(target, VarcharType) and not is_text(source):
        return pl.when(text.str.len_chars() <= target.length).then(text)
    return hive.cast(text, STRING, target)


def _from_text(text: pl.Expr, target: DataType, zone: str) -> pl.Expr:
    if target in INTEGERS:
        return text.cast(polars_type(target), strict=False)
    if target is BOOLEAN:
        words = text.str.to_lowercase()
        return words.replace_strict(TRUTH_WORDS, default=None, return_dtype=pl.Boolean)
    if isinstance(target, DecimalType):
        return pl.when(text == text.str.strip_chars()).then(hive.cast(text, STRING, target))
    if target in (ZONED, INSTANT):
        return hive.cast(time_text.read_zoned(text, zone), ZONED, target)
    readers = {
        DATE: time_text.read_date,
        TIMESTAMP: time_text.read_clock,
        IP_ADDRESS: addresses.read_address,
        UUID: addresses.read_uuid,
    }
    return readers[target](text) if target in readers else hive.cast(text, STRING, target)


def _whole(number: pl.Expr, source: DataType) -> pl.Expr:
    """Rounded half away from zero."""
    if isinstance(source, DecimalType):
        return shifted(number.to_physical(), -source.scale)
    return number.round(0, "half_away_from_zero") if source in FLOATS else number


def _has_value(value: pl.Expr, data_type: DataType) -> pl.Expr:
    return value.is_not_null() & (value != "null") if data_type == JSON else value.is_not_null()


def _convert_members(value: pl.Expr, source: DataType, target: DataType, zone: str) -> pl.Expr:
    def is_kept(member: pl.Expr, converted: pl.Expr, old: DataType) -> pl.Expr:
        return converted.is_not_null() | ~_has_value(member, old)

    if isinstance(source, StructType) and isinstance(target, StructType):
        members, tests = [], [value.is_not_null()]
        for at, (old, new) in enumerate(zip(source.fields, target.fields, strict=True)):
            members.append(convert(value.struct[at], old.type, new.type, zone).alias(new.name))
            if may_fail(old.type, new.type):
                tests.append(is_kept(value.struct[at], members[-1], old.type))
        return pl.when(pl.all_horizontal(tests)).then(pl.struct(members))
    old_item, new_item = hive.item_type(source), hive.item_type(target)
    items = value.list.eval(convert(pl.element(), old_item, new_item, zone))
    if not may_fail(source, target):
        return items
    count = items.list.drop_nulls().list.len()
    is_whole = count == value.list.eval(_has_value(pl.element(), old_item)).list.sum()
    if isinstance(target, MapType):
        is_whole &= items.list.eval(KEY).list.drop_nulls().list.n_unique() == count
    return pl.when(is_whole).then(items)


def _can_write(source: DataType) -> bool:
    match source:
        case ArrayType(element):
            return _can_write(element)
        case MapType(key, value):
            return (key is VOID or is_plain(key)) and _can_write(value)
        case StructType(fields):
            return all(_can_write(field.type) for field in fields)
    return source in (JSON, VOID, DATE, TIMESTAMP) or is_plain(source)


class _Json(JsonWriter):
    def __init__(self, zone: str) -> None:
        self._zone = zone

    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        if data_type in FLOATS:
            return plain_text(value, data_type)
        return text_of(value, data_type, self._zone)

    def value(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        if isinstance(data_type, MapType):
            value = value.list.eval(pl.element().sort_by(self.text(KEY, data_type.key)))
        return value if data_type == JSON else super().value(value, data_type)

    def member_names(self, fields: Sequence[Field]) -> list[str]:
        is_named = has_field_names(StructType(tuple(fields)))
        return [json_name(field.name if is_named else "") for field in fields]
