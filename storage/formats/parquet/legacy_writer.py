"""Writes Parquet as Hive 2 and 3 expect it: times as INT96, and every decimal as fixed bytes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import polars as pl

from warre.core.context import TaskContext

_ROW_GROUP_SIZE = 1 << 17


def write_legacy(
    rows: pl.LazyFrame, path: Path, schema: Any, compression: str, context: TaskContext
) -> int:
    """Hive shifts no time by its own zone in a file that parquet-mr did not write."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    count = 0
    with pq.ParquetWriter(
        path,
        schema,
        version="1.0",
        compression="none" if compression == "uncompressed" else compression,
        use_deprecated_int96_timestamps=True,
    ) as writer:
        for batch in rows.collect_batches(chunk_size=_ROW_GROUP_SIZE):
            context.cancellation.check()
            arrays = batch.to_arrow(compat_level=pl.CompatLevel.oldest()).columns
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            count += batch.height
    return count
