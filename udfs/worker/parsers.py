"""A user's parser and its writer, as a worker process runs them."""

from __future__ import annotations

import inspect
import io
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO, get_args

import polars as pl

from warre.core.errors import SemanticError, UserCodeError, WarreError
from warre.core.types.data_types import Field, StructType
from warre.core.user_serdes import REFUSED
from warre.udfs.python.annotations import annotated_type, without_none
from warre.udfs.python.python_types import PythonType, TypeMismatch, python_type
from warre.udfs.worker.row_calls import column_of, user_traceback

_ROWS_IN_BATCH = 32_768
_BAD_LINE_ERRORS = (ValueError, LookupError)
_TEXT_FILES = (TextIO, IO[str])
_FILES = (BinaryIO, IO[bytes], *_TEXT_FILES)


class Parser:
    """`target` is the parsing function, or a class with `parse` and perhaps `format` or `write`."""

    def __init__(self, name: str, target: Any) -> None:
        self._name = name
        self._owner: Any = target() if inspect.isclass(target) else target
        self._parse: Any = self._owner.parse if hasattr(self._owner, "parse") else self._owner
        self._takes, self._gives = self._annotations()
        self.reads_files = self._takes in _FILES

    def fields(self) -> Sequence[Field]:
        record = self._record_type()
        if not isinstance(record.sql, StructType):
            raise SemanticError(f"{record.sql} is not a dataclass, NamedTuple or TypedDict")
        return record.sql.fields

    def parse_lines(
        self, lines: pl.Series, fields: Sequence[Field], positions: Sequence[int]
    ) -> pl.DataFrame:
        parse, records, line = self._parse, [], ""
        with self._reporting_failures(lambda: f"on the line {line[:300]!r}"):
            for line in lines.to_list():
                try:
                    records.append(parse(line))
                except _BAD_LINE_ERRORS:
                    records.append(None)
        return self._frame(records, fields, positions)

    def parse_file(
        self, source: Path, fields: Sequence[Field], positions: Sequence[int]
    ) -> list[Path]:
        batches: list[Path] = []
        with self._open(source, "r") as file, self._reporting_failures(lambda: "on a file"):
            records = iter(self._parse(file))
            while batch := list(islice(records, _ROWS_IN_BATCH)):
                batches.append(source.with_suffix(f".{len(batches)}"))
                self._frame(batch, fields, positions).write_ipc_stream(batches[-1])
        return batches

    def format_lines(self, rows: pl.DataFrame, fields: Sequence[Field]) -> pl.Series:
        format = self._writer("format(self, row) -> str")
        with self._reporting_failures(lambda: "on a row"):
            lines = list(map(format, self._records(rows, fields)))
        for line in lines:
            if not isinstance(line, str) or "\n" in line or "\r" in line:
                raise UserCodeError(
                    f"{self._name}.format must return one line of text, without its ending, "
                    f"and not {reprlib.repr(line)}"
                )
        return pl.Series(values=lines, dtype=pl.String)

    def write_file(self, batches: Sequence[Path], fields: Sequence[Field], target: Path) -> None:
        write = self._writer("write(self, rows, file)")
        rows = (row for path in batches for row in self._records(pl.read_ipc_stream(path), fields))
        with self._open(target, "x") as file, self._reporting_failures(lambda: "in writing a file"):
            write(rows, file)

    def _annotations(self) -> tuple[Any, Any]:
        try:
            signature = inspect.signature(self._parse, eval_str=True)
        except Exception as error:  # annotations that are text may hold any expression
            raise SemanticError(f"cannot read the annotations of {self._name}: {error}") from None
        takes = next((parameter.annotation for parameter in signature.parameters.values()), None)
        if takes is not str and takes not in _FILES:
            raise SemanticError(
                f"the parser {self._name} must say what it takes: (line: str), "
                "or for a whole file (file: BinaryIO) or (file: TextIO)"
            )
        return takes, signature.return_annotation

    def _record_type(self) -> PythonType:
        if self._gives is inspect.Signature.empty:
            raise SemanticError("its result has no annotation")
        each = get_args(self._gives)[:1] if self.reads_files else ()
        return annotated_type(without_none(next(iter(each), self._gives))[0])

    def _open(self, path: Path, mode: str) -> IO[Any]:
        file = path.open(f"{mode}b")
        if self._takes not in _TEXT_FILES:
            return file
        return io.TextIOWrapper(file, "utf-8-sig" if mode == "r" else "utf-8")

    def _writer(self, signature: str) -> Callable[..., Any]:
        writer: Callable[..., Any] | None = getattr(self._owner, signature.partition("(")[0], None)
        if writer is None:
            raise SemanticError(
                f"{self._name} can only read; to write, make it a class with parse and {signature}"
            )
        return writer

    def _records(self, rows: pl.DataFrame, fields: Sequence[Field]) -> list[Any]:
        """The rows as the parser's record class if it has exactly these fields, else as dicts."""
        row_type = StructType(tuple(fields))
        try:
            record = self._record_type()
        except SemanticError:
            record = python_type(row_type)
        convert = (record if record.sql == row_type else python_type(row_type)).from_cell
        assert convert
        names = [field.name for field in fields]
        return [convert(dict(zip(names, row, strict=True))) for row in rows.iter_rows()]

    def _frame(
        self, records: list[Any], fields: Sequence[Field], positions: Sequence[int]
    ) -> pl.DataFrame:
        names = [field.name for field in fields]
        rows = [None if record is None else self._cells(record, names) for record in records]
        columns = [
            self._column([row and row[place] for row in rows], fields[place]).alias(str(place))
            for place in positions
        ]
        return pl.DataFrame(
            [*columns, pl.Series(REFUSED, [row is None for row in rows], pl.Boolean)]
        )

    def _cells(self, record: Any, names: list[str]) -> Sequence[Any]:
        """A record's value for each column: by name in any letter case, or for a tuple in order."""
        if is_dataclass(record):
            record = {name: getattr(record, name) for name in record.__dataclass_fields__}
        elif hasattr(record, "_asdict"):
            record = record._asdict()
        if isinstance(record, Mapping):
            by_name = {str(key).lower(): value for key, value in record.items()}
            if not by_name or not by_name.keys().isdisjoint(names):
                return list(map(by_name.get, names))
        elif isinstance(record, tuple | list) and len(record) == len(names):
            return record
        raise UserCodeError(
            f"{self._name} returned {reprlib.repr(record)}, which is not a tuple, dict or "
            f"dataclass of the table's columns ({', '.join(names)})"
        )

    def _column(self, values: list[Any], field: Field) -> pl.Series:
        wanted = python_type(field.type)
        try:
            return column_of([None if v is None else wanted.to_cell(v) for v in values], wanted)
        except TypeMismatch as mismatch:
            raise UserCodeError(
                f"{self._name} returned {reprlib.repr(mismatch.value)}, which {mismatch.reason}, "
                f"for the {field.type} column {field.name}"
            ) from None

    @contextmanager
    def _reporting_failures(self, where: Callable[[], str]) -> Iterator[None]:
        try:
            yield
        except WarreError:
            raise
        except BaseException as error:  # sys.exit() is a failure like any other
            raise UserCodeError(f"{self._name} failed {where()}\n{user_traceback(error)}") from None
