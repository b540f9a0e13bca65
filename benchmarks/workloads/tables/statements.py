"""Each operator, each kind of write and each file format, and fetching and printing rows."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fastavro
import pyarrow as pa
from pyarrow import orc

from benchmarks.bench import Bench, Contender, Query, quoted
from benchmarks.workloads.tables.everyday import add_events
from warre.display.formats import styled_chunks
from warre.display.style import Style

_SOME = "SELECT * FROM events WHERE id % 3 = 0"
_JOINED = "SELECT count(*), max(e.amount) FROM events e {} JOIN users u ON e.user_id = u.user_id"
_COMBINED = "SELECT count(*) FROM (SELECT user_id FROM events {} SELECT user_id FROM users) t"
_WINDOWED = "SELECT max(w) FROM (SELECT {} AS w FROM events) t"
_SOME_WINDOWED = "SELECT max(w) FROM (SELECT {} AS w FROM events WHERE status = 404) t"
_RUNNING = "OVER (PARTITION BY agent ORDER BY id)"
_SLIDING = "OVER (PARTITION BY agent ORDER BY id ROWS 30 PRECEDING)"
_FRAMES = {
    "sliding_stddev": f"stddev_samp(amount) {_SLIDING}",
    "running_stddev": f"stddev_samp(amount) {_RUNNING}",
    "sliding_covar": f"covar_pop(amount, user_id) {_SLIDING}",
    "sliding_median": f"median(amount) {_SLIDING}",
    "running_median": f"median(amount) {_RUNNING}",
    "sliding_distinct": f"count(DISTINCT user_id) {_SLIDING}",
    "interval_frame": "count(*) OVER (PARTITION BY agent ORDER BY ts "
    "RANGE INTERVAL 1 HOUR PRECEDING)",
    "rank_by_text": "rank() OVER (PARTITION BY agent ORDER BY url)",
}
_OPERATORS = {
    **{f"{kind}_join": _JOINED.format(kind) for kind in ("inner", "left", "right", "full")},
    "semi_join": "SELECT count(*) FROM events WHERE user_id IN (SELECT user_id FROM users)",
    "anti_join": "SELECT count(*) FROM events WHERE user_id NOT IN (SELECT user_id FROM users)",
    "self_join": "SELECT max(a.amount + b.amount) FROM events a JOIN events b ON a.id = b.id + 1",
    "range_join": "SELECT count(*) FROM events e JOIN users u "
    "ON e.amount >= u.user_id AND e.amount < u.user_id + 2 WHERE u.user_id < 1000",
    "or_join": "SELECT count(*) FROM users a JOIN users b "
    "ON a.name = b.name OR a.user_id = b.user_id + 2 WHERE a.country = 1 AND b.country < 3",
    "weak_key_join": "SELECT count(*) FROM events a JOIN events b "
    "ON a.agent = b.agent AND a.id = b.id + 1",
    "all_subquery": "SELECT count(*) FROM events "
    "WHERE amount > ALL (SELECT country * 30 FROM users)",
    "cross_join": "SELECT max(e.amount * u.country) FROM events e, users u WHERE u.user_id < 20",
    "subquery": "SELECT count(*) FROM events e "
    "WHERE amount > (SELECT avg(amount) + 1e-7 FROM events o WHERE o.user_id = e.user_id)",
    **{kind: _COMBINED.format(kind) for kind in ("union", "intersect", "except")},
    "distinct": "SELECT count(*) FROM (SELECT DISTINCT user_id, status FROM events) t",
    "cube": "SELECT status, agent, count(*) FROM events GROUP BY CUBE (status, agent)",
    "rank": _WINDOWED.format("rank() OVER (ORDER BY amount)"),
    "range_frame": _WINDOWED.format(
        "count(*) OVER (PARTITION BY user_id ORDER BY amount RANGE 50 PRECEDING)"
    ),
    **{name: _SOME_WINDOWED.format(call) for name, call in _FRAMES.items()},
    "first_ranks": "SELECT id, row_number() OVER (ORDER BY amount DESC, id) AS r "
    "FROM events ORDER BY r LIMIT 10",
}
_SORTS = {"sort_numbers": "amount, id", "sort_texts": "url, id"}
_CHANGES = {
    "insert": f"INSERT INTO changed {_SOME}",
    "update": "UPDATE changed SET amount = amount * 2 WHERE status = 404",
    "delete": "DELETE FROM changed WHERE status = 404",
    "merge": "MERGE INTO changed c USING users u ON c.id = u.user_id "
    "WHEN MATCHED THEN UPDATE SET agent = u.name",
}
_SUMMARY = "SELECT count(*), max(ts), max(amount), max(url) FROM {}"

_timed = partial(Query, same_answer=False)


def prepare(bench: Bench) -> list[Query]:
    add_events(bench)
    sorts = {name: f"SELECT id FROM events ORDER BY {keys}" for name, keys in _SORTS.items()}
    return [
        *(Query(name, text, text) for name, text in _OPERATORS.items()),
        *(_timed(name, text, text) for name, text in sorts.items()),
        *(_change(bench, name, text) for name, text in _CHANGES.items()),
        *(_copy(bench, f"copy_{kind}", f"FORMAT {kind}") for kind in ("parquet", "csv", "json")),
        _copy(bench, "copy_partitions", "FORMAT parquet, PARTITION_BY (status)"),
        *_format(bench, "orc", _write_orc, _read_orc),
        *_format(bench, "avro", _write_avro, _read_avro),
        *(_fetch(bench, method) for method in ("fetchall", "to_arrow", "to_pandas")),
        *(_print(bench, format) for format in ("hive", "csv2", "jsonl", "table")),
    ]


def _change(bench: Bench, name: str, text: str) -> Query:
    """DuckDB changes no file in place, so it reads the rows, changes them and writes them anew."""
    before = ("DROP TABLE IF EXISTS changed PURGE", f"CREATE TABLE changed AS {_SOME}")
    is_insert = name == "insert"
    copy = bench.copy_by_duckdb(_SOME if is_insert else "FROM changed", "rows.parquet")
    source = bench.scratch / "unchanged.parquet"

    def reset() -> None:
        if not source.exists():
            bench.duckdb.sql(_SOME).write_parquet(str(source))
        copy.reset()

    def run() -> None:
        if not is_insert:
            bench.duckdb.execute(f"CREATE TABLE changed AS FROM {quoted(source)}; {text}")
        copy.run()
        bench.duckdb.execute("DROP TABLE IF EXISTS changed")

    return _timed(name, bench.in_warre(text, before=before), Contender("DuckDB", run, reset))


def _copy(bench: Bench, name: str, options: str) -> Query:
    folder = bench.scratch / name

    def reset() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()

    text = f"COPY ({_SOME}) TO {quoted(folder / 'rows')} ({options})"
    ours = Contender("Warre", bench.in_warre(text).run, reset)
    return _timed(name, ours, Contender("DuckDB", partial(bench.duckdb.sql, text), reset))


def _format(
    bench: Bench,
    format: str,
    write: Callable[[pa.Table, Path], None],
    read: Callable[[Path], object],
) -> list[Query]:
    """DuckDB has neither format built in, so the peer is the format's usual library."""
    table, library = f"as_{format}", "PyArrow" if format == "orc" else "fastavro"
    create = f"CREATE TABLE IF NOT EXISTS {table} STORED AS {format} AS {_SOME}"

    def write_by_library() -> None:
        write(bench.in_duckdb(_SOME).run(), bench.scratch / table)

    def read_by_library() -> None:
        for path in (bench.scratch / "warehouse" / table).iterdir():
            read(path)

    writer = bench.in_warre(create, before=(f"DROP TABLE IF EXISTS {table} PURGE",))
    reader = bench.in_warre(_SUMMARY.format(table), before=(create,))
    return [
        _timed(f"write_{format}", writer, Contender(library, write_by_library)),
        _timed(f"read_{format}", reader, Contender(library, read_by_library)),
    ]


