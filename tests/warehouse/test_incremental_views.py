"""A rebuild reads only what is new, and its rows always equal those of the view's query."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import warre

pytestmark = pytest.mark.filterwarnings("ignore:.*could not be read")

TEXT = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
KEEPS = "TBLPROPERTIES ('warre.keep.history' = 'true')"
VIEWS = {
    "filtered": "SELECT k, v + 1 AS w FROM logs WHERE v % 3 > 0",
    "by_day PARTITIONED ON (day)": "SELECT day, k, v FROM logs",
    "unioned": "SELECT k FROM logs WHERE day = 1 UNION ALL SELECT name FROM names",
    "joined": "SELECT name, count(*) n FROM logs LEFT JOIN names USING (k) GROUP BY name",
    "grouped": "SELECT k, count(v) n, sum(v) s, min(v) lo, max(k) hi, avg(v) mean,"
    " approx_count_distinct(v) d, approx_percentile(v, 0.5) p, percentile_approx(v, 0.9) q"
    " FROM logs GROUP BY k",
    "top": "SELECT k, sum(CAST(v AS DECIMAL(9, 2))) s FROM logs GROUP BY k ORDER BY s, k LIMIT 2",
}


def rows(con, query):
    return Counter(con.execute(query).fetchall())


def strategy(con, view):
    return con.execute(f"EXPLAIN ALTER MATERIALIZED VIEW {view} REBUILD").fetchone()[0]


def rebuilt(con, view):
    con.execute(f"ALTER MATERIALIZED VIEW {view} REBUILD")
    return rows(con, f"SELECT * FROM {view}")


class Log:
    """A log in a folder, and what happens to such logs."""

    def __init__(self, folder, seed=0):
        folder.mkdir(parents=True)
        self.folder, self.path = folder, folder / "app.log"
        self.random, self.rotations = random.Random(seed), 0
        self.path.touch()

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)

    def append(self):
        for _ in range(self.random.randrange(1, 6)):
            self.write(f"{self.random.choice('abcd')},{self.random.randrange(99)}\n")

    def append_half_a_line(self):
        self.write(self.random.choice(["a", "b,", "c,1"]))

    def rotate(self):
        self.path.rename(self._next_name())
        self.path.touch()

    def copytruncate(self):
        shutil.copy(self.path, self._next_name())
        os.truncate(self.path, 0)

    def compress(self):
        for path in sorted(self.folder.glob("app.log.*[0-9]")):
            path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()

    def delete(self):
        for path in sorted(self.folder.glob("app.log.*"))[:1]:
            path.unlink()

    def overwrite(self):
        self.path.write_text(self.path.read_text().replace("a", "b", 1))

    def _next_name(self):
        self.rotations += 1
        return self.folder / f"app.log.{self.rotations}"


@pytest.fixture
def logs(con, tmp_path):
    logs = [Log(tmp_path / "logs" / f"day={day}", day) for day in (1, 2)]
    con.execute("SET hive.materializedview.rewriting=false")
    con.execute(
        f"CREATE EXTERNAL TABLE logs (k STRING, v INT) PARTITIONED BY (day INT) {TEXT}"
        f" LOCATION '{tmp_path}/logs'"
    )
    con.execute("CREATE TABLE names AS SELECT 'a' AS k, 'ann' AS name")
    return logs


@pytest.mark.parametrize("seed", range(3))
def test_a_rebuild_equals_the_query_whatever_happens_to_the_logs(con, logs, seed, long):
    choices = random.Random(seed)
    events = [Log.append] * 5 + [Log.append_half_a_line, Log.rotate, Log.copytruncate] * 2
    events += [Log.compress, Log.compress, Log.delete, Log.overwrite]
    for view, query in VIEWS.items():
        con.execute(f"CREATE MATERIALIZED VIEW {view} AS {query}")
    strategies = Counter()
    for _ in range(100 if long else 10):
        for event in choices.choices(events, k=choices.randrange(1, 5)):
            event(choices.choice(logs))
        if choices.random() < 0.1:
            con.execute("INSERT INTO names VALUES ('b', 'bob')")
        for view, query in choices.sample(sorted(VIEWS.items()), 4):
            name = view.split()[0]
            strategies[strategy(con, name).split()[0]] += 1
            query = f"SELECT k, v, day FROM ({query}) q" if name == "by_day" else query
            assert rebuilt(con, name) == rows(con, query), name
    assert strategies["Incremental"] > strategies["Full"]


def test_rotation_and_compression_cost_only_the_new_lines(con, logs):
    log = logs[0]
    log.write("a,1\nb,2\n")
    con.execute("CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS s FROM logs")
    for total, rotate in enumerate([log.rotate, log.copytruncate, log.compress], 4):
        log.write(f"{total},1\n")
        rotate()
        assert strategy(con, "total") == "Incremental rebuild, which reads 4 bytes"
        assert rebuilt(con, "total") == {(total,): 1}


@pytest.mark.parametrize("view", ["grouped", "by_day PARTITIONED ON (day)"])
def test_only_a_changed_partition_is_read_again(con, logs, view):
    for log in logs:
        log.write("a,1\na,2\n")
    con.execute(f"CREATE MATERIALIZED VIEW {view} AS {VIEWS[view]}")
    logs[1].overwrite()
    assert strategy(con, view.split()[0]) == "Incremental rebuild, which reads 8 bytes"


def test_an_edit_in_the_middle_of_a_growing_log_is_found(con, logs):
    logs[0].write("a,1\n" * 5000)
    con.execute("CREATE MATERIALIZED VIEW big AS SELECT v FROM logs WHERE v > 1")
    with logs[0].path.open("r+") as file:
        file.seek(10_000)
        file.write("a,9")
    logs[0].write("a,2\n")
    assert strategy(con, "big").endswith("app.log was changed other than by adding records")
    assert rebuilt(con, "big") == {(9,): 1, (2,): 1}


def test_a_small_table_may_be_joined_above_the_aggregate(con, logs):
    query = "SELECT name, n FROM names JOIN (SELECT k, count(*) n FROM logs GROUP BY k) g USING (k)"
    logs[0].write("a,1\nb,1\n" * 1000)
    con.execute(f"CREATE MATERIALIZED VIEW named AS {query}")
    logs[0].write("a,2\n")
    con.execute("INSERT OVERWRITE TABLE names VALUES ('a', 'al')")
    assert strategy(con, "named").startswith("Incremental")
    assert rebuilt(con, "named") == {("al", 1001): 1}


def test_a_record_may_gain_lines(con, tmp_path):
    log = Log(tmp_path / "java")
    log.write("2026-01-01 10:00:00,000 ERROR [main] com.shop.App - failed\n" * 3)
    con.execute(f"CREATE EXTERNAL TABLE app STORED AS LOG LOCATION '{log.folder}'")
    con.execute("CREATE MATERIALIZED VIEW copied DISABLE REWRITE AS SELECT * FROM app")
    for is_quiet in (False, True, False):
        log.write("\tat com.shop.App.main(App.java:1)\n")
        if is_quiet:
            os.utime(log.path, (1e9, 1e9))
        assert rebuilt(con, "copied") == rows(con, "SELECT * FROM app")


CRI = "2026-01-01T10:00:00.000000000Z stdout"
PARTS = {
    "(k STRING, v INT) STORED AS CSV": ["v;k\r\n1;a\r\n", '2;"b\n', 'c"\r\n3', "4;d\r\n"],
    "STORED AS LOG": [f"{CRI} F a\n", f"{CRI} P b\n", f"{CRI} F c\n", f"{CRI} F d\n"],
    "(a INT) STORED AS JSON": ['{"a": 1}\n', '{"a"', ": 2}\n", '{"a": 3}\n'],
}


@pytest.mark.parametrize(("definition", "parts"), PARTS.items())
def test_other_formats_are_read_on_from_their_last_record(con, tmp_path, definition, parts):
    log = Log(tmp_path / "other")
    log.write(parts[0])
    con.execute(f"CREATE EXTERNAL TABLE other {definition} LOCATION '{log.folder}'")
    con.execute("CREATE MATERIALIZED VIEW copied DISABLE REWRITE AS SELECT * FROM other")
    for part in parts[1:]:
        log.write(part)
        if part is parts[-1]:
            log.rotate()
            log.compress()
        assert strategy(con, "copied").startswith("Incremental")
        assert rebuilt(con, "copied") == rows(con, "SELECT * FROM other")


def test_a_backup_holds_the_history(con, logs, tmp_path):
    logs[0].write("a,1\n")
    con.execute(f"CREATE MATERIALIZED VIEW total {KEEPS} AS SELECT sum(v) AS s FROM logs")
    backup = ["backup", "--warehouse", tmp_path / "warehouse", tmp_path / "backup"]
    subprocess.run([Path(sys.executable).with_name("warre"), *backup], check=True)
    logs[0].path.write_text("b,2\n")
    with warre.connect(tmp_path / "backup") as restored:
        assert rebuilt(restored, "total") == {(3,): 1}


def test_frequent_rebuilds_leave_few_files(con, logs, tmp_path, monkeypatch):
    monkeypatch.setattr("warre.rebuild.old_files._MOST_SMALL_FILES", 2)
    con.execute("CREATE MATERIALIZED VIEW copied AS SELECT k, v FROM logs")
    for _ in range(6):
        logs[0].append()
        assert rebuilt(con, "copied") == rows(con, "SELECT k, v FROM logs")
    assert len(os.listdir(tmp_path / "warehouse" / "copied")) <= 3


def test_history_outlives_deleted_logs_until_a_full_rebuild(con, logs):
    log = logs[0]
    log.write("a,1\n")
    con.execute(f"CREATE MATERIALIZED VIEW total {KEEPS} AS SELECT sum(v) AS s FROM logs")
    log.rotate()
    log.delete()
    log.write("a,2\n")
    assert rebuilt(con, "total") == {(3,): 1}
    con.execute("RESET")
    assert rows(con, "SELECT sum(v) FROM logs") == {(2,): 1}
    con.execute("SET TIME ZONE 'Asia/Tokyo'")
    with pytest.raises(warre.Error, match="would drop what it has kept"):
        rebuilt(con, "total")
    con.execute("ALTER MATERIALIZED VIEW total REBUILD FULL")
    assert rows(con, "SELECT * FROM total") == {(2,): 1}


def test_a_rewritten_query_tells_of_the_bad_lines_in_its_view(con, logs):
    logs[0].write("a,many\n")
    con.execute("CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS s FROM logs")
    logs[0].write("a,1\n")
    rebuilt(con, "total")
    con.execute("RESET")
    with pytest.warns(warre.Warning, match="default.total, whose rebuilds met lines"):
        assert rows(con, "SELECT sum(v) FROM logs") == {(1,): 1}


def test_an_undone_rebuild_takes_its_progress_back(con, logs):
    con.execute("CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM logs")
    logs[0].write("a,1\n")
    rebuilt(con, "total")
    con.execute("RESTORE TABLE total")
    assert rebuilt(con, "total") == {(1,): 1}


KILLED_REBUILD = """
import itertools, os, signal, sys, warre
con, left = warre.connect(sys.argv[1]), itertools.count(int(sys.argv[2]), -1)
def step(event, _):
    if event in ("os.rename", "os.remove", "os.link") and not next(left):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(step)
con.execute("ALTER MATERIALIZED VIEW " + sys.argv[3] + " REBUILD")
"""


@pytest.mark.filterwarnings("ignore:.*stale")
@pytest.mark.parametrize("view", ["filtered", "grouped"])
def test_a_kill_neither_loses_nor_doubles_rows(con, logs, tmp_path, view, long):
    logs[0].write("a,1\nb,2")
    con.execute(f"CREATE MATERIALIZED VIEW {view} AS {VIEWS[view]}")
    for step in range(4) if long else range(2):
        before = rows(con, f"SELECT * FROM {view}")
        logs[0].write("\nc,4\nd,5")
        command = [sys.executable, "-c", KILLED_REBUILD, tmp_path / "warehouse", str(step), view]
        assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
        assert rows(con, f"SELECT * FROM {view}") in (before, rows(con, VIEWS[view]))
        assert strategy(con, view).startswith("Incremental")
        assert rebuilt(con, view) == rows(con, VIEWS[view])
