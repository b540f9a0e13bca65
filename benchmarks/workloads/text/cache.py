"""The scans of logs with the cache on: as they fill it, and after another query has filled it."""

from benchmarks.bench import Bench, Query
from benchmarks.workloads.text import logs

EARLIER = {
    "by_status": "SELECT max(bytes) FROM log WHERE status = '404'",
    "top_paths": "SELECT method, max(path) FROM log GROUP BY method",
    "log_by_status": "SELECT max(bytes) FROM access WHERE status = 404",
    "log_top_paths": "SELECT method, max(url) FROM access GROUP BY method",
}


def prepare(bench: Bench) -> list[Query]:
    scans = logs.prepare(bench)
    bench.warre.sql("SET warre.cache=on")
    emptied = (*_made_anew(bench, "log"), *_made_anew(bench, "access"))

    def after(statements: tuple[str, ...], scan: Query, suffix: str) -> Query:
        return Query(scan.name + suffix, bench.in_warre(scan.warre, before=statements), scan.peer)

    return [
        *(after(emptied, scan, "_fill") for scan in scans),
        *(after((EARLIER[scan.name],), scan, "_later") for scan in scans),
    ]


def _made_anew(bench: Bench, table: str) -> tuple[str, str]:
    definition = bench.warre.sql(f"SHOW CREATE TABLE {table}").fetchall()
    return f"DROP TABLE {table}", "\n".join(line for (line,) in definition)
