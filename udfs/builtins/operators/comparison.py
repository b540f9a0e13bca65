"""Comparisons and IN. Inside a complex value, NULL equals NULL and comes first."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from datetime import datetime, time
from decimal import Decimal, InvalidOperation

import polars as pl

from warre.core.errors import DataError
from warre.core.types.coercion import TIMES, comparison_type, is_exact
from warre.core.types.data_types import (
    BOOLEAN,
    DATE,
    INSTANT,
    STRING,
    TIMESTAMP,
    VOID,
    CharType,
    DataType,
    MapType,
    VarcharType,
    is_complex,
    is_text,
    polars_type,
)
from warre.core.values.casts import literal
from warre.udfs.binding import Argument, Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, parameters, unified

Compare = Callable[[pl.Expr, pl.Expr], pl.Expr]


@scalar("= ==", "a = b", Example("1 = 1.0", "true"))
def equal(call: Invocation) -> Scalar:
    """Whether the values are equal. NULL if either is NULL."""
    return _equality(call, operator.eq)


@scalar("<> !=", "a <> b", Example("'a' <> 'A'", "true"))
def not_equal(call: Invocation) -> Scalar:
    """Whether the values differ. NULL if either is NULL."""
    return _equality(call, operator.ne)


@scalar("<=>", "a <=> b", Example("null <=> null", "true"))
def not_distinct(call: Invocation) -> Scalar:
    """Whether the values are equal or both NULL."""
    return _equality(call, pl.Expr.eq_missing)


@scalar("<", "a < b", Example("'10' < '9'", "true"))
def less(call: Invocation) -> Scalar:
    """Whether `a` comes before `b`."""
    return _ordering(call, operator.lt)


@scalar("<=", "a <= b", Example("'10' <= 9", "false"))
def at_most(call: Invocation) -> Scalar:
    """Whether `a` comes before `b` or equals it."""
    return _ordering(call, operator.le)


@scalar(">", "a > b", Example("2 > 1", "true"))
def greater(call: Invocation) -> Scalar:
    """Whether `a` comes after `b`."""
    return _ordering(call, operator.gt)


@scalar(">=", "a >= b", Example("date '2024-01-02' >= '2024-01-02'", "true"))
def at_least(call: Invocation) -> Scalar:
    """Whether `a` comes after `b` or equals it."""
    return _ordering(call, operator.ge)


@scalar("in", "a IN (b, ...)", Example("2 in (1, null)", "NULL"))
def is_in(call: Invocation) -> Scalar:
    """Whether `a` equals an item. NULL if it equals none and it, or an item, is NULL."""
    parameters(call, ANY, ANY, rest=ANY)
    subject, *items = call.arguments
    operands = _operand_type(call, subject, items)
    constants = pl.Series(
        [item.constant(operands) for item in items if item.constant], dtype=polars_type(operands)
    )
    varying = [position for position, item in enumerate(items) if not item.constant]

    def lower(value: pl.Expr, *listed: pl.Expr) -> pl.Expr:
        tests = [value == listed[position] for position in varying]
        if len(constants):
            tests.append(value.is_in(constants.drop_nulls().implode()))
        if constants.has_nulls():
            tests.append(literal(None, BOOLEAN))
        return pl.any_horizontal(tests)

    return Scalar((operands,) * len(call.arguments), BOOLEAN, lower, plain=not varying)


def _equality(call: Invocation, compare: Compare) -> Scalar:
    operands = _pair_type(call)
    if isinstance(operands, MapType):
        return Scalar(
            (operands, operands), BOOLEAN, lambda a, b: compare(a.list.sort(), b.list.sort())
        )
    return Scalar((operands, operands), BOOLEAN, compare, plain=True)


def _ordering(call: Invocation, compare: Compare) -> Scalar:
    operands = _pair_type(call)
    if isinstance(operands, MapType):
        raise call.mismatch("values that have an order, which maps do not")
    if not is_complex(operands):
        return Scalar((operands, operands), BOOLEAN, compare, plain=True)

    def by_sorting(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        first = pl.list(a, b).list.sort().list.first()
        return compare(a != first, b != first)

    return Scalar((operands, operands), BOOLEAN, by_sorting)


def _pair_type(call: Invocation) -> DataType:
    parameters(call, ANY, ANY)
    subject, other = sorted(call.arguments, key=lambda argument: argument.constant is not None)
    return _operand_type(call, subject, [other])


def _operand_type(call: Invocation, subject: Argument, others: Sequence[Argument]) -> DataType:
    """The subject's own type if the others fit it, so that a scan can test the bare column."""
    common = unified(call, call.types, comparison_type)
    if common is DATE and call.dialect.reads_times_whole and any(map(_spells_time, call.arguments)):
        common = TIMESTAMP
    if subject.constant or common == subject.type:
        return common
    return subject.type if all(_fits(other, subject.type) for other in others) else common


def _spells_time(argument: Argument) -> bool:
    """Whether it is constant text with a time of day, which a cast to DATE would drop."""
    if not (is_text(argument.type) and argument.constant):
        return False
    has_more = len(argument.constant(STRING) or "") > len("2024-12-31")
    return has_more and not _is_midnight(argument.constant(TIMESTAMP))


def _is_midnight(moment: datetime | None) -> bool:
    return moment is None or moment.time() == time()


def _fits(argument: Argument, target: DataType) -> bool:
    """Whether the argument keeps its meaning in a comparison when it is cast to the type."""
    given, value_as = argument.type, argument.constant
    if given in (target, VOID):
        return True
    if value_as is None:
        return False
    match target:
        case CharType(length) if is_text(given):
            return len((value_as(given) or "").rstrip(" ")) <= length
        case VarcharType(length) if given is STRING:
            return len(value_as(given) or "") <= length
        case _ if target is DATE and (given in TIMES or is_text(given)):
            return _is_midnight(value_as(TIMESTAMP))
        case _ if target is TIMESTAMP and given is INSTANT:
            return True
        case _ if is_exact(target) and (is_exact(given) or is_text(given)):
            try:
                return _is_same_number(value_as(given), value_as(target))
            except DataError:  # beyond the type's range
                return False
    return False


def _is_same_number(original: int | Decimal | str | None, cast: int | Decimal | None) -> bool:
    if original is None or cast is None:
        return original is None
    try:
        return Decimal(original) == cast
    except InvalidOperation:
        return False
