"""A warehouse opens only with its own metastore, and never as an empty one."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import warre
from warre.catalog.sqlite import SqliteBackend
from warre.command.backup import run_recover
from warre.core.errors import StorageError
from warre.locations import warehouse_address
from warre.storage.backup.update import back_up

ROWS = [(1, 1), (2, 2)]
on_disk = pytest.mark.parametrize("shared", ["disk"], indirect=True)


@pytest.fixture
def filled(shared):
    shared.run("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    return shared


def rows(home, metastore=None):
    with warre.connect(home, metastore=metastore) as con:
        return sorted(con.execute("SELECT * FROM t").fetchall())


def test_it_finds_its_metastore_when_none_is_named(filled):
    assert rows(filled.home) == ROWS


def test_neither_takes_another_partner(filled, new_database, tmp_path):
    with pytest.raises(warre.Error, match=f"belongs to the warehouse {filled.home}"):
        rows(tmp_path / "other", filled.url)
    assert not (tmp_path / "other").exists()
    with pytest.raises(warre.Error, match="does not hold the metastore of the warehouse"):
        rows(filled.home, empty := new_database())
    warre.connect(tmp_path / "other", metastore=empty).close()
    with pytest.raises(warre.Error, match="belongs to the warehouse"):
        rows(filled.home, empty)
    with pytest.raises(StorageError, match="belongs to another warehouse"):
        run_recover(warehouse_address(filled.home, empty))


@on_disk
def test_sqlite_cannot_start_an_empty_metastore_in_it(filled):
    root = Path(filled.home)
    with pytest.raises(StorageError, match="moved to PostgreSQL"):
        SqliteBackend(root / ".warre/metastore.db", root)


@on_disk
def test_it_may_be_mounted_at_another_path(filled, tmp_path):
    Path(filled.home).rename(tmp_path / "mounted")
    assert rows(tmp_path / "mounted", filled.url) == ROWS
    with pytest.raises(warre.Error, match="if that one is on a shared disk, mount it"):
        rows(filled.home, filled.url)


@on_disk
def test_a_copy_is_refused_until_it_takes_the_place_of_the_original(filled, tmp_path):
    copy = shutil.copytree(filled.home, tmp_path / "copy")
    with pytest.raises(warre.Error, match="is a copy of the warehouse"):
        rows(copy)
    with filled.connect() as original:
        assert run_recover(copy)
        with pytest.raises(warre.Error, match="recovered or replaced while it was open"):
            original.execute("DROP TABLE t")
    assert rows(copy) == ROWS
    with pytest.raises(warre.Error, match="belongs to the warehouse"):
        rows(filled.home)


@on_disk
def test_a_lost_state_folder_is_tied_to_its_metastore_again(filled):
    shutil.rmtree(Path(filled.home, ".warre"))
    for metastore in (None, filled.url):
        with pytest.raises(warre.Error, match="warre recover"):
            rows(filled.home, metastore)
    assert run_recover(filled.address)
    assert rows(filled.home) == ROWS


@pytest.mark.parametrize("loss", ["DROP SCHEMA warre CASCADE", "DROP TABLE warre.partitions"])
def test_a_lost_metastore_is_refused_and_then_recovered(filled, postgres, loss):
    with pytest.raises(StorageError, match="is sound"):
        run_recover(filled.address)
    postgres.run(loss, filled.url.rpartition("/")[2])
    with pytest.raises(warre.Error, match="warre recover"):
        rows(filled.home)
    with filled.new_machine():
        assert run_recover(filled.address)
    assert rows(filled.home) == ROWS


def test_its_backup_is_a_warehouse_of_its_own(filled, tmp_path):
    with filled.connect() as con:
        back_up(con.session.store, tmp_path / "backup")
        con.execute("INSERT INTO t VALUES (3, 3)")
        assert rows(tmp_path / "backup") == ROWS
        assert back_up(con.session.store, tmp_path / "backup").copied_files == 1
        con.execute("DROP TABLE t PURGE")
    assert rows(tmp_path / "backup") == [*ROWS, (3, 3)]


@on_disk
def test_sessions_that_make_it_at_once_get_one_warehouse(shared):
    def create(name):
        with closing(warre.connect(shared.home, metastore=shared.url)) as con:
            con.execute(f"CREATE TABLE {name} (n INT)")

    with ThreadPoolExecutor() as pool:
        list(pool.map(create, "abc"))
    assert shared.run("SHOW TABLES") == [("a",), ("b",), ("c",)]
