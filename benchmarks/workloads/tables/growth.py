"""Ten times the data: the TPC-H queries at scale factor 10, beside themselves at 1."""

from benchmarks.bench import Bench, Query
from benchmarks.tpc import add_tpc_tables


def prepare(bench: Bench) -> list[Query]:
    texts = bench.query_texts("tpch")
    for factor in (1, 10):
        bench.warre.sql(f"CREATE DATABASE sf{factor}")
        bench.warre.sql(f"USE sf{factor}")
        add_tpc_tables(bench, "tpch", factor)
    return [
        Query(
            name,
            bench.in_warre(text, before=("USE sf10",)),
            bench.in_warre(text, "a tenth of the data", before=("USE sf1",)),
            same_answer=False,
        )
        for name, text in texts.items()
    ]
