"""Schedulers on a clock that the tests set. Times are those of Los Angeles."""

import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from support.running_server import connect, rows, running_server
from warre.core.context import Cancellation
from warre.core.errors import Forbidden
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.scheduler.claims import Claims
from warre.scheduler.loop import Scheduler
from warre.scheduler.runner import Runner
from warre.session import Session
from warre.storage.store import Store

STAMP = "INSERT INTO marks VALUES ('${scheduled_time}')"
WARRE = [sys.executable, "-c", "import sys, warre.cli; sys.exit(warre.cli.main())"]


class World:
    """A warehouse with a table of marks, and the time that its sessions and schedulers see."""

    def __init__(self, session):
        self.session = session
        self.root = session.store.root
        self.runner = Runner(self.root, {}, lambda _: nullcontext(1 << 28), clock=self.clock)
        self.set("00:30")
        self.sql("CREATE TABLE marks (mark STRING)")

    def set(self, time_of_day):
        self.now = f"2025-03-01 {time_of_day}"
        self.sql(f"SET hive.test.currenttimestamp={self.now}")

    def clock(self):
        zone = ZoneInfo("America/Los_Angeles")
        return datetime.fromisoformat(self.now).replace(tzinfo=zone).timestamp()

    def sql(self, text, session=None):
        frames = (session or self.session).execute(text).frames()
        return [row for frame in frames for row in frame.rows()]

    def run_at(self, time_of_day, **changes):
        self.set(time_of_day)
        with closing(Scheduler(replace(self.runner, **changes))) as scheduler:
            scheduler.run_due()

    def marks(self):
        return sorted(mark[11:16] for (mark,) in self.sql("SELECT * FROM marks"))

    def runs(self, columns="state"):
        view = "information_schema.scheduled_executions"
        return self.sql(f"SELECT {columns} FROM {view} ORDER BY scheduled_time, schedule_name")

    def client(self, user, **rights):
        settings = Settings({"hive.test.currenttimestamp": self.now})
        return closing(Session(self.root, settings, print, Confinement(**rights), user))

    @contextmanager
    def claimed(self):
        """A run in the hands of a scheduler, which dies at the end of the block."""
        with closing(Store(self.root)) as store:
            claims = Claims(store, self.clock)
            claims.settle_abandoned()
            yield claims.take(self.clock())


@pytest.fixture
def world(session):
    return World(session)


def test_a_run_comes_once_when_it_is_due_and_knows_its_time(world):
    window = "'${previous_scheduled_time}|${scheduled_time}|${hivevar:scheduled_date}'"
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS INSERT INTO marks VALUES ({window})")
    world.run_at("00:59:59")
    assert world.marks() == []
    world.run_at("01:00:07")
    world.run_at("01:59")
    ((mark,),) = world.sql("SELECT * FROM marks")
    assert mark == "2025-03-01 00:00:00|2025-03-01 01:00:00|2025-03-01"
    assert world.runs("state, cause, string(start_time)") == [
        ("FINISHED", "schedule", "2025-03-01 01:00:07")
    ]


@pytest.mark.parametrize(
    ("policy", "marks", "missed"),
    [
        ("", ["01:00", "02:00", "03:00"], None),
        ("CATCH UP LATEST", ["03:00"], "02:00"),
        ("CATCH UP NONE", [], "03:00"),
    ],
)
def test_missed_times_follow_the_policy_and_can_be_backfilled(world, policy, marks, missed):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR {policy} AS {STAMP}")
    world.run_at("03:10")
    assert world.marks() == marks
    if missed:
        state, message = world.runs("state, error_message")[0]
        assert (state, message[-9:-4]) == ("SKIPPED", missed)
        world.sql(message[message.index("ALTER") :])
    world.run_at("04:00:30")
    assert world.marks() == ["01:00", "02:00", "03:00", "04:00"]


def test_a_statement_that_ignores_its_time_catches_up_once(world):
    world.sql("CREATE SCHEDULED QUERY s EVERY SECOND AS INSERT INTO marks VALUES ('x')")
    world.run_at("23:00")
    assert world.runs() == [("SKIPPED",), ("FINISHED",)]


