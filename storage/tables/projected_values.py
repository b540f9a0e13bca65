"""The values that Athena's `projection.<column>.*` properties allow a partition column.

Nothing is enumerated: each kind says what its values look like, and tests one that was found.
"""

from __future__ import annotations

import calendar
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError, Unsupported
from warre.core.java.date_patterns import DateField, pattern_parts
from warre.core.types import data_types

_MONTHS_IN = {"YEAR": 12, "MONTH": 1}
_LENGTHS = {
    "WEEK": timedelta(weeks=1),
    "DAY": timedelta(days=1),
    "HOUR": timedelta(hours=1),
    "MINUTE": timedelta(minutes=1),
    "SECOND": timedelta(seconds=1),
    "MILLISECOND": timedelta(milliseconds=1),
    "MILLI": timedelta(milliseconds=1),
}
_FIELDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND")
_FIELD_OF = dict(zip("yMdHmsS", _FIELDS, strict=True)) | {"u": "YEAR", "Y": "YEAR", "D": "DAY"}
_FIRST_MOMENT = (1970, 1, 1, 0, 0, 0, 0)
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_FROM_NOW = re.compile(r"NOW(?:\s*([+-])\s*(\d{1,18})\s*([A-Z]+))?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,19}")


@dataclass(frozen=True)
class Values:
    """`shape` is a regular expression. `value_of` takes text of that shape, and may refuse it."""

    shape: str
    value_of: Callable[[str], str | None] = str
    follows_clock: bool = False


def projected_values(column: TableColumn, properties: Mapping[str, str], now: datetime) -> Values:
    """`properties` have keys in lower case."""
    options = _Options(f"projection.{column.name}.", properties)
    match options.text("type").lower():
        case "enum":
            listed = options.text("values").split(",")
            return Values("|".join(re.escape(value.strip()) for value in listed))
        case "integer":
            return _integers(options)
        case "date":
            return _dates(options, column, now)
        case "injected":
            return Values("[^/]+")
    raise options.error("type", "enum, integer, date or injected")


@dataclass(frozen=True)
class _Options:
    prefix: str
    properties: Mapping[str, str]

    def text(self, name: str, default: str = "") -> str:
        if text := self.properties.get(self.prefix + name, "").strip() or default:
            return text
        raise SemanticError(f"partition projection needs the property {self.prefix}{name}")

    def count(self, name: str) -> int:
        text = self.text(name, "1")
        if not _WHOLE_NUMBER.fullmatch(text) or int(text) < 1:
            raise self.error(name, "a whole number above 0")
        return int(text)

    def ends(self) -> list[str]:
        return [end.strip() for end in self.text("range").split(",")]

    def error(self, name: str, wanted: str) -> SemanticError:
        return SemanticError(f"{self.prefix}{name} must be {wanted}, not {self.text(name)!r}")


def _integers(options: _Options) -> Values:
    ends, digits = options.ends(), options.count("digits")
    if len(ends) != 2 or not all(map(_WHOLE_NUMBER.fullmatch, ends)) or int(ends[0]) > int(ends[1]):
        raise options.error("range", "the least and the greatest whole number, as in '0,23'")
    if digits > 255:
        raise options.error("digits", "at most 255")
    allowed = range(int(ends[0]), int(ends[1]) + 1, options.count("interval"))

    def value_of(text: str) -> str | None:
        return text if int(text) in allowed and text == f"{int(text):0{digits}}" else None

    widest = max(digits, *map(len, ends))
    return Values(f"[-0-9][0-9]{{{digits - 1},{widest - 1}}}(?<!-)", value_of)


