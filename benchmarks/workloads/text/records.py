"""Scans with GROUP BY over 2 million requests, as CSV, JSON lines and tab-separated text.

Every engine is told the columns, so none spends time on guessing them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, Query, quoted
from benchmarks.other_engines import other_engines
from benchmarks.workloads.text.logs import COLUMNS, LINES
from warre.command.sample_log import PATTERN, write_sample_log

QUESTIONS = {
    "status": "SELECT {status}, count(*) AS hits, sum({bytes}) AS sent FROM {table} GROUP BY 1",
    "paths": """SELECT {path} AS page, count(*) AS hits FROM {table} WHERE {method} = 'GET'
        GROUP BY 1 ORDER BY hits DESC, page LIMIT 20""",
}

_FLAT = dict.fromkeys(COLUMNS, pl.String) | {"status": pl.Int32, "bytes": pl.Int64}
_TYPE_NAMES = {pl.String: "STRING", pl.Int32: "INT", pl.Int64: "BIGINT"}
_OBJECTS = {
    "client": ("host", "login", "agent"),
    "request": ("method", "path", "referrer"),
    "response": ("status", "bytes"),
}
_NESTED = {"logged": pl.String} | {
    name: pl.Struct({field: _FLAT[field] for field in fields}) for name, fields in _OBJECTS.items()
}


@dataclass(frozen=True)
class _Kind:
    """How each engine is told the format."""

    warre: str
    duckdb: str
    chdb: str
    polars: Callable[..., pl.LazyFrame]
    is_nested: bool = False


_CSV = "read_csv({}, auto_detect = false, header = true, quote = '\"')"
_JSON = "read_json({}, format = 'newline_delimited')"
KINDS = {
    "csv": _Kind("STORED AS CSV", _CSV, "CSVWithNames", pl.scan_csv),
    "quoted": _Kind("STORED AS CSV", _CSV, "CSVWithNames", pl.scan_csv),
    "json": _Kind("STORED AS JSON", _JSON, "JSONEachRow", pl.scan_ndjson),
    "nested": _Kind("STORED AS JSON", _JSON, "JSONEachRow", pl.scan_ndjson, is_nested=True),
    "text": _Kind(
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'",
        r"read_csv({}, auto_detect = false, header = false, sep = '\t', quote = '')",
        "TabSeparatedRaw",
        partial(pl.scan_csv, separator="\t", has_header=False, quote_char=None),
    ),
}


def prepare(bench: Bench) -> list[Query]:
    folder = requests_folder(bench)
    return [query for name in KINDS for query in _queries(bench, name, folder / f"requests.{name}")]


def requests_folder(bench: Bench) -> Path:
    return bench.data_set("requests", partial(_write_files, bench.scaled(LINES)))


def _queries(bench: Bench, name: str, path: Path) -> list[Query]:
    kind, table = KINDS[name], f"requests_{name}"
    schema = _NESTED if kind.is_nested else _FLAT
    bench.warre.sql(
        f"""CREATE EXTERNAL TABLE {table} ({_columns(schema, "STRUCT<{}>", ":")}) {kind.warre}
        LOCATION ?""",
        [str(path)],
    )
    types = {column: _type(each, "STRUCT({})", " ") for column, each in schema.items()}
    source = kind.duckdb.format(f"{quoted(path)}, columns = {types}")
    bench.duckdb.sql(f"FROM {source}").create_view(table)
    structure = _columns(schema, "Tuple({})", " ").replace("STRING", "String")
    in_chdb = f"file({quoted(path)}, {kind.chdb}, '{structure}')"
    fields = {field: field for field in COLUMNS}
    if kind.is_nested:
        fields |= {field: f"{owner}.{field}" for owner, own in _OBJECTS.items() for field in own}
    scan = partial(kind.polars, path, schema=schema)
    queries = []
    for label, question in QUESTIONS.items():
        ours, *others = (question.format(table=each, **fields) for each in (table, in_chdb, "t"))
        queries.append(Query(f"{name}_{label}", ours, ours, others=other_engines(*others, scan)))
    return queries


def _columns(schema: dict, struct: str, colon: str) -> str:
    return ", ".join(f"{name} {_type(each, struct, colon)}" for name, each in schema.items())


def _type(data_type: pl.DataType, struct: str, colon: str) -> str:
    if not isinstance(data_type, pl.Struct):
        return _TYPE_NAMES[data_type.base_type()]
    fields = (f"{field.name}{colon}{_type(field.dtype, '', '')}" for field in data_type.fields)
    return struct.format(", ".join(fields))


def _write_files(lines: int, folder: Path) -> None:
    log = folder / "access.log"
    write_sample_log(log, lines)
    groups = pl.col("line").str.extract_groups(PATTERN).struct.rename_fields(COLUMNS)
    requests = pl.scan_lines(log).select(groups.struct.unnest()).cast(_FLAT).collect()
    requests.write_csv(folder / "requests.csv")
    requests.write_csv(folder / "requests.quoted", quote_style="always")
    requests.write_ndjson(folder / "requests.json")
    objects = {name: pl.struct(fields) for name, fields in _OBJECTS.items()}
    requests.select("logged", **objects).write_ndjson(folder / "requests.nested")
    requests.write_csv(
        folder / "requests.text", separator="\t", include_header=False, quote_style="never"
    )
    log.unlink()
