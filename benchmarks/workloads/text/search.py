"""The last 15 minutes and one request in 1 GB of JSON logs, on a warm cache.

The peer has no such cache, and reads the text.
"""

import hashlib
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Query, quoted

LINES = 5_000_000
_LINES_AT_ONCE = 500_000
_START, _STEP = datetime(2025, 3, 1), timedelta(milliseconds=50)
_TYPES = {"ts": "TIMESTAMP", "request_id": "STRING", "status": "INT", "message": "STRING"}


def prepare(bench: Bench) -> list[Query]:
    count = bench.scaled(LINES)
    path = bench.data_set("search", partial(_write_log, count)) / "service.json"
    declared = ", ".join(map(" ".join, _TYPES.items()))
    bench.warre.sql("SET warre.cache=on")
    bench.warre.sql(
        f"CREATE EXTERNAL TABLE service ({declared}) STORED AS JSON LOCATION ?", [str(path)]
    )
    bench.duckdb.sql(
        f"FROM read_json({quoted(path)}, columns = {_TYPES}, format = 'newline_delimited')"
    ).create_view("service")
    lately = _START + count * _STEP - timedelta(minutes=15)
    one, other = _id_of(count // 2), _id_of(count // 3)
    select = "SELECT request_id, status FROM service WHERE"
    texts = {
        "recent": f"SELECT status, count(*) FROM service WHERE ts > '{lately}' GROUP BY status",
        "equal": f"{select} request_id = '{one}'",
        "in": f"{select} request_id IN ('{one}', '{other}')",
        "like": f"{select} message LIKE '%{one}%'",
    }
    return [Query(name, bench.in_warre(text, before=(text,)), text) for name, text in texts.items()]


def _id_of(number: int) -> str:
    return hashlib.md5(str(number).encode()).hexdigest()


def _write_log(count: int, into: Path) -> None:
    n = pl.col("n")
    with (into / "service.json").open("wb") as log:
        for start in range(0, count, _LINES_AT_ONCE):
            numbers = range(start, min(start + _LINES_AT_ONCE, count))
            pl.DataFrame({"n": numbers, "id": list(map(_id_of, numbers))}).select(
                ts=(_START + n * _STEP).dt.strftime("%F %T%.3f"),
                request_id="id",
                status=200 + n % 5,
                message=pl.format("GET /api/v2/cart/{} took {} ms for {}", n % 5000, n % 97, "id"),
            ).write_ndjson(log)
