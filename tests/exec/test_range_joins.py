"""A join on inequalities gives the rows that trying every pair gives."""

import random

import polars as pl
import pytest

import warre
from warre.exec.operators import range_joins
from warre.exec.operators.range_joins import RangeJoin

FLOATS = [None, float("nan"), float("inf"), float("-inf"), -0.0, 0.0, 1.5, 7.0, -1e308, 1e308]
CONDITIONS = [
    "a.n >= b.n - 2 AND a.n < b.n + 1",
    "b.n * 2 > a.x AND a.s <> b.s AND upper(a.s) >= upper(b.s)",
    "a.k = b.k AND a.n BETWEEN b.n AND b.n + 3",
    "a.k <=> b.k AND a.s = b.s AND b.n <= a.n + 1 AND a.n - 1 <= b.n",
    "a.k = b.k AND a.x >= b.x AND a.x <= b.n",
    "a.k = b.k AND a.x < b.x AND b.n < a.n",
    "a.s = b.s AND a.n > b.n + 100 AND a.n < b.n + 200",
    "a.k = b.k AND date_add('2024-01-01', CAST(a.n AS INT)) >= date_add('2024-01-03', b.k) "
    "AND CAST(a.n AS DECIMAL(9, 2)) < CAST(b.n AS DECIMAL(9, 2))",
]


@pytest.fixture
def tables(con, tmp_path, monkeypatch):
    monkeypatch.setattr(range_joins, "_ROWS_TO_A_KEY_WORTH_A_SORT", 1)
    rng = random.Random(0)
    pools = {"k": [None, 1, 2, 3], "s": ["x", "y"], "n": [None, *range(12)], "x": FLOATS}
    for name, height in ("a", 90), ("b", 40):
        rows = pl.DataFrame({column: rng.choices(pool, k=height) for column, pool in pools.items()})
        rows.cast({"k": pl.Int32}).with_row_index("id").write_parquet(tmp_path / f"{name}.parquet")
        con.sql(f"CREATE TABLE {name} AS SELECT * FROM '{tmp_path}/{name}.parquet'")


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_rows_are_those_of_a_nested_loop(con, tables, monkeypatch, condition):
    queries = [
        f"SELECT a.id, b.id FROM a JOIN b ON {condition} ORDER BY 1, 2",
        f"SELECT a.id, b.id FROM b FULL JOIN a ON {condition} ORDER BY 1, 2",
        f"SELECT id FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE {condition}) ORDER BY 1",
    ]
    used, pairs = [], RangeJoin.pairs
    monkeypatch.setattr(RangeJoin, "pairs", lambda *given: used.append(1) or pairs(*given))
    found = [con.sql(query).fetchall() for query in queries]
    assert used
    monkeypatch.setattr(RangeJoin, "of", lambda *_: None)
    assert found == [con.sql(query).fetchall() for query in queries]


def test_a_bound_fails_only_on_a_pair_that_reaches_it(con):
    con.sql("CREATE TABLE t AS SELECT * FROM (VALUES (1), (5), (2147483647)) v(n)")
    query = "SELECT count(*) FROM t a JOIN t b ON a.n {} b.n AND a.n < b.n + 5"
    assert con.sql(query.format(">")).fetchall() == [(1,)]
    with pytest.raises(warre.DataError, match="overflows int"):
        con.sql(query.format(">=")).fetchall()
