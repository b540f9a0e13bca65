"""The parts of dates, and calendar arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_distinct
from warre.core.java.date_patterns import (
    WEEKDAYS,
    days_since_sunday,
    hybrid_date,
    print_moments,
    shows_zone,
)
from warre.core.types.coercion import INTERVALS, MOMENTS
from warre.core.types.data_types import (
    DATE,
    DOUBLE,
    INSTANT,
    INT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    DataType,
    is_text,
    polars_type,
)
from warre.core.values import datetimes
from warre.core.values.decimals import divide_half_up
from warre.core.values.instants import local_time
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.temporal.clocks import zone_of_pattern
from warre.udfs.builtins.temporal.making_times import read_by_pattern
from warre.udfs.checks.date_patterns import printed_date_pattern
from warre.udfs.checks.declaring import checks_text
from warre.udfs.conversions import check_conversions
from warre.udfs.kernels.date_arithmetic import bind_date_difference, bind_date_sum
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import (
    DAY,
    LONG,
    MOMENT,
    STRICT_TEXT,
    TRUTH,
    WHOLE,
    Parameter,
    kept,
    parameters,
)

Step = Callable[[pl.Expr], pl.Expr]

_SECONDS_IN_31_DAYS = 31 * 86_400
_WEEKDAY_NUMBERS = {day[:n].upper(): at for at, day in enumerate(WEEKDAYS) for n in (2, 3, None)}
_DAY_OR_MOMENT = Parameter("date or timestamp", lambda t: t if is_text(t) else MOMENT.choose(t))
_ANY_MOMENT = Parameter(
    "date or timestamp", lambda t: t if t is INSTANT else _DAY_OR_MOMENT.choose(t)
)


def _over_moments(
    call: Invocation,
    step: Callable[..., pl.Expr],
    types: Sequence[DataType],
    result: DataType,
    *values: pl.Expr,
) -> pl.Expr:
    """Read the leading values as timestamps just once, however often `step` uses them."""
    names = [str(position) for position in range(len(values))]
    read = {n: call.cast(pl.col(n), t, TIMESTAMP) for n, t in zip(names, types, strict=False)}

    def kernel(*columns: pl.Series) -> pl.Series:
        rows = pl.DataFrame(dict(zip(names, columns, strict=True))).with_columns(**read)
        return rows.select(computed).to_series()

    computed = step(*map(pl.col, names))
    return over_distinct(kernel, values, polars_type(result))


def _printed(call: Invocation, value: pl.Expr, source: DataType, pattern: str) -> pl.Expr:
    """An offset or a zone in the pattern is the session's."""
    if source is INSTANT or (call.dialect.times_are_instants and shows_zone(pattern)):
        utc = local_time(call.cast(value, source, INSTANT), "UTC")
        return print_moments(utc, pattern, zone_of_pattern(call, pattern))
    return print_moments(call.cast(value, source, TIMESTAMP), pattern)


def _days(day: pl.Expr) -> pl.Expr:
    return day.to_physical()


def _part(call: Invocation, part: Step, of_interval: tuple[DataType, Step] | None = None) -> Scalar:
    if of_interval and call.types == of_interval[:1]:
        return Scalar(call.types, INT, lambda span: of_interval[1](span).cast(pl.Int32))
    types = parameters(call, MOMENT if call.name in ("hour", "minute", "second") else DAY)
    return Scalar(types, INT, lambda value: part(value).cast(pl.Int32))


def _interval_part(data_type: DataType, unit: int, cycle: int) -> tuple[DataType, Step]:
    def part(interval: pl.Expr) -> pl.Expr:
        count = interval.to_physical()
        return count.abs() // unit % cycle * count.sign()

    return data_type, part


def _clock_part(seconds: int, cycle: int) -> tuple[DataType, Step]:
    return _interval_part(INTERVAL_DAY_TIME, seconds * datetimes.MICROS_PER_SECOND, cycle)


@scalar("year", "year(date)", Example("year('2009-07-30')", "2009"))
def year(call: Invocation) -> Scalar:
    """The year of a date, or the years in an interval."""
    whole_years = (INTERVAL_YEAR_MONTH, lambda months: months.truncdiv(12))
    return _part(call, lambda day: day.dt.year(), whole_years)


@scalar("quarter", "quarter(date)", Example("quarter('2009-07-30')", "3"))
def quarter(call: Invocation) -> Scalar:
    """The quarter of the year, from 1 to 4."""
    return _part(call, lambda day: day.dt.quarter())


@scalar("month", "month(date)", Example("month('2009-07-30')", "7"))
def month(call: Invocation) -> Scalar:
    """The month of a date, from 1 to 12, or the months past an interval's years."""
    return _part(call, lambda day: day.dt.month(), _interval_part(INTERVAL_YEAR_MONTH, 1, 12))


