"""Avro container files, through fastavro."""

from __future__ import annotations

import os
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import SemanticError, Unsupported
from warre.core.scanning.start_up import is_worth_scanning
from warre.core.types.data_types import STRING, DataType, Field
from warre.storage.formats.avro.container import Container, Run, container_in
from warre.storage.formats.avro.schema import (
    ADJUSTED,
    Schema,
    declared_schema,
    hive_type,
    not_null,
    record_fields,
    schema_for,
)
from warre.storage.formats.avro.values import decoded, default_value
from warre.storage.formats.avro.writing import counted_type, write_rows
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.batches import (
    at_place,
    microseconds_in,
    place_name,
    read_batches,
    times_in,
)
from warre.storage.formats.lost_times import count_lost_times
from warre.storage.formats.opening import open_listed
from warre.storage.formats.schema.as_text import union_texts
from warre.storage.formats.schema.calendars import Calendar
from warre.storage.formats.schema.conforming import conform, find_name
from warre.storage.formats.schema.file_columns import (
    FIELD_ID_KEY,
    TABLE_KEY,
    FileColumns,
    Layout,
    StoredId,
)
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition

_CODECS = ("null", "deflate", "snappy", "bzip2", "xz", "zstandard")
_ZONE, _PROLEPTIC = "writer.time.zone", "writer.proleptic"
_BATCH_BYTES = 1 << 20
_BATCH_ROWS = 16_384
_COMPRESSION_LEVEL = 3
_BY_FASTAVRO = 2 << 20  # the bytes that it reads while the kernels would load


