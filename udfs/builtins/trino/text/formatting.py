"""Numbers and other values as text for people, and back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from warre.core.frames.batch_kernels import over_values
from warre.core.java.column_formats import printf_columns
from warre.core.java.decimal_format import DecimalFormat
from warre.core.java.formatter import Operand, java_format
from warre.core.types.data_types import (
    BIGINT,
    DOUBLE,
    FLOAT,
    FLOATS,
    INSTANT,
    INTEGERS,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
)
from warre.core.types.trino_types import ZONED
from warre.core.values.text_forms import plain_text
from warre.core.values.trino.zoned_times import key_of, utc_of, zone_of_key, zone_text
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.operators.nulls import raise_error
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.specializing import in_python
from warre.udfs.kernels.trino.casts import text_of
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, NUMBER, PRIMITIVE, STRICT_TEXT, Parameter, parameters

_PRINTABLE = Parameter("primitive", lambda t: ZONED if t is INSTANT else PRIMITIVE.choose(t))
_COUNT_UNITS = ("", "K", "M", "B", "T", "Q")
_SIZE_UNITS = ("B", "kB", "MB", "GB", "TB", "PB", "EB", "ZB", "YB")
_SIZE = re.compile(rf"([0-9]{{1,99}}(?:\.[0-9]{{1,99}})?)({'|'.join(_SIZE_UNITS)})")


@scalar("format", "format(template, value, ...)", Example("format('%s:%,d', 'a', 1200)", "a:1,200"))
def format_values(call: Invocation) -> Scalar:
    """The values printed by a template, as in Java's `String.format`."""
    types = parameters(call, STRICT_TEXT, _PRINTABLE, rest=_PRINTABLE)
    given, count = types[1:], len(types) - 1
    constant = call.arguments[0].constant(STRING) if call.arguments[0].constant else None

    def print_row(template: str | None, *row: Any) -> str | None:
        operands = list(map(_operand, row[:count], row[count:], given))
        return None if template is None else java_format(template, operands)

    def text(value: pl.Expr, source: DataType) -> pl.Expr:
        return plain_text(value, source) if source in FLOATS else text_of(value, source, call.zone)

    def usual_text(value: pl.Expr, source: DataType) -> pl.Expr | None:
        return None if source in (TIMESTAMP, ZONED) else text(value, source)

    def by_columns(values: Sequence[pl.Expr]) -> pl.Expr | None:
        return None if constant is None else printf_columns(constant, values, given, usual_text)

    def lower(template: pl.Expr, *values: pl.Expr) -> pl.Expr:
        if (usual := by_columns(values)) is not None:
            return usual
        texts = list(map(text, values, given))
        known = (
            pl.struct(utc=utc_of(value), key=key_of(value)) if source == ZONED else value
            for value, source in zip(values, given, strict=True)
        )
        return over_values(print_row, [template, *known, *texts], pl.String(), takes_nulls=True)

    return Scalar(types, STRING, lower, may_fail=by_columns([pl.first()] * count) is None)


def _operand(value: Any, text: str | None, given: DataType) -> Operand:
    if text is not None and given == ZONED:
        zone = zone_of_key(value["key"])
        own = ZoneInfo(zone) if isinstance(zone, str) else timezone(zone, zone_text(zone))
        time = value["utc"].replace(tzinfo=UTC).astimezone(own)
        offset = time.isoformat()[-6:].replace("+00:00", "Z")
        name = "" if zone_text(zone) == offset else f"[{zone_text(zone)}]"
        return Operand(time, _clock_text(time) + offset + name)
    if text is not None and given is TIMESTAMP:
        return Operand(value, _clock_text(value))
    return Operand(None if text is None else value, text, 32 if given is FLOAT else 64)


def _clock_text(time: datetime) -> str:
    """As Java's LocalDateTime prints."""
    clock = time.replace(tzinfo=None).isoformat(timespec="microseconds")
    return re.sub(r"(:00)?\.000000$|000$", "", clock)


@scalar("format_number", "format_number(number)", Example("format_number(123456)", "123K"))
def format_number(call: Invocation) -> Scalar:
    """The number's whole part to three digits, with K, M, B, T or Q for the powers of 1,000."""
    (given,) = parameters(call, NUMBER)
    formats = [DecimalFormat.parse(pattern) for pattern in ("#.##", "#.#", "#")]

    def shortened(number: float) -> str:
        whole = int(max(min(number, 2**63 - 1), -(2**63))) if number == number else 0
        size, power = float(whole), 0
        while abs(size) >= 1000 and power < len(_COUNT_UNITS) - 1:
            size, power = size / 1000, power + 1
        return formats[(size >= 10) + (size >= 100)].format(size) + _COUNT_UNITS[power]

    return in_python((BIGINT if given in INTEGERS else DOUBLE,), STRING, shortened)


@scalar(
    "parse_data_size parse_presto_data_size",
    "parse_data_size(string)",
    Example("parse_data_size('1.5kB')", "1536"),
)
def parse_data_size(call: Invocation) -> Scalar:
    """The bytes in a size such as `2.3MB`. The units, from B to YB, are powers of 1,024."""

    def size(text: str) -> Decimal | None:
        if not (found := _SIZE.fullmatch(text)):
            return None
        count = int(Fraction(found[1]) * 1024 ** _SIZE_UNITS.index(found[2]))
        return Decimal(count) if count < 10**MAX_PRECISION else None

    bound = in_python(parameters(call, STRICT_TEXT), DecimalType(MAX_PRECISION, 0), size)
    return requiring(call, bound, f"a number and then one of {', '.join(_SIZE_UNITS)}")


@scalar("fail", "fail([code, ]message)", Example("if(true, 1, fail('no'))", "1"))
def fail(call: Invocation) -> Scalar:
    """Fails the query with the message."""
    types = parameters(call, *[LONG] * (len(call.types) > 1), STRICT_TEXT)
    raising = raise_error(with_types(call, STRING))
    return Scalar(types, raising.result, lambda *given: raising.lower(given[-1]), may_fail=True)
