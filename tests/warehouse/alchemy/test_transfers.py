"""Copies from and to another database, for which SQLite stands."""

import signal
import sqlite3
import subprocess
import traceback
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

import warre
from warre.command.transfer import run_transfer
from warre.core.types import data_types
from warre.dbapi.transfer import exporting, importing
from warre.dbapi.transfer.export_types import export_type


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Batches are of two rows, so that a few rows make several."""
    monkeypatch.setattr(importing, "BATCH_ROWS", 2)
    monkeypatch.setattr(exporting, "BATCH_ROWS", 2)
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as database:
        database.executescript("""
            CREATE TABLE Items (Id INTEGER, name TEXT, price DECIMAL(5,2), sold BOOLEAN,
                                day DATE, at DATETIME, photo BLOB, more JSON);
            INSERT INTO Items (Id) VALUES (1), (2);
            INSERT INTO Items VALUES (9007199254740993, 'é', 1.125, 1, '2024-02-29',
                                      '2024-02-29T01:02:03', x'ff', '{"a": 1}');
        """)
        yield database


@pytest.fixture
def url(shop, tmp_path):
    return f"sqlite:///{tmp_path / 'shop.db'}"


def tables(con):
    return [name for (name,) in con.sql("SHOW TABLES").fetchall()]


def test_import(con, url):
    assert con.import_table(url, "Items") == 3
    assert con.sql("SELECT * FROM items WHERE id > 2").fetchall() == [
        (
            *(9007199254740993, "é", Decimal("1.125"), True, date(2024, 2, 29)),
            *(datetime(2024, 2, 29, 1, 2, 3), b"\xff", '{"a": 1}'),
        )
    ]
    assert tables(con) == ["items"]


@pytest.mark.parametrize(
    ("last", "type_name", "values"),
    [
        ("3", "bigint", [None, None, 1, 2, 3]),
        ("0.5", "double", [None, None, 1, 2, 0.5]),
        ("'5%:x'", "string", [None, None, "1", "2", "5%:x"]),
        ("0.5), (9007199254740993", "string", [None, None, "1", "2", "0.5", "9007199254740993"]),
    ],
)
def test_a_late_value_widens_its_column(con, url, last, type_name, values):
    con.import_table(url, f"VALUES (NULL), (NULL), (1), (2), ({last})", into="t")
    rows = con.sql("SELECT * FROM t")
    assert (str(rows.fields[0].type), rows.to_polars().to_series().to_list()) == (type_name, values)


def test_a_value_of_the_wrong_type_is_kept(con, shop, url):
    shop.execute("UPDATE Items SET day = 'soon' WHERE Id = 1")
    with pytest.warns(warre.Warning, match="'day' is read as STRING"):
        con.import_table(url, "Items")
    assert con.sql("SELECT min(day), max(day) FROM items").fetchall() == [("2024-02-29", "soon")]


def test_import_into_a_table_that_exists(con, url):
    con.sql("CREATE TABLE t (note STRING DEFAULT 'new', id INT) PARTITIONED BY (p STRING)")
    small = "SELECT 'a' AS p, Id FROM Items WHERE Id < 3"
    with pytest.raises(warre.ProgrammingError, match="already exists"):
        con.import_table(url, small, "t")
    for mode in ("append", "overwrite", "append"):
        con.import_table(url, small, "t", mode=mode)
    with pytest.raises(warre.DataError, match="cannot hold 9007199254740993"):
        con.import_table(url, "SELECT 'a' AS p, Id FROM Items", "t", mode="overwrite")
    assert con.sql("SELECT note, p, sum(id) FROM t GROUP BY note, p").fetchall() == [
        ("new", "a", 6)
    ]
    assert tables(con) == ["t"]


def test_nulls_fit_any_column(con, url):
    con.sql("CREATE TABLE t (m MAP<STRING, INT>)")
    con.import_table(url, "SELECT NULL AS m", "t", mode="append")
    assert con.sql("SELECT * FROM t").fetchall() == [(None,)]


def test_an_import_that_fails_late_leaves_nothing(con, url):
    query = "SELECT abs(column1) FROM (VALUES (1), (2), (3), (4), (5), (-9223372036854775808))"
    with pytest.raises(warre.OperationalError, match="overflow"):
        con.import_table(url, query, "t")
    assert tables(con) == []


def test_export(con, shop, url):
    query = """SELECT 1 AS n, map('k', array(1)) AS m, 12345678901234567.89BD AS d,
        DATE '2024-01-02' AS `a b`"""
    assert con.export_table(query, url, "t") == 1
    assert shop.execute("SELECT * FROM t").fetchall() == [
        (1, '{"k":[1]}', "12345678901234567.89", "2024-01-02")
    ]
    with pytest.raises(warre.ProgrammingError, match="already has t"):
        con.export_table(query, url, "t")
    con.export_table("SELECT explode(array(5, 6, 7)) AS id", url, "Items", mode="overwrite")
    con.export_table("SELECT 8 AS id", url, "Items", mode="append")
    assert shop.execute("SELECT sum(Id) FROM Items").fetchall() == [(26,)]


def test_an_instant_is_exported_as_the_sessions_clock_where_there_are_no_zones(con, shop, url):
    con.sql("SET TIME ZONE 'Asia/Kolkata'")
    con.export_table("SELECT TIMESTAMPLOCALTZ '2024-11-03 09:30:00 UTC' AS ts", url, into="times")
    con.import_table(url, "times")
    assert con.sql("SELECT unix_timestamp(ts), hour(ts) FROM times").fetchall() == [
        (1730626200, 15)
    ]


def test_an_export_that_fails_late_changes_nothing(con, shop, url):
    shop.executescript("CREATE TABLE t (n INTEGER CHECK (n < 3)); INSERT INTO t VALUES (0)")
    with pytest.raises(warre.DataError, match="CHECK"):
        con.export_table("SELECT explode(array(1, 2, 3)) AS n", url, "t", mode="overwrite")
    assert shop.execute("SELECT * FROM t").fetchall() == [(0,)]
    with pytest.raises(warre.DataError, match="overflow"):
        con.export_table("SELECT 2147483647 + 1 AS n", url, "fresh")
    assert shop.execute("SELECT * FROM sqlite_master WHERE name = 'fresh'").fetchall() == []


def test_only_a_select_is_exported(con, url):
    con.sql("CREATE TABLE t (n INT)")
    with pytest.raises(warre.ProgrammingError, match="SELECT"):
        con.export_table("DROP TABLE t", url, "t")
    assert tables(con) == ["t"]


@pytest.mark.parametrize(
    "address",
    [
        "sqlite://me:hunter2@/",
        "nothing://me:hunter2@host/shop",
        "nothing://me:x@hunter2@host/shop",
        "nothing://me:hunter2",
        "me:hunter2@host",
    ],
)
def test_no_error_shows_a_password(con, address):
    for arguments in (address, "t"), ("t", address):
        with pytest.raises(warre.Error) as caught:
            con.import_table(*arguments)
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_drivers_message_is_cleared_of_the_password(con, url):
    def refuse():
        raise OSError("no access with hunter2")

    engine = sa.create_engine(url, creator=refuse)
    engine.url = engine.url.set(query={"password": "hunter2"})
    with pytest.raises(warre.OperationalError, match=r"no access with \*\*\*$"):
        con.import_table(engine, "Items")


def test_a_mistyped_path_makes_no_database(con, tmp_path):
    with pytest.raises(warre.OperationalError, match="no SQLite database"):
        con.import_table(f"sqlite:///{tmp_path / 'typo.db'}", "t")
    assert not (tmp_path / "typo.db").exists()


def test_a_terminated_import_says_so_in_its_exit_code(monkeypatch, tmp_path, url):
    def terminated(*_, **__):
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(warre.Connection, "import_table", terminated)
    handler = signal.getsignal(signal.SIGTERM)
    try:
        assert run_transfer(["import", url, "orders", "--warehouse", str(tmp_path / "w")]) == 143
    finally:
        signal.signal(signal.SIGTERM, handler)


def test_the_command(command, shop, url):
    def run(*arguments):
        ran = subprocess.run([command, *arguments], capture_output=True, text=True)
        return ran.returncode, ran.stderr

    assert run("import", url, "Items") == (0, "Imported 3 rows\n")
    assert run("export", "items", url, "--into", "copy") == (0, "Exported 3 rows\n")
    assert shop.execute("SELECT max(id) FROM copy").fetchall() == [(9007199254740993,)]
    code, message = run("import", url, "Items", "nothing://me:hunter2@host")
    assert (code, "hunter2" in message) == (2, False)


@pytest.mark.parametrize(
    ("database", "expected"),
    [
        ("mysql", ["DATETIME(6)", "DATETIME(6)", "LONGTEXT", "LONGTEXT", "LONGBLOB"]),
        ("mariadb", ["DATETIME(6)", "DATETIME(6)", "LONGTEXT", "LONGTEXT", "LONGBLOB"]),
        ("mssql", ["DATETIME2(6)", "DATETIMEOFFSET", "NVARCHAR(max)", "NVARCHAR(max)", "IMAGE"]),
        ("oracle", ["TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "CLOB", "CLOB", "BLOB"]),
    ],
)
def test_exported_columns_hold_microseconds_and_long_values(database, expected):
    dialect = sa.make_url(f"{database}://").get_dialect()()
    ours = [
        data_types.TIMESTAMP,
        data_types.INSTANT,
        data_types.STRING,
        data_types.VarcharType(60_000),
        data_types.BINARY,
    ]
    assert [export_type(each, dialect).compile(dialect) for each in ours] == expected


def test_an_export_does_not_let_a_column_round_its_times(con, shop, url, monkeypatch):
    shop.executescript("CREATE TABLE t (ts DATETIME)")
    monkeypatch.setattr(exporting, "remote_columns", lambda *_: {"ts": mysql.DATETIME(fsp=3)})
    query = "SELECT TIMESTAMP '2024-01-02 03:04:05.{}' AS ts"
    con.export_table(query.format("123"), url, "t", mode="append")
    with pytest.raises(warre.DataError, match=r"'ts' .* would round 2024-01-02 03:04:05\.1234"):
        con.export_table(query.format("1234"), url, "t", mode="overwrite")
    assert shop.execute("SELECT * FROM t").fetchall() == [("2024-01-02 03:04:05.123000",)]
