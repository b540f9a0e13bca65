"""Python functions over 2 million rows: beside the same ones in DuckDB, and beside one worker."""

import zlib
from functools import partial
from pathlib import Path

import duckdb

import warre
from benchmarks.bench import Bench, Contender, Query

ROWS = 2_000_000
DISTINCT_AGENTS = 1_000


def doubled(n: int) -> int:
    return n * 2 + 1


def section(path: str) -> str:
    return path.split("/")[1].upper()


def checksum(text: str) -> int:
    total = 0
    for byte in text.encode():
        total = (total * 31 + byte) % 65_521
    return total ^ zlib.crc32(text.encode())


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("functions", partial(_generate, bench.scaled(ROWS)))
    bench.add_parquet_table(folder / "visits.parquet")
    for function in (doubled, section, checksum):
        bench.warre.create_function(function.__name__, function)
        bench.duckdb.create_function(function.__name__, function)
    bench.warre.create_function("pure_checksum", checksum, pure=True)
    bench.duckdb.create_function("pure_checksum", checksum, side_effects=False)
    texts = {
        "cheap": "SELECT sum(doubled(id)) FROM visits",
        "text": "SELECT section(path), count(*) FROM visits GROUP BY section(path)",
        "costly": "SELECT sum(checksum(path)) FROM visits",
        "pure": "SELECT sum(pure_checksum(agent)) FROM visits",
    }
    alone = Contender("1 worker", lambda: _with_one_worker(bench.warre, texts["costly"]))
    queries = [Query(name, text, text) for name, text in texts.items()]
    return [*queries, Query("all_workers", texts["costly"], alone)]


def _with_one_worker(connection: warre.Connection, query: str):
    [(setting,)] = connection.sql("SET warre.workers").fetchall()
    connection.sql("SET warre.workers=1")
    try:
        return connection.sql(query).to_arrow()
    finally:
        connection.sql(f"SET {setting}")


def _generate(rows: int, folder: Path) -> None:
    duckdb.sql(f"""
        SELECT
            id,
            format('/section{{}}/page/{{}}.html', hash(id) % 20, id) AS path,
            format('Browser/{{}} (X11)', hash(id) % {DISTINCT_AGENTS}) AS agent
        FROM range({rows}) AS ids(id)
    """).write_parquet(str(folder / "visits.parquet"))
