"""Deals the work of users' aggregates out to the worker processes, in bounded pieces.

Between steps an instance of the user's class is a pickle, so no worker keeps anything.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import polars as pl

from warre.core.context import TaskContext
from warre.core.types.data_types import polars_type
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.worker import from_arrow_bytes, to_arrow_bytes
from warre.udfs.python.callee import Callee
from warre.udfs.python.kinds import UserAggregate
from warre.udfs.worker.aggregation import Aggregation
from warre.udfs.worker.frame_aggregation import frame_results

Step = Callable[..., pl.DataFrame]
"""Takes the loaded Aggregation and the frames of one piece."""

_MOST_BYTES_IN_PIECE = 32 << 20
_FEWEST_ROWS_IN_MERGE = 64  # so that merging takes few rounds
_ROWS_IN_BLOCK = 16_384
_PIECES_AT_ONCE_PER_WORKER = 8
_ROWS_WORTH_A_NEW_WORKER = 10_000
_NO_INSTANCES = pl.DataFrame(schema={"group": pl.UInt32, "instance": pl.Binary})
_START, _END = pl.col("start"), pl.col("end")


class PythonAggregates:
    """Runs user aggregates in Python workers.

    In `arguments`, the first column is NULL on the rows to skip.
    """

    def __init__(self, workers: PythonWorkers, context: TaskContext) -> None:
        self._workers = workers
        self._context = context

    def updated(
        self, function: UserAggregate, arguments: pl.DataFrame, groups: pl.Series
    ) -> pl.Series:
        """A column with each group's updated instances in a few of its rows, and NULL elsewhere."""
        rows = arguments.with_columns(group=groups).with_row_index("row").drop_nulls("_0")
        rows = rows.sort("group", maintain_order=True)
        made = self._each_piece(function, Aggregation.updated, rows)
        if made is None:
            return _NO_INSTANCES["instance"].clear(arguments.height)
        places = pl.Series(dtype=pl.UInt32).clear(arguments.height)
        return made["instance"].gather(places.scatter(made["row"], range(made.height)))

    def merged(self, function: UserAggregate, lists: pl.Series, longest: int = 1) -> pl.Series:
        """The lists of instances, with those that are longer than `longest` merged into one."""
        rows = lists.to_frame("instance").with_row_index("group")
        is_long = pl.col("instance").list.len() > longest
        done, left = [rows.filter(~is_long)], rows.filter(is_long)
        left = left.explode("instance", empty_as_null=False)
        while (
            merged := self._each_piece(function, Aggregation.merged, left, _FEWEST_ROWS_IN_MERGE)
        ) is not None:
            is_alone = merged["group"].is_unique()
            done.append(merged.filter(is_alone).with_columns(pl.concat_list("instance")))
            left = merged.filter(~is_alone)
        return pl.concat(done).sort("group")["instance"]

    def results(self, function: UserAggregate, lists: pl.Series) -> pl.Series:
        rows = self.merged(function, lists, _FEWEST_ROWS_IN_MERGE).to_frame()
        values = self._each_piece(function, Aggregation.results, rows)
        if values is None:
            return pl.Series(dtype=polars_type(function.result))
        return values.to_series()

    def results_over_no_rows(self, function: UserAggregate, count: int) -> pl.Series:
        no_instances = pl.Series([[]], dtype=pl.List(pl.Binary))
        return self.results(function, no_instances).new_from_index(0, count)

    def results_over_frames(
        self, function: UserAggregate, arguments: pl.DataFrame, frames: pl.DataFrame
    ) -> pl.Series:
        """`frames` has the `start` and `end` of each, and neither ever goes back.

        The frames of a piece start in one block of rows and end in one. The blocks between come as
        instances, so a piece is small however long its frames are. With a column `previous`, which
        has the last earlier row that is equal, repeats are left out and all rows must come.
        """
        frames = frames.with_columns(first=_START // _ROWS_IN_BLOCK, last=_END // _ROWS_IN_BLOCK)
        is_distinct = "previous" in arguments.columns
        has_core = not is_distinct and (frames["last"] - frames["first"] > 1).any()
        blocks = self._block_instances(function, arguments) if has_core else _NO_INSTANCES

        def pieces() -> Iterator[tuple[pl.DataFrame, ...]]:
            for alike in frames.partition_by("first", "last"):
                is_all = alike.height == frames.height
                for some in self._workers.pieces_of(alike) if is_all else [alike]:
                    yield _frames_piece(some, arguments, blocks, skips_core=has_core)

        answers = self._run(function, frame_results, pieces(), arguments.height)
        return pl.concat(answers).to_series()

    def results_around(
        self, function: UserAggregate, spans: pl.DataFrame, rows: pl.DataFrame, core: pl.DataFrame
    ) -> pl.Series:
        """The results of frames that all take in the `core`'s instances, before their `gap`."""
        pieces = ((some, rows, core) for some in self._workers.pieces_of(spans))
        return pl.concat(self._run(function, frame_results, pieces, rows.height)).to_series()

    def _block_instances(self, function: UserAggregate, arguments: pl.DataFrame) -> pl.DataFrame:
        blocks = pl.int_range(arguments.height, eager=True) // _ROWS_IN_BLOCK
        instances = self.updated(function, arguments, blocks)
        return pl.DataFrame({"group": blocks, "instance": instances}).drop_nulls()

    def _each_piece(
        self, function: UserAggregate, step: Step, rows: pl.DataFrame, fewest: int = 1
    ) -> pl.DataFrame | None:
        """The answers to the pieces of `rows`, in order; None if there are no rows."""
        if rows.is_empty():
            return None
        fitting = int(_MOST_BYTES_IN_PIECE * rows.height / (rows.estimated_size() + 1))
        size = min(max(self._workers.pieces_of(rows)[0].height, fewest), max(fitting, 2))
        pieces = ((piece,) for piece in rows.iter_slices(size))
        return pl.concat(self._run(function, step, pieces, rows.height))

    def _run(
        self,
        function: UserAggregate,
        step: Step,
        pieces: Iterator[Sequence[pl.DataFrame]],
        rows: int,
    ) -> Iterator[pl.DataFrame]:
        job, is_large = partial(_take_step, step), rows >= _ROWS_WORTH_A_NEW_WORKER
        packed = ([to_arrow_bytes(frame) for frame in piece] for piece in pieces)
        while some := list(islice(packed, self._workers.count * _PIECES_AT_ONCE_PER_WORKER)):
            answers = self._workers.run(
                function.name, function.code, job, some, self._context, is_large=is_large
            )
            yield from map(from_arrow_bytes, answers)


def _frames_piece(
    frames: pl.DataFrame, arguments: pl.DataFrame, blocks: pl.DataFrame, *, skips_core: bool
) -> tuple[pl.DataFrame, ...]:
    """The frames, their rows and their core, with rows numbered from the first that is sent."""
    low, high = frames["start"][0], frames["end"][-1]
    first, last = frames["first"][0] + 1, frames["last"][0]
    gap_start = gap_end = low
    if skips_core and first < last:
        gap_start, gap_end = first * _ROWS_IN_BLOCK, last * _ROWS_IN_BLOCK
    rows = pl.concat([arguments[low:gap_start], arguments[gap_end:high]])
    if "previous" in rows.columns:
        rows = rows.with_columns(pl.col("previous") - low)
    spans = frames.select(_START - low, _END - low - (gap_end - gap_start), gap=gap_start - low)
    return spans, rows, blocks.filter(pl.col("group").is_between(first, last, closed="left"))


def _take_step(step: Step, name: str, callee: Callee, piece: Sequence[bytes]) -> bytes:
    return to_arrow_bytes(step(Aggregation(name, callee), *map(from_arrow_bytes, piece)))
