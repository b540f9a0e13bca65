"""Rounds doubles as the decimals that they print as, without printing them."""

from __future__ import annotations

import decimal
import math
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_batches, over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import DecimalType, polars_type
from warre.core.values.text_parsing import parse_decimal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_EXACT_POWERS = 22  # the greatest power of ten that a double holds exactly
_EXACT_SIZE = 1e14  # a whole number below it, and a half, print with all their digits
_DOUBLE_DIGITS = 400  # no double has a digit further from the point
_FEWEST_ROUNDED_BY_NUMPY, _FEWEST_CAST_BY_NUMPY = 32, 4096


def round_double(x: pl.Expr, places: int, mode: str) -> pl.Expr:
    """The mode is `decimal`'s ROUND_HALF_UP, ROUND_HALF_EVEN or ROUND_DOWN."""
    round_one = partial(_round_one, places=places, mode=mode)

    def kernel(numbers: pl.Series) -> pl.Series:
        if abs(places) > _EXACT_POWERS or len(numbers) < _FEWEST_ROUNDED_BY_NUMPY:
            return map_distinct(round_one, [numbers], pl.Float64())
        steps = _rounded_steps(numbers.to_numpy(), places, mode)
        rounded = pl.Series(_from_steps(steps, places) + 0.0)  # which leaves no -0.0
        return amended(
            rounded.set(numbers.is_null(), None) if numbers.has_nulls() else rounded,
            numbers.abs() >= _EXACT_SIZE / 10.0**places,
            numbers,
            lambda large: over_values(round_one, [large], pl.Float64()),
        )

    return over_batches(kernel, [x], pl.Float64())


def _round_one(x: float, places: int, mode: str) -> float:
    if not math.isfinite(x):
        return x
    step = decimal.Decimal(f"1e{-max(-_DOUBLE_DIGITS, min(places, _DOUBLE_DIGITS))}")
    context = decimal.Context(prec=2 * _DOUBLE_DIGITS, rounding=mode)
    return float(context.quantize(decimal.Decimal(repr(x)), step)) + 0.0


def _rounded_steps(x: NDArray[np.float64], places: int, mode: str) -> NDArray[np.float64]:
    """The whole number of steps of `10**-places`, which is right if it is below _EXACT_SIZE.

    A double prints as the halfway decimal exactly when it is the double nearest to that.
    """
    import numpy as np

    with np.errstate(all="ignore"):
        size = np.abs(x)
        steps: NDArray[np.float64] = size * 10.0**places
        if mode == decimal.ROUND_DOWN:
            np.rint(steps, out=steps)
            steps -= size < _from_steps(steps.copy(), places)
        else:
            halfway = _from_steps(np.floor(steps, out=steps) + 0.5, places)
            if mode == decimal.ROUND_HALF_EVEN:
                steps += (size > halfway) | ((size == halfway) & (steps % 2 == 1))
            else:
                steps += size >= halfway
    np.copysign(steps, x, out=steps)
    return steps


def _from_steps(steps: NDArray[np.float64], places: int) -> NDArray[np.float64]:
    """Turns the steps into the nearest doubles, in place."""
    import numpy as np

    with np.errstate(all="ignore"):
        (np.divide if places > 0 else np.multiply)(steps, 10.0 ** abs(places), out=steps)
    return steps


def float_as_decimal(number: pl.Expr, target: DecimalType) -> pl.Expr:
    """Rounds half up, and gives NULL for a number that is too large."""
    return over_batches(partial(_decimals, target), [number], polars_type(target))


def _decimals(target: DecimalType, numbers: pl.Series) -> pl.Series:
    def by_text(number: pl.Expr) -> pl.Expr:
        return parse_decimal(number.cast(pl.String), target)

    if len(numbers) < _FEWEST_CAST_BY_NUMPY or numbers.dtype == pl.Float32:
        return numbers.to_frame().select(by_text(pl.first())).to_series()
    import numpy as np

    x = numbers.fill_null(0).to_numpy()
    largest = max(np.fmax.reduce(x, initial=1), -np.fmin.reduce(x, initial=0))
    places = min(target.scale, max(int(math.log10(_EXACT_SIZE / min(largest, _EXACT_SIZE))), 0))
    steps = _rounded_steps(x, places, mode=decimal.ROUND_HALF_UP)
    is_sure = np.abs(steps) < min(_EXACT_SIZE, 10 ** (target.precision - target.scale + places))
    if places < target.scale:  # then only a number with no further digits is right
        is_sure &= _from_steps(steps.copy(), places) == x
    steps[~is_sure] = 0
    units = pl.Series(steps.astype(np.int64)).cast(pl.Int128)
    if places < target.scale:
        units *= pl.Series([10 ** (target.scale - places)], dtype=pl.Int128)
    if numbers.has_nulls():
        units = units.set(numbers.is_null(), None)
    decimals = units.reinterpret(dtype=polars_type(target))
    return amended(decimals, pl.Series(~is_sure), numbers, by_text)
