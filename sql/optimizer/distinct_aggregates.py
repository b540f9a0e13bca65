"""Rewrites DISTINCT aggregates as plain ones, which can combine on the map side.

count(DISTINCT x) BY k  ->  count(x) BY k, over the distinct pairs (k, x)

Calls that need different rows are computed apart, from one shared input, and joined on the keys.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial

from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import AggregateCall, Column, Expr, Literal, substitute
from warre.sql.plan.nodes import (
    Aggregate,
    GroupingSets,
    Join,
    JoinKind,
    Plan,
    Project,
    Shared,
    Union,
    Values,
)
from warre.sql.plan.traversal import bottom_up_in_parts, keep_only, map_expressions

Calls = Mapping[Column, AggregateCall]
Grouped = Aggregate | GroupingSets

_IGNORE_DUPLICATES = ("min", "max")


def split_distinct_aggregates(plan: Plan) -> Plan:
    def visit(node: Plan) -> Plan:
        if isinstance(node, Grouped) and any(call.distinct for call in node.calls.values()):
            return _split(node)
        return node

    return bottom_up_in_parts(plan, visit)


def _split(node: Grouped) -> Plan:
    """Aggregate once for each set of DISTINCT arguments, and join the results on the keys."""
    rows, calls = _with_named_arguments(node)
    by_rows_needed: dict[frozenset[Expr], dict[Column, AggregateCall]] = defaultdict(dict)
    for column, call in calls.items():
        ignores_duplicates = call.name in _IGNORE_DUPLICATES and not call.implementation.user
        distinct_on = call.arguments if call.distinct and not ignores_duplicates else ()
        by_rows_needed[frozenset(distinct_on)][column] = replace(call, distinct=False)
    if len(by_rows_needed) == 1:
        needed, group = by_rows_needed.popitem()
        return _aggregate(replace(node, input=rows, calls=group), needed)

    labels = _labels(node)
    parts: list[Grouped] = []
    for needed, group in by_rows_needed.items():
        own = {c: c if c in labels and not parts else c.fresh() for c in (*rows.columns, *labels)}
        use = Shared(rows, {own[column]: column for column in rows.columns})
        renamed = map_expressions(
            replace(node, input=use, calls=group), partial(substitute, definitions=own)
        )
        distinct_own = {substitute(argument, own) for argument in needed}
        parts.append(_aggregate(renamed, distinct_own))
    joined: Plan = parts[0]
    for part in parts[1:]:
        same_keys = map(partial(operator, "<=>"), labels, _labels(part))
        joined = Join(JoinKind.INNER, joined, part, conjunction(same_keys))
    return keep_only(joined, node.columns)


def _labels(node: Grouped) -> tuple[Column, ...]:
    return node.keys if isinstance(node, Aggregate) else node.labels


def _with_named_arguments(node: Grouped) -> tuple[Plan, Calls]:
    """Project the keys and each argument to a column, and make the calls read those columns."""
    keys = node.keys if isinstance(node, Aggregate) else node.keys.values()
    named: dict[Expr, Column] = {key: key for key in keys}
    for call in node.calls.values():
        for argument in call.arguments:
            fresh = argument if isinstance(argument, Column) else Column("argument", argument.type)
            named.setdefault(argument, fresh)
    calls = {
        column: replace(call, arguments=tuple(named[argument] for argument in call.arguments))
        for column, call in node.calls.items()
    }
    return Project(node.input, {column: expr for expr, column in named.items()}), calls


def _aggregate(node: Grouped, distinct_on: Set[Expr]) -> Grouped:
    """The node, with its input first deduplicated on its keys and `distinct_on`."""
    if not distinct_on:
        return node
    if isinstance(node, GroupingSets):
        return _aggregate_sets(node, distinct_on)
    keys = tuple(c for c in node.input.columns if c in node.keys or c in distinct_on)
    return replace(node, input=Aggregate(node.input, keys, {}))


def _aggregate_sets(node: GroupingSets, distinct_on: Set[Expr]) -> Aggregate:
    """DISTINCT under grouping sets: deduplicate by adding the arguments to each set's keys.

    The empty set must give its total even if there is no input, so a row of NULLs is added for it.
    """
    arguments = {c: c.fresh() for c in node.input.columns if c in distinct_on}
    own = {column: column.fresh() for column in (*node.labels, *arguments.values())}
    extra = {own[copy]: column for column, copy in arguments.items()}
    distinct = GroupingSets(
        node.input,
        {**{own[key]: source for key, source in node.keys.items()}, **extra},
        {},
        own[node.set_id],
        {at: (*(own[key] for key in keys), *extra) for at, keys in node.sets.items()},
    )
    fields = (*node.keys, *arguments.values(), node.set_id)
    nulls = tuple(Literal(None, field.type) for field in fields[:-1])
    totals = [(*nulls, Literal(at, node.set_id.type)) for at, keys in node.sets.items() if not keys]
    rows = Union((distinct, Values(tuple(f.fresh() for f in fields), tuple(totals))), fields)
    aggregate = Aggregate(rows, node.labels, node.calls)
    return map_expressions(aggregate, partial(substitute, definitions=arguments))