@scalar("day dayofmonth", "day(date)", Example("day('2009-07-30')", "30"))
def day_of_month(call: Invocation) -> Scalar:
    """The day of the month, or the days in an interval."""
    return _part(call, lambda day: day.dt.day(), _clock_part(86_400, 2**31))


@scalar("dayofweek", "dayofweek(date)", Example("dayofweek('2009-07-30')", "5"))
def dayofweek(call: Invocation) -> Scalar:
    """The day of the week, from 1 for Sunday to 7 for Saturday."""
    return _part(call, lambda day: days_since_sunday(_days(day)) + 1)


@scalar("weekofyear", "weekofyear(date)", Example("weekofyear('2008-02-20')", "8"))
def weekofyear(call: Invocation) -> Scalar:
    """The ISO week: weeks start on Monday, and the first has at least four days of the year."""
    return _part(call, partial(datetimes.by_day, lambda day: day.dt.week(), result=pl.Int32()))


@scalar("hour", "hour(timestamp)", Example("hour('2009-07-30 12:58:59')", "12"))
def hour(call: Invocation) -> Scalar:
    """The hour of a timestamp or an interval, from 0 to 23."""
    return _part(call, partial(datetimes.clock_part, part="hour"), _clock_part(3600, 24))


@scalar("minute", "minute(timestamp)", Example("minute('2009-07-30 12:58:59')", "58"))
def minute(call: Invocation) -> Scalar:
    """The minute of a timestamp or an interval."""
    return _part(call, partial(datetimes.clock_part, part="minute"), _clock_part(60, 60))


@scalar("second", "second(timestamp)", Example("second('2009-07-30 12:58:59')", "59"))
def second(call: Invocation) -> Scalar:
    """The whole second of a timestamp or an interval."""
    return _part(call, partial(datetimes.clock_part, part="second"), _clock_part(1, 60))


@scalar(
    "to_date try_to_date",
    "to_date(timestamp), to_date(string, pattern)",
    Example("to_date('2009-07-30 04:17:52')", "2009-07-30"),
)
def to_date(call: Invocation) -> Scalar:
    """The date of a timestamp or a string, which a date pattern may describe."""
    if len(call.types) == 2:
        read = read_by_pattern(call)
        return replace(
            read, result=DATE, lower=lambda *v: call.cast(read.lower(*v), read.result, DATE)
        )
    return Scalar(parameters(call, DAY), DATE, lambda day: day, plain=True)


@scalar("datediff", "datediff(end, start)", Example("datediff('2009-07-30', '2009-07-01')", "29"))
def datediff(call: Invocation) -> Scalar:
    """The days from `start` to `end`. Times of day are ignored."""
    types = parameters(call, DAY, DAY)
    return Scalar(types, INT, lambda end, start: _days(end) - _days(start), plain=True)


@scalar("date_add", "date_add(date, days)", Example("date_add('2009-07-30', 2)", "2009-08-01"))
def date_add(call: Invocation) -> Scalar:
    """The date so many days later. With an interval, it is `+`."""
    if len(call.types) == 2 and call.types[1] in INTERVALS:
        return bind_date_sum(call)
    types = parameters(call, DAY, LONG)
    return Scalar(types, DATE, lambda day, days: datetimes.date_from_days(_days(day) + days))


@scalar("date_sub", "date_sub(date, days)", Example("date_sub('2009-08-01', 2)", "2009-07-30"))
def date_sub(call: Invocation) -> Scalar:
    """The date so many days earlier. With an interval, it is `-`."""
    if len(call.types) == 2 and call.types[1] in INTERVALS:
        return bind_date_difference(call)
    types = parameters(call, DAY, LONG)
    return Scalar(types, DATE, lambda day, days: datetimes.date_from_days(_days(day) - days))


def _is_month_end(moment: pl.Expr) -> pl.Expr:
    return moment.dt.day() == moment.dt.days_in_month()


@scalar(
    "add_months",
    "add_months(date, months[, pattern])",
    Example("add_months('2014-02-28', 1)", "2014-03-31"),
)
@checks_text(2, printed_date_pattern)
def add_months(call: Invocation) -> Scalar:
    """The date so many months later, as text. A month's last day moves to a last day."""
    types = parameters(call, _DAY_OR_MOMENT, WHOLE, optional=[STRICT_TEXT])
    check_conversions(call, [TIMESTAMP])

    def move(start: pl.Expr, months: pl.Expr) -> pl.Expr:
        # The day after a month's last is a first, which every month has.
        day = pl.duration(days=_is_month_end(start).cast(pl.Int64))
        return datetimes.add_months(start + day, months) - day

    def lower(value: pl.Expr, months: pl.Expr, pattern: str = "yyyy-MM-dd") -> pl.Expr:
        moved = _over_moments(call, move, types[:1], TIMESTAMP, value, months)
        return _printed(call, moved, TIMESTAMP, pattern)

    return specialized(call, types, STRING, lower, on=[2])


