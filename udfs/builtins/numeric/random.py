"""Random numbers. With a seed they are those of `java.util.Random`."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.task_seeds import next_seed
from warre.core.types.data_types import DOUBLE
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, parameters

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 11
_STATES = 2**48


@scalar("rand random", "rand([seed])", Example("rand(1)", "0.7308781907032909"))
def rand(call: Invocation) -> Scalar:
    """A number from 0 up to 1 for each row. With a seed, every task gives the same sequence."""
    given = parameters(call, optional=[LONG])

    def seeded(seed: pl.Expr, rows: pl.Expr) -> pl.Expr:
        return over_batches(_java_doubles, [seed.fill_null(0), rows.cum_count()], pl.Float64())

    def unseeded(rows: pl.Expr) -> pl.Expr:
        if (seed := next_seed()) is None:
            return over_batches(_fresh_doubles, [rows], pl.Float64())
        return over_batches(partial(_repeatable_doubles, seed), [rows.cum_count()], pl.Float64())

    return Scalar(given, DOUBLE, seeded if given else unseeded, volatile=True)


def _fresh_doubles(rows: pl.Series) -> pl.Series:
    import numpy as np

    return pl.Series(np.random.default_rng().random(len(rows)))


def _repeatable_doubles(seed: int, row_numbers: pl.Series) -> pl.Series:
    """A row's number alone decides its value, however the rows are cut into batches."""
    import numpy as np

    bits = np.random.PCG64(seed).advance(row_numbers[0])
    return pl.Series(np.random.Generator(bits).random(len(row_numbers)))


def _java_doubles(seeds: pl.Series, row_numbers: pl.Series) -> pl.Series:
    """The value of `java.util.Random.nextDouble` at each row number.

    The generator is linear, so it can jump to any row by composing steps of powers of two.
    """
    import numpy as np

    states = seeds.to_numpy().astype(np.uint64) ^ _MULTIPLIER
    steps = row_numbers.to_numpy().astype(np.uint64) * 2 - 1  # a double takes two states
    multiplier, increment = _MULTIPLIER, _INCREMENT
    for bit in range(int(steps.max()).bit_length()):
        states = np.where(steps >> bit & 1, states * multiplier + increment, states)
        multiplier, increment = multiplier**2 % _STATES, increment * (multiplier + 1) % _STATES
    high = states % _STATES >> 22
    low = (states * _MULTIPLIER + _INCREMENT) % _STATES >> 21
    return pl.Series(((high << 27) + low) / 2.0**53)
