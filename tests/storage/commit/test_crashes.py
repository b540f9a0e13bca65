"""Real processes, killed at each step of a commit or racing each other."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support import storage_kit as kit
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import StorageError
from warre.storage.fs.base import Moves
from warre.storage.fs.filesystem import apply_moves
from warre.storage.fs.local import LocalFileSystem
from warre.storage.store import Store

BEFORE = {"t": ["foreign 1", "old 1", "old 2"], "u": ["old"], "v": None}
AFTER = {
    "multi_insert": BEFORE | {"t": ["new 1", "new 3", "old 2"], "u": ["new", "old"]},
    "create_as_select": BEFORE | {"v": ["new 1", "new 2"]},
    "drop_table": BEFORE | {"t": None},
    "rename_table": BEFORE | {"t": None, "v": BEFORE["t"]},
    "rename_partitions": BEFORE | {"t": ["foreign 3", "old 3", "old 4"]},
    "load": BEFORE | {"t": ["loaded 1", "old 2"]},
}


def run(*arguments):
    script = Path(__file__).with_name("commit_processes.py")
    environment = os.environ | {"PYTHONPATH": str(script.parents[2])}
    subprocess.run([sys.executable, script, *arguments], check=True, env=environment, timeout=120)


@pytest.fixture
def filled(store):
    kit.insert(store, kit.create(store, "t", keys=["hr"]), "old 1", "old 2")
    kit.insert(store, kit.create(store, "u"), "old")
    kit.lay_out(store.root, {"t/hr=1/foreign": "foreign", "incoming/foreign": "loaded"})
    return store


def contents(store):
    return {name: (t := kit.find(store, name)) and kit.rows(store, t) for name in BEFORE}


@pytest.mark.parametrize("statement", AFTER)
def test_a_killed_writer_leaves_the_old_rows_or_the_new(filled, tmp_path, statement):
    run("crash", filled.root, tmp_path / "copies", statement)
    outcomes = []
    for root in sorted((tmp_path / "copies").iterdir()):
        with closing(Store(root)) as store:
            outcomes.append(contents(store))
            for name, rows in outcomes[-1].items():
                assert kit.texts(root / name) == [row.split()[0] for row in rows or []]
            kept = kit.texts(root / "t") + kit.texts(root / "v") + kit.texts(root / "incoming")
            kept += kit.trashed(store)
            assert sorted(set(kept) - {"new"}) == ["foreign", "loaded", "old"]
            assert kept.count("old") == 2
            assert not os.listdir(root / ".warre/work")
    old = outcomes.count(BEFORE)
    assert 0 < old < len(outcomes) - 2
    assert outcomes[old:] == [AFTER[statement]] * (len(outcomes) - old)
    assert contents(filled) == BEFORE


def test_moves_that_fail_are_finished_by_the_next_to_take_the_lock(filled, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device", "somewhere")

    table = kit.find(filled, "t")
    with closing(Store(filled.root)) as reader:
        with monkeypatch.context() as patch:
            patch.setattr(LocalFileSystem, "apply", refuse)
            with pytest.raises(StorageError, match=r"No space left.*somewhere.*is committed"):
                kit.insert(filled, table, "new 2", overwrite=True)
            filled.close()
            assert kit.rows(reader, kit.find(reader, "u")) == ["old"]
            with pytest.raises(StorageError, match="No space left"):
                kit.rows(reader, table)
        assert kit.rows(reader, table) == ["foreign 1", "new 2", "old 1"]


def test_repeated_moves_take_no_file_that_appeared_since(tmp_path):
    kit.lay_out(tmp_path, {"in/f": "loaded", "t/old": "old", "bin/other": "other"})
    moves = Moves(
        retirements={f"{tmp_path}/t/old": f"{tmp_path}/bin/old"},
        arrivals={f"{tmp_path}/in/f": f"{tmp_path}/t/f"},
    )
    apply_moves(moves)
    kit.lay_out(tmp_path, {"in/f": "next", "t/old": "added"})
    apply_moves(moves)
    found = [kit.texts(tmp_path / folder) for folder in ("in", "t", "bin")]
    assert found == [["next"], ["added", "loaded"], ["old", "other"]]


def test_folders_are_synced_in_the_order_that_a_power_cut_needs(filled, monkeypatch):
    events = []
    fsync, rename, execute = os.fsync, os.rename, SqliteBackend.run

    def record_sync(descriptor):
        events.append(("sync", os.fstat(descriptor).st_ino))
        fsync(descriptor)

    def record_rename(source, target):
        rename(source, target)
        events.append(("rename", *(Path(p).parent.stat().st_ino for p in (source, target))))

    def record_statement(connection, statement, *parameters):
        events.append((statement.partition(" WHERE")[0],))
        return execute(connection, statement, *parameters)

    monkeypatch.setattr(os, "fsync", record_sync)
    monkeypatch.setattr(os, "rename", record_rename)
    monkeypatch.setattr(SqliteBackend, "run", record_statement)
    kit.insert(filled, kit.find(filled, "t"), "new 1", "new 3", overwrite=True)

    decided, forgotten = events.index(("COMMIT",)), events.index(("DELETE FROM journal",))
    renames = [(n, *event[1:]) for n, event in enumerate(events) if event[0] == "rename"]
    assert len(renames) == 6  # two bins, two old files, two new ones
    assert ("sync", renames[-1][1]) in events[:decided]
    for n, source, target in renames:
        assert decided < n
        assert {("sync", source), ("sync", target)} <= set(events[n:forgotten])


def test_processes_lose_no_write_and_see_no_torn_one(store):
    tables = [kit.create(store, name, keys=["hr"]) for name in ("t", "u")]
    counter = kit.create(store, "counter")
    kit.insert(store, counter, "0")
    run("race", store.root)
    expected = sorted(f"{writer}-{n} {n % 3}" for writer in range(3) for n in range(8))
    assert [kit.rows(store, table) for table in tables] == [expected, expected]
    assert kit.rows(store, counter) == ["10"]


def test_threads_share_a_store(store):
    table = kit.create(store, "t", keys=["hr"])
    written = [f"{n:02} {n % 4}" for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: (kit.insert(store, table, row), kit.rows(store, table)), written))
    assert kit.rows(store, table) == written
