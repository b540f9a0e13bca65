"""One row by its key from 100 million, with another key in each run. DuckDB has the same files."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from benchmarks.bench import Bench, Contender, Query, quoted

ROWS = 100_000_000
COLUMNS = "id BIGINT, name STRING, kind INT, amount DOUBLE"
SHUFFLED = "n * 2654435761 % {rows}"  # a prime, so each key comes once
TABLES = {
    "ascending": (f"({COLUMNS})", "n"),
    "primary_key": (f"({COLUMNS}, PRIMARY KEY (id) DISABLE NOVALIDATE)", SHUFFLED),
    "buckets": (f"({COLUMNS}) CLUSTERED BY (id) SORTED BY (id) INTO 32 BUCKETS", SHUFFLED),
}


def prepare(bench: Bench) -> list[Query]:
    rows = bench.scaled(ROWS)
    bench.add_parquet_table(bench.data_set("numbers", partial(_generate, rows)) / "numbers.parquet")
    return [_lookup(bench, table, rows) for table in TABLES]


def _lookup(bench: Bench, table: str, rows: int) -> Query:
    definition, key = TABLES[table]
    folder = bench.scratch / "warehouse" / table

    def fill() -> None:
        if not folder.exists():
            bench.warre.sql(f"CREATE TABLE {table} {definition}")
            bench.warre.sql(
                f"""INSERT INTO {table}
                SELECT {key.format(rows=rows)}, concat('user', n), n % 1000, n / 4 FROM numbers"""
            )

    def by_random_keys(
        contender: Callable[[str], Contender], source: str
    ) -> Callable[[], pa.Table]:
        keys = random.Random(table)
        return lambda: contender(f"SELECT * FROM {source} WHERE id = {keys.randrange(rows)}").run()

    ours = Contender("Warre", by_random_keys(bench.in_warre, table), fill)
    peer = Contender("DuckDB", by_random_keys(bench.in_duckdb, quoted(folder / "*.parquet")), fill)
    return Query(table, ours, peer, weighs_memory=False)


def _generate(rows: int, folder: Path) -> None:
    numbers = duckdb.sql(f"SELECT range AS n FROM range({rows})")
    numbers.write_parquet(str(folder / "numbers.parquet"), compression="zstd")
