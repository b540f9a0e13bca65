"""Dropping rows before a ranking window changes none of the first ranks."""

import pytest

ROWS = """
CREATE TABLE t AS
SELECT id, nullif(id % 7, 6) AS g, CASE WHEN id % 41 > 0 THEN pmod(hash(id * 7919), 53) END AS n
FROM range(600)
"""
KEYS = [
    "n",
    "CAST(n AS STRING)",
    "CAST(n / 8 AS DECIMAL(30, 3))",
    "date_add(DATE '2024-01-01', n)",
    "CASE WHEN n % 9 = 0 THEN double('NaN') ELSE n END",
]


@pytest.mark.parametrize("key", KEYS)
def test_the_first_ranks_are_those_of_all_the_rows(con, key):
    con.sql(ROWS)
    for call, test, ranks in [
        (f"rank() OVER (PARTITION BY g ORDER BY {key} DESC)", "< 4", (1, 2, 3)),
        (f"rank() OVER (PARTITION BY g ORDER BY {key} NULLS LAST)", "= 1", (1,)),
        (f"row_number() OVER (PARTITION BY g, id % 2 ORDER BY {key}, id)", "= 3", (3,)),
        (f"dense_rank() OVER (PARTITION BY g ORDER BY {key} DESC)", "<= 3", (1, 2, 3)),
        (f"dense_rank() OVER (PARTITION BY g ORDER BY {key})", "= 1", (1,)),
        (f"row_number() OVER (PARTITION BY g ORDER BY {key} DESC, id)", "= 1", (1,)),
        (f"row_number() OVER (ORDER BY {key} DESC NULLS FIRST, id)", "<= 20", range(21)),
    ]:
        query = f"SELECT id, {call} AS r FROM t"
        expected = [row for row in con.sql(query).fetchall() if row[1] in ranks]
        assert sorted(con.sql(f"{query} QUALIFY r {test}").fetchall()) == sorted(expected)
        assert "may_rank" in str(con.sql(f"EXPLAIN {query} QUALIFY r {test}").fetchall())


@pytest.mark.parametrize("name", ["row_number", "rank", "dense_rank"])
@pytest.mark.parametrize(("order", "is_thinned"), [("r", True), ("r DESC", False), ("-r", False)])
def test_a_limit_on_rows_in_order_of_rank_needs_only_the_first(con, name, order, is_thinned):
    con.sql(ROWS)
    for keys in ("", "PARTITION BY g"):
        call = f"{name}() OVER ({keys} ORDER BY n DESC, id % 2)"
        query = f"SELECT n, {call} AS r FROM t ORDER BY {order}, n"
        limited = f"{query} LIMIT 12 OFFSET 3"
        assert con.sql(limited).fetchall() == con.sql(query).fetchall()[3:15]
        assert ("may_rank" in str(con.sql(f"EXPLAIN {limited}").fetchall())) == is_thinned


@pytest.mark.parametrize(
    "selected", ["ntile(9) OVER w AS r", "rank() OVER w AS r, count(*) OVER w"]
)
def test_a_window_that_needs_every_row_gets_them(con, selected):
    con.sql(ROWS)
    query = f"EXPLAIN SELECT {selected} FROM t WINDOW w AS (ORDER BY n) QUALIFY r <= 2"
    assert "may_rank" not in str(con.sql(query).fetchall())
