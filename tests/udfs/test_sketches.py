"""The approximate aggregates stay near the truth, in a bounded state, however rows are split."""

import numpy as np
import polars as pl
import pytest

from warre.core.types.data_types import DOUBLE
from warre.sql.expr.builder import aggregate_call
from warre.sql.expr.nodes import Column, Literal

ROWS = 100_000


def reduced(name, values, pieces, *constants):
    """The answer, and the length of the state that gives it."""
    arguments = [Literal(constant, DOUBLE) for constant in constants]
    function = aggregate_call(name, Column("x", DOUBLE), *arguments).implementation
    parts = pl.DataFrame({"x": values}).iter_slices(len(values) // pieces)
    states = pl.concat(part.select(function.partial(pl.first())) for part in parts)
    state = states.select(function.merge(pl.first()))
    return state.select(function.final(pl.first())).item(), len(state.item())


def test_a_distinct_count():
    values = np.arange(ROWS, dtype=float) % 70_000
    answer, size = reduced("approx_count_distinct", values, 1)
    assert answer == pytest.approx(70_000, rel=0.05)
    assert size == 4096
    assert reduced("approx_count_distinct", values, 8) == (answer, size)


@pytest.mark.parametrize("shape", ["lognormal", "normal", "uniform"])
@pytest.mark.parametrize("fraction", [0.0, 0.5, 0.99, 1.0])
def test_a_percentile(shape, fraction):
    values = getattr(np.random.default_rng(1), shape)(size=ROWS)
    answer, size = reduced("approx_percentile", values, 1, fraction)
    assert (values <= answer).mean() == pytest.approx(fraction, abs=0.001)
    assert size <= 10_000
    assert reduced("approx_percentile", np.sort(values), 8, fraction) == (answer, size)
