"""Every built-in function over a million rows, as the example in its declaration calls it.

One literal of the example becomes a column of values like it. sqlglot puts the query into
DuckDB's words, and where DuckDB has no such function, its time is that of reading the column.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb
import sqlglot
import xxhash

import warre
from benchmarks.bench import Bench, Contender, Query
from warre.udfs.registry import AggregateFunction, AnalyticFunction, BuiltIn, built_ins

ROWS = 1_000_000
TRIAL_ROWS = 100

_LARGEST_RESULT = 500  # bytes for a row; a literal that gives a size would make far more
_LITERAL = re.compile(r"(?i:date |timestamp )?'[^']*'|\b\d+(?:\.\d+)?\b|\b(?:null|true)\b")
_MOMENT = "(TIMESTAMP '2020-01-01' + to_seconds(n * 97))"
# For a literal that matches the pattern, values like it, in terms of a random number `n`.
_VALUES = {
    r"(?i:date )?'\d{4}-\d\d-\d\d'": f"{_MOMENT}::DATE",
    r"(?i:timestamp )?'\d{4}-\d\d-\d\d .*": _MOMENT,
    r"'\d\d/[A-Z]\w+/\d{4}:.*": f"strftime({_MOMENT}, '%d/%b/%Y:%H:%M:%S -0700')",
    r"'\d\d/\d\d/\d{4} \d\d:\d\d'": f"strftime({_MOMENT}, '%d/%m/%Y %H:%M')",
    r"'\d+\.\d+\.\d+\.\d+'": "format('10.{}.{}.{}', n >> 16, n >> 8 & 255, n & 255)",
    r"'http.*": "format('https://www.site{}.com/page/{}?q=w{}&p=1#top', n % 50, n, n % 997)",
    r"'Mozilla.*": "format('Mozilla/5.0 (X11; Linux) Gecko/2010 Firefox/{}.0', n % 500)",
    r"\d{9,}": f"epoch({_MOMENT})::BIGINT",
    r"\d+": "(n % 1000)::INT",
    r"\d+\.\d+": "n / 997",
    r"null|true": "n % 3 = 0",
}
# The functions whose first literal is seldom a column.
_DATA_SECOND = {"concat_ws", "printf", "locate", "elt", "stack", "replicate_rows", "map", "log"}
_DATA_SECOND |= {"named_struct", "format_string", "."}
# In place of the examples that other values would break.
_CALLS = {
    "aes_decrypt": "aes_decrypt(aes_encrypt('ABC', '1234567890123456'), '1234567890123456')",
    "assert_true": "assert_true(1 < 2000)",
    "decode": "decode(binary('bee'), 'UTF-8')",
    "from_base64url": "from_base64url(to_base64url(to_utf8('bee')))",
    "sequence": "sequence(1 % 9, 9)",
    "space": "space(1 % 9)",
    "unbase64": "unbase64(base64(binary('bee')))",
}
_GROUPS = "(SELECT n % 1000 AS k, n AS x, id AS y, split(line, ' ') AS words FROM {table}) t"
_COLUMNS = {"id": "id", "n": "n", "line": "format('to be {} or not to {}', n % 9, n % 99)"}

Form = tuple[str, str]
"""A query of `{table}`, and the values of the column that it reads in place of a literal."""


def prepare(bench: Bench) -> list[Query]:
    return queries_for(bench, dict.fromkeys(built_ins().values()), "spark")


def queries_for(bench: Bench, functions: Iterable[BuiltIn], dialect: str) -> list[Query]:
    """`dialect` is sqlglot's name for the language of their examples."""
    forms = {each.names[0]: list(_forms(each)) for each in functions}
    trial = bench.scratch / "trial.parquet"
    _generate(TRIAL_ROWS, (values for each in forms.values() for _, values in each), trial)
    bench.add_parquet_table(trial)
    chosen = {name: form for name, each in forms.items() if (form := _first_usable(bench, each))}

    kinds = sorted({values for _, values in chosen.values()})
    folder = bench.data_set(
        f"sweep-{_column_name(repr(kinds))}",
        lambda folder: _generate(bench.scaled(ROWS), kinds, folder / "samples.parquet"),
    )
    bench.add_parquet_table(folder / "samples.parquet")
    timed = partial(Query, same_answer=False, weighs_memory=False)
    return [
        timed(name, _of("samples", form[0]), _peer(bench, dialect, *form))
        for name, form in chosen.items()
    ]


def _forms(function: BuiltIn) -> Iterator[Form]:
    example = function.example
    if isinstance(function, AggregateFunction):
        yield f"SELECT {example.expression} FROM {_GROUPS} GROUP BY k", "n"
    elif isinstance(function, AnalyticFunction):
        yield "SELECT v FROM " + re.sub(r"\(VALUES .*\) t \(x\)", _GROUPS, example.rows), "n"
    elif not example.rows:
        call = _CALLS.get(function.names[0], example.expression)
        for data in list(_LITERAL.finditer(call))[function.names[0] in _DATA_SECOND :]:
            values = _values_like(data[0])
            expression = call[: data.start()] + _column_name(values) + call[data.end() :]
            yield f"SELECT {expression} FROM {{table}}", values


def _values_like(literal: str) -> str:
    for pattern, values in _VALUES.items():
        if re.fullmatch(pattern, literal):
            return values
    if re.match(r"'.*\d", literal):
        return re.sub(r"\d+", "' || n || '", literal, count=1)
    return "format('Some words, like a title: {}', n)"


def _first_usable(bench: Bench, forms: Iterable[Form]) -> Form | None:
    """One that gives values, or else any that runs. A function of no data has none."""
    running = []
    for form in forms:
        with suppress(warre.Error):
            rows = bench.warre.sql(_of("trial", form[0])).to_polars()
            if rows.estimated_size() > TRIAL_ROWS * _LARGEST_RESULT:
                continue
            if rows.to_series().count():
                return form
            running.append(form)
    return running[0] if running else None


def _peer(bench: Bench, dialect: str, text: str, values: str) -> Contender:
    def translated(table: str) -> str:
        quietly = sqlglot.ErrorLevel.IGNORE
        return sqlglot.transpile(_of(table, text), dialect, "duckdb", unsupported_level=quietly)[0]

    try:
        bench.duckdb.sql(translated("trial")).to_arrow_table()
    except (sqlglot.errors.SqlglotError, duckdb.Error):
        scan = bench.in_duckdb(f"SELECT {_column_name(values)} FROM samples")
        return Contender("DuckDB's scan", scan.run)
    return bench.in_duckdb(translated("samples"))


def _of(table: str, text: str) -> str:
    return text.replace("{table}", table)


def _column_name(values: str) -> str:
    return f"c{xxhash.xxh32_hexdigest(values.encode())}"


def _generate(rows: int, kinds: Iterable[str], path: Path) -> None:
    columns = _COLUMNS | {_column_name(values): values for values in kinds}
    listed = ", ".join(f"{values} AS {name}" for name, values in columns.items())
    numbers = f"SELECT id, (hash(id) % 1000000)::BIGINT AS n FROM range({rows}) AS ids(id)"
    duckdb.sql(f"SELECT {listed} FROM ({numbers})").write_parquet(str(path))
