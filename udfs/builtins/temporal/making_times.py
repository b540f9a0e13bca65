"""Making dates and times from text, from their parts and from counts, and the counts again."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.core.java.date_parsing import parse_micros
from warre.core.java.date_patterns import ends_in_z, shows_zone
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import (
    BIGINT,
    DATE,
    INSTANT,
    INT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    DecimalType,
    is_numeric,
)
from warre.core.values.casts import literal
from warre.core.values.datetimes import (
    MICROS_PER_DAY,
    MICROS_PER_SECOND,
    date_from_days,
    first_of_month,
    timestamp_from_micros,
)
from warre.core.values.instants import instant_at, local_time
from warre.core.values.time_zones import java_zone, zone_name
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.temporal.clocks import current_date, current_timestamp, zone_of_pattern
from warre.udfs.checks.date_patterns import date_pattern
from warre.udfs.checks.declaring import check_text, checks_text
from warre.udfs.checks.zones import known_zone
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import DAY, LONG, MOMENT, TEXT, WHOLE, cast_to, parameters

_SECONDS = cast_to(DecimalType(24, 6), "number", is_numeric)


@scalar("now", "now()", Example("now() = current_timestamp", "true"))
def now(call: Invocation) -> Scalar:
    """The instant when the statement began, as `current_timestamp` gives it."""
    return current_timestamp(call)


@scalar("localtimestamp", "localtimestamp()", Example("localtimestamp() = now()", "true"))
def localtimestamp(call: Invocation) -> Scalar:
    """What the session's clock showed when the statement began."""
    moment = current_timestamp(call)
    return Scalar((), TIMESTAMP, lambda: call.cast(moment.lower(), moment.result, TIMESTAMP))


@scalar("curdate today", "curdate()", Example("curdate() = current_date", "true"))
def today(call: Invocation) -> Scalar:
    """The date when the statement began, as `current_date` gives it."""
    return current_date(call)


@scalar("current_timezone", "current_timezone()", Example("current_timezone() <> ''", "true"))
def current_timezone(call: Invocation) -> Scalar:
    """The name of the session's time zone."""
    return Scalar(parameters(call), STRING, lambda: literal(call.zone, STRING))


@scalar(
    "to_timestamp try_to_timestamp to_timestamp_ltz to_timestamp_ntz",
    "to_timestamp(string[, pattern]), to_timestamp(seconds)",
    Example("to_timestamp('17/05/2024 10:30', 'dd/MM/yyyy HH:mm')", "2024-05-17 10:30:00"),
)
def to_timestamp(call: Invocation) -> Scalar:
    """Text read as CAST reads it or by a date pattern, or NULL. A number is seconds from 1970."""
    if len(call.types) == 1 and is_numeric(call.types[0]):
        return from_seconds(call)
    types = parameters(call, TEXT, optional=[TEXT])
    if len(types) == 1 and call.types[0] not in MOMENTS:
        return Scalar(types, TIMESTAMP, lambda text: call.cast(text, STRING, TIMESTAMP))
    return read_by_pattern(call)


def read_by_pattern(call: Invocation) -> Scalar:
    """An instant if the pattern may have a zone, and otherwise a clock. A time stays as it is."""
    types = parameters(call, TEXT, optional=[TEXT])
    if call.types[0] in MOMENTS:
        kept = INSTANT if call.types[0] is INSTANT else TIMESTAMP
        return Scalar((kept, *types[1:]), kept, lambda time, *_: time)
    check_text(call, 1, date_pattern)
    known = (given := call.arguments[1].constant) and given(STRING)
    result = TIMESTAMP if known and not (shows_zone(known) or ends_in_z(known)) else INSTANT
    day = call.function_context.now.date()

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        zone = zone_of_pattern(call, pattern) if result is INSTANT else java_zone("UTC")
        clock = timestamp_from_micros(parse_micros(text, pattern, zone, day))
        return instant_at(clock, "UTC") if result is INSTANT else clock

    return specialized(call, types, result, lower, on=[1])


