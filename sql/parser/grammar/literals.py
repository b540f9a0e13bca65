"""The type and value of each kind of literal."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from warre.core.errors import ParseError
from warre.core.types import data_types
from warre.core.types.data_types import MAX_PRECISION, DataType, DecimalType
from warre.core.values.datetimes import INTERVAL_MONTHS, INTERVAL_SECONDS
from warre.core.values.time_parsing import read_time
from warre.sql.expr.nodes import Literal

NUMBER = re.compile(r"(\d+)([ysl])|((?:\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?)(bd|d)?", re.I | re.ASCII)

_INTEGER_SUFFIXES = {
    "y": (data_types.TINYINT, 8),
    "s": (data_types.SMALLINT, 16),
    "l": (data_types.BIGINT, 64),
}
_EXACT = Context(prec=MAX_PRECISION + 1, rounding=ROUND_HALF_UP)
_STEPS = [Decimal(f"1e-{scale}") for scale in range(MAX_PRECISION + 1)]
_DATE = r"(\d{1,4})-(\d\d?)-(\d\d?)"
_TIMESTAMP = re.compile(rf"{_DATE}(?:[ T](\d\d?):(\d\d?):(\d\d?)(?:\.(\d{{1,9}}))?)?")
_YEAR_TO_MONTH = re.compile(r"([+-]?)(\d{1,8})-(0?\d|1[01])")
_DAY_TO_SECOND = re.compile(
    r"([+-]?)(\d{1,8}) ([01]?\d|2[0-3]):([0-5]?\d):([0-5]?\d(?:\.\d{1,9})?)"
)

_QUANTITY = re.compile(r"\s*([+-]?\d{1,12}(?:\.\d{1,9})?)\s*([a-z]+),?", re.ASCII)
_CLOCK = re.compile(r"(?<!\S)([+-]?)(\d{1,8}):([0-5]?\d)(?::([0-5]?\d(?:\.\d{1,9})?))?$")
_MONTHS_IN = {**INTERVAL_MONTHS, "quarter": 3, "mon": 1, "yr": 12, "y": 12}
_SECONDS_IN: dict[str, int | Decimal] = {
    **INTERVAL_SECONDS,
    "w": 604_800,
    "d": 86_400,
    "h": 3_600,
    "hr": 3_600,
    "m": 60,
    "min": 60,
    "s": 1,
    "sec": 1,
    "millisecond": Decimal("1e-3"),
    "ms": Decimal("1e-3"),
    "microsecond": Decimal("1e-6"),
}

INTERVAL_UNITS = (*INTERVAL_MONTHS, *INTERVAL_SECONDS)
SHORT_SPANS = {
    "day to hour": "d h",
    "day to minute": "d h m",
    "hour to minute": "h m",
    "hour to second": "h m s",
    "minute to second": "m s",
}


def number(text: str, negative: bool = False) -> Literal:
    """As in Hive, the digits choose the type and the sign does not: -2147483648 is a BIGINT."""
    sign = "-" if negative else ""
    if len(text) < 19 and text.isdecimal():  # the common case, in lists of thousands
        return Literal(int(sign + text), data_types.INT if int(text) < 2**31 else data_types.BIGINT)
    match = NUMBER.fullmatch(text.lower())
    if not match:
        raise ParseError(f"{text} is not a number")
    whole, integer_suffix, digits, exponent, suffix = match.groups()
    exact = Decimal(sign + (whole or digits))
    if integer_suffix:
        data_type, bits = _INTEGER_SUFFIXES[integer_suffix]
        if not -(2 ** (bits - 1)) <= exact < 2 ** (bits - 1):
            raise ParseError(f"{exact} does not fit in a {data_type}")
        return Literal(int(exact), data_type)
    if text.isdecimal() and (magnitude := exact.copy_abs()) < 2**63:
        return Literal(int(exact), data_types.INT if magnitude < 2**31 else data_types.BIGINT)
    if suffix == "bd" or not (suffix or exponent):
        if literal := _decimal(exact):
            return literal
        if suffix:
            raise ParseError(f"a decimal has at most {MAX_PRECISION} digits")
    return Literal(float(exact), data_types.DOUBLE)


def _decimal(value: Decimal) -> Literal | None:
    """The narrowest decimal for the value: trailing zeros do not count, so 1.0 has scale 0."""
    whole_digits = max(value.adjusted() + 1, 0) if value else 0
    if whole_digits > MAX_PRECISION:
        return None
    rounded = _EXACT.quantize(value, _STEPS[MAX_PRECISION - whole_digits])
    whole, _, fraction = f"{rounded:f}".partition(".")
    scale = len(fraction.rstrip("0"))
    precision = len(whole.lstrip("-0")) + scale
    if precision > MAX_PRECISION:
        return None
    exact = _EXACT.plus(_EXACT.quantize(rounded, _STEPS[scale]))
    return Literal(exact, DecimalType(precision or 1, scale))


def date_or_timestamp(text: str, data_type: DataType) -> Literal:
    if match := _TIMESTAMP.fullmatch(text.strip()):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        with suppress(ValueError):  # a day or an hour that does not exist
            if data_type is data_types.DATE:
                return Literal(date(year, month, day), data_type)
            microsecond = int((match[7] or "").ljust(6, "0")[:6])
            return Literal(datetime(year, month, day, hour, minute, second, microsecond), data_type)
    elif data_type is data_types.TIMESTAMP and (moment := read_time(text)):
        return Literal(moment, data_types.INSTANT if moment.tzinfo else data_type)
    form = "2024-12-31" if data_type is data_types.DATE else "2024-12-31 23:59:59.5"
    raise ParseError(f"{text!r} is not a {data_type}; write one such as {form!r}")


def interval(text: str, unit: str) -> Literal:
    """`unit` is one of INTERVAL_UNITS or SHORT_SPANS, `year to month` or `day to second`."""
    text = text.strip()
    if unit in SHORT_SPANS:
        return _short_span(text, unit)
    count = r"[+-]?\d{1,12}(\.\d+)?" if unit == "second" else r"[+-]?\d{1,8}"
    if unit == "year to month" and (match := _YEAR_TO_MONTH.fullmatch(text)):
        months = int(match[2]) * 12 + int(match[3])
        return Literal(-months if match[1] == "-" else months, data_types.INTERVAL_YEAR_MONTH)
    if unit == "day to second" and (match := _DAY_TO_SECOND.fullmatch(text)):
        minutes = (int(match[2]) * 24 + int(match[3])) * 60 + int(match[4])
        seconds = minutes * 60 + Decimal(match[5])
        return _duration(-seconds if match[1] == "-" else seconds)
    if unit in INTERVAL_MONTHS and re.fullmatch(count, text):
        return Literal(int(text) * INTERVAL_MONTHS[unit], data_types.INTERVAL_YEAR_MONTH)
    if unit in INTERVAL_SECONDS and re.fullmatch(count, text):
        return _duration(Decimal(text) * INTERVAL_SECONDS[unit])
    form = {"year to month": "1-11", "day to second": "1 23:59:59.5"}.get(unit, "3")
    raise ParseError(f"{text!r} is not an interval of {unit.upper()}; write one such as {form!r}")


def _short_span(text: str, span: str) -> Literal:
    sign, units = "-" if text.startswith("-") else "", SHORT_SPANS[span].split()
    amounts = re.split("[ :]", text.removeprefix(sign or "+"))
    if len(amounts) != len(units) or not all(each[:1].isdecimal() for each in amounts):
        raise ParseError(f"{text!r} is not an interval of {span.upper()}: {len(units)} numbers")
    return spelt_interval(" ".join(f"{sign}{n} {u}" for n, u in zip(amounts, units, strict=True)))


def is_interval_unit(word: str) -> bool:
    """Whether it is a unit's full name, singular or plural."""
    unit = word.lower().removesuffix("s")
    return unit in (*INTERVAL_UNITS, "quarter", "millisecond", "microsecond")


