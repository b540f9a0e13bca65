"""Turns a task's fragment into one Polars lazy pipeline.

The larger operators load on first use, so that a query without them starts sooner.
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import cast

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import Internal
from warre.core.frames.streams import batches_of, lazy_from, lazy_in_batches
from warre.core.types.data_types import polars_type
from warre.exec.operators.aggregation import final_aggregate, partial_aggregate
from warre.exec.operators.block_joins import block_nested_loop_join
from warre.exec.operators.external_sort import sorted_frames
from warre.exec.operators.grouping_sets import partial_grouping_sets
from warre.exec.operators.joins import beside_each_row, filter_for_one_row, join_on_keys
from warre.exec.operators.memory_sort import SMALL_TOP_K, sorted_rows
from warre.exec.operators.or_joins import OrJoin
from warre.exec.operators.range_joins import RangeJoin
from warre.exec.operators.rows import (
    FILLER,
    argument_columns,
    filter_rows,
    project,
    schema_of,
    select_columns,
    select_named,
    values_frame,
)
from warre.exec.operators.table_functions import generate
from warre.exec.physical_nodes import (
    FinalAggregate,
    FirstDistinct,
    HashJoin,
    PartialAggregate,
    PartialGroupingSets,
    ReadSplit,
    Receive,
)
from warre.exec.python.aggregates import PythonAggregates
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.table_functions import TableStream
from warre.exec.shuffle.blocks import Blocks
from warre.exec.shuffle.sorting import sort_rows
from warre.exec.stages import TaskInputs
from warre.sql.expr.nodes import TRUE, Expr
from warre.sql.plan.nodes import (
    Filter,
    Generate,
    JoinKind,
    Limit,
    Plan,
    Project,
    PythonStep,
    Sort,
    Transform,
    Union,
    Values,
    Window,
    Write,
)
from warre.storage.interface.sink import StagedFile, TableWriter
from warre.storage.interface.source import Split
from warre.udfs.python.functions import UserFunction
from warre.udfs.python.kinds import UserAggregate, UserTable

_ROWS_WORTH_A_CHECKPOINT = 200_000
_BYTES_WORTH_A_CHECKPOINT = 4 << 20
_MEMORY_TOLERANCE = 1.5  # partitions are planned to fill the budget, and some come out larger


class Pipeline:
    """Builds the Polars query for one task's plan fragment.

    Each node's frame has exactly the node's columns. A write runs as it is built.
    """

    def __init__(self, inputs: TaskInputs, context: TaskContext, workers: PythonWorkers) -> None:
        self._inputs = inputs
        self._context = context
        self._memory = context.operator_memory
        self._workers = workers
        self._python = PythonAggregates(workers, context)
        self._streams: list[TableStream] = []
        self._is_limited = False
        self._has_dictionaries = all(
            isinstance(each, Split) and each.keeps_dictionaries for each in inputs.values()
        )
        self.staged: list[tuple[TableWriter, StagedFile]] = []

    def close(self) -> None:
        """After a LIMIT, Polars may let go of a source only once the task has ended."""
        for stream in self._streams:
            stream.close()

    def build(self, node: Plan) -> pl.LazyFrame:
        match node:
            case ReadSplit():
                return self._read_split(node)
            case Receive():
                return self._receive(cast(Blocks, self._inputs[node]))
            case Values():
                return values_frame(node, self._call_user)
            case Filter(child, predicate):
                return select_columns(self._filter(self.build(child), predicate), node.columns)
            case Project(child, items):
                return project(self.build(child), items, self._call_user, self._has_dictionaries)
            case Generate(child):
                rows = generate(
                    self.build(child), node, self._call_user, self._open_stream, self._memory
                )
                return self._checkpoint(rows)
            case PartialAggregate(child):
                return partial_aggregate(
                    self.build(child),
                    node,
                    self._call_user,
                    self._python,
                    self._memory,
                    self._has_dictionaries,
                )
            case PartialGroupingSets(child):
                rows = self.build(child)
                return partial_grouping_sets(
                    rows, node, self._call_user, self._python, self._memory
                )
            case Window(child):
                from warre.exec.operators.window.functions import window

                return window(self.build(child), node, self._call_user, self._python, self._context)
            case FinalAggregate(child):
                return final_aggregate(self.build(child), node, self._python)
            case HashJoin():
                return self._join(node)
            case Union():
                return self._union(node)
            case Sort():
                return self._sort(node)
            case FirstDistinct(child, count):
                self._is_limited = True
                return self.build(child).unique(maintain_order=True).head(count)
            case Limit(Sort() as child, count, offset):
                is_short = offset + count <= SMALL_TOP_K
                return self._sort(child, is_limited=is_short).slice(offset, count)
            case Limit(child, count, offset):
                self._is_limited |= not isinstance(child, Sort)
                return self.build(child).slice(offset, count)
            case Transform():
                return self._transform(node)
            case PythonStep():
                return self._python_step(node)
            case Write(child, writer):
                files = writer.stage(self.build(child), self._context)
                self.staged += [(writer, file) for file in files]
                self._context.counters.add("files written", len(files))
                self._context.counters.add("rows written", sum(file.rows for file in files))
                return pl.LazyFrame(schema={FILLER: pl.Boolean})
        raise Internal(f"no operator runs {type(node).__name__}")

    def _read_split(self, node: ReadSplit) -> pl.LazyFrame:
        if split := cast(Split | None, self._inputs.get(node)):
            frame = split.read(
                replace(node.request, may_stop_early=self._is_limited), self._context
            )
        else:
            types = {name: polars_type(c.type) for name, c in node.request.columns.items()}
            frame = pl.LazyFrame(schema=types)
        frame = self._filter(frame, node.predicate)
        is_long = split and split.size > _BYTES_WORTH_A_CHECKPOINT
        return select_columns(
            self._checkpoint(frame, meters=True) if is_long else frame, node.columns
        )

    def _receive(self, blocks: Blocks) -> pl.LazyFrame:
        frame = blocks.lazy()
        is_long = blocks.rows > _ROWS_WORTH_A_CHECKPOINT
        return self._checkpoint(frame, meters=True) if is_long else frame

    def _join(self, node: HashJoin) -> pl.LazyFrame:
        def keep_matches(pairs: pl.LazyFrame, condition: Expr) -> pl.LazyFrame:
            if not node.left_keys:  # Polars tests these pairs as it makes them
                return self._checkpoint(self._filter(pairs, condition))
            return self._filter(self._checkpoint(pairs, holds_filters=True), condition)

        left, right = map(self._received, node.inputs)
        if left and right:  # a skewed key can make either side the larger, in this task alone
            node = replace(node, builds_left=left.size < right.size)
        built, probe = (left, node.right) if node.builds_left else (right, node.left)
        assert built is not None
        if built.rows == 1 and (test := filter_for_one_row(node)):
            pairs = beside_each_row(self.build(probe), next(built.frames()))
            return select_columns(self._filter(pairs, test), node.columns)
        needs_marks = node.kind is not JoinKind.INNER and (
            node.condition != TRUE or not node.left_keys
        )
        pairing = OrJoin.of(node, built) or RangeJoin.of(node, built)
        if needs_marks or pairing or not self._fits(built):
            rows = self.build(probe)
            return block_nested_loop_join(built, rows, node, keep_matches, self._memory, pairing)
        joined = join_on_keys(self.build(node.left), self.build(node.right), node, node.kind)
        is_done = node.left_keys and node.condition == TRUE
        return select_columns(
            joined if is_done else keep_matches(joined, node.condition), node.columns
        )

    def _sort(self, node: Sort, *, is_limited: bool = False) -> pl.LazyFrame:
        """Under a small limit, Polars keeps only the first rows, which is faster than any sort."""
        blocks = self._received(node.input)
        if blocks is not None and not self._fits(blocks):
            ordered = partial(sorted_frames, blocks.frames(), node.keys, self._context)
            return lazy_in_batches(ordered, blocks.schema)
        rows = self.build(node.input)
        if blocks is not None and not is_limited:
            return sorted_rows(rows.collect(), node.keys).lazy()
        return sort_rows(rows, node.keys)

    def _received(self, node: Plan) -> Blocks | None:
        return cast(Blocks, self._inputs[node]) if isinstance(node, Receive) else None

    def _fits(self, blocks: Blocks) -> bool:
        return blocks.size <= self._memory * _MEMORY_TOLERANCE

    def _union(self, node: Union) -> pl.LazyFrame:
        frames = []
        for at in cast(tuple[int, ...], self._inputs[node]):
            pairs = zip(node.fields, node.branches[at].columns, strict=True)
            renamed = {field.key: pl.col(column.key) for field, column in pairs}
            frames.append(select_named(self.build(node.branches[at]), renamed))
        return pl.concat(frames)

    def _transform(self, node: Transform) -> pl.LazyFrame:
        from warre.exec.scripts.transform import run_script

        arguments = argument_columns(pl.col(column.key) for column in node.arguments)
        rows = select_named(self.build(node.input), arguments)

        def output() -> Generator[pl.DataFrame]:
            yield from run_script(node, iter(rows.collect_batches()), self._context)

        return lazy_from(output, schema_of(node.fields))

    def _python_step(self, node: PythonStep) -> pl.LazyFrame:
        from warre.exec.operators.python_steps import run_step

        rows = self.build(node.input)
        return lazy_from(
            lambda: run_step(node, batches_of(rows), self._context, self._workers),
            schema_of(node.fields),
        )

    def _filter(self, frame: pl.LazyFrame, predicate: Expr) -> pl.LazyFrame:
        return filter_rows(frame, predicate, self._call_user, self._has_dictionaries)

    def _call_user(self, function: UserFunction, arguments: pl.DataFrame) -> pl.Series:
        if isinstance(function, UserAggregate):
            return self._python.results_over_no_rows(function, arguments.height)
        return self._workers.call(function, arguments, self._context)

    def _open_stream(self, function: UserTable, outer: bool) -> TableStream:
        stream = TableStream(function, outer, self._workers, self._context)
        self._streams.append(stream)
        return stream

    def _checkpoint(
        self, frame: pl.LazyFrame, *, meters: bool = False, holds_filters: bool = False
    ) -> pl.LazyFrame:
        """Check for cancellation at each batch, and optionally count its rows.

        Polars cannot be interrupted from outside, but stops when a batch's callback raises.
        """

        def check(batch: pl.DataFrame) -> pl.DataFrame:
            self._context.cancellation.check()
            if meters:
                self._context.meter.add(batch)
            return batch

        return frame.map_batches(
            check,
            streamable=True,
            predicate_pushdown=not holds_filters,
            projection_pushdown=True,
            slice_pushdown=True,
            validate_output_schema=False,
        )
