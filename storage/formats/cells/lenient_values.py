"""Numbers, dates and truth values as people spell them. One that could mean two things is NULL."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import (
    BOOLEAN,
    DATE,
    INSTANT,
    INTEGERS,
    TIMESTAMP,
    DataType,
    is_numeric,
    polars_type,
)
from warre.core.values.datetimes import FIRST_MICRO, LAST_MICRO
from warre.core.values.text_forms import NO_VALUE, field_text, parse_field
from warre.storage.formats.base import Fault, value_name
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.cells.timestamp_formats import (
    is_zoned,
    parse_timestamps,
    timestamp_formats,
)
from warre.storage.formats.schema.zones import Zones

if TYPE_CHECKING:
    from warre.storage.formats.scanning.cells import PlainValues

DECIMAL_MARK = "decimal.mark"
DATE_ORDER = "date.order"
ABSENT = [*NO_VALUE, "NA", "N/A", "n/a", "#N/A", "None"]
EITHER_MARK = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""A number whose one mark may stand before its fraction or its last three digits."""

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its wide form
_PLAIN_SIGNS = {"\N{MINUS SIGN}": "-"} | {chr(ord(c) + _FULL_WIDTH): c for c in "0123456789.,+-"}
NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
NOT_FINITE |= {name.lower(): name for name in NOT_FINITE.values()}
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR_FIRST = r"(?<year>[0-9]{4})[-/.](?<month>[0-9]{1,2})[-/.](?<day>[0-9]{1,2})"
_PACKED = r"(?<year>(?:19|20)[0-9]{2})(?<month>[0-9]{2})(?<day>[0-9]{2})"
_DAY_THEN_NAME = rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?<month>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}"
_NAME_THEN_DAY = rf"{_WEEKDAY}(?<month>[a-z]{{3,9}})\.?[- ]{_DAY},?[- ]{_YEAR}"
_DAY_FIRST = rf"(?<day>[0-9]{{1,2}})[-/.](?<month>[0-9]{{1,2}})[-/.]{_YEAR}"
_MONTH_FIRST = rf"(?<month>[0-9]{{1,2}})[-/.](?<day>[0-9]{{1,2}})[-/.]{_YEAR}"
_CLOCK = (
    r"(?:(?:,? +|[t:])(?<hour>[0-9]{1,2}):(?<minute>[0-9]{1,2})"
    r"(?::(?<second>[0-9]{1,2})(?:[.,](?<part>[0-9]+))?)?\s?(?<half>[ap]m)? ?(?<utc>z|utc|gmt)?"
    r"(?:(?<hours_ahead>[+-][0-9]{2}):?(?<minutes_ahead>[0-9]{2})?)?)?"
)
_SIGNS_OF_ORDER = {
    "dmy": r"\s*(1[3-9]|[23]\d)[-/]\d\d?[-/]\d{4}",
    "mdy": r"\s*\d\d?[-/](1[3-9]|[23]\d)[-/]\d{4}",
}
_SIGNS_OF_MARK = {".": r".*\d\.(\d\d?|\d{4,})$", ",": r".*\d,(\d\d?|\d{4,})$"}
_FIRST_SPREADSHEET_DAY = 30_000  # 2052 if counted from 1970, but 1982 in a spreadsheet
_FIRST_MILLIS = 10**11


