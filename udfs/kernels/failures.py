"""Functions that fail on some values, where Hive's would give NULL."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import polars_type
from warre.udfs.binding import Attempt, Scalar


def failing(
    bound: Scalar, message: Callable[..., str], when: Callable[..., pl.Expr] | None = None
) -> Scalar:
    """The function, but with an error on the rows of which `when` is true.

    `when` takes the result and then the arguments. By default it finds a NULL result of arguments
    that are not NULL. `message` takes the arguments of the first such row, as Python values.
    """
    fails = when or is_lost

    def checked(*columns: pl.Series) -> pl.Series:
        rows = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
        failed = rows.select(fails(*map(pl.col, rows.columns)).arg_true().first()).item()
        if failed is not None:
            raise DataError(message(*rows.drop("0").row(failed)))
        return columns[0]

    def lower(*arguments: pl.Expr) -> pl.Expr:
        inputs = [bound.lower(*arguments), *arguments]
        return over_batches(checked, inputs, polars_type(bound.result))

    attempt = None if bound.may_fail else Attempt(bound.lower, fails)
    return replace(bound, lower=lower, may_fail=True, plain=False, attempt=attempt)


def is_lost(result: pl.Expr, *arguments: pl.Expr) -> pl.Expr:
    return pl.all_horizontal(result.is_null(), *(each.is_not_null() for each in arguments))
