"""pandas, Polars, Arrow and notebooks, through the real libraries."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import lxml.html
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import warre

EVERY_TYPE = """
    SELECT 1Y AS a, 2 AS b, 9007199254740993 AS c, 0.5D AS d, 1.25BD AS e, 'é' AS f, TRUE AS g,
    DATE '2024-02-29' AS h, TIMESTAMP '2024-02-29 01:02:03.000004' AS i, unhex('ff') AS j,
    array(1, NULL) AS k, named_struct('x', 1, 'y', 'z') AS l, map('k', 1) AS m,
    TIMESTAMPLOCALTZ '2024-01-01 00:00:00 UTC' AS n, array(named_struct('s', 'x')) AS o
"""


@pytest.mark.filterwarnings("ignore:pandas only supports SQLAlchemy")
def test_pandas_reads_a_connection(con):
    query = "SELECT explode(array(?, 2, 3)) AS n"
    assert pd.read_sql(query, con, params=[1])["n"].tolist() == [1, 2, 3]
    assert [len(part) for part in pd.read_sql(query, con, params=[1], chunksize=2)] == [2, 1]
    with pytest.raises(warre.ProgrammingError, match="unknown table"):
        pd.read_sql("SELECT * FROM nope", con)


def test_values_of_pandas_are_parameters(con):
    values = [pd.Series([True])[0], pd.Series([1])[0], pd.NA, pd.NaT]
    assert con.sql("SELECT ?, ?, ?, ?", values).fetchall() == [(True, 1, None, None)]


def test_polars_reads_a_connection(con):
    assert pl.read_database(EVERY_TYPE, con).rows() == con.sql(EVERY_TYPE).fetchall()
    options = {"parameters": [7]}
    assert pl.read_database("SELECT ? AS n", con, execute_options=options).rows() == [(7,)]


def test_the_arrow_stream(con):
    whole = con.sql(EVERY_TYPE).to_arrow()
    assert pa.table(con.sql(EVERY_TYPE)) == whole
    assert pl.DataFrame(con.sql(EVERY_TYPE)).equals(con.sql(EVERY_TYPE).to_polars())
    assert pa.table(con.sql(f"{EVERY_TYPE} LIMIT 0")).schema == whole.schema
    rows = con.sql("SELECT explode(array(1, 2, 3)) AS n")
    assert duckdb.from_arrow(rows).sum("n").fetchall() == [(6,)]


def test_a_notebook_shows_data_as_text(con):
    rows = con.sql("SELECT ? AS `<b>`, NULL AS n, 'NULL', map('k', 1)", ["<script>$x$\x1b"])
    before = rows._repr_html_()
    page = lxml.html.fromstring(before)
    assert [c.text_content() for c in page.iter("td")] == [
        *("<script>$x$\\x1b", "NULL", "NULL", '{"k":1}')
    ]
    assert [len(cell) for cell in page.iter("td")] == [0, 1, 0, 0]
    assert not page.xpath("//script | //b")
    assert len(rows.fetchall()) == 1
    assert rows._repr_html_() == before


def test_a_notebook_takes_no_rows_away(con):
    con.register("t", pl.DataFrame({"n": range(1000)}))
    rows = con.sql("SELECT n FROM t")
    assert "first 50 rows" in rows._repr_html_()
    assert pa.table(rows)["n"].to_pylist() == list(range(1000))
    assert "0 rows" in con.sql("SELECT n, map(1, 2) FROM t WHERE n < 0")._repr_html_()


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(lambda rows: rows, id="stream"),
        warre.Rows.to_polars,
        warre.Rows.to_arrow,
        lambda rows: rows.to_polars().lazy(),
    ],
)
def test_a_registered_frame_keeps_its_types(con, form):
    con.register("t", form(con.sql(EVERY_TYPE)))
    assert con.sql("SELECT * FROM t").to_arrow() == con.sql(EVERY_TYPE).to_arrow()


def test_a_pandas_frame(con):
    frame = pd.DataFrame(
        {
            "Unit Price": [Decimal("1.5"), None],
            "kind": pd.Categorical(["a", None]),
            "at": pd.to_datetime(["2024-01-01 01:00+01:00", None]).as_unit("ns"),
            7: [1.5, float("nan")],
            "none": None,
        },
        index=pd.Index([date(2024, 1, 1), date(2024, 1, 2)], name="day"),
    )
    con.register("T", frame)
    rows = con.sql("SELECT * FROM t")
    assert rows.names == ["day", "unit price", "kind", "at", "7", "none"]
    assert rows.fetchall() == [
        (date(2024, 1, 1), Decimal("1.5"), "a", datetime(2024, 1, 1, tzinfo=UTC), 1.5, None),
        (date(2024, 1, 2), None, None, None, None, None),
    ]


def test_types_that_no_table_has(con):
    big = pl.Series([2**64 - 1], dtype=pl.UInt64)
    con.register("t", pl.DataFrame({"a": [time(1, 2)], "b": [timedelta(hours=1)], "c": big}))
    assert con.sql("SELECT * FROM t").fetchall() == [
        ("01:02:00", "0 01:00:00.000000000", 2**64 - 1)
    ]


def test_registering_replaces_only_a_temporary_table(con, tmp_path):
    con.sql("CREATE TABLE t AS SELECT 1 AS n")
    con.register("t", pa.table({"n": [2]}))
    con.register("t", con.sql("SELECT n + 1 AS m FROM t"))
    assert con.sql("SELECT m FROM t").fetchall() == [(3,)]
    con.register("t", pl.DataFrame(schema={"n": pl.Int8}))
    assert con.sql("SELECT n FROM t").fetchall() == []
    assert con.sql("DROP TABLE t; SELECT n FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ([1], "not a list"),
        (pd.DataFrame(), "no columns"),
        (pd.DataFrame({"a": [1, "x"]}), "column a"),
        (pl.DataFrame({"a": [1], "A": [2]}), "two columns are named 'a'"),
        (pl.DataFrame({"a": [object()]}), "no SQL type holds column 'a'"),
        (pl.LazyFrame({"a": ["x"]}).cast(pl.Int8), "cannot read the LazyFrame"),
    ],
)
def test_a_bad_frame_leaves_the_old_table(con, frame, message):
    con.register("t", pa.table({"n": [1]}))
    with pytest.raises(warre.DatabaseError, match=message):
        con.register("t", frame)
    assert con.sql("SELECT n FROM t").fetchall() == [(1,)]