@dataclass(frozen=True)
class LenientReader:
    """Reads cells by the table's conventions. One that is None is neither declared nor found."""

    decimal_mark: str | None = None
    date_order: str | None = None
    formats: tuple[str, ...] = ()
    zones: Zones = field(default_factory=Zones)
    least_epoch_digits: int = 9

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> LenientReader:
        return cls(
            _choice(properties, DECIMAL_MARK, ".", ","),
            _choice(properties, DATE_ORDER, "dmy", "mdy"),
            timestamp_formats(properties.get("timestamp.formats", "")),
            Zones.of(properties),
        )

    def as_shown_by(self, dates: Sequence[str], numbers: Sequence[str]) -> LenientReader:
        """Take an undeclared date order or decimal mark from these cells, if they all agree."""

        def shown(signs: Mapping[str, str], cells: Sequence[str]) -> str | None:
            seen = [key for key, sign in signs.items() if any(map(re.compile(sign).match, cells))]
            return seen[0] if len(seen) == 1 else None

        return replace(
            self,
            decimal_mark=self.decimal_mark or shown(_SIGNS_OF_MARK, numbers),
            date_order=self.date_order or shown(_SIGNS_OF_ORDER, dates),
        )

    def read(self, text: pl.Expr, data_type: DataType) -> pl.Expr:
        kernel: Callable[[pl.Series, DataType], pl.Series]
        if is_numeric(data_type):
            kernel = self._numbers
        elif data_type in MOMENTS:
            kernel = self._moments
        elif data_type is BOOLEAN:
            word = text.str.strip_chars().str.to_lowercase()
            return word.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
        else:
            return parse_field(text, data_type)
        return over_batches(lambda cells: kernel(cells, data_type), [text], polars_type(data_type))

    def plain_values(self, null: str | None = None) -> PlainValues:
        """The rules by which scan kernels can convert plain values in place of this reader."""
        from warre.storage.formats.scanning.cells import PlainValues

        zones = None if self.formats else self.zones
        return PlainValues(null, ABSENT, zones, reads_numbers=self.decimal_mark != ",")

    def loses(self, text: pl.Expr, value: pl.Expr) -> pl.Expr:
        return is_lost(text, value, ABSENT, trims=True)

    def faults(self, position: int, column: TableColumn, text: pl.Expr) -> dict[Fault, pl.Expr]:
        """Tests for the lost cells. Those that a property might let be read are told so."""
        lost = self.loses(text, pl.col(value_name(position)))
        if column.type in MOMENTS and not self.date_order:
            sign = r"^\s*[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]"
            remedy = f"; if it is like 01/02/2024, set '{DATE_ORDER}' to 'dmy' or 'mdy'"
        elif is_numeric(column.type) and not self.decimal_mark:
            sign = r"^[^\p{L}]*[0-9][.,][0-9]{3}[^\p{L}]*$"
            remedy = f"; if it is like 1,234 or 1.234, set '{DECIMAL_MARK}' to '.' or ','"
        else:
            return {Fault.of_cell(position, column): lost}
        is_ambiguous = pl.when(lost).then(text).str.contains(sign)
        return {
            Fault.of_cell(position, column): lost & ~is_ambiguous,
            Fault.of_cell(position, column, remedy): is_ambiguous,
        }

    def _numbers(self, cells: pl.Series, data_type: DataType) -> pl.Series:
        is_whole = data_type in INTEGERS
        if is_whole:
            numbers = cells.cast(polars_type(data_type), strict=False)
        else:
            numbers = pl.select(parse_field(pl.lit(cells), data_type)).to_series()
        if numbers.null_count() == cells.null_count() and self.decimal_mark != ",":
            return numbers

        def in_full(text: pl.Expr) -> pl.Expr:
            plain = self._plain_number(bare_number(text), is_whole)
            if not is_whole:
                word = text.str.to_lowercase().replace_strict(NOT_FINITE, default=None)
                return parse_field(pl.coalesce(plain, word), data_type)
            return plain.str.replace(r"\.0*$", "").cast(polars_type(data_type), strict=False)

        doubtful = numbers.is_null() & (cells != "")
        if self.decimal_mark == ",":
            doubtful |= cells.str.contains(".", literal=True)
        numbers = amended(numbers, doubtful, cells, in_full)
        if not self.decimal_mark and cells.filter(doubtful).str.contains(",[0-9]{1,2}$").any():
            # Beside 1,5 it is no longer safe to take the point of 1.234 for a decimal one.
            numbers = numbers.set(cells.str.contains(EITHER_MARK).fill_null(False), None)
        return numbers

    def _plain_number(self, bare: pl.Expr, is_whole: bool) -> pl.Expr:
        by_point, by_comma = with_decimal_mark(bare, "."), with_decimal_mark(bare, ",")
        if self.decimal_mark:
            return by_point if self.decimal_mark == "." else by_comma
        is_clear = ~bare.str.contains(EITHER_MARK)
        if is_whole:
            is_clear |= bare.str.contains(",", literal=True)
        return pl.when(is_clear).then(pl.coalesce(by_point, by_comma))

    def _moments(self, cells: pl.Series, data_type: DataType) -> pl.Series:
        """Each way to read a date is tried on the cells that the ways before it have left."""
        target = INSTANT if data_type is INSTANT else TIMESTAMP
        spelled = partial(self._spelled, target=target)
        ways: list[Callable[[pl.Expr], pl.Expr]] = [
            *(
                partial(parse_timestamps, format=format, target=target, zones=self.zones)
                for format in self.formats
            ),
            lambda text: self._iso(text, str(cells.filter(cells != "").first()), target),
            lambda text: spelled(text, _YEAR_FIRST),
            lambda text: self._by_order(text, target),
            lambda text: spelled(text, _DAY_THEN_NAME),
            lambda text: spelled(text, _NAME_THEN_DAY),
            lambda text: spelled(text, _PACKED),
            _epoch_days if data_type is DATE else lambda text: self._epoch_time(text, target),
            lambda text: self._in_named_zone(text, target),
        ]
        moments = pl.select(ways[0](pl.lit(cells))).to_series()
        if moments.null_count() > cells.null_count():
            has_digit = cells.str.contains(r"\d")
            for way in ways[1:]:
                moments = amended(moments, moments.is_null() & has_digit, cells, way)
        return moments.cast(polars_type(data_type))

    def _by_order(self, text: pl.Expr, target: DataType) -> pl.Expr:
        spelled = partial(self._spelled, target=target)
        if self.date_order:
            return spelled(text, _DAY_FIRST if self.date_order == "dmy" else _MONTH_FIRST)
        text = pl.when(text.str.contains("[-/.][0-9]{4}")).then(text)
        day_first, month_first = spelled(text, _DAY_FIRST), spelled(text, _MONTH_FIRST)
        is_dotted = text.str.contains(r"^\s*[0-9]+\.")
        is_clear = is_dotted | (day_first == month_first).fill_null(True)
        return pl.when(is_clear).then(pl.coalesce(day_first, month_first))

    def _epoch_time(self, text: pl.Expr, target: DataType) -> pl.Expr:
        """Seconds, milliseconds, microseconds or nanoseconds, as the number's size shows."""
        number = rf"-?[0-9]{{{self.least_epoch_digits},13}}(?:\.[0-9]+)?"
        count = text.str.extract(rf"^\s*({number})\s*$").cast(pl.Decimal(28, 6), strict=False)
        micros = count * pl.when(count.abs() < _FIRST_MILLIS).then(10**6).otherwise(10**3)
        fine = text.str.extract(r"^\s*([0-9]{16})(?:[0-9]{3})?\s*$").cast(pl.Int64)
        instant = pl.coalesce(micros.cast(pl.Int64), fine).cast(polars_type(INSTANT))
        return self.zones.cast(instant, INSTANT, target)

    def _iso(self, text: pl.Expr, example: str, target: DataType) -> pl.Expr:
        layout = "%Y-%m-%d"
        if example[10:11] in ("T", " "):
            layout += f"{example[10]}%H:%M:%S{'%.f' * ('.' in example)}"
            zone = re.search(r"(Z| UTC)$|:[0-9.]+[+-][0-9:]+$", example)
            layout += (zone[1] or "%#z") if zone else ""
        moment = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        # The parser would take the 01 of 01-02-03 for a year.
        is_sound = (text.str.slice(4, 1) == "-") & moment.to_physical().is_between(
            FIRST_MICRO, LAST_MICRO
        )
        source = INSTANT if is_zoned(layout) else TIMESTAMP
        sound = pl.when(is_sound).then(moment).cast(polars_type(source))
        return self.zones.cast(sound, source, target)

    def _spelled(self, text: pl.Expr, day_pattern: str, target: DataType) -> pl.Expr:
        """A day and any time after it."""
        clock, ahead = pl.field("clock"), pl.field("ahead")
        instant = (clock - pl.duration(minutes=ahead, time_unit="us")).dt.replace_time_zone("UTC")
        moment = (
            pl.when(ahead.is_null())
            .then(self.zones.cast(clock, TIMESTAMP, target))
            .otherwise(self.zones.cast(instant, INSTANT, target))
        )
        parts = _clock_and_offset(text, day_pattern)
        return parts.struct.with_fields(moment=moment).struct.field("moment")

    def _in_named_zone(self, text: pl.Expr, target: DataType) -> pl.Expr:
        is_named = text.str.contains(r"^\s*[0-9]{4}-.*:.*[ \[][A-Z]")
        instant = self.zones.parse(pl.when(is_named).then(text), INSTANT)
        return self.zones.cast(instant, INSTANT, target)


