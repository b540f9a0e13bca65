"""A function runs once for each row that reaches it, whatever the plan and the settings."""

from pathlib import Path

import polars as pl
import pytest

import warre

ALL = [0, 1, 2, 2, 3]
NOT_ZERO = [1, 2, 2, 3]
CALLS = {
    "SELECT f(n) FROM t": ALL,
    "SELECT f(n), f(n) FROM t": ALL * 2,
    "SELECT f(7) FROM t": [7] * 5,
    "SELECT f(n) FROM t WHERE n <> 0": NOT_ZERO,
    "SELECT n FROM t WHERE n <> 0 AND f(n) > 1": NOT_ZERO,
    "SELECT n FROM t WHERE n = 0 OR f(n) > 1": NOT_ZERO,
    "SELECT n FROM t WHERE f(n) BETWEEN 1 AND 2": ALL,
    "SELECT n FROM t WHERE f(n) IN (1, 2, n + 5)": ALL,
    "SELECT n FROM t WHERE n <> 0 AND f(p) > 0": [1, 2, 2, 2],
    "SELECT n FROM t WHERE f(p) > 1": [1, 1, 2, 2, 2],
    "SELECT n FROM t WHERE n > 9 AND f(7) > 0": [],
    "SELECT CASE WHEN n = 0 THEN 0 WHEN f(n) > 2 THEN f(9) END FROM t": [*NOT_ZERO, 9],
    "SELECT CASE f(n) WHEN 1 THEN 'a' WHEN 2 THEN 'b' END FROM t": ALL,
    "SELECT if(n = 0, 0, f(n)) FROM t": NOT_ZERO,
    "SELECT coalesce(if(n = 0, 0, NULL), f(n)) FROM t": NOT_ZERO,
    "SELECT nvl(if(n = 0, 0, NULL), f(n)) FROM t": NOT_ZERO,
    "SELECT nullif(f(n), 1), greatest(f(n), 1) FROM t": ALL * 2,
    "SELECT x, x + x FROM (SELECT f(n) x FROM t) s WHERE x > 0 AND x < 9": ALL,
    "SELECT f(n), count(*) FROM t GROUP BY f(n) HAVING f(n) > 0": ALL,
    "SELECT f(n), count(*) FROM t GROUP BY f(n) WITH ROLLUP": ALL,
    "SELECT f(n) FROM t GROUP BY n": [0, 1, 2, 3],
    "SELECT n FROM t GROUP BY n HAVING count(*) > 1 AND f(n) > 0": [2],
    "SELECT avg(f(n)), count(DISTINCT p) FROM t": ALL,
    "SELECT count(DISTINCT f(n)), count(DISTINCT p) FROM t": ALL,
    "SELECT stddev(f(n)) FROM t GROUP BY p WITH CUBE": ALL,
    "SELECT sum(f(n)) FILTER (WHERE n <> 0) FROM t": NOT_ZERO,
    "SELECT DISTINCT f(n) FROM t": ALL,
    "SELECT sum(f(n)) OVER (PARTITION BY p ORDER BY n) FROM t": ALL,
    "SELECT rank() OVER (PARTITION BY f(p) ORDER BY f(n)) FROM t": [*ALL, 1, 1, 2, 2, 2],
    "SELECT f(n) x FROM t ORDER BY x": ALL,
    "SELECT f(n) x FROM t ORDER BY x LIMIT 1": ALL,
    "SELECT f(n) x FROM t CLUSTER BY x": ALL,
    "SELECT f(n) FROM (SELECT n FROM t ORDER BY n DESC LIMIT 1) s": [3],
    "WITH c AS (SELECT f(n) x FROM t) SELECT * FROM c a JOIN c b ON a.x = b.x": ALL,
    "WITH c AS (SELECT f(n) x FROM t) SELECT x FROM c UNION ALL SELECT x FROM c": ALL,
    "SELECT f(t.n) FROM t JOIN u ON t.n = u.m": [1, 3],
    "SELECT n FROM t JOIN u ON t.n = u.m WHERE f(t.n) > 0": [1, 3],
    "SELECT n FROM t JOIN u ON t.n = u.m AND f(t.n) > 0": [1, 3],
    "SELECT n FROM t JOIN u ON f(t.n) = u.m": ALL,
    "SELECT n FROM t JOIN u ON t.n <> 0 AND f(t.n) = u.m": NOT_ZERO,
    "SELECT n FROM t JOIN u ON f(t.n) = f(u.m)": [*ALL, 1, 3],
    "SELECT n FROM t FULL JOIN u ON f(t.n) = u.m": ALL,
    "SELECT n FROM t JOIN u ON t.n = u.m JOIN u v ON f(t.n) = v.m": [1, 3],
    "SELECT n FROM t LEFT JOIN u ON t.n > 2 AND f(t.n) = u.m": [3],
    "SELECT x FROM (SELECT f(n) x FROM t) s JOIN u ON s.x = u.m WHERE u.m = 1": ALL,
    "SELECT n FROM t WHERE f(n) IN (SELECT m FROM u)": ALL,
    "SELECT n FROM t WHERE f(n) NOT IN (SELECT m FROM u)": ALL,
    "SELECT n FROM t WHERE n <> 0 AND f(n) IN (SELECT m FROM u)": NOT_ZERO,
    "SELECT n FROM t WHERE n = 0 OR f(n) IN (SELECT m FROM u)": NOT_ZERO,
    "SELECT n FROM t WHERE f(n) = 0 OR f(n) IN (SELECT m FROM u)": ALL + NOT_ZERO,
    "SELECT if(n = 0, NULL, f(n) IN (SELECT m FROM u)) FROM t": NOT_ZERO,
    "SELECT CASE WHEN n <> 0 THEN f(n) NOT IN (SELECT m FROM u) END FROM t": NOT_ZERO,
    "SELECT n FROM t WHERE n IN (SELECT f(m) FROM u)": [1, 3],
    "SELECT n FROM t WHERE n NOT IN (SELECT f(m) FROM u)": [1, 3],
    "SELECT n FROM t WHERE n IN (SELECT m FROM u) AND f(n) > 0": [1, 3],
    "SELECT n FROM t WHERE EXISTS (SELECT 1 FROM u WHERE m = n) AND f(n) > 0": [1, 3],
    "SELECT n, (SELECT max(f(m)) FROM u) FROM t": [1, 3],
    "SELECT (SELECT max(f(m)) FROM u WHERE m = n) FROM t WHERE n < 3": [1],
    "SELECT CASE WHEN n > 1 THEN (SELECT max(f(m)) FROM u WHERE m = n) END FROM t": [3],
    "SELECT if(n > 1, (SELECT f(m) FROM u WHERE m = n), 0) FROM t": [3],
    "SELECT if(n > 1, (SELECT max(m + f(n)) FROM u WHERE m = n), 0) FROM t": [3],
    "SELECT n FROM t WHERE n = 0 OR EXISTS (SELECT 1 FROM u WHERE m = f(n))": NOT_ZERO,
    "SELECT e FROM t LATERAL VIEW explode(array(f(n), 1)) v AS e": ALL,
    "SELECT x FROM (SELECT f(n) x FROM t) s LATERAL VIEW explode(array(1, 2)) v AS e": ALL,
    "FROM (SELECT f(n) x FROM t) s INSERT INTO a SELECT x INSERT INTO b SELECT x WHERE x > 1": ALL,
    "FROM t INSERT INTO a SELECT f(n) WHERE n <> 0 INSERT INTO b SELECT f(9) WHERE n = 0": [
        *NOT_ZERO,
        9,
    ],
}
SETTINGS = {
    "default": {},
    "scattered": {"mapreduce.job.reduces": 3, "hive.auto.convert.join": "false"},
    "unoptimized": {"warre.optimizer": "off"},
}


