"""The FROM clause: tables, CTEs, subqueries and their joins."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from warre.catalog.model import Table, TableKind
from warre.core.errors import SemanticError, WarreError, unknown_table
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.laterals import join_lateral_table, with_lateral_views
from warre.sql.analyzer.queries.samples import sampled
from warre.sql.analyzer.queries.views import as_first_seen, plan_view
from warre.sql.analyzer.queries.virtual_columns import with_virtual_columns
from warre.sql.analyzer.scope import Qualifier, Relation, Scope, ScopeColumn
from warre.sql.expr.builder import conjunction
from warre.sql.expr.nodes import TRUE, Column, Expr
from warre.sql.plan.nodes import Join, JoinKind, Scan
from warre.sql.statements.nodes import QualifiedName


def plan_from(clause: exp.From, context: Context) -> Relation:
    """Joins apply from left to right, commas among them, as in Hive."""
    first, steps = context.parts(clause, "this", "expressions")
    relation = _source(first, context)
    for step in steps:
        if isinstance(step, exp.Lateral):
            relation = with_lateral_views(relation, [step], context)
        elif isinstance(step.this, exp.Lateral):
            relation = join_lateral_table(relation, step, context)
        else:
            relation = _join(relation, step, context)
    return relation


def find_table(node: exp.Table, context: Context) -> Table:
    """The table that a statement writes."""
    table = _find_relation(node, context)
    if table.view:
        raise context.error(node, f"{table.name} is a {table.noun}, which cannot be written to")
    return table


def _find_relation(node: exp.Table, context: Context) -> Table:
    view = context.views[-1].view if context.views else None
    database = node.db or (view.database if view else None)
    name = QualifiedName(database, node.name, context.syntax.position(node))
    with context.blaming(node):
        return context.environment.find_table(name)


def _source(node: exp.Expr, context: Context) -> Relation:
    match node:
        case exp.From():
            return plan_from(node, context)
        case exp.Table() if "properties" in node.args:
            raise _refuse_parentheses(node, context)
        case exp.Table():
            *_, sample, alias = context.parts(node, "db", "this", "sample", "alias")
            relation = _named_source(node, context)
            relation = aliased(relation, alias, context) if alias else relation
            relation = with_virtual_columns(relation, context)
            return sampled(relation, sample, context) if sample else relation
        case exp.Subquery():
            query, alias = context.parts(node, "this", "alias")
            if not alias:
                raise context.error(node, "a subquery in FROM needs an alias, as in (SELECT ...) t")
            return aliased(context.plan_query(query, context), alias, context)
    raise context.error(node, "LATERAL needs a table before it")


def _refuse_parentheses(node: exp.Table, context: Context) -> WarreError:
    """Hive takes a table's properties there, as in t('key'='value'). Others mean a function."""
    items = node.args["properties"]
    if all(isinstance(item, exp.Anonymous) and item.name == "=" for item in items):
        return context.unsupported(items[0], "a list of table properties in FROM")
    call = f"{node.name}(...)"
    return context.error(
        node,
        f"a table function cannot be called in FROM; write FROM (SELECT {call}) t, "
        f"or LATERAL VIEW {call} t after a table",
    )


def _named_source(node: exp.Table, context: Context) -> Relation:
    if not node.db and (use := context.ctes.get(node.name)):
        return use(context)
    try:
        table = _find_relation(node, context)
    except SemanticError as error:
        if near_ctes := difflib.get_close_matches(node.name, list(context.ctes), cutoff=0.8):
            raise unknown_table(node.name, near_ctes).at(error.position) from None
        raise
    if table.kind is TableKind.VIEW:
        with context.blaming(node):
            return as_first_seen(plan_view(table, context), table, context)
    fields = {Column(column.name, column.type): column for column in table.all_columns}
    qualifier: Qualifier = (table.name.database, table.name.table)
    entries = tuple(
        ScopeColumn(qualifier, column.name, column, is_partition=stored in table.partition_columns)
        for column, stored in fields.items()
    )
    return as_first_seen(Relation(Scan(table, fields), Scope(entries)), table, context)


def aliased(relation: Relation, alias: exp.TableAlias, context: Context) -> Relation:
    name, columns = context.parts(alias, "this", "columns")
    with context.blaming(name):
        return relation.named((name.name,), [column.name for column in columns or ()])


def _join(left: Relation, join: exp.Join, context: Context) -> Relation:
    table, kind, on, using, views = context.parts(join, "this", "kind", "on", "using", "laterals")
    right = with_lateral_views(_source(table, context), views or (), context)
    if repeated := left.scope.qualifiers & right.scope.qualifiers:
        message = f"two tables are called {min(repeated)[-1]!r}; give one of them another alias"
        raise context.error(table, message)
    if using:
        condition, scope = _using(using, kind, left.scope, right.scope, context)
    else:
        scope = Scope(left.scope.entries + right.scope.entries)
        condition = Binder(context, scope, "ON").condition(on) if on else TRUE
    plan = Join(kind, left.plan, right.plan, condition)
    return Relation(plan, left.scope if kind is JoinKind.SEMI else scope)


def _using(
    names: Sequence[exp.Identifier], kind: JoinKind, left: Scope, right: Scope, context: Context
) -> tuple[Expr, Scope]:
    """Each key becomes one column, ahead of the rest. Either side's own needs its table's name."""
    equalities, merged = [], {}
    for name in names:
        with context.blaming(name):
            pair = _key(name.name, left), _key(name.name, right)
            equalities.append(context.builder.call("=", pair))
            if kind is JoinKind.FULL:
                value = context.builder.call("coalesce", pair)
            else:
                value = pair[1] if kind is JoinKind.RIGHT else pair[0]
        merged[name.name] = ScopeColumn((), name.name, value)
    rest = (
        replace(e, hidden=True) if e.name in merged else e for e in left.entries + right.entries
    )
    return conjunction(equalities), Scope((*merged.values(), *rest))


def _key(name: str, scope: Scope) -> Expr:
    if entry := scope.find(name):
        return entry.value
    raise scope.unknown_column(name)
