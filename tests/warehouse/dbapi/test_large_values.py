"""Long lists and texts take a short cut past the parser, and mean what short ones do."""

import pytest

import warre
from warre.sql.expr.long_lists import FEWEST_MEMBERS

ROWS = """
CREATE TABLE t AS
SELECT id, CAST(id % 200 - 100 AS TINYINT) AS small, nullif(concat('k', id), 'k4') AS name,
  id / 2 AS half, CAST(id AS STRING) AS digits, CAST(concat('k', id) AS CHAR(9)) AS padded
FROM range(2000)
"""
NUMBERS = [*range(-300, 3 * FEWEST_MEMBERS, 3), 2**40]
TEXTS = [f"k{n}" for n in NUMBERS] + ["a, b", "(?)", "-- no"]


@pytest.mark.parametrize(
    ("column", "members"),
    [(column, NUMBERS) for column in ("id", "small", "half", "digits")]
    + [(column, TEXTS) for column in ("name", "padded", "upper(name)")],
)
def test_a_long_list_has_the_members_of_two_short_ones(con, column, members):
    con.sql(ROWS)
    halves = [members[::2], members[1::2]]
    query = f"SELECT id, {column} IN ? OR {column} IN ?, NULL FROM t ORDER BY id"
    expected = [row[1] for row in con.sql(query, halves).fetchall()]
    written = f"({', '.join(map(repr, members))})"
    query = f"SELECT {column} IN ?, {column} NOT IN {written} FROM t ORDER BY id"
    opposite = [None if each is None else not each for each in expected]
    assert con.sql(query, [members]).fetchall() == list(zip(expected, opposite, strict=True))


def test_two_long_lists_of_one_column_stay_apart(con):
    lists = [range(FEWEST_MEMBERS), range(1, FEWEST_MEMBERS + 1)]
    assert con.sql("SELECT id IN ?, id IN ? FROM range(1)", lists).fetchall() == [(True, False)]


def test_a_long_list_in_a_text_or_a_comment_is_no_list(con):
    text = f"IN ({', '.join(map(str, NUMBERS))})"
    assert con.sql(f"SELECT '{text}' -- {text}").fetchall() == [(text,)]


def test_an_error_after_a_long_list_has_its_place(con):
    listed = ",\n".join(map(str, NUMBERS))
    with pytest.raises(warre.ProgrammingError, match=f"line {len(NUMBERS) + 1}"):
        con.sql(f"SELECT 1 IN ({listed}),\nnobody")


@pytest.mark.parametrize("value", ["it's ${x}; \\ ?" * 1000, bytes(range(256)) * 30])
def test_a_long_value_comes_back_whole(con, value):
    assert con.sql("SELECT ?, ?, ?", [1, value, "?"]).fetchall() == [(1, value, "?")]
    con.sql("CREATE VIEW v AS SELECT ? AS x", [value])
    assert con.sql("SELECT ?; SELECT x = ? FROM v", [value, value]).fetchall() == [(True,)]


def test_a_pivot_makes_a_column_for_each_member_of_a_long_list(con):
    members = range(FEWEST_MEMBERS)
    con.sql("CREATE VIEW v AS SELECT id % 3 AS k, id FROM range(9)")
    query = "SELECT `0`, `2`, `499` FROM v PIVOT (sum(id) FOR k IN {})"
    assert con.sql(query.format("?"), [members]).fetchall() == [(9, 15, None)]
    assert con.sql(query.format(tuple(members))).fetchall() == [(9, 15, None)]
