"""The planner's estimates use what ANALYZE found, while the files stay the same."""

import pytest

from warre.query.planning import analyze_query, job_for
from warre.sql.parser.syntax import parse_query
from warre.sql.plan.estimates import Estimator


@pytest.fixture
def estimate(session):
    rows = ", ".join(
        f"('u{n}', 'k{n % 50}', {n % 20 if n % 4 else 'NULL'}, {n % 2})" for n in range(200)
    )
    session.execute("CREATE TABLE t (id STRING, kind STRING, n INT) PARTITIONED BY (p INT)")
    session.execute(f"INSERT INTO t VALUES {rows}")

    def estimated(query):
        plan = analyze_query(parse_query(query), session.engine).plan
        with job_for(plan, session.engine) as (_, prepared):
            return round(Estimator().rows(prepared))

    return estimated


@pytest.mark.parametrize(
    ("query", "before", "after"),
    [
        ("SELECT * FROM t WHERE id = 'u7'", 20, 1),
        ("SELECT * FROM t WHERE n IS NULL", 60, 50),
        ("SELECT DISTINCT kind FROM t WHERE p = 1", 100, 25),
        ("SELECT DISTINCT p FROM t", 2, 2),
    ],
)
def test_analyze_improves_an_estimate(session, estimate, query, before, after):
    assert estimate(query) == before
    session.execute("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    assert estimate(query) == after


def test_statistics_of_other_files_are_not_used(session, estimate):
    session.execute("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    session.execute("INSERT INTO t SELECT * FROM t")
    assert estimate("SELECT * FROM t WHERE id = 'u7'") == 40


def test_a_text_table_gets_a_range(session, estimate):
    session.execute("CREATE TABLE lines STORED AS TEXTFILE AS SELECT n FROM t")
    session.execute("ANALYZE TABLE lines COMPUTE STATISTICS FOR COLUMNS")
    assert estimate("SELECT * FROM lines WHERE n > 100") == 1


@pytest.mark.parametrize("figure", ["0", "-5", "9" * 19])
def test_an_absurd_figure_changes_no_answer(con, figure):
    con.sql("CREATE TABLE t AS SELECT 1 AS n; ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    con.sql(f"ALTER TABLE t UPDATE STATISTICS FOR COLUMN n SET ('numDVs' = '{figure}')")
    assert con.sql("SELECT a.n FROM t a JOIN t b ON a.n = b.n WHERE a.n = 1").fetchall() == [(1,)]
