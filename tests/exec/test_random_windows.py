"""Random window frames and grouping sets give DuckDB's answers, in every plan shape."""

import os
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pytest

from support.random_queries import SHAPES, rows_of
from warre.exec.operators import external_sort
from warre.exec.operators.window import partitions as window_loads

SEEDS = range(int(os.environ.get("WARRE_TEST_SEEDS", "100")) // 30)
COLUMNS = {
    "k": ("INT", pl.Int32, lambda n: n % 3),
    "i": ("BIGINT", pl.Int64, lambda n: n - 4),
    "f": ("DOUBLE", pl.Float64, lambda n: n / 2),
    "m": ("DECIMAL(7,2)", pl.Decimal(7, 2), lambda n: Decimal(n) / 4 - 1),
    "s": ("STRING", pl.String, lambda n: "abcde"[n % 5]),
    "d": ("DATE", pl.Date, lambda n: date(2024, 2, 25) + timedelta(n)),
    "t": ("TIMESTAMP", pl.Datetime, lambda n: datetime(2024, 1, 1) + timedelta(seconds=n / 2)),
}
DUCKDB_DISTANCES = {"d": "to_hours(CAST({} * 24 AS INT))", "t": "to_seconds({})"}
RANKS = ["rank", "dense_rank", "percent_rank", "cume_dist"]
AGGREGATES = [
    "count(*)",
    *(f"{name}({column})" for name in ("count", "min", "max") for column in COLUMNS),
    *(f"sum({column})" for column in "kifm"),
    *("avg(i)", "avg(f)", "var_pop(f)", "covar_pop(i, f)"),
    *("stddev_samp(i)", "regr_sxx(i, f)", "median(f)", "median(i)", "quantile_cont(f, 0.3)"),
    *("quantile_disc(f, 0.7)", "median(DISTINCT f)"),
    *("count(DISTINCT s)", "count(DISTINCT k)", "sum(DISTINCT m)", "avg(DISTINCT f)"),
]


@pytest.fixture(params=SEEDS)
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def check(rng, session, tmp_path):
    size = 0 if rng.random() < 0.05 else rng.choice([3, 25, 70])
    columns = {"id": pl.int_range(size, eager=True)}
    for name, (_, dtype, make) in COLUMNS.items():
        values = [None if rng.random() < 0.2 else make(rng.randrange(12)) for _ in range(size)]
        columns[name] = pl.Series(values, dtype=dtype)
    rows = pl.DataFrame(columns)
    rows.write_parquet(tmp_path / "rows.parquet", row_group_size=16)
    declared = ", ".join(f"{name} {column[0]}" for name, column in COLUMNS.items())
    location = f"STORED AS PARQUET LOCATION '{tmp_path / 'rows.parquet'}'"
    session.execute(f"CREATE EXTERNAL TABLE r (id BIGINT, {declared}) {location}")

    def compare(ours, theirs, shapes=SHAPES):
        expected = comparable(peer.execute(theirs).fetchall())
        for shape in shapes:
            assert comparable(rows_of(session, ours, shape)) == expected, (shape, ours)

    with duckdb.connect() as peer:
        peer.register("r", rows.to_arrow())
        yield compare


def comparable(rows):
    rounded = [[round(v, 8) + 0.0 if isinstance(v, float) else v for v in row] for row in rows]
    return sorted(rounded, key=lambda row: [(cell is None, cell) for cell in row])


def aggregate(rng):
    return rng.choice(AGGREGATES) + " FILTER (WHERE i > 0)" * (rng.random() < 0.15)


def offsets(rng):
    ends = sorted(rng.choices([-20, -3, -1, 0, 0, 1, 2, 9], k=2))
    return [None if rng.random() < 0.35 else offset for offset in ends]


def frame(start, end, distance="{}"):
    def edge(offset, unbounded):
        if not offset:
            return "CURRENT ROW" if offset == 0 else f"UNBOUNDED {unbounded}"
        return f"{distance.format(abs(offset))} {'PRECEDING' if offset < 0 else 'FOLLOWING'}"

    return f"BETWEEN {edge(start, 'PRECEDING')} AND {edge(end, 'FOLLOWING')}"


def range_frame(rng, key, *, for_duckdb):
    scale = rng.choice([1, 1, Decimal("0.5"), Decimal("0.25"), Decimal("0.375")])
    start, end = (offset and offset * scale for offset in offsets(rng))
    return frame(start, end, DUCKDB_DISTANCES.get(key, "{}") if for_duckdb else "{}")


def window_call(rng, *, for_duckdb):
    keys = rng.choice(["", "PARTITION BY k", "PARTITION BY s, k", "PARTITION BY i % 2"])
    key, value = rng.choice("ifmdt"), rng.choice([*COLUMNS])
    order = f"ORDER BY {key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"
    rows = f"{keys} {order}, id ROWS {frame(*offsets(rng))}"
    skip = rng.choice(["", " IGNORE NULLS" if for_duckdb else ", TRUE"])
    distances = range_frame(rng, key, for_duckdb=for_duckdb)
    choices = [
        f"{rng.choice(RANKS)}() OVER ({keys} {order})",
        f"{rng.choice(['row_number()', 'ntile(4)', 'ntile(30)'])} OVER ({keys} {order}, id)",
        f"{rng.choice(['lag', 'lead'])}({value}, {rng.randrange(4)}) OVER ({keys} {order}, id)",
        f"{rng.choice(['first', 'last'])}_value({value}{skip}) OVER ({rows})",
        f"{aggregate(rng)} OVER ({keys} {rng.choice(['', order])})",
        f"{aggregate(rng)} OVER ({rows})",
        f"{aggregate(rng)} OVER ({keys} {order} RANGE {distances})",
    ]
    return rng.choices(choices, weights=[1, 1, 1, 1, 1, 3, 3])[0]


def window_queries(rng):
    seeds = [rng.random() for _ in range(5)]
    for theirs in (False, True):
        calls = ", ".join(window_call(random.Random(seed), for_duckdb=theirs) for seed in seeds)
        yield f"SELECT id, {calls} FROM r"


def test_windows_agree_with_duckdb(rng, check):
    for _ in range(4):
        check(*window_queries(rng))


def test_windows_longer_than_memory_agree_with_duckdb(rng, check, monkeypatch):
    """A load is a dozen rows or so, and a block is a few."""
    monkeypatch.setattr(window_loads, "_operator_memory", lambda _: 1500)
    monkeypatch.setattr(external_sort, "SMALLEST_CHUNK", 3000)
    monkeypatch.setattr(external_sort, "_BLOCKS_IN_RUN", 2)
    for _ in range(4):
        check(*window_queries(rng), shapes=[{"warre.memory": "1KB"}])


def test_grouping_sets_agree_with_duckdb(rng, check):
    for _ in range(3):
        a, b, c = rng.sample([*COLUMNS, "i % 2"], 3)
        sets = rng.choice(
            [
                f"ROLLUP ({a}, {b}, {c})",
                f"CUBE ({a}, {b}, {c})",
                f"{a}, ROLLUP ({b}, {c})",
                f"CUBE (({a}, {b}), {c})",
                f"GROUPING SETS (({a}, {b}), {c}, ())",
                f"GROUPING SETS (({a}, {b}), ({a}, {c}))",
            ]
        )
        calls = ", ".join(aggregate(rng) for _ in range(3))
        where = rng.choice(["", "", "WHERE id > 1", "WHERE id < 0"])
        having = rng.choice(["", "", f"HAVING {a} IS NOT NULL", f"HAVING grouping({b}) = 1"])
        rest = f"grouping({c}, {a}), {a}, {b}, {c}, {calls} FROM r {where} GROUP BY {sets} {having}"
        check(f"SELECT GROUPING__ID, {rest}", f"SELECT grouping({a}, {b}, {c}), {rest}")
