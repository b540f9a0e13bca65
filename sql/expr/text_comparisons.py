"""Compares text exactly with a boolean or a long number, where Hive casts both sides to DOUBLE."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.types.coercion import as_decimal, is_exact
from warre.core.types.data_types import (
    BOOLEAN,
    DOUBLE,
    MAX_PRECISION,
    STRING,
    VOID,
    DataType,
    DecimalType,
    is_text,
    polars_type,
)
from warre.core.values.casts import TRUTH_WORDS, cast, literal
from warre.sql.expr.nodes import Call, Expr, Literal
from warre.udfs.binding import Scalar

COMPARISONS = ("=", "==", "<>", "!=", "<=>", "<", "<=", ">", ">=", "in")
_DOUBLE_DIGITS = 15


def with_text_as_boolean(
    operands: Sequence[Expr], cast_to: Callable[[Expr, DataType], Expr]
) -> Sequence[Expr]:
    """Text that is compared with a boolean is cast to one.

    A constant that spells no boolean is left as it is, so that it gets an error later.
    """
    if {each.type for each in operands if not is_text(each.type)} - {VOID} != {BOOLEAN}:
        return operands
    return [each if _is_other_text(each) else cast_to(each, BOOLEAN) for each in operands]


def _is_other_text(operand: Expr) -> bool:
    text = operand.value if isinstance(operand, Literal) else None
    return isinstance(text, str) and text.strip().lower() not in TRUTH_WORDS


def with_exact_text(operands: Sequence[Expr]) -> list[Expr] | None:
    """The operands with their text as decimals, if a DOUBLE would round a number among them."""
    numbers = [each for each in operands if not is_text(each.type) and each.type is not VOID]
    if not all(is_exact(each.type) for each in numbers) or not any(map(_is_long, numbers)):
        return None
    types = [as_decimal(number.type) for number in numbers]
    # With a spare digit, text that is clamped to the type's range equals none of the numbers.
    whole_digits = max(each.precision - each.scale for each in types) + 1
    scale = max(MAX_PRECISION - whole_digits, *(each.scale for each in types))
    target = DecimalType(MAX_PRECISION, scale)
    reading = Scalar((STRING,), target, partial(_nearest_decimal, target=target))
    return [
        Call("exact_number", (each,), target, reading) if is_text(each.type) else each
        for each in operands
    ]


def _is_long(number: Expr) -> bool:
    if isinstance(number, Literal):
        return len(Decimal(number.value or 0).as_tuple().digits) > _DOUBLE_DIGITS
    return as_decimal(number.type).precision > _DOUBLE_DIGITS


def _nearest_decimal(text: pl.Expr, target: DecimalType) -> pl.Expr:
    """A number beyond the type's range becomes the end of that range, so it still compares."""
    largest = literal(Decimal((0, (9,) * target.precision, -target.scale)), target)

    def by_double(text: pl.Expr) -> pl.Expr:
        rough = cast(text, STRING, DOUBLE)
        end = pl.when(rough > 0).then(largest).when(rough < 0).then(-largest)
        return pl.coalesce(cast(rough, DOUBLE, target), end)

    def kernel(text: pl.Series) -> pl.Series:
        numbers = pl.select(cast(pl.lit(text), STRING, target)).to_series()
        return amended(numbers, numbers.is_null() & text.is_not_null(), text, by_double)

    return over_batches(kernel, [text], polars_type(target))
