"""The current time, time zones, and counts from 1970."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime

import polars as pl

from warre.core.types.data_types import (
    DATE,
    DOUBLE,
    INSTANT,
    INT,
    INTERVAL_DAY_TIME,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
    is_numeric,
    is_text,
)
from warre.core.types.trino_types import ZONED
from warre.core.values.casts import literal
from warre.core.values.datetimes import MICROS_PER_SECOND, timestamp_from_micros
from warre.core.values.decimals import shifted
from warre.core.values.time_zones import java_zone
from warre.core.values.trino.time_text import rounded
from warre.core.values.trino.zoned_times import (
    UTC_KEY,
    key_of,
    zone_keys,
    zone_text,
    zoned,
    zoned_at,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.time_units import MICROS
from warre.udfs.kernels.trino.casts import bind_cast
from warre.udfs.kernels.trino.clocks import ZONED_TIME, in_utc
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import ANY, LONG, STRICT_TEXT, WHOLE, cast_to, constant, kept, parameters

_ZONE = kept("zone", lambda given: is_text(given) or given is INTERVAL_DAY_TIME, STRING)
_SECONDS = cast_to(DOUBLE, "number", is_numeric)
_NANOSECONDS = cast_to(DecimalType(38, 0), "number", is_numeric)
_CLOCK = cast_to(TIMESTAMP, "timestamp", lambda given: given in (DATE, TIMESTAMP))
_TIMES = (TIMESTAMP, INSTANT, ZONED)
_MOST_MINUTES = 14 * 60

share(__name__, "current_date")


@scalar("now current_timestamp", "now()", Example("now() > TIMESTAMP '2024-01-01 UTC'", "true"))
def now(call: Invocation) -> Scalar:
    """The time at which the statement began, to the millisecond, in the session's zone."""
    started = _started(call)
    return Scalar(parameters(call), INSTANT, lambda: literal(started, INSTANT))


@scalar("localtimestamp", "localtimestamp", Example("year(localtimestamp) > 2023", "true"))
def localtimestamp(call: Invocation) -> Scalar:
    """The same time as a plain timestamp."""
    started = literal(_started(call), INSTANT)
    return Scalar(parameters(call), TIMESTAMP, lambda: call.cast(started, INSTANT, TIMESTAMP))


