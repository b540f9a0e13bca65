"""A stage has as many tasks as keep every worker busy to its end."""

import polars as pl
import pytest

from warre.core.settings import Settings
from warre.exec.resources import Resources
from warre.exec.shuffle.shares import runs_within

MB = 1 << 20
TWO_WORKERS = Resources.of(Settings({})).on_cluster(lambda: 2, thread_memory=2048 * MB)


@pytest.mark.parametrize(("loads", "reducers"), [(0, 1), (0.5, 2), (2.5, 4), (4.5, 6)])
def test_reducers_come_in_whole_rounds(loads, reducers):
    assert TWO_WORKERS.reducers_for(loads * TWO_WORKERS.operator_memory) == reducers


def test_partitions_of_nearly_one_size_are_shared_evenly():
    sizes = [101 * MB // 10, 10 * MB, 10 * MB, 99 * MB // 10]
    runs = runs_within(sizes, TWO_WORKERS.share_of(sum(sizes)))
    assert list(runs) == [slice(0, 2), slice(2, 4)]


def test_row_groups_left_over_make_no_further_task(con, tmp_path):
    path = tmp_path / "wide.parquet"
    rows = pl.select(n=pl.int_range(1_530_000))
    rows.write_parquet(path, compression="uncompressed", row_group_size=30_000)
    con.sql("CREATE EXTERNAL TABLE wide (n BIGINT) STORED AS PARQUET LOCATION ?", [str(path)])
    assert "map, 2 tasks" in str(con.sql("EXPLAIN ANALYZE SELECT sum(n) FROM wide").fetchall())


@pytest.fixture
def misjudged(con, tmp_path):
    """A query of 24 MB of rows, which by the estimate its filter nearly all drops."""
    path = tmp_path / "pairs.parquet"
    rows = pl.select(n=pl.int_range(1_500_000), m=pl.int_range(1_500_000))
    rows.write_parquet(path, compression="uncompressed", row_group_size=30_000)
    table = "CREATE EXTERNAL TABLE pairs (n BIGINT, m BIGINT) STORED AS PARQUET LOCATION ?"
    con.sql(table, [str(path)])
    return "(SELECT n, m FROM pairs WHERE n - m = 0 AND n DIV (m + 1) = 0 AND m DIV (n + 1) = 0)"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), max(a.m - b.m) FROM {0} a JOIN {0} b ON a.n = b.n",
        "SELECT count(*), min(top) FROM (SELECT max(m) AS top FROM {0} a GROUP BY n) t",
    ],
)
def test_rows_are_shuffled_once_though_the_estimate_is_low(con, misjudged, query):
    query = query.format(misjudged)
    assert con.sql(query).fetchall() == [(1_500_000, 0)]
    plan = str(con.sql(f"EXPLAIN ANALYZE {query}").fetchall())
    assert "reduce, 2 tasks" in plan
    assert ": split" not in plan


def test_a_slight_side_is_broadcast_though_the_estimate_is_low(con, misjudged):
    slight = "(SELECT n, m FROM pairs WHERE n < 30000)"
    query = f"SELECT /*+ STREAMTABLE(a) */ sum(b.m) FROM {misjudged} a JOIN {slight} b USING (n)"
    assert ": broadcast" in str(con.sql(f"EXPLAIN ANALYZE {query}").fetchall())


def test_rand_does_not_repeat_from_batch_to_batch(con, misjudged):
    query = f"SELECT count(DISTINCT r) FROM (SELECT rand() AS r FROM {misjudged} a) t WHERE r < 0.1"
    ((count,),) = con.sql(query).fetchall()
    assert 146_000 < count < 154_000
