"""A writer that loses its connection to PostgreSQL is fenced, and its statement is never torn."""

import os
import signal
import threading
import time
from contextlib import closing, nullcontext

import pytest

import warre
from support.real_processes import Writer, is_commit_point
from warre.catalog.postgres import backend
from warre.catalog.postgres.connection import Connection, Request
from warre.core.context import Cancellation
from warre.exec.job import Job
from warre.scheduler.claims import Claims
from warre.scheduler.runner import Runner
from warre.storage.commit.transaction import Transaction
from warre.storage.fs.objects import keys
from warre.storage.store import Store

OLD, NEW = [(1,)], [(2,)]
REPLACE = "INSERT OVERWRITE TABLE t VALUES (2)"
on_disk = pytest.mark.parametrize("shared", ["disk"], indirect=True)


@pytest.fixture
def con(shared):
    with shared.connect() as connection:
        connection.sql("CREATE TABLE t AS SELECT 1 AS n")
        yield connection


@pytest.fixture
def pause(monkeypatch):
    """Hold up the calls of a function, from the first that `when` accepts, during an interlude."""

    def pause(owner, name, interlude, when=lambda *_: True):
        call, lock, happened = getattr(owner, name), threading.Lock(), []

        def paused(*arguments, **options):
            if when(*arguments):
                with lock:
                    if not happened:
                        happened.append(name)
                        interlude()
            return call(*arguments, **options)

        monkeypatch.setattr(owner, name, paused)
        return happened

    return pause


def elsewhere(shared, *statements):
    for statement in statements:
        with shared.new_machine():
            assert "<end>" in Writer(shared.home, statement).join().events


@pytest.mark.parametrize(
    ("step", "is_swept"),
    [((Transaction, "commit"), False), ((Transaction, "commit"), True), ((Job, "run"), True)],
)
def test_it_cannot_publish_what_it_staged(shared, con, postgres, pause, step, is_swept):
    def interlude():
        postgres.disconnect_all()
        if is_swept:
            shared.connect().close()

    pause(*step, interlude)
    with pytest.raises(warre.OperationalError, match="lost while the statement ran, and nothing"):
        con.execute(REPLACE)
    assert con.execute("SELECT * FROM t").fetchall() == OLD
    con.execute(REPLACE)
    assert shared.run("SELECT * FROM t") == NEW


@pytest.mark.parametrize("move", ["retirement", "arrival"])
def test_a_move_that_it_was_about_to_make_does_no_harm(shared, con, postgres, pause, move):
    """Another machine finishes the statement and undoes it, and then the first goes on."""

    def interlude():
        postgres.disconnect_all()
        elsewhere(shared, "RESTORE TABLE t")

    def is_in_table(path):
        return os.path.basename(os.path.dirname(path)) == "t" and str(path).endswith(".parquet")

    match os.path.isabs(shared.home), move:
        case True, "retirement":
            paused = pause(os, "rename", interlude, lambda source, _: is_in_table(source))
        case False, "retirement":
            paused = pause(keys, "delete", interlude, is_in_table)
        case is_on_disk, _:
            call = (os, "rename") if is_on_disk else (keys, "copy")
            paused = pause(*call, interlude, lambda _, target, *size: is_in_table(target))
    con.execute(REPLACE)
    assert paused
    assert shared.run("SELECT * FROM t") == OLD
    assert not shared.problems()


@on_disk
def test_it_cannot_rename_a_folder_a_second_time(shared, con, postgres, pause):
    def interlude():
        postgres.disconnect_all()
        elsewhere(shared, "ALTER TABLE u RENAME TO t")

    paused = pause(os, "rename", interlude, lambda _, target: str(target).endswith("/u"))
    con.execute("ALTER TABLE t RENAME TO u")
    assert paused
    assert shared.run("SELECT * FROM t") == OLD


@pytest.fixture
def at_commit_point(monkeypatch):
    """Disturb the server just before it gets a COMMIT, or just before its answer comes."""

    def arrange(disturb, is_received):
        send = Connection.send

        def disturbed(connection, requests):
            if not is_commit_point(requests):
                return send(connection, requests)
            monkeypatch.setattr(Connection, "send", send)
            send(connection, requests if is_received else requests[:-1])
            disturb()
            return send(connection, [Request("SELECT 1")])

        monkeypatch.setattr(Connection, "send", disturbed)

    return arrange


