"""ATTACH, DETACH and USE, the refusal of writes, and servers that do not answer."""

import socket
from contextlib import closing

import pytest

import warre
from support.lakes import HiveLake, Storage, folder_with, rows
from support.servers import free_port


@pytest.fixture
def sales(hive_lake, tmp_path):
    hive_lake.add_table("t", Storage("n int", tmp_path / "t"), "p int")
    hive_lake.add_partitions(
        "t", {("1",): Storage("n int", folder_with(tmp_path / "t/p=1", "5\n"))}
    )
    hive_lake.add_hive_view("v", "n int", "select n from t")
    return hive_lake.name


def test_an_attachment_lasts_until_detach(con, sales, metastore, tmp_path):
    with warre.connect(tmp_path / "warehouse") as other:
        assert rows(other, "SHOW CATALOGS") == [("lake",), ("warre",)]
        assert rows(other, "DESCRIBE CATALOG lake") == [("lake", "hive", metastore.url, "")]
        assert rows(other, f"SELECT n FROM {sales}.t") == [(5,)]
        with pytest.raises(warre.Error, match="catalog lake is already attached"):
            con.execute(f"ATTACH '{metastore.url}' AS lake")
        con.execute("ATTACH IF NOT EXISTS 'thrift://127.0.0.1:1' AS lake")
        con.execute(f"USE {sales}")
        con.execute("DETACH lake")
        con.execute("DETACH IF EXISTS lake")
        assert rows(con, "SELECT current_database()") == [("default",)]
        with pytest.raises(warre.Error, match="unknown catalog 'lake'"):
            rows(other, f"SELECT n FROM {sales}.t")
        con.execute(f"ATTACH '{metastore.url}' AS lake")
        assert rows(other, f"SELECT n FROM {sales}.t") == [(5,)]


def test_use_makes_a_catalog_the_current_one(con, sales):
    database = sales.removeprefix("lake.")
    con.execute("CREATE TABLE t AS SELECT 1 AS n")
    con.execute("CREATE VIEW mine AS SELECT n FROM default.t")
    con.execute(f"USE {sales}")
    con.execute(f"CREATE VIEW warre.default.theirs AS SELECT n FROM {database}.t")
    con.execute("CREATE TABLE warre.default.copy AS SELECT n FROM t")
    con.execute("ANALYZE TABLE warre.default.copy COMPUTE STATISTICS FOR COLUMNS")
    assert rows(con, "SELECT * FROM t JOIN warre.default.mine") == [(5, 1, 1)]
    assert rows(con, "SHOW TABLES") == [("t",), ("v",)]
    assert rows(con, "SHOW VIEWS") == [("v",)]
    assert rows(con, "SHOW DATABASES") == [(database,), ("default",)]
    query = "SELECT table_catalog, table_name FROM information_schema.views"
    assert rows(con, f"{query} WHERE table_schema = current_database()") == [("lake", "v")]
    with pytest.raises(warre.Error, match=r"did you mean warre\.default\.mine"):
        rows(con, "SELECT * FROM default.mine")
    con.execute("USE warre")
    assert rows(con, "SELECT * FROM t, theirs, copy") == [(1, 5, 5)]
    con.execute("USE CATALOG lake")
    con.execute("SET warre.dialect=trino")
    assert rows(con, f"SELECT current_catalog, current_schema FROM {database}.v") == [
        ("lake", "default")
    ]


