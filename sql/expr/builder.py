"""Builds typed calls: finds the function, binds it, and casts its arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from warre.catalog.model import TableColumn
from warre.core.dialects import Dialect
from warre.core.errors import SemanticError, unknown_name
from warre.core.settings import INTEGERS_ARE_SECONDS, OVERFLOW_FAILS, TIME_ZONE, Settings
from warre.core.types.coercion import TIMES, holds_moments, is_exact
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INSTANT,
    INT,
    INTEGER_RANGES,
    INTEGERS,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
    is_text,
)
from warre.core.values.casts import can_cast, cast
from warre.sql.expr.constants import evaluate, evaluate_column
from warre.sql.expr.conversions import (
    as_milliseconds,
    checked_store,
    following_overflow,
    null_on_overflow,
)
from warre.sql.expr.nodes import (
    FALSE,
    TRUE,
    AggregateCall,
    Call,
    Column,
    Expr,
    Literal,
    is_constant,
    walk,
)
from warre.sql.expr.text import call_text
from warre.sql.expr.text_comparisons import COMPARISONS, with_exact_text, with_text_as_boolean
from warre.sql.expr.window_calls import WindowCall
from warre.udfs.binding import Argument, FunctionContext, Invocation, Scalar, Tabular
from warre.udfs.checks.formatted_numbers import checked_numbers
from warre.udfs.python.functions import UserFunction, in_order_of
from warre.udfs.registry import (
    AggregateFunction,
    AnalyticFunction,
    BuiltIn,
    ScalarFunction,
    TableFunction,
    built_ins,
)

User = TypeVar("User", bound=UserFunction)

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ISO_CLOCK = re.compile(rf"{_ISO_DATE.pattern}( [012]\d:\d\d:\d\d)?")


class ExpressionBuilder:
    def __init__(self, function_context: FunctionContext) -> None:
        self.function_context = function_context

    @property
    def dialect(self) -> Dialect:
        return self.function_context.settings.dialect

    @property
    def functions(self) -> Mapping[str, BuiltIn]:
        """The built-in functions that a statement in this dialect can name."""
        return built_ins(self.dialect)

    def _find(self, name: str) -> BuiltIn:
        """The calls that the analyzer itself adds may name a function that only Hive has."""
        function = self.functions.get(name) or built_ins().get(name)
        if function is None:
            raise unknown_name("function", name, self.functions)
        return function

    def call(self, name: str, arguments: Sequence[Expr]) -> Expr:
        function = self._find(name)
        if not isinstance(function, ScalarFunction):
            raise SemanticError(f"{name} is not a scalar function, so it cannot be used here")
        if name in COMPARISONS and self.function_context.settings.dialect.standard_results:
            return self._comparison(function, name, arguments)
        return self._scalar(function, name, arguments)

    def _comparison(self, function: ScalarFunction, name: str, operands: Sequence[Expr]) -> Call:
        if not any(is_text(operand.type) for operand in operands):
            return self._scalar(function, name, operands)
        call = self._scalar(function, name, with_text_as_boolean(operands, self.cast))
        exact = with_exact_text(operands) if call.arguments[0].type is DOUBLE else None
        return self._scalar(function, name, exact) if exact else call

    def _scalar(self, function: ScalarFunction, name: str, arguments: Sequence[Expr]) -> Call:
        if name == "from_utc_timestamp" and arguments:
            arguments = (self._before_session_clock(arguments[0]), *arguments[1:])
        binding = _Binding(arguments, self.function_context.settings)
        bound = function.bind(binding.invocation(name, self.function_context))
        operands, dialect = (
            binding.cast_to(bound.parameters),
            self.function_context.settings.other_dialect,
        )
        return Call(function.canonical_name, operands, bound.result, bound, dialect)

    def _before_session_clock(self, expr: Expr) -> Expr:
        """Undo a conversion to the session's time zone in the argument of `from_utc_timestamp`.

        That function expects UTC, but a cast of an instant, or `from_unixtime`, gives local time.
        """
        dialect = self.function_context.settings.dialect
        match expr:
            case Call("cast", (operand,)) if expr.type is TIMESTAMP:
                return self._before_session_clock(operand)
            case Call(_, (seconds,)) if dialect.times_are_instants and prints_instant(expr):
                return self.cast(cast_to(seconds, DecimalType(19, 0)), INSTANT)
        return expr

    def aggregate(
        self, name: str, arguments: Sequence[Expr], distinct: bool, *, in_window: bool = False
    ) -> AggregateCall:
        function = self._find(name)
        if not isinstance(function, AggregateFunction):
            raise SemanticError(f"{name} is not an aggregate function")
        binding = _Binding(arguments, self.function_context.settings)
        call = replace(binding.invocation(name, self.function_context), in_window=in_window)
        bound, dialect = function.bind(call), self.function_context.settings.other_dialect
        converted = binding.cast_to(bound.parameters)
        operands = tuple(map(partial(_checking_text, call), arguments, converted))
        operands = (TRUE, *operands) if bound.sees_nulls else operands
        return AggregateCall(function.canonical_name, operands, distinct, bound, dialect)

    def analytic(self, name: str, arguments: Sequence[Expr]) -> WindowCall:
        function = self._find(name)
        if not isinstance(function, AnalyticFunction):
            raise SemanticError(f"{name} is not a window function")
        binding = _Binding(arguments, self.function_context.settings)
        bound = function.bind(binding.invocation(name, self.function_context))
        return WindowCall(function.canonical_name, binding.cast_to(bound.parameters), bound)

    def tabular(self, name: str, arguments: Sequence[Expr]) -> tuple[Tabular, tuple[Expr, ...]]:
        """A table function, and its arguments in the types that it takes."""
        function = self._find(name)
        if not isinstance(function, TableFunction):
            raise SemanticError(f"{name} is not a table function")
        binding = _Binding(arguments, self.function_context.settings)
        bound = function.bind(binding.invocation(name, self.function_context))
        return bound, binding.cast_to(bound.parameters)

    def user(self, function: User, arguments: Sequence[Expr]) -> tuple[User, tuple[Expr, ...]]:
        """A user's function of any kind, and its arguments cast to the types that it takes."""
        bound = function.for_arguments([argument.type for argument in arguments])
        return bound, tuple(map(self.cast, arguments, bound.parameters))

    def cast(self, expr: Expr, target: DataType) -> Expr:
        cast = self._unchecked_cast(expr, target)
        if isinstance(cast, Call) and cast is not expr:
            return following_overflow(cast, self.function_context.settings)
        return cast

    def try_cast(self, expr: Expr, target: DataType) -> Expr:
        cast = self._unchecked_cast(expr, target)
        return null_on_overflow(cast) if isinstance(cast, Call) and cast is not expr else cast

    def store(self, expr: Expr, column: TableColumn) -> Expr:
        """The cast that a write makes to its column's type."""
        checks = self.function_context.settings.dialect.checks_stores
        if not can_cast(expr.type, in_order_of(expr.type, column.type) if checks else column.type):
            message = f"column {column.name!r} is {column.type}, and cannot store {expr.type}"
            raise SemanticError(message)
        if checks:
            return checked_store(expr, column, self._unchecked_cast)
        return self.cast(expr, column.type)

    def column(self, name: str, data_type: DataType, values: Iterable[Expr]) -> Column:
        """A column to hold these values."""
        return Column(name, data_type)

    def equality_key(self, expr: Expr) -> Expr:
        """The value in a form in which equal values are the same. It sorts as the value does."""
        return expr

    def stored(self, expr: Expr) -> Expr:
        """The value in a type that a table or a result can have."""
        return expr

    def _unchecked_cast(self, expr: Expr, target: DataType) -> Expr:
        settings = self.function_context.settings
        is_whole = expr.type in INTEGERS or expr.type is BOOLEAN
        if target in TIMES and is_whole and settings[INTEGERS_ARE_SECONDS]:
            expr = cast_to(expr, DecimalType(19, 0))
        elif target in TIMES and expr.type in (INT, BIGINT):
            expr = as_milliseconds(expr, settings)
        return cast_to(expr, target, settings)


