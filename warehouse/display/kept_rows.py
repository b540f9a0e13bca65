"""The start of a result, which the shell keeps to show, page and chart."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from warre.core.types.data_types import Field, polars_type
from warre.display.cells import cell_texts
from warre.result import Result

_ALWAYS_COUNTED = 1_000_000
_COUNTING_SECONDS = 2.0


@dataclass(frozen=True)
class KeptRows:
    """The first rows of a result. `total` counts all rows, unless `is_counted` is false."""

    fields: tuple[Field, ...]
    values: pl.DataFrame
    texts: pl.DataFrame
    total: int
    is_counted: bool = True

    @property
    def count(self) -> int:
        return self.values.height

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def head(self, count: int) -> KeptRows:
        return replace(self, values=self.values.head(count), texts=self.texts.head(count))


class Keeper(Result):
    """Wraps a result, and keeps its first rows as they are read."""

    def __init__(self, result: Result, limit: int) -> None:
        self._kept: list[pl.DataFrame] = []
        self._limit = limit
        super().__init__(
            result.fields, self._keeping(result, limit), result.zone, dialect=result.dialect
        )

    def finish(self) -> KeptRows:
        """Reads on to count the rows left out, unless they are very many and slow to come."""
        deadline, enough = time.monotonic() + _COUNTING_SECONDS, max(self._limit, _ALWAYS_COUNTED)
        is_counted = not any(
            self.rows_given > enough and time.monotonic() >= deadline for _ in self.frames()
        )
        schema = {str(at): polars_type(field.type) for at, field in enumerate(self.fields)}
        values = pl.concat(self._kept) if self._kept else pl.DataFrame(schema=schema)
        return KeptRows(self.fields, values, cell_texts(values, self), self.rows_given, is_counted)

    def _keeping(self, result: Result, room: int) -> Iterator[pl.DataFrame]:
        for frame in result.frames():
            if room and frame.height:
                self._kept.append(frame.head(room))
                room -= self._kept[-1].height
            yield frame
