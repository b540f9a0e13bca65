"""Tells a cell that could not be read from one that holds no value, though both become NULL."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.values.text_forms import NO_VALUE


def is_lost(
    text: pl.Expr, value: pl.Expr, placeholders: Sequence[str] = NO_VALUE, *, trims: bool = False
) -> pl.Expr:
    """Whether `text` was read as a NULL `value` though it is not a placeholder, such as `-`."""
    if not trims:
        return value.is_null() & ~text.is_in(placeholders)

    def kernel(cells: pl.Series, is_null: pl.Series) -> pl.Series:
        """Trims only the cells that became NULL, which are usually few."""
        return amended(is_null, is_null, cells, lambda c: ~c.str.strip_chars().is_in(placeholders))

    return over_batches(kernel, [text, value.is_null()], pl.Boolean())
