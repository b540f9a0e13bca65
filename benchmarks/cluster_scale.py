"""What the client needs for jobs that are far larger than any cluster at hand.

    python -m benchmarks.cluster_scale [--workers 1000] [--terabytes 100] [JOB...]

The splits, the plans, the shuffle indexes and the requests are the real ones. The tables' files
and what tasks report are made up. `dispatch` instead runs two rounds of tasks through the real
job and dispatcher, with no Dask behind them. Each job has a process of its own.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import pickle
import resource
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.simulated_cluster import ROW_SIZE, Data, MadeUpOutputs, SimulatedConnection
from warre.catalog.model import Partition
from warre.core.context import Cancellation
from warre.core.settings import Settings
from warre.exec.cluster.backend import OnCluster
from warre.exec.cluster.connection import Machine
from warre.exec.cluster.scratch import Scratch
from warre.exec.cluster.serialization import StageTemplate, TaskRequest
from warre.exec.cluster.shuffle_index import ShuffleIndex, StoredShare
from warre.exec.job import Job
from warre.exec.planner.stage_planner import StagePlanner
from warre.exec.resources import Resources
from warre.exec.stages import Stage, StageOutput
from warre.query.planning import analyze_query
from warre.session import Session
from warre.sql.optimizer.pipeline import Preparation
from warre.sql.parser.syntax import parse_query
from warre.sql.plan.nodes import Plan
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.source import TableSource, ValueCounts
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import PartitionFiles, TableFiles

WORKER = Machine(threads=8, memory=32 << 30)
JOBS = {
    "few_groups": ("SELECT status, count(*) FROM hits GROUP BY status", Data(kept=1e-5)),
    "many_groups": ("SELECT id, max(line) FROM hits GROUP BY id", Data()),
    "skewed_join": (
        "SELECT h.line, u.line FROM hits h JOIN users u ON h.id = u.id",
        Data(hot_table="hits", hot=0.01),
    ),
}
_FILE_SIZE = 250 * 10**6
_USERS_SHARE = 0.01  # of the size of `hits`
_TASKS_SAMPLED = 100


@dataclass(frozen=True)
class StageCost:
    """`sent` and `reply` are bytes. From `size` on, each is the most for one task."""

    tasks: int
    partitions: int
    size: int
    reads: int
    sent: int
    reply: int


class _MadeUpSnapshot(FileSnapshot):
    def estimate_rows(self):
        return self.size // ROW_SIZE

    def estimate_range(self, column):
        return None

    def estimate_counts(self, column):
        return ValueCounts(50 if column.name == "status" else self.estimate_rows(), 0)


@dataclass(frozen=True)
class _MadeUpTables(TableSource):
    size: float
    threads: int

    def snapshots(self, requests):
        return [self._snapshot(request.table) for request in requests]

    def _snapshot(self, table):
        size = self.size * (_USERS_SHARE if table.name.table == "users" else 1)
        file_size = min(_FILE_SIZE, int(size / self.threads / 2))  # a larger one would be opened
        files = tuple(
            ObjectFile(f"{table.location}/part-{at:08}", file_size, (0, 0), 0)
            for at in range(int(size // file_size))
        )
        whole = Partition((), table.location, table.format, table.columns)
        return _MadeUpSnapshot(TableFiles(table, (PartitionFiles(whole, files),), 1))


def simulate(job: str, workers: int, size: float) -> tuple[list[StageCost], int]:
    """The cost of each stage, and the count of the files that the client wrote."""
    query, data = JOBS[job]
    outputs, costs, kept = MadeUpOutputs(data), [], []
    threads, thread_memory = workers * WORKER.threads, WORKER.memory // 2 // WORKER.threads
    resources = Resources.of(Settings()).on_cluster(lambda: threads, thread_memory)
    with (
        _planned(query, _MadeUpTables(size, threads)) as (_, plan, root),
        Scratch.made_in(root) as folder,
    ):

        def run(stage: Stage) -> StageOutput:
            files = (outputs.of(stage, at) for at in range(len(stage.inputs)))
            partitions = ShuffleIndex(stage.partition_count, files, folder, print).partitions()
            kept.append(stage)  # as a job does, to make lost files again
            reply = len(pickle.dumps(outputs.of(stage, 0)))
            costs.append(replace(_cost(stage, folder, resources), reply=reply))
            return StageOutput(stage.id, partitions, sum(each.size for each in partitions))

        last = StagePlanner(plan, resources, run, Cancellation()).last_stage()
        costs.append(_cost(last, folder, resources))
        return costs, len(os.listdir(folder.folder))


def dispatch(workers: int) -> SimulatedConnection:
    tasks = 2 * workers * WORKER.threads
    connection = SimulatedConnection(workers, WORKER, tasks)
    settings = Settings({"warre.split.size": str(_FILE_SIZE), "warre.cluster.speculation": "off"})
    tables = _MadeUpTables(tasks * _FILE_SIZE, connection.threads())
    with _planned("SELECT line FROM hits", tables) as (session, plan, root):
        shared = Cancellation(), session.user_code.workers
        cluster = OnCluster(connection, settings, root, *shared)
        assert not list(Job(cluster.resources, Path(root), *shared, cluster).run(plan))
    return connection


@contextmanager
def _planned(query: str, tables: TableSource) -> Iterator[tuple[Session, Plan, str]]:
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Session(Path(root, "tables"), Settings(), print)) as session,
    ):
        for name in ("hits", "users"):
            columns = "id BIGINT, status INT, line STRING"
            session.execute(f"CREATE TABLE {name} ({columns}) STORED AS TEXTFILE")
        plan = analyze_query(parse_query(query), session.engine).plan
        yield session, Preparation(plan, optimize=True).bound_to(tables), root


def _cost(stage: Stage, folder: Scratch, resources: Resources) -> StageCost:
    template, tasks = StageTemplate(stage.fragment, stage.partitioner, {}), len(stage.inputs)
    packed, sent, reads = template.packed(folder, print), 0, 0
    for number in range(0, tasks, -(-tasks // _TASKS_SAMPLED)):
        task = stage.task(number)
        request = TaskRequest(
            packed,
            number,
            "",
            template.inputs_of(task),
            folder,
            resources.task_memory,
            None,
            {},
            "",
            1,
        )
        shares = [each for each in task.inputs.values() if isinstance(each, StoredShare)]
        sent = max(sent, len(pickle.dumps(request)))
        reads = max(reads, sum(share.block_count for share in shares))
    size = max(sum(each.size for each in inputs.values()) for inputs in stage.inputs)
    return StageCost(tasks, stage.partition_count, size, reads, sent, reply=0)


def _report(job: str, workers: int, size: float) -> None:
    began = time.process_time()
    if job == "dispatch":
        seen = dispatch(workers)
        lines = [f"{seen.most_in_flight:,} tasks in flight, {seen.most_client_threads} threads"]
    else:
        costs, pages = simulate(job, workers, size)
        lines = [
            f"{cost.tasks:9,} tasks -> {cost.partitions:7,} partitions; a task has at most "
            f"{cost.size / 1e6:,.0f} MB in {cost.reads:,} blocks, is sent {cost.sent:,} bytes "
            f"and replies {cost.reply:,}"
            for cost in costs
        ]
        lines.append(f"{sum(cost.tasks for cost in costs):,} shuffle files, {pages} pages")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    heading = f"{job}: {time.process_time() - began:.1f} s of CPU, {peak / 1e6:,.0f} MB at the peak"
    print(heading, *lines, sep="\n  ", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    every = [*JOBS, "dispatch"]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--terabytes", type=float, default=100)
    parser.add_argument("jobs", nargs="*", metavar="JOB", default=every, help=", ".join(every))
    options = parser.parse_args(arguments)
    if unknown := set(options.jobs).difference(every):
        parser.error(f"no job is named {min(unknown)}; choose from {', '.join(every)}")
    for job in options.jobs:
        facts = job, options.workers, options.terabytes * 1e12
        process = multiprocessing.get_context("spawn").Process(target=_report, args=facts)
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
