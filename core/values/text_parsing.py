"""Reading values from text as Hive does. What it cannot read is NULL.

Each reader tries Polars' own parser, and sends only the rows on which that could differ from
Hive's through a pattern.
"""

from __future__ import annotations

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import DataType, DecimalType, polars_type
from warre.core.values.datetimes import (
    FIRST_DAY,
    FIRST_MICRO,
    LAST_DAY,
    LAST_MICRO,
    MICROS_PER_DAY,
    MICROS_PER_SECOND,
    date_from_days,
    first_of_month,
    timestamp_from_micros,
)

_BLANKS = "".join(map(chr, range(33)))  # what Java's String.trim removes
_WITH_FRACTION = r"^([+-]?)(?:([0-9]+)\.[0-9]*|\.[0-9]+)$"
_FLOAT = r"^[+-]?(Infinity|NaN|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[dDfF]?)$"
_DECIMAL = r"^([+-]?[0-9]*)\.?([0-9]*)([eE][+-]?[0-9]+)?$"
_DAY = r"^(?<year>[0-9]{1,4})-(?<month>[0-9]{1,2})-(?<day>[0-9]{1,2})"
_CLOCK = r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{1,2}):(?<second>[0-9]{1,2})(?:\.(?<part>[0-9]*))?"
_ZONE = r"(?: ?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-][0-9]{1,2}(?::?[0-9]{2}){0,2}|[A-Za-z]+/[A-Za-z_/]+))"
_BASE64 = r"^[A-Za-z0-9+/_\-=\s]*$"


def parse_integer(text: pl.Expr, data_type: DataType, *, trim: bool) -> pl.Expr:
    """Parse an integer, truncating any fraction. CAST trims blanks; a SerDe does not."""
    target = polars_type(data_type)

    def in_full(text: pl.Expr) -> pl.Expr:
        bare = text.str.strip_chars(_BLANKS) if trim else text
        return bare.str.replace(_WITH_FRACTION, "${1}0${2}").cast(target, strict=False)

    def kernel(text: pl.Series) -> pl.Series:
        numbers = text.cast(target, strict=False)
        return amended(numbers, _unread(text, numbers), text, in_full)

    return over_batches(kernel, [text], target)


def parse_float(text: pl.Expr, data_type: DataType) -> pl.Expr:
    target = polars_type(data_type)

    def in_full(text: pl.Expr) -> pl.Expr:
        number = text.str.strip_chars(_BLANKS).str.extract(_FLOAT, 0)
        return number.str.strip_chars_end("dDfF").cast(target, strict=False)

    def kernel(text: pl.Series) -> pl.Series:
        numbers = text.cast(target, strict=False)
        return amended(numbers, _unread(text, numbers) | ~numbers.is_finite(), text, in_full)

    return over_batches(kernel, [text], target)


def parse_decimal(text: pl.Expr, data_type: DecimalType) -> pl.Expr:
    """Rounds half up, and gives NULL for a number that is too large."""
    target = polars_type(data_type)
    may_be_tie = rf"\.[0-9]{{{data_type.scale}}}5|[eE]"

    def in_full(text: pl.Expr) -> pl.Expr:
        # Polars rounds a tie to even; a last digit beyond every scale makes it no tie.
        bare = text.str.strip_chars(_BLANKS)
        nudged = bare.str.replace(_DECIMAL, "${1}.${2}" + "0" * 40 + "1${3}")
        has_five = bare.str.contains("^[^eE]*5")
        return pl.when(has_five).then(nudged).otherwise(bare).cast(target, strict=False)

    def kernel(text: pl.Series) -> pl.Series:
        numbers = text.cast(target, strict=False)
        doubtful = _unread(text, numbers) | text.str.contains(may_be_tie)
        return amended(numbers, doubtful, text, in_full)

    return over_batches(kernel, [text], target)


def parse_hive_date(text: pl.Expr) -> pl.Expr:
    """Parse a date as Hive does: a time is ignored, and an overflowing day rolls over."""

    def in_full(text: pl.Expr) -> pl.Expr:
        parts = text.str.strip_chars(_BLANKS).str.extract_groups(_DAY + "(?:$|[ T])")
        return _from_parts(parts, date_from_days(_days()))

    def kernel(text: pl.Series) -> pl.Series:
        dates = text.str.to_date("%Y-%m-%d", strict=False, cache=False)
        doubtful = _unread(text, dates) | _outside(dates, FIRST_DAY, LAST_DAY)
        return amended(dates, doubtful, text, in_full)

    return over_batches(kernel, [text], pl.Date())


