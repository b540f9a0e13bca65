"""Partition values, which are stored as text, and the filters that choose among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import polars as pl

from warre.catalog.model import PartitionValues, TableColumn
from warre.core.types.data_types import BINARY
from warre.core.values.text_forms import parse_field

PartitionFilter = Callable[[Sequence[PartitionValues]], Sequence[PartitionValues]]
"""Returns the wanted ones among some partitions' values. It is a pure function.

The values may be those of only the first partition columns. Then it keeps each prefix that a
wanted partition could have, so that a source need not look into the other folders.
"""


def partition_frame(
    columns: Sequence[TableColumn], partitions: Sequence[PartitionValues]
) -> pl.DataFrame:
    """The typed values of the first partition columns, with a row for each partition."""
    texts = pl.DataFrame(
        [
            pl.Series(str(place), [values[place] for values in partitions], pl.String)
            for place in range(len(columns))
        ]
    )
    return texts.select(
        (
            pl.nth(place).cast(pl.Binary)
            if column.type is BINARY
            else parse_field(pl.nth(place), column.type)
        ).alias(column.name)
        for place, column in enumerate(columns)
    )
