"""The bits of integers, and their digits in other bases."""

from __future__ import annotations

import operator
import string
from collections.abc import Callable
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_groups
from warre.core.types.data_types import BIGINT, INTEGERS, STRING, DataType, polars_type
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.numeric.bits import unsigned_digits
from warre.udfs.kernels.adapting import requiring
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import INTEGER, LONG, STRICT_TEXT, parameters

_DIGITS = string.digits + string.ascii_lowercase
_BASES = range(2, len(_DIGITS) + 1)
_WIDTHS: dict[DataType, int] = dict(zip(INTEGERS, (8, 16, 32, 64), strict=True))


@scalar("bitwise_and", "bitwise_and(a, b)", Example("bitwise_and(6, 3)", "2"))
def bitwise_and(call: Invocation) -> Scalar:
    """The bits that are set in both integers."""
    return Scalar(parameters(call, LONG, LONG), BIGINT, operator.and_, plain=True)


@scalar("bitwise_or", "bitwise_or(a, b)", Example("bitwise_or(6, 3)", "7"))
def bitwise_or(call: Invocation) -> Scalar:
    """The bits that are set in either integer."""
    return Scalar(parameters(call, LONG, LONG), BIGINT, operator.or_, plain=True)


@scalar("bitwise_xor", "bitwise_xor(a, b)", Example("bitwise_xor(6, 3)", "5"))
def bitwise_xor(call: Invocation) -> Scalar:
    """The bits that are set in just one of the integers."""
    return Scalar(parameters(call, LONG, LONG), BIGINT, operator.xor, plain=True)


@scalar("bitwise_not", "bitwise_not(x)", Example("bitwise_not(6)", "-7"))
def bitwise_not(call: Invocation) -> Scalar:
    """The integer with each bit flipped."""
    return Scalar(parameters(call, LONG), BIGINT, operator.invert, plain=True)


@scalar("bit_count", "bit_count(x, bits)", Example("bit_count(-7, 8)", "6"))
def bit_count(call: Invocation) -> Scalar:
    """The number of bits that are set in `x`, as an integer of so many bits."""

    def lower(x: pl.Expr, bits: pl.Expr) -> pl.Expr:
        half = _power_of_two(bits - 1)
        fits = bits.is_between(2, 64) & x.cast(pl.Int128).is_between(0 - half, half - 1)
        ones = x.bitwise_count_ones().cast(pl.Int64) - pl.when(x < 0).then(64 - bits).otherwise(0)
        return pl.when(fits).then(ones)

    bound = Scalar(parameters(call, LONG, LONG), BIGINT, lower)
    return requiring(call, bound, "from 2 to 64 bits, and a number that fits them")


@scalar("bitwise_left_shift", "bitwise_left_shift(x, n)", Example("bitwise_left_shift(1, 4)", "16"))
def left_shift(call: Invocation) -> Scalar:
    """The integer with its bits moved left."""
    return _shift(call, lambda x, factor, _: x * factor)


@scalar(
    "bitwise_right_shift", "bitwise_right_shift(x, n)", Example("bitwise_right_shift(-8, 28)", "15")
)
def right_shift(call: Invocation) -> Scalar:
    """The integer with its bits moved right, and zeros moved in."""
    return _shift(call, lambda x, factor, width: x % pl.lit(2**width, pl.Int128) // factor)


@scalar(
    "bitwise_right_shift_arithmetic",
    "bitwise_right_shift_arithmetic(x, n)",
    Example("bitwise_right_shift_arithmetic(-8, 1)", "-4"),
)
def arithmetic_right_shift(call: Invocation) -> Scalar:
    """The integer with its bits moved right, keeping its sign."""
    return _shift(call, lambda x, factor, _: x // factor)


def _shift(call: Invocation, move: Callable[[pl.Expr, pl.Expr, int], pl.Expr]) -> Scalar:
    """A count of 64 or more moves every bit out. A negative one wraps around, as in Java."""
    given, _ = types = parameters(call, INTEGER, LONG)

    def lower(x: pl.Expr, count: pl.Expr) -> pl.Expr:
        factor = _power_of_two(pl.when(count < 0).then(count % 64).otherwise(count))
        moved = move(x.cast(pl.Int128), factor, _WIDTHS[given])
        return moved.cast(polars_type(given), wrap_numerical=True)

    return Scalar(types, given, lower)


def _power_of_two(exponent: pl.Expr) -> pl.Expr:
    return pl.lit(2, pl.Int128).pow(exponent.clip(0, 64).cast(pl.UInt32))


@scalar("to_base", "to_base(x, base)", Example("to_base(-255, 16)", "-ff"))
def to_base(call: Invocation) -> Scalar:
    """The integer's digits in a base from 2 to 36."""

    def digits(number: pl.Expr, base: int) -> pl.Expr:
        if base not in _BASES:
            return pl.lit(None, pl.String)
        size = number.cast(pl.Int128).abs()
        unsigned = over_batches(partial(unsigned_digits, base), [size], pl.String())
        sign = pl.when(number < 0).then(pl.lit("-")).otherwise(pl.lit(""))
        return sign + unsigned.str.to_lowercase()

    def lower(number: pl.Expr, base: pl.Expr) -> pl.Expr:
        return over_groups(digits, [1], [number, base], pl.String())

    return requiring(
        call, Scalar(parameters(call, LONG, LONG), STRING, lower), "a base from 2 to 36"
    )


@scalar("from_base", "from_base(digits, base)", Example("from_base('ff', 16)", "255"))
def from_base(call: Invocation) -> Scalar:
    """The integer that has these digits in a base from 2 to 36."""

    def number(text: str, base: int) -> int | None:
        digits = text[text.startswith(("+", "-")) :].lower()
        significant = digits.lstrip("0") or "0"
        if base not in _BASES or not digits or digits.strip(_DIGITS[:base]) or significant[64:]:
            return None
        value = int(significant, base) * (-1 if text[0] == "-" else 1)
        return value if -(2**63) <= value < 2**63 else None

    bound = in_python(parameters(call, STRICT_TEXT, LONG), BIGINT, number)
    return requiring(call, bound, "a base from 2 to 36, and the digits of a BIGINT in it")
