"""What a file format or a line SerDe must provide. `registry.py` lists those that exist."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.types.data_types import Field, polars_type
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition

SMALL_FILE_SIZE = 256 << 10
"""A task may hold a larger file open while it runs. Smaller ones it reads at once."""


@dataclass(frozen=True)
class Piece:
    """A range of one file, in its format's units: bytes of text, or row groups of Parquet.

    An `end` of None is the end of the file. `size` is the input bytes in the range. Of the pieces
    that are read from a file, one `is_first`. An empty range only carries a count of skips.
    """

    file: DataFile
    size: int
    start: int = 0
    end: int | None = None
    is_first: bool = True
    row_groups_skipped: int = 0
    fingerprint: int = 0


@dataclass(frozen=True)
class Reading:
    """A task's read of some pieces. `columns` maps each name in the frame to a data column.

    `constants` has a row for each piece, which goes beside all its rows: its partition's values.
    Rows that fail one of the `conditions` may be left out.
    """

    table_name: str
    pieces: Sequence[Piece]
    columns: Mapping[str, TableColumn]
    constants: pl.DataFrame
    context: TaskContext
    conditions: Sequence[Condition] = ()
    uses_cache: bool = False
    may_stop_early: bool = False

    def of_pieces(self, indexes: Sequence[int]) -> Reading:
        if len(indexes) == len(self.pieces):
            return self
        constants = self.constants[indexes] if self.constants.width else self.constants
        return replace(self, pieces=[self.pieces[at] for at in indexes], constants=constants)

    @property
    def schema(self) -> pl.Schema:
        types = {name: polars_type(column.type) for name, column in self.columns.items()}
        return pl.Schema({**types, **self.constants.schema})


@dataclass(frozen=True)
class Inferred:
    """What some files say of their table. `properties` are saved as the SerDe's."""

    columns: Sequence[Field]
    properties: Mapping[str, str] = field(default_factory=dict)


Infer = Callable[[Sequence[DataFile], Mapping[str, str]], Inferred]
"""From a table's files, none empty and perhaps none, and its properties. VOID is for no values."""


class FileFormat(Protocol):
    """A kind of file, bound to the columns and properties of a table or partition."""

    extension: str

    def check(self, file: DataFile) -> None:
        """Raise StorageError if the file is plainly of another format."""

    def split_size(self, total_size: int, working_memory: int) -> int:
        """The input bytes for one task, unless the user has set a split size."""

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        """Disjoint pieces of about `size` bytes. Rows that fail a condition may be left out."""

    def estimate_rows(self, file: DataFile) -> int: ...

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        """The least and greatest values of each part of the file, if it records them all."""

    def read(self, reading: Reading) -> pl.LazyFrame:
        """A frame of the reading's columns and constants, in any order of columns."""

    def find_damage(self, file: DataFile) -> None:
        """Raise StorageError if the file is damaged. Polars' own errors do not name the file."""

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        """Write each frame, its columns by position, to a new file, and count its rows."""


@runtime_checkable
class PartlyReadFormat(Protocol):
    """A FileFormat whose files may hold more than a scan reads or rejects."""

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        """Words that complete `FILE holds ...`. Columns named in `elsewhere` do not count."""


@dataclass(frozen=True)
class Fault:
    """Why a line could not be read in full. If one cell is at fault, `position` is its column's."""

    reason: str
    position: int | None = None

    @classmethod
    def of_cell(cls, position: int, column: TableColumn, remedy: str = "") -> Fault:
        return cls(f"the value of {column.name} is not a valid {column.type}{remedy}", position)


@dataclass(frozen=True)
class Parsed:
    """`rows` has a row for each line, and `values` are the wanted columns as expressions over it.

    `faults` has a test for each fault, true of the rows that have it. Those expressions
    see the values too, each named by `value_name`. Where rows and lines are not one to one,
    `starts` has the line at which each row starts, counted from 0. `unknown_keys` are some of
    those in the lines that no column reads.
    """

    rows: pl.LazyFrame
    values: Mapping[int, pl.Expr]
    faults: Mapping[Fault, pl.Expr]
    starts: pl.Series | None = None
    unknown_keys: frozenset[str] = frozenset()

    def evaluate(self) -> tuple[int, dict[int, pl.Series], dict[Fault, pl.Series]]:
        """The number of rows, the columns, and a mask of the rows for each fault that occurs."""
        values = {value_name(position): value for position, value in self.values.items()}
        tests = {f"fault {at}": test for at, test in enumerate(self.faults.values())}
        # Lines are divided in small parallel batches, but a cast costs less on a whole column.
        rows = self.rows.collect().rechunk()
        query = rows.lazy().with_columns(**values).with_columns(**tests).select(*values, *tests)
        result = query.collect(engine="in-memory")
        columns = dict(zip(self.values, map(result.get_column, values), strict=True))
        masks = zip(self.faults, map(result.get_column, tests), strict=True)
        return rows.height, columns, {f: mask.fill_null(False) for f, mask in masks if mask.any()}


