"""What the trash and a restore do to files. undo.sql has what they do to rows."""

import errno
import os
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest

import warre
from support import storage_kit as kit
from warre.catalog import trash
from warre.core.errors import Conflict, SemanticError
from warre.core.settings import Settings
from warre.storage.commit.changes.files import PurgeEntries
from warre.storage.commit.changes.partitions import AddPartition, RepairTable
from warre.storage.fs.local import LocalFileSystem
from warre.storage.fs.retired import find_retired
from warre.storage.restore import change
from warre.storage.restore.planning import Alias
from warre.storage.store import Store

DAY_NS = 24 * 3600 * 10**9


def restore(store, number=0, alias=None):
    table = alias and kit.define(store, alias)
    with store.transaction(kit.ignore) as transaction:
        entry = store.trash_entries()[number]
        alias = table and Alias(table.id, table.name, table.location)
        change.restore(transaction, entry, alias, is_named=True)


def let_pass(days, monkeypatch):
    later = time.time_ns() + days * DAY_NS
    monkeypatch.setattr(time, "time_ns", lambda: later)


@pytest.fixture
def table(store):
    table = kit.create(store, "t")
    kit.insert(store, table, "ours")
    kit.lay_out(store.root, {"t/sub/f": "theirs"})
    return table


def test_a_restore_can_itself_be_undone(con):
    con.execute("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
    con.execute("INSERT INTO t VALUES (1, 1)")
    con.execute("INSERT OVERWRITE TABLE t VALUES (2, 1), (3, 2)")
    con.execute("RESTORE TABLE t")
    entry_id, name, operation, *_ = con.execute("SHOW TRASH").fetchone()
    assert (name, operation) == ("default.t", "restore")
    con.execute(f"RESTORE TABLE t FROM '{entry_id}'")
    assert con.execute("SELECT * FROM t ORDER BY n").fetchall() == [(2, 1), (3, 2)]
    con.execute("RESTORE TABLE t")
    assert con.execute("SELECT * FROM t").fetchall() == [(1, 1)]


@pytest.mark.parametrize(
    ("statement", "account"),
    [
        ("INSERT INTO t VALUES (2, 1), (3, 2)", r"INSERT on default.t \(.*, 2 rows, p=1, p=2\)\."),
        ("UPDATE t SET n = 2", r"UPDATE on default.t \(.*, p=1\)\."),
        ("DELETE FROM t; ALTER TABLE t ADD COLUMNS (m INT)", r"DELETE .* ALTER TABLE was not.*"),
        ("DROP TABLE t", r"DROP TABLE on default.t .*"),
    ],
)
def test_a_restore_says_what_it_undid(con, caplog, statement, account):
    con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1)")
    con.sql(f"{statement}; RESTORE TABLE t")
    assert re.fullmatch(f"Undid the {account}", *caplog.messages)


def test_only_the_latest_inserts_are_kept_and_none_is_passed_over(con, monkeypatch):
    monkeypatch.setattr(trash, "ADDITIONS_KEPT", 2)
    con.sql("CREATE TABLE t AS SELECT 0 AS n; UPDATE t SET n = 1")
    con.sql("INSERT INTO t VALUES (10);" * 4)
    assert [row[2] for row in con.execute("SHOW TRASH")] == ["insert", "insert", "rewrite"]
    con.sql("RESTORE TABLE t; RESTORE TABLE t")
    with pytest.raises(warre.Error, match="a later statement changed the table's rows"):
        con.sql("RESTORE TABLE t")
    assert con.execute("SELECT sum(n) FROM t").fetchall() == [(21,)]


def test_an_older_entry_waits_for_the_later(store, table):
    kit.insert(store, table, "second", overwrite=True)
    kit.insert(store, table, "third", overwrite=True)
    with pytest.raises(SemanticError, match="restore the later entries"):
        restore(store, 1)
    assert kit.rows(store, table) == ["third"]


