"""Hive's two hashes: `hash`, which follows Java's `hashCode`, and `murmur_hash`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    INSTANT,
    INT,
    TIMESTAMP,
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    MapType,
    Primitive,
    StructType,
    VarcharType,
    replacing,
)
from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.decimals import wide, without_trailing_zeros
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.murmur import (
    murmur_of_bytes,
    murmur_of_decimal,
    murmur_of_number,
    murmur_of_time,
)
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, parameters

_FACTOR = 31
_WORD = 2**32


@scalar("hash", "hash(a, ...)", Example("hash('abc')", "96354"))
def hash_(call: Invocation) -> Scalar:
    """An int that is the same for equal arguments, and the same as Hive's. NULL counts as 0."""
    # Hive hashes a timestamp as the instant that it is in the local zone.
    given = tuple(replacing(each, TIMESTAMP, INSTANT) for each in parameters(call, ANY, rest=ANY))
    return Scalar(given, INT, lambda *values: _combined(map(hive_hash, values, given)))


@scalar("murmur_hash", "murmur_hash(a, ...)", Example("murmur_hash(300000)", "-678663480"))
def murmur_hash(call: Invocation) -> Scalar:
    """Like `hash`, but by Murmur3. It is the hash that puts a row in its bucket."""
    given = parameters(call, ANY, rest=ANY)
    return Scalar(given, INT, lambda *values: _combined(map(_murmur_hash, values, given)))


def hive_hash(value: pl.Expr, data_type: DataType) -> pl.Expr:
    return _int(_hash(value, data_type)).fill_null(0)


def _hash(value: pl.Expr, data_type: DataType) -> pl.Expr:
    match data_type:
        case Primitive.BIGINT:
            return _folded(value)
        case Primitive.FLOAT:
            return value.fill_nan(float("nan")).reinterpret(dtype=pl.Int32)
        case Primitive.DOUBLE:
            return _folded(value.fill_nan(float("nan")).reinterpret(dtype=pl.Int64))
        case Primitive.STRING:
            return _of_list(_signed_bytes(value), start=0)
        case Primitive.BINARY | CharType() | VarcharType():
            return _of_list(_signed_bytes(value), start=1)
        case DecimalType():
            return over_batches(partial(_of_decimals, data_type=data_type), [value], pl.Int32())
        case Primitive.TIMESTAMP | Primitive.INSTANT:
            micros = value.to_physical()
            return _folded(micros // MICROS_PER_SECOND * 2**30 + micros % MICROS_PER_SECOND * 1000)
        case Primitive.INTERVAL_DAY_TIME:
            seconds = value.to_physical().truncdiv(MICROS_PER_SECOND)
            nanos = (value.to_physical() - seconds * MICROS_PER_SECOND) * 1000
            return (17 * 37 + _folded(seconds)) * 37 + nanos
        case ArrayType() | MapType() | StructType():
            return _of_parts(value, data_type, hive_hash)
    return value.to_physical()


def _murmur_hash(value: pl.Expr, data_type: DataType) -> pl.Expr:
    return _int(_murmur(value, data_type)).fill_null(0)


def _murmur(value: pl.Expr, data_type: DataType) -> pl.Expr:
    match data_type:
        case Primitive.VOID | Primitive.BOOLEAN | Primitive.TINYINT:
            return hive_hash(value, data_type)
        case Primitive.SMALLINT | Primitive.INT | Primitive.BIGINT | Primitive.DATE:
            return murmur_of_number(value.to_physical())
        case Primitive.FLOAT:  # Hive converts the bits to a number of the same type again
            return murmur_of_number(_hash(value, data_type).cast(pl.Float32))
        case Primitive.DOUBLE:
            bits = value.fill_nan(float("nan")).reinterpret(dtype=pl.Int64)
            return murmur_of_number(bits.cast(pl.Float64))
        case Primitive.STRING | Primitive.BINARY | CharType() | VarcharType():
            return murmur_of_bytes(value.cast(pl.Binary))
        case DecimalType():
            return murmur_of_decimal(value, data_type)
        case Primitive.TIMESTAMP:
            return murmur_of_time(value)
        case ArrayType() | MapType() | StructType():
            return _of_parts(value, data_type, _murmur_hash)
    return murmur_of_number(_int(_hash(value, data_type)))


def _of_parts(
    value: pl.Expr,
    data_type: ArrayType | MapType | StructType,
    of_part: Callable[[pl.Expr, DataType], pl.Expr],
) -> pl.Expr:
    match data_type:
        case ArrayType(element):
            return _of_list(value.list.eval(of_part(pl.element(), element)), start=0)
        case MapType(key_type, value_type):  # in both hashes, a map's values get the older one
            key = of_part(pl.element().struct.field("key"), key_type)
            entry = key ^ hive_hash(pl.element().struct.field("value"), value_type)
            return value.list.eval(entry.cast(pl.Int64)).list.sum()
        case StructType(fields):
            return _combined(of_part(value.struct[at], f.type) for at, f in enumerate(fields))


def _int(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.Int32, wrap_numerical=True)


def _folded(long: pl.Expr) -> pl.Expr:
    return long ^ (long // _WORD)


def _combined(hashes: Iterable[pl.Expr]) -> pl.Expr:
    total = pl.lit(0, pl.Int32)
    for one in hashes:
        total = total * pl.lit(_FACTOR, pl.Int32) + one
    return total


def _signed_bytes(value: pl.Expr) -> pl.Expr:
    unsigned = value.cast(pl.Binary).cast(pl.List(pl.UInt8))
    return unsigned.list.eval(pl.element().reinterpret(signed=True))


def _of_list(numbers: pl.Expr, start: int) -> pl.Expr:
    return over_batches(partial(_polynomials, start=start), [numbers], pl.UInt32())


def _polynomials(lists: pl.Series, start: int) -> pl.Series:
    """What `total = 31 * total + item` gives for each list, with all lists done at once."""
    import numpy as np

    lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    items = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy().astype(np.uint32)
    ends = lengths.cumsum()
    factors = np.full(lengths.max() + 1, _FACTOR, np.uint32)
    factors[0] = 1
    powers = factors.cumprod(dtype=np.uint32)
    terms = items * powers[np.repeat(ends - 1, lengths) - np.arange(len(items))]
    totals = np.concatenate([np.zeros(1, np.uint32), terms.cumsum(dtype=np.uint32)])
    hashes = totals[ends] - totals[ends - lengths] + powers[lengths] * start
    return pl.Series(hashes) * lists.is_not_null().cast(pl.UInt32)


def _of_decimals(decimals: pl.Series, data_type: DecimalType) -> pl.Series:
    """`BigDecimal.hashCode` of each value without its trailing zeros after the point."""
    units = pl.col("units")
    places = reversed(range((10**data_type.precision).bit_length() // 32 + 1))
    words = _combined(_int(units.abs() // wide(_WORD**place)) for place in places)
    hashes = _combined([words * _int(units.sign()), _int(pl.col("scale"))])
    return without_trailing_zeros(decimals, data_type).select(hashes).to_series()
