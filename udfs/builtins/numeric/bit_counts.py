"""Reading the bits of an integer."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import INT
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, parameters


@scalar("bit_count", "bit_count(n)", Example("bit_count(5)", "2"))
def bit_count(call: Invocation) -> Scalar:
    """The number of bits that are set, of 64."""
    return Scalar(parameters(call, LONG), INT, lambda n: n.bitwise_count_ones().cast(pl.Int32))


@scalar("bit_get getbit", "bit_get(n, position)", Example("bit_get(5, 2)", "1"))
def bit_get(call: Invocation) -> Scalar:
    """The bit at a position, from 0 for the lowest to 63."""

    def lower(n: pl.Expr, at: pl.Expr) -> pl.Expr:
        unit = pl.lit(2, pl.UInt64).pow(pl.when(at.is_between(0, 63)).then(at).cast(pl.UInt32))
        return (n.reinterpret(signed=False) // unit % 2).cast(pl.Int32)

    return Scalar(parameters(call, LONG, LONG), INT, lower)