def test_files_return_to_their_places_and_stay_whose_they_were(store, table, monkeypatch):
    kit.lay_out(store.root, {"t/_SUCCESS": "hidden"})
    before = sorted(Path(table.location).rglob("*"))
    kit.drop(store, table)
    restore(store)
    assert sorted(Path(table.location).rglob("*")) == before
    assert kit.trashed(store) == []
    kit.drop(store, table)
    let_pass(8, monkeypatch)
    store.close()
    assert kit.trashed(store) == ["hidden", "theirs"]


def test_an_entry_that_lost_files_comes_back_only_under_another_name(store, table, monkeypatch):
    kit.insert(store, table, "new", overwrite=True)
    let_pass(8, monkeypatch)
    with pytest.raises(SemanticError, match="some of its files have been deleted"):
        restore(store)
    restore(store, alias="rest")
    assert kit.rows(store, kit.find(store, "rest")) == ["theirs"]


def test_only_a_purge_deletes_the_files_of_others(store, table):
    kit.drop(store, table)
    with store.transaction(kit.ignore) as transaction:
        transaction.add(PurgeEntries(store.trash_entries()))
    assert (store.trash_entries(), kit.trashed(store)) == ([], [])


def test_an_entry_keeps_the_age_that_was_set_for_it(tmp_path, monkeypatch):
    for name, age in ("long", "30d"), ("short", "1h"):
        with closing(Store(tmp_path, Settings({"warre.trash.age": age}))) as store:
            table = kit.create(store, name)
            kit.insert(store, table, name)
            kit.drop(store, table)
    for days, left in (8, ["long"]), (23, []):
        let_pass(days, monkeypatch)
        with closing(Store(tmp_path)) as store:
            assert kit.trashed(store) == [e.table_name.table for e in store.trash_entries()] == left


@pytest.mark.parametrize("location", ["t", "t/hr=1", "t/hr=1/f"])
def test_a_link_returns_as_a_link(store, tmp_path, location):
    target = kit.lay_out(tmp_path / "outside", {"t/hr=1/f": "linked"}) / location
    link = store.root / location
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent))
    table = kit.create(store, "t", keys=["hr"])
    with store.transaction(kit.ignore) as transaction:
        transaction.add(RepairTable(table))
    kit.drop(store, table)
    restore(store, alias="copy")
    restore(store)
    assert link.is_symlink()
    assert kit.rows(store, table) == kit.rows(store, kit.find(store, "copy")) == ["linked 1"]


def test_a_partition_outside_returns_there_or_into_the_new_table(store, tmp_path):
    table = kit.create(store, "t", keys=["hr"])
    with store.transaction(kit.ignore) as transaction:
        transaction.add(AddPartition(table, ("1",), str(tmp_path / "far")))
    kit.insert(store, table, "far 1")
    kit.drop(store, table)
    restore(store, alias="copy")
    assert (kit.texts(store.root / "copy/hr=1"), kit.texts(tmp_path / "far")) == (["far"], [])
    restore(store)
    assert kit.texts(tmp_path / "far") == ["far"]


