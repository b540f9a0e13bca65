"""A function's value for frames in one partition that is longer than memory.

    blocks   |  0  |  1  |  2  |  3  |  4  |
    frames       [--=================--]
                  [-=================----]

Frames that start in one block and end in one share a core of whole blocks. A summary stands in
for the core, so only the rows on either side of it are read, however long the frames are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.ipc import detached
from warre.core.types.data_types import BIGINT
from warre.exec.operators.external_sort import sorted_frames
from warre.exec.operators.rows import FILLER, argument_columns
from warre.exec.operators.window.aggregates import FrameAggregate, keeps_duplicates, state_columns
from warre.exec.operators.window.frames import FRAME, PLACE, with_row_numbers
from warre.exec.operators.window.partitions import numbered, pieces_of
from warre.exec.operators.window.pieces import Pieces, gathered
from warre.exec.operators.window.python_frames import python_frame_values
from warre.exec.python.aggregates import PythonAggregates
from warre.exec.shuffle.blocks import BlockStore
from warre.exec.shuffle.stored_rows import StoredRows, with_changes
from warre.sql.expr.nodes import Column
from warre.sql.expr.window_calls import WindowCall
from warre.sql.plan.nodes import SortKey
from warre.udfs.binding import Aggregator, Analytic
from warre.udfs.python.kinds import UserAggregate

_POSITION = Column.working("position", BIGINT)


@dataclass(frozen=True)
class _Excerpt:
    """The rows on either side of a core, and frames as row numbers among them.

    Every frame also includes the `core`, a summary of the rows left out before row `gap`.
    """

    rows: pl.DataFrame
    frames: pl.DataFrame
    core: pl.DataFrame | None = None
    gap: int = 0

    def with_core(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows with the core spliced in, and the frames lengthened to match."""
        if self.core is None:
            return rows, self.frames
        spliced = pl.concat([rows[: self.gap], self.core, rows[self.gap :]])
        return spliced, self.frames.with_columns(FRAME.end + self.core.height)


class _Function(Protocol):
    def summary(self, rows: pl.DataFrame) -> pl.DataFrame: ...

    def merged(self, summaries: pl.DataFrame) -> pl.DataFrame: ...

    def values(self, excerpt: _Excerpt) -> Pieces:
        """One value for each frame, perhaps followed by padding."""


