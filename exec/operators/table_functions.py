"""Puts the rows of a table function beside the row that they come from."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

import polars as pl

from warre.core.frames.sizes import SMALLEST_CHUNK, size_of
from warre.core.frames.streams import POLARS_REWRITES, batches_of, lazy_from, lazy_in_batches
from warre.exec.operators.rows import argument_columns, schema_of, select_named
from warre.exec.python.table_functions import TableStream
from warre.sql.expr.lowering import CallUser, Lowering
from warre.sql.plan.nodes import Generate
from warre.udfs.binding import Tabular
from warre.udfs.python.kinds import UserTable

OpenStream = Callable[[UserTable, bool], TableStream]

_PREPARED = "prepared"
_ROWS_TRIED_FIRST = 256
_ROWS_WORTH_EVERY_CORE = 10_000
_FASTEST_GROWTH = 16
_LARGEST_CHUNK = 32 << 20


def generate(
    frame: pl.LazyFrame, node: Generate, call_user: CallUser, open_stream: OpenStream, memory: int
) -> pl.LazyFrame:
    """Yields about `memory` bytes at a time, judging by how far the last input rows expanded."""
    if isinstance(function := node.function, UserTable):
        opened = partial(open_stream, function, node.outer)
        return _from_python(Lowering(frame, call_user), node, opened)
    if function.one_row:
        return _built_in(Lowering(frame, call_user), node, function)
    memory = min(max(memory, SMALLEST_CHUNK), _LARGEST_CHUNK)

    def output() -> Generator[pl.DataFrame]:
        count = _ROWS_TRIED_FIRST
        for rest in batches_of(frame):
            while rest.height:
                some, rest = rest[:count], rest[count:]
                rows = _built_in(Lowering(some.lazy(), call_user), node, function)
                is_short = some.height < _ROWS_WORTH_EVERY_CORE
                made = rows.collect(
                    engine="in-memory" if is_short else "streaming", optimizations=POLARS_REWRITES
                )
                count = min(
                    some.height * memory // (size_of(made) + 1) + 1, count * _FASTEST_GROWTH
                )
                yield made

    return lazy_in_batches(output, schema_of(node.columns))


def _built_in(lowering: Lowering, node: Generate, function: Tabular) -> pl.LazyFrame:
    arguments = list(map(lowering.column, node.arguments))
    frame = lowering.frame()
    if function.prepare:
        frame = frame.with_columns(function.prepare(*arguments).alias(_PREPARED))
        arguments = [pl.col(_PREPARED)]
    values = function.lower(*arguments)
    made = {field.key: value for field, value in zip(node.fields, values, strict=True)}
    kept = {column.key: pl.col(column.key) for column in node.kept}
    rows = select_named(frame, kept | made)
    if function.one_row:
        return rows
    return rows.explode(*made, empty_as_null=node.outer, keep_nulls=node.outer)


def _from_python(
    lowering: Lowering, node: Generate, open_stream: Callable[[], TableStream]
) -> pl.LazyFrame:
    arguments = argument_columns([pl.lit(True), *map(lowering.column, node.arguments)])
    kept = {column.key: pl.col(column.key) for column in node.kept}
    rows = select_named(lowering.frame(), kept | arguments)
    names = {f"_{at}": field.key for at, field in enumerate(node.fields)}
    schema = schema_of(node.columns)

    def output() -> Generator[pl.DataFrame]:
        inputs = ((b.select("_0", *kept), b.select(*arguments)) for b in batches_of(rows))
        with closing(open_stream().rows(inputs)) as batches:
            for beside, made in batches:
                yield made.rename(names).with_columns(beside).select(*schema)

    return lazy_from(output, schema)
