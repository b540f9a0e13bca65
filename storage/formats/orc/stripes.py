"""Arrow's fast code for ORC, with pyorc going row by row wherever that falls short.

Arrow cannot hold a timestamp outside the years 1677 to 2262, or a map with a NULL key. It also
misplaces a second in fractional times between the start of 1970 in UTC and in the writer's zone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow as pa
import pyorc
from pyorc.converters import ORCConverter

from warre.storage.formats.batches import microseconds_in
from warre.storage.formats.orc.zone_files import provide_zones
from warre.storage.formats.schema.as_text import union_texts, with_valid_text

_BATCH_ROWS = 16_384
_SECOND = 1_000_000
_GREATEST_ZONE_OFFSET = 15 * 3600 * _SECOND


def read_stripe(
    orc: Any, stream: BinaryIO, stripe: int, places: Sequence[int]
) -> Iterator[pl.DataFrame]:
    """The columns at these places, which ascend."""
    done = 0
    types = [orc.schema.field(place).type for place in places]
    casts = [pl.nth(n).cast(decoded_type(arrow_type)) for n, arrow_type in enumerate(types)]
    has_maps = any("map<" in str(arrow_type) for arrow_type in types)
    if not (any(map(has_union, types)) or (has_maps and _has_null_keys(stream, places))):
        try:
            with closing(
                orc.iter_batches(_BATCH_ROWS, stripes=[stripe], columns=places)
            ) as batches:
                for batch in batches:
                    arrays = map(with_valid_text, batch.columns)
                    columns = [pl.Series(str(n), array) for n, array in enumerate(arrays)]
                    frame = pl.DataFrame(columns or None, height=batch.num_rows).with_columns(casts)
                    if any(map(_is_doubtful, microseconds_in(frame))):
                        break
                    done += batch.num_rows
                    yield frame
                else:
                    return
        except pa.ArrowInvalid:  # a time out of range, or damage that pyorc will meet too
            if not _has_times(orc, places):
                raise
    yield from _read_rows(stream, stripe, places, orc.schema, done)


def provide_writer_zones(orc: Any, stream: BinaryIO, stripes: slice, places: Sequence[int]) -> None:
    """Each stripe names the zone in which its times were written."""
    if _has_times(orc, places):
        reader = pyorc.Reader(stream, column_indices=[])
        numbers = range(orc.nstripes)[stripes]
        provide_zones({reader.read_stripe(number).writer_timezone for number in numbers})


def decoded_type(arrow_type: Any) -> pl.DataType:
    """The type that `read_stripe` gives a column."""
    return _column([], arrow_type).dtype


def has_union(arrow_type: Any) -> bool:
    return "_union<" in str(arrow_type)


def has_early_fractions(frame: pl.DataFrame) -> bool:
    return any(((us < 0) & (us % _SECOND != 0)).any() for us in microseconds_in(frame))


def rewrite_for_java(path: Path, stripe_size: int) -> None:
    """Arrow writes a negative fraction before 1970, which only readers in C++ accept."""
    with path.open("rb") as source:
        path.unlink()
        reader = pyorc.Reader(source, converters=_CONVERTERS)
        options: dict[str, Any] = {"compression": reader.compression, "stripe_size": stripe_size}
        with (
            path.open("xb") as target,
            pyorc.Writer(target, reader.schema, converters=_CONVERTERS, **options) as writer,
        ):
            writer.writerows(reader)


def _has_times(orc: Any, places: Sequence[int]) -> bool:
    return any("timestamp[" in str(orc.schema.field(place).type) for place in places)


def _is_doubtful(micros: pl.Series) -> bool:
    return ((micros.abs() < _GREATEST_ZONE_OFFSET) & (micros % _SECOND != 0)).any()


def _has_null_keys(stream: BinaryIO, places: Sequence[int]) -> bool:
    """Arrow would abort the process on one, so this is asked beforehand."""
    reader = pyorc.Reader(stream)
    row_type: Any = reader.schema
    types = list(row_type.fields.values())
    return any(reader[key].statistics["has_null"] for n in places for key in _key_ids(types[n]))


def _read_rows(
    stream: BinaryIO, stripe: int, places: Sequence[int], schema: Any, skip: int
) -> Iterator[pl.DataFrame]:
    reader = pyorc.Reader(stream, column_indices=places, converters=_CONVERTERS)
    rows = islice(reader.read_stripe(stripe), skip, None)
    while batch := list(islice(rows, _BATCH_ROWS)):
        columns = zip(zip(*batch, strict=True), map(schema.field, places), strict=True)
        yield pl.DataFrame({field.name: _column(values, field.type) for values, field in columns})


def _column(values: Sequence[Any], arrow_type: Any) -> pl.Series:
    if has_union(arrow_type):
        return pl.Series(union_texts(values), dtype=pl.String)
    kind = _roomy(arrow_type)
    if not values:  # without `pa.array`, which imports pandas
        return pl.Series(pa.nulls(0, kind))
    return pl.Series(pa.array(list(map(_maps_as_lists, values)), kind))


class _Microseconds(ORCConverter):
    @staticmethod
    def from_orc(seconds: int, nanoseconds: int, zone: object) -> int:
        return seconds * _SECOND + nanoseconds // 1000

    @staticmethod
    def to_orc(micros: int, zone: object) -> tuple[int, int]:
        seconds, fraction = divmod(micros, _SECOND)
        if seconds == -1 and fraction >= 1000:  # which ORC would store as a second later
            return 0, micros * 1000
        return seconds, fraction * 1000


class _Days(ORCConverter):
    @staticmethod
    def from_orc(days: int) -> int:
        return days

    to_orc = from_orc


_CONVERTERS: Any = {
    pyorc.TypeKind.TIMESTAMP: _Microseconds,
    pyorc.TypeKind.TIMESTAMP_INSTANT: _Microseconds,
    pyorc.TypeKind.DATE: _Days,
}


def _key_ids(orc_type: Any) -> Iterator[int]:
    match orc_type:
        case pyorc.Map():
            yield orc_type.key.column_id
            yield from (*_key_ids(orc_type.key), *_key_ids(orc_type.value))
        case pyorc.Array():
            yield from _key_ids(orc_type.type)
        case pyorc.Struct():
            yield from (key for member in orc_type.fields.values() for key in _key_ids(member))


def _roomy(arrow_type: Any) -> Any:
    match arrow_type:
        case pa.TimestampType():
            return pa.timestamp("us", arrow_type.tz)
        case pa.MapType():
            entry = {"key": _roomy(arrow_type.key_type), "value": _roomy(arrow_type.item_type)}
            return pa.list_(pa.struct(entry))
        case pa.ListType():
            return pa.list_(_roomy(arrow_type.value_type))
        case pa.StructType():
            return pa.struct([(field.name, _roomy(field.type)) for field in arrow_type])
    return arrow_type


def _maps_as_lists(value: Any) -> Any:
    match value:
        case dict():
            return [_maps_as_lists(entry) for entry in value.items()]
        case list() | tuple():
            return type(value)(map(_maps_as_lists, value))
    return value