class LongFrames:
    def __init__(
        self,
        rows: StoredRows,
        call: WindowCall,
        arguments: Sequence[pl.Expr],
        python: PythonAggregates,
        context: TaskContext,
    ) -> None:
        self._rows, self._context = rows, context
        named = argument_columns(arguments) or {FILLER: pl.lit(True)}
        self._arguments = [value.alias(name) for name, value in named.items()]
        call = replace(call, distinct=not keeps_duplicates(call))
        if call.distinct and call.frame.start is None:
            call = replace(call, distinct=False)
            self._blank_duplicates(call)
        self._call = call
        self._function = _function_of(call, python, context)
        self._summaries: dict[int, pl.DataFrame] = {}
        self._prefix: tuple[int, list[pl.DataFrame]] = 0, []

    def values(self, framed: pl.DataFrame) -> Pieces:
        """The value for each row's frame. Call it in row order, or summaries are recomputed."""
        spans = framed.select(FRAME.start, FRAME.end)
        numbers = spans.select(pl.struct(pl.all()).rle_id()).to_series()
        frames, bounds = spans.filter(numbers.is_first_distinct()), pl.Series(self._rows.bounds)
        frames = frames.with_columns(
            first=bounds.search_sorted(frames["frame_start"], "left"),
            last=bounds.search_sorted(frames["frame_end"], "right") - 1,
        ).with_columns(run=pl.struct("first", "last").rle_id())
        first = 0
        for alike in frames.partition_by("run"):
            for values in _head(self._function.values(self._excerpt(alike)), alike.height):
                start, end = numbers.search_sorted(pl.Series([first, first + len(values)]), "left")
                yield from gathered(values, numbers[start:end] - first)
                first += len(values)

    def _excerpt(self, alike: pl.DataFrame) -> _Excerpt:
        self._context.cancellation.check()
        low, high = alike.select(FRAME.start.min(), FRAME.end.max()).row(0)
        first, last = alike.select("first", "last").row(0)
        frames = alike.select(FRAME.start - low, FRAME.end - low)
        if first >= last or self._call.distinct:
            return _Excerpt(self._read(low, high), frames)
        gap_start, gap_end = self._rows.bounds[first], self._rows.bounds[last]
        return _Excerpt(
            pl.concat([self._read(low, gap_start), self._read(gap_end, high)]),
            frames.with_columns(FRAME.end - (gap_end - gap_start)),
            self._core(first, last) if first else self._leading_core(last),
            gap_start - low,
        )

    def _core(self, first: int, last: int) -> pl.DataFrame:
        known = self._summaries
        self._summaries = {
            at: known[at] if at in known else self._summary(at) for at in range(first, last)
        }
        return self._function.merged(pl.concat(self._summaries.values()))

    def _leading_core(self, last: int) -> pl.DataFrame:
        """The core of a frame that starts with the partition.

        It only grows, so one summary is kept.
        """
        done, summaries = self._prefix if self._prefix[0] <= last else (0, [])
        for at in range(done, last):
            summaries.append(self._summary(at))
            has_doubled = (
                sum(s.estimated_size() for s in summaries) > 2 * summaries[0].estimated_size()
            )
            if has_doubled or at == last - 1:
                summaries = [self._function.merged(pl.concat(summaries))]
        self._prefix = last, summaries
        return summaries[0]

    def _summary(self, at: int) -> pl.DataFrame:
        self._context.cancellation.check()
        return detached(self._function.summary(self._read(*self._rows.bounds[at : at + 2])))

    def _read(self, start: int, end: int) -> pl.DataFrame:
        return self._rows.between(start, end, self._arguments)

    def _blank_duplicates(self, call: WindowCall) -> None:
        """For DISTINCT, make duplicates NULL: sort by value to find them, then back by position."""
        columns = [Column("argument", argument.type) for argument in call.arguments]
        names, context = [column.key for column in columns], self._context
        named = dict(zip(names, self._arguments, strict=True))
        values = (block.with_columns(**named).select(names) for block in self._rows)
        keys = [*map(SortKey, columns), SortKey(_POSITION)]
        by_value = pieces_of(sorted_frames(numbered(values, _POSITION), keys, context), context)

        def blanked() -> Iterator[pl.DataFrame]:
            for piece, is_first in with_changes(by_value, names):
                yield piece.with_columns(pl.when(is_first).then(names[0]).alias(names[0]))

        in_place = pieces_of(sorted_frames(blanked(), keys[-1:], context), context)
        self._rows = StoredRows(list(map(BlockStore(context).keep, in_place)))
        self._arguments = [pl.col(name).alias(f"_{at}") for at, name in enumerate(names)]


def _function_of(call: WindowCall, python: PythonAggregates, context: TaskContext) -> _Function:
    if isinstance(call.implementation, Analytic):
        return _FrameEnd(call.implementation)
    if call.implementation.user:
        return _UsersAggregate(call, call.implementation.user, python)
    if call.implementation.of_ranked and not call.frame.is_whole:
        return _Percentile(call, call.implementation, context)
    return _Aggregate(call, call.implementation, context)


@dataclass(frozen=True)
class _FrameEnd:
    """The summary is the first and last rows, and the first and last that are not NULL."""

    function: Analytic

    def summary(self, rows: pl.DataFrame) -> pl.DataFrame:
        is_null = pl.col("_0").is_null()
        return rows.filter(is_null.is_first_distinct() | is_null.is_last_distinct())

    merged = summary

    def values(self, excerpt: _Excerpt) -> Pieces:
        rows = _as_partition(*excerpt.with_core(excerpt.rows))
        return rows.select(self.function.lower(PLACE, *_columns(excerpt.rows))).get_columns()


