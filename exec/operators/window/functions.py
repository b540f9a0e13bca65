"""Window functions, over partitions in memory or, a block at a time, over a longer one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.streams import batches_of, lazy_in_batches
from warre.core.types.data_types import BIGINT, DATE, INTEGERS
from warre.exec.operators.memory_sort import sorted_rows
from warre.exec.operators.rows import schema_of
from warre.exec.operators.window.aggregates import FrameAggregate
from warre.exec.operators.window.contenders import may_rank_first
from warre.exec.operators.window.frames import (
    PEERS,
    PLACE,
    ROW,
    with_frame,
    with_partitions,
    with_peers,
    with_row_numbers,
)
from warre.exec.operators.window.long_frames import LongFrames
from warre.exec.operators.window.long_spans import PEER_GROUP, LongSpans
from warre.exec.operators.window.partitions import whole_partitions
from warre.exec.operators.window.pieces import Pieces, with_pieces
from warre.exec.operators.window.python_frames import python_frame_values
from warre.exec.physical_nodes import RankingWindow
from warre.exec.python.aggregates import PythonAggregates
from warre.exec.shuffle.stored_rows import StoredRows
from warre.sql.expr.lowering import CallUser, Lowering
from warre.sql.expr.nodes import Column
from warre.sql.expr.window_calls import Frame, WindowCall
from warre.sql.plan.nodes import SortKey, Window
from warre.udfs.binding import Aggregator, Analytic

_PARTITION_NUMBER = Column.working("partition", BIGINT)
_ORDINAL = (*INTEGERS, DATE)  # other keys sort faster by the number of their partition
_ROWS_WORTH_SORTED_KEYS = 100_000  # with fewer, partitions stay in the order in which they came
_LONG_PLACE = replace(PLACE, peer_group=PEER_GROUP)


def window(
    frame: pl.LazyFrame,
    node: Window,
    call_user: CallUser,
    python: PythonAggregates,
    context: TaskContext,
) -> pl.LazyFrame:
    lowering = Lowering(frame, call_user)
    arguments = {
        column: [lowering.column(argument) for argument in call.arguments]
        for column, call in node.calls.items()
    }
    calls, rows = _Calls(node, arguments, python, context), lowering.frame()
    schema = schema_of(node.columns)

    def output() -> Generator[pl.DataFrame]:
        for part in whole_partitions(batches_of(rows), node, context):
            if isinstance(part, StoredRows):
                blocks = calls.over_long_partition(part)
            else:
                blocks = calls.in_memory(_in_partitions(_contenders(part, node), node))
            for block in blocks:
                context.cancellation.check()
                yield block.select(*schema)

    return lazy_in_batches(output, schema)


@dataclass(frozen=True)
class _Calls:
    node: Window
    arguments: Mapping[Column, Sequence[pl.Expr]]
    python: PythonAggregates
    context: TaskContext

    def in_memory(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        values: dict[str, Pieces] = {}
        calls = self.node.calls
        if any(map(_reads_peers, calls.values())):
            rows = with_peers(rows, self.node.order)
        for frame, columns in self._by_frame().items():
            is_read = _needs_sort(self.node) and any(_reads_frame(calls[c]) for c in columns)
            framed = with_frame(rows, frame, self.node.order) if is_read else rows
            for column in columns:
                self.context.cancellation.check()
                values[column.key] = self._values(framed, column)
        return with_pieces(rows, values)

    def over_long_partition(self, rows: StoredRows) -> Iterator[pl.DataFrame]:
        spans = LongSpans(rows, self.node.order)
        readers = {
            column: LongFrames(rows, call, self.arguments[column], self.python, self.context)
            for column, call in self.node.calls.items()
            if _reads_frame(call)
        }
        for block in spans.blocks():
            self.context.cancellation.check()
            values: dict[str, Pieces] = {}
            for frame, columns in self._by_frame().items():
                framed = spans.with_frame(block, frame)
                for column in columns:
                    values[column.key] = (
                        readers[column].values(framed)
                        if column in readers
                        else _evaluated(block, self._by_position(rows, block["row"], column))
                    )
            yield from with_pieces(block, values)

    def _values(self, framed: pl.DataFrame, column: Column) -> Pieces:
        call, arguments = self.node.calls[column], list(self.arguments[column])
        if isinstance(call.implementation, Analytic):
            if back := call.implementation.rows_back:
                arguments[0] = arguments[0].shift(back)
            return _evaluated(framed, call.implementation.lower(PLACE, *arguments))
        if function := call.implementation.user:
            return python_frame_values(framed, call, function, arguments, self.python)
        return FrameAggregate(framed, call, arguments, self.context.cancellation.check).values()

    def _by_position(self, rows: StoredRows, numbers: pl.Series, column: Column) -> pl.Expr:
        function, arguments = self.node.calls[column].implementation, list(self.arguments[column])
        assert isinstance(function, Analytic)
        if function.rows_back:
            start = numbers[0] - function.rows_back
            earlier = rows.between(start, start + len(numbers), [arguments[0].alias("value")])
            arguments[0] = pl.lit(earlier.to_series())
        return function.lower(_LONG_PLACE, *arguments)

    def _by_frame(self) -> dict[Frame, list[Column]]:
        by_frame: dict[Frame, list[Column]] = defaultdict(list)
        for column, call in self.node.calls.items():
            by_frame[call.frame].append(column)
        return by_frame


def _evaluated(rows: pl.DataFrame, value: pl.Expr) -> Pieces:
    return [rows.with_columns(value=value)["value"]]


def _contenders(rows: pl.DataFrame, node: Window) -> pl.DataFrame:
    """A partition's rows may be spread over all the batches, so only now can most be dropped.

    Finding more ranks than the first in many small partitions takes as long as the sort.
    """
    if not (isinstance(node, RankingWindow) and node.wanted.count == 1):
        return rows
    columns = (rows[column.key] for column in (node.wanted.key.column, *node.keys))
    return rows.filter(may_rank_first(node.wanted, *columns))


def _in_partitions(rows: pl.DataFrame, node: Window) -> pl.DataFrame:
    """Number the rows and their partitions. If the calls need an order, sort them and add spans."""
    keys, rows = tuple(dict.fromkeys(node.keys)), with_row_numbers(rows.rechunk())
    number = ROW.first().over(key.key for key in keys) if keys else pl.lit(0)
    if not _needs_sort(node):
        return rows.with_columns(partition=number)
    are_ordinal = all(key.type in _ORDINAL for key in keys)
    if keys and not (are_ordinal and rows.height >= _ROWS_WORTH_SORTED_KEYS):
        rows = rows.with_columns(number.alias(_PARTITION_NUMBER.key))
        keys = (_PARTITION_NUMBER,)
    if order := (*map(SortKey, keys), *node.order):
        rows = with_row_numbers(sorted_rows(rows.drop("row"), order, stable=True))
    return with_partitions(rows, keys)


def _reads_peers(call: WindowCall) -> bool:
    function, frame = call.implementation, call.frame
    if _reads_frame(call):
        return frame.by_value and not frame.is_whole
    assert isinstance(function, Analytic)
    value = function.lower(PLACE, *(pl.col("argument") for _ in call.arguments))
    return not set(PEERS.size.meta.root_names()).isdisjoint(value.meta.root_names())


def _reads_frame(call: WindowCall) -> bool:
    return isinstance(call.implementation, Aggregator) or call.implementation.reads_frame


def _needs_sort(node: Window) -> bool:
    return bool(node.order) or any(
        isinstance(call.implementation, Analytic) or not call.frame.is_whole
        for call in node.calls.values()
    )