def test_files_are_copied_where_they_cannot_be_linked(store, table, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    kit.insert(store, table, "second", overwrite=True)
    kit.insert(store, table, "third", overwrite=True)
    restore(store)
    restore(store, 1)
    assert kit.rows(store, table) == ["ours", "theirs"]


@pytest.mark.parametrize("location", ["t", "t/sub"])
def test_no_file_returns_into_another_table(store, table, location):
    kit.drop(store, table)
    other = kit.create(store, "other", location=store.root / location)
    with pytest.raises(SemanticError, match="is now another table's"):
        restore(store)
    assert kit.rows(store, other) == []


def test_of_two_restores_one_happens(store, table):
    kit.insert(store, table, overwrite=True)

    def restore_around_another():
        with store.transaction(kit.ignore) as transaction:
            change.restore(transaction, store.trash_entries()[0])
            restore(store)

    with pytest.raises(Conflict):
        restore_around_another()
    assert kit.rows(store, table) == ["ours", "theirs"]


def test_a_restore_that_dies_after_its_commit_point_is_finished(store, table, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    kit.insert(store, table, "new", overwrite=True)
    with monkeypatch.context() as patch:
        patch.setattr(LocalFileSystem, "apply", die)
        with pytest.raises(KeyboardInterrupt):
            restore(store)
    with closing(Store(store.root)) as reopened:
        assert (kit.rows(reopened, table), kit.trashed(reopened)) == (["ours", "theirs"], ["new"])


def test_a_reader_keeps_its_files_through_a_restore(store, table):
    with store.pinned():
        read = kit.listed(store, table)
        kit.drop(store, table)
        restore(store, alias="copy")
        restore(store)
        assert all(find_retired(file.retired_folder, file) for file in read.partitions[0].files)


def test_another_session_sees_the_restored_definition(con, tmp_path):
    con.execute("CREATE TABLE t (a INT)")
    con.execute("SELECT * FROM t").fetchall()
    with warre.connect(tmp_path / "warehouse") as other:
        other.sql("ALTER TABLE t ADD COLUMNS (b INT); INSERT INTO t VALUES (1, 2)")
        other.sql("DROP TABLE t; RESTORE TABLE t")
    assert con.execute("SELECT * FROM t").fetchall() == [(1, 2)]


def test_a_copied_warehouse_restores_its_own_files(store, table, tmp_path):
    kit.insert(store, table, "new", overwrite=True)
    with closing(Store(shutil.copytree(store.root, tmp_path / "copy"))) as copy:
        restore(copy)
        assert kit.rows(copy, kit.find(copy, "t")) == ["ours", "theirs"]
    assert kit.rows(store, table) == ["new"]


@pytest.mark.filterwarnings("ignore:.*only the rows of the files that were replaced")
@pytest.mark.parametrize(
    "emptying",
    [
        "TRUNCATE TABLE t",
        "ALTER TABLE t DROP PARTITION (p = 1)",
        "DELETE FROM t",
        "INSERT OVERWRITE TABLE t PARTITION (p = 1) SELECT 0 WHERE false",
    ],
)
def test_old_rows_join_reloaded_ones_only_if_the_entry_is_named(con, emptying):
    con.execute("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
    con.sql(f"INSERT INTO t VALUES (1, 1); {emptying}; INSERT INTO t VALUES (1, 1)")
    (insert_id, *_), (entry_id, *_), _ = con.execute("SHOW TRASH").fetchall()
    con.execute(f"PURGE TRASH '{insert_id}'")
    with pytest.raises(warre.Error, match=f"a later statement changed.*FROM '{entry_id}'"):
        con.execute("RESTORE TABLE t")
    con.execute("RESTORE TABLE t AS old")
    assert con.execute("SELECT * FROM old, t").fetchall() == [(1, 1, 1, 1)]
    con.execute(f"RESTORE TABLE t FROM '{entry_id}'")
    assert con.execute("SELECT * FROM t").fetchall() == [(1, 1), (1, 1)]


def test_old_rows_do_not_join_those_that_another_program_put_back(con, tmp_path):
    con.sql("CREATE TABLE t (n INT) STORED AS TEXTFILE; INSERT INTO t VALUES (1); TRUNCATE TABLE t")
    (tmp_path / "warehouse/t/again").write_text("1\n")
    with pytest.raises(warre.Error, match="has been filled again"):
        con.execute("RESTORE TABLE t")


def test_a_delete_of_some_files_is_undone_beside_later_rows(con):
    con.sql("CREATE TABLE t AS SELECT 1 AS n; INSERT INTO t VALUES (2); DELETE FROM t WHERE n = 1")
    entry_id, *_ = con.execute("SHOW TRASH").fetchone()
    con.sql(f"INSERT INTO t VALUES (3); RESTORE TABLE t FROM '{entry_id}'")
    assert con.execute("SELECT n FROM t ORDER BY n").fetchall() == [(1,), (2,), (3,)]


def test_a_copy_keeps_closed_the_folders_that_a_rewrite_left_alone(con, tmp_path):
    con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    for folder in tmp_path.glob("warehouse/t/*"):
        folder.chmod(0o700)
    con.sql("DELETE FROM t WHERE n = 1; ALTER TABLE t RENAME TO u; RESTORE TABLE u AS copy")
    modes = [folder.stat().st_mode & 0o777 for folder in tmp_path.glob("warehouse/copy/*")]
    assert modes == [0o700, 0o700]
