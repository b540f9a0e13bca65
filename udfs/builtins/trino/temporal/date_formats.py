"""Times to and from text: by MySQL's formats, by Joda-Time's patterns, and as ISO 8601."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.errors import SemanticError
from warre.core.java.date_patterns import DateField
from warre.core.java.joda_parsing import read_clocks, read_iso_dates, read_iso_times, read_times
from warre.core.java.joda_patterns import Parts, joda_parts, mysql_parts, offset_text, print_times
from warre.core.types.coercion import DATETIMES
from warre.core.types.data_types import DATE, INT, STRING, TIMESTAMP
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED
from warre.core.values.trino.time_text import clock_text, rounded
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.specializing import specialized
from warre.udfs.kernels.trino.clocks import TIME, Clock, read_clock
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, WHOLE, constant, parameters


@scalar(
    "date_format",
    "date_format(time, format)",
    Example("date_format(TIMESTAMP '2024-03-05 14:07:09', '%e %b %Y, %H:%i')", "5 Mar 2024, 14:07"),
)
def date_format(call: Invocation) -> Scalar:
    """The time as text, by a format of MySQL's. In it `%i` is the minute, and `%M` the month."""
    return _printing(call, mysql_parts)


@scalar(
    "format_datetime",
    "format_datetime(time, pattern)",
    Example("format_datetime(DATE '2024-03-05', 'EEE d MMM yyyy')", "Tue 5 Mar 2024"),
)
def format_datetime(call: Invocation) -> Scalar:
    """The time as text, by a pattern of Joda-Time's."""
    return _printing(call, joda_parts)


def _printing(call: Invocation, parts_of: Callable[[str], Parts]) -> Scalar:
    types = parameters(call, TIME, STRICT_TEXT)

    def lower(time: pl.Expr, pattern: str) -> pl.Expr:
        parts = parts_of(pattern)
        if types[0] in DATETIMES and any(
            isinstance(p, DateField) and p.letter in "zZ" for p in parts
        ):
            raise SemanticError(f"the pattern {pattern!r} shows a zone, but a {types[0]} has none")

        def printed(clock: Clock) -> pl.Expr:
            return print_times(rounded(clock.utc, DEFAULT_DIGITS), parts, clock.zone)

        return read_clock(call, types[0], STRING, printed)(time)

    return specialized(call, types, STRING, lower, on=[1])


@scalar(
    "date_parse",
    "date_parse(string, format)",
    Example("date_parse('05/03/2024 14:07', '%d/%m/%Y %H:%i')", "2024-03-05 14:07:00"),
)
def date_parse(call: Invocation) -> Scalar:
    """The timestamp that the text spells, by a format of MySQL's."""

    def lower(text: pl.Expr, format: str) -> pl.Expr:
        return read_clocks(text, mysql_parts(format))

    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    return failing(specialized(call, types, TIMESTAMP, lower, on=[1]), _misfit)


@scalar(
    "parse_datetime",
    "parse_datetime(string, pattern)",
    Example("hour(parse_datetime('05/Mar/2024:14:07 +0100', 'dd/MMM/yyyy:HH:mm Z'))", "14"),
)
def parse_datetime(call: Invocation) -> Scalar:
    """The time that the text spells, by a pattern of Joda-Time's, in the zone that it names."""

    def lower(text: pl.Expr, pattern: str) -> pl.Expr:
        return read_times(text, joda_parts(pattern), call.zone)

    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    return failing(specialized(call, types, ZONED, lower, on=[1]), _misfit)


def _misfit(text: str, pattern: str = "ISO 8601") -> str:
    return f"{text[:60]!r} is no time in the format {pattern}; try(...) gives NULL for such text"


@scalar(
    "from_iso8601_timestamp",
    "from_iso8601_timestamp(string)",
    Example("hour(from_iso8601_timestamp('2024-03-05T23:07:09-08:00'))", "23"),
)
def from_iso8601_timestamp(call: Invocation) -> Scalar:
    """The time that ISO 8601 text spells, to the millisecond, with its offset as its zone."""
    return _from_iso(call, keeps_micros=False)


@scalar(
    "from_iso8601_timestamp_nanos",
    "from_iso8601_timestamp_nanos(string)",
    Example("to_unixtime(from_iso8601_timestamp_nanos('1970-01-01T00:00:01.000002Z'))", "1.000002"),
)
def from_iso8601_timestamp_nanos(call: Invocation) -> Scalar:
    """The same, to the microsecond."""
    return _from_iso(call, keeps_micros=True)


def _from_iso(call: Invocation, *, keeps_micros: bool) -> Scalar:
    def lower(text: pl.Expr) -> pl.Expr:
        return read_iso_times(text, call.zone, keeps_micros=keeps_micros)

    return failing(Scalar(parameters(call, STRICT_TEXT), ZONED, lower), _misfit)


@scalar(
    "from_iso8601_date",
    "from_iso8601_date(string)",
    Example("from_iso8601_date('2020-W10')", "2020-03-02"),
)
def from_iso8601_date(call: Invocation) -> Scalar:
    """The date that ISO 8601 text spells: by month and day, by week, or by day of the year."""
    return failing(Scalar(parameters(call, STRICT_TEXT), DATE, read_iso_dates), _misfit)


@scalar(
    "to_iso8601",
    "to_iso8601(time)",
    Example("to_iso8601(TIMESTAMP '2024-03-05 14:07:09 Asia/Tokyo')", "2024-03-05T14:07:09+09:00"),
)
def to_iso8601(call: Invocation) -> Scalar:
    """The date or the time as ISO 8601 text."""
    types = parameters(call, TIME, optional=[WHOLE])  # the builder adds the digits, if it can
    given, digits = types[0], constant(call, 1, INT) if types[1:] else None

    def text(clock: Clock, *_: pl.Expr) -> pl.Expr:
        if given is DATE:
            return clock.utc.dt.date().cast(pl.String)
        local, minutes = clock_text(clock.local, digits, "T"), clock.offset_minutes
        offset = pl.when(minutes == 0).then(pl.lit("Z")).otherwise(offset_text(minutes, ":"))
        return local if given is TIMESTAMP else local + offset

    return Scalar(types, STRING, read_clock(call, given, STRING, text))