def cell_text(value: pl.Expr, data_type: DataType) -> pl.Expr:
    """As `field_text`, but with an instant in ISO 8601, which other programs read."""
    if data_type is not INSTANT:
        return field_text(value, data_type)
    utc = field_text(Zones().cast(value, INSTANT, TIMESTAMP), TIMESTAMP)
    return utc.str.replace(" ", "T", literal=True) + "Z"


def bare_number(text: pl.Expr) -> pl.Expr:
    """Move a number's sign to the front, and strip currency symbols and digit spacing."""
    return (
        text.str.replace_many(_PLAIN_SIGNS)
        .str.replace_all(r"\s*\p{Sc}\s*", "")
        .str.strip_chars()
        .str.replace(r"^\(([0-9].*)\)$|^([0-9].*)-$", "-${1}${2}")
        .str.replace_all(r"[\s'\u2019]([0-9]{3})\b", "${1}")
    )


def with_decimal_mark(bare: pl.Expr, mark: str) -> pl.Expr:
    """The number as a program writes it, if it is well formed where that mark starts a fraction."""
    group = "," if mark == "." else "."
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}"
    pattern = f"^[+-]?(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?$"
    plain = bare.str.replace_many([group, mark], ["", "."])
    return pl.when(bare.str.contains(pattern) & bare.str.contains("^[^eE]*[0-9]")).then(plain)


