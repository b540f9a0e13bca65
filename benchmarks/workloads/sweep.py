"""Every built-in function over a million rows, as the example in its declaration calls it.

The example's first literal becomes a column of values like it. sqlglot puts the query into
DuckDB's words, and where DuckDB has no such function, its time is that of reading the column.
"""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import duckdb
import sqlglot
import xxhash

from benchmarks.bench import Bench, Contender, Query
from warre.udfs.registry import AggregateFunction, AnalyticFunction, BuiltIn, built_ins

ROWS = 1_000_000

_LITERAL = re.compile(r"(?i:date )?'[^']*'|\b\d+(?:\.\d+)?\b|\b(?:null|true)\b")
_MOMENT = "(TIMESTAMP '2020-01-01' + to_seconds(n * 97))"
# For a literal that matches the pattern, values like it, in terms of a random number `n`.
_VALUES = {
    r"(?i:date )?'\d{4}-\d\d-\d\d'": f"{_MOMENT}::DATE",
    r"'\d{4}-\d\d-\d\d .*": _MOMENT,
    r"'\d\d/\w+/\d{4}:.*": f"strftime({_MOMENT}, '%d/%b/%Y:%H:%M:%S -0700')",
    r"'http.*": "format('https://www.site{}.com/page/{}?q=w{}&p=1#top', n % 50, n, n % 997)",
    r"\d{9,}": f"epoch({_MOMENT})::BIGINT",
    r"\d+": "(n % 1000)::INT",
    r"\d+\.\d+": "n / 997",
    r"null|true": "n % 3 = 0",
}
_DATA_SECOND = {"concat_ws", "printf", "locate", "elt", "stack", "replicate_rows", "map", "named_struct", ".", "log"}
# In place of the examples that other values would break.
_CALLS = {
    "aes_decrypt": "aes_decrypt(aes_encrypt('ABC', '1234567890123456'), '1234567890123456')",
    "assert_true": "assert_true(1 < 2000)",
    "space": "space(1 % 9)",
    "decode": "decode(binary('bee'), 'UTF-8')",
    "unbase64": "unbase64(base64('bee'))",
}
_GROUPS = "(SELECT n % 1000 AS k, n AS x, id AS y, split(line, ' ') AS words FROM samples) t"
_COLUMNS = {"id": "id", "n": "n", "line": "format('to be {} or not to {}', n % 9, n % 99)"}


def prepare(bench: Bench) -> list[Query]:
    columns = dict(_COLUMNS)
    functions = dict.fromkeys(built_ins().values())
    texts = {
        function.names[0]: text for function in functions if (text := _query(function, columns))
    }
    name = f"builtins-{xxhash.xxh32_hexdigest(repr(columns).encode())}"
    folder = bench.data_set(name, partial(_generate, bench.scaled(ROWS), columns))
    bench.add_parquet_table(folder / "samples.parquet")
    return [
        Query(name, text, _peer(bench, text), same_answer=False, weighs_memory=False)
        for name, text in texts.items()
    ]


def _query(function: BuiltIn, columns: dict[str, str]) -> str | None:
    """It adds to `columns` the one that it reads. A function of no data has no query."""
    example = function.example
    if isinstance(function, AggregateFunction):
        return f"SELECT {example.expression} FROM {_GROUPS} GROUP BY k"
    if isinstance(function, AnalyticFunction):
        return "SELECT v FROM " + re.sub(r"\(VALUES .*\) t \(x\)", _GROUPS, example.rows)
    call = _CALLS.get(function.names[0], example.expression)
    literals = list(_LITERAL.finditer(call))
    if example.rows or not literals:
        return None
    data = literals[function.names[0] in _DATA_SECOND]
    column = f"c{xxhash.xxh32_hexdigest(_values_like(data[0]).encode())}"
    columns[column] = _values_like(data[0])
    return f"SELECT {call[: data.start()]}{column}{call[data.end() :]} FROM samples"


def _values_like(literal: str) -> str:
    for pattern, values in _VALUES.items():
        if re.fullmatch(pattern, literal):
            return values
    if re.search(r"\d", literal):
        return re.sub(r"\d+", "' || n || '", literal, count=1)
    return "format('Some words, like a title: {}', n)"


def _peer(bench: Bench, text: str) -> Contender:
    try:
        [translated] = sqlglot.transpile(
            text, "hive", "duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE
        )
        bench.duckdb.sql(f"{translated} LIMIT 0").fetchall()
    except (sqlglot.errors.SqlglotError, duckdb.Error):
        column = re.search(r"\bc[0-9a-f]{8}\b|\bn\b", text)[0]
        return Contender("DuckDB's scan", bench.in_duckdb(f"SELECT {column} FROM samples").run)
    return bench.in_duckdb(translated)


def _generate(rows: int, columns: Mapping[str, str], folder: Path) -> None:
    listed = ", ".join(f"{values} AS {name}" for name, values in columns.items())
    numbers = f"SELECT id, (hash(id) % 1000000)::BIGINT AS n FROM range({rows}) AS ids(id)"
    duckdb.sql(f"SELECT {listed} FROM ({numbers})").write_parquet(str(folder / "samples.parquet"))
