import os
import stat
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from support import storage_kit as kit
from warre.catalog.model import Database
from warre.core.errors import Conflict, SemanticError, StorageError, Unsupported
from warre.core.settings import Settings
from warre.storage.commit.changes.databases import CreateDatabase, DropDatabase
from warre.storage.commit.changes.partitions import AddPartition, DropPartitions
from warre.storage.commit.changes.tables import CreateTable
from warre.storage.fs.retired import find_retired
from warre.storage.store import Store
from warre.storage.trash import bins


@pytest.fixture
def other_disk(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second filesystem")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def test_an_overwrite_replaces_what_it_writes_or_names(store):
    table = kit.create(store, "t", keys=["day", "hr"])
    kit.insert(store, table, "a x 1", "b x 2", "c y 1")
    kit.insert(store, table, "d x 1", overwrite=True, static=("x",))
    kit.insert(store, table, overwrite=True, static=("y", "1"))
    kit.insert(store, table, overwrite=True, static=("z",))
    assert kit.rows(store, table) == ["b x 2", "d x 1"]
    assert len(store.partitions(table, pytest.fail)) == 3
    assert kit.trashed(store) == ["a", "c"]


@pytest.mark.parametrize("value", ["x" * 300, "blocked"])
def test_a_failed_statement_leaves_every_table_as_it_was(store, value):
    first, second = kit.create(store, "t"), kit.create(store, "u", keys=["k"])
    kit.insert(store, first, "old")
    kit.lay_out(store.root, {"u/k=blocked": "a file"})

    def write_both():
        with store.transaction(pytest.fail) as transaction:
            kit.stage(transaction, first, ["new"], overwrite=True)
            kit.stage(transaction, second, ["new fine", f"new {value}"])

    with pytest.raises(StorageError, match=f"k={value}"):
        write_both()
    assert (kit.rows(store, first), kit.rows(store, second)) == (["old"], [])
    assert os.listdir(second.location) == ["k=blocked"]
    assert "new" not in kit.texts(store.root / ".warre/work")


def test_a_table_that_was_replaced_meanwhile_is_a_conflict(store):
    stale = kit.create(store, "t")
    kit.drop(store, stale)
    fresh = kit.create(store, "t")
    for use in (kit.insert, kit.drop, kit.rows):
        with pytest.raises(Conflict, match=r"default\.t was dropped or changed"):
            use(store, stale)
    assert kit.find(store, "t") == fresh


def test_a_table_made_from_a_query_takes_in_no_other_rows(store):
    table = kit.define(store, "t")
    kit.lay_out(store.root, {"t/f": "left over"})

    def create_as_select():
        with store.transaction(pytest.fail) as transaction:
            transaction.add(CreateTable(table))
            kit.stage(transaction, table, ["new"])

    with pytest.raises(SemanticError, match="already holds files"):
        create_as_select()
    assert (kit.find(store, "t"), kit.texts(table.location)) == (None, ["left over"])


def test_our_files_expire_and_others_stay(store, monkeypatch):
    week_later = time.time_ns() + (7 * 24 + 1) * 3600 * 10**9
    table = kit.create(store, "t")
    kit.insert(store, table, "ours", "edited")
    next(p for p in Path(table.location).iterdir() if p.read_text() == "edited").write_text("mine")
    kit.lay_out(store.root, {"t/sub/f": "theirs", "t/_notes": "hidden"})
    (warning,) = kit.insert(store, table, "new", overwrite=True)
    assert kit.texts(warning.partition("moved to ")[2].partition(",")[0]) == ["mine", "theirs"]
    assert kit.texts(table.location) == ["hidden", "new"]
    assert kit.trashed(store) == ["mine", "ours", "theirs"]
    monkeypatch.setattr(time, "time_ns", lambda: week_later)
    store.close()
    assert kit.trashed(store) == ["mine", "theirs"]


def test_a_full_trash_loses_its_oldest_files(tmp_path, monkeypatch):
    monkeypatch.setattr(bins, "MIN_AGE_NS", 0)
    with closing(Store(tmp_path, Settings({"warre.trash.size": "2"}))) as store:
        table = kit.create(store, "t")
        for text in "abcde":
            kit.insert(store, table, text, overwrite=True)
        assert kit.trashed(store) == ["c", "d"]


def test_a_purged_file_outlives_its_reader_and_no_more(store):
    table = kit.create(store, "t", keys=["hr"])
    kit.insert(store, table, "a 1")
    kit.lay_out(store.root, {"t/hr=1/z": "theirs"})
    with store.pinned():
        read = kit.listed(store, table)
        with closing(Store(store.root)) as writer:
            assert kit.drop(writer, table, purge=True) == []
        places = [find_retired(f.retired_folder, f) for f in read.partitions[0].files]
        assert [Path(place).read_text() for place in places] == ["a", "theirs"]
    store.close()
    assert kit.trashed(store) == []
    assert os.listdir(store.root) == [".warre"]


def test_a_drop_leaves_other_tables_files(store):
    outer = kit.create(store, "outer")
    inner = kit.create(store, "inner", location=store.root / "outer/deep/inner")
    twin = kit.create(store, "twin", location=inner.location, external=True)
    kit.insert(store, outer, "outer")
    kit.insert(store, inner, "inner")
    kit.insert(store, outer, overwrite=True)
    for table in (outer, inner):
        assert "stay" in kit.drop(store, table, purge=True)[0]
    assert kit.rows(store, twin) == ["inner"]
    kit.drop(store, twin, purge=True)
    assert kit.texts(outer.location) == ["inner"]


def test_dropping_a_partition_spares_those_that_share_its_folder(store):
    table = kit.create(store, "t", keys=["day", "hr"])
    kit.insert(store, table, "a x 1", "b y 1", "c z 1")
    kit.lay_out(store.root, {"t/day=x/hr=1/nested/f": "nested"})
    with store.transaction(pytest.fail) as transaction:
        transaction.add(AddPartition(table, ("n", "1"), f"{table.location}/day=x/hr=1/nested"))
        transaction.add(AddPartition(table, ("s", "1"), f"{table.location}/day=y/hr=1"))
    with store.transaction(kit.ignore) as transaction:
        transaction.add(DropPartitions(table, [("x", "1"), ("y", "1"), ("z", "1")], purge=True))
    assert kit.rows(store, table) == ["b s 1", "nested n 1"]
    assert sorted(os.listdir(table.location)) == ["day=x", "day=y"]


def test_no_link_leads_a_write_out_of_its_table(store, tmp_path):
    outside = kit.lay_out(tmp_path / "outside", {"f": "precious"})
    table = kit.create(store, "t", keys=["hr"])
    kit.insert(store, table, "a 2")
    (store.root / "t/hr=1").symlink_to(outside)
    (store.root / "t/hr=2/link").symlink_to(outside)
    (store.root / "u").symlink_to(outside)
    for rows, overwrite in ((["b 1"], False), ([], True)):
        with pytest.raises(StorageError, match="symbolic link"):
            kit.insert(store, table, *rows, overwrite=overwrite, static=("1",))
    kit.insert(store, table, "b 2", overwrite=True)
    kit.drop(store, table, purge=True)
    kit.drop(store, kit.create(store, "u"), purge=True)
    assert kit.texts(outside) == ["precious"]


@pytest.mark.parametrize("name", ["..", "../x", ".warre", "a/b", "x.db"])
def test_no_name_or_value_leaves_its_folder(store, name):
    table = kit.create(store, name, keys=["k"])
    kit.insert(store, table, f"a {name}")
    (path,) = (file.path for file in kit.listed(store, table).partitions[0].files)
    assert Path(path).resolve().parents[2] == store.root
    assert "." not in Path(table.location).name
    assert kit.rows(store, table) == [f"a {name}"]


def test_some_locations_are_refused(store):
    for location in (store.root, store.root.parent, store.root / ".warre/trash"):
        with pytest.raises(SemanticError, match=str(location)):
            kit.create(store, "t", location=location)
    with pytest.raises(Unsupported, match="ftp://"):
        kit.create(store, "t", location="ftp://127.0.0.1/key")


def test_a_database_goes_with_its_tables_only_on_cascade(store):
    with store.transaction(pytest.fail) as transaction:
        transaction.add(CreateDatabase(Database("d", store.database_location("d"))))
    kit.insert(store, kit.create(store, "t", database="d"), "a")
    with pytest.raises(SemanticError, match="CASCADE"), store.transaction(pytest.fail) as refused:
        refused.add(DropDatabase("d"))
    with store.transaction(pytest.fail) as transaction:
        transaction.add(DropDatabase("d", cascade=True))
    assert os.listdir(store.root) == [".warre"]
    assert kit.trashed(store) == ["a"]


def test_loaded_files_replace_none_and_are_never_hidden(store, tmp_path):
    sources = kit.lay_out(tmp_path / "in", {"a.txt": "a", "sub/a.txt": "b", "_c": "c"})
    table = kit.create(store, "t")
    for move in (False, True):
        with store.transaction(pytest.fail) as transaction:
            paths = [str(sources / name) for name in ("a.txt", "sub/a.txt", "_c")]
            transaction.load(table, paths, (), overwrite=False, move=move)
    assert kit.rows(store, table) == ["a", "a", "b", "b", "c", "c"]
    assert kit.texts(sources) == []
    with store.transaction(kit.ignore) as transaction:
        transaction.load(table, [f"{table.location}/a_copy_1.txt"], (), overwrite=True, move=True)
    assert kit.rows(store, table) == ["b"]


def test_staging_and_trash_are_on_the_tables_own_filesystem(store, other_disk):
    table = kit.create(store, "t", location=other_disk / "t")
    kit.insert(store, table, "old")
    read = kit.listed(store, table)
    kit.insert(store, table, "new", overwrite=True)
    assert kit.texts(table.location) == ["new"]
    retired = find_retired(read.partitions[0].files[0].retired_folder, read.partitions[0].files[0])
    assert Path(retired).resolve().is_relative_to(other_disk)
    kit.drop(store, table, purge=True)
    assert kit.texts(other_disk) == kit.trashed(store) == ["old"]


def test_files_cross_filesystems_by_copy(store, other_disk):
    table = kit.create(store, "t", keys=["hr"])
    source = kit.lay_out(other_disk, {"in/f": "loaded"}) / "in/f"
    with store.transaction(pytest.fail) as transaction:
        transaction.add(AddPartition(table, ("1",), str(other_disk / "far")))
    kit.insert(store, table, "a 1", "b 2")
    with store.transaction(kit.ignore) as transaction:
        transaction.load(table, [str(source)], ("2",), overwrite=False, move=True)
    assert kit.rows(store, table) == ["a 1", "b 2", "loaded 2"]
    assert not source.exists()
    kit.drop(store, table)
    assert not (other_disk / "far").exists()


def test_scratch_is_private_and_lasts_as_long_as_its_store(store):
    scratch = store.scratch_folder()
    Store(store.root).close()
    for folder in (scratch, store.root / ".warre"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    store.close()
    assert not scratch.exists()


def test_a_warehouse_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=f"cannot open the warehouse {tmp_path}/file"):
        Store(tmp_path / "file")
