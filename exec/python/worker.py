"""The program of a worker process, and the requests that it answers, one at a time."""

from __future__ import annotations

import faulthandler
import hashlib
import io
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import polars as pl

from warre.core.errors import UserCodeError, WarreError
from warre.core.forks import close_in_children
from warre.core.types.data_types import DataType
from warre.core.values.time_zones import python_zone
from warre.exec.python.forked_functions import exit_after_users_code
from warre.udfs.python.callee import Callee
from warre.udfs.python.functions import Code, UserFunction
from warre.udfs.python.loading import Importer, as_callee, home_of, import_target
from warre.udfs.python.python_types import session_zone
from warre.udfs.worker.batch_calls import call_batch
from warre.udfs.worker.parsers import Parser
from warre.udfs.worker.row_calls import call_rows, user_traceback

_ROWS_IN_BATCH = 32_768
_ROWS_AS_OBJECTS = 8_192  # few enough Python objects at a time to stay in the CPU's cache

Read = Callable[[str, Any], Any]
"""Given a name and the object that its code defines, makes what the worker keeps under it."""

Work = Callable[[str, Any, Any], Any]
"""Given a name, what is kept under it and a piece of input, gives the answer."""


@dataclass(frozen=True)
class Load:
    """Load a function under a name, in place of any that had it. The answer is a UserFunction."""

    name: str
    code: Code


@dataclass(frozen=True)
class Run:
    """Do some work with loaded code. `code` is None if the worker has loaded it already."""

    name: str
    code: Code | None
    read: Read
    work: Work
    piece: Any
    zone: str


@dataclass(frozen=True)
class LoadParser:
    """Load a table's parser. The answer is its ParserFacts."""

    name: str
    code: Code


@dataclass
class ParserFacts:
    """`version` is None unless `code` has the text of the parser and all that it has imported."""

    code: Code
    reads_files: bool
    home: str | None
    version: str | None


@dataclass(frozen=True)
class CallParser:
    """Call a method of a Parser. The answer is a ParserAnswer."""

    name: str
    code: Code | None
    method: str
    arguments: tuple[Any, ...]
    zone: str


@dataclass(frozen=True)
class ParserAnswer:
    """`modules` counts the user's own, which may have grown in number since it was loaded."""

    value: Any
    modules: int


Request = Load | Run | LoadParser | CallParser


def to_arrow_bytes(frame: pl.DataFrame) -> bytes:
    # As string views, a slice of a column of strings takes ten times as long to write.
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()


def from_arrow_bytes(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(io.BytesIO(data))


def call_scalar(
    name: str, callee: Callee, piece: tuple[tuple[DataType, ...], bytes]
) -> tuple[bytes, float]:
    """The results and the seconds they took, given the arguments' types and their rows."""
    started = time.perf_counter()
    types, rows = piece[0], from_arrow_bytes(piece[1])
    by_batch = callee.takes_batches and types
    results = []
    for part in rows.iter_slices(_ROWS_IN_BATCH if by_batch else _ROWS_AS_OBJECTS):
        arguments = part.get_columns()[: len(types)]
        if by_batch:
            results.append(call_batch(name, callee, arguments, types))
        else:
            results.append(call_rows(name, callee, arguments, part.height))
    return to_arrow_bytes(
        pl.concat(results, rechunk=True).to_frame()
    ), time.perf_counter() - started


def serve(descriptor: int, crash_report: int) -> None:
    """Answer requests until the other end closes. An answer may be a WarreError."""
    faulthandler.enable(crash_report, all_threads=False)
    for each in (descriptor, crash_report):
        os.set_inheritable(each, False)
    functions = _Functions()
    os.register_at_fork(after_in_child=exit_after_users_code)
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        close_in_children(connection)
        while True:
            connection.send(functions.answer(connection.recv()))


class _Functions:
    def __init__(self) -> None:
        self._loaded: dict[str, tuple[Importer, Any]] = {}
        self._parsers: dict[str, tuple[Importer, Parser]] = {}

    def answer(self, request: Request) -> object:
        if isinstance(request, Run | CallParser):
            session_zone.set(python_zone(request.zone))
        try:
            match request:
                case Load(name, code):
                    return self._describe(name, code)
                case Run():
                    return self._run(request)
                case LoadParser(name, code):
                    return self._load_parser(name, code)
                case CallParser():
                    return self._call_parser(request)
        except WarreError as error:
            return error
        except BaseException as error:  # from an import, or from a dataclass's constructor
            verb = "load" if isinstance(request, Load | LoadParser) else "run"
            return UserCodeError(f"cannot {verb} function {request.name}\n{user_traceback(error)}")

    def _load(self, name: str, code: Code, read: Read) -> None:
        importer = Importer(code)
        with importer:
            self._loaded[name] = importer, read(name, importer.load())

    def _describe(self, name: str, code: Code) -> UserFunction:
        self._load(name, code, as_callee)
        importer, callee = self._loaded[name]
        with importer:
            importer.read_later_imports()
        return importer.describe(name, callee)

    def _run(self, request: Run) -> object:
        if request.code is not None:
            self._load(request.name, request.code, request.read)
        importer, loaded = self._loaded[request.name]
        with importer:
            return request.work(request.name, loaded, request.piece)

    def _load_parser(self, name: str, code: Code) -> ParserFacts:
        importer = Importer(code)
        with importer:
            parser, home = Parser(name, import_target(name)), home_of(name)
        self._parsers[name] = importer, parser
        code = importer.code_read()
        texts = repr(sorted((module, source.text) for module, source in code.sources.items()))
        is_known = name.rpartition(".")[0] in code.sources
        version = hashlib.sha256(texts.encode()).hexdigest() if is_known else None
        return ParserFacts(code, parser.reads_files, home, version)

    def _call_parser(self, request: CallParser) -> ParserAnswer:
        if request.code is not None:
            self._load_parser(request.name, request.code)
        importer, parser = self._parsers[request.name]
        with importer:
            value = getattr(parser, request.method)(*request.arguments)
        return ParserAnswer(value, len(importer.code_read().sources))
