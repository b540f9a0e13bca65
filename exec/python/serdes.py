"""Users' parsers, run in the worker processes on behalf of storage."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import polars as pl

from warre.core.context import Cancellation
from warre.core.types.data_types import Field
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.worker import ParserFacts
from warre.exec.stages import Stage
from warre.sql.plan.nodes import Write
from warre.storage.interface.source import Split
from warre.udfs.python.functions import Code
from warre.udfs.python.loading import code_at

ParserName = tuple[str, str | None]
"""`module.function`, and the folder that holds the module."""


def parsers_of(stage: Stage) -> set[ParserName]:
    """The Python parsers with which the stage's tasks read or write."""
    from warre.storage.formats.serdes.python import HOME, PREFIX

    sources = (source for inputs in stage.inputs for source in inputs.values())
    formats = [each.format for each in sources if isinstance(each, Split)]
    formats += [n.writer.table.format for n in stage.fragment.walk() if isinstance(n, Write)]
    return {
        (format.serde.removeprefix(PREFIX), format.properties.get(HOME))
        for format in formats
        if format.serde.startswith(PREFIX)
    }


class PythonSerDes:
    """One statement's parsers. Each is loaded once, so a later edit to it has no effect.

    On a cluster's worker, `codes` has the code that the client loaded.
    """

    def __init__(self, workers: PythonWorkers, codes: Mapping[ParserName, Code] = {}) -> None:
        self._workers = workers
        self._codes = codes
        self._loaded: dict[ParserName, ParserFacts] = {}
        self._lock = threading.Lock()

    def load(
        self, cancellation: Cancellation, target: str, home: str | None, zone: str = "UTC"
    ) -> PythonSerDe:
        with self._lock:
            if (target, home) not in self._loaded:
                code = self._codes.get((target, home)) or code_at(target, home)
                self._loaded[target, home] = self._workers.load_parser(code, cancellation)
        return PythonSerDe(self._loaded[target, home], self._workers, cancellation, zone)


@dataclass(frozen=True)
class PythonSerDe:
    facts: ParserFacts
    workers: PythonWorkers
    cancellation: Cancellation
    zone: str

    @property
    def reads_files(self) -> bool:
        return self.facts.reads_files

    @property
    def version(self) -> str | None:
        return self.facts.version

    def fields(self) -> Sequence[Field]:
        """The columns that its annotations give."""
        return cast(Sequence[Field], self._call("fields"))

    def parse_lines(
        self, lines: pl.Series, fields: Sequence[Field], positions: Sequence[int]
    ) -> pl.DataFrame:
        calls = [(part.to_series(), fields, positions) for part in self._parts(lines.to_frame())]
        return cast(pl.DataFrame, pl.concat(self._calls("parse_lines", calls)))

    def format_lines(self, rows: pl.DataFrame, fields: Sequence[Field]) -> pl.Series:
        calls = [(part, fields) for part in self._parts(rows)]
        return cast(pl.Series, pl.concat(self._calls("format_lines", calls)))

    def parse_file(
        self, source: Path, fields: Sequence[Field], positions: Sequence[int]
    ) -> list[Path]:
        return cast(list[Path], self._call("parse_file", source, fields, positions))

    def write_file(self, batches: Sequence[Path], fields: Sequence[Field], target: Path) -> None:
        self._call("write_file", batches, fields, target)

    def _parts(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        return self.workers.pieces_of(rows) if rows.height else [rows]

    def _call(self, method: str, *arguments: Any) -> Any:
        return self._calls(method, [arguments])[0]

    def _calls(self, method: str, calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        answers = self.workers.call_parser(
            self.facts.code, method, calls, self.cancellation, self.zone
        )
        if any(answer.modules > len(self.facts.code.sources) for answer in answers):
            self.facts.version = None
        return [answer.value for answer in answers]
