"""The quick ways with numbers, dates and groups give what the plain ways do."""

import decimal
import math
import random
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from warre.core.types.data_types import DecimalType
from warre.core.values.datetimes import period_start
from warre.core.values.float_rounding import float_as_decimal, round_double
from warre.core.values.text_parsing import parse_decimal
from warre.udfs.builtins.aggregate.sketches import _smallest_distinct


def doubles(digits):
    chance = random.Random(digits)
    spread = [chance.uniform(-1, 1) * 10 ** chance.randint(-9, digits) for _ in range(1200)]
    ties = [round(x, chance.randrange(8)) for x in spread]
    near_ties = [math.nextafter(x, side) for x in ties for side in (-math.inf, math.inf)]
    odd = [None, 0.0, -0.0, 0.5, -0.995, 1.005, 0.9999999, 5e-324, math.nan]
    odd += [math.inf, -1e308] * (digits == 30)
    return pl.DataFrame({"x": [*spread, *ties, *near_ties, *odd]})


@pytest.mark.parametrize(
    "mode", [decimal.ROUND_HALF_UP, decimal.ROUND_HALF_EVEN, decimal.ROUND_DOWN]
)
@pytest.mark.parametrize("places", [-3, 0, 2, 7, 22])
def test_a_double_is_rounded_as_it_prints(mode, places):
    def rounded(x):
        if x is None or not math.isfinite(x):
            return x
        step = decimal.Decimal(1).scaleb(-places)
        return float(decimal.Context(400, mode).quantize(decimal.Decimal(repr(x)), step)) + 0.0

    numbers = pl.concat([doubles(4)[::4], doubles(30)[::-4]])
    found = numbers.select(round_double(pl.col("x"), places, mode)).to_series()
    assert list(map(repr, found)) == [repr(rounded(x)) for x in numbers["x"]]


@pytest.mark.parametrize("digits", [0, 3, 9, 13, 14, 30])
def test_a_double_becomes_the_decimal_that_it_prints_as(digits):
    numbers = doubles(digits)
    for precision, scale in [(1, 0), (2, 2), (5, 2), (12, 2), (18, 6), (38, 0), (38, 18), (38, 38)]:
        target = DecimalType(precision, scale)
        by_text = numbers.select(parse_decimal(pl.col("x").cast(pl.String), target))
        assert numbers.select(float_as_decimal(pl.col("x"), target)).equals(by_text)


@pytest.mark.parametrize("days", [0, 400, 700_000])
@pytest.mark.parametrize("period", ["1mo", "1q", "1y"])
def test_periods_start_where_polars_says(days, period):
    chance = random.Random(1)
    moments = [datetime(1970, 1, 1) + timedelta(chance.uniform(-days, days)) for _ in range(2000)]
    clocks = pl.DataFrame({"at": [None, *moments]})
    starts = clocks.select(period_start(pl.col("at"), period))
    assert starts.equals(clocks.select(pl.col("at").dt.truncate(period)))


def test_a_sketch_keeps_the_smallest_hashes_of_each_list():
    chance = random.Random(2)
    shapes = [(0, 1), (5, 3), (3000, 3000), (50, 50), (3000, 49), (3000, 200), (51, 900), (900, 1)]
    lists = [
        chance.choices([chance.getrandbits(64) for _ in range(distinct)], k=length)
        for length, distinct in shapes
    ]
    kept = _smallest_distinct(50, pl.Series(lists, dtype=pl.List(pl.UInt64)))
    assert kept.list.sort().to_list() == [sorted(set(each))[:50] for each in lists]


@pytest.mark.parametrize(
    ("ends", "steps"),
    [
        ([-(2**63), -(2**63) + 1, -5, 0, 7, 2**63 - 1], [2**61 + 1, 2**63 - 1]),
        ([-(2**61), 0, 2**61], [2**60 + 1, 2**61]),
        ([-7, -1, 0, 6], [1, 2, 3, 20]),
    ],
)
def test_a_sequence_is_a_range_that_includes_its_stop(con, ends, steps):
    rows = [
        (start, stop, step if start <= stop else -step)
        for start in ends
        for stop in ends
        for step in steps
    ]
    con.register("t", pl.DataFrame([*rows, (None, 1, 1), (1, 2, None)], [*"abc"], orient="row"))
    for start, stop, step, made in con.sql("SELECT *, sequence(a, b, c) FROM t").fetchall():
        is_known = None not in (start, step)
        assert made == (list(range(start, stop + step // abs(step), step)) if is_known else None)


def test_labels_are_chosen_for_each_row(con):
    con.register("t", pl.DataFrame({"n": [None, 1, 2, 3] * 3, "day": date(2024, 2, 3)}))
    label = "CASE WHEN n = 1 THEN 'one' WHEN n = 2 THEN NULL ELSE 'a longer label of many' END"
    rows = con.sql(f"SELECT DISTINCT n, {label}, if(n > 2, last_day(day), '') FROM t").fetchall()
    assert set(rows) == {
        (None, "a longer label of many", ""),
        (1, "one", ""),
        (2, None, ""),
        (3, "a longer label of many", "2024-02-29"),
    }
