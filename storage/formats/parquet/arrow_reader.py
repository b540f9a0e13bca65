"""Reads, through Arrow, the Parquet files of fastparquet that Polars refuses or misreads.

That writer pads its pages, which Polars refuses for INT96, and stores a duration as a TIME.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import polars as pl

from warre.storage.formats.batches import place_name
from warre.storage.formats.parquet.footer import Footer


def read_groups(
    stream: BinaryIO, footer: Footer, groups: Sequence[int], places: Sequence[int]
) -> Iterator[pl.DataFrame]:
    """The columns at these places, each under its `place_name`."""
    import pyarrow.parquet as pq

    if not places:
        yield pl.DataFrame(height=sum(footer.row_counts[group] for group in groups))
        return
    schema = footer.layout.schema
    names = {footer.layout.names[place]: place_name(place) for place in places}
    parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
    for batch in parquet.iter_batches(row_groups=groups, columns=list(names)):
        yield pl.DataFrame(
            pl.Series(alias, _timeless(batch[name])).cast(schema[name])
            for name, alias in names.items()
        )


def _timeless(array: Any) -> Any:
    import pyarrow as pa

    return array.view(pa.duration(array.type.unit)) if pa.types.is_time64(array.type) else array
