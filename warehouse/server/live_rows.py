"""The latest rows of a followed query, for a page that keeps asking for them."""

from __future__ import annotations

import time
from typing import NamedTuple

import polars as pl

from warre.core.context import Cancellation
from warre.core.frames.ipc import detached
from warre.core.frames.sizes import slices_of
from warre.core.types.data_types import polars_type
from warre.result import Result

_STREAM_ROWS = 1000
_TABLE_ROWS = 10_000
_MOST_BYTES = 16 << 20
_SECONDS_UNWATCHED = 180  # a browser wakes a hidden tab only once a minute


class Edition(NamedTuple):
    """`total` counts the rows of a table, or those that a stream has given so far."""

    number: int = 0
    rows: pl.DataFrame = pl.DataFrame()
    total: int = 0
    form: Result = Result()

    def result(self) -> Result:
        form = self.form
        return Result(form.fields, [self.rows], form.zone, dialect=form.dialect)


class LiveRows:
    """One thread adds results, and any may read `latest`. A stream's newest row is its first."""

    def __init__(self) -> None:
        self.stopping = Cancellation()
        self.is_stream = False
        self.latest = Edition()
        self._last_watched = time.monotonic()

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self._last_watched < _SECONDS_UNWATCHED

    def note_watching(self) -> None:
        self._last_watched = time.monotonic()

    def free(self) -> None:
        self.latest = Edition()

    def add(self, result: Result) -> None:
        earlier = self.latest
        schema = {str(at): polars_type(field.type) for at, field in enumerate(result.fields)}
        frames = [f.rename(dict(zip(f.columns, schema, strict=True))) for f in result.frames()]
        rows = pl.concat(frames) if frames else pl.DataFrame(schema=schema)
        total = rows.height
        if self.is_stream:
            older = [earlier.rows] if earlier.rows.height else []
            rows = pl.concat([rows.tail(_STREAM_ROWS).reverse(), *older]).head(_STREAM_ROWS)
            total += earlier.total
        rows = detached(next(iter(slices_of(rows.head(_TABLE_ROWS), _MOST_BYTES)), rows))
        form = Result(result.fields, zone=result.zone, dialect=result.dialect)
        self.latest = Edition(earlier.number + 1, rows, total, form)
