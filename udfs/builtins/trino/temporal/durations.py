"""Lengths of time."""

from __future__ import annotations

import math

import polars as pl

from warre.core.types.data_types import BIGINT, DOUBLE, INTERVAL_DAY_TIME, STRING, is_numeric
from warre.core.values.datetimes import INTERVAL_SECONDS
from warre.core.values.trino.time_text import from_groups
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, cast_to, parameters

_MILLIS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "m": 6e4, "h": 3.6e6, "d": 8.64e7}
_DURATION = r"^\s*(?P<amount>[0-9]+(?:\.[0-9]+)?)\s*(?P<unit>[a-z]+)\s*$"
_INTERVAL = cast_to(INTERVAL_DAY_TIME, "interval day to second", lambda t: t is INTERVAL_DAY_TIME)


@scalar(
    "parse_duration",
    "parse_duration(string)",
    Example("to_milliseconds(parse_duration('1.5m'))", "90000"),
)
def parse_duration(call: Invocation) -> Scalar:
    """The interval of a number and a unit: ns, us, ms, s, m, h or d. It has whole milliseconds."""
    unit = pl.col("unit").replace_strict(_MILLIS, default=None, return_dtype=pl.Float64)
    millis = (pl.col("amount").cast(pl.Float64) * unit + 0.5).floor()
    interval = (millis * 1000).cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    bound = Scalar(
        parameters(call, STRICT_TEXT),
        INTERVAL_DAY_TIME,
        lambda text: from_groups(text, _DURATION, interval, pl.Duration("us")),
    )
    units = ", ".join(_MILLIS)
    return failing(bound, lambda text: f"{text!r} is no duration: a number and one of {units}")


@scalar(
    "to_milliseconds",
    "to_milliseconds(interval)",
    Example("to_milliseconds(INTERVAL '2' SECOND)", "2000"),
)
def to_milliseconds(call: Invocation) -> Scalar:
    """The interval's length in milliseconds."""
    return Scalar(parameters(call, _INTERVAL), BIGINT, lambda v: v.to_physical().truncdiv(1000))


@scalar(
    "human_readable_seconds",
    "human_readable_seconds(seconds)",
    Example("human_readable_seconds(96)", "1 minute, 36 seconds"),
)
def human_readable_seconds(call: Invocation) -> Scalar:
    """So many seconds in weeks, days, hours, minutes and seconds."""
    types = parameters(call, cast_to(DOUBLE, "number", is_numeric))
    return failing(in_python(types, STRING, _in_words), lambda n: f"{n} is no count of seconds")


def _in_words(seconds: float) -> str | None:
    if not math.isfinite(seconds):
        return None
    rest, parts = math.floor(abs(seconds) + 0.5), []
    for unit, length in INTERVAL_SECONDS.items():
        count, rest = divmod(rest, length)
        if count:
            parts.append(f"{count} {unit}{'s' * (count > 1)}")
    return ", ".join(parts) or "0 seconds"
