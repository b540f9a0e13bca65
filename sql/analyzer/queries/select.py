"""One SELECT: FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, select list, DISTINCT, ordering."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from warre.core.types.data_types import is_text
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.distinct import distinct_rows
from warre.sql.analyzer.queries.grouping import Grouping
from warre.sql.analyzer.queries.hints import with_hints
from warre.sql.analyzer.queries.ordering import ORDERING_PARTS, Ordering
from warre.sql.analyzer.queries.scripts import plan_script
from warre.sql.analyzer.queries.selected_functions import (
    check_grouped,
    selected_function,
    with_selected_rows,
)
from warre.sql.analyzer.queries.windows import Windows
from warre.sql.analyzer.scope import Relation, Scope, ScopeColumn
from warre.sql.analyzer.select_list import (
    Item,
    is_position,
    item_at,
    seeing_aliases,
    select_items,
    value_named,
    with_casts_named,
)
from warre.sql.analyzer.sources.laterals import with_lateral_views
from warre.sql.analyzer.sources.samples import within_partitions
from warre.sql.analyzer.sources.tables import plan_from
from warre.sql.expr.nodes import Column, Expr, columns_in, is_constant, rewrite
from warre.sql.plan.nodes import Filter, Plan, Project, Scan, Values
from warre.sql.plan.traversal import keep_only


def plan_select(select: exp.Select, context: Context, source: Relation | None = None) -> Relation:
    """Plan a SELECT. `source` replaces its FROM clause, where several INSERTs share one."""
    from_, where, group, having, nodes, distinct, script, hint, qualify, on, *_ = context.parts(
        select,
        *("from_", "where", "group", "having", "expressions", "distinct", "transform"),
        *("hint", "qualify", "distinct_on", "laterals", "windows", "with_", *ORDERING_PARTS),
    )
    source = source or (plan_from(from_, context) if from_ else Relation.of(Values((), ((),))))
    source = with_lateral_views(source, select.args.get("laterals") or (), context)
    source = with_hints(hint, source)
    is_bare_table = isinstance(source.plan, Scan)
    if where:
        in_where = seeing_aliases(Binder(context, source.scope, "WHERE"), nodes or ())
        predicate = in_where.condition(*context.parts(where, "this"))
        source = Relation(
            Filter(within_partitions(source.plan, predicate), predicate), source.scope
        )
    source, nodes, generated = with_selected_rows(source, select, context)

    grouping, ordering = Grouping(group, source, context), Ordering(select, context)
    binder = Binder(context, source.scope, "SELECT", grouping.calls, grouping.settled_names())
    windows = Windows(select.args.get("windows"), context)
    binder = replace(binder, groupings=grouping.groupings, windows=windows.bind)
    function = selected_function(select, context)
    consumer = function.call if function else script
    items = select_items(consumer.expressions if consumer else nodes, binder)
    if generated and generated.name == "unnest" and windows.applies:
        message = "a window could see the rows before or after unnest; put one in a subquery"
        raise context.error(generated, message)
    unnamed = items
    if is_bare_table and not (consumer or distinct or grouping.applies or windows.applies):
        items = with_casts_named(items, nodes, binder)
    grouping.bind_keys(items, _aliases(items, binder))
    if generated and grouping.applies:
        check_grouped(generated, source.scope, grouping.keys, context)
    binder = replace(binder, alias_fallback=partial(value_named, items))
    conditions = [_having(having, items, grouping, binder)] if having else []
    windows.refuse_in("GROUP BY", grouping.keys, group)
    windows.refuse_in("HAVING", conditions, having)
    qualifications = [_qualify(qualify, items, grouping, windows, binder)] if qualify else []
    sortable = _sortable(items, unnamed) if context.dialect.standard_results else items
    keys = [] if consumer else _ordering_keys(ordering, sortable, grouping, binder)
    order_count = len(keys)
    keys += _distinct_keys(on or (), items, binder)

    columns = [context.builder.column(item.name, item.value.type, [item.value]) for item in items]
    plan, values = source.plan, [item.value for item in items]
    selected = _selected(columns, values) if keys else None
    if grouping.applies or having:
        plan = grouping.plan()
        values = grouping.over_groups(values, binder.mentions)
        keys = grouping.over_groups(keys, binder.mentions, selected)
        for condition in grouping.over_groups(conditions, binder.mentions):
            plan = Filter(plan, condition)
        plan = windows.plan(plan, lambda exprs: grouping.over_groups(exprs, binder.mentions))
        qualifications = grouping.over_groups(qualifications, binder.mentions)
    else:
        keys = [rewrite(key, selected) for key in keys] if selected else keys
        plan = windows.plan(plan, list)
    for condition in qualifications:
        plan = Filter(plan, condition)

    outputs = dict(zip(columns, values, strict=True))
    if function:
        return ordering.over_output(function.plan(Project(plan, outputs), context))
    if script:
        return ordering.over_output(plan_script(script, Project(plan, outputs), context))
    constants = {value: column for column, value in outputs.items() if is_constant(value)}
    keys = [constants.get(key, key) for key in keys]
    plan = _project(plan, outputs, keys, ordering, bool(distinct), context)
    return Relation.of(
        keep_only(ordering.apply(plan, keys[:order_count], keys[order_count:]), columns)
    )


def _aliases(items: Sequence[Item], binder: Binder) -> Scope:
    """A scope of the select items by name, and of the binder's aliases that they do not hide."""
    names = {item.name for item in items}
    rest = [e for e in binder.aliases.entries if e.name not in names] if binder.aliases else []
    return Scope((*(ScopeColumn((), item.name, item.value) for item in items), *rest))


