"""Rounds doubles as the decimals that they print as, without printing them."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import DecimalType, polars_type
from warre.core.values.text_parsing import parse_decimal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EXACT_POWERS = 22  # the greatest power of ten that a double holds exactly
EXACT_SIZE = 1e14  # a whole number below it, and a half, print with all their digits

_FEWEST_WORTH_NUMPY = 4096


def rounded_steps(x: NDArray[np.float64], places: int, to_even: bool) -> NDArray[np.float64]:
    """The whole number of steps of `10**-places`, which is right if it is below EXACT_SIZE.

    A double prints as the halfway decimal exactly when it is the double nearest to that.
    """
    import numpy as np

    with np.errstate(all="ignore"):
        size = np.abs(x)
        steps: NDArray[np.float64] = size * 10.0**places
        np.floor(steps, out=steps)
        halfway = from_steps(steps + 0.5, places)
        if to_even:
            steps += (size > halfway) | ((size == halfway) & (steps % 2 == 1))
        else:
            steps += size >= halfway
    np.copysign(steps, x, out=steps)
    return steps


def from_steps(steps: NDArray[np.float64], places: int) -> NDArray[np.float64]:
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

    if len(numbers) < _FEWEST_WORTH_NUMPY or numbers.dtype == pl.Float32:
        return numbers.to_frame().select(by_text(pl.first())).to_series()
    import numpy as np

    x = numbers.fill_null(0).to_numpy()
    largest = max(np.fmax.reduce(x, initial=1), -np.fmin.reduce(x, initial=0))
    places = min(target.scale, max(int(math.log10(EXACT_SIZE / min(largest, EXACT_SIZE))), 0))
    steps = rounded_steps(x, places, to_even=False)
    is_sure = np.abs(steps) < min(EXACT_SIZE, 10 ** (target.precision - target.scale + places))
    if places < target.scale:  # then only a number with no further digits is right
        is_sure &= from_steps(steps.copy(), places) == x
    steps[~is_sure] = 0
    units = pl.Series(steps.astype(np.int64)).cast(pl.Int128)
    if places < target.scale:
        units *= pl.Series([10 ** (target.scale - places)], dtype=pl.Int128)
    if numbers.has_nulls():
        units = units.set(numbers.is_null(), None)
    decimals = units.reinterpret(dtype=polars_type(target))
    return amended(decimals, pl.Series(~is_sure), numbers, by_text)
