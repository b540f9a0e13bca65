"""TPC-H with the column cache on, beside DuckDB on the Parquet files and on its own tables."""

from dataclasses import replace

import duckdb

from benchmarks.bench import Bench, Contender, Query
from benchmarks.tpc import prepare_tpc


def prepare(bench: Bench) -> list[Query]:
    queries = prepare_tpc(bench, "tpch", 1)
    bench.warre.sql("SET warre.cache=on")
    loaded = bench.cleanup.enter_context(duckdb.connect(bench.scratch / "loaded.duckdb"))
    for (table,) in bench.duckdb.sql("SHOW TABLES").fetchall():
        loaded.from_arrow(bench.duckdb.table(table).to_arrow_reader()).create(table)
    loaded.execute("CHECKPOINT")

    def on_own_tables(text: str) -> Contender:
        return Contender("on its own tables", lambda: loaded.sql(text).to_arrow_table())

    return [replace(query, others=(on_own_tables(query.warre),)) for query in queries]