def _sortable(items: Sequence[Item], unnamed: Sequence[Item]) -> list[Item]:
    """The items as ORDER BY sees them.

    `CAST(n AS STRING)` may have been named `n`, but `ORDER BY n` still sorts by the number.
    """
    pairs = zip(items, unnamed, strict=True)
    return [before if is_text(item.value.type) else item for item, before in pairs]


def _having(clause: exp.Having, items: Sequence[Item], grouping: Grouping, binder: Binder) -> Expr:
    """Bind HAVING. A name means a grouping key first, then a select alias, then a column."""
    binder = replace(_after_grouping(items, grouping, binder), clause="HAVING", windows=None)
    return binder.condition(*binder.context.parts(clause, "this"))


def _after_grouping(items: Sequence[Item], grouping: Grouping, binder: Binder) -> Binder:
    keys = {entry.name for entry in binder.scope.star() if grouping.is_key(entry.value)}
    aliases = _aliases([item for item in items if item.name not in keys], binder)
    return replace(binder, aliases=aliases, verbatim=_computed_keys(grouping))


def _qualify(
    clause: exp.Qualify, items: Sequence[Item], grouping: Grouping, windows: Windows, binder: Binder
) -> Expr:
    """Bind QUALIFY.

    Names resolve as in HAVING or, with no grouping, to a column before an alias.
    """
    binder = _after_grouping(items, grouping, binder) if grouping.applies else binder
    condition = replace(binder, clause="QUALIFY").condition(*binder.context.parts(clause, "this"))
    if not windows.applies:
        raise binder.context.error(clause, "QUALIFY needs a window function; use WHERE or HAVING")
    return condition


def _distinct_keys(nodes: Sequence[exp.Expr], items: Sequence[Item], binder: Binder) -> list[Expr]:
    """Bind DISTINCT ON. Names and positions resolve as in ORDER BY."""
    if not nodes:
        return []
    binder = replace(binder, clause="DISTINCT ON", aliases=_aliases(items, binder))
    return [
        item_at(node, items, binder.context).value if is_position(node) else binder.bind(node)
        for node in nodes
    ]


def _ordering_keys(
    ordering: Ordering, items: Sequence[Item], grouping: Grouping, binder: Binder
) -> list[Expr]:
    """Bind ORDER BY and the like. A name means an alias first, and then any input column."""
    if not ordering.nodes:
        return []
    aliases, verbatim = _aliases(items, binder), _computed_keys(grouping)
    return ordering.bind(
        items, replace(binder, clause="ORDER BY", aliases=aliases, verbatim=verbatim)
    )


def _computed_keys(grouping: Grouping) -> set[exp.Expr]:
    return {node for node in grouping.key_nodes if not isinstance(node, exp.Column)}


def _selected(columns: Sequence[Column], values: Sequence[Expr]) -> Callable[[Expr], Expr | None]:
    """A function that finds the output column which holds a value.

    It tries identity first, since two calls of rand() are equal expressions with different values.
    """
    pairs = [pair for pair in zip(values, columns, strict=True) if not is_constant(pair[0])]
    same, equal = {id(value): column for value, column in pairs}, dict(pairs)
    return lambda expr: same.get(id(expr)) or equal.get(expr)


def _project(
    plan: Plan,
    outputs: dict[Column, Expr],
    keys: Sequence[Expr],
    ordering: Ordering,
    distinct: bool,
    context: Context,
) -> Plan:
    """The outputs, and beside them the columns that only the keys read."""
    hidden: dict[Column, Expr] = {}
    for at, key in enumerate(keys):
        unselected = sorted(columns_in(key).difference(outputs), key=lambda column: column.id)
        if unselected and distinct:
            raise context.error(
                ordering.nodes[at], "with SELECT DISTINCT, only what is selected can be ordered"
            )
        hidden.update((column, column) for column in unselected)
    plan = Project(plan, outputs | hidden)
    return distinct_rows(plan, context.builder) if distinct else plan
