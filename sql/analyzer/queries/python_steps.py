"""TRANSFORM, MAP and REDUCE with `USING 'python:module.name'`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from warre.core.errors import SemanticError
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import (
    Distribute,
    Filter,
    Plan,
    Project,
    PythonStep,
    Shared,
    Sort,
    SortKey,
)
from warre.udfs.python.steps import Role, Step


def plan_python_step(
    target: str, role: Role, arguments: Plan, fields: tuple[Column, ...], resources: Sequence[str]
) -> PythonStep:
    """Plan the step. A reducer's key is its input's DISTRIBUTE BY, or else its first argument."""
    from warre.udfs.python.loading import named_code

    step = Step(role, target, named_code(target, resources))
    if role is Role.MAPPER:
        return PythonStep(arguments, step, arguments.columns, fields)
    keys, order = _arrangement(arguments, {column: column for column in arguments.columns})
    keys = tuple(c for c in arguments.columns if c in keys) or arguments.columns[:1]
    values = tuple(column for column in arguments.columns if column not in keys)
    order = (*order, *map(SortKey, (*keys, *values)))  # sort fully, so that the order is repeatable
    by_key = sorted(order, key=lambda key: key.column not in keys)
    return PythonStep(_unarranged(arguments), step, keys + values, fields, len(keys), (*by_key,))


def _arrangement(
    plan: Plan, arguments: dict[Column, Column]
) -> tuple[tuple[Column, ...], tuple[SortKey, ...]]:
    """The arguments by which the plan is distributed, and those by which it is sorted.

    `arguments` maps the plan's columns to the reducer's arguments.
    """

    def argument(column: Column) -> Column:
        if column not in arguments:
            name = "an expression" if column.name.startswith("_") else column.name
            raise SemanticError(
                f"the reducer's input is distributed or sorted by {name}, which is not "
                "among its arguments; select that value as a column, and list it after REDUCE"
            )
        return arguments[column]

    match plan:
        case Project(child, items) | Shared(child, items):
            passed = {
                source: arguments[column]
                for column, source in reversed([*items.items()])
                if column in arguments and isinstance(source, Column)
            }
            return _arrangement(child, passed)
        case Filter(child):
            return _arrangement(child, arguments)
        case Distribute(order=order) | Sort(keys=order):
            keys = plan.keys if isinstance(plan, Distribute) else ()
            sorted_by = tuple(replace(key, column=argument(key.column)) for key in order)
            return tuple(map(argument, keys)), sorted_by
    return (), ()


def _unarranged(plan: Plan) -> Plan:
    """The plan without its DISTRIBUTE BY or sort, since the reducer does its own shuffle."""
    if isinstance(plan, Project | Filter):
        return plan.map_inputs(_unarranged)
    return plan.input if isinstance(plan, Distribute | Sort) else plan