@pytest.fixture(scope="module", params=SETTINGS)
def calls_of(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    log = str(folder / "calls")

    def logged(n: int) -> int:
        with open(log, "a") as file:
            print(n, file=file)
        return n

    def run(query):
        Path(log).write_text("")
        con.sql(query).to_polars()
        return sorted(map(int, Path(log).read_text().split()))

    with warre.connect(folder / "warehouse") as con:
        con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
        con.sql("INSERT INTO t PARTITION (p = 1) VALUES (0), (1)")
        con.sql("INSERT INTO t PARTITION (p = 2) VALUES (2), (2), (3)")
        con.sql("CREATE TABLE u AS SELECT explode(array(1, 3)) AS m")
        con.sql("CREATE TABLE a (n INT)")
        con.sql("CREATE TABLE b (n INT)")
        con.create_function("f", logged)
        con.create_function("pure", logged, pure=True)
        for name, value in SETTINGS[request.param].items():
            con.sql(f"SET {name}={value}")
        yield run


@pytest.mark.parametrize("query", CALLS)
def test_each_row_that_reaches_a_function_calls_it_once(calls_of, query):
    assert calls_of(query) == sorted(CALLS[query])


@pytest.mark.parametrize("calls_of", ["default"], indirect=True)
@pytest.mark.parametrize("query", CALLS)
def test_a_pure_function_meets_no_other_rows(calls_of, query):
    assert set(calls_of(query.replace(" f(", " pure(").replace("(f(", "(pure("))) <= {*CALLS[query]}


def test_a_pure_function_is_called_once_for_each_distinct_argument(calls_of):
    """Threads that meet a new value at the same moment may each compute it."""
    calls = calls_of("SELECT pure(n) FROM t CROSS JOIN range(1000) r WHERE p = 2")
    assert set(calls) == {2, 3}
    assert len(calls) <= 2 * pl.thread_pool_size()
