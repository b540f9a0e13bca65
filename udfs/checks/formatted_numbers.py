"""Stops an aggregate from silently skipping numbers with separators or currency signs."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DOUBLE, STRING
from warre.core.values.text_parsing import parse_float
from warre.udfs.binding import Invocation, Scalar

_FORMATTED = r"^[\s(+\-\p{Sc}]*[0-9][0-9.,'\s]*[\s)%\p{Sc}]*$"


def checked_numbers(call: Invocation) -> Scalar:
    """`numbers_in`, as the conversion of an argument."""
    return Scalar((STRING,), DOUBLE, partial(numbers_in, call=call), may_fail=True)


def numbers_in(text: pl.Expr, call: Invocation) -> pl.Expr:
    """Text as DOUBLE. `-` and `n/a` are NULL, but `1,200` or `$5` fails the query."""
    numbers, name = parse_float(text, DOUBLE), call.name

    def kernel(texts: pl.Series, numbers: pl.Series) -> pl.Series:
        unread = texts.filter(numbers.is_null())
        if len(formatted := unread.filter(unread.str.contains(_FORMATTED))):
            raise DataError(
                f"{name} would leave out {formatted[0]!r}, which is not a plain number; take out "
                "the marks, as in replace(x, ',', ''), or CAST to DOUBLE to leave such text out"
            )
        return numbers

    if not call.dialect.standard_results:
        return numbers
    return over_batches(kernel, [text, numbers], pl.Float64())
