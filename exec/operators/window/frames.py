"""Finds each row's partition, peers and frame, as spans of row numbers among sorted rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import cast

import polars as pl

from warre.core.types.data_types import (
    FLOATS,
    INSTANT,
    TIMESTAMP,
    DataType,
    DecimalType,
    is_text,
    polars_type,
)
from warre.core.values.datetimes import add_months
from warre.core.values.decimals import wide
from warre.core.values.instants import instant_at, local_time
from warre.sql.expr.nodes import Column
from warre.sql.expr.window_calls import Frame, Offset
from warre.sql.plan.nodes import SortKey
from warre.udfs.binding import Place, Span

ROW = pl.col("row")
PARTITION = pl.col("partition")
PARTITION_SPAN = Span(pl.col("partition_start"), pl.col("partition_end"))
PEERS = Span(pl.col("peers_start"), pl.col("peers_end"))
FRAME = Span(pl.col("frame_start"), pl.col("frame_end"))
_PEER_GROUPS = (PEERS.start == ROW).cum_sum()
PLACE = Place(
    ROW, PARTITION_SPAN, PEERS, _PEER_GROUPS - _PEER_GROUPS.gather(PARTITION_SPAN.start) + 1, FRAME
)


@dataclass(frozen=True)
class Edge:
    """The start or the end of a RANGE frame, at an offset from each row's key."""

    key: SortKey
    offset: Offset
    is_end: bool
    is_standard: bool
    in_months: bool
    zone: str

    @property
    def is_past_ties(self) -> bool:
        """Whether the rows at exactly the offset come before the edge."""
        return self.is_end if self.is_standard else self.offset > 0


Search = Callable[[Edge], pl.Series]
"""For each row, the row number at which the edge lies."""

_MICROSECONDS = 1_000_000
_LARGEST_WIDE = 2**127 - 1
_PAST_THE_CALENDAR = _ROOM_IN_A_WORD = 2**62


def with_row_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(row=pl.int_range(pl.len()))


def with_partitions(rows: pl.DataFrame, keys: Sequence[Column]) -> pl.DataFrame:
    """Add PARTITION and PARTITION_SPAN to rows that are numbered, and sorted by the keys."""
    start, end = _runs_of_equal(rows, [pl.col(key.key) for key in keys])
    return rows.with_columns(partition=start.set_sorted(), partition_start=start, partition_end=end)


def with_peers(rows: pl.DataFrame, order: Sequence[SortKey]) -> pl.DataFrame:
    start, end = _runs_of_equal(rows, [PARTITION, *(pl.col(key.column.key) for key in order)])
    return rows.with_columns(peers_start=start, peers_end=end)


def _runs_of_equal(rows: pl.DataFrame, values: Sequence[pl.Expr]) -> tuple[pl.Series, pl.Series]:
    """For each row, where the run of rows with its values starts and ends."""
    changes = (value.ne_missing(value.shift()) for value in values)
    is_first = rows.select(pl.any_horizontal(ROW == 0, *changes)).to_series()
    starts, run = is_first.arg_true().cast(pl.Int64), is_first.cum_sum() - 1
    return starts.gather(run), starts.shift(-1, fill_value=rows.height).gather(run)


def with_frame(
    rows: pl.DataFrame, frame: Frame, order: Sequence[SortKey], search: Search | None = None
) -> pl.DataFrame:
    """Adds FRAME to rows that have their other spans. An empty frame ends where it starts."""
    in_partitions = partial(_search_partitions, rows)

    def edge(offset: Offset, *, is_end: bool) -> pl.Expr:
        if not frame.by_value:
            return (ROW + (int(offset) + is_end)).clip(PARTITION_SPAN.start, PARTITION_SPAN.end)
        if not offset or not order:
            return PEERS.end if is_end else PEERS.start
        at = Edge(order[0], offset, is_end, frame.is_standard, frame.in_months[is_end], frame.zone)
        return _edge_at_distance(search or in_partitions, at)

    framed = rows.with_columns(
        frame_start=PARTITION_SPAN.start
        if frame.start is None
        else edge(frame.start, is_end=False),
        frame_end=PARTITION_SPAN.end if frame.end is None else edge(frame.end, is_end=True),
    )
    return framed.with_columns(frame_end=pl.max_horizontal(FRAME.start, FRAME.end))


def totals_before(values: pl.Series) -> pl.Series:
    """The sum of the values before each row, and then that of all."""
    return pl.concat([pl.Series(values.name, [0], values.dtype), values.cum_sum()], rechunk=True)


def runs(is_first: pl.Expr, *, last_is_open: bool = False) -> Span:
    """The span of each row's run, given where runs start. An end outside the rows is NULL."""
    is_last = is_first.shift(-1, fill_value=not last_is_open)
    return Span(
        pl.when(is_first).then(ROW).forward_fill(), pl.when(is_last).then(ROW + 1).backward_fill()
    )


def edges_among(others: pl.DataFrame, rows: pl.DataFrame, edge: Edge) -> pl.Series:
    """For each row, how many of the sorted others come before its edge."""
    everything = Span(pl.lit(0, pl.Int64), pl.lit(others.height, pl.Int64))
    return _search(others, rows, everything, edge)


