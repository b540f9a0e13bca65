"""Turns expressions into Polars expressions over a frame.

Every intermediate value becomes a named column. That keeps the size of what Polars sees linear
in the size of the expression, computes a repeated subexpression once, and lets a guard decide
exactly which rows reach a call that may fail or that runs a user's code.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import once_for_each
from warre.core.types.data_types import DataType, DecimalType, polars_type
from warre.core.values.casts import literal
from warre.core.values.decimals import FromUnits, from_units
from warre.sql.expr.long_cases import Arms, first_taken, is_long_case, runs_of_arms
from warre.sql.expr.nodes import Call, Column, Expr, Literal, Subquery, UserCall, is_harmless
from warre.udfs.binding import Cost, Guarding
from warre.udfs.python.functions import UserFunction

CallUser = Callable[[UserFunction, pl.DataFrame], pl.Series]

_temporary_ids = itertools.count()

# For each kind of guard: given an argument's value, the rows that go on to later arguments.
_GOES_ON: dict[Guarding, Callable[[pl.Expr], pl.Expr]] = {
    Guarding.UNTIL_FALSE: lambda value: value.fill_null(True),
    Guarding.UNTIL_TRUE: lambda value: ~value.fill_null(False),
    Guarding.UNTIL_NOT_NULL: lambda value: value.is_null(),
    Guarding.BRANCHES: lambda condition: ~condition.fill_null(False),
}


@dataclass(frozen=True, eq=False)
class _Value:
    """`depth` layers of temporary columns must exist before `expr` can be evaluated."""

    expr: pl.Expr
    depth: int = 0


@dataclass(frozen=True, eq=False)
class _Guard:
    """A mask of the rows on which CASE, AND or OR evaluates an operand.

    It is a subset of the enclosing mask, `outer`. None in place of a guard means every row.
    """

    rows: _Value
    outer: _Guard | None


def refuse_user_calls(function: UserFunction, arguments: pl.DataFrame) -> pl.Series:
    raise SemanticError(f"the Python function {function.name} cannot be used here")


class Lowering:
    """Lowers expressions over one frame.

    Call `value` or `column` for each expression first. Then `frame()` has all the temporary columns
    that the results refer to.
    """

    def __init__(
        self,
        frame: pl.LazyFrame,
        call_user: CallUser = refuse_user_calls,
        has_dictionaries: bool = False,
    ) -> None:
        self._costs_to_spare = [Cost.HIGH] if has_dictionaries else [Cost.HIGH, Cost.HIGH_IN_POLARS]
        self._frame = frame
        self._call_user = call_user
        self._layers: list[dict[str, pl.Expr]] = []
        self._row_number_name: str | None = None
        self._named: dict[Hashable, tuple[_Value, _Guard | None]] = {}

    def value(self, expr: Expr) -> pl.Expr:
        return self._operand(expr, None, nested=True).expr

    def column(self, expr: Expr) -> pl.Expr:
        """Like `value`, but a real column even for a literal, as keys and aggregates need."""
        if isinstance(expr, Literal):
            return self._name(literal(expr.value, expr.type)).expr
        return self._operand(expr, None, nested=False).expr

    def frame(self) -> pl.LazyFrame:
        return self._with_layers(self._frame)

    def _with_layers(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        if self._row_number_name:
            frame = frame.with_row_index(self._row_number_name)
        for layer in self._layers:
            frame = frame.with_columns(**layer)
        return frame

    def _operand(self, expr: Expr, guard: _Guard | None, *, nested: bool) -> _Value:
        """Lower an expression to a temporary column, reusing one that has its value already.

        With `nested`, a call that is declared `plain` stays inline and gets no column.
        """
        if isinstance(expr, Column):
            return _Value(pl.col(expr.key))
        if isinstance(expr, Literal):
            return _Value(literal(expr.value, expr.type))
        assert not isinstance(expr, Subquery)
        guard = None if is_harmless(expr) else guard
        if nested and isinstance(expr, Call) and expr.implementation.plain:
            return self._call(expr, guard)
        key = id(expr) if expr.is_volatile else expr
        if key not in self._named or not _covers(self._named[key][1], guard):
            lower = self._call(expr, guard) if isinstance(expr, Call) else self._user(expr, guard)
            self._named[key] = self._name_result(lower, expr.type), guard
        return self._named[key][0]

    def _call(self, call: Call, guard: _Guard | None) -> _Value:
        function = call.implementation
        if is_long_case(call):
            return self._long_case(call, guard)
        if function.guarding is not Guarding.NONE and not is_harmless(call):
            arguments = list(self._guarded_operands(call, guard))
        else:
            arguments = [self._operand(a, guard, nested=function.plain) for a in call.arguments]
        if arguments and isinstance(call.arguments[0], Literal) and not call.reads:
            # On literals alone, some Polars functions (`is_in`) give one value, not one a row.
            arguments[0] = self._name(arguments[0].expr)
        if function.may_fail and guard:
            rows, filler = guard.rows, function.when_excluded
            arguments = [
                self._name(pl.when(rows.expr).then(a.expr).otherwise(filler), rows, a)
                for a in arguments
            ]
        if function.volatile:
            arguments.append(self._row_numbers)
        values = [argument.expr for argument in arguments]
        if function.cost in self._costs_to_spare:
            once = once_for_each(function.lower, values, polars_type(function.result))
            return _Value(once, _deepest(arguments))
        return _Value(function.lower(*values), _deepest(arguments))

    def _long_case(self, call: Call, guard: _Guard | None) -> _Value:
        reached = guard.rows if guard else self._name(pl.lit(True))
        runs = [self._arms(run) for run in runs_of_arms(call)]
        inputs = [self._row_numbers, reached]
        value = first_taken(call, runs, *(each.expr for each in inputs))
        return _Value(value, _deepest(inputs))

    def _arms(self, run: Call) -> Arms:
        inner = Lowering(pl.LazyFrame(), self._call_user)
        if is_harmless(run):
            operands = [inner.column(argument) for argument in run.arguments]
        else:
            operands = [operand.expr for operand in inner._guarded_operands(run, None)]
        value, is_taken = run.implementation.lower(*operands), pl.any_horizontal(operands[:-1:2])
        return lambda rows: inner._with_layers(rows).with_columns(value=value, is_taken=is_taken)

    def _guarded_operands(self, call: Call, guard: _Guard | None) -> Iterator[_Value]:
        """Lower the operands of CASE, AND and the like, each for the rows that reach it."""
        guarding = call.implementation.guarding
        *earlier, last = call.arguments
        pending = iter(earlier)
        for argument in pending:
            test = self._operand(argument, guard, nested=False)
            yield test
            if guarding is Guarding.BRANCHES:
                taken = self._narrow(guard, test.expr.fill_null(False), test)
                yield self._operand(next(pending), taken, nested=False)
            guard = self._narrow(guard, _GOES_ON[guarding](test.expr), test)
        yield self._operand(last, guard, nested=False)

    def _narrow(self, guard: _Guard | None, rows: pl.Expr, test: _Value) -> _Guard:
        if guard is None:
            return _Guard(self._name(rows, test), None)
        return _Guard(self._name(guard.rows.expr & rows, guard.rows, test), guard)

    def _user(self, call: UserCall, guard: _Guard | None) -> _Value:
        """Lower a call of a user's function, which is given only the rows that the guard admits."""
        reached = guard.rows if guard else self._name(pl.lit(True))
        operands = [self._operand(a, guard, nested=False) for a in call.arguments]
        arguments = [self._name(operand.expr, operand) for operand in operands] or [reached]
        call_user = self._call_user

        def on_reached_rows(columns: Sequence[pl.Series]) -> pl.Series:
            _, mask, *values = columns
            rows = pl.DataFrame({f"_{at}": value for at, value in enumerate(values)})
            if not mask.any():
                return pl.Series(dtype=polars_type(call.type)).clear(len(mask))
            if mask.all():
                return call_user(call.function, rows)
            result = call_user(call.function, rows.filter(mask))
            return result.gather(mask.cum_sum().set(~mask, None) - 1)

        inputs = [self._row_numbers, reached, *arguments]
        called = pl.map_batches(
            [value.expr for value in inputs],
            on_reached_rows,
            return_dtype=polars_type(call.type),
            is_elementwise=True,
        )
        return _Value(called, _deepest(inputs))

    @cached_property
    def _row_numbers(self) -> _Value:
        """A column of row numbers, to pass to volatile and users' functions.

        If all of a function's inputs were constant, Polars would call it once for all the rows.
        """
        name = f"t{next(_temporary_ids)}"
        self._row_number_name = name
        return _Value(pl.col(name))

    def _name_result(self, value: _Value, data_type: DataType) -> _Value:
        """Like `_name`, but a decimal also keeps its unscaled integers for later arithmetic."""
        if not (isinstance(value.expr, FromUnits) and isinstance(data_type, DecimalType)):
            return self._name(value.expr, value)
        units = self._name(value.expr.units, value)
        decimal = self._name(from_units(units.expr, data_type), units)  # dropped if never read
        return _Value(FromUnits.of(decimal.expr, units.expr, value.expr.largest), decimal.depth)

    def _name(self, expr: pl.Expr, *inputs: _Value) -> _Value:
        """Store the expression as a temporary column, in the first layer after its inputs'."""
        depth = _deepest(inputs)
        if depth == len(self._layers):
            self._layers.append({})
        name = f"t{next(_temporary_ids)}"
        self._layers[depth][name] = expr
        return _Value(pl.col(name), depth + 1)


def _deepest(values: Sequence[_Value]) -> int:
    return max((value.depth for value in values), default=0)


def _covers(computed: _Guard | None, wanted: _Guard | None) -> bool:
    """Whether a value computed under the guard `computed` is valid on all the rows of `wanted`."""
    while wanted is not None and wanted is not computed:
        wanted = wanted.outer
    return wanted is computed
