"""The present, Unix times and time zones."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.java.date_parsing import parse_seconds
from warre.core.java.date_patterns import ends_in_z, print_moments
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import BIGINT, DATE, INSTANT, STRING, TIMESTAMP, DataType, is_text
from warre.core.values.casts import cast, literal
from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.instants import instant_at, local_time
from warre.core.values.time_zones import Zone, from_utc, java_zone, python_zone, to_utc, zone_name
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.date_patterns import date_pattern, printed_date_pattern
from warre.udfs.checks.declaring import checks_text
from warre.udfs.checks.zones import known_zone
from warre.udfs.conversions import check_conversions
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, MOMENT, TEXT, is_primitive, kept, parameters

_DEFAULT_PATTERN = "yyyy-MM-dd HH:mm:ss"
_MOST_SECONDS = 8 * 10**12  # about the 250,000 years that Polars' calendar spans
_RECENT_MILLISECONDS = (10**12, 4 * 10**12)  # 2001 to 2096, or else past the year 33000
_ANY_TIME = kept("timestamp", is_primitive, TIMESTAMP)


def zone_of_pattern(call: Invocation, pattern: str) -> Zone:
    """The zone of the clock that a date pattern reads or prints."""
    is_utc = call.dialect.times_are_instants and ends_in_z(pattern)
    return java_zone("UTC" if is_utc else call.zone)


def _local_now(call: Invocation) -> datetime:
    return call.function_context.now.astimezone(python_zone(call.zone)).replace(tzinfo=None)


@scalar("current_date", "current_date", Example("current_date > DATE '2020-01-01'", "true"))
def current_date(call: Invocation) -> Scalar:
    """The date in the session's zone when the statement began."""
    today = _local_now(call).date()
    return Scalar(parameters(call), DATE, lambda: literal(today, DATE))