def _write_orc(rows: pa.Table, path: Path) -> None:
    orc.write_table(rows, path, compression="zlib")


def _read_orc(path: Path) -> object:
    return orc.read_table(path, columns=["ts", "amount", "url"])


def _write_avro(rows: pa.Table, path: Path) -> None:
    kinds = {pa.string(): "string", pa.float64(): "double"}
    kinds[pa.timestamp("us")] = {"type": "long", "logicalType": "local-timestamp-micros"}
    fields = [{"name": f.name, "type": ["null", kinds.get(f.type, "long")]} for f in rows.schema]
    records = (record for batch in rows.to_batches(10_000) for record in batch.to_pylist())
    with path.open("wb") as stream:
        schema = {"type": "record", "name": "row", "fields": fields}
        fastavro.writer(stream, schema, records, "deflate")


def _read_avro(path: Path) -> object:
    with path.open("rb") as stream:
        return sum(1 for _ in fastavro.reader(stream))


def _fetch(bench: Bench, method: str) -> Query:
    theirs = {"to_arrow": "to_arrow_table", "to_pandas": "to_df"}.get(method, method)
    return _timed(
        method,
        Contender("Warre", lambda: getattr(bench.warre.sql(_SOME), method)()),
        Contender("DuckDB", lambda: getattr(bench.duckdb.sql(_SOME), theirs)()),
    )


def _print(bench: Bench, format: str) -> Query:
    """The text that the command would print, beside DuckDB's CSV or JSON of the same rows."""

    def run() -> None:
        result = bench.warre.sql(_SOME)._result
        with open(os.devnull, "w", encoding="utf-8") as stream:
            stream.writelines(styled_chunks(result, Style(format), print))

    kind = "json" if format == "jsonl" else "csv"
    theirs = partial(
        bench.duckdb.sql, f"COPY ({_SOME}) TO '{os.devnull}' (FORMAT {kind}, USE_TMP_FILE false)"
    )
    return _timed(f"print_{format}", Contender("Warre", run), Contender("DuckDB", theirs))
