"""Parsed text as plain batches of columns, which can be kept, and their way into a query."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import BinaryIO, Protocol, TypeGuard

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import Reject
from warre.core.frames.streams import lazy_from
from warre.core.types.data_types import polars_type
from warre.storage.formats.base import FileFormat, Piece, Reading, unreadable_cell, value_name
from warre.storage.formats.schema.zones import Zones
from warre.storage.tables.files import DataFile

NO_FAULTS = pl.DataFrame(schema={"line": pl.Int64, "reason": pl.String})


@dataclass(frozen=True)
class ParsedBatch:
    """Some rows' columns by position, and the `line` and `reason` of each fault among them."""

    values: Mapping[int, pl.Series]
    faults: pl.DataFrame


Parse = Callable[[Reading, Piece, Sequence[int]], Generator[ParsedBatch]]


class ParsingFormat(FileFormat, Protocol):
    """A format whose reading is slow enough to be worth keeping."""

    columns: Sequence[TableColumn]

    def record_start(self, stream: BinaryIO, file: DataFile, limit: int) -> int | None:
        """The last place up to `limit` at which a record starts, whatever follows that limit.

        A piece may start or end there. None if there is none near, or the file is read whole.
        """

    def file_facts(self, file: DataFile) -> object:
        """What the rows depend on, besides the file's bytes and the table's definition."""

    def user_code_version(self) -> str | None:
        """Empty if it runs none, and None if an edit to it could go unnoticed."""

    def parse(
        self, reading: Reading, piece: Piece, positions: Sequence[int]
    ) -> Generator[ParsedBatch]:
        """Whatever the positions, the batches are the same rows. No fault is reported."""


def parses(format: FileFormat) -> TypeGuard[ParsingFormat]:
    return hasattr(format, "parse")  # a protocol's own check would slow every scan


def faults_of(masks: Mapping[str, pl.Series], first_line: int) -> pl.DataFrame:
    found = (
        pl.DataFrame({"line": mask.arg_true().cast(pl.Int64) + first_line, "reason": reason})
        for reason, mask in masks.items()
        if mask.any()
    )
    return pl.concat([NO_FAULTS, *found])


def without_cells_of(faults: pl.DataFrame, columns: Iterable[TableColumn]) -> pl.DataFrame:
    """A cell's fault concerns only a query that uses its column."""
    if faults.is_empty():
        return faults
    starts = tuple(map(unreadable_cell, columns))
    others = [reason for reason in faults["reason"].unique() if reason.startswith(starts)]
    return faults.filter(~pl.col("reason").is_in(others)) if others else faults


def read_parsed(reading: Reading, stored: Sequence[TableColumn], parse: Parse) -> pl.LazyFrame:
    """`stored` are the columns that the files have, which may be older than their table's."""
    places = {column.id: place for place, column in enumerate(stored)}
    wanted, zones = reading.columns, Zones.of(reading.context.file_settings)
    positions = sorted({places[c.id] for c in wanted.values() if c.id in places})
    unused = [] if positions else stored[:1]  # read only to count the rows
    types = {name: polars_type(column.type) for name, column in wanted.items()}
    schema = pl.Schema({**types, **reading.constants.schema})

    def value(column: TableColumn) -> pl.Expr:
        place = places.get(column.id)
        if place is None:
            return pl.lit(None, polars_type(column.type))
        return zones.cast(pl.col(value_name(place)), stored[place].type, column.type)

    values = [value(column).alias(name) for name, column in wanted.items()]
    as_stored = {name: places[c.id] for name, c in wanted.items() if c in stored}

    def frame(batch: ParsedBatch, constants: Sequence[pl.Expr]) -> pl.DataFrame:
        if len(as_stored) == len(schema):  # a query for each batch would slow the cache by a tenth
            return pl.DataFrame({name: batch.values[place] for name, place in as_stored.items()})
        rows = pl.DataFrame({value_name(place): v for place, v in batch.values.items()})
        return rows.with_columns(*values, *constants).select(*schema)

    def frames() -> Generator[pl.DataFrame]:
        for index, piece in enumerate(reading.pieces):
            constants = [pl.lit(each[index : index + 1]).first() for each in reading.constants]
            with closing(parse(reading, piece, positions or [0])) as batches:
                for batch in batches:
                    reading.context.cancellation.check()
                    _report(without_cells_of(batch.faults, unused), reading, piece)
                    yield frame(batch, constants)

    return lazy_from(frames, schema)


def _report(faults: pl.DataFrame, reading: Reading, piece: Piece) -> None:
    if faults.height:
        line, reason = faults.sort("line", maintain_order=True).row(0)
        count = faults["line"].n_unique()
        reject = Reject(reading.table_name, count, piece.file.path, line, reason)
        reading.context.counters.reject(reject)
