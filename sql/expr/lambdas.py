"""Calls that take lambdas.

    transform(a, x -> x + b)  ->  Call(transform, a, Lambda(x -> x + #0), b)

This is lambda lifting: each value that a lambda captures from the row becomes one more argument of
the call. The lambda is then a constant, and no rule has to look inside it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.types.coercion import converts_implicitly
from warre.core.types.data_types import STRING, DataType
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.constants import evaluate
from warre.sql.expr.lowering import Lowering
from warre.sql.expr.nodes import (
    Call,
    Column,
    Expr,
    Subquery,
    UserCall,
    is_constant,
    is_harmless,
    rewrite,
)
from warre.sql.expr.text import Phrase, call_text, expression_text
from warre.udfs.binding import Argument, Body, Invocation, LambdaArgument
from warre.udfs.registry import ScalarFunction


@dataclass(frozen=True)
class OpenLambda:
    """A lambda as written. Its body can be bound once its parameters have types."""

    names: tuple[str, ...]
    bind_body: Callable[[Sequence[Column]], Expr]


def call_with_lambdas(
    builder: ExpressionBuilder, function: ScalarFunction, given: Sequence[Expr | OpenLambda]
) -> Call:
    name, closer = function.names[0], _Closer(builder)

    def argument(at: int, value: Expr | OpenLambda) -> Argument:
        if isinstance(value, OpenLambda):
            bind = partial(closer.close, at, value)
            return Argument(STRING, lambda_=LambdaArgument(len(value.names), bind))
        as_type = (lambda to: evaluate(builder.cast(value, to))) if is_constant(value) else None
        return Argument(value.type, as_type)

    arguments = tuple(argument(*each) for each in enumerate(given))
    values = [value for value in given if not isinstance(value, OpenLambda)]
    describe = partial(call_text, name, values)
    if not function.takes_lambdas:
        raise SemanticError(f"{name} takes no lambda; for a JSON path, use get_json_object")
    bound = function.bind(Invocation(name, arguments, builder.function_context, describe))
    operands: list[Expr] = []
    for at, (value, parameter) in enumerate(zip(given, bound.parameters, strict=True)):
        if not isinstance(value, OpenLambda):
            operands.append(builder.cast(value, parameter))
        elif at in closer.lambdas:
            operands.append(closer.lambdas[at])
        else:
            raise SemanticError(f"argument {at + 1} of {name} cannot be a lambda")
    may_fail = any(body.may_fail for body in closer.bodies.values())
    bound = replace(
        bound,
        attempt=None if may_fail else bound.attempt,
        parameters=(*bound.parameters, *(value.type for value in closer.captured)),
        may_fail=bound.may_fail or may_fail,
        volatile=any(body.is_volatile for body in closer.bodies.values()),
    )
    dialect = builder.function_context.settings.other_dialect
    return Call(
        function.canonical_name, (*operands, *closer.captured), bound.result, bound, dialect
    )


class _Closer:
    """Binds the lambdas of one call, and gathers the values that they take from the row."""

    def __init__(self, builder: ExpressionBuilder) -> None:
        self._builder = builder
        self.captured: dict[Expr, int] = {}
        self.lambdas: dict[int, Phrase] = {}
        self.bodies: dict[int, Expr] = {}

    def close(
        self, at: int, written: OpenLambda, types: Sequence[DataType], result: DataType | None
    ) -> Body:
        parameters = list(map(Column, written.names, types))
        body = written.bind_body(parameters)
        if result is not None:
            if not converts_implicitly(body.type, result):
                raise SemanticError(f"this lambda must give {result}, but it gives {body.type}")
            body = self._builder.cast(body, result)
        slots = {column: _slot(-1 - place, column.type) for place, column in enumerate(parameters)}
        inputs: dict[str, str] = {}

        def closed(part: Expr) -> Expr | None:
            if isinstance(part, Column) and part in slots:
                return slots[part]
            is_foreign = isinstance(part, UserCall | Subquery)
            if not part.reads.isdisjoint(slots):
                if is_foreign:
                    raise Unsupported(
                        "a Python function or a subquery cannot read a lambda's parameter; "
                        "make rows of the items with LATERAL VIEW explode"
                    )
                return None
            if not (is_foreign or (part.reads and is_harmless(part))):
                return None
            place = self.captured.setdefault(part, len(self.captured))
            inputs[str(place)] = _slot(place, part.type).key
            return _slot(place, part.type)

        text = f"({', '.join(written.names)}) -> {expression_text(body)}"
        self.bodies[at] = body = rewrite(body, closed)
        self.lambdas[at] = Phrase(text, STRING, body)
        return Body(
            len(slots),
            body.type,
            partial(_run, body, [slot.key for slot in slots.values()], inputs),
        )


@cache
def _slot(place: int, data_type: DataType) -> Column:
    """The column for a parameter or captured value.

    It is cached, so equal lambdas compare equal.
    """
    return Column.working(f"#{place}", data_type)


def _run(
    body: Expr, keys: Sequence[str], inputs: dict[str, str], outer: pl.DataFrame, *values: pl.Series
) -> pl.Series:
    columns = dict(zip(keys, values, strict=True)) | {key: outer[at] for at, key in inputs.items()}
    lowering = Lowering(pl.LazyFrame(columns))
    value = lowering.column(body)
    return lowering.frame().select(value).collect(engine="in-memory").to_series()