def _instant(micros_in_unit: int, count: pl.Expr) -> pl.Expr:
    micros = count.to_physical().cast(pl.Int128) * micros_in_unit
    return instant_at(timestamp_from_micros(micros), "UTC")


@scalar(
    "timestamp_seconds",
    "timestamp_seconds(n)",
    Example("unix_millis(timestamp_seconds(1.5))", "1500"),
)
def from_seconds(call: Invocation) -> Scalar:
    """The instant so many seconds from 1970."""
    return Scalar(parameters(call, _SECONDS), INSTANT, partial(_instant, 1))


@scalar(
    "timestamp_millis", "timestamp_millis(n)", Example("unix_seconds(timestamp_millis(2000))", "2")
)
def from_millis(call: Invocation) -> Scalar:
    """The instant so many milliseconds from 1970."""
    return Scalar(parameters(call, LONG), INSTANT, partial(_instant, 1000))


@scalar(
    "timestamp_micros", "timestamp_micros(n)", Example("unix_millis(timestamp_micros(2000))", "2")
)
def from_micros(call: Invocation) -> Scalar:
    """The instant so many microseconds from 1970."""
    return Scalar(parameters(call, LONG), INSTANT, partial(_instant, 1))


def _count_from_1970(call: Invocation, micros_in_unit: int) -> Scalar:
    parameters(call, MOMENT)
    return Scalar((INSTANT,), BIGINT, lambda at: at.to_physical() // micros_in_unit)


@scalar("unix_seconds", "unix_seconds(time)", Example("unix_seconds('1970-01-01 00:00:01Z')", "1"))
def unix_seconds(call: Invocation) -> Scalar:
    """The whole seconds from 1970."""
    return _count_from_1970(call, MICROS_PER_SECOND)


@scalar("unix_millis", "unix_millis(time)", Example("unix_millis('1970-01-01 00:00:01Z')", "1000"))
def unix_millis(call: Invocation) -> Scalar:
    """The whole milliseconds from 1970."""
    return _count_from_1970(call, 1000)


@scalar(
    "unix_micros", "unix_micros(time)", Example("unix_micros('1970-01-01 00:00:01Z')", "1000000")
)
def unix_micros(call: Invocation) -> Scalar:
    """The microseconds from 1970."""
    return _count_from_1970(call, 1)


@scalar("unix_date", "unix_date(date)", Example("unix_date('1970-01-02')", "1"))
def unix_date(call: Invocation) -> Scalar:
    """The days from 1970."""
    return Scalar(parameters(call, DAY), INT, lambda day: day.to_physical())


@scalar(
    "date_from_unix_date", "date_from_unix_date(n)", Example("date_from_unix_date(1)", "1970-01-02")
)
def date_from_unix_date(call: Invocation) -> Scalar:
    """The date so many days from 1970."""
    return Scalar(parameters(call, LONG), DATE, date_from_days)


def _day_number(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    first = first_of_month(
        pl.when(month.is_between(1, 12)).then(year.cast(pl.Int64) * 12 + month - 1)
    )
    is_sound = day.is_between(1, first.dt.days_in_month())
    return pl.when(is_sound).then(first.to_physical().cast(pl.Int64) + day - 1)


@scalar("make_date", "make_date(year, month, day)", Example("make_date(2024, 2, 29)", "2024-02-29"))
def make_date(call: Invocation) -> Scalar:
    """The date, or NULL if there is none such."""
    types = parameters(call, WHOLE, WHOLE, WHOLE)
    return Scalar(types, DATE, lambda *parts: date_from_days(_day_number(*parts)))


@scalar(
    "make_timestamp make_timestamp_ltz make_timestamp_ntz try_make_timestamp "
    "try_make_timestamp_ltz try_make_timestamp_ntz",
    "make_timestamp(year, month, day, hour, minute, second[, zone])",
    Example("make_timestamp(2024, 5, 17, 10, 30, 1.5)", "2024-05-17 10:30:01.5"),
)
@checks_text(6, known_zone)
def make_timestamp(call: Invocation) -> Scalar:
    """The time, or NULL if there is none such. With a zone it is an instant."""
    types = parameters(call, *[WHOLE] * 5, _SECONDS, optional=[TEXT])

    def clock(*parts: pl.Expr) -> pl.Expr:
        hour, minute, micros = parts[3], parts[4], parts[5].to_physical()
        is_sound = hour.is_between(0, 23) & minute.is_between(0, 59) & parts[5].is_between(0, 60)
        of_day = (hour * 60 + minute).cast(pl.Int64) * 60 * MICROS_PER_SECOND + micros
        total = _day_number(*parts[:3]) * MICROS_PER_DAY + of_day
        return timestamp_from_micros(pl.when(is_sound).then(total))

    if len(types) == 6:
        return Scalar(types, TIMESTAMP, clock)
    return specialized(call, types, INSTANT, lambda *p: _in_zone(clock(*p[:6]), p[6]), on=[6])


def _in_zone(clock: pl.Expr, zone: str) -> pl.Expr:
    name = zone_name(zone)
    return instant_at(clock, name) if name else literal(None, INSTANT)


@scalar(
    "convert_timezone",
    "convert_timezone([from_zone, ]to_zone, timestamp)",
    Example("convert_timezone('UTC', 'Asia/Tokyo', '2024-05-17 10:00:00')", "2024-05-17 19:00:00"),
)
@checks_text(slice(0, -1), known_zone)
def convert_timezone(call: Invocation) -> Scalar:
    """What clocks in one zone show when those in another, by default the session's, show a time."""
    zones = [TEXT] * (2 if len(call.types) > 2 else 1)
    types = parameters(call, *zones, MOMENT)
    given = INSTANT if len(zones) == 1 or call.types[-1] is INSTANT else TIMESTAMP

    def shown(zone: str, instant: pl.Expr) -> pl.Expr:
        name = zone_name(zone)
        return local_time(instant, name) if name else literal(None, TIMESTAMP)

    def moved(source: str, target: str, time: pl.Expr) -> pl.Expr:
        return shown(target, time if given is INSTANT else _in_zone(time, source))

    lower = moved if len(zones) == 2 else shown
    return specialized(call, (*types[:-1], given), TIMESTAMP, lower, on=range(len(zones)))


@scalar(
    "make_dt_interval",
    "make_dt_interval([days[, hours[, minutes[, seconds]]]])",
    Example("make_dt_interval(1, 12)", "1 12:00:00.000000000"),
)
def make_day_time_interval(call: Invocation) -> Scalar:
    """An interval of days and times."""
    units = (MICROS_PER_DAY, 3600 * MICROS_PER_SECOND, 60 * MICROS_PER_SECOND, 1)

    def lower(*parts: pl.Expr) -> pl.Expr:
        return _total(parts, units).cast(pl.Int64, strict=False).cast(pl.Duration("us"))

    return Scalar(parameters(call, optional=[LONG, LONG, LONG, _SECONDS]), INTERVAL_DAY_TIME, lower)


@scalar(
    "make_ym_interval",
    "make_ym_interval([years[, months]])",
    Example("make_ym_interval(1, 2)", "1-2"),
)
def make_year_month_interval(call: Invocation) -> Scalar:
    """An interval of years and months."""

    def lower(*parts: pl.Expr) -> pl.Expr:
        return _total(parts, (12, 1)).cast(pl.Int32, strict=False)

    return Scalar(parameters(call, optional=[LONG, LONG]), INTERVAL_YEAR_MONTH, lower)


def _total(parts: tuple[pl.Expr, ...], units: tuple[int, ...]) -> pl.Expr:
    counts = (p.to_physical().cast(pl.Int128) * unit for p, unit in zip(parts, units, strict=False))
    return sum(counts, pl.lit(0, pl.Int128))
