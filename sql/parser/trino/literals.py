"""The type and value of Trino's literals, where they are not Hive's."""

from __future__ import annotations

import re
from decimal import Decimal

import polars as pl

from warre.core.errors import ParseError
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    DOUBLE,
    INT,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
)
from warre.core.types.trino_types import ZONED
from warre.core.values.trino.time_text import TIME_TEXT, read_clock, read_zoned
from warre.sql.expr.nodes import Literal
from warre.sql.expr.trino.precision import TimeLiteral
from warre.sql.parser.grammar import literals as hive_literals

_DECIMAL = re.compile(r"[+-]?(?=\.?[0-9])0*([0-9]*)(?:\.([0-9]*))?")
_DOUBLE = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+")


def number(text: str) -> Literal:
    if text.removeprefix("-").isdecimal() and len(text) < 100 and -(2**63) <= int(text) < 2**63:
        return Literal(int(text), INT if -(2**31) <= int(text) < 2**31 else BIGINT)
    return Literal(float(text), DOUBLE) if _DOUBLE.fullmatch(text) else decimal(text)


def decimal(text: str) -> Literal:
    """Every digit after the point counts: 1.50 is a decimal(3,2)."""
    found = _DECIMAL.fullmatch(text.strip())
    if not found:
        raise ParseError(f"{text[:50]} is not a number")
    scale = len(found[2] or "")
    if len(found[1]) + scale > MAX_PRECISION:
        raise ParseError(f"a decimal has at most {MAX_PRECISION} digits; for a double, add e0")
    value = Decimal(found[0])
    return Literal(value or abs(value), DecimalType(len(found[1]) + scale or 1, scale))


def timestamp(text: str) -> Literal:
    found = re.search(TIME_TEXT, text)
    if found:
        data_type: DataType = ZONED if found["zone"] else TIMESTAMP
        source = pl.lit(text)
        read = read_zoned(source, "UTC") if found["zone"] else read_clock(source)
        if (value := pl.select(read).item()) is not None:
            return TimeLiteral(value, data_type, len(found["fraction"] or ""))
    example = "'2024-12-31 23:59:59.5' or '2024-12-31 23:59 Europe/Paris'"
    raise ParseError(f"{text!r} is not a timestamp; write one such as {example}")


def binary(digits: str) -> Literal:
    try:
        return Literal(bytes.fromhex("".join(digits.split())), BINARY)
    except ValueError:
        raise ParseError("a binary literal needs pairs of hexadecimal digits") from None


def unicode_string(text: str, escape: str) -> Literal:
    r"""The text of U&'...', in which \00e9 and \+01F600 are code points."""
    if len(escape) != 1:
        raise ParseError("UESCAPE needs one character")
    mark = re.escape(escape)

    def character(found: re.Match[str]) -> str:
        if found[1] == escape:
            return escape
        point = int(found[1], 16) if found[1] else -1
        if not 0 <= point <= 0x10FFFF or 0xD800 <= point <= 0xDFFF:
            raise ParseError(f"{text!r} has an escape that is no Unicode character")
        return chr(point)

    pattern = rf"{mark}({mark}|[0-9a-fA-F]{{4}}|\+[0-9a-fA-F]{{6}})?"
    return Literal(re.sub(pattern, character, text), STRING)


def interval(text: str, unit: str) -> Literal:
    """The smaller units of a span may be left out, as in INTERVAL '12' DAY TO SECOND."""
    if unit == "year to month":
        return hive_literals.interval(text if "-" in text[1:] else f"{text}-0", unit)
    units = "d h m s" if unit == "day to second" else hive_literals.SHORT_SPANS.get(unit)
    if units is None:
        return hive_literals.interval(text, unit)
    sign = "-" if text.startswith("-") else ""
    amounts = re.split("[ :]", text.removeprefix(sign or "+"))
    if len(amounts) > len(units.split()) or not all(each[:1].isdecimal() for each in amounts):
        raise ParseError(f"{text!r} is not an interval of {unit.upper()}")
    pairs = zip(amounts, units.split(), strict=False)
    return hive_literals.spelt_interval(" ".join(f"{sign}{n} {name}" for n, name in pairs))
