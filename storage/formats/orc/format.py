"""ORC files, through Arrow's reader and writer."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.core.types.data_types import Field
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.batches import even_ranges
from warre.storage.formats.cached_reads import read_through_cache
from warre.storage.formats.opening import open_listed
from warre.storage.formats.orc.reader import OrcReader, layout_of, opened
from warre.storage.formats.orc.tail import mark_proleptic
from warre.storage.formats.orc.zone_files import provide_zones
from warre.storage.formats.schema.conforming import stored_type
from warre.storage.formats.schema.file_columns import (
    FIELD_ID_KEY,
    TABLE_KEY,
    FileColumns,
    stored_columns,
)
from warre.storage.formats.schema.merging import fields_of
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition

_COMPRESSIONS = {
    "none": "uncompressed",
    "zlib": "zlib",
    "snappy": "snappy",
    "lz4": "lz4",
    "zstd": "zstd",
}
_LARGEST_STRIPE = 16 << 20
_SMALLEST_STRIPE = 64 << 10


class OrcFormat:
    """ORC files. A piece is a range of stripes."""

    extension = ".orc"

    def __init__(
        self,
        table_id: str,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        known: FileColumns | None = None,
    ) -> None:
        by_position = any(
            properties.get(key, "").lower() == "true"
            for key in ("orc.force.positional.evolution", "orc.column.index.access")
        )
        self._known = known or FileColumns(table_id, columns, Zones.of(properties), by_position)
        compression = properties.get("orc.compress") or "zlib"
        if compression.lower() not in _COMPRESSIONS:
            raise Unsupported(f"orc.compress={compression}; use one of {', '.join(_COMPRESSIONS)}")
        self._compression = _COMPRESSIONS[compression.lower()]

    def check(self, file: DataFile) -> None:
        self.estimate_rows(file)

    def split_size(self, total_size: int, working_memory: int) -> int:
        return max(working_memory // 4, SMALL_FILE_SIZE)

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        if file.size <= size:
            yield Piece(file, file.size)
            return
        with open_listed(file) as stream, opened(stream, file) as orc:
            stripes = orc.nstripes
        for start, end in even_ranges(stripes, -(-file.size // size)):
            yield Piece(file, file.size * (end - start) // stripes, start, end, start == 0)

    def estimate_rows(self, file: DataFile) -> int:
        with open_listed(file) as stream, opened(stream, file) as orc:
            return int(orc.nrows)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        return read_through_cache(OrcReader(self._known), reading)

    def find_damage(self, file: DataFile) -> None:
        from warre.storage.formats.orc.stripes import provide_writer_zones, read_stripe

        with open_listed(file) as stream, opened(stream, file) as orc:
            places = list(range(len(orc.schema))) if orc.nrows else []
            provide_writer_zones(orc, stream, slice(None), places)
            for stripe in range(orc.nstripes):
                deque(read_stripe(orc, stream, stripe, places), maxlen=0)

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        with open_listed(file) as stream, opened(stream, file) as orc:
            return (
                self._known.unread(layout_of(orc.schema, stream), elsewhere) if orc.nrows else None
            )

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        provide_zones()
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        import pyarrow as pa
        from pyarrow.orc import ORCWriter

        from warre.storage.formats.orc.stripes import has_early_fractions, rewrite_for_java

        stored = stored_columns(self._known.columns, "ORC")
        stripe_size = min(max(context.working_memory // 16, _SMALLEST_STRIPE), _LARGEST_STRIPE)
        count, is_portable = 0, True
        with ORCWriter(
            str(path),
            compression=self._compression,
            stripe_size=stripe_size,
            dictionary_key_size_threshold=0.8,
        ) as writer:
            for batch in rows.select(stored).collect_batches():
                context.cancellation.check()
                arrays = batch.to_arrow(compat_level=pl.CompatLevel.oldest()).columns
                writer.write(pa.Table.from_arrays(arrays, schema=self._arrow_schema))
                count += batch.height
                is_portable = is_portable and not has_early_fractions(batch)
        if not is_portable:
            rewrite_for_java(path, stripe_size)
        mark_proleptic(path)
        return count

    @cached_property
    def _arrow_schema(self) -> Any:
        """Arrow stores a field's metadata as attributes of its ORC type."""
        import pyarrow as pa

        columns = self._known.columns
        empty = pl.DataFrame(schema={column.name: stored_type(column.type) for column in columns})
        fields = empty.to_arrow(compat_level=pl.CompatLevel.oldest()).schema
        return pa.schema(
            field.with_metadata({TABLE_KEY: self._known.table_id, FIELD_ID_KEY: str(column.id)})
            for field, column in zip(fields, columns, strict=True)
        )


def orc_fields(file: DataFile) -> list[Field]:
    import pyarrow as pa

    from warre.storage.formats.orc.stripes import has_union

    with open_listed(file) as stream, opened(stream, file) as orc:
        fields = (f.with_type(pa.string()) if has_union(f.type) else f for f in orc.schema)
        return fields_of(pl.Schema(pa.schema(fields)), file)