def test_every_write_is_refused(con, sales, tmp_path):
    con.execute("CREATE TABLE mine (n INT) PARTITIONED BY (p INT)")
    con.execute("INSERT INTO mine VALUES (1, 2)")
    con.execute(f"EXPORT TABLE mine TO '{tmp_path}/export'")
    con.execute(f"USE {sales}")
    before = sorted(tmp_path.glob("t/**/*"))
    for statement in f"""
        INSERT INTO t VALUES (1, 1)
        INSERT OVERWRITE TABLE {sales}.t SELECT * FROM t
        EXPLAIN INSERT INTO t VALUES (1, 1)
        UPDATE t SET n = 1
        DELETE FROM t
        MERGE INTO t USING v ON t.n = v.n WHEN MATCHED THEN DELETE
        TRUNCATE TABLE t
        LOAD DATA LOCAL INPATH '{tmp_path}/t/p=1' INTO TABLE t PARTITION (p=2)
        IMPORT TABLE t FROM '{tmp_path}/export'
        IMPORT TABLE new FROM '{tmp_path}/export'
        CREATE TABLE new (n INT)
        CREATE TABLE IF NOT EXISTS t (n INT)
        CREATE OR REPLACE TABLE t AS SELECT 1 AS n
        CREATE VIEW new AS SELECT 1 AS n
        CREATE MATERIALIZED VIEW new AS SELECT n FROM t
        CREATE DATABASE new
        CREATE DATABASE lake.new
        DROP TABLE t
        DROP TABLE IF EXISTS t
        DROP VIEW IF EXISTS v
        DROP DATABASE IF EXISTS default CASCADE
        ALTER DATABASE {sales} SET DBPROPERTIES ('a'='b')
        ALTER TABLE t RENAME TO warre.default.taken
        ALTER TABLE warre.default.mine RENAME TO {sales}.given
        ALTER TABLE warre.default.mine EXCHANGE PARTITION (p=1) WITH TABLE t
        ALTER TABLE t ADD COLUMNS (m INT)
        ALTER TABLE t ADD PARTITION (p=3)
        ALTER TABLE t DROP PARTITION (p=1)
        ALTER TABLE t PARTITION (p=1) CONCATENATE
        ALTER TABLE t SET TBLPROPERTIES ('a'='b')
        ALTER VIEW v AS SELECT 1 AS n
        ANALYZE TABLE t COMPUTE STATISTICS
        MSCK REPAIR TABLE t
    """.strip().splitlines():
        with pytest.raises(warre.Error, match="catalog lake is read-only"):
            con.execute(statement)
    assert sorted(tmp_path.glob("t/**/*")) == before
    assert rows(con, "SELECT * FROM t") == [(5, 1)]


def test_a_materialized_view_follows_an_attached_table(con, sales, hive_lake, tmp_path):
    query = f"SELECT sum(n) AS total FROM {sales}.t"
    con.execute(f"CREATE MATERIALIZED VIEW totals AS {query}")
    assert rows(con, query) == [(5,)]
    hive_lake.add_partitions("t", {("2",): Storage("n int", folder_with(tmp_path / "two", "2\n"))})
    assert rows(con, query) == [(7,)]
    con.execute("ALTER MATERIALIZED VIEW totals REBUILD")
    assert rows(con, "SELECT * FROM totals") == [(7,)]


def test_rejects_are_listed(session, hive_lake, tmp_path, warnings_given):
    hive_lake.add_table("t", Storage("n int", folder_with(tmp_path / "t", "1\nmany\n")))
    (frame,) = session.execute(f"SHOW REJECTS FROM {hive_lake.name}.t").frames()
    assert "many" in frame.row(0)


def test_only_the_wanted_partitions_are_fetched(con, hive_lake, metastore, tmp_path):
    storage = Storage("n int", folder_with(tmp_path / "t", "1\n"))
    hive_lake.add_table("t", storage, "day string; hr int")
    hive_lake.add_partitions("t", {(day, hr): storage for day in "ab" for hr in "123"})
    assert rows(con, f"SELECT hr FROM {hive_lake.name}.t WHERE day = 'b' AND hr > 2") == [(3,)]
    assert metastore.names_sent == ["day=b/hr=1", "day=b/hr=2", "day=b/hr=3"]
    assert metastore.sent == ["day=b/hr=3"]


