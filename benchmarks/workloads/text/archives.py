"""Counts by status over gzip files: one large CSV, one large JSON, and 3,000 small JSON files."""

import gzip
import shutil
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.bench import Bench, Query, quoted
from benchmarks.workloads.text.logs import COLUMNS
from benchmarks.workloads.text.records import KINDS, QUESTIONS, requests_folder

SMALL_FILES = 3_000
LINES_IN_SMALL_FILE = 100
_LEVEL = 6  # as the gzip command's
_TYPES = dict.fromkeys(COLUMNS, "STRING") | {"status": "INT", "bytes": "BIGINT"}


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("archives", partial(_compress, bench))
    queries = []
    for name, kind in (("csv", KINDS["csv"]), ("json", KINDS["json"]), ("small", KINDS["json"])):
        table = f"archived_{name}"
        declared = ", ".join(map(" ".join, _TYPES.items()))
        bench.warre.sql(
            f"CREATE EXTERNAL TABLE {table} ({declared}) {kind.warre} LOCATION ?",
            [str(folder / name)],
        )
        source = kind.duckdb.format(f"{quoted(folder / name / '*')}, columns = {_TYPES}")
        bench.duckdb.sql(f"FROM {source}").create_view(table)
        question = QUESTIONS["status"].format(table=table, status="status", bytes="bytes")
        queries.append(Query(name, question, question))
    return queries


def _compress(bench: Bench, into: Path) -> None:
    plain = requests_folder(bench)
    for name in ("csv", "json", "small"):
        (into / name).mkdir()
    for name in ("csv", "json"):
        with (
            (plain / f"requests.{name}").open("rb") as source,
            gzip.open(into / name / f"requests.{name}.gz", "wb", _LEVEL) as target,
        ):
            shutil.copyfileobj(source, target)
    with (plain / "requests.json").open("rb") as lines:
        for number in range(bench.scaled(SMALL_FILES)):
            text = b"".join(islice(lines, LINES_IN_SMALL_FILE))
            (into / "small" / f"{number}.json.gz").write_bytes(gzip.compress(text, _LEVEL))
