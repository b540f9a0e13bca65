"""Decorrelates a subquery, so that it runs once and not once for each outer row.

A parameter, here p, stands for a column of the outer query. `lift` pulls the predicates that read
parameters out of the plan, to become a join's condition:

    Filter(t, t.k = p AND t.x > 0)  ->  Filter(t, t.x > 0), joined on t.k = p

Where that cannot be done, `over_domain` joins the plan to its domain, which is the set of distinct
values of the parameters. Each node carries those along as columns, and each aggregate groups by
them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

from warre.core.errors import Unsupported
from warre.core.types.data_types import BIGINT
from warre.sql.expr.builder import aggregate_call, conjunction, operator
from warre.sql.expr.constants import value_over_no_rows
from warre.sql.expr.nodes import (
    AggregateCall,
    Column,
    Expr,
    Literal,
    UserCall,
    columns_in,
    conjuncts,
    is_harmless,
    substitute,
)
from warre.sql.optimizer.filter_pushdown import filtered
from warre.sql.optimizer.simplification import simplify
from warre.sql.plan.join_keys import as_key
from warre.sql.plan.nodes import (
    Aggregate,
    Distribute,
    Filter,
    Generate,
    Hinted,
    Join,
    JoinKind,
    Lateral,
    Limit,
    Plan,
    Project,
    Sort,
    Union,
    Values,
    Window,
)
from warre.sql.plan.numbering import numbered
from warre.sql.plan.traversal import columns_read, keep_only, map_expressions, widened

Carried = Mapping[Column, Column]
"""For each parameter, the column that holds its value."""


@dataclass(frozen=True)
class Lifted:
    """A subquery's plan without its correlated predicates, which are now the join's `terms`."""

    plan: Plan
    terms: Sequence[Expr] = ()


def reads_any(plan: Plan, parameters: Set[Column]) -> bool:
    return any(not parameters.isdisjoint(columns_read(node)) for node in plan.walk())


def lift(plan: Plan, parameters: Set[Column]) -> Lifted | None:
    """Pull the correlated predicates to the top of the plan. None if a node blocks them."""
    if not reads_any(plan, parameters):
        return Lifted(plan)
    inputs = [lift(child, parameters) for child in plan.inputs]
    lifted = [each for each in inputs if each]
    if not lifted or len(lifted) < len(inputs):
        return None
    terms = [term for each in lifted for term in each.terms]
    node = plan.with_inputs(*(each.plan for each in lifted))
    match node:
        case Filter(child, predicate):
            return _lift_predicate(child, terms, predicate, parameters)
        case Join(JoinKind.INNER, left, right, condition):
            return _lift_predicate(Join(JoinKind.INNER, left, right), terms, condition, parameters)
        case _ if not parameters.isdisjoint(columns_read(node)):
            return None
        case Join(JoinKind.LEFT | JoinKind.SEMI | JoinKind.ANTI) if not lifted[1].terms:
            return Lifted(node, terms)
        case Project(child, items) if all(map(is_harmless, items.values())):
            needed = {column: column for column in child.columns if column in columns_in(*terms)}
            return Lifted(Project(child, {**items, **needed}), terms)
        case Sort(child) | Distribute(child) | Hinted(child):
            return Lifted(child, terms)
        case Aggregate(child, keys, calls) if keys:
            return lift_above_aggregate(Lifted(child, terms), parameters, keys, calls)
    return None


def lift_above_aggregate(
    rows: Lifted,
    parameters: Set[Column],
    keys: tuple[Column, ...],
    calls: Mapping[Column, AggregateCall],
) -> Lifted | None:
    """Pull correlated equalities above an aggregate, by adding their columns to its keys.

    `sum(x) WHERE k = p` becomes `sum(x) GROUP BY k`, joined on `k = p`. None if a term that reads
    the subquery's own columns is not an equality.
    """
    own = set(rows.plan.columns)
    of_parameters = [term for term in rows.terms if columns_in(term) <= parameters]
    found = [as_key(term, own, parameters) for term in rows.terms if term not in of_parameters]
    equalities = [key for key in found if key]
    if len(equalities) < len(found) or any(term.is_volatile for term in rows.terms[1:]):
        return None
    plan, columns = widened(rows.plan, [key.left for key in equalities])
    terms = [
        operator("<=>" if key.null_safe else "=", column, key.right)
        for column, key in zip(columns, equalities, strict=True)
    ]
    all_keys = tuple(dict.fromkeys(keys + columns))
    return Lifted(Aggregate(plan, all_keys, calls), terms + of_parameters)


def outer_joined(calls: Iterable[AggregateCall]) -> tuple[dict[Column, AggregateCall], list[Expr]]:
    """The aggregates to compute for each group, and how to read each after a left join to them.

    The join gives NULL for a missing group, but `count` over no rows must be 0 (the "COUNT bug").
    """
    needed = {Column(call.name, call.type): call for call in calls}
    count = Column("count", BIGINT)
    values = [_or_value_over_no_rows(column, call, count) for column, call in needed.items()]
    if count in columns_in(*values):
        needed[count] = aggregate_call("count")
    return needed, values


def _or_value_over_no_rows(column: Column, call: AggregateCall, count: Column) -> Expr:
    """The column, or the aggregate's value over no rows where the left join found no group.

    A user's aggregate may return NULL for a group that exists, so there a NULL `count` marks the
    missing group.
    """
    if function := call.implementation.user:
        return operator("case", operator("isnull", count), UserCall(function, ()), column)
    empty = value_over_no_rows(call)
    return column if empty is None else operator("coalesce", column, Literal(empty, call.type))


def _lift_predicate(
    plan: Plan, lifted: list[Expr], predicate: Expr, parameters: Set[Column]
) -> Lifted | None:
    """Add the predicate's correlated terms to `lifted`, and filter the plan by the others.

    A term that may fail moves too if it follows a lifted one, which may be guarding it.
    """
    staying: list[Expr] = []
    for term in conjuncts(predicate):
        was_guarded = lifted and not term.has_subquery and not is_harmless(simplify(term))
        moves = was_guarded or not parameters.isdisjoint(columns_in(term))
        (lifted if moves else staying).append(term)
    return None if any(t.has_subquery for t in lifted) else Lifted(filtered(plan, staying), lifted)


def over_domain(
    plan: Plan, parameters: Set[Column], domain: Callable[[], tuple[Plan, Carried]]
) -> tuple[Plan, Carried]:
    """Rewrite the plan to compute its rows for every value of the parameters at once.

    Also returns the columns that say which values each row belongs to. Each call of `domain` makes
    a new plan of the parameters' distinct values.
    """
    if not reads_any(plan, parameters):
        values, carried = domain()
        return Join(JoinKind.INNER, plan, values), carried
    inputs = partial(over_domain, parameters=parameters, domain=domain)
    match plan:
        case Join():
            return _join_over_domain(plan, parameters, inputs)
        case Union(branches, fields):
            carried = {parameter: parameter.fresh() for parameter in parameters}
            arms = [(branch.columns, *inputs(branch)) for branch in branches]
            wide = (
                keep_only(arm, (*own, *map(held.__getitem__, carried))) for own, arm, held in arms
            )
            return Union(tuple(wide), (*fields, *carried.values())), carried
        case Limit(child, count, offset):
            rows, carried = inputs(child)
            order = child.keys if isinstance(child, Sort) else ()
            rows, number = numbered(rows, tuple(carried.values()), order)
            first, last = Literal(offset + 1, BIGINT), Literal(offset + count, BIGINT)
            tests = [operator(">=", number, first), operator("<=", number, last)]
            return filtered(rows, tests), carried
        case Values(fields, cells):
            one_row = Values((), ((),))
            each = (
                Project(one_row, dict(zip(map(Column.fresh, fields), row, strict=True)))
                for row in cells
            )
            return inputs(Union(tuple(each), fields))

    child, carried = inputs(plan.inputs[0])
    node = map_expressions(plan.with_inputs(child), partial(substitute, definitions=carried))
    extra = tuple(carried.values())
    match node:
        case Project(items=items):
            node = replace(node, items={**items, **{column: column for column in extra}})
        case Aggregate(keys=()):
            return _total_over_domain(node, carried, *domain())
        case Aggregate(keys=keys) | Window(keys=keys):
            node = replace(node, keys=tuple(dict.fromkeys(keys + extra)))
        case Generate(kept=kept):
            node = replace(node, kept=kept + extra)
        case Sort() | Distribute():
            node = child
        case Filter() | Hinted() | Lateral():
            pass
        case _:
            raise Unsupported(f"{type(node).__name__} in a correlated subquery")
    return node, carried


def _join_over_domain(
    join: Join, parameters: Set[Column], inputs: Callable[[Plan], tuple[Plan, Carried]]
) -> tuple[Plan, Carried]:
    left, carried = inputs(join.left)
    if join.kind not in (JoinKind.RIGHT, JoinKind.FULL) and not reads_any(join.right, parameters):
        return Join(join.kind, left, join.right, substitute(join.condition, carried)), carried
    right, of_right = inputs(join.right)
    terms = [*_same_values(carried, of_right), substitute(join.condition, carried)]
    plan: Plan = Join(join.kind, left, right, conjunction(terms))
    if join.kind in (JoinKind.RIGHT, JoinKind.FULL):
        plan, either = widened(
            plan, [operator("coalesce", carried[p], of_right[p]) for p in carried]
        )
        carried = dict(zip(carried, either, strict=True))
    return plan, carried


def _total_over_domain(
    total: Aggregate, carried: Carried, values: Plan, of_values: Carried
) -> tuple[Plan, Carried]:
    """Rewrite a global aggregate, which must give a row even for values with no input rows."""
    calls, results = outer_joined(total.calls.values())
    groups = Aggregate(total.input, tuple(carried.values()), calls)
    joined = Join(JoinKind.LEFT, values, groups, conjunction(_same_values(of_values, carried)))
    items = dict(zip(total.calls, results, strict=True))
    return Project(joined, {**items, **{c: c for c in of_values.values()}}), of_values


def _same_values(one: Carried, other: Carried) -> list[Expr]:
    return [operator("<=>", one[parameter], other[parameter]) for parameter in one]
