"""A total sort of 10 million rows, each a 10-byte key and 90 more bytes, into Parquet."""

from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from benchmarks.bench import Bench, Query

ROWS = 10_000_000
SORT = "SELECT key, payload FROM records ORDER BY key"


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("terasort", partial(generate, bench.scaled(ROWS)))
    bench.add_parquet_table(folder / "records.parquet")
    ours = bench.insert_by_warre(
        "ordered", "(key STRING, payload STRING) STORED AS PARQUET", f"INSERT INTO ordered {SORT}"
    )
    return [Query("sort", ours, bench.copy_by_duckdb(SORT, "ordered.parquet"), _summary)]


def generate(rows: int, folder: Path) -> None:
    duckdb.sql(f"""
        SELECT
            left(to_base64(unhex(md5(id::VARCHAR))), 10) AS key,
            sha256(id::VARCHAR) || lpad(id::VARCHAR, 26, '0') AS payload
        FROM range({rows}) AS ids(id)
    """).write_parquet(str(folder / "records.parquet"))


def _summary(folder: Path) -> pa.Table:
    """Files count in order of name."""
    files = sorted(map(str, folder.iterdir()))
    return duckdb.sql(
        """SELECT count(*), sum(digest), count(*) FILTER (key < previous) AS out_of_order
        FROM (SELECT key, hash(key, payload) AS digest, lag(key) OVER () AS previous
              FROM read_parquet(?))""",
        params=[files],
    ).to_arrow_table()
