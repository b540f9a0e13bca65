"""Scans with GROUP BY over 2 million lines of an access log, by regex and STORED AS LOG.

The peers read the log as CSV parted by spaces, which is many times faster than their regexes.
"""

from functools import partial

import polars as pl

from benchmarks.bench import Bench, Query, quoted
from benchmarks.other_engines import other_engines
from warre.command.sample_log import PATTERN, write_sample_log

LINES = 2_000_000
COLUMNS = ["host", "login", "logged", "method", "path", "status", "bytes", "referrer", "agent"]
BY_STATUS = """SELECT CAST(status AS INT), count(*), sum(CAST(bytes AS BIGINT)) FROM log
    GROUP BY status"""
TOP_PATHS = """SELECT {path}, count(*) AS hits FROM {table} WHERE method = 'GET'
    GROUP BY {path} ORDER BY hits DESC, {path} LIMIT 20"""

_SPACED = ["host", "ident", "login", "clock", "zone", "request", "status", "bytes", "ref", "agent"]
_TYPES = {name: "INT" if name in ("status", "bytes") else "TEXT" for name in _SPACED}
_PEER_BY_STATUS = "SELECT status, count(*) AS hits, sum(bytes) AS sent FROM {} GROUP BY status"
# Requests are counted before they are cut, so that few are.
_PEER_TOP_PATHS = """SELECT {path} AS path, sum(n) AS hits FROM (
        SELECT request, count(*) AS n FROM {table} WHERE request LIKE 'GET %' GROUP BY request
    ) AS requests GROUP BY path ORDER BY hits DESC, path LIMIT 20"""


def prepare(bench: Bench) -> list[Query]:
    count = bench.scaled(LINES)
    folder = bench.data_set("logs", lambda into: write_sample_log(into / "access.log", count))
    bench.warre.sql(
        f"""CREATE EXTERNAL TABLE log ({", ".join(f"{name} STRING" for name in COLUMNS)})
        ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
        WITH SERDEPROPERTIES ('input.regex' = ?) LOCATION ?""",
        [PATTERN, str(folder)],
    )
    bench.warre.sql("CREATE EXTERNAL TABLE access STORED AS LOG LOCATION ?", [str(folder)])
    path = folder / "access.log"
    bench.duckdb.sql(
        f"""FROM read_csv({quoted(path)}, columns = {_TYPES}, sep = ' ', quote = '"',
        header = false, auto_detect = false)"""
    ).create_view("log")
    structure = ", ".join(map(" ".join, _TYPES.items()))
    in_chdb = f"""(SELECT * FROM file({quoted(path)}, CSV, '{structure}')
        SETTINGS format_csv_delimiter = ' ',
        input_format_csv_allow_whitespace_or_tab_as_delimiter = 1)"""
    schema = {name: pl.Int64 if kind == "INT" else pl.String for name, kind in _TYPES.items()}
    scan = partial(pl.scan_csv, path, separator=" ", has_header=False, schema=schema)

    by_status = partial(
        Query,
        peer=_PEER_BY_STATUS.format("log"),
        others=other_engines(_PEER_BY_STATUS.format(in_chdb), _PEER_BY_STATUS.format("t"), scan),
    )
    second_word = "split_part(request, ' ', 2)"
    top_paths = partial(
        Query,
        peer=_PEER_TOP_PATHS.format(path=second_word, table="log"),
        others=other_engines(
            _PEER_TOP_PATHS.format(path="splitByChar(' ', request)[2]", table=in_chdb),
            _PEER_TOP_PATHS.format(path=second_word, table="t"),
            scan,
        ),
    )
    return [
        by_status("by_status", BY_STATUS),
        top_paths("top_paths", TOP_PATHS.format(path="path", table="log")),
        by_status("log_by_status", _PEER_BY_STATUS.format("access")),
        top_paths("log_top_paths", TOP_PATHS.format(path="url", table="access")),
    ]
