"""For files that Polars cannot scan: a library decodes each piece into batches for it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.frames.streams import lazy_in_batches
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.opening import open_listed
from warre.storage.formats.schema.file_columns import FileColumns, Layout

Decode = Callable[[BinaryIO, Piece, Mapping[str, TableColumn]], Generator[pl.DataFrame]]
"""Gives a piece's rows in frames that have the wanted columns, and perhaps others."""


def read_batches(reading: Reading, decode: Decode) -> pl.LazyFrame:
    schema = reading.schema

    def batches() -> Generator[pl.DataFrame]:
        for index, piece in enumerate(reading.pieces):
            constants = [pl.lit(values[index : index + 1]).first() for values in reading.constants]
            with (
                open_listed(piece.file) as stream,
                closing(decode(stream, piece, reading.columns)) as frames,
            ):
                for frame in frames:
                    reading.context.cancellation.check()
                    yield frame.with_columns(constants).select(*schema)

    return lazy_in_batches(batches, schema)


def conformed_rows(
    stored: pl.DataFrame,
    heights: Sequence[int],
    reading: Reading,
    known: FileColumns,
    layout: Layout,
) -> pl.LazyFrame:
    """A reading's rows, from columns as its files store them, with so many rows for each piece."""
    values = known.values(layout, reading.columns, reading.pieces[0].file, at_place)
    if reading.constants.width and len(heights) == 1:
        values |= {each.name: pl.lit(each).first() for each in reading.constants}
    elif reading.constants.width:
        repeats = pl.int_range(pl.len(), dtype=pl.UInt32).repeat_by(pl.first())
        pieces = pl.DataFrame([pl.Series(heights)]).select(repeats.explode(empty_as_null=False))
        stored = stored.hstack(reading.constants[pieces.to_series()])
    return stored.lazy().with_columns(**values).select(*reading.columns, *reading.constants.columns)


def at_place(place: int) -> pl.Expr:
    return pl.col(place_name(place))


def place_name(place: int) -> str:
    """What a decoded batch calls a file's column. No column of a query has such a name."""
    return f"\0{place}"


def microseconds_in(values: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """The timestamps in these columns, at any depth, as microseconds since 1970."""
    return (times.to_physical() for times in times_in(values) if times.dtype != pl.Date)


def times_in(values: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """The dates and timestamps in these columns, at any depth."""
    for column in values:
        match column.dtype:
            case pl.Date() | pl.Datetime():
                yield column
            case pl.Map():
                yield from times_in([column.map.entries()])
            case pl.List() | pl.Array():
                yield from times_in([column.explode(empty_as_null=False)])
            case pl.Struct():
                yield from times_in(column.struct.unnest())


def even_ranges(count: int, parts: int) -> Iterator[tuple[int, int]]:
    """At most `parts` ranges that cover `count` items, none of them empty."""
    parts = min(count, parts)
    return ((n * count // parts, (n + 1) * count // parts) for n in range(parts))