@scalar(
    "current_timestamp",
    "current_timestamp",
    Example("to_date(current_timestamp) = current_date", "true"),
)
def current_timestamp(call: Invocation) -> Scalar:
    """The instant when the statement began, to the millisecond."""
    result = INSTANT if call.dialect.times_are_instants else TIMESTAMP
    now = call.function_context.now.astimezone(UTC) if result is INSTANT else _local_now(call)
    now = now.replace(microsecond=now.microsecond // 1000 * 1000)
    return Scalar(parameters(call), result, lambda: literal(now, result))


@scalar(
    "unix_timestamp to_unix_timestamp",
    "unix_timestamp([timestamp | string[, pattern]])",
    Example("unix_timestamp('10/Oct/2000:13:55:36 -0700', 'dd/MMM/yyyy:HH:mm:ss Z')", "971211336"),
)
@checks_text(1, date_pattern)
def unix_timestamp(call: Invocation) -> Scalar:
    """The seconds from 1970 to a time in the session's zone, or to now.

    Text is read as CAST reads it, or by a Java SimpleDateFormat pattern. It gives NULL unless all
    of it fits.
    """
    if not call.arguments and call.name == "unix_timestamp":
        now = int(call.function_context.now.timestamp())
        return Scalar((), BIGINT, lambda: literal(now, BIGINT))
    types = parameters(call, MOMENT, optional=[TEXT])
    whole = call.dialect.reads_times_whole
    if call.types[0] in MOMENTS or (whole and len(types) == 1):
        return Scalar((INSTANT, *types[1:]), BIGINT, lambda at, *_: at.dt.epoch("s"))
    today = call.function_context.now.date()

    def lower(text: pl.Expr, pattern: str = _DEFAULT_PATTERN) -> pl.Expr:
        return parse_seconds(text, pattern, zone_of_pattern(call, pattern), today, whole=whole)

    return specialized(call, (STRING, *types[1:]), BIGINT, lower, on=[1])


@scalar(
    "from_unixtime",
    "from_unixtime(seconds[, pattern])",
    Example("from_unixtime(971211336, 'MMMM yyyy')", "October 2000"),
)
@checks_text(1, printed_date_pattern)
def from_unixtime(call: Invocation) -> Scalar:
    """Seconds since 1970 as text in the session's zone, by default as `yyyy-MM-dd HH:mm:ss`."""

    is_checked = call.dialect.rejects_likely_mistakes

    def lower(seconds: pl.Expr, pattern: str = _DEFAULT_PATTERN) -> pl.Expr:
        if is_checked:
            seconds = over_batches(_not_milliseconds, [seconds], pl.Int64())
        inside = pl.when(seconds.is_between(-_MOST_SECONDS, _MOST_SECONDS)).then(seconds)
        moment = (inside * MICROS_PER_SECOND).cast(pl.Datetime("us"))
        return print_moments(moment, pattern, zone_of_pattern(call, pattern), hybrid=True)

    types = parameters(call, LONG, optional=[TEXT])
    return specialized(call, types, STRING, lower, on=[1], may_fail=is_checked)


def _not_milliseconds(counts: pl.Series) -> pl.Series:
    if len(doubtful := counts.filter(counts.is_between(*_RECENT_MILLISECONDS))):
        raise DataError(
            f"{doubtful[0]} looks like milliseconds, but from_unixtime takes seconds; "
            "write from_unixtime(n DIV 1000), or CAST(n AS TIMESTAMP)"
        )
    return counts


@scalar(
    "to_epoch_milli",
    "to_epoch_milli(timestamp)",
    Example("to_epoch_milli('2020-01-01 00:00:00.25') % 1000", "250"),
)
def to_epoch_milli(call: Invocation) -> Scalar:
    """The milliseconds from 1970 to a time in the session's zone."""
    parameters(call, MOMENT)
    return Scalar((INSTANT,), BIGINT, lambda at: at.dt.epoch("ms"))


@scalar(
    "from_utc_timestamp",
    "from_utc_timestamp(timestamp, zone)",
    Example("from_utc_timestamp('2012-02-11 04:30:00', 'Asia/Tokyo')", "2012-02-11 13:30:00"),
)
@checks_text(1, known_zone)
def from_utc_timestamp(call: Invocation) -> Scalar:
    """What clocks in a zone show at an instant or a UTC time."""
    types = parameters(call, _ANY_TIME, TEXT)

    def lower(value: pl.Expr, zone: str) -> pl.Expr:
        return from_utc(cast(value, types[0], TIMESTAMP, "UTC", call.dialect), java_zone(zone))

    return _in_named_zone(call, types, lower)


@scalar(
    "to_utc_timestamp",
    "to_utc_timestamp(timestamp, zone)",
    Example("to_utc_timestamp('2012-02-11 04:30:00', 'GMT+8')", "2012-02-10 20:30:00"),
)
@checks_text(1, known_zone)
def to_utc_timestamp(call: Invocation) -> Scalar:
    """The UTC time at which clocks in a zone show a time."""
    types = parameters(call, _ANY_TIME, TEXT)
    source = types[0]

    def lower(value: pl.Expr, zone: str) -> pl.Expr:
        if source is INSTANT and zone == call.zone:  # exact even in the repeated hour
            return local_time(value, "UTC")
        shown_in = call.zone if source is INSTANT else zone if is_text(source) else "UTC"
        clock = cast(value, source, TIMESTAMP, shown_in, call.dialect)
        return to_utc(clock, java_zone(zone), "earliest")

    return _in_named_zone(call, types, lower)


@scalar(
    "timezone",
    "time AT TIME ZONE zone",
    Example("TIMESTAMP '2024-01-01 12:00:00Z' AT TIME ZONE 'Asia/Tokyo'", "2024-01-01 21:00:00"),
)
@checks_text(0, known_zone)
def at_time_zone(call: Invocation) -> Scalar:
    """What clocks in the zone show at an instant or, of any other time, when they show it.

    `timezone(zone, time)` is the same.
    """
    types = parameters(call, TEXT, _ANY_TIME)
    source = types[1]

    def move(value: pl.Expr, zone: str) -> pl.Expr:
        if source is INSTANT:
            return local_time(value, zone)
        return instant_at(cast(value, source, TIMESTAMP, zone, call.dialect), zone)

    result = TIMESTAMP if source is INSTANT else INSTANT
    return _in_named_zone(call, types, move, result, zone_at=0)


def _in_named_zone(
    call: Invocation,
    types: tuple[DataType, ...],
    move: Callable[[pl.Expr, str], pl.Expr],
    result: DataType = TIMESTAMP,
    zone_at: int = 1,
) -> Scalar:
    """A row whose zone is unknown gives NULL, where Hive takes it for UTC."""
    check_conversions(call, [STRING] * (1 - zone_at) + [TIMESTAMP])

    def lower(*arguments: Any) -> pl.Expr:
        zone, value = arguments[zone_at], arguments[1 - zone_at]
        name = zone_name(zone) if call.dialect.standard_results else zone
        return literal(None, result) if name is None else move(value, name)

    return specialized(call, types, result, lower, on=[zone_at])
