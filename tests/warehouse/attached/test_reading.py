"""What holds for Hive's metastore and Glue alike. tests/servers runs it on a real metastore too."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest

import warre
from support.lakes import COMMAS, Storage, folder_with, rows
from warre.storage.formats.registry import JSON, PARQUET, TEXT

NULL = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture
def orders(lake, tmp_path):
    folder = folder_with(tmp_path / "orders", "1,ann\n2,bob\n")
    lake.add_table("orders", Storage("id int; name string", folder))
    return f"{lake.name}.orders"


def test_a_table_is_joined_with_a_local_one_of_the_same_name(con, orders):
    con.execute("CREATE TABLE orders AS SELECT 2 AS id, 'paid' AS state")
    query = f"""SELECT {orders}.name, default.orders.state
        FROM {orders} JOIN default.orders ON {orders}.id = warre.default.orders.id"""
    assert rows(con, query) == [("bob", "paid")]
    con.execute("SET warre.dialect=trino")
    assert rows(con, f"SELECT {orders}.* FROM {orders} WHERE orders.id = 1") == [(1, "ann")]


def test_each_partition_keeps_its_format_columns_and_location(con, lake, tmp_path):
    columns = "id bigint; name string"
    (tmp_path / "new").mkdir()
    pl.DataFrame({"NAME": ["cy"], "id": [3]}).write_parquet(tmp_path / "new/0.parquet")
    lake.add_table("t", Storage(columns, tmp_path / "t", PARQUET), "day date")
    folder_with(tmp_path / "t/day=2024-01-09", "not registered")
    lake.add_partitions(
        "t",
        {
            ("2024-01-01",): Storage("key int", folder_with(tmp_path / "old", "1\n")),
            ("2024-01-02",): Storage(
                "name string; id int", folder_with(tmp_path / "j", '{"id":2,"name":"bob"}'), JSON
            ),
            ("2024-01-03",): Storage(columns, tmp_path / "new", PARQUET),
        },
    )
    assert rows(con, f"SELECT * FROM {lake.name}.t") == [
        (1, None, date(2024, 1, 1)),
        (2, "bob", date(2024, 1, 2)),
        (3, "cy", date(2024, 1, 3)),
    ]
    assert rows(con, f"SHOW PARTITIONS {lake.name}.t") == [(f"day=2024-01-0{n}",) for n in "123"]
    described = rows(con, f"DESCRIBE FORMATTED {lake.name}.t PARTITION (day='2024-01-01')")
    assert ("Location:", str(tmp_path / "old"), "") in described


def test_filters_on_partitions_lose_no_row(con, lake, tmp_path):
    values = [
        ("a", "07"),
        ("a", "10"),
        ("B", "7"),
        ("a/b=c 100%", "1"),
        ("it's", NULL),
        (NULL, "2"),
    ]
    lake.add_table("t", Storage("n int", tmp_path / "t"), "site string; hr int")
    lake.add_partitions(
        "t",
        {
            v: Storage("n int", folder_with(tmp_path / f"{n}", f"{n}\n"))
            for n, v in enumerate(values)
        },
    )
    expected = {
        "site = 'a'": [0, 1],
        "hr = 7": [0, 2],
        "site = 'a' AND hr > 7": [1],
        "site < 'a'": [2],
        "site IN ('a/b=c 100%', \"it's\")": [3, 4],
        "site = 'B' OR hr = 10": [1, 2],
        "site = 'B' OR n = 0": [0, 2],
        "site IS NULL OR hr IS NULL": [4, 5],
        "upper(site) = 'A' AND hr BETWEEN 1 AND 9": [0],
        f"site = '{NULL}'": [5],
        "site = 'none'": [],
    }
    for test, numbers in expected.items():
        found = rows(con, f"SELECT n FROM {lake.name}.t WHERE {test}")
        assert [n for (n,) in found] == numbers, test


def test_projected_partitions_need_no_registering(con, lake, tmp_path):
    for year in (2023, 2024, 2031):
        folder_with(tmp_path / f"logs/{year}", f"{year % 100}\n")
    properties = {
        "projection.enabled": "true",
        "projection.year.type": "integer",
        "projection.year.range": "2020,2030",
        "storage.location.template": f"file:{tmp_path}/logs/${{year}}/",
    }
    lake.add_table("t", Storage("n int", tmp_path / "t"), "year int", properties)
    assert rows(con, f"SELECT * FROM {lake.name}.t") == [(23, 2023), (24, 2024)]
    assert rows(con, f"SELECT n FROM {lake.name}.t WHERE year > 2023") == [(24,)]


def test_a_query_that_is_run_again_sees_each_change(con, lake, tmp_path):
    query, one = f"SELECT * FROM {lake.name}.t", folder_with(tmp_path / "one", "1,2\n3,4\n")
    lake.add_table("t", Storage("a int; b int", tmp_path / "t"), "p int")
    assert rows(con, query) == []
    lake.add_partitions("t", {("1",): Storage("a int; b int", one)})
    assert rows(con, query) == [(1, 2, 1), (3, 4, 1)]
    (one / "more").write_text("5,6\n")
    assert rows(con, query) == [(1, 2, 1), (3, 4, 1), (5, 6, 1)]
    lake.drop_table("t")
    with pytest.raises(warre.Error, match="unknown table 't'"):
        rows(con, query)
    lake.add_table("t", Storage("a int; b int", one))
    assert rows(con, query) == [(1, 2), (3, 4), (5, 6)]
    lake.drop_table("t")
    lake.add_table("t", Storage("a int; b int", one), properties={"skip.header.line.count": "1"})
    assert rows(con, query) == [(3, 4)]


def test_views_keep_their_dialect_and_their_catalog(con, lake, orders):
    database = lake.database
    con.execute(f"CREATE DATABASE {database}")
    con.execute(f"CREATE TABLE {database}.orders AS SELECT 9 AS id, 'local' AS name")
    text = f"select `orders`.`id` / 2 AS `half` from `{database}`.`orders`"
    lake.add_hive_view("by_hive", "half double", text)
    text = f"""SELECT o.id / 2 "half", ARRAY[p.name] names
        FROM orders o JOIN "AwsDataCatalog".{database}.orders p ON o.id = p.id"""
    lake.add_trino_view("by_athena", "half integer; names array(varchar)", text)
    text = f"SELECT sum(half) total FROM prod.{database}.by_athena"
    lake.add_trino_view("by_trino", "total bigint", text, catalog="prod")
    assert rows(con, f"SELECT * FROM {lake.name}.by_hive") == [(0.5,), (1.0,)]
    assert rows(con, f"SELECT * FROM {lake.name}.by_athena") == [(0, ["ann"]), (1, ["bob"])]
    assert rows(con, f"SELECT total FROM {lake.name}.by_trino") == [(1,)]
    described = rows(con, f"DESCRIBE {lake.name}.by_athena")
    assert described == [("half", "int", ""), ("names", "array<string>", "")]


def test_a_table_that_cannot_be_read_fails_by_name_and_hides_no_other(con, lake, orders, tmp_path):
    plain = Storage("id int", tmp_path / "orders")
    symlinks = replace(PARQUET, input_format="org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat")
    tables = {
        "handled": (plain, {"storage_handler": "org.x.HBaseHandler"}, "handler org.x.HBaseHandler"),
        "linked": (replace(plain, format=symlinks), {}, "SymlinkTextInputFormat"),
        "python": (replace(plain, format=replace(TEXT, serde="python:os.system")), {}, "Python"),
        "serde": (replace(plain, format=replace(TEXT, serde="com.x.Own")), {}, "SerDe com.x.Own"),
        "spark": (
            replace(plain, columns="col array<string>"),
            {"spark.sql.sources.provider": "csv"},
            "USING csv",
        ),
        "typed": (
            replace(plain, columns="u uniontype<int,string>"),
            {},
            "'u' has the unknown type",
        ),
    }
    for name, (storage, properties, reason) in tables.items():
        lake.add_table(name, storage, properties=properties)
        with pytest.raises(warre.Error, match=f"cannot read table {lake.name}.{name}: .*{reason}"):
            rows(con, f"SELECT * FROM {lake.name}.{name}")
    everything = sorted((name,) for name in [*tables, "orders"])
    assert rows(con, f"SHOW TABLES IN {lake.name}") == everything
    listed = f"FROM lake.information_schema.tables WHERE table_schema = '{lake.database}'"
    assert rows(con, f"SELECT table_name {listed}") == everything
    assert rows(con, f"DESCRIBE {lake.name}.serde") == [("id", "int", "")]


def test_a_definition_can_be_copied_into_the_warehouse(con, lake, tmp_path):
    folder = folder_with(tmp_path / "t", "a;b\n1;x\n")
    format = replace(COMMAS, properties={"field.delim": ";"})
    properties = {"skip.header.line.count": "1", "comment": "Hits", "db.password": "hunter2"}
    lake.add_table("t", Storage("a int; b varchar(5)", folder, format), properties=properties)
    text = "\n".join(line for (line,) in con.execute(f"SHOW CREATE TABLE {lake.name}.t").fetchall())
    assert "COMMENT 'Hits'" in text
    assert "hunter2" not in text
    con.execute(text.replace(f"`lake`.`{lake.database}`.", ""))
    assert rows(con, "SELECT * FROM t") == rows(con, f"SELECT * FROM {lake.name}.t") == [(1, "x")]


def test_databases_are_shown_and_described(con, lake, orders):
    assert (lake.database,) in rows(con, "SHOW DATABASES IN lake")
    assert rows(con, f"DESCRIBE DATABASE {lake.name}")[0][:2] == (lake.database, "Sales")
    assert rows(con, f"SHOW COLUMNS IN orders IN {lake.name}") == [("id",), ("name",)]
    with pytest.raises(warre.Error, match="did you mean 'orders'"):
        rows(con, f"SELECT * FROM {lake.name}.ordres")
    with pytest.raises(warre.Error, match=f"unknown database .*did you mean '{lake.name}'"):
        rows(con, f"SELECT * FROM {lake.name}x.orders")