def test_a_backfill_doubles_no_time_that_is_waiting_or_overdue(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    world.set("02:10")
    for _ in range(2):
        world.sql("ALTER SCHEDULED QUERY s BACKFILL FROM '2025-03-01' TO '2025-03-01'")
    world.run_at("02:10")
    assert world.marks() == ["00:00", "01:00", "02:00"]


def test_a_disabled_schedule_runs_only_when_asked_and_misses_nothing(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR DISABLED AS {STAMP}")
    world.set("02:10")
    world.sql("ALTER SCHEDULED QUERY s EXECUTE")
    world.run_at("02:20")
    world.sql("ALTER SCHEDULED QUERY s ENABLE")
    world.run_at("03:00")
    assert world.marks() == ["02:10", "03:00"]


def test_a_failure_is_recorded_and_stops_no_later_run(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    world.sql("ALTER TABLE marks RENAME TO away")
    world.run_at("01:00")
    world.sql("ALTER TABLE away RENAME TO marks")
    world.run_at("02:00")
    (failed, error), finished = world.runs("state, error_message")
    assert (failed, finished) == ("FAILED", ("FINISHED", None))
    assert error.startswith("SemanticError: ")


def test_a_run_has_the_database_zone_and_settings_of_its_definition(world):
    for text in ("CREATE DATABASE d", "USE d", "SET TIME ZONE 'UTC'", "SET warre.overflow=hive"):
        world.sql(text)
    query = "SELECT 2147483647 + 1, '${scheduled_time}', from_unixtime(0)"
    world.sql(f"CREATE SCHEDULED QUERY s EVERY DAY AT '9:00' AS CREATE TABLE t AS {query}")
    world.run_at("01:00")
    (row,) = world.sql("SELECT * FROM d.t")
    assert row == (-(2**31), "2025-03-01 09:00:00", "1970-01-01 00:00:00")


@pytest.mark.parametrize("now", ["01:00", "05:10"])
def test_a_view_is_rebuilt_after_the_view_that_it_reads(world, now):
    for view, source in [("lower", "marks"), ("higher", "lower")]:
        world.sql(f"CREATE MATERIALIZED VIEW {view} AS SELECT * FROM {source}")
        rebuild = f"ALTER MATERIALIZED VIEW {view} REBUILD"
        world.sql(f"CREATE SCHEDULED QUERY {view} EVERY HOUR AS {rebuild}")
    world.sql("INSERT INTO marks VALUES ('new')")
    world.set(now)
    with world.claimed() as claim:
        assert claim.schedule.name == "lower"
        world.run_at(now)
        assert set(world.runs("schedule_name")) == {("lower",)}
    world.run_at(now)
    assert world.sql("SELECT * FROM higher") == [("new",)]


def test_racing_schedulers_run_each_time_once(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY MINUTE AS {STAMP}")
    world.set("00:38")
    schedulers = [Scheduler(world.runner) for _ in range(3)]
    threads = [threading.Thread(target=scheduler.run_due) for scheduler in schedulers]
    for thread in threads:
        thread.start()
    for thread, scheduler in zip(threads, schedulers, strict=True):
        thread.join()
        scheduler.close()
    assert world.marks() == [f"00:{minute}" for minute in range(31, 39)]


def test_no_run_starts_beside_another_until_its_scheduler_dies(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    world.set("01:00")
    with world.claimed():
        world.run_at("02:00")
        assert world.runs() == [("EXECUTING",)]
    world.run_at("02:00")
    assert world.marks() == ["01:00", "02:00"]


def test_a_run_that_committed_before_its_scheduler_died_is_not_repeated(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    world.set("01:00")
    with world.claimed() as claim:
        world.runner.carry_out(claim, Cancellation())
    world.run_at("01:10")
    assert (world.marks(), world.runs()) == (["01:00"], [("FINISHED",)])


def test_a_run_that_kills_two_schedulers_fails(world):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    world.set("01:00")
    for _ in range(2):
        with world.claimed() as claim:
            assert claim
    world.run_at("01:10")
    assert (world.marks(), world.runs()) == ([], [("FAILED",)])


@pytest.mark.parametrize("ending", ["stop", "drop"])
def test_a_stop_or_a_drop_cancels_a_run(world, ending):
    world.sql(f"CREATE SCHEDULED QUERY s EVERY HOUR AS {STAMP}")
    stop = threading.Event()

    def slow_turn(cancellation):
        stop.set() if ending == "stop" else world.sql("DROP SCHEDULED QUERY s")
        cancellation.sleep(60)

    world.set("01:00")
    with closing(Scheduler(replace(world.runner, turn=slow_turn))) as scheduler:
        scheduler.run_due(stop)
    world.run_at("01:00")
    assert world.marks() == (["01:00"] if ending == "stop" else [])


def test_a_clients_schedule_has_the_rights_that_the_client_has_now(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    copy = f"COPY (SELECT current_user() AS u) TO '{folder}/u.csv'"
    define = f"CREATE SCHEDULED QUERY s EVERY HOUR AS {copy}"
    with world.client("ada") as ada, pytest.raises(Forbidden):
        world.sql(define, ada)
    with world.client("ada", paths=(str(folder),)) as ada:
        world.sql(define, ada)
    rights = Confinement((str(folder),))
    world.run_at("01:00")
    world.run_at("02:00", confinement=rights, is_user=lambda _: False)
    assert world.runs("split(error_message, ':')[0]") == [("Forbidden",)] * 2
    world.run_at("03:00", confinement=rights)
    assert (folder / "u.csv").read_text() == "u\nada\n"


def test_a_client_neither_sees_nor_changes_the_schedules_of_others(world):
    world.sql("CREATE SCHEDULED QUERY operators EVERY HOUR AS SELECT 1")
    world.sql("CREATE SCHEDULED QUERY adas EVERY HOUR EXECUTED AS 'ada' AS SELECT 1")
    world.run_at("01:00")
    with world.client("ada") as ada:
        for view in ("scheduled_queries", "scheduled_executions"):
            names = world.sql(f"SELECT schedule_name FROM information_schema.{view}", ada)
            assert names == [("adas",)]
        for text in (
            "ALTER SCHEDULED QUERY operators AS SELECT 2",
            "ALTER SCHEDULED QUERY operators EXECUTE",
            "ALTER SCHEDULED QUERY operators BACKFILL FROM '2025-02-01' TO '2025-02-01'",
            "DROP SCHEDULED QUERY IF EXISTS operators",
            "CREATE OR REPLACE SCHEDULED QUERY operators EVERY DAY AS SELECT 2",
            "ALTER SCHEDULED QUERY adas EXECUTED AS 'bo'",
        ):
            with pytest.raises(Forbidden):
                world.sql(text, ada)


def test_the_command_runs_what_is_due_and_reports_a_failure(world):
    world.sql("CREATE SCHEDULED QUERY good EVERY HOUR AS INSERT INTO marks VALUES ('x')")
    world.sql("CREATE SCHEDULED QUERY bad EVERY HOUR AS TRUNCATE TABLE missing")
    command = [*WARRE, "scheduler", "--once", "--warehouse", world.root]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, world.sql("SELECT * FROM marks")) == (1, [("x",)])
    assert "failed: SemanticError" in done.stderr


def test_a_server_runs_its_clients_schedules(world):
    insert = "INSERT INTO marks SELECT current_user()"
    with running_server(world.root) as server, closing(connect(server.port)) as ada:
        rows(ada, f"CREATE SCHEDULED QUERY s EVERY DAY DISABLED AS {insert}")
        rows(ada, "ALTER SCHEDULED QUERY s EXECUTE")
        deadline = time.monotonic() + 60
        while not world.marks() and time.monotonic() < deadline:
            time.sleep(0.2)
    assert world.sql("SELECT * FROM marks") == [("shared account",)]
