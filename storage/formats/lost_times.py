"""Counts the dates and times that read as NULL because they are outside the years 1 to 9999."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import polars as pl

from warre.core.context import Reject
from warre.storage.formats.base import Reading
from warre.storage.formats.batches import place_name, times_in
from warre.storage.formats.schema.calendars import Calendar, in_our_calendar, is_recent
from warre.storage.formats.schema.file_columns import Layout
from warre.storage.fs.files import DataFile


def count_lost_times(
    stored: pl.DataFrame, layout: Layout, file: DataFile, reading: Reading
) -> None:
    """One reject for each such column of the file. `stored` has them under their `place_name`."""
    for name, calendar in layout.calendars.items():
        column = stored.get_column(place_name(layout.names.index(name)), default=None)
        if column is not None and any(_loses(times, calendar) for times in times_in([column])):
            reason = f"a value of {name} is outside the years 1 to 9999"
            reading.context.counters.reject(Reject(reading.table_name, 1, file.path, 0, reason))


def count_lost_times_by_piece(
    stored: pl.DataFrame, heights: Sequence[int], layout: Layout, reading: Reading
) -> None:
    """Each piece of the reading has so many of the rows."""
    if not layout.calendars or all(map(is_recent, times_in(stored))):
        return
    for piece, end, height in zip(reading.pieces, accumulate(heights), heights, strict=True):
        count_lost_times(stored.slice(end - height, height), layout, piece.file, reading)


def _loses(times: pl.Series, calendar: Calendar) -> bool:
    if is_recent(times):
        return False
    kept = pl.select(in_our_calendar(pl.lit(times), times.dtype, calendar)).to_series()
    return kept.null_count() > times.null_count()
