"""chdb and Polars, whose times stand beside DuckDB's for scans of text."""

from collections.abc import Callable
from importlib.util import find_spec

import polars as pl
import pyarrow as pa

from benchmarks.bench import Contender


def other_engines(
    chdb_query: str, polars_query: str, scan: Callable[[], pl.LazyFrame]
) -> tuple[Contender, ...]:
    """Polars' query reads the scan as `t`. chdb is left out if it is not installed."""

    def by_chdb() -> pa.Table:
        import chdb

        return chdb.query(chdb_query, "ArrowTable")

    def by_polars() -> pa.Table:
        return pl.SQLContext(t=scan()).execute(polars_query).collect(engine="streaming").to_arrow()

    polars = Contender("Polars", by_polars)
    return (Contender("chdb", by_chdb), polars) if find_spec("chdb") else (polars,)
