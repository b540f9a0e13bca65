"""One day of a table of 10,000 daily partitions: beside DuckDB, and beside a table of 100."""

from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Query, quoted

DAYS = 10_000
FEW_DAYS = 100
ROWS_A_DAY = 1_000
FIRST_DAY = date(2000, 1, 1)
ONE_DAY = f"SELECT kind, count(*), sum(amount) FROM {{}} WHERE dt = '{FIRST_DAY}' GROUP BY kind"


def prepare(bench: Bench) -> list[Query]:
    for table, days in (("many_days", DAYS), ("few_days", FEW_DAYS)):
        folder = bench.data_set(table, partial(_generate, bench.scaled(days)))
        bench.warre.sql(
            f"""CREATE EXTERNAL TABLE {table} (kind INT, amount BIGINT)
            PARTITIONED BY (dt STRING) STORED AS PARQUET LOCATION ?""",
            [str(folder)],
        )
        if days == DAYS:
            files = f"read_parquet({quoted(folder / '*/*.parquet')}, hive_partitioning = true)"
    ours, few = ONE_DAY.format("many_days"), ONE_DAY.format("few_days")
    return [
        Query("one_day", ours, ONE_DAY.format(files)),
        Query("many_or_few", ours, bench.in_warre(few, "a hundredth of the partitions")),
    ]


def _generate(days: int, folder: Path) -> None:
    numbers = pl.int_range(ROWS_A_DAY, eager=True)
    for day in range(days):
        rows = pl.DataFrame({"kind": numbers.cast(pl.Int32) % 10, "amount": numbers + day})
        rows.write_parquet(folder / f"dt={FIRST_DAY + timedelta(day)}/rows.parquet", mkdir=True)
