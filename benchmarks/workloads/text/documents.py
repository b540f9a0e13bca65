"""get_json_object and json_tuple over 2 million JSON objects in a column of Parquet."""

from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Query
from benchmarks.workloads.text.records import requests_folder


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("documents", partial(_write_documents, bench))
    bench.add_parquet_table(folder / "documents.parquet")
    return [
        Query(
            "path",
            "SELECT get_json_object(line, '$.status'), count(*) FROM documents GROUP BY 1",
            "SELECT line ->> '$.status', count(*) FROM documents GROUP BY 1",
        ),
        Query(
            "tuple",
            """SELECT status, sum(CAST(bytes AS BIGINT)) FROM documents
            LATERAL VIEW json_tuple(line, 'status', 'bytes') t AS status, bytes GROUP BY 1""",
            # With a list of paths, DuckDB parses each object once.
            """SELECT found[1], sum(CAST(found[2] AS BIGINT))
            FROM (SELECT line ->> ['$.status', '$.bytes'] AS found FROM documents) GROUP BY 1""",
        ),
    ]


def _write_documents(bench: Bench, into: Path) -> None:
    lines = pl.scan_lines(requests_folder(bench) / "requests.json")
    lines.sink_parquet(into / "documents.parquet")
