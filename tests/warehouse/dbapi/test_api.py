import math
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

import warre

THREE_ROWS = "SELECT 1 AS n UNION ALL SELECT 2 UNION ALL SELECT 3 ORDER BY n"


def test_a_cursor_fetches_in_steps(con):
    cursor = con.cursor().execute(THREE_ROWS)
    assert cursor.rowcount == -1
    assert cursor.fetchone() == (1,)
    assert cursor.fetchmany() == [(2,)]
    assert cursor.fetchall() == [(3,)]
    assert cursor.fetchone() is None


def test_description(con):
    price, name = con.execute("SELECT 1.50BD AS price, CAST('a' AS VARCHAR(3)) AS name").description
    assert (price[:2], name[0]) == (("price", f"decimal({price.precision},{price.scale})"), "name")
    assert (price.type_code, name.type_code) == (warre.NUMBER, warre.STRING)
    assert price.type_code != warre.STRING


def test_a_statement_with_no_rows_has_nothing_to_fetch(con):
    cursor = con.execute("CREATE TABLE t (n INT);")
    assert cursor.description is None
    with pytest.raises(warre.ProgrammingError, match="nothing to fetch"):
        cursor.fetchall()
    cursor.executemany("INSERT INTO t VALUES (?)", [[1], [2]])
    assert cursor.execute("SELECT sum(n) FROM t").fetchall() == [(3,)]


def test_parameters_come_back_as_they_went(con):
    values = (
        *(None, True, -7, 2**40, -(2**63), 10**30, 0.1, 1e300, -math.inf, Decimal("-1.25")),
        *("", "é🐝", b"\x00\xff", date(2024, 2, 29), datetime(2024, 2, 29, 1, 2, 3, 456)),
        *(timedelta(days=-2, seconds=5, microseconds=7), [1, None], {"a": [1.5]}),
        datetime(2024, 1, 1, 2, 3, 4, 5, timezone(timedelta(hours=5))),
    )
    assert con.sql(f"SELECT {', '.join('?' * len(values))}", values).fetchall() == [values]


@pytest.mark.parametrize(
    "text", ["'; SELECT 2; --", "\\", "\\u0027", "${env:HOME}", "?", '"`*/', "\x00\r\n", "\\%\\_"]
)
def test_a_parameter_stays_a_value(con, text):
    assert con.sql("SELECT ?, '?' /* ? */, 1-? AS `?` -- ?", [text, -2]).fetchall() == [
        (text, "?", 3)
    ]


def test_parameters_may_have_names(con):
    text = "SELECT :a, $a + :b_2, ':a', :b_2::STRING, CAST(NULL AS STRUCT<a:INT>) -- :c"
    assert con.sql(text, {"a": 1, "b_2": 2, "unused": 3}).fetchall() == [(1, 3, ":a", "2", None)]
    with pytest.raises(warre.ProgrammingError, match="no value is given for the parameter :b"):
        con.sql("SELECT :a, :b", {"a": 1})
    con.sql("CREATE TABLE t (n INT)")
    assert con.executemany("INSERT INTO t VALUES (:n)", [{"n": 1}, {"n": 2}]).rowcount == 2


@pytest.mark.parametrize(
    ("condition", "parameters", "expected"),
    [
        ("n IN ?", [[1, 3]], [1, 3]),
        ("n in ( ? )", [(2,)], [2]),
        ("n NOT IN :some", {"some": {1, 2}}, [3]),
        ("n IN (:some)", {"some": range(2, 9)}, [2, 3]),
        ("n IN ?", [[]], []),
        ("n NOT IN ? OR n = 1", [[]], [1, 2, 3]),
        ("n IN (?)", [2], [2]),
        ("n IN (?, ?)", [1, 2], [1, 2]),
        ("(n, -n) IN ?", [[(1, -1), (2, 2)]], [1]),
        ("CAST(n AS STRING) IN ?", [["1", "2') OR ('1"]], [1]),
    ],
)
def test_a_list_fills_an_in(con, condition, parameters, expected):
    rows = con.sql(f"SELECT n FROM ({THREE_ROWS}) t WHERE {condition} ORDER BY n", parameters)
    assert [n for (n,) in rows.fetchall()] == expected


def test_a_raw_string_hides_only_its_own_markers(con):
    assert con.sql(r"SELECT r'?\', ?, '1' RLIKE ?", ["'", r"\d"]).fetchall() == [("?\\", "'", True)]


def test_a_script_with_parameters_may_set_its_own_variables(con):
    assert con.sql("SELECT 1; SET hivevar:a=2; SELECT ${a}, ?", [3]).fetchall() == [(2, 3)]
    with pytest.raises(warre.ProgrammingError, match="is not set"):
        con.sql("SELECT '${b}', ?", [3])


def test_a_variable_cannot_turn_a_parameter_into_code(con):
    con.sql("SET hivevar:open='x")
    with pytest.raises(warre.ProgrammingError, match=r"has 0 \?"):
        con.sql("SELECT ${open} ? '", [", 2, "])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ([], "got 0 values"),
        ("a", "list or tuple"),
        ([object()], "no SQL type"),
        ({"a": 1}, "write :name"),
    ],
)
def test_wrong_parameters(con, parameters, message):
    with pytest.raises(warre.DatabaseError, match=message):
        con.sql("SELECT ?", parameters)


