"""The packed sort gives the order of Polars' stable sort."""

import random
from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from warre.core.frames.packed_sort import sort_order

NAN, INFINITY = float("nan"), float("inf")
POOLS = [
    ([True, False], pl.Boolean),
    ([-128, 0, 127], pl.Int8),
    ([7], pl.Int32),
    ([None], pl.Int32),
    ([-(2**63), -1, 0, 1, 2**63 - 2, 2**63 - 1], pl.Int64),
    (list(range(300)), pl.Int64),
    ([-INFINITY, -1.5, -0.0, 0.0, 5e-324, 1.0, 1 + 2**-52, INFINITY, NAN, -NAN], pl.Float64),
    ([-2.5, 0.1, NAN], pl.Float32),
    ([date.min, date(2024, 2, 29), date.max], pl.Date),
    ([Decimal("-1.25"), Decimal("3.50")], pl.Decimal(5, 2)),
    ([*map(Decimal, [1 - 10**38, -(2**64), -1, 0, 2**63 - 1, 2**63, 2**64])], pl.Decimal(38)),
    (["", "\0", "a", "a\0", "é", "1234567", "12345678", "1234567é", "12345678" * 3], pl.String),
    ([""], pl.String),
]


@pytest.mark.parametrize("seed", range(60))
def test_the_order_is_that_of_a_stable_sort(seed):
    rng = random.Random(seed)
    height, width = rng.choice([1, 2, 64, 1000, 1000]), rng.randint(1, 5)
    keys = pl.DataFrame(
        pl.Series(str(at), rng.choices(pool + [None] * rng.randint(0, 1), k=height), dtype)
        for at, (pool, dtype) in enumerate(rng.choices(POOLS, k=width))
    )
    descending, nulls_last = (rng.choices([False, True], k=width) for _ in range(2))
    expected = keys.with_row_index().sort(
        keys.columns, descending=descending, nulls_last=nulls_last, maintain_order=True
    )
    order = sort_order(keys.get_columns(), descending, nulls_last)
    assert order.to_list() == expected["index"].to_list()
