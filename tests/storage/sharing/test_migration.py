"""A warehouse moves from SQLite whole, or stays there."""

import os
import signal
from contextlib import closing

import pytest

import warre
from support.real_processes import processes
from warre.catalog.postgres.schema import Schema
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import StorageError
from warre.locations import warehouse_address
from warre.storage.migration import migrate, migrate_into
from warre.storage.sharing.pair import Pair
from warre.storage.store import Store

WIDE = ", ".join(f"c{os.urandom(8).hex()} INT" for _ in range(400))
KILLS = {
    "copied": (Schema, "fill"),
    "retiring": (SqliteBackend, "retire"),
    "retired": (Store, "close"),
}


@pytest.fixture
def root(tmp_path):
    with warre.connect(tmp_path / "warehouse") as con:
        con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1)")
        con.sql("INSERT OVERWRITE TABLE t VALUES (2, 1); ANALYZE TABLE t COMPUTE STATISTICS")
    return tmp_path / "warehouse"


def run(home, script):
    with warre.connect(home) as con:
        return sorted(con.sql(script).to_polars().rows())


def stored_rows(root, copy):
    with closing(Store(root)) as store:
        store.metastore.backend.copy_to(copy)
    with closing(SqliteBackend(copy, root)) as backend:
        return {table.name: backend.run(table.select) for table in backend.stored_tables()}


def migrate_until(kill, address, into, environment):
    os.environ.update(environment)
    call = getattr(*KILLS[kill])
    setattr(*KILLS[kill], lambda *given: (call(*given), os.kill(os.getpid(), signal.SIGKILL)))
    migrate_into(address, into) if into else migrate(address)


def killed(kill, address, into=None):
    process = processes.Process(target=migrate_until, args=(kill, address, into, dict(os.environ)))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def test_every_row_arrives_and_the_history_goes_on(root, new_database, tmp_path):
    run(root, f"CREATE TABLE wide ({WIDE}) PARTITIONED BY (p INT)")
    run(root, "ALTER TABLE wide ADD PARTITION (p = 1); CREATE VIEW v AS SELECT 'é' AS c")
    before = stored_rows(root, tmp_path / "before.db")
    assert migrate(address := warehouse_address(root, new_database()))
    assert stored_rows(root, tmp_path / "after.db") == before
    assert not migrate(address)
    run(root, "ALTER TABLE t ADD COLUMNS (m INT); INSERT INTO t VALUES (3, 3, 3); RESTORE TABLE t")
    assert run(root, "SELECT n FROM t") == [(2,)]


@pytest.mark.parametrize("kill", KILLS)
def test_a_move_that_is_killed_loses_no_later_write(root, new_database, kill):
    killed(kill, address := warehouse_address(root, new_database()))
    run(root, "INSERT INTO t VALUES (3, 3)")
    assert migrate(address) == (kill != "retired")
    assert run(root, "SELECT n FROM t") == [(2,), (3,)]


def test_it_waits_for_no_session_and_leaves_none_on_the_old_metastore(root, new_database):
    address = warehouse_address(root, url := new_database())
    with pytest.raises(warre.Error, match="warre migrate"):
        warre.connect(root, metastore=url)
    with warre.connect(root) as idle:
        with warre.connect(root) as busy:
            busy.execute("SELECT * FROM t").fetchall()
            with pytest.raises(StorageError, match="1 other session"):
                migrate(address)
        migrate(address)
        for statement in ("SELECT * FROM t", "CREATE DATABASE d"):
            with pytest.raises(warre.Error, match="has been moved to PostgreSQL"):
                idle.execute(statement)


def test_it_replaces_no_other_metastore(root, new_database, tmp_path):
    warre.connect(tmp_path / "other", metastore=(url := new_database())).close()
    with pytest.raises(StorageError, match="belongs to the warehouse"):
        migrate(warehouse_address(root, url))
    assert run(root, "SELECT n FROM t") == [(2,)]


@pytest.mark.parametrize("kill", ["retiring", "retired"])
def test_one_whose_tables_are_in_a_bucket_moves_there(root, new_database, bucket, kill):
    address, home = warehouse_address(root, new_database()), f"{bucket}/warehouse"
    with pytest.raises(StorageError, match=r"table default\.t has its files in"):
        migrate_into(address, home)
    run(root, f"CREATE TABLE u LOCATION '{bucket}/u' AS SELECT n FROM t; DROP TABLE t")
    with pytest.raises(StorageError, match="PURGE TRASH"):
        migrate_into(address, home)
    run(root, "PURGE TRASH ALL; TRUNCATE TABLE u")
    killed(kill, address, home)
    with (
        pytest.raises(StorageError, match="does not hold"),
        closing(Pair(warehouse_address(home))) as pair,
    ):
        pair.open()
    migrate_into(address, home)
    assert run(home, "RESTORE TABLE u; CREATE TABLE w AS SELECT * FROM u; SELECT * FROM w") == [
        (2,)
    ]
    with pytest.raises(warre.Error, match="moved to PostgreSQL"):
        warre.connect(root)
