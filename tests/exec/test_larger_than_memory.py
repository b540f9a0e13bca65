"""Operators whose rows overflow the budget give the answers that they give in memory."""

import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import warre

ROWS = 60_000


@pytest.fixture(scope="module")
def con(tmp_path_factory):
    """In both tables half the keys are NULL, and in `hot` most of the others are 7."""
    folder = tmp_path_factory.mktemp("large")
    n = pl.int_range(ROWS)
    text = pl.format("{} is a number with a long name", n)
    tables = {
        "even": pl.select(n=n, k=pl.when(n % 2 == 0).then(n // 2), text=text),
        "hot": pl.select(n=n, k=pl.when(n % 10 == 0).then(n).when(n % 2 == 0).then(7), text=text),
    }
    with warre.connect(folder / "warehouse") as con:
        for name, rows in tables.items():
            rows.write_parquet(path := folder / f"{name}.parquet", row_group_size=5_000)
            con.sql(f"CREATE EXTERNAL TABLE {name} STORED AS PARQUET LOCATION ?", [str(path)])
        yield con


def answer(con, query, memory):
    con.sql(f"SET warre.memory={memory}")
    return con.sql(query).to_polars()


def assert_same_in_little_memory(con, query, ordered=False):
    expected = answer(con, query, "1GB")
    assert expected.height
    assert_frame_equal(answer(con, query, "8MB"), expected, check_row_order=ordered)


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "RIGHT", "FULL"])
@pytest.mark.parametrize("more", ["", "AND hot.n % 3 <> even.n % 3"])
def test_joins_on_skewed_and_null_keys(con, kind, more):
    assert_same_in_little_memory(
        con, f"SELECT hot.*, even.text AS t FROM hot {kind} JOIN even ON hot.k = even.k {more}"
    )


@pytest.mark.parametrize("test", ["EXISTS", "NOT EXISTS"])
def test_semi_and_anti_joins_on_a_condition(con, test):
    matches = "SELECT 1 FROM hot WHERE hot.k = even.k AND hot.text > even.text"
    assert_same_in_little_memory(con, f"SELECT * FROM even WHERE {test} ({matches})")


def test_a_skewed_key_is_shared_among_tasks(con):
    query = (
        "SELECT count(hot.text) FROM hot JOIN (SELECT * FROM even WHERE k < 900) e ON hot.k = e.k"
    )
    expected = answer(con, query, "1GB")
    con.sql("SET hive.auto.convert.join=false")
    plan = "\n".join(answer(con, f"EXPLAIN ANALYZE {query}", "2MB").to_series())
    assert "more tasks for skewed keys" in plan
    assert answer(con, query, "2MB").equals(expected)
    con.sql("SET hive.auto.convert.join=true")


@pytest.mark.parametrize(
    "keys", ["text", "n % 5, k", "n % 5", "k, text WITH ROLLUP", "k GROUPING SETS ((), k)"]
)
def test_aggregates(con, keys):
    assert_same_in_little_memory(
        con, f"SELECT count(*), sum(n), max(text) FROM hot GROUP BY {keys}"
    )


@pytest.mark.parametrize("order", ["ORDER BY k, text", "DISTRIBUTE BY 1 SORT BY text DESC"])
def test_sorts(con, order):
    assert_same_in_little_memory(con, f"SELECT * FROM hot {order}", ordered=True)


def test_a_sort_on_one_value_keeps_every_row(con):
    rows = answer(con, "SELECT * FROM hot ORDER BY k", "8MB")
    assert rows["k"].is_sorted()
    assert rows["n"].sort().to_list() == list(range(ROWS))


@pytest.mark.parametrize("keys", ["", "PARTITION BY array(k), n % 2"])
def test_windows(con, keys):
    assert_same_in_little_memory(
        con,
        f"""SELECT n, ntile(7) OVER w, lag(text, 9000, 'none') OVER w, lead(array(n), 9) OVER w,
          min(text) OVER (w ROWS BETWEEN 7000 PRECEDING AND 2000 FOLLOWING),
          last_value(k, TRUE) OVER (w RANGE BETWEEN 9000 PRECEDING AND 3 PRECEDING),
          count(*) OVER w, size(collect_set(n % 4) OVER w), count(DISTINCT k, n % 9) OVER ({keys})
        FROM hot WHERE n < 24000 WINDOW w AS ({keys} ORDER BY n DESC)""",
    )


def test_explode_keeps_every_row_in_order(con):
    query = "SELECT n, word FROM even LATERAL VIEW OUTER explode(split(text, ' ')) t AS word"
    rows = answer(con, query, "8MB")
    assert rows["n"].to_list() == [n for n in range(ROWS) for _ in range(8)]
    assert rows["word"].gather_every(8).to_list() == list(map(str, range(ROWS)))


def test_what_python_workers_hold_sends_blocks_to_disk(con):
    def plan(memory):
        query = "EXPLAIN ANALYZE SELECT same(n) AS m FROM even WHERE n < 900 ORDER BY m"
        return "\n".join(answer(con, query, memory).to_series())

    def same(n: int) -> int:
        return n

    con.create_function("same", same)
    assert "bytes spilled" in plan("8MB")
    assert "bytes spilled" not in plan("4GB")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM hot ORDER BY k DESC, text",
        "SELECT a.n, b.text FROM even a JOIN hot b ON a.text = b.text ORDER BY a.n",
    ],
)
def test_a_shuffle_to_many_reducers_takes_two_passes(con, query, monkeypatch):
    monkeypatch.setattr("warre.exec.resources._LEAST_FAN_OUT", 3)
    monkeypatch.setattr("warre.exec.resources._SIZE_WORTH_A_BLOCK", 1 << 30)
    assert_same_in_little_memory(con, query, ordered=True)
    for explain in ("EXPLAIN", "EXPLAIN ANALYZE"):
        plan = "\n".join(answer(con, f"{explain} {query}", "8MB").to_series())
        counts = [int(count) for count in re.findall(r"Partition into (\d+)", plan)]
        assert 3 in counts
        assert max(counts) > 3
        assert all(count % 3 == 0 for count in counts if count > 3)
