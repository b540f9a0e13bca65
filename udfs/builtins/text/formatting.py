"""Printing values by a template."""

from __future__ import annotations

import re
from typing import Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.java.column_formats import format_numbers, printf_columns
from warre.core.java.decimal_format import DecimalFormat
from warre.core.java.formatter import Operand, java_format
from warre.core.types.data_types import (
    FLOATS,
    INSTANT,
    INTEGERS,
    STRING,
    TIMESTAMP,
    VOID,
    DataType,
    is_numeric,
)
from warre.core.values.text_forms import plain_text
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import check_text, checks_text
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import PRIMITIVE, STRICT_TEXT, WHOLE, Parameter, kept, parameters

_BITS: dict[DataType, int] = dict(zip((*INTEGERS, *FLOATS), (8, 16, 32, 64, 32, 64), strict=True))
_MOST_PLACES = 340  # all that Java prints


def _takes_values(template: str) -> str | None:
    return None if "%" in template else "it has no place for a value, such as %s, %d or %.2f"


def _number_pattern(pattern: str) -> str | None:
    unquoted = re.sub("'[^']*'", "", pattern)
    is_sound = re.search("[#0]", unquoted) and not re.search("%[-,.0-9]*[dfs]|[1-9{]", unquoted)
    return None if is_sound else "give a number of places, or a pattern such as '#,##0.00'"


@scalar(
    "printf", "printf(format, value, ...)", Example("printf('%s:%05.1f', 'a', 2.25)", "a:002.3")
)
def printf(call: Invocation) -> Scalar:
    """The values printed by a format, as in Java's `String.format`."""
    printable = Parameter("primitive", lambda t: TIMESTAMP if t is INSTANT else PRIMITIVE.choose(t))
    types = parameters(call, STRICT_TEXT, rest=printable)
    if len(types) > 1:
        check_text(call, 0, _takes_values)
    bits = [_BITS.get(data_type, 0) for data_type in types[1:]]
    constant = call.arguments[0].constant(STRING) if call.arguments[0].constant else None

    def print_row(template: str | None, *row: Any) -> str | None:
        operands = list(map(Operand, row[: len(bits)], row[len(bits) :], bits))
        return None if template is None else java_format(template, operands)

    def lower(template: pl.Expr, *values: pl.Expr) -> pl.Expr:
        if (
            constant is not None
            and (usual := printf_columns(constant, values, types[1:])) is not None
        ):
            return usual
        texts = map(plain_text, values, types[1:])
        return over_values(print_row, [template, *values, *texts], pl.String(), takes_nulls=True)

    return Scalar(types, STRING, lower, may_fail=True)


@scalar(
    "format_number",
    "format_number(number, places | pattern)",
    Example("format_number(12332.123456, 2)", "12,332.12"),
)
@checks_text(1, _number_pattern)
def format_number(call: Invocation) -> Scalar:
    """The number with commas and so many places, or by a Java DecimalFormat pattern."""
    shape = Parameter("int or string", lambda t: WHOLE.choose(t) or STRICT_TEXT.choose(t))
    types = parameters(call, kept("number", is_numeric, VOID), shape)

    def lower(number: pl.Expr, places: int | str) -> pl.Expr:
        if isinstance(places, int) and places < 0:
            raise SemanticError(f"format_number needs 0 or more places, not {places}")
        pattern = places if isinstance(places, str) else "#,##0." + "0" * min(places, _MOST_PLACES)
        return format_numbers(DecimalFormat.parse(pattern), number)

    return specialized(call, types, STRING, lower, on=[1])