def _dates(options: _Options, column: TableColumn, now: datetime) -> Values:
    layout = _DateLayout(options.text("format"))
    interval = options.count("interval")
    unit = _unit(options.text("interval.unit", layout.finest))
    if unit is None:
        raise options.error("interval.unit", "a unit from YEARS to MILLISECONDS")
    ends = [_end(text, layout, now) for text in options.ends()]
    match ends:
        case [datetime() as first, datetime() as last]:
            follows_clock = any(map(_FROM_NOW.fullmatch, options.ends()))
        case _:
            raise options.error("range", "two dates, each in the format or such as NOW-3YEARS")
    if first > last and not follows_clock:
        raise options.error("range", "the earlier date and then the later")

    def value_of(text: str) -> str | None:
        moment = layout.parse(text)
        if moment is None or not first <= moment <= last:
            return None
        steps = -(-_units_between(first, moment, unit) // interval)
        if layout.truncated(_moved(first, steps * interval, unit)) != moment:
            return None
        return (
            moment.isoformat(" ")
            if column.type in (data_types.DATE, data_types.TIMESTAMP)
            else text
        )

    return Values(layout.shape, value_of, follows_clock)


class _DateLayout:
    """A Java date pattern."""

    def __init__(self, pattern: str) -> None:
        parts = pattern_parts(pattern)
        self._fields = [part for part in parts if isinstance(part, DateField)]
        if not self._fields or any(field.letter not in _FIELD_OF for field in self._fields):
            letters = ", ".join(_FIELD_OF)
            raise Unsupported(f"the projection format {pattern!r}; use the letters {letters}")
        self.finest = max((_FIELD_OF[field.letter] for field in self._fields), key=_FIELDS.index)
        self.shape = "".join(
            f"({_field_shape(part)})" if isinstance(part, DateField) else re.escape(part)
            for part in parts
        )
        self._pattern = re.compile(self.shape)

    def parse(self, text: str) -> datetime | None:
        if not (match := self._pattern.fullmatch(text)):
            return None
        given, later_days = dict(zip(_FIELDS, _FIRST_MOMENT, strict=True)), 0
        for field, written in zip(self._fields, match.groups(), strict=True):
            if field.letter == "D":
                later_days = int(written) - 1
            else:
                given[_FIELD_OF[field.letter]] = _field_value(field, written)
        try:
            moment = _moment(*given.values()) + timedelta(later_days)
        except (ValueError, OverflowError):
            return None
        return moment if moment.year == given["YEAR"] else None

    def truncated(self, moment: datetime) -> datetime:
        kept = _FIELDS.index(self.finest) + 1
        fields = (*moment.timetuple()[:6], moment.microsecond)
        return _moment(*fields[:kept], *_FIRST_MOMENT[kept:])


def _moment(*fields: int) -> datetime:
    year, month, day, hour, minute, second, microsecond = fields
    return datetime(year, month, day, hour, minute, second, microsecond)


def _field_shape(field: DateField) -> str:
    match field.letter, field.width:
        case "M", 3:
            return "|".join(name[:3] for name in _MONTH_NAMES)
        case "M", width if width > 3:
            return "|".join(_MONTH_NAMES)
        case "y" | "u" | "Y", width if width != 2:
            return "[0-9]{4}"
        case "D", width if width < 3:
            return f"[0-9]{{{width},3}}"
        case letter, 1 if letter != "S":
            return "[1-9]?[0-9]"
    return f"[0-9]{{{field.width}}}"


def _field_value(field: DateField, text: str) -> int:
    if text.isalpha():
        return [name[:3] for name in _MONTH_NAMES].index(text[:3]) + 1
    if field.letter == "S":
        return int(text[:6].ljust(6, "0"))
    return int(text) + (2000 if _FIELD_OF[field.letter] == "YEAR" and field.width == 2 else 0)


def _unit(text: str) -> str | None:
    name = text.upper().removesuffix("S")
    return name if name in _MONTHS_IN or name in _LENGTHS else None


def _end(text: str, layout: _DateLayout, now: datetime) -> datetime | None:
    if not (match := _FROM_NOW.fullmatch(text)):
        return layout.parse(text)
    sign, count, name = match.groups()
    unit = _unit(name or "DAY")
    return layout.truncated(_moved(now, int(sign + count) if sign else 0, unit)) if unit else None


def _moved(moment: datetime, count: int, unit: str) -> datetime:
    """Add `count` units to a time, clamping to the range of `datetime`."""
    try:
        if unit in _LENGTHS:
            return moment + count * _LENGTHS[unit]
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS_IN[unit], 12)
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year, month + 1, day)
    except (ValueError, OverflowError):
        return datetime.max if count > 0 else datetime.min


def _units_between(first: datetime, later: datetime, unit: str) -> int:
    """Rounded up."""
    if unit in _LENGTHS:
        return -((first - later) // _LENGTHS[unit])
    months = (later.year - first.year) * 12 + later.month - first.month
    return -(-months // _MONTHS_IN[unit])
