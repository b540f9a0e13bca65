"""Values between a file's types and a table's, which other writers need not share."""

from __future__ import annotations

from typing import Any

import polars as pl

from warre.core.types import data_types
from warre.core.types.data_types import (
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    StructType,
    polars_type,
)
from warre.core.values.casts import can_cast
from warre.core.values.text_forms import plain_text
from warre.storage.formats.schema.calendars import in_our_calendar
from warre.storage.formats.schema.zones import Zones

_SAME_VALUES: dict[Any, DataType] = {
    pl.Boolean: data_types.BOOLEAN,
    pl.Int8: data_types.TINYINT,
    pl.Int16: data_types.SMALLINT,
    pl.Int32: data_types.INT,
    pl.Int64: data_types.BIGINT,
    pl.UInt8: data_types.SMALLINT,
    pl.UInt16: data_types.INT,
    pl.UInt32: data_types.BIGINT,
    pl.UInt64: DecimalType(20, 0),
    pl.Float16: data_types.FLOAT,
    pl.Float32: data_types.FLOAT,
    pl.Float64: data_types.DOUBLE,
    pl.String: data_types.STRING,
    pl.Categorical: data_types.STRING,
    pl.Enum: data_types.STRING,
    pl.Time: data_types.STRING,
    pl.Binary: data_types.BINARY,
    pl.Date: data_types.DATE,
    pl.Datetime: data_types.TIMESTAMP,
    pl.Duration: data_types.INTERVAL_DAY_TIME,
}


class Mismatch(Exception):
    """No cast leads from a file's type to its column's."""


def conform(value: pl.Expr, stored: Any, target: DataType, zones: Zones) -> pl.Expr:
    """A file's value in the table's type. One that is already so stays a bare column."""
    if stored == pl.Null:
        return value.cast(polars_type(target))
    if isinstance(stored, pl.Array):
        value, stored = value.arr.to_list(), pl.List(stored.inner)
    if isinstance(stored, pl.Map):
        value = value.map.entries()
        stored = pl.List(pl.Struct({"key": stored.key, "value": stored.value}))
    match target, stored:
        case ArrayType(element), pl.List():
            return _each(value, conform(pl.element(), stored.inner, element, zones))
        case MapType(), pl.List(inner=pl.Struct(fields=[key, item])):
            keys, items = pl.element().struct[0], pl.element().struct[1]
            entry = pl.struct(
                key=conform(keys, key.dtype, target.key, zones),
                value=conform(items, item.dtype, target.value, zones),
            )
            is_same = entry.meta.eq(pl.struct(key=keys, value=items))
            return value if is_same and stored == polars_type(target) else _each(value, entry)
        case StructType(), pl.Struct():
            return _struct(value, stored, target, zones)
        # Writers older than Parquet's LIST rules put one group more or less around an element.
        case _, pl.Struct(fields=[only]):
            return conform(value.struct[0], only.dtype, target, zones)
        case StructType(fields=[member]), _:
            inner = conform(value, stored, member.type, zones).alias(member.name)
            return pl.when(value.is_not_null()).then(pl.struct(inner))
    return _primitive(value, stored, target, zones)


def find_name(names: list[str], wanted: str) -> int | None:
    """The place of a name: as spelt if it is there, and else in any letter case."""
    if wanted in names:
        return names.index(wanted)
    return next((place for place, name in enumerate(names) if name.lower() == wanted.lower()), None)


def stored_type(data_type: DataType) -> pl.DataType:
    """As `polars_type`, but with real maps, which other programs then see as MAP."""
    match data_type:
        case ArrayType(element):
            return pl.List(stored_type(element))
        case MapType(key, value):
            return pl.Map(stored_type(key), stored_type(value))
        case StructType(fields):
            return pl.Struct({field.name: stored_type(field.type) for field in fields})
    return polars_type(data_type)


def _each(items: pl.Expr, conformed: pl.Expr) -> pl.Expr:
    return items if conformed.meta.eq(pl.element()) else items.list.eval(conformed)


def _struct(value: pl.Expr, stored: pl.Struct, target: StructType, zones: Zones) -> pl.Expr:
    names = [member.name for member in stored.fields]
    members = []
    for field in target.fields:
        place = find_name(names, field.name)
        if place is None:
            member = pl.lit(None, polars_type(field.type))
        else:
            member = conform(value.struct[place], stored.fields[place].dtype, field.type, zones)
        members.append(member.alias(field.name))
    return pl.when(value.is_not_null()).then(pl.struct(members))


def primitive_type(stored: Any) -> DataType | None:
    """The type that holds the same values as a file's, if one does."""
    if isinstance(stored, pl.Decimal):
        return DecimalType(stored.precision, stored.scale)
    if isinstance(stored, pl.Datetime) and stored.time_zone:
        return data_types.INSTANT
    return _SAME_VALUES.get(stored.base_type())


def _primitive(value: pl.Expr, stored: Any, target: DataType, zones: Zones) -> pl.Expr:
    source = primitive_type(stored)
    if source is None:
        raise Mismatch
    if (stored.is_integer() or stored.is_float()) and target in data_types.INTEGERS:
        # Unlike CAST, Hive's reader gives NULL for a value that does not fit.
        return (
            value
            if stored == polars_type(target)
            else value.cast(polars_type(target), strict=False)
        )
    if zones.calendar:
        value = in_our_calendar(value, stored, zones.calendar)
    if isinstance(stored, pl.Datetime):
        value, source = _moment(value, stored, zones)
    elif stored == pl.Time:
        value = value.dt.to_string("%H:%M:%S%.f")  # a cast would drop the fraction
    elif stored != polars_type(source):
        value = value.cast(polars_type(source))
    if (
        source is data_types.BINARY and target is not data_types.BINARY
    ):  # text that its writer did not mark
        value, source = plain_text(value, source), data_types.STRING
    if not can_cast(source, target):
        raise Mismatch
    return zones.cast(value, source, target)


def _moment(value: pl.Expr, stored: pl.Datetime, zones: Zones) -> tuple[pl.Expr, DataType]:
    if stored.time_unit != "us":
        value = value.dt.cast_time_unit("us")
    if stored.time_zone:
        in_utc = value if stored.time_zone == "UTC" else value.dt.convert_time_zone("UTC")
        return in_utc, data_types.INSTANT
    if zones.writer:
        return value.dt.replace_time_zone("UTC"), data_types.INSTANT
    return value, data_types.TIMESTAMP
