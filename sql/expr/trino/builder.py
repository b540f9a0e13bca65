"""Builds typed calls by Trino's rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.settings import TIME_ZONE
from warre.core.types.coercion import ANY_MOMENTS, common_type, member_pairs
from warre.core.types.data_types import (
    DATE,
    FLOAT,
    FLOATS,
    INSTANT,
    INT,
    INTEGERS,
    STRING,
    TIMESTAMP,
    VOID,
    CharType,
    DataType,
    is_complex,
    is_numeric,
    is_text,
)
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED, stored_type, trino_name
from warre.sql.expr.builder import ExpressionBuilder, User, cast_to, operator
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import (
    AggregateCall,
    Call,
    Column,
    Expr,
    Literal,
    is_constant,
    with_arguments,
)
from warre.sql.expr.trino.chars import common_char, joined_char
from warre.sql.expr.trino.comparisons import member_by_member, without_nan
from warre.sql.expr.trino.precision import TIMES, TimeColumn, digits_of, keeping_digits, most_digits
from warre.sql.expr.trino.tries import tried
from warre.udfs.binding import Aggregator, Scalar
from warre.udfs.kernels.adapting import as_real
from warre.udfs.kernels.trino.casts import as_stored, bind_cast
from warre.udfs.kernels.trino.equality import canonical, distinct_items, has_equal_forms

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "<=>", "in")
_CHOICES = ("case", "if", "coalesce", "array", "greatest", "least")
_SEARCHES = ("contains", "contains_sequence", "array_position", "arrays_overlap")
_GIVE_SETS = ("array_distinct", "array_union")
_SHOW_DIGITS = ("to_iso8601", "typeof")


class TrinoBuilder(ExpressionBuilder):
    def call(self, name: str, arguments: Sequence[Expr]) -> Expr:
        if name in _CHOICES and (char := common_char(arguments)):
            arguments = [
                self.cast(each, char) if is_text(each.type) else each for each in arguments
            ]
        match name, arguments:
            case "try", [value]:
                return tried(value)
            case "if", [_, _]:
                arguments = [*arguments, Literal(None, VOID)]
            case "nullif", [value, _] if value.type in (ZONED, *FLOATS) or is_complex(value.type):
                is_equal = self.call("=", arguments)
                return self.call("case", [is_equal, Literal(None, VOID), value])
            case "like", [text, pattern]:
                text = self.cast(text, STRING) if isinstance(text.type, CharType) else text
                return self._like(text, pattern)
            case _, [time] if name in _SHOW_DIGITS and (digits := digits_of(time)) is not None:
                arguments = [time, Literal(digits, INT)]
            case "concat", _ if char := joined_char(arguments):
                joined = self._checked(name, arguments)
                return self.cast(joined, char) if is_text(joined.type) else joined
            case _ if name in _SEARCHES:
                arguments = list(map(_canonical, arguments))
            case _ if name in _COMPARISONS:
                return self._compared(name, arguments)
        call = self._checked(name, arguments)
        if name in _GIVE_SETS and has_equal_forms(call.type):
            lower = partial(distinct_items, data_type=call.type)
            call = Call(
                "trino:distinct", (call,), call.type, Scalar((call.type,), call.type, lower)
            )
        if name == "date_add" and (digits := digits_of(call)) in range(DEFAULT_DIGITS):
            return self.call("at_precision", [call, Literal(digits, INT)])
        return call

    def aggregate(
        self, name: str, arguments: Sequence[Expr], distinct: bool, *, in_window: bool = False
    ) -> AggregateCall:
        if name in ("count", "approx_distinct"):
            arguments = list(map(self.equality_key, arguments))
        call = super().aggregate(name, arguments, distinct, in_window=in_window)
        _refuse_conversions(name, arguments, call.implementation.parameters)
        if name == "sum" and arguments[0].type is FLOAT:
            return replace(call, implementation=as_real(call.implementation))
        if name == "array_agg" and distinct and has_equal_forms(call.type):
            return replace(call, implementation=_giving_distinct_items(call.implementation))
        return call

    def user(self, function: User, arguments: Sequence[Expr]) -> tuple[User, tuple[Expr, ...]]:
        return super().user(function, list(map(self.stored, arguments)))

    def cast(self, expr: Expr, target: DataType) -> Expr:
        return self._cast(expr, target, fails=True)

    def try_cast(self, expr: Expr, target: DataType) -> Expr:
        return self._cast(expr, target, fails=False)

    def store(self, expr: Expr, column: TableColumn) -> Expr:
        rounds = is_numeric(expr.type) and expr.type not in INTEGERS and column.type in INTEGERS
        keeps_own_clock = expr.type == ZONED and column.type in (TIMESTAMP, DATE)
        if rounds or keeps_own_clock:
            expr = self.cast(expr, column.type)
        if isinstance(expr.type, CharType) and not isinstance(column.type, CharType):
            expr = self.cast(expr, STRING)
        return ExpressionBuilder(self.function_context).store(self.stored(expr), column)

    def column(self, name: str, data_type: DataType, values: Iterable[Expr]) -> Column:
        digits = most_digits(values) if data_type in TIMES else None
        return (
            Column(name, data_type)
            if digits is None
            else TimeColumn(name, data_type, digits=digits)
        )

    def equality_key(self, expr: Expr) -> Expr:
        return self.cast(expr, INSTANT) if expr.type == ZONED else _canonical(expr)

    def stored(self, expr: Expr) -> Expr:
        target = stored_type(expr.type)
        return expr if target == expr.type else _as_stored(expr, target, self._zone)

    @property
    def _zone(self) -> str:
        return self.function_context.settings[TIME_ZONE]

    def _checked(self, name: str, arguments: Sequence[Expr]) -> Expr:
        call = super().call(name, arguments)
        assert isinstance(call, Call)
        _refuse_conversions(name, arguments, call.implementation.parameters)
        return with_arguments(call, map(keeping_digits, arguments, call.arguments))

    def _like(self, text: Expr, pattern: Expr) -> Expr:
        """Hive's LIKE is the quicker, but in it a backslash escapes."""
        plain, backslash = self._checked("like", [text, pattern]), Literal("\\", STRING)
        if is_constant(pattern) and "\\" not in (evaluate(pattern) or ""):
            return plain
        doubled = operator("replace", pattern, backslash, Literal("\\\\", STRING))
        escaped = operator("like_escape", text, doubled, backslash)
        if is_constant(pattern):
            return escaped
        return operator("case", operator("contains", pattern, backslash), escaped, plain)

    def _compared(self, name: str, operands: Sequence[Expr]) -> Expr:
        common: DataType = VOID
        for given in dict.fromkeys(operand.type for operand in operands):
            if not ((met := common_type(common, given)) and _is_alike(common, given)):
                listed = " with ".join(map(trino_name, (common, given)))
                raise SemanticError(f"cannot compare {listed}; CAST one to the other's type")
            common = met
        if has_equal_forms(common):
            operands = list(map(self.equality_key, operands))
        if any(isinstance(operand.type, CharType) for operand in operands):
            operands = list(map(_unpadded, operands))
        call = super().call(name, operands)
        assert isinstance(call, Call)
        compared = call.arguments[0].type
        if is_complex(compared) and name in ("=", "<>", "in"):
            return member_by_member(name, call.arguments)
        return without_nan(call) if compared in FLOATS else call

    def _cast(self, expr: Expr, target: DataType, *, fails: bool) -> Expr:
        source, settings = expr.type, self.function_context.settings
        if _is_hives(source, target):
            return cast_to(expr, target, settings)
        digits = digits_of(expr) if is_text(target) else None
        bound = bind_cast(source, target, self._zone, fails=fails, digits=digits)
        name = "trino:cast" if fails else "trino:try_cast"
        name += "" if digits is None else f"({digits})"
        return Call(name, (expr,), target, bound, settings.other_dialect)


