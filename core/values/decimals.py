"""Decimals as unscaled Int128 values, called units, on which arithmetic is exact."""

from __future__ import annotations

from functools import lru_cache

import polars as pl

from warre.core.types.data_types import DecimalType, polars_type


class FromUnits(pl.Expr):
    """A decimal expression that remembers the unscaled integers that it was made from.

    Polars checks every value when it makes a decimal. A chain of arithmetic works on `units`
    instead, so only its last step is checked. `largest` bounds the units, and may be far less than
    the type allows.
    """

    units: pl.Expr
    largest: int

    @classmethod
    def of(cls, decimal: pl.Expr, units: pl.Expr, largest: int) -> FromUnits:
        made = cls()
        made._pyexpr, made.units, made.largest = decimal._pyexpr, units, largest
        return made

    def to_physical(self) -> pl.Expr:
        return self.units


@lru_cache(maxsize=256)
def wide(number: int) -> pl.Expr:
    return pl.lit(number, pl.Int128)


def largest_units(data_type: DecimalType) -> int:
    return int(10**data_type.precision) - 1


def largest_in(value: pl.Expr, data_type: DecimalType) -> int:
    return value.largest if isinstance(value, FromUnits) else largest_units(data_type)


def from_units(units: pl.Expr, data_type: DecimalType, largest: int | None = None) -> pl.Expr:
    """The decimal with these unscaled values, which must fit the type."""
    decimal = units.reinterpret(dtype=polars_type(data_type))
    return FromUnits.of(decimal, units, largest or largest_units(data_type))


def null_beyond(units: pl.Expr, limit: int) -> pl.Expr:
    return pl.when(units.is_between(wide(-limit), wide(limit))).then(units)


def shifted(units: pl.Expr, digits: int) -> pl.Expr:
    """Multiply by a power of ten; a negative one rounds half away from zero."""
    if digits == 0:
        return units
    return units * wide(10**digits) if digits > 0 else divide_half_up(units, wide(10**-digits))


def divide_half_up(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    """The quotient rounded half away from zero, or NULL for a divisor of zero."""
    return (dividend + dividend.sign() * (divisor.abs() // 2)).truncdiv(divisor)


def rescale(value: pl.Expr, source: DecimalType, target: DecimalType) -> pl.Expr:
    """Rounds half up, and gives NULL for a value that is too large."""
    if target.scale >= source.scale:
        return value.cast(polars_type(target), strict=False)
    units = shifted(value.to_physical(), target.scale - source.scale)
    rounded = from_units(units, DecimalType(source.precision, target.scale))
    return rounded.cast(polars_type(target), strict=False)


def without_trailing_zeros(decimals: pl.Series, data_type: DecimalType) -> pl.DataFrame:
    """The `units` and `scale` of each value, with no zero at the end of its fraction."""
    width = pl.Int64 if data_type.precision <= 18 else pl.Int128
    rows = pl.DataFrame({"units": decimals.to_physical().cast(width)})
    rows = rows.with_columns(scale=data_type.scale)
    units, scale = pl.col("units"), pl.col("scale")
    for bit in reversed(range(data_type.scale.bit_length())):
        zeros = 2**bit
        power = pl.lit(10**zeros, width)
        shorter = pl.when((units % power == 0) & (scale >= zeros))
        rows = rows.with_columns(
            units=shorter.then(units // power).otherwise(units),
            scale=shorter.then(scale - zeros).otherwise(scale),
        )
    return rows
