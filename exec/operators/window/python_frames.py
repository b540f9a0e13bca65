"""A user's aggregate over each row's frame."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.exec.operators.rows import argument_columns
from warre.exec.operators.window.frames import FRAME, PARTITION, ROW
from warre.exec.operators.window.pieces import Pieces, by_partition, joined_by_key
from warre.exec.python.aggregates import PythonAggregates
from warre.sql.expr.window_calls import WindowCall
from warre.udfs.python.kinds import UserAggregate


def python_frame_values(
    rows: pl.DataFrame,
    call: WindowCall,
    function: UserAggregate,
    arguments: Sequence[pl.Expr],
    python: PythonAggregates,
) -> Pieces:
    """The aggregate of each row's frame. `rows` are as for `FrameAggregate`."""
    values = rows.select(**argument_columns(arguments))
    if call.distinct:
        keyed = values.with_columns(rows.select(PARTITION, ROW))
        previous = keyed.select(previous=ROW.shift().over(PARTITION, *values.columns)).to_series()
        if call.frame.start is None:
            values = values.with_columns(pl.when(previous.is_null()).then("_0").alias("_0"))
        else:
            values = values.with_columns(previous)
    if call.frame.is_whole:
        return _by_partition(rows.select(PARTITION), function, values, python)
    spans = rows.select(start=FRAME.start, end=FRAME.end)
    is_new = spans.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    frames = spans.filter(is_new).sort("start", "end")
    return joined_by_key(spans, frames, python.results_over_frames(function, values, frames))


def _by_partition(
    partitions: pl.DataFrame,
    function: UserAggregate,
    values: pl.DataFrame,
    python: PythonAggregates,
) -> Pieces:
    instances = python.updated(function, values, partitions.to_series())
    lists = partitions.with_columns(instances).group_by(PARTITION).agg(pl.all().drop_nulls())
    results = python.results(function, lists["instance"])
    return by_partition(partitions.to_series(), lists["partition"], results)
