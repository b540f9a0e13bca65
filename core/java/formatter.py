"""java.util.Formatter, which `printf` follows, for one row of Python values."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import reduce
from typing import Any

from warre.core.errors import DataError, Unsupported

_MOST_WIDTH = 1_000_000
_HEX_PLACES = 13
SPECIFIER = re.compile(r"%(?:([0-9]+)\$)?([-#+ 0,(<]*)([0-9]*)(?:\.([0-9]+))?([tT]?.?)")
_STRFTIME = {
    **{letter: f"%{letter}" for letter in "HIMSBbAaYyjmdzZ"},
    "c": "%a %b %d %H:%M:%S %Z %Y",
    "h": "%b",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "r": "%I:%M:%S %p",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
}


@dataclass(frozen=True)
class Operand:
    """A value, its text for `%s`, and for a number its width, which `%x` and `%h` need."""

    value: Any
    text: str | None
    bits: int = 64


def java_format(template: str, operands: Sequence[Operand]) -> str:
    next_place, place = 0, -1

    def convert(found: re.Match[str]) -> str:
        nonlocal next_place, place
        index, flags, width, precision, conversion = found.groups()
        if max(int(width or 0), int(precision or 0)) > _MOST_WIDTH:
            raise DataError(f"{found[0]} in {template!r} is wider than {_MOST_WIDTH:,} characters")
        if conversion in ("%", "n"):
            return _justified("%" if conversion == "%" else "\n", flags, width)
        if index:
            place = int(index) - 1
        elif "<" not in flags:
            place, next_place = next_place, next_place + 1
        if not 0 <= place < len(operands):
            raise DataError(f"no argument was given for {found[0]} in {template!r}")
        operand = operands[place]
        digits = int(precision) if precision else None
        text = _converted(operand, conversion, flags, int(width or 0), digits)
        if text is None:
            raise DataError(f"{found[0]} in {template!r} cannot print the value {operand.text!r}")
        return _justified(text.upper() if conversion[:1].isupper() else text, flags, width)

    return SPECIFIER.sub(convert, template)


def double_text(number: float) -> str:
    """As `Double.toString`, for one finite number."""
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def _justified(text: str, flags: str, width: str) -> str:
    return text.ljust(int(width or 0)) if "-" in flags else text.rjust(int(width or 0))


def _converted(
    operand: Operand, conversion: str, flags: str, width: int, digits: int | None
) -> str | None:
    """Format one operand, or return None if the conversion does not suit its type."""
    match conversion[:1].lower(), operand.value:
        case "b", value:
            return ("false" if value is None or value is False else "true")[:digits]
        case "s" | "c" | "d" | "o" | "x" | "e" | "f" | "g" | "t" | "a" | "h", None:
            return "null"[:digits]
        case "s", bytes(data):
            return data.hex(" ")[:digits]
        case "h", _:
            return f"{_hash_code(operand) % 2**32:x}"[:digits]
        case "s", _:
            return (operand.text or "")[:digits]
        case _, bool():
            return None
        case "c", int(code) if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000:
            return chr(code)
        case "d", int(number):
            return _signed(f"{abs(number):{',' if ',' in flags else ''}}", number < 0, flags, width)
        case ("o" | "x") as base, int(number):
            prefix = {"o": "0", "x": "0x"}[base] if "#" in flags else ""
            filled = width - len(prefix) if "0" in flags else 0
            return prefix + format(number % 2**operand.bits, base).zfill(filled)
        case ("e" | "f" | "g") as style, (float() | Decimal()) as number:
            return _real(number, style, flags, width, 6 if digits is None else digits)
        case "t", date() as moment:
            return _calendar_field(moment, conversion)
        case "a", (float() | Decimal()) as number:
            return _hexadecimal(float(number), flags, digits)
    return None


def _hash_code(operand: Operand) -> int:
    match operand.value:
        case bool(truth):
            return 1231 if truth else 1237
        case int(number):
            return number ^ number >> 32 if operand.bits == 64 else number
        case float(real):
            bits = int.from_bytes(struct.pack(">d", real))
            return (
                bits ^ bits >> 32 if operand.bits == 64 else int.from_bytes(struct.pack(">f", real))
            )
        case str(text):
            units = struct.iter_unpack(">H", text.encode("utf-16-be"))
            return reduce(lambda total, unit: (31 * total + unit[0]) % 2**32, units, 0)
    raise Unsupported(f"the printf conversion %h of {operand.text}")


def _hexadecimal(number: float, flags: str, digits: int | None) -> str:
    """As `Double.toHexString`, with the fraction rounded half to even if `digits` are given."""
    if not math.isfinite(number):
        return _real(number, "f", flags, 0, 0)
    size, places = abs(number), max(digits or 0, 1)
    if digits is not None and places < _HEX_PLACES:
        mantissa, power = math.frexp(size)
        size = round(mantissa * 2 * 16**places) / 16**places * 2.0 ** (power - 1)
    body, _, exponent = size.hex().partition("p")
    text = body.rstrip("0").ljust(len("0x1.") + places, "0") + f"p{int(exponent)}"
    return _signed(text, math.copysign(1, number) < 0, flags, 0)


def _real(number: float | Decimal, style: str, flags: str, width: int, digits: int) -> str:
    """Java rounds the digits that a double prints as, not its binary value."""
    negative = math.copysign(1, number) < 0
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else _signed("Infinity", negative, flags, 0)
    size = Decimal(str(number)).copy_abs()
    with localcontext(rounding=ROUND_HALF_UP):
        if style == "g":
            digits = max(digits - 1, 0)
            magnitude = Decimal(f"{size:.{digits}e}").adjusted() if size else 0
            style, digits = (
                ("f", digits - magnitude) if -4 <= magnitude <= digits else ("e", digits)
            )
        text = f"{size or 0.0:{',' if ',' in flags else ''}.{digits}{style}}"
    return _signed(re.sub(r"(?<=e[+-])(?=[0-9]$)", "0", text), negative, flags, width)


def _signed(digits: str, negative: bool, flags: str, width: int) -> str:
    if negative:
        before, after = ("(", ")") if "(" in flags else ("-", "")
    else:
        before, after = next((sign for sign in "+ " if sign in flags), ""), ""
    return before + digits.zfill(width - len(before + after) if "0" in flags else 0) + after


def _calendar_field(moment: date, conversion: str) -> str:
    letter = conversion[1:]
    needs_zone = letter in ("z", "Z", "c")
    if letter in _STRFTIME and (getattr(moment, "tzinfo", None) or not needs_zone):
        return moment.strftime(_STRFTIME[letter])
    time = moment if isinstance(moment, datetime) else datetime.combine(moment, datetime.min.time())
    fields: dict[str, object] = {
        "C": f"{time.year // 100:02}",
        "e": time.day,
        "k": time.hour,
        "l": time.hour % 12 or 12,
        "p": "am" if time.hour < 12 else "pm",
        "L": f"{time.microsecond // 1000:03}",
        "N": f"{time.microsecond:06}000",
    }
    if time.tzinfo:
        seconds = int(time.replace(microsecond=0).timestamp())
        fields |= {"s": seconds, "Q": seconds * 1000 + time.microsecond // 1000}
    if letter not in fields:
        raise Unsupported(f"the printf conversion %{conversion}")
    return str(fields[letter])