def cast_to(expr: Expr, target: DataType, settings: Settings | None = None) -> Expr:
    """The expression cast to `target`, with no check for overflow.

    `settings` may be left out only if neither type is a date, a time or a boolean.
    """
    source = expr.type
    if source == target:
        return expr
    if not can_cast(source, target):
        raise SemanticError(f"cannot cast {source} to {target}")
    if isinstance(expr, Literal) and (same_value := _plainly_cast(expr, target)):
        return same_value
    lower = partial(cast, source=source, target=target)
    if settings:
        lower = partial(lower, dialect=settings.dialect)
    if settings and (holds_moments(source) or holds_moments(target)):
        lower = partial(lower, zone=settings[TIME_ZONE])
    dialect = settings.other_dialect if settings else None
    return Call("cast", (expr,), target, Scalar((source,), target, lower), dialect)


def operator(name: str, *arguments: Expr) -> Expr:
    """A built-in call for a rewrite to add. It ignores the settings, and its arithmetic wraps."""
    return _OPERATORS.call(name, arguments)


def aggregate_call(name: str, *arguments: Expr) -> AggregateCall:
    """An aggregate call that a rewrite adds, such as count or max."""
    return _OPERATORS.aggregate(name, arguments, distinct=False)


def analytic_call(name: str, *arguments: Expr) -> WindowCall:
    """A window call that a rewrite adds, such as row_number."""
    return _OPERATORS.analytic(name, arguments)


