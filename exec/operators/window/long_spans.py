"""Finds the spans of rows in one partition that is longer than memory, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from warre.core.frames.ipc import detached
from warre.exec.operators.window.frames import Edge, edges_among, runs, with_frame
from warre.exec.shuffle.stored_rows import StoredRows, with_changes
from warre.sql.expr.window_calls import Frame
from warre.sql.plan.nodes import SortKey

PEER_GROUP = pl.col("peer_group")


class LongSpans:
    """Reads a stored partition by blocks, with spans as row numbers from the partition's start."""

    def __init__(self, rows: StoredRows, order: Sequence[SortKey]) -> None:
        self._rows = rows
        self._order = order
        self._names = list(dict.fromkeys(key.column.key for key in order))
        first_changes: list[int | None] = [None] * len(rows.bounds)
        lasts = []
        for at, (block, is_first) in enumerate(self._changes() if order else ()):
            if is_first.any():
                first_changes[at] = rows.bounds[at] + is_first.arg_true()[0]
            lasts.append(detached(block.select(self._names).tail(1)))
        self._last_keys = pl.concat(lasts, rechunk=True) if order else pl.DataFrame()
        self._last_peers_ends = pl.Series([*first_changes[1:-1], rows.height]).backward_fill()

    def blocks(self) -> Iterator[pl.DataFrame]:
        """Each block with its row numbers, PARTITION_SPAN, PEERS and PEER_GROUP."""
        peers_start = peer_group = 0
        for at, (block, is_first) in enumerate(self._changes()):
            peers = runs(pl.col("new_peers"), last_is_open=True)
            spanned = block.with_columns(
                row=pl.int_range(self._rows.bounds[at], self._rows.bounds[at + 1]),
                new_peers=is_first,
            ).with_columns(
                partition_start=pl.lit(0, pl.Int64),
                partition_end=pl.lit(self._rows.height, pl.Int64),
                peers_start=peers.start.fill_null(peers_start),
                peers_end=peers.end.fill_null(self._last_peers_ends[at]),
                peer_group=pl.col("new_peers").cast(pl.Int64).cum_sum() + peer_group,
            )
            peers_start, peer_group = spanned.select("peers_start", PEER_GROUP).row(-1)
            yield spanned

    def with_frame(self, spanned: pl.DataFrame, frame: Frame) -> pl.DataFrame:
        return with_frame(spanned, frame, self._order, partial(self._search, spanned))

    def _changes(self) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        return with_changes(iter(self._rows), self._names)

    def _search(self, spanned: pl.DataFrame, edge: Edge) -> pl.Series:
        """Find each RANGE edge: first its block, by the blocks' last keys, and then its row."""
        rows = spanned.select(edge.key.column.key)
        rows = rows.with_columns(block=edges_among(self._last_keys, rows, edge))
        edges = []
        for alike in rows.with_columns(run=pl.col("block").rle_id()).partition_by("run"):
            at = min(alike["block"][0], self._last_keys.height - 1)
            found = edges_among(self._rows.block(at), alike, edge)
            edges.append(found + self._rows.bounds[at])
        return pl.concat(edges)