def test_a_restart_that_loses_the_answer_to_a_commit_is_no_failure(
    shared, con, postgres, at_commit_point
):
    at_commit_point(postgres.restart, is_received=True)
    con.execute(REPLACE)
    assert len([name for name in shared.files() if name.startswith("/t/")]) == 1
    assert shared.run("SELECT * FROM t") == NEW
    assert shared.run("RESTORE TABLE t; SELECT * FROM t") == OLD


@on_disk
def test_a_restart_before_the_commit_changes_nothing(shared, con, postgres, at_commit_point):
    at_commit_point(postgres.restart, is_received=False)
    with pytest.raises(warre.OperationalError, match="nothing was changed"):
        con.execute(REPLACE)
    assert shared.run("SELECT * FROM t") == OLD
    assert not [name for name in shared.files() if "/work/" in name]


@on_disk
@pytest.mark.parametrize("is_received", [False, True])
def test_a_commit_in_doubt_says_so_and_keeps_its_files(
    shared, con, postgres, at_commit_point, monkeypatch, is_received
):
    monkeypatch.setattr(backend, "PATIENCE_SECONDS", 0)
    at_commit_point(postgres.crash, is_received)
    try:
        with pytest.raises(warre.OperationalError, match=r"CommitInDoubt.*it is not known"):
            con.execute(REPLACE)
        assert [name for name in shared.files() if "/work/" in name]
    finally:
        postgres.start()
    assert con.execute("SELECT * FROM t").fetchall() == (NEW if is_received else OLD)


@on_disk
def test_an_idle_session_goes_on_after_a_restart(con, postgres):
    con.execute("CREATE TEMPORARY TABLE mine AS SELECT 7 AS n")
    postgres.restart()
    con.execute("INSERT OVERWRITE TABLE t SELECT * FROM mine")
    assert con.execute("SELECT * FROM t").fetchall() == [(7,)]


@on_disk
@pytest.mark.parametrize("statement", ["DROP TABLE t", "SELECT * FROM t"])
def test_a_temporary_table_that_was_swept_up_is_not_taken_for_the_one_that_it_hid(
    shared, con, postgres, statement
):
    con.execute("CREATE TEMPORARY TABLE t AS SELECT 7 AS n")
    postgres.disconnect_all()
    shared.connect().close()
    with pytest.raises(warre.OperationalError, match="temporary tables went with it"):
        con.execute(statement)
    assert con.execute("SELECT * FROM t").fetchall() == OLD


@pytest.mark.parametrize("change", [REPLACE, "TRUNCATE TABLE t"])
def test_a_query_reads_on_while_another_machine_replaces_its_files(shared, con, pause, change):
    paused = pause(Job, "run", lambda: elsewhere(shared, change))
    assert con.execute("SELECT n FROM t WHERE n > 0").fetchall() == OLD
    assert paused


@on_disk
def test_a_run_that_another_scheduler_took_over_commits_once(shared, con, postgres):
    con.execute("CREATE SCHEDULED QUERY s EVERY HOUR DISABLED AS INSERT INTO t VALUES (2)")
    con.execute("ALTER SCHEDULED QUERY s EXECUTE")
    runner = Runner(shared.address, {}, lambda _: nullcontext(1 << 28))
    with closing(Store(shared.address)) as first, closing(Store(shared.address)) as second:
        cut_off, successor = Claims(first, time.time), Claims(second, time.time)
        stale = cut_off.take(time.time())
        postgres.disconnect_all()
        successor.settle_abandoned()
        claim = successor.take(time.time())
        cut_off.end(runner.carry_out(stale, Cancellation()))
        successor.end(runner.carry_out(claim, Cancellation()))
    assert shared.run("SELECT * FROM t") == OLD + NEW
    assert shared.run("SELECT state FROM information_schema.scheduled_executions") == [
        ("FINISHED",)
    ]


@on_disk
def test_a_wait_for_a_lock_can_be_interrupted(shared, con):
    with closing(Store(shared.address)) as other, other.frozen(exclusive=True):
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            con.execute("SELECT * FROM t")
    assert shared.run(f"{REPLACE}; SELECT * FROM t") == NEW
    assert con.execute("SELECT * FROM t").fetchall() == NEW