@pytest.mark.parametrize(
    ("properties", "view", "reason"),
    [
        ({"transactional": "TRUE"}, None, "transactional"),
        ({"table_type": "ICEBERG"}, None, "no metadata_location"),
        ({}, "/* Presto View: bm8= */", "not that of a view"),
        ({}, "select transform(1) using 'cat' as n", "may not run"),
    ],
)
def test_what_cannot_be_read_is_named(con, hive_lake, tmp_path, properties, view, reason):
    hive_lake.add_table("t", Storage("n int", tmp_path), properties=properties, view_text=view)
    with pytest.raises(warre.Error, match=f"{hive_lake.name}.t.*{reason}"):
        rows(con, f"SELECT * FROM {hive_lake.name}.t")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("'thrift://ann:hunter2@127.0.0.1:1' AS a", "may hold no credentials"),
        ("'http://127.0.0.1:1/?token=hunter2' AS a", "PYICEBERG_CATALOG__A__TOKEN"),
        ("'http://127.0.0.1:1' AS a WITH ('token'='hunter2')", "token holds a credential"),
        ("'http://127.0.0.1:1' AS a ('header.Authorization'='hunter2')", "holds a credential"),
        ("'glue' AS a WITH ('endpoint'='http://ann:hunter2@127.0.0.1:1')", "holds a credential"),
        ("'glue' AS a WITH ('timeout'='soon')", "number of seconds"),
        ("'glue' AS a WITH ('endpiont'='x')", "did you mean 'endpoint'"),
        ("'jdbc:x://ann:hunter2@127.0.0.1' AS a", "ATTACH takes 'thrift://"),
        ("'thrift://' AS a", "must be like thrift://host:9083"),
        ("'glue' AS a WITH ('locations'='data')", "URLs and absolute paths"),
        ("'glue' AS warre", "the warehouse's own"),
        ("'glue' AS `a.b`", "a catalog's name"),
    ],
)
def test_a_bad_attachment_is_refused_and_no_secret_is_repeated(con, rest, message):
    with pytest.raises(warre.Error, match=message) as raised:
        con.execute(f"ATTACH {rest}")
    assert "hunter2" not in str(raised.value)
    assert rows(con, "SHOW CATALOGS") == [("warre",)]


@pytest.mark.parametrize("scheme", ["thrift", "http"])
def test_a_server_that_is_down_is_not_attached(con, scheme):
    with pytest.raises(warre.Error, match=r"cannot reach catalog a \(.*Connection refused"):
        con.execute(f"ATTACH '{scheme}://127.0.0.1:{free_port()}' AS a")
    assert rows(con, "SHOW CATALOGS") == [("warre",)]


def test_a_silent_server_is_given_up(con):
    with closing(socket.create_server(("127.0.0.1", 0))) as silent:
        url = f"thrift://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(warre.Error, match=r"no answer in 0\.1 seconds"):
            con.execute(f"ATTACH '{url}' AS a WITH ('timeout'='0.1')")


def test_the_next_server_stands_in_for_one_that_is_down(con, metastore):
    lake = HiveLake(metastore.url)
    con.execute(f"ATTACH 'thrift://127.0.0.1:{free_port()},{metastore.url}' AS lake")
    assert (lake.database,) in rows(con, "SHOW SCHEMAS FROM lake")


def test_glue_leads_to_a_bucket_and_filters_by_date(con, glue_lake, bucket):
    days = ("2024-01-30", "2024-01-31", "2024-02-01")
    place = f"{bucket.replace('s3:', 's3a:')}/t/"
    glue_lake.add_table("t", Storage("n int", place), "day date")
    glue_lake.add_partitions("t", {(day,): Storage("n int", f"{place}{day}/") for day in days})
    for n, day in enumerate(days):
        con.execute(f"INSERT OVERWRITE DIRECTORY '{bucket}/t/{day}' SELECT {n}")
    query = f"SELECT n FROM {glue_lake.name}.t WHERE "
    assert rows(con, query + "day IN ('2024-01-30', '2024-02-01')") == [(0,), (2,)]
    plan = con.execute(f"EXPLAIN {query} day > '2024-01-31'").fetchall()
    assert "1 of 1 partitions" in str(plan)


def test_a_view_does_not_turn_to_a_local_table_after_detach(con, sales, metastore):
    database = sales.removeprefix("lake.")
    con.execute(f"ATTACH '{metastore.url}' AS hive")
    con.execute(f"CREATE VIEW theirs AS SELECT n FROM hive.{database}.t")
    con.execute("DETACH hive")
    con.execute(f"CREATE DATABASE {database}")
    con.execute(f"CREATE TABLE {database}.t AS SELECT 1 AS n")
    with pytest.raises(warre.Error, match="unknown catalog 'hive'"):
        con.execute(f"DROP TABLE hive.{database}.t")
    con.execute("SET warre.dialect=trino")
    assert rows(con, f"SELECT n FROM hive.{database}.t") == [(1,)]
    with pytest.raises(warre.Error, match="no longer attached"):
        rows(con, "SELECT * FROM theirs")
