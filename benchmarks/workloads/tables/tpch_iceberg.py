"""TPC-H over Iceberg tables, beside Warre itself on the plain Parquet files."""

from dataclasses import replace

import warre
from benchmarks.bench import Bench, Query
from benchmarks.tpc import add_tpc_tables


def prepare(bench: Bench) -> list[Query]:
    texts = bench.query_texts("tpch")
    settings = {"warre.cache": "off", **bench.setup.settings}
    connection = warre.connect(bench.scratch / "warehouse", settings)
    lake = replace(bench, warre=bench.cleanup.enter_context(connection))
    tables = add_tpc_tables(bench, "tpch", 1)
    connection.sql("CREATE DATABASE lake")
    connection.sql("USE lake")
    for name in (path.stem for path in tables):
        connection.sql(f"CREATE TABLE `{name}` STORED BY ICEBERG AS FROM default.`{name}` SELECT *")
    return [
        Query(stem, lake.in_warre(text), bench.in_warre(text, "on Parquet"), weighs_memory=False)
        for stem, text in texts.items()
    ]
