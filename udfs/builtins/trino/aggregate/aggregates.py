"""Counts, means and statistics."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from warre.core.errors import Unsupported
from warre.core.frames.batch_kernels import over_values
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    DOUBLE,
    FLOAT,
    FLOATS,
    INTEGERS,
    DecimalType,
    is_text,
)
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.builtins.aggregate import aggregates, moments, picks
from warre.udfs.kernels.adapting import as_real, with_types
from warre.udfs.kernels.intervals import takes_intervals
from warre.udfs.registry import Example, aggregate, share
from warre.udfs.signatures import ANY, NUMBER, REAL, parameters

_ROWS = "(VALUES 1, 2, 2, 9) t(x)"
_CHECKSUM_PRIME = 0x9E3779B185EBCA87
_WORD = 2**64

share(__name__, "count sum min max count_if bool_and bool_or every any_value min_by listagg")
share(__name__, "stddev_pop stddev_samp var_pop var_samp corr covar_pop covar_samp")
share(__name__, "regr_slope regr_intercept", stddev="stddev_samp", variance="var_samp")
share(__name__, arbitrary="any_value", approx_distinct="approx_count_distinct")
share(__name__, bitwise_and_agg="bit_and", bitwise_or_agg="bit_or", bitwise_xor_agg="bit_xor")


@aggregate("avg", "avg(x)", Example("avg(x)", "3.5", _ROWS))
@takes_intervals
def average(call: Invocation) -> Aggregator:
    """The mean of the values that are not NULL. That of decimals is rounded to their scale."""
    (given,) = parameters(call, NUMBER)
    if isinstance(given, DecimalType):
        return aggregates.decimal_mean(call, given, given)
    mean = aggregates.plain_average(call)
    return as_real(mean) if given is FLOAT else mean


@aggregate("max_by", "max_by(x, key[, n])", Example("max_by(-x, x, 2)", "[-9,-2]", _ROWS))
def max_by(call: Invocation) -> Aggregator:
    """The `x` of a row with the largest key, or an array for the top `n`. NaN is the least key.

    `max(x, n)` and `min(x, n)` give such an array of `x` itself.
    """
    bound = picks.max_by(call)

    def partial(counted: pl.Expr, x: pl.Expr, keys: pl.Expr, *n: pl.Expr) -> Sequence[pl.Expr]:
        return bound.partial(counted, x, keys.fill_nan(-math.inf), *n)

    return replace(bound, partial=partial) if call.types[1] in FLOATS else bound


@aggregate("geometric_mean", "geometric_mean(x)", Example("round(geometric_mean(x))", "2.0", _ROWS))
def geometric_mean(call: Invocation) -> Aggregator:
    """The nth root of the product of the n values."""
    parameters(call, REAL)
    mean = aggregates.plain_average(with_types(call, DOUBLE))
    return replace(
        mean, partial=lambda x: mean.partial(x.log()), final=lambda *s: mean.final(*s).exp()
    )


@aggregate("skewness", "skewness(x)", Example("round(skewness(x), 1)", "1.1", _ROWS))
def skewness(call: Invocation) -> Aggregator:
    """The skewness, or NULL for fewer than three values."""

    def final(n: pl.Expr, _: pl.Expr, m2: pl.Expr, m3: pl.Expr, __: pl.Expr) -> pl.Expr:
        return pl.when(n > 2).then(n.sqrt() * m3 / m2.pow(1.5))

    return replace(moments.skewness(call), final=final)


@aggregate("kurtosis", "kurtosis(x)", Example("round(kurtosis(x), 1)", "3.7", _ROWS))
def kurtosis(call: Invocation) -> Aggregator:
    """The excess kurtosis of a sample, or NULL for fewer than four values."""

    def final(n: pl.Expr, _: pl.Expr, m2: pl.Expr, __: pl.Expr, m4: pl.Expr) -> pl.Expr:
        excess = n * (n + 1) * m4 / (m2 * m2) - 3 * (n - 1)
        return pl.when(n > 3).then(excess * (n - 1) / ((n - 2) * (n - 3)))

    return replace(moments.kurtosis(call), final=final)


@aggregate("checksum", "checksum(x)", Example("length(checksum(x))", "8", _ROWS))
def checksum(call: Invocation) -> Aggregator:
    """Eight bytes that depend on the integers, doubles or strings, and not on their order."""
    from xxhash import xxh64_intdigest

    (given,) = parameters(call, ANY)
    as_bytes: Callable[[Any], bytes]
    if given in INTEGERS or given is DOUBLE:
        given = BIGINT if given in INTEGERS else given
        as_bytes = struct.Struct("<d" if given is DOUBLE else "<q").pack
    elif is_text(given) or given is BINARY:
        as_bytes = bytes if given is BINARY else str.encode
    else:
        raise Unsupported(f"checksum of {given} is not supported; cast the value to VARCHAR")

    def partial(counted: pl.Expr, values: pl.Expr) -> list[pl.Expr]:
        hashes = over_values(lambda v: xxh64_intdigest(as_bytes(v)), [values], pl.UInt64())
        return [counted.count(), hashes.fill_null(1).filter(counted).cast(pl.Int128).sum()]

    def final(rows: pl.Expr, total: pl.Expr) -> pl.Expr:
        word = pl.when(rows > 0).then(total.cast(pl.UInt64, wrap_numerical=True))
        return over_values(
            lambda n: (n * _CHECKSUM_PRIME % _WORD).to_bytes(8, "little"), [word], pl.Binary()
        )

    return Aggregator(
        (given,), BINARY, partial, lambda *s: [each.sum() for each in s], final, sees_nulls=True
    )
