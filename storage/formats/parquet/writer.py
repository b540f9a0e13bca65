"""Writes Parquet: by Polars, or by Arrow for Bloom filters and for the types of older Hives."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.storage.formats.schema.conforming import stored_type
from warre.storage.formats.schema.file_columns import TABLE_KEY, FileColumns, stored_columns
from warre.storage.interface.scans import KEY_TYPES

BLOOM_FILTER_COLUMNS = "parquet.bloom.filter.columns"

_BLOOM_FILTER_FOR = "parquet.bloom.filter.enabled#"  # as Spark and Hive spell it
_COMPRESSIONS: dict[str, Any] = {
    "uncompressed": "uncompressed",
    "none": "uncompressed",
    "snappy": "snappy",
    "gzip": "gzip",
    "zstd": "zstd",
    "brotli": "brotli",
    "lz4": "lz4",
    "lz4_raw": "lz4",
}
_ROW_GROUP_SIZE = 1 << 17
PAGE_SIZE = 64 << 10  # a lookup decodes one page of each column, and its dictionary
_PAGE_ROWS = 8192
_FALSE_POSITIVES = 0.0001  # a lookup among 100 million rows probes nearly a thousand filters


def compression_named(name: str, key: str) -> Any:
    """Polars' name for the compression that the property `key` gives."""
    if name.lower() not in _COMPRESSIONS:
        raise Unsupported(f"{key}={name}; use one of {', '.join(_COMPRESSIONS)}")
    return _COMPRESSIONS[name.lower()]


class ParquetWriter:
    def __init__(self, known: FileColumns, properties: Mapping[str, str], is_legacy: bool) -> None:
        self._known = known
        compression = properties.get("parquet.compression") or "snappy"
        self._compression = compression_named(compression, "parquet.compression")
        self._is_legacy = is_legacy
        listed = properties.get(BLOOM_FILTER_COLUMNS, "")
        self._filtered = {name.strip() for name in listed.lower().split(",")}
        self._filtered |= {
            key.removeprefix(_BLOOM_FILTER_FOR).lower()
            for key, text in properties.items()
            if key.startswith(_BLOOM_FILTER_FOR) and text.lower() == "true"
        }

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        columns = stored_columns(self._known.columns, "Parquet")
        stored = {path: rows.select(columns) for path, rows in files.items()}
        if self._is_legacy or self._keys():
            return {path: self._by_arrow(rows, path, context) for path, rows in stored.items()}
        return self._by_polars(stored)

    def _keys(self) -> list[str]:
        return [
            column.name
            for column in self._known.columns
            if column.type in KEY_TYPES and self._filtered & {column.name, *column.former_names}
        ]

    def _by_polars(self, files: Mapping[Path, pl.LazyFrame]) -> dict[Path, int]:
        schema = self._arrow_schema(pl.CompatLevel.newest())
        counts: dict[Path, int] = {}
        sinks = [
            rows.sink_parquet(
                path,
                compression=self._compression,
                data_page_size=PAGE_SIZE,
                arrow_schema=schema,
                metadata={TABLE_KEY: self._known.table_id},
                sinked_paths_callback=partial(_note_rows, counts, path),
                lazy=True,
            )
            for path, rows in files.items()
        ]
        pl.collect_all(sinks, engine="streaming")
        return counts

    def _by_arrow(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        import pyarrow as pa
        import pyarrow.parquet as pq

        oldest = pl.CompatLevel.oldest()
        schema = self._arrow_schema(oldest).with_metadata({TABLE_KEY: self._known.table_id})
        count = 0
        with pq.ParquetWriter(path, schema, **self._arrow_options()) as writer:
            for batch in rows.collect_batches(chunk_size=_ROW_GROUP_SIZE):
                context.cancellation.check()
                arrays = batch.to_arrow(compat_level=oldest).columns
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
                count += batch.height
        return count

    def _arrow_options(self) -> dict[str, Any]:
        """Hive 2 and 3 expect times as INT96, and every decimal as fixed bytes.

        They shift no time by their own zone in a file that parquet-mr did not write.
        """
        bloom_filter = {"ndv": _ROW_GROUP_SIZE, "fpp": _FALSE_POSITIVES}
        return {
            "compression": "none" if self._compression == "uncompressed" else self._compression,
            "version": "1.0" if self._is_legacy else "2.6",
            "use_deprecated_int96_timestamps": self._is_legacy,
            "store_decimal_as_integer": not self._is_legacy,
            "bloom_filter_options": dict.fromkeys(self._keys(), bloom_filter),
            "write_page_index": True,
            "max_rows_per_page": _PAGE_ROWS,
            "dictionary_pagesize_limit": PAGE_SIZE,
        }

    def _arrow_schema(self, level: pl.CompatLevel) -> Any:
        import pyarrow as pa

        empty = pl.DataFrame(
            schema={column.name: stored_type(column.type) for column in self._known.columns}
        )
        fields = empty.to_arrow(compat_level=level).schema
        return pa.schema(
            field.with_metadata({"PARQUET:field_id": str(column.id)})
            for field, column in zip(fields, self._known.columns, strict=True)
        )


def _note_rows(counts: dict[Path, int], path: Path, written: Any) -> None:
    counts[path] = written.paths[0].num_rows
