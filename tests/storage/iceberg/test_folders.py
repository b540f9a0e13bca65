"""A table's folder keeps the files that its snapshots need, and loses the others."""

import json
import os
import shutil
import time

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyiceberg.table import StaticTable

import warre
from warre.core.errors import StorageError
from warre.storage.lake.iceberg.commits import Commit

DAY = 86_400


@pytest.fixture
def folder(con, tmp_path):
    folder = tmp_path / "outer" / "t"
    con.execute(f"CREATE TABLE t (id INT) USING iceberg PARTITIONED BY (p INT) LOCATION '{folder}'")
    con.execute("INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)")
    return folder


def total(con, source="t"):
    return con.execute(f"SELECT sum(id) FROM {source}").fetchone()[0]


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def make_old(folder, days):
    for path in files_in(folder):
        os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.mark.parametrize("inside", ["", "data", "data/p=1", "metadata"])
def test_a_plain_table_cannot_take_its_files(con, folder, inside):
    before = files_in(folder)
    con.execute(f"CREATE TABLE plain (id INT) LOCATION '{folder / inside}'")
    for statement in ("INSERT OVERWRITE TABLE plain VALUES (9)", "TRUNCATE TABLE plain"):
        with pytest.raises(warre.Error, match="holds an Iceberg table"):
            con.execute(statement)
    with pytest.warns(match="stay there"):
        con.execute("DROP TABLE plain PURGE")
    assert files_in(folder) == before


def test_a_table_above_it_leaves_it_alone(tmp_path, folder):
    with warre.connect(tmp_path / "other") as other:
        other.execute(f"CREATE TABLE above (id INT) LOCATION '{folder.parent}'")
        for statement in ("TRUNCATE TABLE above", "DROP TABLE above PURGE"):
            with pytest.warns(match="another table's"):
                other.execute(statement)
        assert total(other, f"'{folder}'") == 6


@pytest.mark.parametrize("local", ["", "LOCAL"])
def test_its_files_cannot_be_loaded(con, folder, local):
    con.execute("CREATE TABLE plain (id INT) STORED AS PARQUET")
    with pytest.raises(warre.Error, match=r"holds an Iceberg table.*use INSERT"):
        con.execute(f"LOAD DATA {local} INPATH '{folder}/data/*' INTO TABLE plain")
    assert total(con) == 6


def test_a_copy_is_changed_apart_from_its_original(con, folder, tmp_path):
    copy, before = shutil.copytree(folder, tmp_path / "copy"), files_in(folder)
    con.execute(f"CREATE EXTERNAL TABLE c STORED BY ICEBERG LOCATION '{copy}'")
    con.execute("UPDATE c SET id = 30 WHERE id = 3")
    con.execute("OPTIMIZE c")
    con.execute("ALTER TABLE c EXECUTE expire_snapshots RETAIN LAST 1")
    assert (total(con), total(con, "c"), files_in(folder)) == (6, 33, before)
    shutil.rmtree(folder)
    assert sorted(StaticTable.from_metadata(str(copy)).scan().to_arrow()["id"].to_pylist()) == [
        1,
        2,
        30,
    ]


def test_a_moved_warehouse_writes_its_tables(tmp_path):
    with warre.connect(tmp_path / "old") as con:
        con.execute("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 AS id")
    with warre.connect((tmp_path / "old").rename(tmp_path / "new")) as con:
        con.execute("INSERT INTO t VALUES (2)")
        assert total(con) == 3
        assert con.execute("SHOW TBLPROPERTIES t").fetchall() == []
    assert not (tmp_path / "old").exists()


def test_what_a_killed_writer_left_is_removed_once_it_is_old(con, folder, monkeypatch):
    def die(*_):
        raise StorageError("killed")

    (folder / "data" / "00000-of-another-program.parquet").write_text("")
    before = files_in(folder)
    with monkeypatch.context() as patch:
        patch.setattr(Commit, "_swap", die)
        patch.setattr(Commit, "discard", lambda *_: None)
        with pytest.raises(warre.Error, match="killed"):
            con.execute("UPDATE t SET id = 0")
    left = files_in(folder)
    assert {path.suffix for path in left - before} == {".parquet", ".avro"}
    make_old(folder, days=2)
    con.execute("VACUUM t")
    with pytest.raises(warre.Error, match="last day"):
        con.execute("ALTER TABLE t EXECUTE remove_orphan_files(retention_threshold => '1h')")
    assert files_in(folder) == left
    con.execute("ALTER TABLE t EXECUTE remove_orphan_files(retention_threshold => '1d')")
    assert files_in(folder) == before


def test_metadata_files_go_once_the_log_has_forgotten_them(con, folder):
    con.execute("ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1')")
    con.execute("INSERT INTO t VALUES (4, 2)")
    make_old(folder, days=4)
    con.execute("VACUUM t")
    assert sorted(path.name[:2] for path in folder.glob("metadata/*.json")) == ["v3", "v4"]
    assert total(con) == 10


@pytest.mark.parametrize("below", ["", "/*/*.parquet", "/**/*.parquet"])
@pytest.mark.parametrize("name", ["orders", "tenant=a"])
def test_a_folder_above_a_table_does_not_give_its_deleted_rows(con, tmp_path, name, below):
    folder = tmp_path / "lake" / name
    write_deltalake(folder, pa.table({"id": [1, 2]}))
    with pytest.raises(warre.Error, match=f"{name} holds a Delta Lake table"):
        total(con, f"'{folder.parent}{below}'")


def test_a_lost_newest_version_is_not_passed_over(con, folder):
    (folder / "metadata" / "v2.metadata.json").unlink()
    with pytest.raises(warre.Error, match=r"v2\.metadata\.json is missing"):
        total(con)
    (folder / "metadata" / "version-hint.text").unlink()
    assert total(con) is None


@pytest.mark.parametrize("victim", ["metadata/snap-*", "data/*/*"])
def test_a_damaged_copy_does_not_read_its_original(con, folder, tmp_path, victim):
    copy = shutil.copytree(folder, tmp_path / "copy")
    next(copy.glob(victim)).unlink()
    with pytest.raises(warre.Error, match=f"{copy}/"):
        total(con, f"'{copy}'")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"partition-specs": [{"spec-id": 5, "fields": []}], "default-spec-id": 5}, "lacks a part"),
        ({"properties": {"schema.name-mapping.default": "{"}}, "name-mapping.default of"),
    ],
)
def test_metadata_that_contradicts_itself_is_named(con, folder, change, message):
    path = folder / "metadata" / "v2.metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(warre.OperationalError, match=message):
        total(con)
