"""A block nested-loop join: any kind, on any condition and of any size, in bounded memory.

Each chunk of the probe side is joined with each chunk of the build side. The pairs stream out, and
their rows are marked. The marks then give the unpaired rows of outer, semi and anti joins.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import polars as pl

from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of
from warre.core.frames.streams import batches_of, lazy_from
from warre.exec.operators.joins import Matches, Pairing, join_on_keys
from warre.exec.operators.rows import FILLER, schema_of
from warre.exec.physical_nodes import HashJoin
from warre.exec.shuffle.blocks import Blocks
from warre.sql.plan.nodes import JoinKind

if TYPE_CHECKING:
    from numpy import bool_
    from numpy.typing import NDArray

# The joins that give a side's rows unpaired: those with a match (True), or those without.
_LEFT_UNPAIRED = {
    JoinKind.LEFT: False,
    JoinKind.FULL: False,
    JoinKind.ANTI: False,
    JoinKind.SEMI: True,
}
_RIGHT_UNPAIRED = {JoinKind.RIGHT: False, JoinKind.FULL: False}


class _Side:
    """Numbers one side's rows and marks those that match, if the join gives any unpaired."""

    def __init__(self, number: str, wants_matched: bool | None) -> None:
        self.numbers = [] if wants_matched is None else [number]
        self._wants_matched = wants_matched
        self._marks: NDArray[bool_]

    def expect(self, rows: int) -> None:
        import numpy

        self._marks = numpy.zeros(rows if self.numbers else 0, bool)

    def numbered(self, rows: pl.DataFrame, first: int = 0) -> pl.LazyFrame:
        return rows.lazy().with_row_index(self.numbers[0], first) if self.numbers else rows.lazy()

    def mark(self, pairs: pl.DataFrame) -> None:
        for number in self.numbers:
            self._marks[pairs[number].to_numpy()] = True

    def unpaired(self, rows: pl.DataFrame, first: int = 0) -> Iterator[pl.DataFrame]:
        if self.numbers:
            yield rows.filter(self._marks[first : first + rows.height] == self._wants_matched)


def block_nested_loop_join(
    built: Blocks,
    probe: pl.LazyFrame,
    node: HashJoin,
    keep_matches: Matches,
    operator_memory: int,
    pairing: Pairing | None,
) -> pl.LazyFrame:
    schema, operator_memory = schema_of(node.columns), max(operator_memory, SMALLEST_CHUNK)
    gives_pairs = node.kind not in (JoinKind.SEMI, JoinKind.ANTI)
    left = _Side("left_row", _LEFT_UNPAIRED.get(node.kind))
    right = _Side("right_row", _RIGHT_UNPAIRED.get(node.kind))
    build_side, probe_side = (left, right) if node.builds_left else (right, left)

    def built_chunks() -> Iterator[tuple[pl.DataFrame, int]]:
        first = 0
        for chunk in chunks_of(built.frames(), operator_memory):
            yield chunk, first
            first += chunk.height

    def pairs_of(hashed: pl.LazyFrame, streamed: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        sides = (hashed, streamed) if node.builds_left else (streamed, hashed)
        pairs = pairing.pairs(*sides, keep_matches) if pairing else None
        if pairs is None:
            pairs = keep_matches(join_on_keys(*sides, node, JoinKind.INNER), node.condition)
        wanted = [*left.numbers, *right.numbers, *(c.key for c in node.columns if gives_pairs)]
        for batch in batches_of(pairs.select(wanted) if wanted else pairs):
            left.mark(batch)
            right.mark(batch)
            if gives_pairs:
                yield batch

    def unpadded() -> Iterator[pl.DataFrame]:
        build_side.expect(built.rows)
        for chunk in chunks_of(batches_of(probe), operator_memory):
            probe_side.expect(chunk.height)
            for hashed in built_chunks():
                yield from pairs_of(build_side.numbered(*hashed), probe_side.numbered(chunk))
            yield from probe_side.unpaired(chunk)
        for hashed in built_chunks() if build_side.numbers else ():
            yield from build_side.unpaired(*hashed)

    def rows() -> Generator[pl.DataFrame]:
        for frame in unpadded():
            absent = [name for name in schema if name not in frame.columns]
            padding = {name: pl.lit(name == FILLER or None, schema[name]) for name in absent}
            yield frame.with_columns(**padding).select(*schema)

    return lazy_from(rows, schema)
