"""Two one-core workers beside one, and beside the local engine: a log scan, and all TPC-H at 10.

`tasks` does next to no work in 200 tasks on one worker, and `files` is the same with a shuffle file
from each, so they show what a task and a file cost. `files_s3` needs `minio` on the PATH.
"""

import shutil
from collections.abc import Mapping
from contextlib import closing
from functools import partial

import psutil
import pyarrow as pa

from benchmarks.bench import Bench, Contender, Query
from benchmarks.loopback_cluster import LoopbackCluster
from benchmarks.loopback_minio import minio_bucket
from benchmarks.tpc import add_tpc_tables
from benchmarks.workloads.text import logs

TASKS = 200
NO_ROWS = {"none": "SELECT n FROM tiny WHERE n < 0"}
A_ROW_FROM_EACH = {"sum": "SELECT sum(n) FROM tiny"}


def prepare(bench: Bench) -> list[Query]:
    jobs = {"log": {"by_status": logs.BY_STATUS}}
    logs.prepare(bench)
    if bench.setup.query_root:
        jobs["tpch"] = bench.query_texts("tpch")
        add_tpc_tables(bench, "tpch", 10)
    _add_tiny_table(bench)
    small_jobs = [("tasks", NO_ROWS, "none"), ("files", A_ROW_FROM_EACH, "none")]
    if shutil.which("minio"):
        bucket = bench.cleanup.enter_context(minio_bucket(bench.scratch / "minio"))
        small_jobs.append(("files_s3", A_ROW_FROM_EACH, bucket))
    two, one = (_start(bench, workers) for workers in (2, 1))
    on, query = partial(_contender, bench), partial(Query, weighs_memory=False)
    queries = [
        query(f"{name}_{suffix}", on(texts, two), on(texts, address, peer))
        for name, texts in jobs.items()
        for suffix, address, peer in (("one", one, "one worker"), ("local", "none", "local engine"))
    ]
    small = partial(on, split="8")
    return queries + [
        query(name, small(texts, one, scratch=scratch), small(texts, "none", "local engine"))
        for name, texts, scratch in small_jobs
    ]


def _contender(
    bench: Bench,
    texts: Mapping[str, str],
    address: str,
    name: str = "Warre",
    split: str = "auto",
    scratch: str = "none",
) -> Contender:
    """Runs the queries in turn. Each has columns of its own in the answer."""

    def reset() -> None:
        for key, value in {"cluster": address, "split.size": split, "scratch": scratch}.items():
            bench.warre.sql(f"SET warre.{key}={value}")

    def answer(query: str) -> pa.Table:
        rows = bench.warre.sql(texts[query]).to_arrow()
        return rows.rename_columns([f"{query}.{at}" for at in range(rows.num_columns)])

    return Contender(
        name, lambda: pa.concat_tables(map(answer, texts), promote_options="default"), reset
    )


def _start(bench: Bench, workers: int) -> str:
    """Two workers have between them the memory of the local engine, and a core each."""
    memory = str(psutil.virtual_memory().total // 2)
    cluster = LoopbackCluster(bench.scratch / f"cluster-{workers}", workers, memory)
    bench.cleanup.enter_context(closing(cluster))
    bench.cleanup.callback(bench.warre.close)
    cluster.pin_workers()
    return cluster.address


def _add_tiny_table(bench: Bench) -> None:
    (folder := bench.scratch / "tiny").mkdir()
    for number in range(TASKS):
        (folder / f"{number}.txt").write_text(f"{number:07}\n")
    bench.warre.sql("CREATE EXTERNAL TABLE tiny (n INT) LOCATION ?", [str(folder)])
