"""The `warre` command's peak memory, children included, on jobs far larger than its budget."""

import argparse
import gzip
import subprocess
import sysconfig
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Setup
from benchmarks.memory import SECONDS_BETWEEN_SAMPLES, resident_size
from benchmarks.tpc import add_tpc_tables
from benchmarks.workloads.tables import terasort
from benchmarks.workloads.text import logs
from warre.command.sample_log import write_sample_log

LOG_BYTES = 5 * 10**9
SORTED_ROWS = 50_000_000  # of 100 bytes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.budget", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "data", metavar="DIR")
    parser.add_argument("--queries", type=Path, metavar="DIR", help="adds TPC-H at factor 10")
    parser.add_argument("--scale", type=float, default=1, help="0.1 for a tenth of the data")
    parser.add_argument("--memory", default="1GB", metavar="SIZE", help="the budget")
    options = parser.parse_args()
    with Setup(options.data.absolute(), options.queries, options.scale).bench() as bench:
        command = [Path(sysconfig.get_path("scripts"), "warre"), "--silent"]
        command += ["--warehouse", bench.scratch / "warehouse"]
        command += ["--hiveconf", f"warre.memory={options.memory}"]
        for name, script in _jobs(bench).items():
            started = time.perf_counter()
            peak = _peak_of([*command, "-e", script])
            print(f"{name:<12}{time.perf_counter() - started:>8.1f} s{peak / 1e6:>8,.0f} MB")


def _jobs(bench: Bench) -> dict[str, str]:
    jobs = {}
    folder = bench.data_set("long-log", partial(_write_logs, bench))
    for table, name in (("plain_log", "access.log"), ("gzipped_log", "access.log.gz")):
        path = str(folder / name)
        bench.warre.sql(f"CREATE EXTERNAL TABLE {table} STORED AS LOG LOCATION ?", [path])
        jobs[table] = logs.TOP_PATHS.format(path="url", table=table)
    folder = bench.data_set("long-sort", partial(terasort.generate, bench.scaled(SORTED_ROWS)))
    bench.add_parquet_table(folder / "records.parquet")
    jobs["sort"] = f"CREATE TABLE ordered STORED AS PARQUET AS {terasort.SORT}"
    jobs["join"] = (
        "SELECT count(*), max(concat(a.payload, b.payload))"
        " FROM records a JOIN records b ON a.key = b.key"
    )
    if bench.setup.query_root:
        add_tpc_tables(bench, "tpch", 10)
        jobs["tpch10"] = "\n;".join(bench.query_texts("tpch").values())
    return jobs


def _write_logs(bench: Bench, folder: Path) -> None:
    """Both repeat one sample, which is compressed once."""
    write_sample_log(sample := bench.scratch / "sample.log", bench.scaled(logs.LINES))
    text = sample.read_bytes()
    repeats = -(-bench.scaled(LOG_BYTES) // len(text))
    for name, data in (("access.log", text), ("access.log.gz", gzip.compress(text, 1))):
        with (folder / name).open("wb") as file:
            file.writelines([data] * repeats)


def _peak_of(command: list[str | Path]) -> int:
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_size(process))
            time.sleep(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        raise SystemExit(process.returncode)
    return peak


if __name__ == "__main__":
    main()
