"""A Delta table of 10 million rows in 50 commits, beside Warre on the same files as Parquet."""

import sysconfig
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Contender, Query, quoted
from benchmarks.workloads.deployments.startup import output_of

ROWS = 10_000_000
COMMITS = 50
TOTALS = "SELECT kind, count(*), sum(amount) FROM {} GROUP BY kind ORDER BY kind"
QUERIES = {
    "totals": TOTALS,
    "one_range": "SELECT sum(amount) FROM {} WHERE id BETWEEN 1000 AND 90000",
}


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("delta", partial(_generate, bench.scaled(ROWS) // COMMITS))
    delta, plain = quoted(folder / "table"), quoted(folder / "plain")
    bench.warre.sql(f"CREATE EXTERNAL TABLE delta STORED BY DELTA LOCATION {delta}")
    bench.warre.sql(f"CREATE EXTERNAL TABLE plain STORED AS PARQUET LOCATION {plain}")
    queries = [
        Query(name, text.format("delta"), bench.in_warre(text.format("plain"), "on Parquet"))
        for name, text in QUERIES.items()
    ]
    command = Path(sysconfig.get_path("scripts"), "warre"), "--warehouse", bench.scratch / "w", "-S"
    ours, peer = (partial(output_of, *command, "-e", TOTALS.format(at)) for at in (delta, plain))
    return [*queries, Query("command", Contender("Warre", ours), Contender("on Parquet", peer))]


def _generate(rows_a_commit: int, folder: Path) -> None:
    from deltalake import write_deltalake

    for commit in range(COMMITS):
        ids = pl.int_range(commit * rows_a_commit, (commit + 1) * rows_a_commit, eager=True)
        rows = pl.DataFrame({"id": ids, "kind": ids % 10, "amount": ids * 7919 % 10_007})
        write_deltalake(folder / "table", rows.to_arrow(), mode="append")
    (folder / "plain").mkdir()
    for path in (folder / "table").glob("*.parquet"):
        (folder / "plain" / path.name).hardlink_to(path)