def conjunction(terms: Iterable[Expr]) -> Expr:
    return _connect("and", list(terms), TRUE)


def disjunction(terms: Iterable[Expr]) -> Expr:
    return _connect("or", list(terms), FALSE)


def _checking_text(call: Invocation, given: Expr, converted: Expr) -> Expr:
    """An aggregate's argument. If it is text that is read as a number, `1,200` fails the query."""
    reads_number = is_text(given.type) and converted.type is DOUBLE
    if reads_number and call.dialect.standard_results and not is_constant(given):
        return Call("to_number", (cast_to(given, STRING),), DOUBLE, checked_numbers(call))
    return converted


class _Binding:
    """Casts one call's arguments. Literals are cast in one batch, since IN may have thousands."""

    def __init__(self, arguments: Sequence[Expr], settings: Settings) -> None:
        self._arguments = arguments
        self._settings = settings
        self._literals: dict[tuple[DataType, DataType], dict[Literal, Literal]] = {}

    def invocation(self, name: str, function_context: FunctionContext) -> Invocation:
        arguments = tuple(
            Argument(expr.type, partial(self._value, expr) if is_constant(expr) else None)
            for expr in self._arguments
        )
        return Invocation(
            name, arguments, function_context, partial(call_text, name, self._arguments)
        )

    def cast_to(self, parameters: Sequence[DataType]) -> tuple[Expr, ...]:
        return tuple(self._cast(*pair) for pair in zip(self._arguments, parameters, strict=True))

    def _value(self, expr: Expr, target: DataType) -> Any:
        return evaluate(self._cast(expr, target))

    def _cast_to(self, expr: Expr, target: DataType) -> Expr:
        """Cast an argument. An integer that is too large for its parameter counts as overflow."""
        cast = cast_to(expr, target, self._settings)
        narrows = expr.type in INTEGERS and target in INTEGERS and cast is not expr
        if narrows and isinstance(cast, Call):
            return following_overflow(cast, self._settings)
        return cast

    def _cast(self, expr: Expr, target: DataType) -> Expr:
        result = self._cast_to(expr, target)
        if not isinstance(expr, Literal) or isinstance(result, Literal):
            return result
        if (expr.type, target) not in self._literals:
            alike = [a for a in self._arguments if isinstance(a, Literal) and a.type == expr.type]
            values = evaluate_column([self._cast_to(each, target) for each in alike], target)
            casts = (Literal(value, target) for value in values.to_list())
            self._literals[expr.type, target] = dict(zip(alike, casts, strict=True))
        return self._literals[expr.type, target][expr]


def prints_instant(expr: Expr) -> bool:
    """Whether the expression is a `from_unixtime` call that formats a true instant.

    It is not if its seconds come from `unix_timestamp(x)`, since the two time zone shifts cancel.
    """
    if not isinstance(expr, Call) or expr.name != "from_unixtime":
        return False
    calls = (part for part in walk(expr) if isinstance(part, Call))
    return not any(call.name == "unix_timestamp" and call.arguments for call in calls)


def _plainly_cast(literal: Literal, target: DataType) -> Literal | None:
    """A fast path, without Polars, for common casts that keep a literal's value. Else None."""
    source, value = literal.type, literal.value
    if value is None:
        return Literal(value, target)
    if source in INTEGERS and target in INTEGERS:
        return Literal(value, target) if value in INTEGER_RANGES[target] else None
    if source in INTEGERS and target is DOUBLE:
        return Literal(float(value), target)
    if is_exact(source) and isinstance(target, DecimalType):
        return _with_more_places(Decimal(value), target)
    if source is DATE and target is TIMESTAMP:
        return Literal(datetime.combine(value, time()), target)
    if source is TIMESTAMP and target is DATE:
        return Literal(value.date(), target)
    if source is STRING and target is DATE and _ISO_DATE.fullmatch(value):
        with suppress(ValueError):
            return Literal(date.fromisoformat(value), target)
    if source is STRING and target is TIMESTAMP and _ISO_CLOCK.fullmatch(value):
        with suppress(ValueError):
            return Literal(datetime.fromisoformat(value), target)
    return None


def _with_more_places(value: Decimal, target: DecimalType) -> Literal | None:
    whole, _, places = f"{value:f}".partition(".")
    if len(places) > target.scale or len(whole.lstrip("-0")) > target.precision - target.scale:
        return None
    return Literal(Decimal(f"{whole}.{places.ljust(target.scale, '0')}"), target)


def _connect(name: str, terms: Sequence[Expr], empty: Literal) -> Expr:
    if len(terms) <= 1:
        return terms[0] if terms else empty
    return operator(name, *terms)


_OPERATORS = ExpressionBuilder(
    FunctionContext(Settings({OVERFLOW_FAILS.key: "hive"}), "", datetime.fromtimestamp(0, UTC))
)
