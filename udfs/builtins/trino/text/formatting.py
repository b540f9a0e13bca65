"""Numbers and other values as text for people, and back."""

from __future__ import annotations

import re
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl

from warre.core.frames.batch_kernels import over_values
from warre.core.java.decimal_format import DecimalFormat
from warre.core.java.formatter import Operand, java_format
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    FLOATS,
    INTEGERS,
    MAX_PRECISION,
    STRING,
    DataType,
    DecimalType,
)
from warre.core.values.text_forms import plain_text
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.operators.nulls import raise_error
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, NUMBER, PRIMITIVE, STRICT_TEXT, parameters

_COUNT_UNITS = ("", "K", "M", "B", "T", "Q")
_SIZE_UNITS = ("B", "kB", "MB", "GB", "TB", "PB", "EB", "ZB", "YB")
_SIZE = re.compile(rf"([0-9]{{1,99}}(?:\.[0-9]{{1,99}})?)({'|'.join(_SIZE_UNITS)})")


@scalar("format", "format(template, value, ...)", Example("format('%s:%,d', 'a', 1200)", "a:1,200"))
def format_values(call: Invocation) -> Scalar:
    """The values printed by a template, as in Java's `String.format`."""
    types = parameters(call, STRICT_TEXT, PRIMITIVE, rest=PRIMITIVE)
    count = len(types) - 1

    def print_row(template: str | None, *row: Any) -> str | None:
        operands = list(map(_operand, row[:count], row[count:], types[1:]))
        return None if template is None else java_format(template, operands)

    def text(value: pl.Expr, given: DataType) -> pl.Expr:
        is_javas = given in (*FLOATS, BOOLEAN)
        return plain_text(value, given) if is_javas else call.cast(value, given, STRING)

    def lower(template: pl.Expr, *values: pl.Expr) -> pl.Expr:
        columns = [template, *values, *map(text, values, types[1:])]
        return over_values(print_row, columns, pl.String(), takes_nulls=True)

    return Scalar(types, STRING, lower, may_fail=True)


def _operand(value: Any, text: str | None, given: DataType) -> Operand:
    if isinstance(value, datetime) and not value.tzinfo:  # as Java's LocalDateTime prints
        text = re.sub(r"(:00)?\.000000$|000$", "", value.isoformat(timespec="microseconds"))
    return Operand(value, text, 32 if given is FLOAT else 64)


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
