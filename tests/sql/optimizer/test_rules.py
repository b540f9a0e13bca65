"""Each rule, on a plan that it must change and on one that it must leave alone."""

from textwrap import dedent

import pytest

from warre.query.planning import analyze_query, job_for
from warre.sql.parser.syntax import parse_query
from warre.sql.plan.text import plan_lines
from warre.sql.plan.traversal import parts_of


@pytest.fixture
def optimized(session):
    session.execute("CREATE TABLE a (k INT, x INT, s STRING)")
    session.execute("CREATE TABLE b (j INT, y INT)")

    def optimized(query):
        with job_for(analyze_query(parse_query(query), session.engine).plan, session.engine) as (
            _,
            plan,
        ):
            return "\n".join(line for part in parts_of(plan) for line in plan_lines(part))

    return optimized


def test_constants_are_folded_and_unread_columns_are_not_scanned(optimized):
    assert optimized("SELECT k FROM a WHERE x < 2 * 3 AND 1 = 1") == dedent("""\
        Project [k]
          Scan default.a [k, x] where x < 6""")


def test_a_constant_that_fails_is_left_to_the_rows_that_reach_it(optimized):
    assert "2147483647 + 1" in optimized("SELECT if(k > 0, 2147483647 + 1, 0) FROM a")


def test_where_becomes_the_join_key_and_a_filter_of_both_sides(optimized):
    plan = optimized("SELECT s FROM a, b WHERE k = j AND j > 5")
    assert "Join inner on k = j" in plan
    assert "Scan default.a [k, s] where k > 5" in plan
    assert "Scan default.b [j] where j > 5" in plan


def test_what_every_branch_of_an_or_repeats_is_taken_out(optimized):
    plan = optimized("SELECT s FROM a, b WHERE (k = j AND x = 1 AND y = 2) OR (k = j AND x = 3)")
    assert "Join inner on (k = j) AND" in plan
    assert "Scan default.a [k, x, s] where (x = 1) OR (x = 3)" in plan
    assert plan.endswith("Scan default.b [j, y]")


def test_an_outer_join_whose_padding_is_rejected_becomes_inner(optimized):
    assert "Join inner" in optimized("SELECT s FROM a LEFT JOIN b ON k = j WHERE y > 0")
    assert "Join left" in optimized("SELECT s FROM a FULL JOIN b ON k = j WHERE x > 0")


def test_a_filter_that_keeps_padded_rows_stays_above_an_outer_join(optimized):
    plan = optimized("SELECT k FROM a LEFT JOIN b ON k = j AND x > 0 WHERE j IS NULL")
    assert plan == dedent("""\
        Project [k]
          Filter j IS NULL
            Project [k, j]
              Join left on (k = j) AND (x > 0)
                Scan default.a [k, x]
                Scan default.b [j]""")


def test_a_term_that_may_fail_stays_above_a_join(optimized):
    plan = optimized("SELECT s FROM a JOIN b ON k = j WHERE x * x > 0")
    assert plan.index("Filter (x * x) > 0") < plan.index("Join")


def test_a_filter_passes_an_aggregate_only_on_its_keys(optimized):
    plan = optimized("SELECT k FROM a GROUP BY k HAVING k > 1 AND count(*) > 2")
    assert "Filter count > 2" in plan
    assert "Scan default.a [k] where k > 1" in plan


def test_a_filter_does_not_pass_a_limit(optimized):
    assert "where" not in optimized("SELECT * FROM (SELECT k FROM a LIMIT 3) t WHERE k > 1")


def test_a_limit_meets_the_sort_below_a_projection(optimized):
    assert "Limit 3\n    Sort by x" in optimized("SELECT k FROM a ORDER BY x LIMIT 3")


def test_a_cte_is_shared_only_if_it_is_used_twice_and_does_real_work(optimized):
    counted = "WITH c AS (SELECT k, count(*) n FROM a GROUP BY k) "
    plain = "WITH c AS (SELECT k FROM a) "
    twice = "SELECT * FROM c UNION ALL SELECT * FROM c"
    assert optimized(counted + twice).count("Shared") == 2
    assert "Shared" not in optimized(counted + "SELECT * FROM c")
    assert "Shared" not in optimized(plain + twice)


def test_a_shared_cte_is_filtered_only_by_what_every_use_asks(optimized):
    uses = """WITH c AS (SELECT k, x, count(*) n FROM a GROUP BY k, x)
        SELECT * FROM c WHERE k = 1 AND x = 5 UNION ALL SELECT * FROM c"""
    assert optimized(f"{uses} WHERE k = 2").endswith("[k, x] where (k = 1) OR (k = 2)")
    assert optimized(uses).endswith("Scan default.a [k, x]")


def test_a_column_and_an_offset_make_a_key_that_cannot_fail(optimized):
    plan = optimized("SELECT s FROM a, b WHERE k = j AND x = y + 1")
    assert "on (k = j) AND (CAST(x AS bigint) = (CAST(y AS bigint) + 1))" in plan


def test_a_distinct_aggregate_becomes_two_plain_ones(optimized):
    plan = optimized("SELECT k, count(DISTINCT x) FROM a GROUP BY k")
    assert "Aggregate [count(x) AS count] by k\n    Aggregate [] by k, x" in plan


def test_joins_follow_their_keys_and_start_small(optimized, session):
    session.execute("CREATE TABLE c (i INT)")
    session.execute("INSERT INTO c VALUES (1)")
    session.execute("INSERT INTO a VALUES " + ", ".join(f"({n}, {n}, '')" for n in range(100)))
    session.execute("INSERT INTO b VALUES " + ", ".join(f"({n}, {n})" for n in range(100)))
    joins = [
        line.strip()
        for line in optimized("SELECT s FROM a, c, b WHERE k = j AND y = i").splitlines()
        if "Join" in line
    ]
    assert joins == ["Join inner on j = k", "Join inner on i = y"]


def test_a_cast_that_may_overflow_still_chooses_partitions(con):
    con.sql("CREATE TABLE b (j INT)")
    con.sql("CREATE TABLE days (n INT) PARTITIONED BY (dt STRING)")
    con.sql("INSERT INTO days VALUES (1, '20260101'), (2, '20260102')")
    for query in (
        "SELECT n FROM days JOIN b ON n = j WHERE CAST(dt AS INT) > 20260101",
        "SELECT n FROM (SELECT n, CAST(dt AS INT) AS d FROM days) v WHERE d = 20260101",
    ):
        assert "1 of 2 partitions" in str(con.sql(f"EXPLAIN {query}").fetchall())


def test_a_cast_gets_no_screen_where_it_would_not_move(optimized):
    assert "cast_or_null" not in optimized("SELECT k FROM a WHERE CAST(s AS INT) > 5")
    assert "cast_or_null" not in optimized("SELECT k FROM a, b WHERE CAST(s AS INT) = j")