@dataclass(frozen=True)
class _Aggregate:
    """The summary is the aggregate's partial state."""

    call: WindowCall
    function: Aggregator
    context: TaskContext

    def summary(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select(**state_columns(self.function.partial(*_columns(rows))))

    def merged(self, summaries: pl.DataFrame) -> pl.DataFrame:
        return summaries.select(**state_columns(self.function.merge(*_columns(summaries))))

    def values(self, excerpt: _Excerpt) -> Pieces:
        def aggregate(frames: pl.DataFrame, least: int = 0) -> FrameAggregate:
            rows, check = (
                _as_partition(excerpt.rows, frames, least),
                self.context.cancellation.check,
            )
            return FrameAggregate(rows, self.call, _columns(excerpt.rows), check)

        if excerpt.core is None:
            return aggregate(excerpt.frames).values()
        states, frames = excerpt.with_core(aggregate(excerpt.frames).row_states())
        return aggregate(frames, states.height).values_from(states)


class _Percentile(_Aggregate):
    """The summary is a tally of the values, in rising order."""

    def summary(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.merged(rows.select(value="_0", count=pl.lit(1, pl.Int64)).drop_nulls())

    def merged(self, summaries: pl.DataFrame) -> pl.DataFrame:
        return summaries.sort("value").group_by("value", maintain_order=True).sum()

    def values(self, excerpt: _Excerpt) -> Pieces:
        from warre.exec.operators.window.ranked_frames import RankedAroundCore

        if excerpt.core is None or excerpt.core.is_empty():
            return super().values(replace(excerpt, core=None))
        assert self.function.of_ranked
        ranked = RankedAroundCore(excerpt.rows["_0"], excerpt.frames, excerpt.gap, excerpt.core)
        return [self.function.of_ranked(ranked)]


@dataclass(frozen=True)
class _UsersAggregate:
    """The summary is some pickled instances."""

    call: WindowCall
    function: UserAggregate
    python: PythonAggregates

    def summary(self, rows: pl.DataFrame) -> pl.DataFrame:
        one_group = pl.zeros(rows.height, pl.UInt32, eager=True)
        instances = self.python.updated(self.function, rows, one_group)
        return self.merged(instances.drop_nulls().to_frame("instance"))

    def merged(self, summaries: pl.DataFrame) -> pl.DataFrame:
        instances: pl.Series = self.python.merged(self.function, summaries["instance"].implode())[0]
        return instances.to_frame("instance")

    def values(self, excerpt: _Excerpt) -> Pieces:
        if excerpt.core is None:
            rows, arguments = _as_partition(excerpt.rows, excerpt.frames), _columns(excerpt.rows)
            return python_frame_values(rows, self.call, self.function, arguments, self.python)
        spans = excerpt.frames.select(start=FRAME.start, end=FRAME.end, gap=excerpt.gap)
        return [self.python.results_around(self.function, spans, excerpt.rows, excerpt.core)]


def _head(pieces: Pieces, count: int) -> Iterator[pl.Series]:
    for piece in pieces:
        yield piece.head(count)
        if (count := count - len(piece)) <= 0:
            return


def _columns(rows: pl.DataFrame) -> list[pl.Expr]:
    return [pl.col(name) for name in rows.columns if name != FILLER]


def _as_partition(rows: pl.DataFrame, frames: pl.DataFrame, least: int = 0) -> pl.DataFrame:
    """Rows and frames as one in-memory partition, padded to equal length."""
    height = max(rows.height, frames.height, least)
    rows = pl.concat([rows, rows.clear(height - rows.height)], rechunk=True)
    frames = frames.select(pl.all().extend_constant(0, height - frames.height))
    return with_row_numbers(rows.hstack(frames.rechunk())).with_columns(partition=0)
