"""The usual cases of Java's formatters, for whole columns. Each gives the same text as they do."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_values
from warre.core.frames.fast_paths import amended
from warre.core.java.decimal_format import DecimalFormat
from warre.core.java.formatter import SPECIFIER, Operand, java_format
from warre.core.types.data_types import BINARY, FLOATS, INTEGERS, DataType, DecimalType
from warre.core.values.text_forms import plain_text

TextOf = Callable[[pl.Expr, DataType], pl.Expr | None]
"""What `%s` prints for a value, or None if only Python can tell."""

_SIGNS = ("", ""), ("-", "")
_MOST_PLACES = 15
_DOUBT = 1e-15  # the most by which a number is out, relatively, as a scaled double
_USUAL = re.compile(
    r"%(?P<flag>[-0,]?)(?P<width>[1-9][0-9]?)?(?:\.(?P<places>[0-9]))?(?P<kind>[sdf])"
)


def _java_text(value: pl.Expr, data_type: DataType) -> pl.Expr | None:
    return None if data_type is BINARY else plain_text(value, data_type)


def printf_columns(
    template: str,
    values: Sequence[pl.Expr],
    types: Sequence[DataType],
    text_of: TextOf = _java_text,
) -> pl.Expr | None:
    """None unless each specifier is a usual one that suits the next value."""
    operands, pieces, end = zip(values, types, strict=True), [], 0
    for found in SPECIFIER.finditer(template):
        if found[0] == "%%":
            piece: pl.Expr | None = pl.lit("%")
        else:
            usual, operand = _USUAL.fullmatch(found[0]), next(operands, None)
            piece = _converted(usual, *operand, text_of) if usual and operand else None
        if piece is None:
            return None
        pieces += [pl.lit(template[end : found.start()]), piece]
        end = found.end()
    return pl.concat_str(*pieces, pl.lit(template[end:]))


def format_numbers(pattern: DecimalFormat, number: pl.Expr) -> pl.Expr:
    least, places = pattern.fraction_digits
    if (
        (pattern.whole_digits[0], pattern.exponent_digits, pattern.multiplier) != (1, 0, 1)
        or not least == places <= _MOST_PLACES
        or pattern.group_size not in (0, 3)
    ):
        return over_values(pattern.format, [number], pl.String())
    affixes = pattern.positive, pattern.negative
    kernel = partial(_fixed_point, places, bool(pattern.group_size), affixes, pattern.format)
    return over_batches(kernel, [number], pl.String())


def _converted(
    usual: re.Match[str], value: pl.Expr, data_type: DataType, text_of: TextOf
) -> pl.Expr | None:
    flag, width, places = usual["flag"], int(usual["width"] or 0), usual["places"]
    is_real = data_type in FLOATS or isinstance(data_type, DecimalType)
    match usual["kind"]:
        case "s" if places is None and (own := text_of(value, data_type)) is not None:
            text = own
        case "d" if places is None and data_type in INTEGERS and flag != ",":
            text = value.cast(pl.String).str.zfill(width if flag == "0" else 0)
        case "d" if places is None and data_type in INTEGERS:
            kernel = partial(_fixed_point, 0, True, _SIGNS, partial(_printed, "%,d"))
            text = over_batches(kernel, [value], pl.String())
        case "f" if is_real:
            bare, digits = f"%{flag.strip('0')}.{places or 6}f", int(places or 6)
            kernel = partial(_fixed_point, digits, flag == ",", _SIGNS, partial(_printed, bare))
            text = over_batches(kernel, [value], pl.String())
            if flag == "0":
                text = text.str.zfill(value.cast(pl.Float64).is_finite().cast(pl.UInt32) * width)
        case _:
            return None
    text = text.fill_null("null"[: int(places or 4)])
    return text.str.pad_end(width) if flag == "-" else text.str.pad_start(width) if width else text


def _printed(specifier: str, number: object) -> str:
    return java_format(specifier, [Operand(number, None)])


def _fixed_point(
    places: int,
    has_commas: bool,
    affixes: Sequence[tuple[str, str]],
    exactly: Callable[[Any], str],
    numbers: pl.Series,
) -> pl.Series:
    """Numbers near a tie, and those too large for a double to tell, are printed `exactly`."""
    import numpy as np

    doubles = numbers.cast(pl.Float64).to_numpy()
    with np.errstate(all="ignore"):
        scaled = np.abs(doubles) * 10.0**places
        is_sure = np.abs(scaled - np.floor(scaled) - 0.5) > scaled * _DOUBT
    units = pl.Series(np.where(is_sure, np.rint(scaled), 0).astype(np.int64))
    whole = (units // 10**places).cast(pl.String)
    pieces = [_with_commas(whole) if has_commas else pl.lit(whole)]
    if places:
        fraction = pl.lit(units % 10**places + 10**places).cast(pl.String).str.slice(1)
        pieces += [pl.lit("."), fraction]
    signs = pl.Series(np.signbit(doubles).view(np.uint8))
    before, after = (pl.lit(pl.Series(texts).gather(signs)) for texts in zip(*affixes, strict=True))
    texts = pl.select(pl.concat_str(before, *pieces, after)).to_series()
    return amended(
        texts, pl.Series(~is_sure), numbers, lambda rest: over_values(exactly, [rest], pl.String())
    )


def _with_commas(digits: pl.Series) -> pl.Expr:
    width = -(-cast(int, digits.str.len_bytes().max()) // 3) * 3
    padded = pl.lit(digits.str.pad_start(width))
    groups = (padded.str.slice(at, 3) for at in range(0, width, 3))
    return pl.concat_str(groups, separator=",").str.strip_chars_start(" ,")
