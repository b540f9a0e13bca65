"""A catalog's names for those who cannot wait for its server, such as completion."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from time import monotonic
from typing import Any

from warre.attached.client import in_background
from warre.catalog.definitions import Definitions
from warre.catalog.model import Database, Table, TableName

_WAIT_SECONDS = 0.5
_FRESH_SECONDS = 15
_MOST_ANSWERS = 256


@dataclass
class _Question:
    future: Future[Any]
    asked_at: float
    answer: Any = None


class RecentDefinitions:
    """Gives the latest answer, or nothing if there is none yet. No query may rest on it."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._questions: dict[Hashable, _Question] = {}

    def databases(self) -> list[Database]:
        return self._latest(self._definitions.databases) or []

    def database(self, name: str) -> Database | None:
        return next((database for database in self.databases() if database.name == name), None)

    def table_names(self, database: str) -> list[str]:
        return self._latest(self._definitions.table_names, database) or []

    def tables(self, database: str) -> list[Table]:
        return self._latest(self._definitions.tables, database) or []

    def table(self, name: TableName) -> Table | None:
        return self._latest(self._definitions.table, name) or None

    def _latest(self, ask: Callable[..., Any], *arguments: Hashable) -> Any:
        key = ask, arguments
        last = self._questions.get(key)
        if last is None or (last.future.done() and monotonic() > last.asked_at + _FRESH_SECONDS):
            if len(self._questions) >= _MOST_ANSWERS:
                self._questions.clear()
            future = in_background(lambda: ask(*arguments))
            last = self._questions[key] = _Question(future, monotonic(), last and last.answer)
            wait([future], _WAIT_SECONDS)
        if last.future.done() and last.future.exception() is None:
            last.answer = last.future.result()
        return last.answer