def spelt_interval(text: str) -> Literal:
    """Amounts that each have their unit, as in '1 hour 30 minutes'."""
    whole, *others = interval_parts(text)
    if others:
        raise ParseError("months differ in length, so add them and the days as two intervals")
    return whole


def interval_parts(text: str) -> list[Literal]:
    """The months of a spelt interval if it has any, and then the rest if it has any."""
    spelling = _CLOCK.sub(_spelt_clock, text.strip().lower())
    months, seconds = [], []
    at = 0
    while at < len(spelling) or not at:
        match = _QUANTITY.match(spelling, at)
        unit = match and (match[2] if match[2] in _SECONDS_IN else match[2].removesuffix("s"))
        if match and unit and unit in _MONTHS_IN:
            months.append(Decimal(match[1]) * _MONTHS_IN[unit])
        elif match and unit and unit in _SECONDS_IN:
            seconds.append(Decimal(match[1]) * _SECONDS_IN[unit])
        else:
            raise ParseError(f"{text!r} is not an interval; write one such as '1 hour 30 minutes'")
        at = match.end()
    parts = [interval(f"{sum(months, Decimal()).normalize():f}", "month")] if months else []
    return [*parts, _duration(sum(seconds, Decimal()))] if seconds else parts


def _spelt_clock(clock: re.Match[str]) -> str:
    sign, hours, minutes, seconds = clock.groups()
    return f"{sign}{hours} h {sign}{minutes} m {sign}{seconds or 0} s"


def _duration(seconds: Decimal) -> Literal:
    microseconds = int(seconds * 1_000_000)
    if abs(microseconds) >= 2**63:
        raise ParseError("the interval is too long")
    return Literal(timedelta(microseconds=microseconds), data_types.INTERVAL_DAY_TIME)


def encoded_string(charset: str, hex_digits: str) -> Literal:
    """Hive's `_UTF-8 0xC3A9`."""
    try:
        return Literal(bytes.fromhex(hex_digits).decode(charset), data_types.STRING)
    except (LookupError, ValueError):
        raise ParseError(f"0x{hex_digits} is not text in the character set {charset}") from None