def _started(call: Invocation) -> datetime:
    started = call.function_context.now
    return started.replace(microsecond=started.microsecond // 1000 * 1000)


@scalar("current_timezone", "current_timezone()", Example("current_timezone() <> ''", "true"))
def current_timezone(call: Invocation) -> Scalar:
    """The session's zone."""
    name = zone_text(java_zone(call.zone))
    return Scalar(parameters(call), STRING, lambda: pl.lit(name))


@scalar("date", "date(x)", Example("date('2024-3-5')", "2024-03-05"))
def date(call: Invocation) -> Scalar:
    """`CAST(x AS date)`."""
    (given,) = parameters(call, ANY)
    return bind_cast(given, DATE, call.zone, fails=True)


@scalar(
    "at_precision",
    "CAST(x AS timestamp(digits))",
    Example("CAST('2024-03-05 14:07:09.678' AS timestamp(1))", "2024-03-05 14:07:09.7"),
)
def at_precision(call: Invocation) -> Scalar:
    """The time, rounded to so many digits after the second: 3 by default, and at most 6."""
    types = parameters(call, kept("timestamp", _TIMES.__contains__, TIMESTAMP), WHOLE)
    digits = constant(call, 1, INT)

    def lower(time: pl.Expr, _: pl.Expr) -> pl.Expr:
        utc = rounded(in_utc(time, types[0]), digits)
        if types[0] == ZONED:
            return zoned(utc, key_of(time))
        return _instant(utc) if types[0] is INSTANT else utc

    return Scalar(types, types[0], lower)


@scalar(
    "at_timezone",
    "at_timezone(time, zone)",
    Example("hour(at_timezone(TIMESTAMP '2024-01-15 12:00 UTC', 'Asia/Tokyo'))", "21"),
)
def at_timezone(call: Invocation) -> Scalar:
    """The same instant in another zone: a name, an offset such as '+05:30', or an interval."""
    given, zone = parameters(call, ZONED_TIME, _ZONE)
    return _in_zone(call, (given, zone), 1, lambda time, key: zoned(in_utc(time, given), key))


@scalar(
    "timezone",
    "time AT TIME ZONE zone",
    Example("hour(TIMESTAMP '2024-01-15 12:00 UTC' AT TIME ZONE '-03:00')", "9"),
)
def at_time_zone(call: Invocation) -> Scalar:
    """`at_timezone(time, zone)`."""
    zone, given = parameters(call, _ZONE, ZONED_TIME)
    return _in_zone(call, (zone, given), 0, lambda time, key: zoned(in_utc(time, given), key))


@scalar(
    "with_timezone",
    "with_timezone(timestamp, zone)",
    Example("to_unixtime(with_timezone(TIMESTAMP '1970-01-01 01:00', 'Europe/Paris'))", "0.0"),
)
def with_timezone(call: Invocation) -> Scalar:
    """The time at which the clocks of the zone show the timestamp."""
    return _in_zone(call, parameters(call, _CLOCK, STRICT_TEXT), 1, zoned_at)


def _in_zone(
    call: Invocation, types: tuple[DataType, ...], at: int, lower: Callable[..., pl.Expr]
) -> Scalar:
    """A function of a value and a zone, which is the argument `at`. `lower` gets the zone's key."""

    def keys(zone: pl.Expr) -> pl.Expr:
        if is_text(types[at]):
            return zone_keys(zone)
        micros = zone.to_physical()
        return _offset_key(pl.when(micros % MICROS["minute"] == 0).then(micros // MICROS["minute"]))

    bound = Scalar(types, ZONED, lambda *given: lower(given[1 - at], keys(given[at])))
    value_as = call.arguments[at].constant
    if value_as and pl.select(keys(literal(value_as(types[at]), types[at]))).item() is not None:
        return bound
    return failing(bound, lambda *given: _no_zone(given[at]))


def _offset_key(minutes: pl.Expr) -> pl.Expr:
    return pl.when(minutes.abs() <= _MOST_MINUTES).then(minutes + UTC_KEY)


def _no_zone(zone: object) -> str:
    return f"{str(zone)!r} is no time zone; write one such as 'Europe/Paris' or '+05:30'"


@scalar(
    "from_unixtime",
    "from_unixtime(seconds[, zone]), from_unixtime(seconds, hours, minutes)",
    Example("to_iso8601(from_unixtime(1700000000.5, 'UTC'))", "2023-11-14T22:13:20.500Z"),
)
def from_unixtime(call: Invocation) -> Scalar:
    """The time so many seconds after 1970, to the millisecond, by default in the session's zone."""
    if len(call.types) == 3:
        bound = Scalar(
            parameters(call, _SECONDS, LONG, LONG),
            ZONED,
            lambda seconds, h, m: zoned(_after_1970(seconds), _offset_key(h * 60 + m)),
        )
        return failing(bound, lambda _, hours, minutes: _no_zone(f"{hours}:{minutes}"))
    types = parameters(call, _SECONDS, optional=[STRICT_TEXT])
    if types[1:]:
        return _in_zone(call, types, 1, lambda seconds, key: zoned(_after_1970(seconds), key))
    return failing(Scalar(types, INSTANT, lambda seconds: _instant(_after_1970(seconds))), _too_far)


@scalar(
    "from_unixtime_nanos",
    "from_unixtime_nanos(nanoseconds)",
    Example("to_unixtime(from_unixtime_nanos(1500000000))", "1.5"),
)
def from_unixtime_nanos(call: Invocation) -> Scalar:
    """The time so many nanoseconds after 1970, to the microsecond."""

    def lower(nanoseconds: pl.Expr) -> pl.Expr:
        return _instant(timestamp_from_micros(shifted(nanoseconds.to_physical(), -3)))

    return failing(Scalar(parameters(call, _NANOSECONDS), INSTANT, lower), _too_far)


def _after_1970(seconds: pl.Expr) -> pl.Expr:
    millis = (seconds * 1000 + 0.5).floor().cast(pl.Int64, strict=False)
    return timestamp_from_micros(millis.cast(pl.Int128) * 1000)


def _instant(utc: pl.Expr) -> pl.Expr:
    return utc.to_physical().cast(pl.Datetime("us", "UTC"))


def _too_far(count: object) -> str:
    return f"{count} from 1970 is not in the years 1 to 9999; is it counted in a smaller unit?"


@scalar(
    "to_unixtime",
    "to_unixtime(time)",
    Example("to_unixtime(TIMESTAMP '1970-01-01 00:01:00.5 UTC')", "60.5"),
)
def to_unixtime(call: Invocation) -> Scalar:
    """The seconds since 1970, as a double."""
    (given,) = parameters(call, ZONED_TIME)

    def lower(time: pl.Expr) -> pl.Expr:
        micros = in_utc(time, given).to_physical().cast(pl.Float64)
        return ieee_quotient(micros, pl.lit(float(MICROS_PER_SECOND)))

    return Scalar((given,), DOUBLE, lower)