def _clock_and_offset(text: pl.Expr, day_pattern: str) -> pl.Expr:
    """A struct of the `clock` as written, and its minutes `ahead` of UTC if the text has them."""

    def number(name: str) -> pl.Expr:
        return pl.field(name).cast(pl.Int64, strict=False)

    year, hour, half = number("year"), number("hour").fill_null(0), pl.field("half")
    century = pl.when(year < 69).then(2000).otherwise(1900) * (
        pl.field("year").str.len_bytes() == 2
    )
    moment = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        (year + century).cast(pl.String).str.zfill(4),
        pl.field("month").replace({name: str(month) for name, month in _MONTHS.items()}),
        pl.field("day"),
        pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm")),
        *(pl.field(name).fill_null("0").str.head(6) for name in ("minute", "second", "part")),
    ).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    sign = 1 - 2 * pl.field("hours_ahead").str.starts_with("-").cast(pl.Int64)
    ahead = number("hours_ahead") * 60 + sign * number("minutes_ahead").fill_null(0)
    parts = text.str.strip_chars().str.to_lowercase().str.extract_groups(f"^{day_pattern}{_CLOCK}$")
    ahead = pl.coalesce(ahead, pl.when(pl.field("utc").is_not_null()).then(0))
    return parts.struct.with_fields(clock=moment, ahead=ahead)


def _epoch_days(text: pl.Expr) -> pl.Expr:
    days = text.str.strip_chars().cast(pl.Int32, strict=False)
    is_clear = days.is_between(-_FIRST_SPREADSHEET_DAY, _FIRST_SPREADSHEET_DAY)
    return pl.when(is_clear).then(days).cast(pl.Date).cast(pl.Datetime("us"))


def _choice(properties: Mapping[str, str], key: str, *choices: str) -> str | None:
    chosen = properties.get(key, "").lower() or None
    if chosen and chosen not in choices:
        raise SemanticError(f"{key} must be {' or '.join(map(repr, choices))}, not {chosen!r}")
    return chosen
