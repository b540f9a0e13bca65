"""Floats and doubles as Java prints them: `1.5`, `1.0E7`, `1.0E-4`, `Infinity`."""

from __future__ import annotations

import math
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended

_SPECIAL = {"inf": "Infinity", "5e-324": "4.9E-324", "1e-45": "1.4E-45"}


def float_text(value: pl.Expr) -> pl.Expr:
    return over_batches(_print, [value], pl.String())


def _print(numbers: pl.Series) -> pl.Series:
    size = numbers.abs()
    has_exponent = ((size >= 1e7) & size.is_not_nan()) | ((size < 1e-3) & (size > 0))
    scientific = partial(_scientific, is_single=numbers.dtype == pl.Float32)
    return amended(numbers.cast(pl.String), has_exponent, numbers, scientific)


def _scientific(number: pl.Expr, is_single: bool) -> pl.Expr:
    size, text, digits = number.abs(), pl.field("text"), pl.field("digits")
    shortest = pl.coalesce(_whole_digits(size, 24 if is_single else 53), size.cast(pl.String))
    special = text.replace_strict(_SPECIAL, default=None)
    if not is_single:
        special = pl.when(text != "1e-45").then(special)
    mantissa = text.str.split_exact("e", 1).struct[0]
    exponent = text.str.split_exact("e", 1).struct[1].cast(pl.Int32).fill_null(0)
    unpointed = mantissa.str.replace(".", "", literal=True)
    point = mantissa.str.find(".", literal=True).fill_null(mantissa.str.len_bytes())
    zeros = unpointed.str.len_bytes() - unpointed.str.strip_chars_start("0").str.len_bytes()
    printed = pl.format(
        "{}.{}E{}", digits.str.head(1), digits.str.slice(1).str.pad_end(1, "0"), pl.field("power")
    )
    unsigned = (
        pl.struct(text=shortest)
        .struct.with_fields(
            digits=unpointed.str.strip_chars("0"), power=exponent + point - zeros - 1
        )
        .struct.with_fields(text=pl.coalesce(special, printed))
        .struct.field("text")
    )
    return pl.when(number < 0).then(pl.lit("-")).otherwise(pl.lit("")) + unsigned


def _whole_digits(size: pl.Expr, significant_bits: int) -> pl.Expr:
    """Java 8 prints a whole number that fits a long with more digits than the shortest form."""
    whole = pl.when(size >= 2.0**significant_bits).then(size).cast(pl.Int64, strict=False)
    spare_bits = 62 - significant_bits - whole.bitwise_leading_zeros().cast(pl.Int64)
    spare_digits = (spare_bits.clip(0) * math.log10(2)).cast(pl.Int64)
    unit = pl.lit(10, pl.Int64).pow(spare_digits)
    return ((whole + unit // 2) // unit * unit).cast(pl.String)
