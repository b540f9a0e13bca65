"""A disk that is full or read-only, or a metastore that cannot be used, changes nothing."""

import errno
import fcntl
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import warre
from support.mounts import with_private_mounts
from warre.storage.commit.file_coordinator import FileCoordinator
from warre.storage.fs.local import LocalFileSystem

COUNT = "SELECT count(*) FROM t"
NO_ROOM = "No space left|disk is full"
WRITES = [
    "INSERT INTO t VALUES (3, 3)",
    "UPDATE t SET n = 0",
    "CREATE TABLE u AS SELECT * FROM t",
    "ALTER TABLE t RENAME TO u",
    "DROP TABLE t",
]
WRITES_AND_DEFINITIONS = [*WRITES, "CREATE VIEW v AS SELECT 1 AS n"]


@pytest.fixture
def warehouse(con, tmp_path):
    con.execute("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
    con.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
    con.close()
    return tmp_path / "warehouse"


def contents(warehouse):
    """Less the empty files, which are locks."""
    files = (path for path in warehouse.rglob("*") if path.is_file() and path.stat().st_size)
    return {path: path.read_bytes() for path in files}


def edit(warehouse, *statements):
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db", isolation_level=None)) as db:
        for statement in statements:
            db.execute(statement)


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def refuses_writes_and_answers_queries(warehouse, cause, writes=WRITES_AND_DEFINITIONS):
    before = contents(warehouse)
    with warre.connect(warehouse) as con:
        for statement in writes:
            with pytest.raises(warre.OperationalError, match=cause):
                con.execute(statement)
        assert con.execute("SELECT * FROM t ORDER BY n").fetchall() == [(1, 1), (2, 2)]
    assert contents(warehouse) == before


def read_only(warehouse):
    mount("-o", "remount,ro", warehouse.parent)
    refuses_writes_and_answers_queries(warehouse, "Read-only file system|readonly database")

    # A writer may reach the same folder by another mount.
    locks = warehouse / ".warre/locks"
    with FileCoordinator(str(locks), str(locks.with_name("work"))).lock(["t"], exclusive=False):
        assert any(map(is_locked, locks.iterdir()))


def is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def out_of_inodes(warehouse):
    disk = os.statvfs(warehouse)
    mount("-o", f"remount,nr_inodes={disk.f_files - disk.f_ffree}", warehouse.parent)
    refuses_writes_and_answers_queries(warehouse, NO_ROOM, WRITES)


def full(warehouse):
    """Room is made a page at a time, so that the disk fills at each stage of a write."""
    filler = warehouse.with_name("filler")
    filler.write_bytes(bytes(shutil.disk_usage(warehouse).free))
    refuses_writes_and_answers_queries(warehouse, NO_ROOM)
    before = contents(warehouse)
    with warre.connect(warehouse) as con:
        while failure := failure_of(con, "UPDATE t SET n = 5"):
            assert re.search(NO_ROOM, failure)
            assert contents(warehouse) == before, failure
            os.truncate(filler, filler.stat().st_size - 4096)
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(10,)]


def full_after_the_commit_point(warehouse):
    filler, apply = warehouse.with_name("filler"), LocalFileSystem.apply

    def fill_and_apply(*arguments):
        LocalFileSystem.apply = apply
        filler.write_bytes(bytes(shutil.disk_usage(warehouse).free))
        return apply(*arguments)

    LocalFileSystem.apply = fill_and_apply
    with warre.connect(warehouse) as con:
        con.execute("UPDATE t SET n = 5")
    with warre.connect(warehouse) as con:
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(10,)]
        assert re.search(NO_ROOM, failure_of(con, "DROP TABLE t"))
        filler.unlink()
        con.execute("RESTORE TABLE t")
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(3,)]


def failure_of(con, statement):
    try:
        con.execute(statement)
    except warre.OperationalError as error:
        return str(error)


@pytest.mark.parametrize("trouble", [read_only, out_of_inodes, full, full_after_the_commit_point])
def test_a_disk_that_takes_no_writes(warehouse, tmp_path, trouble):
    disk = tmp_path / "disk"
    disk.mkdir()
    private = with_private_mounts(disk)
    subprocess.run(
        [*private, sys.executable, __file__, trouble.__name__, warehouse, disk],
        check=True,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
    )


def test_a_filesystem_that_cannot_sync_folders_is_usable(warehouse, monkeypatch):
    def sync_files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync_files_only)
    with warre.connect(warehouse) as con:
        con.execute(WRITES[0])
        assert con.execute(COUNT).fetchall() == [(3,)]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="emptied"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: bytes(100) + data[100:], id="no header"),
        pytest.param(lambda data: data[:4096].ljust(len(data), b"x"), id="overwritten"),
        pytest.param(lambda data: data.replace(b'"layout"', b'"lay\0ut"'), id="bad definition"),
    ],
)
def test_a_damaged_metastore(warehouse, damage):
    path = warehouse / ".warre/metastore.db"
    path.write_bytes(damage(path.read_bytes()))
    before = contents(warehouse)
    with (
        pytest.raises(warre.OperationalError, match=r"metastore\.db is damaged.*from a backup"),
        warre.connect(warehouse) as con,
    ):
        con.execute("DROP TABLE t")
    assert contents(warehouse) == before


def test_a_damaged_journal(warehouse):
    edit(warehouse, "INSERT INTO journal VALUES ('id', 'owner', '[', '{')")
    with warre.connect(warehouse) as con, pytest.raises(warre.Error, match="is damaged"):
        con.execute(COUNT)


def test_a_newer_metastore(warehouse):
    edit(warehouse, "PRAGMA user_version = 1000", "PRAGMA journal_mode = WAL")
    before = contents(warehouse)
    with pytest.raises(warre.OperationalError, match=r"format 1000, from a newer Warre.*upgrade"):
        warre.connect(warehouse)
    assert contents(warehouse) == before


def test_a_metastore_that_becomes_newer_under_an_open_session(warehouse):
    with warre.connect(warehouse) as con:
        edit(warehouse, "PRAGMA user_version = 1000")
        before = contents(warehouse)
        with pytest.raises(warre.OperationalError, match="from a newer Warre"):
            con.execute(WRITES[0])
    assert contents(warehouse) == before


if __name__ == "__main__":  # in a private mount namespace
    trouble, template, disk = sys.argv[1:]
    mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", disk)
    copy = shutil.copytree(template, Path(disk, "warehouse"))
    warre.connect(copy).close()  # it notes its new path, which would count as a change
    globals()[trouble](copy)


@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        ("ALTER TABLE t DROP PARTITION (p = 1)", [(2,)]),
        ("UPDATE t SET n = n + 4", [(5,), (6,)]),
    ],
)
def test_a_file_that_cannot_be_moved_blocks_no_table(warehouse, monkeypatch, statement, rows):
    (immutable,), rename = (warehouse / "t/p=1").iterdir(), os.rename

    def refusing(source, target):
        if source == str(immutable):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        rename(source, target)

    with monkeypatch.context() as patch, warre.connect(warehouse) as con:
        patch.setattr(os, "rename", refusing)
        with pytest.warns(warre.Warning, match=immutable.name):
            con.execute(statement)
        con.execute("INSERT INTO t VALUES (9, 1)")
        assert con.execute("SELECT n FROM t ORDER BY n").fetchall() == [*rows, (9,)]
        with pytest.raises(warre.Error, match="has yet to remove"):
            con.execute("ALTER TABLE t RENAME TO u")
    warre.connect(warehouse).close()
    assert not immutable.exists()
