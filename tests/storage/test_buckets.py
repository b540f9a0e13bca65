"""A lookup reads only its key's bucket, and the files of a sorted table stay sorted."""

import shutil

import polars as pl
import pytest

import warre
from support.scans import counted

ROWS = """SELECT n, concat('é', n), date_add(DATE '1969-12-01', n)
    FROM (SELECT explode(sequence(-50, 150)) AS n) numbers"""
LOOKUP = "SELECT id FROM t WHERE id = 7"


def create(con, clauses):
    con.sql(f"CREATE TABLE t (id INT, name STRING, day DATE) {clauses}")
    con.sql(f"INSERT INTO t {ROWS}")


def finds_every_key(con):
    return all(con.sql(f"SELECT id FROM t WHERE id = {n}").fetchall() == [(n,)] for n in range(9))


@pytest.mark.parametrize("storage", ["STORED AS ORC", "TBLPROPERTIES ('bucketing_version' = '1')"])
@pytest.mark.parametrize(
    ("columns", "condition", "ids"),
    [
        ("id", "id = -7", [-7]),
        ("id", "id IN (3, 99)", [3, 99]),
        ("name", "name = 'é12' OR name = 'é140'", [12, 140]),
        ("day", "day = '1969-12-04'", [3]),
        ("name, id", "id = 5 AND name IN ('é5', 'é6')", [5]),
    ],
)
def test_only_the_buckets_of_the_keys_are_read(con, storage, columns, condition, ids):
    create(con, f"CLUSTERED BY ({columns}) INTO 8 BUCKETS {storage}")
    query = f"SELECT id FROM t WHERE {condition} ORDER BY id"
    assert [id_ for (id_,) in con.sql(query).fetchall()] == ids
    assert counted(con, query, "files read") <= 2


@pytest.mark.parametrize(
    "condition", ["id = 7 OR name = 'é8'", "id BETWEEN 7 AND 8", "id % 999 IN (7, 8)"]
)
def test_other_conditions_read_every_bucket(con, condition):
    create(con, "CLUSTERED BY (id) INTO 8 BUCKETS STORED AS ORC")
    assert sorted(con.sql(f"SELECT id FROM t WHERE {condition}").fetchall()) == [(7,), (8,)]


@pytest.mark.parametrize(
    "change",
    [
        "INTO 5 BUCKETS",
        "CHANGE id id BIGINT",
        "SET TBLPROPERTIES ('bucketing_version' = '1')",
    ],
)
def test_files_written_by_an_earlier_rule_are_all_read(con, change):
    create(con, "CLUSTERED BY (id) INTO 8 BUCKETS")
    con.sql(f"ALTER TABLE t {change}")
    assert finds_every_key(con)


def test_a_key_that_the_column_cannot_hold_finds_nothing(con):
    create(con, "CLUSTERED BY (id) INTO 8 BUCKETS")
    assert con.sql("SELECT id FROM t WHERE id IN (9999999999, 7.5, NULL)").fetchall() == []
    assert con.sql("SELECT id FROM t WHERE id = 9999999999 OR id = '7'").fetchall() == [(7,)]


def test_files_that_were_edited_by_hand_are_all_read(con, tmp_path):
    create(con, "CLUSTERED BY (id) INTO 2 BUCKETS")
    first, second = sorted((tmp_path / "warehouse/t").iterdir())
    shutil.move(first, tmp_path / "spare")
    shutil.move(second, first)
    shutil.move(tmp_path / "spare", second)
    with pytest.warns(warre.Warning, match="now takes the changed file"):
        con.sql("MSCK REPAIR TABLE t SYNC PARTITIONS")
    assert finds_every_key(con)


def test_every_statement_keeps_the_files_sorted_and_in_their_buckets(con, tmp_path):
    con.sql("SET warre.split.size=1KB")
    create(con, "CLUSTERED BY (id) SORTED BY (name DESC) INTO 2 BUCKETS")
    for statement in (
        f"INSERT INTO t {ROWS}",
        "UPDATE t SET name = reverse(name) WHERE id % 3 = 0",
        """MERGE INTO t USING (SELECT explode(array(1, 500, 501, 502)) AS n) s ON id = n
        WHEN MATCHED THEN UPDATE SET name = 'z'
        WHEN NOT MATCHED THEN INSERT VALUES (n, cast(n AS STRING), NULL)""",
        "DELETE FROM t WHERE id = 9",
        "ALTER TABLE t CONCATENATE",
    ):
        con.sql(statement)
        for path in (tmp_path / "warehouse/t").iterdir():
            assert pl.read_parquet(path)["name"].is_sorted(descending=True), statement
        assert con.sql(LOOKUP).fetchall() == [(7,), (7,)]
    assert counted(con, LOOKUP, "files read") == 1


def test_buckets_are_skipped_on_object_storage(con, bucket):
    create(con, f"CLUSTERED BY (id) INTO 8 BUCKETS STORED AS ORC LOCATION '{bucket}/t'")
    assert con.sql(LOOKUP).fetchall() == [(7,)]
    assert counted(con, LOOKUP, "files read") == 1
