"""What happens to a result that is too large for its type."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.settings import OVERFLOW_FAILS
from warre.core.types.data_types import DataType, DecimalType, polars_type
from warre.core.values.decimals import from_units, largest_units, null_beyond
from warre.udfs.binding import Invocation


def overflow_fails(call: Invocation) -> bool:
    return call.function_context.settings[OVERFLOW_FAILS]


def overflow_error(call: Invocation, result: DataType) -> DataError:
    hive_result = "NULL" if isinstance(result, DecimalType) else "wrapped value"
    return DataError(
        f"{call.describe()} overflows {result}; cast an operand to a wider type, "
        f"or SET {OVERFLOW_FAILS.key}=hive for Hive's {hive_result}"
    )


def narrowed(call: Invocation, wide: pl.Expr, result: DataType) -> pl.Expr:
    """Convert a wide integer, or a decimal's units, to the result type.

    An overflow is an error if `overflow_fails`, and otherwise wraps or gives NULL as in Hive.
    """
    dtype = polars_type(result)
    if isinstance(result, DecimalType):
        as_in_hive = from_units(null_beyond(wide, largest_units(result)), result)
        overflows = as_in_hive.is_null() & wide.is_not_null()
    else:
        as_in_hive = wide.cast(dtype, wrap_numerical=True)
        overflows = as_in_hive != wide
    if not overflow_fails(call):
        return as_in_hive
    # Polars skips a branch that no row takes, so a sound batch never reaches Python.
    return pl.when(overflows).then(narrowed_total(call, wide, result)).otherwise(as_in_hive)


def narrowed_total(call: Invocation, wide: pl.Expr, result: DataType) -> pl.Expr:
    """Like `narrowed`, but by one call of Python, which is quicker on the few rows of groups."""
    return over_batches(partial(narrowed_batch, call, result=result), [wide], polars_type(result))


def narrowed_batch(call: Invocation, wide: pl.Series, result: DataType) -> pl.Series:
    """Like `narrowed`, but for a Series, where a strict cast does the checking."""
    dtype = polars_type(result)
    try:
        return wide.reinterpret(dtype=dtype) if dtype.is_decimal() else wide.cast(dtype)
    except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
        if overflow_fails(call):
            raise overflow_error(call, result) from None
    return wide.to_frame("wide").select(narrowed(call, pl.col("wide"), result)).to_series()
