"""PIVOT, which turns rows into columns, and UNPIVOT, which turns them back."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, count, product

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.types.coercion import common_type
from warre.core.types.data_types import BIGINT, INT, STRING, VOID, DataType, is_complex, is_text
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, ScopeColumn, readable
from warre.sql.analyzer.select_list import listed, select_items
from warre.sql.expr.builder import conjunction, disjunction
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import (
    AggregateCall,
    Column,
    Expr,
    Literal,
    columns_in,
    is_constant,
)
from warre.sql.expr.picks import any_value
from warre.sql.plan.nodes import (
    Aggregate,
    EarlierRows,
    Filter,
    Generate,
    Limit,
    Plan,
    Project,
    Sort,
    SortKey,
)
from warre.sql.plan.traversal import widened

MAX_COLUMNS = 2_000
_ZERO = Literal(0, BIGINT)


@dataclass(frozen=True)
class _Choice:
    """What becomes a column in PIVOT, or a row in UNPIVOT."""

    label: str
    values: Sequence[Expr]


def plan_pivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    with context.errors_at(node):
        return (_unpivot if node.unpivot else _pivot)(node, rows, context)


def _pivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    """Plan PIVOT as two aggregates.

    The first groups by the FOR columns and all that are not mentioned. The second moves each
    group's result to its own column. As in Spark, a cell with no rows is NULL even for `count`.
    """
    builder, measure_nodes = context.builder, node.expressions
    calls: dict[AggregateCall, Column] = {}
    binder = Binder(context, rows.scope, "PIVOT", calls)
    measures = [binder.bind(each.unalias()) for each in measure_nodes]
    for each, measure in zip(measure_nodes, measures, strict=True):
        if not measure.reads or not measure.reads <= set(calls.values()):
            raise context.error(each, "PIVOT needs an aggregate here, such as sum(x)")
    plain = Binder(context, rows.scope, "PIVOT")
    spreads = [plain.arguments(field.this.expressions) for field in node.args["fields"]]
    spread = [value for each in spreads for value in each]
    if group := node.args.get("group"):
        others = [ScopeColumn((), item.name, item.value) for item in select_items(group, plain)]
    else:
        others = _unmentioned(rows, [*spread, *(a for call in calls for a in call.arguments)])
    plan, keys = widened(rows.plan, [*(entry.value for entry in others), *spread])
    groups = Aggregate(plan, tuple(dict.fromkeys(keys)), {c: call for call, c in calls.items()})
    lists = [
        _listed_choices(field, len(values), plain) or _found_choices(rows.plan, values[0], context)
        for field, values in zip(node.args["fields"], spreads, strict=True)
    ]
    if math.prod(map(len, lists)) * len(measures) > MAX_COLUMNS:
        raise SemanticError(
            f"PIVOT would make more than {MAX_COLUMNS:,} columns; choose some values with IN"
        )
    opens_query = node.meta.get("opens_query", False)
    taken = {entry.name for entry in others}
    cells: dict[Column, AggregateCall] = {}
    made: dict[Column, Expr] = {}
    for choices in product(*lists):
        pairs = zip(keys[len(others) :], (v for c in choices for v in c.values), strict=True)
        matches = conjunction(builder.call("<=>", pair) for pair in pairs)
        label = "_".join(choice.label for choice in choices)
        for at, (each, measure) in enumerate(zip(measure_nodes, measures, strict=True)):
            has_suffix = measures[1:] or (opens_query and each.alias)
            name = f"{label}_{_measure_name(each, at)}" if has_suffix else label
            value = builder.call("case", (matches, measure, Literal(None, measure.type)))
            cell = Column(_unique(name.lower(), taken), value.type)
            cells[cell] = any_value(value)
            is_zero = opens_query and each.unalias().name in ("count", "count_if")
            made[cell.fresh()] = builder.call("coalesce", (cell, _ZERO)) if is_zero else cell
    kept = keys[: len(others)]
    if not (kept or cells):
        raise SemanticError("PIVOT found no value to make a column of")
    return _named(Aggregate(groups, tuple(dict.fromkeys(kept)), cells), others, kept, made)


def _measure_name(node: exp.Expr, position: int) -> str:
    """Its alias, else the text of a simple call such as `sum(n)`, else its position."""
    if node.alias:
        return node.alias
    is_call = isinstance(node, exp.Anonymous) and len(node.expressions) == 1
    if is_call and isinstance(argument := node.expressions[0], exp.Column | exp.Star):
        return f"{node.name}({argument.name})"
    return f"c{position}"


def _unique(name: str, taken: set[str]) -> str:
    """Make a column name unique, since values that differ only in case give one name."""
    numbered = (f"{name}_{number}" for number in count(1))
    unique = next(each for each in chain([name], numbered) if each not in taken)
    taken.add(unique)
    return unique


def _listed_choices(field: exp.In, width: int, binder: Binder) -> list[_Choice]:
    choices = []
    for node in field.expressions:
        values = _members(node, width, binder)
        if not all(map(is_constant, values)):
            raise binder.context.error(node, "PIVOT needs a constant here")
        label = node.alias or "_".join(_text(value, binder.context) for value in values)
        choices.append(_Choice(label, values))
    return choices


def _found_choices(rows: Plan, value: Expr, context: Context) -> list[_Choice]:
    """Run a query for the distinct non-NULL values, which become the pivot's columns."""
    reads_rounds = any(isinstance(node, EarlierRows) for node in rows.walk())
    if context.outer or reads_rounds or is_complex(value.type):
        raise SemanticError("this PIVOT must list its values with IN")
    key, label = Column("key", value.type), Column("label", STRING)
    known = Filter(Project(rows, {key: value}), context.builder.call("isnotnull", [key]))
    first = Limit(Sort(Aggregate(known, (key,), {}), (SortKey(key),)), MAX_COLUMNS + 1)
    labelled = Project(first, {key: key, label: context.builder.cast(key, STRING)})
    found = context.environment.pivot_values(labelled)
    return [_Choice(str(text), [Literal(each, value.type)]) for each, text in found]