def parse_hive_timestamp(text: pl.Expr, *, lenient: bool = False) -> pl.Expr:
    """Parse a timestamp as Hive does. The time may be missing or follow a `T`; a zone is ignored.

    With `lenient`, as in CAST but not in a SerDe, a date with an unreadable time gives midnight.
    """
    pattern = f"{_DAY}(?:(?:[ T]{_CLOCK})?{_ZONE}?${'|[ T]' * lenient})"

    def in_full(text: pl.Expr) -> pl.Expr:
        bare = text.str.strip_chars(_BLANKS).str.replace(r"(T[0-9]{2}:[0-9]{2})$", "${1}:00")
        parts = bare.str.extract_groups(pattern)
        return _from_parts(parts, timestamp_from_micros(_days() * MICROS_PER_DAY + _micros()))

    def kernel(text: pl.Series) -> pl.Series:
        layout = _timestamp_layout(str(text.first(ignore_nulls=True)))
        moments = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        doubtful = _unread(text, moments) | _outside(moments, FIRST_MICRO, LAST_MICRO)
        return amended(moments, doubtful, text, in_full)

    return over_batches(kernel, [text], pl.Datetime("us"))


def parse_year_month(text: pl.Expr) -> pl.Expr:
    pattern = r"^(?<sign>[+-]?)(?<years>[0-9]{1,9})-(?<months>0*(?:1[01]|[0-9]))$"
    months = _sign() * (_number("years") * 12 + _number("months"))
    parts = text.str.strip_chars(_BLANKS).str.extract_groups(pattern)
    return _from_parts(parts, months.cast(pl.Int32, strict=False))


def parse_day_time(text: pl.Expr) -> pl.Expr:
    pattern = rf"^(?<sign>[+-]?)(?<days>[0-9]{{1,8}}) {_CLOCK}$"
    on_the_clock = (_number("hour") < 24) & (_number("minute") < 60) & (_number("second") < 60)
    micros = pl.when(on_the_clock).then(_sign() * (_number("days") * MICROS_PER_DAY + _micros()))
    parts = text.str.strip_chars(_BLANKS).str.extract_groups(pattern)
    return _from_parts(parts, micros.cast(pl.Duration("us")))


def parse_base64(text: pl.Expr) -> pl.Expr:
    """Decode Base64. Text that is not Base64 gives its own bytes."""
    symbols = text.str.replace_many(["-", "_"], ["+", "/"]).str.replace_all(r"(?s)\s|=.*", "")
    padded = symbols.str.pad_end((symbols.str.len_bytes() + 3) // 4 * 4, "=")
    decoded = pl.when(text.str.contains(_BASE64)).then(padded.str.decode("base64", strict=False))
    return pl.coalesce(decoded, text.cast(pl.Binary))


def _unread(text: pl.Series, values: pl.Series) -> pl.Series:
    return values.is_null() & text.is_not_null()


def _outside(moments: pl.Series, first: int, last: int) -> pl.Series:
    counts = moments.to_physical()
    return (counts < first) | (counts > last)


def _timestamp_layout(sample: str) -> str:
    """The strptime format that most rows of a batch are likely to have."""
    if " " not in sample and "T" not in sample:
        return "%Y-%m-%d"
    separator = "T" if sample[10:11] == "T" else " "
    fraction = "%.f" if "." in sample else ""
    return f"%Y-%m-%d{separator}%H:%M:%S{fraction}{'Z' if sample.endswith('Z') else ''}"


def _from_parts(parts: pl.Expr, value: pl.Expr) -> pl.Expr:
    """Compute a value from the fields of a struct, which is itself computed only once."""
    return parts.struct.with_fields(value=value).struct.field("value")


def _number(group: str) -> pl.Expr:
    return pl.field(group).cast(pl.Int64)


def _sign() -> pl.Expr:
    return 1 - 2 * (pl.field("sign") == "-").cast(pl.Int64)


def _days() -> pl.Expr:
    month = first_of_month(_number("year") * 12 + _number("month") - 1)
    return month.to_physical().cast(pl.Int64) + _number("day") - 1


def _micros() -> pl.Expr:
    seconds = (_number("hour") * 60 + _number("minute")) * 60 + _number("second")
    part = pl.field("part").str.head(6).str.pad_end(6, "0").cast(pl.Int64)
    return seconds.fill_null(0) * MICROS_PER_SECOND + part.fill_null(0)