@dataclass(frozen=True)
class ParsedColumns:
    """The rows of some lines. `faults` has a mask of the rows for each fault that occurs.

    `starts` and `unknown_keys` are as in `Parsed`.
    """

    row_count: int
    line_count: int
    values: Mapping[int, pl.Series]
    faults: Mapping[Fault, pl.Series]
    starts: pl.Series | None = None
    unknown_keys: frozenset[str] = frozenset()

    @classmethod
    def of(cls, parsed: Parsed, lines: bytes) -> ParsedColumns:
        row_count, values, faults = parsed.evaluate()
        line_count = row_count if parsed.starts is None else lines.count(b"\n")
        return cls(row_count, line_count, values, faults, parsed.starts, parsed.unknown_keys)


class LineSerDe(Protocol):
    """Turns lines of a text file into rows, and back."""

    @property
    def separators(self) -> str:
        """Characters that divide a line. Hive stores each as one byte, whatever the encoding."""

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        """Read the columns at these positions from a frame whose only column is `LINE`."""

    def format(self, rows: pl.DataFrame) -> pl.Series:
        """A line for each row, which `parse` reads back as that row."""


@runtime_checkable
class BlockSerDe(Protocol):
    """A LineSerDe that reads a block's bytes, with their line endings."""

    def parse_block(self, data: bytes, positions: Sequence[int]) -> Parsed:
        """Like `parse`, for a block of whole lines of valid UTF-8."""


@runtime_checkable
class ScanningSerDe(Protocol):
    """A LineSerDe whose usual records a compiled kernel can read."""

    break_even: int
    """How many bytes it parses without the kernels in the time that they take to load."""

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        """What `parse` makes of these whole lines of UTF-8, or None to leave them to it."""


@runtime_checkable
class FramingSerDe(Protocol):
    """A LineSerDe whose records may span lines."""

    def can_cut(self, head: bytes) -> bool:
        """Whether, judging by this head, the file can be cut at any line."""

    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[LineSerDe, Iterator[bytes]]:
        """The SerDe for this file, and blocks of whole records that keep their line numbers."""


@runtime_checkable
class PaddedSerDe(Protocol):
    """A FramingSerDe that skips other lines than blank ones."""

    def first_records(self, texts: pl.Series) -> pl.Series:
        """From texts that each hold a record and the skipped lines after it, keep the record."""


@runtime_checkable
class HeadedSerDe(Protocol):
    def header(self, rows: pl.DataFrame | None) -> str:
        """The first line of a written file, or nothing. `rows` are all its rows, if few."""


@runtime_checkable
class FootedSerDe(Protocol):
    """A LineSerDe for which an empty line may not count as part of a footer."""

    @property
    def footer_line(self) -> str:
        """What a written file has for each line of its footer."""


@runtime_checkable
class TitledSerDe(Protocol):
    """A LineSerDe that skips whatever stands above a file's header."""

    def title(self, top: str) -> str | None:
        """The first such text in a file that starts so."""


@runtime_checkable
class StrictSerDe(Protocol):
    """A LineSerDe that can tell text of another format from damaged records of its own."""

    def other_format(self, top: str) -> str | None:
        """For a file plainly of another format, words that complete `FILE is ...`."""


@runtime_checkable
class MarkedSerDe(Protocol):
    """A FramingSerDe that can recognize a record's first line without seeing earlier ones."""

    def last_start(self, block: bytes, encoding: str) -> int | None:
        """The offset of the last of these whole lines that starts a record."""


Framing = Callable[[Iterator[bytes]], Iterator[bytes]]


@dataclass(frozen=True)
class Resumption:
    """How the records of one file are read from its middle, after its `skipped` first lines.

    `layout` is equal for files whose lines are read alike. `last_record_end` takes whole lines that
    begin with a record, and `framed` gives such lines as `frame` would. If any earlier line may
    change how they are read, `framed_after` takes the earlier blocks and gives another `framed`.
    """

    serde: LineSerDe
    framed: Framing
    last_record_end: Callable[[bytes], int]
    skipped: int = 0
    layout: str = ""
    framed_after: Callable[[Iterator[bytes]], Framing] | None = None


@runtime_checkable
class ResumableSerDe(Protocol):
    """A FramingSerDe that can go on from where a record is known to end."""

    def resumption(self, blocks: Iterator[bytes], encoding: str) -> Resumption:
        """It takes as many of the file's first blocks as it needs."""


@runtime_checkable
class PerFileSerDe(Protocol):
    """A LineSerDe that is never given the lines of several files at once."""

    def for_file(self, file: DataFile) -> LineSerDe:
        """The SerDe for one file. For the cache's sake it may depend only on `modified_day`."""


def value_name(position: int) -> str:
    return f"value {position}"
