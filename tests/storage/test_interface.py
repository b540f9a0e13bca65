"""A table that is no folder of files is planned and run through the table interface alone."""

from dataclasses import dataclass

import polars as pl
import pytest

from warre.core.settings import Settings
from warre.exec.job import Job
from warre.exec.resources import Resources
from warre.query.planning import analyze_query
from warre.sql.optimizer.pipeline import Preparation
from warre.sql.parser.syntax import parse_query
from warre.storage.formats.registry import TEXT
from warre.storage.interface.source import Snapshot, Split, TableSource

DAYS = {("mon",): [1, 2], ("tue",): [3], ("wed",): [4, 5, 6]}


@dataclass
class DaySplit(Split):
    day: tuple
    size, format, paths = 1, TEXT, ()

    def read(self, request, context):
        rows = pl.LazyFrame({"n": DAYS[self.day]}).with_columns(day=pl.lit(self.day[0]))
        return rows.select(pl.col(c.name).alias(name) for name, c in request.columns.items())


class DaySnapshot(Snapshot):
    table, size, paths = None, 1, ()

    def __init__(self, table, days):
        self.table, self.days = table, days

    def fingerprint(self):
        return tuple(self.days)

    def describe(self):
        return f"{len(self.days)} days"

    def estimate_rows(self):
        return len(self.days)

    def in_partitions(self, partition_filter):
        return DaySnapshot(self.table, partition_filter(self.days))

    def to_rewrite(self, uris):
        raise NotImplementedError

    def splits(self, request, sizing):
        return [DaySplit(day) for day in self.days]


class DaySource(TableSource):
    def __init__(self):
        self.calls = []

    def snapshots(self, requests):
        found = [DaySnapshot(r.table, (r.partition_filter or list)([*DAYS])) for r in requests]
        self.calls.append([[day for (day,) in snapshot.days] for snapshot in found])
        return found


@pytest.fixture
def source():
    return DaySource()


@pytest.fixture
def run(session, source, tmp_path):
    session.execute("CREATE TABLE t (n BIGINT) PARTITIONED BY (day STRING)")

    def run(plan, optimize=True):
        if isinstance(plan, str):
            plan = analyze_query(parse_query(plan), session.engine).plan
        job = Job(
            Resources.of(Settings()),
            tmp_path,
            session.activity.cancellation,
            session.user_code.workers,
        )
        frames = list(job.run(Preparation(plan, optimize=optimize).bound_to(source)))
        return [row for frame in frames for row in frame.rows()], job

    return run


@pytest.mark.parametrize("optimize", [True, False])
def test_a_query_reads_any_source(run, optimize):
    query = "SELECT day, sum(n) FROM t WHERE day <> 'tue' AND n > 1 GROUP BY day ORDER BY day"
    assert run(query, optimize)[0] == [("mon", 2), ("wed", 15)]


def test_all_scans_are_bound_in_one_call_with_their_own_filters(run, source):
    rows, _ = run("SELECT n FROM t WHERE day = 'tue' UNION ALL SELECT n FROM t WHERE day < 'tue'")
    assert sorted(rows) == [(1,), (2,), (3,)]
    assert source.calls == [[["tue"], ["mon"]]]


def test_a_query_of_no_table_asks_for_no_snapshot(run, source):
    assert run("SELECT 1")[0] == [(1,)]
    assert source.calls == []
