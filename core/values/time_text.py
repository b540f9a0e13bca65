"""Dates and timestamps as text. Many are put together from their days, minutes and seconds."""

from __future__ import annotations

from functools import cache, partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.repeats import map_range
from warre.core.values.datetimes import MICROS_PER_DAY, MICROS_PER_SECOND

_PRINTABLE_DAYS = 90_000_000  # Polars panics on a date that is much further from 1970
_FEWEST_IN_PIECES = 4096


def date_text(date: pl.Expr) -> pl.Expr:
    return over_batches(partial(map_range, _days_text), [date.to_physical()], pl.String())


def timestamp_text(moment: pl.Expr) -> pl.Expr:
    return over_batches(_micros_text, [moment.to_physical()], pl.String())


def without_trailing_zeros(text_with_point: pl.Expr) -> pl.Expr:
    return text_with_point.str.strip_chars_end("0").str.strip_suffix(".")


def _days_text(days: pl.Series) -> pl.Series:
    return _within(_PRINTABLE_DAYS, days).cast(pl.Date).cast(pl.String)


def _micros_text(micros: pl.Series) -> pl.Series:
    micros = _within(_PRINTABLE_DAYS * MICROS_PER_DAY, micros)
    if len(micros) < _FEWEST_IN_PIECES:
        whole = pl.lit(micros).cast(pl.Datetime("us")).cast(pl.String)
        return pl.select(without_trailing_zeros(whole)).to_series()
    seconds, fraction = micros % MICROS_PER_DAY // MICROS_PER_SECOND, micros % MICROS_PER_SECOND
    pieces = [
        pl.lit(map_range(_days_text, micros // MICROS_PER_DAY)),
        pl.lit(_minutes().gather(seconds // 60)),
        pl.lit(_seconds().gather(seconds % 60)),
    ]
    if fraction.max():
        digits = pl.lit(fraction + MICROS_PER_SECOND).cast(pl.String).str.slice(1)
        pieces.append(without_trailing_zeros("." + digits))
    return pl.select(pl.concat_str(pieces)).to_series()


def _within(limit: int, numbers: pl.Series) -> pl.Series:
    return numbers.set((numbers < -limit) | (numbers > limit), None)


@cache
def _minutes() -> pl.Series:
    return pl.Series([f" {hour:02}:{minute:02}" for hour in range(24) for minute in range(60)])


@cache
def _seconds() -> pl.Series:
    return pl.Series([f":{second:02}" for second in range(60)])
