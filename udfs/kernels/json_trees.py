"""Runs a function of JSON on a tree of many rows, and in Python on the rows that are left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_batches
from warre.core.frames.sizes import slices_of
from warre.core.scanning.kernels.json_node_codes import ARRAY, PRINTED
from warre.core.scanning.start_up import BY_PYTHON, is_worth_scanning
from warre.core.types.data_types import DataType, polars_type
from warre.udfs.binding import Scalar

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_BLOCK_SIZE = 1 << 20
_LARGEST_BLOCK = 1 << 28  # the kernel's offsets have 32 bits
_WORK_OF_A_CALL = 32  # the bytes that Python parses in the time that a row costs by itself


@dataclass(frozen=True)
class JsonFunction:
    """A function whose first argument is JSON text, in two ways that give the same answers.

    `exactly` takes Python values, and NULLs only if it `takes_nulls`. `quickly` takes the roots of
    a tree of that `style` as JsonValues, and a Series for each further argument.
    """

    exactly: Callable[..., Any]
    quickly: Callable[..., pl.Series]
    result: DataType
    style: int = PRINTED
    takes_nulls: bool = False

    def bound(self, types: Sequence[DataType]) -> Scalar:
        return Scalar(tuple(types), self.result, self.lower)

    def lower(self, *arguments: pl.Expr) -> pl.Expr:
        return over_batches(self.answers, arguments, polars_type(self.result))

    def answers(self, *columns: pl.Series) -> pl.Series:
        size = int(columns[0].estimated_size()) + _WORK_OF_A_CALL * len(columns[0])
        if not is_worth_scanning(size, BY_PYTHON):
            return self._in_python(columns)
        blocks = slices_of(columns[0].to_frame().with_row_index("row_"), _BLOCK_SIZE)
        cuts = ([each.slice(block[0, 0], len(block)) for each in columns] for block in blocks)
        return pl.concat(self._of_block(*cut) for cut in cuts)

    def _of_block(self, texts: pl.Series, *others: pl.Series) -> pl.Series:
        from warre.core.scanning.json_tree import JsonTree

        if texts.str.len_bytes().cast(pl.Int64).sum() > _LARGEST_BLOCK:
            return self._in_python([texts, *others])
        tree = JsonTree(texts, self.style)
        answers = self.quickly(tree.roots, *others).cast(polars_type(self.result)).alias("")
        is_left = pl.Series(tree.is_left)
        for other in () if self.takes_nulls else others:
            is_left |= other.is_null()
        if not is_left.any():
            return answers
        rest = self._in_python([each.filter(is_left) for each in (texts, *others)])
        return rest.gather((is_left.cum_sum() - 1).set(~is_left, None)).zip_with(is_left, answers)

    def _in_python(self, columns: Sequence[pl.Series]) -> pl.Series:
        dtype = polars_type(self.result)
        return map_distinct(self.exactly, columns, dtype, takes_nulls=self.takes_nulls)


def array_lengths(roots: JsonValues) -> pl.Series:
    arrays = roots.only(ARRAY)
    return arrays.by_row(arrays.sizes)


def compact_texts(values: JsonValues) -> pl.Series:
    return values.by_row(values.json())
