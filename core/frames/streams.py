"""Joins Python generators of frames to Polars' streaming pipelines."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing

import polars as pl
from polars.io.plugins import register_io_source

from warre.core.frames.sizes import slices_of

_BATCH_SIZE = 1 << 20

# We order joins and share subplans and subexpressions ourselves, so Polars need not.
POLARS_REWRITES = pl.QueryOptFlags(
    join_order=False, comm_subplan_elim=False, comm_subexpr_elim=False
)


def batches_of(frame: pl.LazyFrame, rows: int | None = None) -> Iterator[pl.DataFrame]:
    return iter(frame.collect_batches(chunk_size=rows, optimizations=POLARS_REWRITES))


def lazy_in_batches(
    produce: Callable[[], Generator[pl.DataFrame]], schema: Mapping[str, pl.DataType]
) -> pl.LazyFrame:
    """Like `lazy_from`, but cuts large frames into small batches.

    Polars reads dozens of frames ahead of a slow consumer, whatever their size.
    """

    def batches() -> Generator[pl.DataFrame]:
        with closing(produce()) as frames:
            for frame in frames:
                yield from slices_of(frame, _BATCH_SIZE)

    return lazy_from(batches, schema)


def lazy_from(
    produce: Callable[[], Generator[pl.DataFrame]], schema: Mapping[str, pl.DataType]
) -> pl.LazyFrame:
    """A frame whose rows are pulled from a generator as the pipeline asks for them."""

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        with closing(produce()) as frames:
            for frame in frames:
                if limit is not None:
                    frame = frame.head(limit)
                    limit -= frame.height
                if predicate is not None:
                    frame = frame.filter(predicate)
                yield frame if columns is None else _only(frame, columns)
                if limit == 0:
                    return

    return register_io_source(source, schema=schema)


def _only(frame: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Polars asks for no column when it needs only the count of rows, which `select` would lose."""
    return frame.select(columns) if columns else pl.DataFrame(height=frame.height)
