"""Batches of parsed text, and the one way in which they become a query's rows.

They come straight from a parser or from the cache. Either way `read_parsed` casts them to the
table's types of today, adds the partition's values, and reports the rejects.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import BinaryIO, Protocol, TypeGuard

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import Reject, TaskContext, UnknownKey
from warre.core.frames.streams import lazy_from
from warre.core.types.data_types import polars_type
from warre.storage.formats.base import FileFormat, Piece, Reading
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.text.rejected_lines import rejected_lines
from warre.storage.fs.files import DataFile
from warre.storage.interface.record_columns import RECORD_COLUMNS


@dataclass(frozen=True)
class Run:
    """The adjacent rows of a batch that come from one piece. `faults` is like `NO_FAULTS`."""

    piece: int
    path: str
    row_count: int
    faults: pl.DataFrame


@dataclass(frozen=True)
class ParsedBatch:
    """Columns by their positions in the file. Small files share a batch, with a run for each."""

    values: Mapping[int, pl.Series]
    runs: Sequence[Run]


Parse = Callable[[Mapping[int, Piece], Sequence[int], TaskContext], Generator[ParsedBatch]]
"""Reads the columns at some positions. Each piece's key is the `piece` of its runs.

A negative position is the id of one of the `RECORD_COLUMNS`, which may be left out.
"""


class ParsingFormat(FileFormat, Protocol):
    """A format that is slow enough to read for its columns to be worth caching."""

    columns: Sequence[TableColumn]
    zones: Zones

    def record_start(self, stream: BinaryIO, file: DataFile, limit: int) -> int | None:
        """The last place up to `limit` at which a record starts, whatever follows that limit.

        A piece may start or end there. None if there is none near, or the file is read whole.
        """

    def file_facts(self, file: DataFile) -> object:
        """What the rows depend on, besides the file's bytes and the table's definition."""

    def user_code_version(self) -> str | None:
        """The user parser's version: empty with no parser, None if edits are undetectable."""

    def parse(
        self, pieces: Mapping[int, Piece], positions: Sequence[int], context: TaskContext
    ) -> Generator[ParsedBatch]:
        """A `Parse` that cuts its batches at the same rows, whatever the positions."""


def parses(format: FileFormat) -> TypeGuard[ParsingFormat]:
    return hasattr(format, "parse")  # a protocol's own check would slow every scan


def read_parsed(format: ParsingFormat, reading: Reading, parse: Parse) -> pl.LazyFrame:
    places = {column.id: place for place, column in enumerate(format.columns)}
    if of_records := [c.id for c in RECORD_COLUMNS if c in reading.columns.values()]:
        places |= {own: own for own in of_records}
        parse = format.parse  # since the cache keeps only the table's own columns
    positions = sorted({places[c.id] for c in reading.columns.values() if c.id in places})

    def column_of(batch: ParsedBatch, column: TableColumn) -> pl.Series:
        """A table column's values: NULL if the partition lacks it, cast if retyped."""
        place = places.get(column.id)
        if place is None or place not in batch.values:
            row_count = sum(run.row_count for run in batch.runs)
            return pl.Series(dtype=polars_type(column.type)).clear(row_count)
        values = batch.values[place]
        if place < 0 or (stored := format.columns[place].type) == column.type:
            return values
        cast = format.zones.cast(pl.col(values.name), stored, column.type)
        return values.to_frame().select(cast).to_series()

    def frames() -> Generator[pl.DataFrame]:
        with closing(parse(dict(enumerate(reading.pieces)), positions, reading.context)) as batches:
            for batch in batches:
                reading.context.cancellation.check()
                for run in batch.runs:
                    _report_rejects(run, reading)
                columns = [column_of(batch, c).alias(name) for name, c in reading.columns.items()]
                yield pl.DataFrame([*columns, *_repeated(reading.constants, batch.runs)])

    return lazy_from(frames, reading.schema)


def _repeated(constants: pl.DataFrame, runs: Sequence[Run]) -> list[pl.Series]:
    """Each piece's constants, once for each of its rows."""
    if len(runs) == 1 or not constants.width:
        return [values.new_from_index(runs[0].piece, runs[0].row_count) for values in constants]
    counts = pl.DataFrame({"piece": [r.piece for r in runs], "rows": [r.row_count for r in runs]})
    pieces = counts.filter(pl.col("rows") > 0).select(pl.col("piece").repeat_by("rows").explode())
    return constants[pieces.to_series()].get_columns()


def _report_rejects(run: Run, reading: Reading) -> None:
    if run.faults.is_empty():
        return
    if run.faults["line"].has_nulls():
        keys = run.faults.filter(pl.col("line").is_null())["reason"]
        met = (UnknownKey(reading.table_name, run.path, key) for key in keys)
        reading.context.counters.add_unknown_keys(met)
        _report_rejects(replace(run, faults=run.faults.drop_nulls("line")), reading)
        return
    line, reason = run.faults.sort("line", maintain_order=True).select("line", "reason").row(0)
    count = run.faults["line"].n_unique()
    reading.context.counters.reject(Reject(reading.table_name, count, run.path, line, reason))
    if sink := reading.context.reject_sink:
        sink(rejected_lines(run.path, run.faults))