def _edge_at_distance(search: Search, edge: Edge) -> pl.Expr:
    """The row number of a RANGE edge. A NULL or text key has only its peers within range."""
    key = edge.key
    at_peers = PEERS.end if edge.is_past_ties else PEERS.start
    found = at_peers if is_text(key.column.type) else search(edge)
    for_null = PEERS.end if edge.is_end and key.nulls_last else at_peers
    return pl.when(pl.col(key.column.key).is_null()).then(for_null).otherwise(found)


def _search_partitions(rows: pl.DataFrame, edge: Edge) -> pl.Series:
    """If whole keys leave room, lay the partitions out on one line, and search it just once."""
    key = edge.key
    if key.column.type in FLOATS or edge.in_months:
        return _search(rows, rows, PARTITION_SPAN, edge)
    values = rows[key.column.key].to_physical()
    least, greatest = cast("tuple[int, int]", (values.min() or 0, values.max() or 0))
    width = greatest - least + 1
    stride = width + 4  # room for the keys, the farthest edges, and NULL beyond those
    if max(-least, greatest, stride * rows.height) >= _ROOM_IN_A_WORD:
        return _search(rows, rows, PARTITION_SPAN, edge)
    values = values.cast(pl.Int64)
    rising = greatest - values if key.descending else values - least
    origins = rows["partition_start"] * stride
    line = origins + rising.fill_null(width + 1 if key.nulls_last else -2)
    away = max(-width, min(_whole_units(edge), width))
    edges = origins + (rising.fill_null(0) + away).clip(-1, width)
    return line.search_sorted(edges, "right" if edge.is_past_ties else "left").cast(pl.Int64)


def _search(others: pl.DataFrame, rows: pl.DataFrame, within: Span, edge: Edge) -> pl.Series:
    """A binary search of each row's span of the others, for all the rows at once."""
    value = _rising(edge.key)
    own = _months_away(edge) if edge.in_months else value
    values = pl.lit(others.select(value).to_series())
    found, probe, end = pl.col("found"), pl.col("probe"), pl.col("end")
    is_before = _is_before(pl.col("other"), pl.col("own"), edge).fill_null(not edge.key.nulls_last)
    search = rows.select(own=own, found=within.start, end=within.end)
    longest: int = rows.select(within.size.max()).item()
    for power in reversed(range(longest.bit_length())):
        search = (
            search.with_columns(probe=found + (1 << power))
            .with_columns(other=values.gather(pl.min_horizontal(probe, end) - 1))
            .with_columns(found=pl.when(probe <= end, is_before).then(probe).otherwise(found))
        )
    return search["found"]


def _rising(key: SortKey) -> pl.Expr:
    """The key as numbers that increase in the window's order."""
    value = pl.col(key.column.key)
    if key.column.type in FLOATS:
        value = value.cast(pl.Float64).fill_nan(float("inf"))
    else:
        value = value.to_physical().cast(pl.Int128)
    return 0 - value if key.descending else value


def _months_away(edge: Edge) -> pl.Expr:
    """Each row's frame bound for a RANGE in months, on the scale of `_rising` keys.

    A bound outside the calendar sorts beyond every key.
    """
    key, sign = edge.key, -1 if edge.key.descending else 1
    value, months = pl.col(key.column.key), pl.lit(sign * edge.offset)
    if key.column.type is INSTANT:
        moved = instant_at(add_months(local_time(value, edge.zone), months), edge.zone)
    else:
        moved = add_months(value.cast(pl.Datetime("us")), months)
    place = moved.cast(polars_type(key.column.type)).to_physical().cast(pl.Int128) * sign
    return place.fill_null(_PAST_THE_CALENDAR if edge.offset > 0 else -_PAST_THE_CALENDAR)


def _is_before(other: pl.Expr, own: pl.Expr, edge: Edge) -> pl.Expr:
    precedes = pl.Expr.le if edge.is_past_ties else pl.Expr.lt
    if edge.in_months:
        return precedes(other, own)
    is_float = edge.key.column.type in FLOATS
    limit = pl.lit(float(edge.offset)) if is_float else wide(_whole_units(edge))
    if is_float and edge.is_standard:
        return precedes(other, own + limit)
    gap = pl.when(other == own).then(0).otherwise(other - own)  # infinities are peers too
    has_wrapped = (other > own) != (gap > 0)
    return pl.when(has_wrapped).then(other < own).otherwise(precedes(gap, limit))


def _whole_units(edge: Edge) -> int:
    """The offset in the integer units in which the key is stored, such as microseconds."""
    data_type = edge.key.column.type
    one = _steps_in_unit(data_type)
    units = Fraction(edge.offset) * one
    if isinstance(data_type, DecimalType) and not edge.is_standard:
        units += one - 1 if edge.offset > 0 else 1 - one
    whole = math.floor(units) if edge.is_past_ties else math.ceil(units)
    return max(-_LARGEST_WIDE, min(whole, _LARGEST_WIDE))


def _steps_in_unit(data_type: DataType) -> int:
    if isinstance(data_type, DecimalType):
        return int(10**data_type.scale)
    return _MICROSECONDS if data_type in (TIMESTAMP, INSTANT) else 1
