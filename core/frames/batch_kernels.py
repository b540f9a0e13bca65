"""Elementwise expressions for work that Polars' own expressions cannot do, fastest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import polars as pl

from warre.core.cancel_points import cancel_point, with_cancel_points
from warre.core.errors import WarreError
from warre.core.frames.repeats import map_once

_POLARS_POSTSCRIPT = "\n\nThis error occurred in the following expression"
_FEWEST_FLATTENED = 256
_ROWS_BETWEEN_CHECKS = 256


@contextmanager
def plain_kernel_errors() -> Iterator[None]:
    """Remove the note that Polars appends to an error that one of our kernels raises."""
    try:
        yield
    except WarreError as error:
        error.message = error.message.partition(_POLARS_POSTSCRIPT)[0]
        raise


def over_batches(
    kernel: Callable[..., pl.Series], arguments: Sequence[pl.Expr], result: pl.DataType
) -> pl.Expr:
    """Call `kernel` on each batch, with one Series for each argument, all of one length."""

    def run(columns: Sequence[pl.Series]) -> pl.Series:
        height = next((len(column) for column in columns if len(column) != 1), 1)
        if height == 0:
            return pl.Series(dtype=result)
        return kernel(*(c if len(c) == height else c.new_from_index(0, height) for c in columns))

    return pl.map_batches(
        arguments, with_cancel_points(run), return_dtype=result, is_elementwise=True
    )


def over_distinct(
    kernel: Callable[..., pl.Series], arguments: Sequence[pl.Expr], result: pl.DataType
) -> pl.Expr:
    """As `over_batches`, for a costly kernel. Where rows repeat, it is given each once."""
    return over_batches(partial(map_once, kernel), arguments, result)


def once_for_each(
    lower: Callable[..., pl.Expr], arguments: Sequence[pl.Expr], result: pl.DataType
) -> pl.Expr:
    """`lower(*arguments)`, evaluated once for each distinct row where rows repeat."""
    varying = {str(at): value for at, value in enumerate(arguments) if value.meta.root_names()}
    lowered = lower(
        *(pl.col(str(at)) if str(at) in varying else a for at, a in enumerate(arguments))
    )

    def kernel(*columns: pl.Series) -> pl.Series:
        rows = pl.DataFrame(dict(zip(varying, columns, strict=True)))
        return rows.with_columns(result=lowered)["result"]

    return over_distinct(kernel, [*varying.values()], result) if varying else lowered


def over_groups(
    lower: Callable[..., pl.Expr],
    keys: Sequence[int],
    arguments: Sequence[pl.Expr],
    result: pl.DataType,
) -> pl.Expr:
    """Evaluate `lower` on each group of rows, with the arguments at `keys` as Python values.

    This lets what is compiled from a constant, such as a pattern, vary by row.
    """
    names = [str(key) for key in keys]

    def evaluate(group: pl.DataFrame) -> pl.DataFrame:
        cancel_point()
        inputs = (group[name][0] if name in names else pl.col(name) for name in group.columns[1:])
        return group.select("index", result=lower(*inputs))

    def kernel(*columns: pl.Series) -> pl.Series:
        rows = _numbered(columns).with_row_index()
        known = rows.drop_nulls(names)
        if known.is_empty():
            return pl.Series(dtype=result).clear(rows.height)
        answers = pl.concat(map(evaluate, known.partition_by(names)))
        return rows.select("index").join(answers, "index", "left", maintain_order="left")["result"]

    return over_batches(kernel, arguments, result)


def over_values(
    function: Callable[..., Any],
    arguments: Sequence[pl.Expr],
    result: pl.DataType,
    *,
    takes_nulls: bool = False,
) -> pl.Expr:
    """Call a Python function on plain values. A NULL among them gives NULL, by default."""

    def kernel(*columns: pl.Series) -> pl.Series:
        return map_distinct(function, columns, result, takes_nulls=takes_nulls)

    return over_batches(kernel, arguments, result)


def map_distinct(
    function: Callable[..., Any],
    columns: Sequence[pl.Series],
    result: pl.DataType,
    *,
    takes_nulls: bool = False,
) -> pl.Series:
    """Call `function` on the rows of `columns`. Where they repeat, it is called once for each."""

    def kernel(*distinct: pl.Series) -> pl.Series:
        values: list[Any] = []
        for some in _numbered(distinct).iter_slices(_ROWS_BETWEEN_CHECKS):
            cancel_point()
            values += map(function, *(column.to_list() for column in some))
        return _column_of(values, result)

    if takes_nulls or not any(column.has_nulls() for column in columns):
        return map_once(kernel, *columns)
    is_known = pl.select(pl.all_horizontal(c.is_not_null() for c in _numbered(columns))).to_series()
    answers = map_once(kernel, *(column.filter(is_known) for column in columns))
    return answers.gather(is_known.cum_sum().set(~is_known, None) - 1)


def _column_of(values: list[Any], dtype: pl.DataType) -> pl.Series:
    """Polars would make a Series of each list, which takes some microseconds."""
    if not isinstance(dtype, pl.List) or len(values) < _FEWEST_FLATTENED:
        return pl.Series(values, dtype=dtype)
    from warre.core.frames.nesting import lists_of  # which loads Arrow

    items = _column_of(
        [item for each in values for item in each or ()], cast(pl.DataType, dtype.inner)
    )
    lengths = pl.Series([None if each is None else len(each) for each in values], dtype=pl.Int64)
    return lists_of(items, lengths.fill_null(0), lengths.is_null())


def _numbered(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(number): column for number, column in enumerate(columns)})
