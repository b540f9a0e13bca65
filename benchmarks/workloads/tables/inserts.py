"""An INSERT of 10 million rows, in no order, into 1,000 dynamic partitions."""

from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from benchmarks.bench import Bench, Query

ROWS = 10_000_000
PARTITIONS = 1_000
SALES = "SELECT id, customer, amount, note, shop FROM sales"


def prepare(bench: Bench) -> list[Query]:
    generate = partial(_generate, bench.scaled(ROWS), bench.scaled(PARTITIONS))
    bench.add_parquet_table(bench.data_set("inserts", generate) / "sales.parquet")
    ours = bench.insert_by_warre(
        "by_shop",
        """(id BIGINT, customer INT, amount DOUBLE, note STRING)
        PARTITIONED BY (shop INT) STORED AS PARQUET""",
        f"INSERT INTO by_shop PARTITION (shop) {SALES}",
    )
    theirs = bench.copy_by_duckdb(SALES, options=", PARTITION_BY (shop)")
    return [Query("dynamic", ours, theirs, _summary)]


def _generate(rows: int, partitions: int, folder: Path) -> None:
    duckdb.sql(f"""
        SELECT
            id,
            (hash(id, 1) % 1000000)::INT AS customer,
            hash(id, 2) % 100000 / 100 AS amount,
            'order ' || hash(id, 3) % 100000 AS note,
            (hash(id) % {partitions})::INT AS shop
        FROM range({rows}) AS ids(id)
    """).write_parquet(str(folder / "sales.parquet"))


def _summary(folder: Path) -> pa.Table:
    rows = duckdb.read_parquet(str(folder / "*/*"), hive_partitioning=True)
    return rows.aggregate("shop, count(*), sum(hash(id, customer, amount, note))").to_arrow_table()
