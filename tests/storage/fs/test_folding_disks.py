"""On a disk that takes two spellings for one name, each value and each table keeps its own rows."""

import os

import duckdb
import pytest

import warre
from support.folding_disk import fold_names_in

VALUES = ["US", "us", "Us", "\u00e9", "e\u0301", "\u00c9", "a/B", "A/b", "a/b"]
ROWS = sorted(enumerate(VALUES))
INSERTS = [f"({n}, '{value}')" for n, value in ROWS]


@pytest.fixture
def folding(tmp_path, monkeypatch):
    fold_names_in(tmp_path, monkeypatch)


@pytest.fixture
def run(con):
    def run(*statements):
        for statement in statements:
            cursor = con.execute(statement)
        return cursor.description and sorted(cursor.fetchall())

    run("CREATE TABLE t (n INT) PARTITIONED BY (c STRING)")
    return run


@pytest.mark.usefixtures("folding")
@pytest.mark.parametrize("batches", [INSERTS, [", ".join(INSERTS)]], ids=["apart", "together"])
def test_each_value_has_its_own_partition(run, tmp_path, batches):
    run(*(f"INSERT INTO t VALUES {rows}" for rows in batches))
    assert run("SELECT * FROM t") == ROWS
    files = f"read_parquet('{tmp_path}/warehouse/t/*/*', hive_partitioning = true)"
    assert sorted(duckdb.sql(f"SELECT n, c FROM {files}").fetchall()) == ROWS
    assert run("ALTER TABLE t DROP PARTITION (c = 'US')", "SELECT * FROM t") == ROWS[1:]
    assert run("RESTORE TABLE t", "SELECT * FROM t") == ROWS
    assert run("DROP TABLE t", "RESTORE TABLE t AS u", "SELECT * FROM u") == ROWS


@pytest.mark.usefixtures("folding")
def test_so_does_each_level_of_a_table_that_discovers_them(run, tmp_path):
    layout = f"(n INT) PARTITIONED BY (c STRING, d INT) STORED AS PARQUET LOCATION '{tmp_path}/e'"
    run(f"CREATE TABLE m {layout}", "INSERT INTO m VALUES (1, 'US', 1)")
    run("INSERT INTO m VALUES (2, 'us', 2), (3, 'us', 1)", "INSERT INTO m VALUES (4, 'US', 2)")
    rows = [(1, "US", 1), (2, "us", 2), (3, "us", 1), (4, "US", 2)]
    assert run(f"CREATE EXTERNAL TABLE e {layout}", "SELECT * FROM e") == rows


@pytest.mark.usefixtures("folding")
def test_a_partition_can_be_renamed_to_its_other_spelling(run):
    run("INSERT INTO t VALUES (1, 'us')")
    run("ALTER TABLE t PARTITION (c = 'us') RENAME TO PARTITION (c = 'US')")
    assert run("SELECT * FROM t") == [(1, "US")]


@pytest.mark.usefixtures("folding")
def test_a_new_table_or_database_takes_no_folder_of_another_spelling(run, tmp_path):
    home = tmp_path / "warehouse"
    run(f"CREATE TABLE a LOCATION '{home}/Sales' AS SELECT 1 AS n")
    run(f"CREATE DATABASE b LOCATION '{home}/Shop.db'", "CREATE TABLE b.t AS SELECT 2 AS n")
    run("CREATE TABLE sales AS SELECT 3 AS n")
    run("CREATE DATABASE shop", "CREATE TABLE shop.t AS SELECT 4 AS n")
    for number, table in enumerate(["a", "b.t", "sales", "shop.t"], 1):
        assert run(f"SELECT n FROM {table}") == [(number,)]


@pytest.mark.usefixtures("folding")
def test_a_location_is_the_same_folder_in_any_spelling(run, tmp_path):
    run(f"CREATE TABLE m STORED AS PARQUET LOCATION '{tmp_path}/Data' AS SELECT 1 AS n")
    run(f"CREATE EXTERNAL TABLE e STORED AS PARQUET LOCATION '{tmp_path}/data'")
    with pytest.warns(warre.Warning, match="another use"):
        run("DROP TABLE m")
    assert run("SELECT n FROM e") == [(1,)]
    with pytest.raises(warre.Error, match="keeps for itself"):
        run(f"CREATE TABLE x (n INT) LOCATION '{tmp_path}/warehouse/.WARRE/x'")


@pytest.mark.usefixtures("folding")
def test_a_load_takes_both_of_two_files_with_one_name(run, tmp_path):
    for number, name in enumerate(["A.txt", "a.txt"]):
        (tmp_path / f"in/{number}").mkdir(parents=True)
        (tmp_path / f"in/{number}/{name}").write_text(f"{number}\n")
    run(
        "CREATE TABLE u (n INT) STORED AS TEXTFILE",
        f"LOAD DATA INPATH '{tmp_path}/in' INTO TABLE u",
    )
    assert run("SELECT n FROM u") == [(0,), (1,)]


def test_an_export_can_be_taken_to_such_a_disk(run, tmp_path, monkeypatch):
    run(f"INSERT INTO t VALUES {', '.join(INSERTS)}", f"EXPORT TABLE t TO '{tmp_path}/out'")
    assert len({name.casefold() for name in os.listdir(tmp_path / "out")}) == len(VALUES) + 1
    fold_names_in(tmp_path, monkeypatch)
    assert run(f"IMPORT TABLE u FROM '{tmp_path}/out'", "SELECT * FROM u") == ROWS


def test_another_disk_keeps_hives_names(run, tmp_path):
    if (tmp_path / "WAREHOUSE").exists():
        pytest.skip("this disk ignores case")
    run("INSERT INTO t VALUES (1, 'US'), (2, 'us')")
    assert sorted(os.listdir(tmp_path / "warehouse/t")) == ["c=US", "c=us"]


def test_partitions_that_were_merged_earlier_are_not_read_twice(run, tmp_path, monkeypatch):
    run("INSERT INTO t VALUES (1, 'US'), (2, 'us'), (3, 'fr')")
    folder = tmp_path / "warehouse/t"
    if (folder / "C=FR").exists():
        pytest.skip("this disk ignores case")
    for file in (folder / "c=us").iterdir():
        file.rename(folder / "c=US" / file.name)
    (folder / "c=us").rmdir()
    fold_names_in(tmp_path, monkeypatch)
    assert run("SELECT n FROM t WHERE c = 'fr'") == [(3,)]
    for statement in ("SELECT * FROM t", "INSERT OVERWRITE TABLE t VALUES (4, 'us')"):
        with pytest.raises(warre.Error, match="one folder; drop either"):
            run(statement)
    with pytest.warns(warre.Warning, match="stay there"):
        run("ALTER TABLE t DROP PARTITION (c = 'us')")
    assert run("SELECT * FROM t") == [(1, "US"), (2, "US"), (3, "fr")]
