"""When each version of a table was committed, and by what."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from warre.core.errors import SemanticError
from warre.storage.fs.filesystem import filesystem_of, for_each
from warre.storage.lake.delta.log import Action, Log, commit_path, naming_damage, read_actions
from warre.storage.lake.metadata import commit_time_text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND_NS = 10**6
_COLUMNS = pl.Schema(
    {
        "version": pl.Int64(),
        "timestamp": pl.Datetime("us", "UTC"),
        "operation": pl.String(),
        "user_name": pl.String(),
        "engine": pl.String(),
        "added_files": pl.Int64(),
        "removed_files": pl.Int64(),
    }
)


@dataclass(frozen=True)
class History:
    log: Log
    allowed: Callable[[str], str]

    def rows(self) -> pl.DataFrame:
        """The newest first."""
        numbers = sorted(self.log.commits, reverse=True)
        rows = for_each(self._row, numbers, lambda _: self.log.location)
        return pl.DataFrame(rows, _COLUMNS, orient="row")

    def version_at(self, time: datetime) -> int:
        numbers = sorted(number for number in self.log.commits if number >= self.log.earliest)
        if earlier := bisect_right(numbers, time, key=self._time):
            return numbers[earlier - 1]
        first = f"; its first is from {commit_time_text(self._time(numbers[0]))}" if numbers else ""
        raise SemanticError(
            f"{self.log.location} has no version as old as {commit_time_text(time)}{first}"
        )

    def _time(self, number: int) -> datetime:
        time: datetime = self._row(number)[1]
        return time

    def _row(self, number: int) -> tuple[Any, ...]:
        """The time that a commit records survives a copy of the table. Its file's time does not."""
        actions = read_actions(path := self.allowed(commit_path(self.log.location, number)))
        with naming_damage(path):
            notes: Action = next(filter(None, (each.get("commitInfo") for each in actions)), {})
            time = notes.get("inCommitTimestamp") or notes.get("timestamp")
            if not isinstance(time, int):
                time = filesystem_of(path).status(path).modified_ns // _MILLISECOND_NS
            texts = (notes.get(name) for name in ("operation", "userName", "engineInfo"))
            return (
                number,
                _EPOCH + timedelta(milliseconds=time),
                *(None if text is None else str(text) for text in texts),
                *(sum(kind in each for each in actions) for kind in ("add", "remove")),
            )
