"""Scans with GROUP BY over 2 million requests, as CSV, JSON lines and tab-separated text."""

from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Query, quoted
from benchmarks.workloads.logs import COLUMNS, LINES
from warre.command.sample_log import PATTERN, write_sample_log

TYPES = {name: "INT" if name in ("status", "bytes") else "STRING" for name in COLUMNS}
TABLES = {
    "csv": ("STORED AS CSV", "read_csv", "auto_detect = false, header = true, quote = '\"'"),
    "json": ("STORED AS JSON", "read_json", "format = 'newline_delimited'"),
    "text": (
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'",
        "read_csv",
        r"auto_detect = false, header = false, sep = '\t', quote = ''",
    ),
}
QUESTIONS = {
    "status": "SELECT status, count(*), sum(bytes) FROM {} GROUP BY status",
    "paths": """SELECT path, count(*) AS hits FROM {} WHERE method = 'GET'
        GROUP BY path ORDER BY hits DESC, path LIMIT 20""",
}


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("records", partial(_write_files, bench.scaled(LINES)))
    columns = ", ".join(map(" ".join, TYPES.items()))
    queries = []
    for kind, (declaration, reader, options) in TABLES.items():
        table, path = f"requests_{kind}", folder / f"requests.{kind}"
        bench.warre.sql(
            f"CREATE EXTERNAL TABLE {table} ({columns}) {declaration} LOCATION ?", [str(path)]
        )
        bench.duckdb.sql(
            f"FROM {reader}({quoted(path)}, columns = {TYPES}, {options})"
        ).create_view(table)
        for name, question in QUESTIONS.items():
            queries.append(Query(f"{kind}_{name}", question.format(table), question.format(table)))
    return queries


def _write_files(lines: int, folder: Path) -> None:
    log = folder / "access.log"
    write_sample_log(log, lines)
    groups = pl.col("line").str.extract_groups(PATTERN).struct.rename_fields(COLUMNS)
    rows = pl.scan_lines(log).select(groups.struct.unnest())
    requests = rows.with_columns(pl.col("status", "bytes").cast(pl.Int32, strict=False)).collect()
    requests.write_csv(folder / "requests.csv")
    requests.write_ndjson(folder / "requests.json")
    requests.write_csv(
        folder / "requests.text", separator="\t", include_header=False, quote_style="never"
    )
    log.unlink()
