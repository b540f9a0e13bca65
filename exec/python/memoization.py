"""Caches a pure function's results for the length of a statement."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl
from polars.datatypes import DataTypeClass

_MOST_ROWS_KEPT = 500_000  # each batch is joined with them all
_MOST_BYTES_KEPT = 32 << 20
_RESULT, _IS_KNOWN = "result", "is_known"


class ResultCache:
    """Threads share it without a lock, so two that meet a new value at once both compute it."""

    def __init__(self) -> None:
        self._known: pl.DataFrame | None = None

    def of(self, arguments: pl.DataFrame, call: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
        """The result for each row, with `call` given only rows that are distinct and new."""
        if any(dtype.is_nested() and _has_floats(dtype) for dtype in arguments.dtypes):
            return call(arguments)
        rows = arguments.with_columns(_signs(arguments))
        known, new = self._known, rows
        if known is not None:
            found = _looked_up(rows, known)
            if not found[_IS_KNOWN].has_nulls():
                return found[_RESULT]
            new = rows.filter(found[_IS_KNOWN].is_null())
        new = new.unique(maintain_order=True)
        results = call(new.select(arguments.columns))
        new = new.with_columns(results.alias(_RESULT), pl.lit(True).alias(_IS_KNOWN))
        self._keep(new, rows.columns)
        if new.height == rows.height:
            return results
        return _looked_up(rows, new if known is None else pl.concat([known, new]))[_RESULT]

    def _keep(self, new: pl.DataFrame, keys: list[str]) -> None:
        known = self._known
        if known is None:
            self._known = new
        elif known.height < _MOST_ROWS_KEPT and known.estimated_size() < _MOST_BYTES_KEPT:
            self._known = pl.concat([known, new]).unique(keys)


def _looked_up(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    return rows.join(known, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")


def _signs(arguments: pl.DataFrame) -> list[pl.Expr]:
    """A join takes -0.0 for 0.0, and a function may not."""
    floats = (name for name, dtype in arguments.schema.items() if dtype.is_float())
    return [(1 / pl.col(name) < 0).alias(f"{name}_sign") for name in floats]


def _has_floats(dtype: pl.DataType | DataTypeClass) -> bool:
    if isinstance(dtype, pl.List):
        return _has_floats(dtype.inner)
    if isinstance(dtype, pl.Struct):
        return any(_has_floats(field.dtype) for field in dtype.fields)
    return dtype.is_float()
