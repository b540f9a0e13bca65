"""An aggregate's value for each row's frame, by the cheapest route that its states allow.

| Aggregate and frame | Route | Cost |
|---|---|---|
| any, over the whole partition | one group for each partition | n |
| exact sums and counts | differences of running totals | n |
| sums, min and max from the partition's start | a running fold | n |
| sums, min and max from a start that moves | folds of 1, 2, 4... rows | n log(frame) |
| variance and its kin | merged states of rows, pairs, pairs of pairs... | n |
| percentiles | a search by the bits of the values' ranks | n log(frame) |
| any other | merged states of aligned blocks of 1, 2, 4... rows | n log(frame) |
| sums and counts of DISTINCT values | each row added to the frames in which it counts | n log(n) |
| any other DISTINCT, from a start that moves | each frame's own rows | n x frame |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from warre.exec.operators.window.frames import FRAME, PARTITION, ROW, totals_before
from warre.exec.operators.window.pieces import Pieces, by_partition, cell_counts, gathered
from warre.sql.expr.window_calls import WindowCall
from warre.udfs.binding import Aggregator, Fold, Ranked

if TYPE_CHECKING:
    from warre.exec.operators.window.stretches import Numbers

_ROWS_AT_ONCE = 1 << 21
_CELLS_AT_ONCE = 1 << 19  # arrays are copied several times as they merge
_FRAMES_TO_MERGE, _FRAMES_TO_RANK = 1 << 16, 1 << 14  # at once, to stay in the processor's cache
_GROUP = pl.col("group")
_STATE = pl.col("state")
_LAST_ROW = pl.when(FRAME.size > 0).then(FRAME.end - 1)


class FrameAggregate:
    """Computes one aggregate for the frame of each of the `rows`, which are in memory.

    They have the columns `arguments`, and FRAME unless the frame is the whole partition.
    """

    def __init__(
        self,
        rows: pl.DataFrame,
        call: WindowCall,
        arguments: Sequence[pl.Expr],
        check_cancelled: Callable[[], None],
    ) -> None:
        assert isinstance(call.implementation, Aggregator)
        self._function = call.implementation
        self._frame = call.frame
        self._check_cancelled = check_cancelled
        named = {f"argument_{at}": argument for at, argument in enumerate(arguments)}
        self._rows, self._arguments = rows.with_columns(**named), list(named)
        self._partial = state_columns(self._function.partial(*map(pl.col, named)))
        self._states = [pl.col(name) for name in self._partial]
        self._merge = state_columns(self._function.merge(*self._states))
        self._distinct = not keeps_duplicates(call)

    def values(self) -> Pieces:
        if self._distinct:
            if self._frame.start is not None:
                return self._of_distinct_values()
            self._blank_duplicates()
        if self._frame.is_whole:
            return self._by_partition()
        if self._function.of_ranked:
            return self._by_ranks(self._function.of_ranked)
        return self.values_from(self.row_states())

    def row_states(self) -> pl.DataFrame:
        if self._function.of_row:
            columns = state_columns(self._function.of_row(*map(pl.col, self._arguments)))
            return self._rows.with_columns(**columns).select(self._states)
        states = self._rows.group_by(ROW.set_sorted(), maintain_order=True).agg(**self._partial)
        return states.select(self._states)

    def values_from(self, states: pl.DataFrame) -> Pieces:
        """Each frame's value, given a state for each row."""
        fold, is_running = self._function.fold, self._frame.start is None
        is_nested = any(dtype.is_nested() for dtype in states.dtypes)
        if fold is Fold.SUM and all(dtype.is_integer() for dtype in states.dtypes):
            return self._folded(states, _difference_of_totals)
        if fold and not is_nested:
            sliding = partial(_sliding, join=_JOINS[fold])
            return self._folded(states, _RUNNING[fold] if is_running else sliding)
        if self._function.of_row:
            return self._by_halving(states)
        blocks = self._blocks(states)
        merged = partial(self._merged_states, blocks)
        if is_nested:
            return self._by_frame(merged, _cells_to_merge(blocks), _CELLS_AT_ONCE)
        return self._by_frame(merged, FRAME.size.clip(0, 2 * len(blocks)), _ROWS_AT_ONCE)

    def _of_distinct_values(self) -> Pieces:
        if self._function.fold is Fold.SUM:
            from warre.exec.operators.window.repeats import move_forward, totals_without_repeats
            from warre.exec.operators.window.stretches import distinct_frames, frame_edges

            start, end, places = distinct_frames(*frame_edges(self._rows))
            if move_forward(start, end):
                previous = self._rows.select(ROW.shift().over(self._arguments)).to_series()
                totals = totals_without_repeats(self.row_states(), previous, start, end)
                return [self._final(pl.concat([self._no_states(), totals])).gather(places)]
        return self._by_frame(self._distinct_states, FRAME.size, _ROWS_AT_ONCE)

    def _by_halving(self, states: pl.DataFrame) -> Pieces:
        from warre.exec.operators.window.halving import merged_states

        def values_of(stretch: pl.DataFrame, start: Numbers, end: Numbers) -> pl.Series:
            return self._final(merged_states(stretch, start, end, self._function.merge))

        return self._by_stretch(states, values_of, _FRAMES_TO_MERGE)

    def _by_ranks(self, read: Callable[[Ranked], pl.Series]) -> Pieces:
        from warre.exec.operators.window.ranked_frames import RankedFrames

        def values_of(stretch: pl.DataFrame, start: Numbers, end: Numbers) -> pl.Series:
            return read(RankedFrames(stretch.to_series(), start, end))

        return self._by_stretch(self._rows.select(self._arguments[0]), values_of, _FRAMES_TO_RANK)

    def _by_stretch(
        self, inputs: pl.DataFrame, values_of: Callable[..., pl.Series], at_once: int
    ) -> Pieces:
        from warre.exec.operators.window.stretches import by_stretch

        of_no_rows = self._final(self._no_states())
        for values in by_stretch(self._rows, inputs, values_of, of_no_rows, at_once):
            self._check_cancelled()
            yield values

    def _no_states(self) -> pl.DataFrame:
        """The state of no rows."""
        return self._rows.clear().select(**self._partial)

    def _blank_duplicates(self) -> None:
        """For DISTINCT, set the first argument of each repeat to NULL, so that it is skipped."""
        is_first = pl.struct(PARTITION, *self._arguments).is_first_distinct()
        self._rows = self._rows.with_columns(pl.when(is_first).then(self._arguments[0]))

    def _by_partition(self) -> Pieces:
        states = self._rows.group_by(PARTITION).agg(**self._partial)
        return by_partition(self._rows["partition"], states["partition"], self._final(states))

    def _folded(self, states: pl.DataFrame, fold: Callable[[pl.DataFrame], pl.DataFrame]) -> Pieces:
        folded = {s.name: fold(self._rows.with_columns(state=s)).to_series() for s in states}
        return [self._final(pl.DataFrame(folded))]

    def _by_frame(
        self, states_of: Callable[[pl.DataFrame], pl.DataFrame], work: pl.Expr, most_work: int
    ) -> Pieces:
        """Compute each distinct frame once, in batches whose total `work` is bounded."""
        span = pl.struct(FRAME.start, FRAME.end)
        is_new = (FRAME.size > 0) & span.ne_missing(span.shift())
        rows = self._rows.select(FRAME.start, FRAME.end, is_new=is_new)
        rows = rows.with_columns(batch=(work * pl.col("is_new")).cum_sum() // most_work)
        of_no_rows = self._final(self._no_states())
        for batch in rows.partition_by("batch"):
            self._check_cancelled()
            batch = batch.with_columns(group=pl.col("is_new").cum_sum() * (FRAME.size > 0))
            values, frames = [of_no_rows], batch.filter("is_new")
            if frames.height:
                values.append(self._final(states_of(frames).sort(_GROUP)))
            yield from gathered(pl.concat(values), batch["group"])

    def _distinct_states(self, frames: pl.DataFrame) -> pl.DataFrame:
        members = frames.select(_GROUP, row=pl.int_ranges(FRAME.start, FRAME.end))
        members = members.explode("row", empty_as_null=False)
        values = self._rows.select(self._arguments)[members["row"]].with_columns(members["group"])
        return values.unique(maintain_order=True).group_by(_GROUP).agg(**self._partial)

    def _blocks(self, states: pl.DataFrame) -> list[pl.DataFrame]:
        """A segment tree.

        Row i of level k is the state of the rows from i * 2**k to (i + 1) * 2**k.
        """
        longest: int = self._rows.select(FRAME.size.max()).item()
        levels = [states]
        for _ in range(1, longest.bit_length()):
            pairs = levels[-1].with_columns(group=(pl.int_range(pl.len()) // 2).set_sorted())
            merged = pairs.group_by(_GROUP, maintain_order=True).agg(**self._merge)
            levels.append(merged.select(self._states))
        return levels

    def _merged_states(self, blocks: Sequence[pl.DataFrame], frames: pl.DataFrame) -> pl.DataFrame:
        pieces = [
            blocks[level][chosen["block"]].with_columns(chosen["group"])
            for level, chosen in _covering_blocks(frames, len(blocks))
        ]
        return pl.concat(pieces).group_by(_GROUP).agg(**self._merge)

    def _final(self, states: pl.DataFrame) -> pl.Series:
        return states.with_columns(value=self._function.final(*self._states))["value"]


def keeps_duplicates(call: WindowCall) -> bool:
    """Whether duplicates may stay: the call has no DISTINCT, or it is min or max."""
    function = call.implementation
    return not call.distinct or (
        isinstance(function, Aggregator) and function.fold in (Fold.MIN, Fold.MAX)
    )


def state_columns(states: Sequence[pl.Expr]) -> dict[str, pl.Expr]:
    return {f"state_{at}": state for at, state in enumerate(states)}


def _cells_to_merge(blocks: Sequence[pl.DataFrame]) -> pl.Expr:
    """An upper bound, for each frame, on the number of nested values in the states to merge."""
    cells = [pl.select(pl.sum_horizontal(map(cell_counts, level))).to_series() for level in blocks]
    totals = pl.lit(totals_before(cells[0]))
    in_rows = totals.gather(FRAME.end) - totals.gather(FRAME.start)
    return in_rows.clip(0, 2 * sum(level.top_k(1).item() for level in cells))


def _covering_blocks(frames: pl.DataFrame, levels: int) -> Iterator[tuple[int, pl.DataFrame]]:
    """The segment tree's blocks that make up each frame, in row order: at most two of a level."""
    right_ends = []
    for level in range(levels):
        yield level, frames.filter(FRAME.start % 2 == 1).select(_GROUP, block=FRAME.start)
        last = frames.filter(FRAME.end % 2 == 1).select(_GROUP, block=FRAME.end - 1)
        right_ends.append((level, last))
        frames = frames.select(_GROUP, (FRAME.start + 1) // 2, FRAME.end // 2).filter(
            FRAME.size > 0
        )
    yield from reversed(right_ends)


def _difference_of_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Each frame's sum from prefix sums. It is exact even if those wrap."""
    totals = totals_before(rows["state"])
    return (totals.gather(rows["frame_end"]) - totals.gather(rows["frame_start"])).to_frame()


def _running_sum(rows: pl.DataFrame) -> pl.DataFrame:
    totals = _STATE.fill_null(0).cum_sum().over(PARTITION)
    return rows.select(totals.gather(_LAST_ROW).fill_null(0))


def _running_extreme(rows: pl.DataFrame, best_so_far: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """The running min or max. Values other than integers are compared by their ranks.

    Polars' `cum_min` and `cum_max` take only numbers, and skip NaN.
    """
    is_exact = rows["state"].to_physical().dtype.is_integer()
    rows = rows.with_columns(rank=_STATE.to_physical() if is_exact else _STATE.rank("dense"))
    is_record = pl.col("rank") == best_so_far(pl.col("rank")).over(PARTITION)
    rows = rows.with_columns(best=pl.when(is_record).then(ROW).forward_fill().gather(_LAST_ROW))
    return rows.select(_STATE.gather(pl.when(pl.col("best") >= FRAME.start).then("best")))


def _sliding(rows: pl.DataFrame, join: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Fold sliding frames by doubling, as a sparse table does.

    In round k, `state` covers 2**k rows, and is added to the frames whose size has bit k set.
    """
    longest: int = rows.select(FRAME.size.max()).item()
    rows = rows.select(_STATE, at=FRAME.start, size=FRAME.size, total=pl.when(False).then(_STATE))
    for power in range(max(longest, 1).bit_length()):
        step = pl.col("size") & (1 << power)
        rows = rows.with_columns(
            taken=_STATE.gather(pl.when(step > 0).then("at")), ahead=_STATE.shift(-(1 << power))
        ).with_columns(
            total=join(pl.col("total"), pl.col("taken")),
            state=join(_STATE, pl.col("ahead")),
            at=pl.col("at") + step,
        )
    return rows.select("total")


# Comparisons put NaN above every number, as min and max need.
_JOINS: dict[Fold, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    Fold.SUM: lambda a, b: a.fill_null(0) + b.fill_null(0),
    Fold.MIN: lambda a, b: pl.when((a <= b) | b.is_null()).then(a).otherwise(b),
    Fold.MAX: lambda a, b: pl.when((a >= b) | b.is_null()).then(a).otherwise(b),
}
_RUNNING: dict[Fold, Callable[[pl.DataFrame], pl.DataFrame]] = {
    Fold.SUM: _running_sum,
    Fold.MIN: lambda rows: _running_extreme(rows, pl.Expr.cum_min),
    Fold.MAX: lambda rows: _running_extreme(rows, pl.Expr.cum_max),
}
