"""Row-group statistics: which groups a query's bounds exclude, and the range of a column."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Context, Decimal
from typing import Any

import polars as pl

from warre.core.types import data_types
from warre.core.types.data_types import DataType, DecimalType
from warre.storage.formats.parquet.footer import Footer
from warre.storage.formats.schema.conforming import conform
from warre.storage.formats.schema.zones import Zones
from warre.storage.interface.scans import Bound

_EPOCH = datetime(1970, 1, 1)
_EPOCHS: dict[DataType, datetime] = {
    data_types.TIMESTAMP: _EPOCH,
    data_types.INSTANT: _EPOCH.replace(tzinfo=UTC),
}
_UNIT_NAMES = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_EXACT = Context(prec=2 * data_types.MAX_PRECISION)


def excluded_groups(footer: Footer, name: str, bound: Bound, zones: Zones) -> set[int]:
    # Statistics leave out NaN, which is greater than any other number.
    if bound.column.type in data_types.FLOATS and bound.operator in (">", ">="):
        return set()
    value = bound.value.encode() if isinstance(bound.value, str) else bound.value
    if value is None or value != value:
        return set()
    ranges = value_ranges(footer, name, bound.column.type, zones)
    return {group for group, ends in enumerate(ranges) if ends and not bound.may_hold(*ends, value)}


def value_ranges(
    footer: Footer, name: str, data_type: DataType, zones: Zones
) -> list[tuple[Any, Any] | None]:
    """The least and greatest value in each row group, as Python values, with text in UTF-8.

    A group has none where reading the column as `data_type` might change a value.
    """
    if known := footer.typed_ranges.get((name, data_type, zones)):
        return known
    convert, stored_ranges = _converter(footer, name, data_type), footer.ranges(name)
    if convert and data_type in _EPOCHS:
        stored = footer.layout.schema[name]
        if stored != data_types.polars_type(data_type) or footer.layout.writer_zone:
            its_zones = zones.written_in(footer.layout.writer_zone)
            stored_ranges = _shifted(stored_ranges, stored, data_type, its_zones)

    def converted(ends: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
        if convert is None or ends is None:
            return None
        try:
            least, most = map(convert, ends)
        except OverflowError:  # a year that Python does not have
            return None
        return (least, most) if least <= most else None

    footer.typed_ranges[name, data_type, zones] = ranges = list(map(converted, stored_ranges))
    return ranges


def _shifted(
    ranges: list[tuple[Any, Any] | None], stored: Any, data_type: DataType, zones: Zones
) -> list[tuple[Any, Any] | None]:
    """Ranges of times as the column reads them, in microseconds.

    Times keep their order except where clocks change, so a range that ends near there is dropped.
    """
    counts = pl.Series([end for ends in ranges for end in ends or (None, None)], dtype=pl.Int64)
    micros = pl.Datetime("us", stored.time_zone)
    moment, day = pl.first().cast(stored).cast(micros), timedelta(days=1)
    before, at, after = (
        conform(near, micros, data_type, zones) for near in (moment - day, moment, moment + day)
    )
    steady = pl.when(after - before == 2 * day).then(at).to_physical()
    ends = counts.to_frame().select(steady).to_series().to_list()
    return [None if None in pair else pair for pair in zip(ends[::2], ends[1::2], strict=True)]


def _converter(footer: Footer, name: str, data_type: DataType) -> Callable[[Any], Any] | None:
    stored = footer.layout.schema[name]
    if name in footer.layout.calendars:
        return None
    if data_type in data_types.INTEGERS and stored.is_signed_integer():
        return int  # a value that is too wide becomes NULL, which no bound allows
    if data_type in _EPOCHS and isinstance(stored, pl.Datetime):
        if f"timeUnit={_UNIT_NAMES[stored.time_unit]}" not in _stored_as(footer, name):
            return None
        return lambda micros: _EPOCHS[data_type] + timedelta(microseconds=micros)
    if stored != data_types.polars_type(data_type):
        return None
    match data_type:
        case data_types.DOUBLE:
            return float
        case data_types.STRING:
            return bytes
        case data_types.DATE if _stored_as(footer, name) == "Date":
            return lambda days: _EPOCH.date() + timedelta(days)
        case DecimalType(scale=scale):
            return lambda raw: Decimal(_unscaled(raw)).scaleb(-scale, _EXACT)
    return None


def _stored_as(footer: Footer, name: str) -> str:
    """The Parquet type, since an Arrow schema in the footer can make Polars report another."""
    leaf = footer.layout.leaves.get(name)
    return "" if leaf is None else str(footer.metadata.schema.column(leaf).logical_type)


def _unscaled(raw: int | bytes) -> int:
    return raw if isinstance(raw, int) else int.from_bytes(raw, signed=True)