def test_frames_have_real_names_and_maps(con):
    rows = con.sql("SELECT map('k', 1) AS a, NULL AS a, 2 AS a_1")
    assert rows.to_arrow().schema == pa.schema(
        [("a", pa.map_(pa.large_string(), pa.int32())), ("a", pa.null()), ("a_1", pa.int32())]
    )
    assert rows.to_polars().to_dicts() == [{"a": {"k": 1}, "a_2": None, "a_1": 2}]
    assert list(rows.to_pandas().iloc[0].items()) == [("a", {"k": 1}), ("a", None), ("a_1", 2)]


def test_pandas_keeps_every_digit_beside_a_null(con):
    rows = "(9007199254740993, 1Y, TRUE, 1), (NULL, NULL, NULL, 2)"
    frame = con.sql(f"SELECT * FROM (VALUES {rows}) t (n, tiny, b, whole)").to_pandas()
    assert list(map(str, frame.dtypes)) == ["Int64", "Int8", "boolean", "int32"]
    assert frame["n"][0] == 9007199254740993
    assert frame.isna().sum().tolist() == [1, 1, 1, 0]


def test_no_rows_still_have_types(con):
    assert con.sql("SELECT 1 AS n LIMIT 0").to_polars().schema == {"n": pl.Int32}


def test_a_null_map_key_is_refused_by_name(con):
    with pytest.raises(warre.DataError, match="'m' holds a map with a NULL key"):
        con.sql("SELECT map(CAST(NULL AS STRING), 1) AS m").to_arrow()


def test_a_stream_is_read_once(con):
    rows = con.sql(THREE_ROWS)
    assert pa.Table.from_batches(rows.batches()).to_pydict() == {"n": [1, 2, 3]}
    with pytest.raises(warre.InterfaceError, match="streamed"):
        rows.to_arrow()


def test_rows_are_those_of_the_moment_of_the_query(con):
    rows = con.sql("CREATE TABLE t AS SELECT 1 AS n; SELECT n FROM t")
    con.sql("INSERT OVERWRITE TABLE t SELECT 2")
    assert rows.fetchall() == [(1,)]


def test_a_python_function(con):
    def double(n: int) -> int:
        return 2 * n

    con.create_function("twice", double)
    assert con.sql("SELECT twice(21)").fetchall() == [(42,)]


@pytest.mark.parametrize(
    ("sql", "error_class", "kind"),
    [
        ("SELEC 1", warre.ProgrammingError, "ParseError"),
        ("SELECT * FROM nope", warre.ProgrammingError, "SemanticError"),
        ("SELECT 2147483647 + 1", warre.DataError, "DataError"),
    ],
)
def test_errors_have_the_standard_classes(con, sql, error_class, kind):
    with pytest.raises(error_class) as caught:
        con.sql(sql).fetchall()
    assert caught.value.kind == kind


def test_warnings_point_at_the_caller(con, tmp_path):
    (tmp_path / "numbers").mkdir()
    (tmp_path / "numbers/a").write_text("one\n")
    con.sql("CREATE EXTERNAL TABLE t (n INT) LOCATION ?", [str(tmp_path / "numbers")])
    with pytest.warns(warre.Warning) as caught:
        assert con.sql("SELECT n FROM t").fetchall() == [(None,)]
    assert [warning.filename for warning in caught] == [__file__]


def test_nothing_works_after_close(con):
    cursor, rows = con.execute(THREE_ROWS), con.sql(THREE_ROWS)
    con.close()
    for use in (cursor.fetchall, rows.fetchall, con.cursor, con.commit, lambda: con.sql("")):
        with pytest.raises(warre.InterfaceError):
            use()


def test_executemany_is_one_write(con, tmp_path):
    con.sql("CREATE TABLE t (n INT NOT NULL, s STRING)")
    insert = "INSERT INTO t /* VALUES (?) */ VALUES (?, upper(?)) -- from a list\n;"
    assert con.executemany(insert, ([n, f"');{n}"] for n in range(300))).rowcount == 300
    con.executemany(insert, [])
    with pytest.raises(warre.IntegrityError, match="NOT NULL") as caught:
        con.executemany(insert, [[1, "a"], [None, "b"]])
    assert caught.value.kind == "DataError"
    assert con.sql("SELECT count(*), max(s) FROM t").fetchall() == [(300, "');99")]
    assert len(list((tmp_path / "warehouse/t").iterdir())) == 1


def test_executemany_checks_every_row_before_it_runs_any(con):
    con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p STRING)")
    insert = "INSERT INTO t PARTITION (p = ?) VALUES (?)"
    with pytest.raises(warre.ProgrammingError, match="got 1 values"):
        con.executemany(insert, [["a", 1], ["b"]])
    con.executemany(insert, [["a", 1], ["a", 1], ["b", 2]])
    con.executemany("UPDATE t SET n = n + ? WHERE p = 'b'", [[10], [10]])
    assert con.sql("SELECT * FROM t ORDER BY n").fetchall() == [(1, "a"), (1, "a"), (22, "b")]


def test_rowcount_counts_the_rows_that_change(con):
    con.sql("CREATE TABLE counted AS SELECT explode(array(1, 2, 3, 4)) AS n")
    merge = """MERGE INTO counted t USING (SELECT explode(array(1, 2, 9)) AS n) s ON t.n = s.n
        WHEN MATCHED AND s.n = 1 THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.n)"""
    assert con.execute("UPDATE counted SET n = n + 1 WHERE n > 1 AND n <> 2").rowcount == 2
    assert con.execute("DELETE FROM counted WHERE n = 7").rowcount == 0
    assert con.execute(merge).rowcount == 2
    assert con.execute("DELETE FROM counted").rowcount == 4
