"""Scans with GROUP BY over 2 million lines of an access log, by regex and STORED AS LOG."""

from benchmarks.bench import Bench, Query
from warre.command.sample_log import PATTERN, write_sample_log

LINES = 2_000_000
COLUMNS = ["host", "login", "logged", "method", "path", "status", "bytes", "referrer", "agent"]
BY_STATUS = "SELECT status, count(*), sum(CAST(bytes AS BIGINT)) FROM log GROUP BY status"
TOP_PATHS = """SELECT {path}, count(*) AS hits FROM {table} WHERE method = 'GET'
    GROUP BY {path} ORDER BY hits DESC, {path} LIMIT 20"""
# With WHERE, DuckDB would match each line twice.
DUCKDB_TOP_PATHS = """SELECT path, count(*) FILTER (method = 'GET') AS hits FROM log
    GROUP BY path ORDER BY hits DESC, path LIMIT 20"""
QUERIES = [
    Query("by_status", BY_STATUS, BY_STATUS),
    Query("top_paths", TOP_PATHS.format(path="path", table="log"), DUCKDB_TOP_PATHS),
    Query(
        "log_by_status",
        warre="SELECT status, count(*), sum(bytes) FROM access GROUP BY status",
        peer="SELECT status::INT, count(*), sum(bytes::BIGINT) FROM log GROUP BY status",
    ),
    Query("log_top_paths", TOP_PATHS.format(path="url", table="access"), DUCKDB_TOP_PATHS),
]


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
    lines = bench.duckdb.read_csv(
        str(folder / "access.log"),
        columns={"line": "VARCHAR"},
        sep="\x01",
        quotechar="",
        header=False,
        auto_detect=False,
    )
    # One match for all the groups is DuckDB's fastest way.
    lines.select(f"unnest(regexp_extract(line, '^{PATTERN}$', {COLUMNS}))").create_view("log")
    return QUERIES