def _unpivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    builder, binder = context.builder, Binder(context, rows.scope, "UNPIVOT")
    (field,), width = node.args["fields"], len(node.expressions)
    choices = [choice for each in field.expressions for choice in _unpivoted(each, width, binder)]
    table = [choice.values for choice in choices]
    types = [reduce(_holding, (row[at].type for row in table)) for at in range(width)]
    arguments: list[Expr] = [Literal(len(table), INT)]
    for choice in choices:
        arguments += [Literal(choice.label, STRING), *map(builder.cast, choice.values, types)]
    names = [each.name for each in (*field.this.expressions, *node.expressions)]
    fields = tuple(map(Column, names, [STRING, *types]))
    function, operands = builder.tabular("stack", arguments)
    plan: Plan = Generate(rows.plan, rows.plan.columns, "stack", function, operands, fields, False)
    if not node.args.get("include_nulls"):
        plan = Filter(plan, disjunction(builder.call("isnotnull", [c]) for c in fields[1:]))
    others = _unmentioned(rows, [value for row in table for value in row])
    return _named(plan, others, [entry.value for entry in others], {c: c for c in fields})


def _unpivoted(node: exp.Expr, width: int, binder: Binder) -> list[_Choice]:
    if isinstance(node, exp.Star) and width == 1:
        return [_Choice(entry.name, [entry.value]) for entry in binder.star(node)]
    columns = [each.find(exp.Dot, exp.Column) or each for each in listed([node])]
    label = node.alias or "_".join(column.name for column in columns)
    return [_Choice(label, _members(node, width, binder))]


def _members(choice: exp.Expr, width: int, binder: Binder) -> list[Expr]:
    values = binder.arguments(list(listed([choice.unalias()])))
    if len(values) != width:
        raise binder.context.error(choice, f"expected {width} here, but found {len(values)}")
    return values


def _unmentioned(rows: Relation, mentioned: Sequence[Expr]) -> list[ScopeColumn]:
    read = columns_in(*mentioned)
    return readable([entry for entry in rows.scope.star() if entry.value.reads.isdisjoint(read)])


def _text(value: Expr, context: Context) -> str:
    text: str | None = evaluate(context.builder.cast(value, STRING))
    return "null" if text is None else text


def _holding(one: DataType, other: DataType) -> DataType:
    common = common_type(one, other)
    if common is None or (is_text(one) != is_text(other) and VOID not in (one, other)):
        raise SemanticError(f"UNPIVOT would put {one} and {other} in one column; CAST one first")
    return common


def _named(
    plan: Plan, others: Sequence[ScopeColumn], values: Sequence[Expr], made: Mapping[Column, Expr]
) -> Relation:
    kept = {Column(e.name, value.type): value for e, value in zip(others, values, strict=True)}
    return Relation.of(Project(plan, {**kept, **made}))