class AvroFormat:
    """Avro container files. A piece is a byte range that holds whole blocks."""

    extension = ".avro"

    def __init__(
        self,
        table_id: str,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        known: FileColumns | None = None,
    ) -> None:
        self._known = known or FileColumns(table_id, columns, Zones.of(properties))
        self._declared = declared_schema(properties)
        self._schema = self._declared or schema_for(columns)
        self._fields = {field["name"].lower(): field for field in record_fields(self._schema)}
        self._codec = (properties.get("avro.output.codec") or "deflate").lower()
        if self._codec not in _CODECS:
            raise Unsupported(f"avro.output.codec={self._codec}; use one of {', '.join(_CODECS)}")

    def check(self, file: DataFile) -> None:
        self.estimate_rows(file)

    def split_size(self, total_size: int, working_memory: int) -> int:
        return max(working_memory // 8, SMALL_FILE_SIZE)

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        if file.size <= size:
            yield Piece(file, file.size)
            return
        with open_listed(file) as stream, container_in(stream, file) as avro:
            for start, end, _ in avro.runs(avro.start, file.size, size):
                yield Piece(file, end - start, start, end, is_first=start == avro.start)

    def estimate_rows(self, file: DataFile) -> int:
        with open_listed(file) as stream, container_in(stream, file) as avro:
            start, end, rows = next(avro.runs(avro.start, file.size, _BATCH_BYTES), (0, 1, 0))
        return rows * (file.size - start) // (end - start)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        return read_batches(reading, partial(self._decode, reading=reading))

    def find_damage(self, file: DataFile) -> None:
        with open_listed(file) as stream, container_in(stream, file) as avro:
            for start, end, _ in avro.runs(avro.start, file.size, _BATCH_BYTES, _BATCH_ROWS):
                avro.records(start, end)

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        aliases = (name for field in self._fields.values() for name in field.get("aliases", ()))
        with open_listed(file) as stream, container_in(stream, file) as avro:
            return self._known.unread(_layout(avro), {*elsewhere, *map(str.lower, aliases)})

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _decode(
        self,
        stream: BinaryIO,
        piece: Piece,
        columns: Mapping[str, TableColumn],
        reading: Reading | None = None,
    ) -> Generator[pl.DataFrame]:
        with container_in(stream, piece.file) as avro:
            layout = _layout(avro)
            values, wanted = {}, set[int]()
            for name, column in columns.items():
                place = self._place(layout, column)
                if place is None and column.name in self._fields:
                    values[name] = self._default(column)
                elif place == self._known.place(layout, column):
                    values[name] = self._known.value(layout, column, piece.file, at_place)
                elif place is not None:  # under an alias
                    values[name] = self._known.conformed(
                        at_place(place), layout, place, column, piece.file
                    )
                wanted.update(() if place is None else (place,))
            limits = piece.start or avro.start, piece.end or piece.file.size
            for start, end, rows in avro.runs(*limits, _BATCH_BYTES, _BATCH_ROWS):
                found = _columns(avro, (start, end, rows), wanted, piece.file) if wanted else {}
                stored = {place_name(place): column for place, column in found.items()}
                batch = pl.DataFrame(stored or None, height=rows)
                if reading:
                    count_lost_times(batch, layout, piece.file, reading)
                yield batch.with_columns(**values)

    def _place(self, layout: Layout, column: TableColumn) -> int | None:
        aliases = self._fields.get(column.name, {}).get("aliases", ())
        places = [
            self._known.place(layout, column),
            *(find_name(layout.schema.names(), alias) for alias in aliases),
        ]
        return next((place for place in places if place is not None), None)

    def _default(self, column: TableColumn) -> pl.Expr:
        field = self._fields[column.name]
        try:
            value = decoded([default_value(field.get("default"), field["type"])], field["type"])
        except (ValueError, TypeError, AttributeError, OverflowError):
            raise SemanticError(
                f"the default of {column.name} in the Avro schema is not of its type"
            ) from None
        return conform(pl.lit(value), value.dtype, column.type, self._known.zones).first()

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        """Hive knows only milliseconds, so a file turns to microseconds only when it must."""
        batches = iter(rows.collect_batches())
        too_fine: list[pl.DataFrame] = []

        def coarse_batches() -> Iterator[pl.DataFrame]:
            for batch in batches:
                if not self._declared and any(
                    (us % 1000 != 0).any() for us in microseconds_in(batch)
                ):
                    too_fine.append(batch)
                    return
                yield batch

        count = self._write_batches(coarse_batches(), path, self._schema, context)
        if not too_fine:
            return count
        with path.open("rb") as stream:
            path.unlink()
            file = DataFile(str(path), os.fstat(stream.fileno()).st_size, (0, 0), 0)
            columns = {column.name: column for column in self._known.columns}
            written = self._decode(stream, Piece(file, file.size), columns)
            everything = chain((frame[list(columns)] for frame in written), too_fine, batches)
            schema = schema_for(self._known.columns, "micros")
            return self._write_batches(everything, path, schema, context)

    def _write_batches(
        self, batches: Iterable[pl.DataFrame], path: Path, schema: Schema, context: TaskContext
    ) -> int:
        from fastavro.write import Writer

        counted = [pl.nth(n).cast(counted_type(c.type)) for n, c in enumerate(self._known.columns)]
        notes = {TABLE_KEY: self._known.table_id, _ZONE: "UTC", _PROLEPTIC: "true"}
        count, fields = 0, record_fields(schema)
        with path.open("xb") as stream:
            options: dict[str, Any] = {"metadata": notes, "compression_level": _COMPRESSION_LEVEL}
            writer = Writer(stream, self._with_ids(schema), self._codec, **options)
            for batch in batches:
                context.cancellation.check()
                write_rows(writer, batch.select(counted), fields)
                count += batch.height
            writer.flush()
        return count

    def _with_ids(self, schema: Schema) -> Schema:
        columns = self._known.columns
        expected = [_shape(field) for field in record_fields(schema_for(columns))]
        if [_shape(field) for field in record_fields(schema)] != expected:
            raise SemanticError(
                "the table's Avro schema no longer matches its columns; set avro.schema.literal "
                "or avro.schema.url again with ALTER TABLE"
            )
        pairs = zip(schema["fields"], columns, strict=True)
        return {**schema, "fields": [{**f, FIELD_ID_KEY: column.id} for f, column in pairs]}


def _shape(field: Schema) -> object:
    return field["name"].lower(), hive_type(field["type"])


def avro_fields(file: DataFile) -> list[Field]:
    with open_listed(file) as stream, container_in(stream, file) as avro:
        has_instants = _writer_zone(avro) is None
        return [Field(f["name"], _inferred_type(f["type"], has_instants)) for f in avro.fields]


def _inferred_type(schema: Schema, has_instants: bool) -> DataType:
    try:
        return hive_type(schema, has_instants)
    except Unsupported:
        return STRING


def _writer_zone(avro: Container) -> str | None:
    """Hive records its zone. Ours is UTC, which matters only if the schema marks no clocks."""
    if TABLE_KEY in avro.notes:
        return None if f"'{ADJUSTED}'" in repr(avro.fields) else "UTC"
    return avro.notes.get(_ZONE, b"").decode() or None


def _calendar(avro: Container) -> Calendar:
    notes = avro.notes
    is_hybrid = notes.get(_PROLEPTIC) == b"false" or "org.apache.spark.legacyDateTime" in notes
    return Calendar.HYBRID if is_hybrid else Calendar.PROLEPTIC


def _layout(avro: Container) -> Layout:
    written_for = avro.notes.get(TABLE_KEY)
    empty = {field["name"]: _column([], field["type"]) for field in avro.fields}
    dated = [name for name, column in empty.items() if list(times_in([column]))]
    return Layout(
        pl.Schema({name: column.dtype for name, column in empty.items()}),
        [field.get(FIELD_ID_KEY) for field in avro.fields],
        written_for.decode() if written_for else None,
        _writer_zone(avro),
        dict.fromkeys(dated, _calendar(avro)),
        lake_ids=[_lake_id(field.get("field-id"), field["type"]) for field in avro.fields],
    )


def _lake_id(own: int | None, schema: Any) -> StoredId:
    """A field's id as Iceberg records it, with those inside its type."""
    match schema := not_null(schema):
        case {"fields": fields} | {"logicalType": "map", "items": {"fields": fields}}:
            return StoredId(own, tuple(_lake_id(f.get("field-id"), f["type"]) for f in fields))
        case {"items": items}:
            return StoredId(own, (_lake_id(schema.get("element-id"), items),))
        case {"values": values}:
            entry = StoredId(schema.get("key-id")), _lake_id(schema.get("value-id"), values)
            return StoredId(own, entry)
    return StoredId(own)


def _columns(avro: Container, run: Run, wanted: set[int], file: DataFile) -> dict[int, pl.Series]:
    start, end, rows = run
    if is_worth_scanning(end - start, _BY_FASTAVRO, file.size):
        from warre.storage.formats.avro.columns import decoded_columns

        if found := decoded_columns(avro.encoded_records(start, end), rows, avro.fields, wanted):
            return found
    records, fields = avro.records(start, end), {at: avro.fields[at] for at in wanted}
    return {
        at: _column([record[field["name"]] for record in records], field["type"])
        for at, field in fields.items()
    }


def _column(values: list[Any], schema: Schema) -> pl.Series:
    try:
        return decoded(values, schema)
    except Unsupported:  # it has a union
        return pl.Series(union_texts(values), dtype=pl.String)
