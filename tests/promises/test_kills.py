"""A statement that is killed happens whole or not at all. `--long` tries every step."""

import os
import random
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import warre
from support.interrupted_changes import CHANGES, OLD, SETUP, rows_in_warre
from support.real_processes import COMMIT_POINT, Writer
from warre.catalog.journal import JournalRecords
from warre.storage import file_source
from warre.storage.commit.journal import Journal


@pytest.fixture(scope="module")
def duck():
    with closing(duckdb.connect(config={"threads": 1})) as connection:
        yield connection


@pytest.fixture(scope="module")
def template(tmp_path_factory, duck):
    folder = tmp_path_factory.mktemp("template")
    with warre.connect(folder / "warehouse") as con:
        for statement in SETUP:
            con.execute(statement)
    (folder / "incoming").mkdir()
    for n in (7, 8):
        duck.sql(f"SELECT {n} AS id, {n}0 AS v").to_parquet(f"{folder}/incoming/{n}.parquet")
    return folder


@pytest.fixture
def start(template, tmp_path):
    """Start a change in a new copy of the warehouse."""

    def start(change, last_step=None):
        folder = Path(shutil.copytree(template, tempfile.mkdtemp(dir=tmp_path), dirs_exist_ok=True))
        statement = CHANGES[change][0].format(folder=folder)
        return folder, Writer(folder / "warehouse", statement, last_step)

    return start


def rows_in_duckdb(warehouse, duck):
    query = "SELECT id, v, p FROM read_parquet(?)"
    return {
        folder.name: sorted(duck.execute(query, [f"{folder}/**/*"]).fetchall())
        for folder in warehouse.glob("[!.]*")
    }


def is_new(folder, change, duck):
    """Whether the next start finds the new rows. It must find those or the old, and tidy up."""
    warehouse = folder / "warehouse"
    found = rows_in_warre(warehouse)
    assert found in (OLD, CHANGES[change][1]), "half a statement"
    assert rows_in_duckdb(warehouse, duck) == found
    assert not os.listdir(warehouse / ".warre/work")
    assert len(os.listdir(folder / "incoming")) == (0 if change == "load" and found != OLD else 2)
    shutil.rmtree(folder)
    return found != OLD


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_any_step_leaves_the_old_rows_or_the_new(start, duck, change, long):
    steps = start(change)[1].join().steps
    point, chance = steps.index(COMMIT_POINT), random.Random(change)
    moves = [n for n, step in enumerate(steps) if step == "rename"]
    for last_step in range(len(steps)) if long else (point - 1, chance.choice(moves)):
        folder, writer = start(change, last_step)
        assert len(writer.join().steps) == last_step + 1
        if last_step >= point and chance.random() < 1 / 3:  # kill the recovery too
            Writer(folder / "warehouse", None, chance.randrange(4)).join()
        assert is_new(folder, change, duck) == (last_step >= point), steps[: last_step + 1]


def test_a_kill_at_any_moment_leaves_the_old_rows_or_the_new(start, duck, long, pytestconfig):
    chance, seconds = random.Random(0), {}
    for _ in range(pytestconfig.getoption("--kills") if long else 4):
        change = chance.choice(list(CHANGES))
        since = chance.choice(["<start>", "<commit>"])  # a commit is short, so aim at it too
        if (change, since) not in seconds:
            seconds[change, since] = seconds_to_end(start(change)[1], since)
        folder, writer = start(change)
        writer.wait_for(since)
        time.sleep(chance.uniform(0, seconds[change, since]))
        writer.kill()
        steps = writer.join().steps
        assert is_new(folder, change, duck) or COMMIT_POINT not in steps, (change, steps)


def seconds_to_end(writer, since):
    writer.wait_for(since)
    began = time.monotonic()
    writer.wait_for("<end>")
    seconds = time.monotonic() - began
    writer.join()
    return seconds


def test_without_recovery_a_kill_leaves_half_a_statement(start, duck, monkeypatch):
    steps = start("update")[1].join().steps
    last_move = max(n for n, step in enumerate(steps) if step == "rename")
    folder, writer = start("update", last_move - 1)
    writer.join()
    with monkeypatch.context() as patch:
        patch.setattr(JournalRecords, "locks", lambda _: {})
        patch.setattr(file_source, "refuse_lost_files", lambda _: None)  # it would notice first
        with pytest.raises(AssertionError, match="half a statement"):
            is_new(folder, "update", duck)
    assert is_new(folder, "update", duck)


def test_a_session_that_was_already_open_recovers_too(start, template, tmp_path):
    steps = start("update")[1].join().steps
    warehouse = shutil.copytree(template / "warehouse", tmp_path / "warehouse")
    with warre.connect(warehouse) as con:
        Writer(warehouse, CHANGES["update"][0], steps.index("rename") + 1).join()
        assert con.execute("SELECT * FROM t ORDER BY id").fetchall() == CHANGES["update"][1]["t"]


def test_the_next_start_clears_the_scratch_files_of_the_dead_alone(start, template, tmp_path):
    steps = start("insert")[1].join().steps
    warehouse = shutil.copytree(template / "warehouse", tmp_path / "warehouse")
    work = warehouse / ".warre/work"
    with warre.connect(warehouse) as alive:
        alive.execute("CREATE TEMPORARY TABLE mine AS SELECT 1 AS n")
        kept = set(work.rglob("*"))
        Writer(warehouse, CHANGES["insert"][0], steps.index("fsync")).join()
        assert {"scratch", ".parquet"} <= {p.suffix or p.name for p in set(work.rglob("*")) - kept}
        with warre.connect(warehouse):
            assert set(work.rglob("*")) == kept
        assert alive.execute("SELECT n FROM mine").fetchall() == [(1,)]


@pytest.mark.parametrize("change", ["multi-insert", "create as select", "load", "merge"])
def test_new_files_are_on_disk_before_the_commit_point(template, tmp_path, monkeypatch, change):
    """A kill leaves the system's cache whole, but a power cut does not."""
    folder = shutil.copytree(template, tmp_path / "copy")
    synced, synced_in_time = set(), set()
    record = Journal.record

    def files():
        return {path.stat().st_ino for path in folder.glob("warehouse/[!.]*/**/*.parquet")}

    def record_late(*arguments):
        synced_in_time.update(synced)
        record(*arguments)

    old = files()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(Journal, "record", record_late)
    with warre.connect(folder / "warehouse") as con:
        con.execute(CHANGES[change][0].format(folder=folder))
    assert set() < files() - old <= synced_in_time
