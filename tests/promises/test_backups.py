"""A backup is a whole warehouse of one moment, and no copy changes the original's files."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import warre
from warre.command.check import run_check
from warre.core.errors import SemanticError, StorageError
from warre.storage.backup import update
from warre.storage.fs.local import LocalFileSystem
from warre.storage.store import Store


@pytest.fixture
def root(con, tmp_path):
    con.sql(
        f"""CREATE TABLE t (n INT) PARTITIONED BY (p INT);
        INSERT INTO t VALUES (1, 1), (2, 2);
        CREATE TABLE far LOCATION '{tmp_path}/far' AS SELECT 7 AS n"""
    )
    return tmp_path / "warehouse"


def back_up(root, folder):
    with closing(Store(root)) as store:
        return update.back_up(store, folder)


def total(folder, table="t"):
    with warre.connect(folder) as con:
        return con.execute(f"SELECT sum(n) FROM {table}").fetchall()[0][0]


def test_a_backup_needs_nothing_of_the_original(con, root, tmp_path, bucket):
    (tmp_path / "logs").mkdir()
    con.sql(
        f"""CREATE DATABASE d LOCATION '{tmp_path}/d'; CREATE TABLE d.t AS SELECT 4 AS n;
        ALTER TABLE t ADD PARTITION (p = 3) LOCATION '{tmp_path}/three';
        INSERT INTO t VALUES (3, 3); ALTER TABLE t ADD PARTITION (p = 4);
        CREATE TABLE remote LOCATION '{bucket}/remote' AS SELECT 5 AS n;
        CREATE EXTERNAL TABLE near (n INT); INSERT INTO near VALUES (6);
        CREATE EXTERNAL TABLE logs (n INT) LOCATION '{tmp_path}/logs';
        CREATE TEMPORARY TABLE passing AS SELECT 1 AS n; CREATE VIEW v AS SELECT n FROM far"""
    )
    report = back_up(root, tmp_path / "backup")
    assert [str(table.name) for table in report.left_out] == ["default.logs"]
    con.sql("DROP TABLE t PURGE; DROP TABLE far PURGE; DROP TABLE remote PURGE; DROP TABLE d.t")
    moved = (tmp_path / "backup").rename(tmp_path / "moved")
    totals = [total(moved, table) for table in ("t", "v", "d.t", "remote", "near")]
    assert totals == [6, 7, 4, 5, 6]
    assert run_check(moved, deep=True)


def test_a_later_backup_copies_only_what_is_new_or_damaged_in_it(con, root, tmp_path):
    backup = tmp_path / "backup"
    assert back_up(root, backup).copied_files == 3
    assert total(backup) == 3
    assert back_up(root, backup).copied_files == 0
    con.sql("INSERT INTO t VALUES (10, 3); ALTER TABLE t DROP PARTITION (p = 1); DROP TABLE far")
    assert back_up(root, backup).copied_files == 1
    assert sorted(os.listdir(backup)) == [".warre", "t"]
    next(backup.glob("t/p=2/*")).write_bytes(b"")
    assert back_up(root, backup).copied_files == 1
    assert total(backup) == 12
    assert run_check(backup, deep=True)


@pytest.mark.parametrize(
    "harm", [lambda data: b"", lambda data: data[::-1]], ids=["emptied", "garbled"]
)
def test_damage_does_not_pass_into_a_backup(con, root, tmp_path, harm):
    back_up(root, tmp_path / "backup")
    con.sql("INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES (10)")
    (path,) = root.glob("t/p=1/*")
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(StorageError, match=f"{path} is damaged"):
        back_up(root, tmp_path / "backup")
    assert total(tmp_path / "backup") == 3


@pytest.mark.parametrize(
    ("owner", "step", "expected"), [(update, "copy_file", 3), (LocalFileSystem, "apply", 12)]
)
def test_an_interrupted_backup_is_the_old_one_or_the_new(
    con, root, tmp_path, monkeypatch, owner, step, expected
):
    def interrupt(*_):
        raise KeyboardInterrupt

    back_up(root, backup := tmp_path / "backup")
    con.sql("INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES (10)")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(owner, step, interrupt)
        back_up(root, backup)
    assert total(backup) == expected
    back_up(root, backup)
    assert total(backup) == 12


def test_a_backup_replaces_nothing_but_an_untouched_backup_of_its_own(root, tmp_path):
    back_up(root, tmp_path / "used")
    for name in ("used", "other"):
        with warre.connect(tmp_path / name) as con:
            con.sql("CREATE VIEW v AS SELECT 1 AS n")
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/will").touch()
    refusals = {
        "used": "is in use",
        "other": "another warehouse",
        "papers": "holds other files",
        "warehouse/backup": "is in the warehouse",
        "far/backup": "in a table",
    }
    for name, reason in refusals.items():
        with pytest.raises(SemanticError, match=reason):
            back_up(root, tmp_path / name)
    assert os.listdir(tmp_path / "papers") == ["will"]


def test_backups_are_whole_while_writers_run(con, root, tmp_path, long):
    con.sql("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
    writes = [
        "FROM a INSERT OVERWRITE TABLE a SELECT n + 1 INSERT OVERWRITE TABLE b SELECT n + 1",
        "INSERT OVERWRITE TABLE t SELECT n, p FROM t; PURGE TRASH ALL",
        "CREATE TABLE new AS SELECT 1 AS n; ALTER TABLE new RENAME TO old; DROP TABLE old PURGE",
    ]
    done = threading.Event()

    def write(statements):
        with warre.connect(root) as writer:
            while not done.is_set():
                writer.sql(statements)

    with ThreadPoolExecutor(len(writes)) as pool:
        writers = [pool.submit(write, statements) for statements in writes]
        try:
            for _ in range(46 if long else 4):
                back_up(root, backup := tmp_path / "backup")
                assert (total(backup), total(backup, "a")) == (3, total(backup, "b"))
                assert run_check(backup, deep=True)
        finally:
            done.set()
    assert [writer.result() for writer in writers] == [None] * len(writes)


def test_a_backup_drops_only_its_own_files(root, tmp_path):
    back_up(root, tmp_path / "backup")
    with warre.connect(tmp_path / "backup") as con:
        con.sql("INSERT INTO far VALUES (1); DROP TABLE far PURGE")
    assert total(root, "far") == 7


def test_a_plain_copy_leaves_the_originals_files_alone(root, tmp_path):
    with warre.connect(shutil.copytree(root, tmp_path / "copy", symlinks=True)) as con:
        con.sql("DROP TABLE t PURGE")
        for statement in ("TRUNCATE TABLE far", "INSERT INTO far VALUES (1)", "DELETE FROM far"):
            with pytest.raises(warre.Error, match=f"is a copy of {root}"):
                con.sql(statement)
        with pytest.warns(match="stay there"):
            con.sql("DROP TABLE far PURGE")
    assert (total(root), total(root, "far")) == (3, 7)


def test_a_plain_copy_leaves_the_originals_trash_alone(con, root, tmp_path, bucket):
    con.sql(f"CREATE TABLE remote LOCATION '{bucket}/r' AS SELECT 5 AS n; TRUNCATE TABLE remote")
    with warre.connect(shutil.copytree(root, tmp_path / "copy", symlinks=True)) as copy:
        copy.sql("PURGE TRASH ALL")
    con.sql("RESTORE TABLE remote")
    assert total(root, "remote") == 5


def test_a_moved_warehouse_still_owns_its_files(con, root, tmp_path):
    con.close()
    with warre.connect(root.rename(tmp_path / "moved")) as moved:
        moved.sql("DROP TABLE far")
    assert not (tmp_path / "far").exists()
