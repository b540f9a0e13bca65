"""Statistics: which row groups and pages a query's bounds exclude, and the range of a column."""

from __future__ import annotations

from collections.abc import Callable, Iterable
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

Ranges = list[tuple[Any, Any] | None]


def may_pass(bound: Bound, ranges: Ranges, numbers: Iterable[int]) -> list[int]:
    """Those of the numbered ranges that may hold a value within the bound."""
    # Statistics leave out NaN, which is greater than any other number.
    if bound.column.type in data_types.FLOATS and bound.operator in (">", ">="):
        return list(numbers)
    value = bound.value.encode() if isinstance(bound.value, str) else bound.value
    if value is None or value != value:
        return list(numbers)
    if bound.operator == "=":  # spelled out, since a lookup tests thousands
        return [n for n in numbers if not (ends := ranges[n]) or ends[0] <= value <= ends[1]]
    return [n for n in numbers if not (ends := ranges[n]) or bound.may_hold(*ends, value)]


def is_read_as_stored(footer: Footer, name: str, data_type: DataType) -> bool:
    """Whether each value that the column gives equals the one that the file holds."""
    return footer.derived((name, data_type), lambda: bool(_converter(footer, name, data_type)))


def value_ranges(footer: Footer, name: str, data_type: DataType, zones: Zones) -> Ranges:
    """The `typed_ranges` of the row groups."""
    return footer.derived(
        (name, data_type, zones),
        lambda: typed_ranges(footer.ranges(name), footer, name, data_type, zones),
    )


def typed_ranges(
    stored_ranges: Ranges, footer: Footer, name: str, data_type: DataType, zones: Zones
) -> Ranges:
    """Least and greatest physical values as Python values, with text in UTF-8.

    There are none where reading the column as `data_type` might change a value.
    """
    convert = _converter(footer, name, data_type)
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

    return list(map(converted, stored_ranges))


def _shifted(ranges: Ranges, stored: Any, data_type: DataType, zones: Zones) -> Ranges:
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
