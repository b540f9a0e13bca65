"""Shifts, and numbers written in other bases."""

from __future__ import annotations

import string
from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import product

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import BIGINT, BINARY, INT, INTEGERS, STRING, polars_type
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_integer
from warre.udfs.kernels.lists import in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import INTEGER, LONG, PRIMITIVE, TEXT, WHOLE, parameters

_DIGITS = string.digits + string.ascii_uppercase
_BASES = range(2, len(_DIGITS) + 1)
_WORD = 2**64
_MOST_IN_A_TABLE = 1296


@scalar("shiftleft", "shiftleft(x, bits)", Example("shiftleft(1, 4)", "16"))
def shift_left(call: Invocation) -> Scalar:
    """The int or bigint with its bits moved left."""
    return _shift(call, lambda x, factor, _: x * factor)


@scalar("shiftright", "shiftright(x, bits)", Example("shiftright(-8, 1)", "-4"))
def shift_right(call: Invocation) -> Scalar:
    """The int or bigint with its bits moved right, keeping its sign."""
    return _shift(call, lambda x, factor, _: x // factor)


@scalar(
    "shiftrightunsigned", "shiftrightunsigned(x, bits)", Example("shiftrightunsigned(-8, 28)", "15")
)
def shift_right_unsigned(call: Invocation) -> Scalar:
    """The int or bigint with its bits moved right, and zeros moved in."""
    return _shift(call, lambda x, factor, width: x % pl.lit(2**width, pl.Int128) // factor)


@scalar("bin", "bin(n)", Example("bin(13)", "1101"))
def binary_digits(call: Invocation) -> Scalar:
    """A bigint in base 2, in two's complement."""
    return in_batches(parameters(call, LONG), STRING, partial(unsigned_digits, 2))


@scalar("hex", "hex(x)", Example("hex(255)", "FF"))
def hexadecimal(call: Invocation) -> Scalar:
    """An integer, or the bytes of a string or binary, in hexadecimal."""
    (given,) = parameters(call, PRIMITIVE)
    if given in INTEGERS:
        return in_batches((BIGINT,), STRING, partial(unsigned_digits, 16))
    return Scalar(
        (BINARY if given is BINARY else STRING,),
        STRING,
        lambda value: value.cast(pl.Binary).bin.encode("hex").str.to_uppercase(),
    )


@scalar("unhex", "unhex(text)", Example("unhex('4869')", "Hi"))
def from_hexadecimal(call: Invocation) -> Scalar:
    """The bytes that hexadecimal text stands for, or NULL if it is not such text."""

    def lower(text: pl.Expr) -> pl.Expr:
        even = pl.when(text.str.len_bytes() % 2 == 1).then("0" + text).otherwise(text)
        return even.str.decode("hex", strict=False)

    return Scalar(parameters(call, TEXT), BINARY, lower)


def _known_base(base: int) -> str | None:
    return None if base in _BASES else "a base is from 2 to 36"


@scalar("conv", "conv(number, from_base, to_base)", Example("conv('ff', 16, 2)", "11111111"))
@checks_integer(1, _known_base)
@checks_integer(2, lambda base: _known_base(abs(base)))
def convert_base(call: Invocation) -> Scalar:
    """A 64-bit number in another base, from 2 to 36: unsigned, unless `to_base` is negative."""
    given = parameters(call, TEXT, WHOLE, WHOLE)
    source, target = (base.constant and base.constant(INT) for base in call.arguments[1:])
    if (
        isinstance(source, int)
        and source in _BASES
        and isinstance(target, int)
        and target in _BASES
    ):
        kernel = partial(_converted, source=source, target=target)
        return Scalar(given, STRING, lambda text, *_: over_batches(kernel, [text], pl.String()))
    return Scalar(given, STRING, lambda *values: over_values(_convert, values, pl.String()))


def _shift(call: Invocation, move: Callable[[pl.Expr, pl.Expr, int], pl.Expr]) -> Scalar:
    given, _ = parameters(call, INTEGER, WHOLE)
    result, width = (BIGINT, 64) if given is BIGINT else (INT, 32)

    def lower(x: pl.Expr, bits: pl.Expr) -> pl.Expr:
        factor = pl.lit(2, pl.UInt64).pow((bits % width).cast(pl.UInt32)).cast(pl.Int128)
        return move(x.cast(pl.Int128), factor, width).cast(polars_type(result), wrap_numerical=True)

    return Scalar((result, INT), result, lower)


def unsigned_digits(base: int, numbers: pl.Series) -> pl.Series:
    """The 64 bits of each number in a base, in capitals. It looks up several digits at once."""
    rest = numbers.cast(pl.UInt64, wrap_numerical=True)
    if base == 10:
        return rest.cast(pl.String)
    runs = _runs_of_digits(base)
    pieces: list[pl.Expr] = []
    while not pieces or rest.max():
        higher = rest // len(runs)
        pieces.append(pl.lit(runs.gather(rest - higher * len(runs))))
        rest = higher
    digits = pl.concat_str(reversed(pieces)).str.strip_chars_start("0").str.pad_start(1, "0")
    return pl.select(digits).to_series()


@cache
def _runs_of_digits(base: int) -> pl.Series:
    """Every run of as many digits as fit a small table, in order."""
    length = len(_written(_MOST_IN_A_TABLE, base)) - 1
    return pl.Series(list(map("".join, product(_DIGITS[:base], repeat=length))))


def _converted(texts: pl.Series, source: int, target: int) -> pl.Series:
    def in_full(text: pl.Expr) -> pl.Expr:
        return over_values(lambda one: _convert(one, source, target), [text], pl.String())

    numbers = texts.str.to_integer(base=source, dtype=pl.UInt64, strict=False)
    doubtful = (numbers.is_null() & texts.is_not_null()) | texts.str.starts_with("+")
    return amended(unsigned_digits(target, numbers), doubtful, texts, in_full)


def _convert(text: str, source: int, target: int) -> str | None:
    """Reading stops at the first character that is no digit, and saturates at 64 bits."""
    if source not in _BASES or abs(target) not in _BASES or not text:
        return None
    is_negative = text.startswith("-")
    value = 0
    for character in text.removeprefix("-").upper():
        digit = _DIGITS.find(character, 0, source)
        if digit < 0:
            break
        value = min(value * source + digit, _WORD - 1)
    has_high_bit = value >= _WORD // 2
    if is_negative and target > 0:
        value = _WORD - 1 if has_high_bit else -value % _WORD
    elif has_high_bit and target < 0:
        value, is_negative = _WORD - value, True
    return ("-" if is_negative and target < 0 else "") + _written(value, abs(target))


def _written(value: int, base: int) -> str:
    higher, digit = divmod(value, base)
    return (_written(higher, base) if higher else "") + _DIGITS[digit]


@scalar(
    "grouping",
    "grouping(key, ...)",
    Example("grouping(x, y)", "1", "(SELECT 1 AS x, 2 AS y) t GROUP BY x, y GROUPING SETS (x)"),
)
def grouping(call: Invocation) -> Scalar:
    """One bit for each key of GROUP BY: 1 where the row's grouping set leaves the key out."""

    def lower(set_id: pl.Expr, *masks: pl.Expr) -> pl.Expr:
        bits = [((set_id & mask) != 0).cast(pl.Int64) for mask in masks]
        return reduce(lambda high, low: high * 2 + low, bits)

    # The analyzer passes GROUPING__ID, and in place of each key its bit in that.
    return Scalar(parameters(call, LONG, LONG, rest=LONG), BIGINT, lower)
