"""An aggregate's value for each row's frame, by the cheapest route that its states allow.

| Aggregate and frame | Route | Cost |
|---|---|---|
| any, over the whole partition | one group for each partition | n |
| exact sums and counts | differences of running totals | n |
| sums, min and max from the partition's start | a running fold | n |
| sums, min and max from a start that moves | folds of 1, 2, 4... rows | n log(frame) |
| any other | merged states of aligned blocks of 1, 2, 4... rows | n log(frame) |
| DISTINCT, from a start that moves | each frame's own rows | n x frame |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import polars as pl

from warre.exec.operators.window.frames import FRAME, PARTITION, ROW
from warre.sql.expr.window_calls import WindowCall
from warre.udfs.binding import Aggregator, Fold

_ROWS_AT_ONCE = 1 << 21
_GROUP = pl.col("group")
_STATE = pl.col("state")
_LAST_ROW = pl.when(FRAME.size > 0).then(FRAME.end - 1)


class FrameAggregate:
    """`rows` has the columns `arguments`, and FRAME unless the frame is the whole partition."""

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

    def values(self) -> pl.Series:
        if self._distinct:
            if self._frame.start is not None:
                return self._by_frame(self._distinct_states, FRAME.size)
            self._blank_duplicates()
        if self._frame.is_whole:
            return self._by_partition()
        return self.values_from(self.row_states())

    def row_states(self) -> pl.DataFrame:
        states = self._rows.group_by(ROW.set_sorted(), maintain_order=True).agg(**self._partial)
        return states.select(self._states)

    def values_from(self, states: pl.DataFrame) -> pl.Series:
        """Each frame's value, given a state for each row."""
        fold, is_running = self._function.fold, self._frame.start is None
        is_nested = any(dtype.is_nested() for dtype in states.dtypes)
        if fold is Fold.SUM and all(dtype.is_integer() for dtype in states.dtypes):
            return self._folded(states, _difference_of_totals)
        if fold and not is_nested:
            sliding = partial(_sliding, join=_JOINS[fold])
            return self._folded(states, _RUNNING[fold] if is_running else sliding)
        blocks = self._blocks(states)
        work = FRAME.size if is_nested else FRAME.size.clip(0, 2 * len(blocks))
        return self._by_frame(lambda frames: self._merged_states(blocks, frames), work)

    def _blank_duplicates(self) -> None:
        """An aggregate leaves out a row whose first argument is NULL."""
        is_first = pl.struct(PARTITION, *self._arguments).is_first_distinct()
        self._rows = self._rows.with_columns(pl.when(is_first).then(self._arguments[0]))

    def _by_partition(self) -> pl.Series:
        states = self._rows.group_by(PARTITION).agg(**self._partial)
        values = states.select(PARTITION, value=self._final(states))
        rows = self._rows.select(PARTITION).join(values, PARTITION, "left", maintain_order="left")
        return rows["value"]

    def _folded(
        self, states: pl.DataFrame, fold: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> pl.Series:
        folded = {s.name: fold(self._rows.with_columns(state=s)).to_series() for s in states}
        return self._final(pl.DataFrame(folded))

    def _by_frame(
        self, states_of: Callable[[pl.DataFrame], pl.DataFrame], work: pl.Expr
    ) -> pl.Series:
        """Each frame that has rows is computed once, in batches of bounded `work`."""
        is_new = (FRAME.size > 0) & pl.struct(FRAME.start, FRAME.end).is_first_distinct()
        rows = self._rows.select(FRAME.start, FRAME.end, is_new=is_new)
        rows = rows.with_columns(group=pl.when(FRAME.size > 0).then(pl.col("is_new").cum_sum()))
        frames = rows.filter("is_new").with_columns(batch=work.cum_sum() // _ROWS_AT_ONCE)
        values = [self._final(self._rows.clear().select(**self._partial))]
        for batch in frames.partition_by("batch"):
            self._check_cancelled()
            values.append(self._final(states_of(batch).sort(_GROUP)))
        return pl.concat(values).gather(rows["group"].fill_null(0))

    def _distinct_states(self, frames: pl.DataFrame) -> pl.DataFrame:
        members = frames.select(_GROUP, row=pl.int_ranges(FRAME.start, FRAME.end))
        members = members.explode("row", empty_as_null=False)
        values = self._rows.select(self._arguments)[members["row"]].with_columns(members["group"])
        return values.unique(maintain_order=True).group_by(_GROUP).agg(**self._partial)

    def _blocks(self, states: pl.DataFrame) -> list[pl.DataFrame]:
        """Row i of level k is the state of the rows from i * 2**k up to (i + 1) * 2**k."""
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
    """Whether equal rows may all be given to the function."""
    function = call.implementation
    return not call.distinct or (
        isinstance(function, Aggregator) and function.fold in (Fold.MIN, Fold.MAX)
    )


def state_columns(states: Sequence[pl.Expr]) -> dict[str, pl.Expr]:
    return {f"state_{at}": state for at, state in enumerate(states)}


def _covering_blocks(frames: pl.DataFrame, levels: int) -> Iterator[tuple[int, pl.DataFrame]]:
    """The blocks that make up each frame, in the order of their rows: two at most of a level."""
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
    """Exact even if the running total wraps."""
    totals = pl.concat([pl.Series([0], dtype=rows["state"].dtype), rows["state"].cum_sum()])
    return (totals.gather(rows["frame_end"]) - totals.gather(rows["frame_start"])).to_frame()


def _running_sum(rows: pl.DataFrame) -> pl.DataFrame:
    totals = _STATE.fill_null(0).cum_sum().over(PARTITION)
    return rows.select(totals.gather(_LAST_ROW).fill_null(0))


def _running_extreme(rows: pl.DataFrame, best_so_far: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Polars folds only numbers, and skips NaN, so other values take part by their ranks."""
    is_exact = rows["state"].to_physical().dtype.is_integer()
    rows = rows.with_columns(rank=_STATE.to_physical() if is_exact else _STATE.rank("dense"))
    is_record = pl.col("rank") == best_so_far(pl.col("rank")).over(PARTITION)
    rows = rows.with_columns(best=pl.when(is_record).then(ROW).forward_fill().gather(_LAST_ROW))
    return rows.select(_STATE.gather(pl.when(pl.col("best") >= FRAME.start).then("best")))


def _sliding(rows: pl.DataFrame, join: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> pl.DataFrame:
    """`state` covers twice as many rows in each round, which takes one bit of the frame's size."""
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
