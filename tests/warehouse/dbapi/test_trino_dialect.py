from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import warre


@pytest.fixture
def athena(tmp_path):
    with warre.connect(tmp_path / "athena", dialect="athena") as con:
        yield con


@pytest.mark.parametrize(
    "value",
    [
        "plain",
        "it's \\'; -- \"${x}\" `\n",
        b"\x00'",
        Decimal("1.50"),
        2**70,
        0.1,
        ["a'", None],
        {"k\\": 1},
        date(2024, 3, 5),
        datetime(2024, 3, 5, 1, 2, 3, 456789),
        datetime(2024, 3, 5, 1, 2, 3, 456789, UTC),
    ],
)
def test_a_parameter_comes_back_unchanged(athena, value):
    assert athena.sql("SELECT '\\', ?, '?'", [value]).fetchall() == [("\\", value, "?")]


def test_a_script_is_cut_and_bound_in_the_dialect_that_it_sets(con):
    script = (
        "CREATE TABLE t AS SELECT ? AS a; SET warre.dialect=trino; SELECT '\\', ';?', a, ? FROM t"
    )
    assert con.sql(script, ["x'", "y'"]).fetchall() == [("\\", ";?", "x'", "y'")]


def test_many_rows_are_inserted(athena):
    athena.sql("CREATE TABLE t (a STRING, b STRING)")
    athena.executemany("INSERT INTO t VALUES ('\\', ?)", [["'"], ["\\"]])
    assert athena.sql("SELECT * FROM t ORDER BY b").fetchall() == [("\\", "'"), ("\\", "\\")]


def test_a_likely_mistake_is_not_blamed_on_the_dialect(con):
    with pytest.raises(warre.Error) as caught:
        con.sql("SELECT a FROM (SELECT 1 AS a) t ORDER BY 'a'")
    assert "trino" not in str(caught.value)


def test_the_json_scanner_agrees_with_the_exact_parser(athena):
    """Enough text to load the kernel, of shapes that it may or may not take."""
    documents = {
        '{"a": {"b": [7, 1.50]}}': "1.50",
        '{"a": {"b": [7, "x\\u00e9\\n"]}}': "xé\n",
        '{"a": {"b": {"1": true}}}': "true",
        '{"a": {"b": [7, {"c": 1}]}}': None,
        '{"a": {"b": [7, null]}}': None,
        '{"a": {"b": [7, 8]}, "a": {"b": [7, 9]}}': "8",
        '{"a": {"b": [7, 1e2], "cut off': "1e2",
        '{"A": {"b": [7, 8]}}': None,
        "[1]": None,
        "": None,
    }
    query = """SELECT DISTINCT j, json_extract_scalar(j || rpad('', 100 + n % 2, ' '), '$.a.b[1]')
        FROM UNNEST(?) AS t (j), UNNEST(sequence(1, 3000)) AS u (n)"""
    assert sorted(athena.sql(query, [list(documents)]).fetchall()) == sorted(documents.items())