@scalar(
    "months_between",
    "months_between(end, start[, round])",
    Example("months_between('1997-02-28 10:30:00', '1996-10-30')", "3.94959677"),
)
def months_between(call: Invocation) -> Scalar:
    """The months from `start` to `end`, with a part counted in 31 days and rounded to 8 places.

    It is whole if both fall on one day of the month, or both on a month's last day.
    """
    types = parameters(call, _DAY_OR_MOMENT, _DAY_OR_MOMENT, optional=[TRUTH])
    check_conversions(call, [TIMESTAMP, TIMESTAMP])

    def seconds(moment: pl.Expr, *, with_days: pl.Expr) -> pl.Expr:
        months = moment.dt.year().cast(pl.Int64) * 12 + moment.dt.month()
        within = moment.dt.day().cast(pl.Int64) * 86_400 + moment.dt.epoch("s") % 86_400
        return months * _SECONDS_IN_31_DAYS + within * with_days

    def months(end: pl.Expr, start: pl.Expr, *, rounded: bool) -> pl.Expr:
        whole = (end.dt.day() == start.dt.day()) | (_is_month_end(end) & _is_month_end(start))
        span = seconds(end, with_days=~whole) - seconds(start, with_days=~whole)
        if not rounded:
            return span / _SECONDS_IN_31_DAYS
        units = divide_half_up(span.cast(pl.Int128) * 10**8, pl.lit(_SECONDS_IN_31_DAYS, pl.Int128))
        return units.reinterpret(dtype=pl.Decimal(38, 8)).cast(pl.String).cast(pl.Float64)

    def lower(end: pl.Expr, start: pl.Expr, rounded: bool = True) -> pl.Expr:
        return _over_moments(call, partial(months, rounded=rounded), types, DOUBLE, end, start)

    return specialized(call, types, DOUBLE, lower, on=[2])


@scalar("last_day", "last_day(date)", Example("last_day('2016-02-03')", "2016-02-29"))
def last_day(call: Invocation) -> Scalar:
    """The last day of the date's month, as text."""
    lower = partial(datetimes.by_day, lambda day: day.dt.month_end(), result=pl.String())
    return Scalar(parameters(call, DAY), STRING, lower)


def _known_weekday(name: str) -> str | None:
    return None if name.upper() in _WEEKDAY_NUMBERS else "name a weekday as 'Monday', 'Mon' or 'Mo'"


@scalar(
    "next_day", "next_day(date, weekday)", Example("next_day('2015-01-14', 'TU')", "2015-01-20")
)
@checks_text(1, _known_weekday)
def next_day(call: Invocation) -> Scalar:
    """The first later date on a weekday, as text. Name it in full or by two or three letters."""

    def lower(day: pl.Expr, weekday: pl.Expr) -> pl.Expr:
        wanted = weekday.str.to_uppercase().replace_strict(_WEEKDAY_NUMBERS, default=None)
        ahead = (wanted - days_since_sunday(_days(day)) - 1) % 7 + 1
        return datetimes.date_from_days(_days(day) + ahead).cast(pl.String)

    return Scalar(parameters(call, DAY, STRICT_TEXT), STRING, lower)


@scalar(
    "date_format",
    "date_format(timestamp, pattern)",
    Example("date_format('2015-04-08', 'EEE d MMM yyyy')", "Wed 8 Apr 2015"),
)
@checks_text(1, printed_date_pattern)
def date_format(call: Invocation) -> Scalar:
    """The timestamp as text, by a Java SimpleDateFormat pattern."""
    types = parameters(call, _ANY_MOMENT, STRICT_TEXT)
    check_conversions(call, [TIMESTAMP])

    def lower(value: pl.Expr, pattern: str) -> pl.Expr:
        try:
            return _printed(call, value, types[0], pattern)
        except SemanticError:
            return pl.lit(None, pl.String)

    return specialized(call, types, STRING, lower, on=[1])


@scalar(
    "datetime_legacy_hybrid_calendar",
    "datetime_legacy_hybrid_calendar(date | timestamp)",
    Example("datetime_legacy_hybrid_calendar(DATE '0601-03-07')", "0601-03-04"),
)
def hybrid_calendar(call: Invocation) -> Scalar:
    """The day as Hive 2 would name it, by the Julian calendar before 15 October 1582."""
    (given,) = parameters(call, kept("date or timestamp", lambda t: t in MOMENTS, DATE))
    data_type = DATE if given is DATE else TIMESTAMP

    def lower(value: pl.Expr) -> pl.Expr:
        days = _days(value.cast(pl.Date))
        shown, years = hybrid_date(days)
        start = datetimes.first_of_month((shown.dt.year() + years) * 12 + shown.dt.month() - 1)
        return value + pl.duration(days=_days(start) + shown.dt.day() - 1 - days)

    return Scalar((data_type,), data_type, lower)
