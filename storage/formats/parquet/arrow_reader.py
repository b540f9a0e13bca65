"""Reads, through Arrow, the sound Parquet files that Polars refuses or misreads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import polars as pl

from warre.core.types.data_types import MAX_PRECISION
from warre.core.values.time_zones import java_zone
from warre.storage.formats.batches import place_name
from warre.storage.formats.schema.as_text import is_valid, with_valid_text

_ENCODINGS_POLARS_LACKS = {"BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"}  # for values of fixed length
_UNDERSTATES_CHUNKS = re.compile(r"parquet-mr(?: version 1\.[0-2]\..*)?")


def open_parquet(stream: BinaryIO, **options: Any) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        stream, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=False, **options
    )


def has_pages_polars_misreads(metadata: Any) -> bool:
    """Whether the file has a wrong row count, bad page offsets or an unsupported encoding."""
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    places = range(metadata.num_columns)
    fixed = [n for n in places if metadata.schema.column(n).physical_type == "FIXED_LEN_BYTE_ARRAY"]
    encodings = {name for group in groups for n in fixed for name in group.column(n).encodings}
    return bool(
        metadata.num_rows != sum(group.num_rows for group in groups)
        or encodings & _ENCODINGS_POLARS_LACKS
        or _UNDERSTATES_CHUNKS.fullmatch(metadata.created_by or "")
        or (groups and any(groups[0].column(n).dictionary_page_offset == 0 for n in places))
    )


def has_types_polars_lacks(parquet: Any) -> bool:
    """Whether the file has types on which Polars would panic, or fail while reading rows."""
    types = " ".join(map(str, parquet.schema_arrow.types))
    zones = set(re.findall(r"timestamp\[\w+, tz=(.*?)\]", types)) - {"UTC", "+00:00"}
    return (
        any(java_zone(zone) != zone for zone in zones)
        or any(leaf.precision > MAX_PRECISION for leaf in parquet.schema)
        or bool(_intervals(parquet))
    )


def schema_by_arrow(parquet: Any) -> pl.Schema:
    """The types that `read_groups` can give. A wide decimal and an INTERVAL become text."""
    import pyarrow as pa

    intervals = _intervals(parquet)
    return pl.Schema(
        (field.name, pl.String())
        if field.name in intervals
        else (field.name, pl.Series(pa.nulls(0, _plain(field.type))).dtype)
        for field in parquet.schema_arrow
    )


def read_groups(
    stream: BinaryIO, schema: pl.Schema, groups: Sequence[int], places: Sequence[int]
) -> Iterator[pl.DataFrame]:
    """The columns at these places, each under its `place_name`."""
    parquet = open_parquet(stream)
    if not places:
        yield pl.DataFrame(height=sum(parquet.metadata.row_group(n).num_rows for n in groups))
        return
    names = {schema.names()[place]: place_name(place) for place in places}
    intervals = _intervals(parquet)
    for batch in parquet.iter_batches(row_groups=groups, columns=list(names)):
        yield pl.DataFrame(
            _interval_text(pl.Series(alias, batch[name]))
            if name in intervals
            else as_series(alias, batch[name], schema[name])
            for name, alias in names.items()
        )


def as_series(name: str, array: Any, dtype: pl.DataType) -> pl.Series:
    return pl.Series(name, _plain_array(array, dtype)).cast(dtype)


def column_of_invalid_text(stream: BinaryIO) -> str | None:
    """The first column with a string that is not UTF-8, for which Polars refuses a file."""
    for batch in open_parquet(stream).iter_batches():
        for name, array in zip(batch.column_names, batch.columns, strict=True):
            if not is_valid(array) and is_valid(with_valid_text(array)):
                return str(name)
    return None


def _plain_array(array: Any, wanted: pl.DataType) -> Any:
    import pyarrow as pa

    if wanted == pl.Duration and pa.types.is_time64(array.type):  # as fastparquet stores one
        return array.view(pa.duration(array.type.unit))
    array = with_valid_text(array)
    return array.cast(_plain(array.type))


def _plain(arrow_type: Any) -> Any:
    import pyarrow as pa

    def member(field: Any) -> Any:
        return field.with_type(_plain(field.type)).remove_metadata()

    match arrow_type:
        case pa.BaseExtensionType():
            return _plain(arrow_type.storage_type)
        case pa.Decimal256Type() if arrow_type.precision > MAX_PRECISION:
            return pa.large_string()
        case pa.TimestampType() if arrow_type.tz:
            return pa.timestamp(arrow_type.unit, "UTC")
        case pa.MapType():
            return pa.map_(member(arrow_type.key_field), member(arrow_type.item_field))
        case pa.ListType() | pa.LargeListType():
            return pa.large_list(member(arrow_type.value_field))
        case pa.StructType():
            return pa.struct(map(member, arrow_type))
    return arrow_type


def _intervals(parquet: Any) -> set[str]:
    return {leaf.path for leaf in parquet.schema if leaf.converted_type == "INTERVAL"}


def _interval_text(stored: pl.Series) -> pl.Series:
    """Months, days and milliseconds, in the notation of ISO 8601."""
    months, days, millis = (
        pl.first().bin.slice(start, 4).bin.reinterpret(dtype=pl.UInt32) for start in (0, 4, 8)
    )
    fraction = (millis % 1000).cast(pl.String).str.zfill(3)
    text = pl.format("P{}M{}DT{}.{}S", months, days, millis // 1000, fraction)
    return stored.to_frame().select(text.alias(stored.name)).to_series()