def _canonical(expr: Expr) -> Expr:
    if not has_equal_forms(expr.type):
        return expr
    bound = Scalar((expr.type,), expr.type, partial(canonical, data_type=expr.type))
    return Call("trino:canonical", (expr,), expr.type, bound)


def _giving_distinct_items(bound: Aggregator) -> Aggregator:
    return replace(bound, final=lambda *states: distinct_items(bound.final(*states), bound.result))


def _unpadded(text: Expr) -> Expr:
    """Beside a CHAR, the spaces that end a text do not count."""
    return text if isinstance(text.type, CharType) else operator("rtrim", text)


def _as_stored(expr: Expr, target: DataType, zone: str) -> Expr:
    lower = partial(as_stored, source=expr.type, zone=zone)
    return Call("trino:stored", (expr,), target, Scalar((expr.type,), target, lower))


def _is_hives(source: DataType, target: DataType) -> bool:
    """Whether the cast only widens, and so is the one that the optimizer knows."""
    if source in (target, VOID) or (source in ANY_MOMENTS and target in ANY_MOMENTS):
        return True
    return is_numeric(source) and is_numeric(target) and common_type(source, target) == target


def _is_alike(one: DataType, other: DataType) -> bool:
    """Whether Trino would convert one to the other with no CAST. Text is never a number."""
    if VOID in (one, other) or one == other:
        return True
    if (pairs := member_pairs(one, other)) is not None:
        return all(_is_alike(*pair) for pair in pairs)
    return any(is_kind(one) and is_kind(other) for is_kind in _KINDS)


_KINDS = (is_numeric, is_text, ANY_MOMENTS.__contains__)


def _refuse_conversions(name: str, given: Sequence[Expr], wanted: Sequence[DataType]) -> None:
    for argument, parameter in zip(given, wanted, strict=False):
        if not _is_alike(argument.type, parameter):
            raise SemanticError(
                f"{name} needs {trino_name(parameter)} where it was given "
                f"{trino_name(argument.type)}; Trino converts such a value only with CAST"
            )
