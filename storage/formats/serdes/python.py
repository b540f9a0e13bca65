"""`ROW FORMAT SERDE 'python:module.name'`: a user's own parser, of lines or of whole files."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import Format, TableColumn
from warre.core.context import TaskContext
from warre.core.errors import SemanticError, UserCodeError
from warre.core.forks import temporary_folder
from warre.core.settings import TIME_ZONE
from warre.core.types.data_types import Field
from warre.core.user_serdes import REFUSED, LoadSerDe, UserSerDe
from warre.storage.formats.base import Fault, Parsed, Piece, Reading
from warre.storage.formats.opening import open_listed
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.text.decoding import contents, fingerprint_of
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.parsing import ParsedBatch, Run, read_parsed
from warre.storage.formats.text.rejected_lines import faults_of
from warre.storage.fs.files import DataFile, changed
from warre.storage.interface.scans import Condition

PREFIX = "python:"
HOME = "python.path"
READS = "python.reads"

_COPYING_SIZE = 1 << 20
_USUAL_ROW_SIZE = 100


def is_python(format: Format) -> bool:
    return format.serde.startswith(PREFIX)


def python_format(
    serde: str,
    columns: Sequence[TableColumn],
    properties: Mapping[str, str],
    load: LoadSerDe | None,
) -> PythonLines | PythonFiles:
    """Without `load`, the format can size and cut files, but neither read nor write them."""
    parser = _Parser(serde.removeprefix(PREFIX), columns, properties, load)
    return (PythonFiles if parser.reads_files else PythonLines)(parser, properties)


class _Parser:
    """A LineSerDe, unless it reads files."""

    separators = ""

    def __init__(
        self,
        target: str,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        load: LoadSerDe | None,
    ) -> None:
        self.target = target
        self.columns = columns
        self.fields = [Field(column.name, column.type) for column in columns]
        self.reads_files = properties.get(READS) == "file"
        self._home = properties.get(HOME)
        self._zone = properties.get(TIME_ZONE.key, "UTC")
        self._load = load

    def loaded(self) -> UserSerDe:
        assert self._load, "only a task runs a parser"
        serde = self._load(self.target, self._home, self._zone)
        if serde.reads_files != self.reads_files:
            raise SemanticError(
                f"{self.target} now takes {'a file' if serde.reads_files else 'a line'}; "
                f"run ALTER TABLE ... SET SERDE '{PREFIX}{self.target}' to follow it"
            )
        return serde

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        rows = self.loaded().parse_lines(lines.collect().to_series(), self.fields, positions)
        values = {place: pl.col(name) for place, name in zip(positions, rows.columns, strict=False)}
        return Parsed(
            rows.lazy(), values, {Fault(f"{self.target} refused the line"): pl.col(REFUSED)}
        )

    def format(self, rows: pl.DataFrame) -> pl.Series:
        return self.loaded().format_lines(rows, self.fields)


class PythonLines(TextFormat):
    def __init__(self, parser: _Parser, properties: Mapping[str, str]) -> None:
        super().__init__(parser, parser.columns, properties)
        self._parser = parser

    def user_code_version(self) -> str | None:
        return self._parser.loaded().version


class PythonFiles:
    """The parser gets a decompressed copy of the listed bytes, so a file may grow meanwhile."""

    extension = ""

    def __init__(self, parser: _Parser, properties: Mapping[str, str]) -> None:
        self._parser = parser
        self.columns = parser.columns
        self.zones = Zones.of(properties)

    def check(self, file: DataFile) -> None:
        """Only the parser knows what its files look like."""

    def split_size(self, total_size: int, working_memory: int) -> int:
        return _COPYING_SIZE

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        with open_listed(file, may_grow=True) as stream:
            fingerprint = fingerprint_of(stream, file)
        yield Piece(file, file.size, fingerprint=fingerprint)

    def record_start(self, stream: BinaryIO, file: DataFile, limit: int) -> int | None:
        return None

    def file_facts(self, file: DataFile) -> object:
        return None

    def user_code_version(self) -> str | None:
        return self._parser.loaded().version

    def estimate_rows(self, file: DataFile) -> int:
        return file.size // _USUAL_ROW_SIZE + 1

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        return read_parsed(self, reading, self.parse)

    def parse(
        self, pieces: Mapping[int, Piece], positions: Sequence[int], context: TaskContext
    ) -> Generator[ParsedBatch]:
        own = [position for position in positions if position >= 0]  # these files have no lines
        for index, piece in pieces.items():
            yield from self._parse_file(index, piece, own or [0], context)

    def _parse_file(
        self, index: int, piece: Piece, positions: Sequence[int], context: TaskContext
    ) -> Generator[ParsedBatch]:
        """Parse a whole file with the user's parser. Rejects are numbered by record."""
        parser, first = self._parser, 1
        refused = Fault(f"{parser.target} refused the record")
        with temporary_folder(context.scratch) as folder:
            copy = Path(folder, "contents")
            _copy_contents(piece, copy, context)
            try:
                batches = parser.loaded().parse_file(copy, parser.fields, positions)
            except UserCodeError as error:
                raise UserCodeError(f"cannot read {piece.file.path}: {error.message}") from None
            for rows in map(pl.read_ipc_stream, batches):
                faults = faults_of({refused: rows[REFUSED]}, first)
                run = Run(index, piece.file.path, rows.height, faults)
                yield ParsedBatch(dict(zip(positions, rows, strict=False)), [run])
                first += rows.height

    def find_damage(self, file: DataFile) -> None:
        """Only the parser can tell, and its errors name the file."""

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        batches: list[Path] = []
        count = 0
        with temporary_folder(context.scratch) as folder:
            for batch in rows.collect_batches():
                context.cancellation.check()
                batches.append(Path(folder, str(len(batches))))
                batch.write_ipc_stream(batches[-1])
                count += batch.height
            self._parser.loaded().write_file(batches, self._parser.fields, path)
        return count


def _copy_contents(piece: Piece, target: Path, context: TaskContext) -> None:
    file = piece.file
    with (
        open_listed(file, may_grow=True) as stream,
        target.open("xb") as out,
    ):
        if fingerprint_of(stream, file) != piece.fingerprint:
            raise changed(file)
        read = contents(stream, file)
        while data := read(_COPYING_SIZE):
            context.cancellation.check()
            out.write(data)
