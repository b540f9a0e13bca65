"""A repeated query reuses its plan, and never one that has gone stale."""

import polars as pl
import pytest

import warre
from warre.query import planning
from warre.storage.read import statistics


@pytest.fixture
def analyses(monkeypatch):
    texts, analyze = [], planning.analyze

    def recording(syntax, environment):
        texts.append(syntax.text)
        return analyze(syntax, environment)

    monkeypatch.setattr(planning, "analyze", recording)
    return texts


@pytest.fixture
def t(con):
    con.sql("CREATE TABLE t (a INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (5, 2)")
    con.sql("CREATE VIEW v AS SELECT abs(a) AS a FROM t")


def test_a_repeated_query_is_analyzed_once(con, t, analyses):
    query = "SELECT sum(a) FROM v WHERE a < ?"
    answers = [con.sql(query, [limit]).fetchall() for limit in (2, 9, 2, 9)]
    assert answers == [[(1,)], [(6,)]] * 2
    assert len(analyses) == 2


@pytest.mark.parametrize(
    ("query", "change", "rows"),
    [
        ("SELECT count(*), max(a) FROM t", "INSERT INTO t VALUES (7, 3)", [(3, 7)]),
        ("SELECT a FROM t WHERE p = 3", "INSERT INTO t VALUES (7, 3)", [(7,)]),
        ("SELECT max(a) FROM t", "ALTER TABLE t DROP PARTITION (p = 2)", [(1,)]),
        ("SELECT * FROM t WHERE p = 1", "ALTER TABLE t ADD COLUMNS (b INT)", [(1, None, 1)]),
        ("SELECT max(a) FROM t", "CREATE TEMPORARY TABLE t AS SELECT 9 AS a", [(9,)]),
        ("SELECT max(a) FROM t", "CREATE DATABASE d; USE d; CREATE TABLE t (a INT)", [(None,)]),
        ("SELECT max(a) FROM v", "ALTER VIEW v AS SELECT -a AS a FROM t", [(-1,)]),
        ("SELECT abs(-2)", "CREATE TEMPORARY MACRO abs(x INT) x", [(-2,)]),
        ("SELECT current_database()", "CREATE DATABASE d; USE d", [("d",)]),
        ("SELECT hour(from_unixtime(0))", "SET TIME ZONE 'UTC'", [(0,)]),
        ("SELECT count(*) FROM information_schema.views", "DROP VIEW v", [(0,)]),
    ],
)
def test_a_change_reaches_a_repeated_query(con, t, monkeypatch, query, change, rows):
    monkeypatch.setattr(statistics, "_SIZE_WORTH_A_FOOTER", 0)
    assert con.sql(query).fetchall() == con.sql(query).fetchall() != rows
    con.sql(change)
    assert con.sql(query).fetchall() == rows


def test_another_session_drops_the_table(con, t):
    con.sql("SELECT a FROM t").fetchall()
    with warre.connect(con.session.store.root) as other:
        other.sql("DROP TABLE t")
    with pytest.raises(warre.ProgrammingError, match="table 't'"):
        con.sql("SELECT a FROM t")


def test_another_program_rewrites_a_file(con, tmp_path, monkeypatch):
    monkeypatch.setattr(statistics, "_SIZE_WORTH_A_FOOTER", 0)
    path = tmp_path / "n.parquet"
    pl.DataFrame({"n": [1]}).write_parquet(path)
    con.sql("CREATE EXTERNAL TABLE n (n BIGINT) STORED AS PARQUET LOCATION ?", [str(path)])
    assert con.sql("SELECT max(n) FROM n").fetchall() == [(1,)]
    pl.DataFrame({"n": [1, 2]}).write_parquet(path)
    assert con.sql("SELECT max(n) FROM n").fetchall() == [(2,)]


@pytest.mark.parametrize("query", ["SELECT current_timestamp()", "SELECT rand()"])
def test_a_fresh_value_stays_fresh(con, query):
    first = con.sql(query).fetchall()
    assert any(con.sql(query).fetchall() != first for _ in range(20))


def test_a_seed_starts_its_sequence_again(con, t):
    query = "SELECT rand(7) FROM t WHERE p = 1"
    assert con.sql(query).fetchall() == con.sql(query).fetchall()


def test_a_pivot_finds_its_columns_again(con, t):
    query = "PIVOT t ON p USING sum(a)"
    assert con.sql(query).fetchall() == [(1, 5)]
    con.sql("INSERT INTO t VALUES (7, 3)")
    assert con.sql(query).fetchall() == [(1, 5, 7)]


def test_a_recursion_starts_again_over_new_rows(con, t):
    query = """WITH RECURSIVE r (n) AS (
        SELECT max(a) FROM t UNION SELECT n - 1 FROM r WHERE n > 1) SELECT count(*) FROM r"""
    assert con.sql(query).fetchall() == con.sql(query).fetchall() == [(5,)]
    con.sql("INSERT INTO t VALUES (7, 3)")
    assert con.sql(query).fetchall() == [(7,)]


def test_a_path_is_examined_again(con, tmp_path):
    path = tmp_path / "n.csv"
    for text, rows in ("n\n1\n", [(1,)]), ("n,m\n2,x\n", [(2, "x")]):
        path.write_text(text)
        assert con.sql(f"SELECT * FROM '{path}'").fetchall() == rows


def test_two_runs_of_one_plan_are_read_in_turns(con, t):
    first, second = (con.execute("SELECT a FROM t ORDER BY a") for _ in range(2))
    assert [first.fetchone(), second.fetchone()] == [(1,), (1,)]
    assert first.fetchall() == second.fetchall() == [(5,)]


def test_a_function_is_defined_and_replaced(con):
    def plus_one(n: int) -> int:
        return n + 1

    def doubled(n: int) -> int:
        return n * 2

    assert con.sql("SELECT abs(5)").fetchall() == [(5,)]
    for function in plus_one, doubled:
        con.create_function("abs", function)
        assert con.sql("SELECT abs(5)").fetchall() == [(function(5),)]
