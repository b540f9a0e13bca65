"""Casts that may fail: one that overflows, and one that stores a value in a table's column."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.settings import INTEGERS_ARE_SECONDS, OVERFLOW_FAILS, Settings
from warre.core.types.data_types import (
    STRING,
    ArrayType,
    CharType,
    DataType,
    Field,
    MapType,
    StructType,
    VarcharType,
    is_complex,
    is_text,
    polars_type,
)
from warre.core.values.cast_losses import AFTER, Loss, losses, overflows
from warre.core.values.casts import item_type
from warre.core.values.checked_casts import Check, Refuse, checked_cast, checks_of, key_checks
from warre.sql.expr.nodes import Call, Expr
from warre.sql.expr.text import expression_text
from warre.udfs.binding import Scalar
from warre.udfs.python.functions import in_order_of

Cast = Callable[[Expr, DataType], Expr]

_RECENT_SECONDS = (1_100_000_000, 2_100_000_000)  # 2004 to 2036; as milliseconds, January 1970


def following_overflow(cast: Call, settings: Settings) -> Call:
    """The cast, made to fail on a number that does not fit, if the settings ask for that."""
    if not (settings.dialect.casts_follow_overflow and settings[OVERFLOW_FAILS]):
        return cast
    (operand,) = cast.arguments
    checks = checks_of(operand.type, cast.type, overflows)
    origin = f" of {expression_text(operand)}" if operand.reads else ""
    return _checked(cast, checks, partial(_overflow_error, origin, cast.type))


def null_on_overflow(cast: Call) -> Call:
    """The cast, made to give NULL for a number beyond its type, as TRY_CAST does."""
    unchecked, source = cast.implementation, cast.arguments[0].type
    if is_complex(source) and checks_of(source, cast.type, overflows):
        raise SemanticError(f"TRY_CAST cannot narrow the numbers inside {source}; use CAST")
    found = [] if is_complex(source) else overflows(source, cast.type)
    if not found:
        return cast

    def kernel(before: pl.Series, after: pl.Series) -> pl.Series:
        is_lost = pl.any_horizontal(pl.all_horizontal(loss.tests) for loss in found)
        pairs = pl.DataFrame({"before": before, "after": after})
        return pairs.select(pl.when(is_lost).then(None).otherwise(AFTER)).to_series()

    def lower(value: pl.Expr) -> pl.Expr:
        return over_batches(kernel, [value, unchecked.lower(value)], polars_type(cast.type))

    return replace(cast, name="try_cast", implementation=replace(unchecked, lower=lower))


def checked_store(value: Expr, column: TableColumn, unchecked_cast: Cast) -> Expr:
    """Cast a value to its column's type for a write, failing if it would wrap or be lost."""
    lined_up = in_order_of(value.type, column.type)
    _refuse_misplaced_fields(value.type, lined_up, column)
    # Go by way of STRING, so that the length of text is checked before it is truncated.
    steps = [lined_up] if is_text(value.type) else [_unbounded(lined_up), lined_up]
    for target in steps if value.type != lined_up else ():
        cast = unchecked_cast(value, target)
        if isinstance(cast, Call) and cast is not value:
            source = cast.arguments[0].type
            checks = checks_of(source, target, losses) + key_checks(source, target)
            cast = _checked(replace(cast, name="store"), checks, partial(_store_error, column))
        value = cast
    if lined_up == column.type:
        return value
    lower = partial(_by_name, source=lined_up, target=column.type)
    return Call("fields_by_name", (value,), column.type, Scalar((lined_up,), column.type, lower))


def as_milliseconds(count: Expr, settings: Settings) -> Expr:
    """Check an integer that is about to be cast to a time as milliseconds since 1970.

    A value that looks like seconds is an error, unless the user has set the unit.
    """
    if INTEGERS_ARE_SECONDS.key in settings.texts or not settings.dialect.rejects_likely_mistakes:
        return count
    checked = partial(_not_seconds, dtype=polars_type(count.type))
    scalar = Scalar((count.type,), count.type, checked, may_fail=True)
    return Call("milliseconds", (count,), count.type, scalar)


def _not_seconds(count: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    def kernel(counts: pl.Series) -> pl.Series:
        doubtful = counts.filter(counts.cast(pl.Int64).is_between(*_RECENT_SECONDS))
        if len(doubtful):
            raise DataError(
                f"{doubtful[0]} looks like seconds, but an integer cast to TIMESTAMP counts "
                f"milliseconds; use from_unixtime, or SET {INTEGERS_ARE_SECONDS.key} to true "
                "for seconds or false for milliseconds"
            )
        return counts

    return over_batches(kernel, [count], dtype)


def _checked(cast: Call, checks: Sequence[Check], refuse: Refuse) -> Call:
    if not checks:
        return cast
    unchecked = cast.implementation
    lower = partial(
        checked_cast, cast=unchecked.lower, target=cast.type, checks=checks, refuse=refuse
    )
    return replace(cast, implementation=replace(unchecked, lower=lower, may_fail=True))


def _overflow_error(origin: str, target: DataType, value: str, _: Loss) -> DataError:
    return DataError(
        f"the value {value}{origin} overflows {target}; cast it to a wider type, "
        f"or SET {OVERFLOW_FAILS.key}=hive for Hive's wrapped value or NULL"
    )


def _store_error(column: TableColumn, value: str, loss: Loss) -> DataError:
    return DataError(
        f"column {column.name!r} is {column.type}, and cannot hold {value}, "
        f"which {loss.fault}; {loss.remedy}"
    )


def _unbounded(data_type: DataType) -> DataType:
    """The type with each CHAR and VARCHAR in it replaced by STRING."""
    match data_type:
        case ArrayType(element):
            return ArrayType(_unbounded(element))
        case MapType(key, value):
            return MapType(_unbounded(key), _unbounded(value))
        case StructType(fields):
            return StructType(tuple(Field(f.name, _unbounded(f.type)) for f in fields))
    return STRING if isinstance(data_type, CharType | VarcharType) else data_type


def _refuse_misplaced_fields(source: DataType, target: DataType, column: TableColumn) -> None:
    """Fail if matching struct fields by position would store one under another field's name."""
    if isinstance(source, StructType) and isinstance(target, StructType):
        names = {field.name for field in target.fields}
        for given, wanted in zip(source.fields, target.fields, strict=False):
            if given.name != wanted.name and given.name in names:
                raise SemanticError(
                    f"column {column.name!r} is {column.type}, and would store the field "
                    f"{given.name!r} as {wanted.name!r}; give the fields the column's names"
                )
            _refuse_misplaced_fields(given.type, wanted.type, column)
    elif is_complex(source) and type(source) is type(target):
        _refuse_misplaced_fields(item_type(source), item_type(target), column)


def _by_name(value: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    """Reorder struct fields. The two types may differ only in that order."""
    if source == target:
        return value
    if isinstance(source, StructType) and isinstance(target, StructType):
        given = {f.name: (value.struct[at], f.type) for at, f in enumerate(source.fields)}
        members = [_by_name(*given[f.name], f.type).alias(f.name) for f in target.fields]
        return pl.when(value.is_not_null()).then(pl.struct(members))
    return value.list.eval(_by_name(pl.element(), item_type(source), item_type(target)))
