"""The FROM clause: tables, CTEs, subqueries and their joins."""

from __future__ import annotations

from sqlglot import exp

from warre.catalog.model import Table, TableKind, TableName
from warre.core.errors import SemanticError, unknown_table
from warre.core.near_names import near_names
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope, ScopeColumn
from warre.sql.analyzer.sources.joins import plan_join
from warre.sql.analyzer.sources.laterals import with_function_rows, with_lateral_views
from warre.sql.analyzer.sources.pivots import plan_pivot
from warre.sql.analyzer.sources.samples import sampled
from warre.sql.analyzer.sources.versions import table_as_of
from warre.sql.analyzer.sources.views import (
    as_first_seen,
    database_in_view,
    plan_view,
    qualifier_for,
)
from warre.sql.analyzer.sources.virtual_columns import with_virtual_columns
from warre.sql.analyzer.sources.withheld_columns import readable_columns, still_named, with_only
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan, Values
from warre.sql.statements.names import QualifiedName


def plan_from(clause: exp.From, context: Context) -> Relation:
    """Plan FROM. Joins apply from left to right, and a comma is a join too, as in Hive."""
    first, steps = context.parts(clause, "this", "expressions")
    relation = _source(first, context)
    for step in steps:
        if isinstance(step, exp.Lateral):
            relation = with_lateral_views(relation, [step], context)
        else:
            relation = plan_join(relation, step, _source, context)
    return relation


def find_table(node: exp.Table, context: Context) -> Table:
    """The table that a statement writes."""
    table = _find_relation(node, context)
    if table.view:
        raise context.error(node, f"{table.name} is a {table.noun}, which cannot be written to")
    if not table.is_declared:
        raise context.error(node, "only a table can be changed; COPY (query) TO writes a file")
    if version := node.args.get("version"):
        raise context.error(version, "an earlier version of a table cannot be changed")
    return table


def _find_relation(node: exp.Table, context: Context) -> Table:
    view = context.views[-1].view if context.views else None
    if files := node.args.get("files"):
        with context.errors_at(node):
            return context.environment.find_files(files, view.folder if view else "")
    database = database_in_view(node, context.views[-1]) if view else node.db or None
    name = QualifiedName(database, node.name, context.syntax.position(node))
    with context.errors_at(node):
        table = context.environment.find_table(name)
    was_read = view and database and TableName(database, node.name) in view.sources
    if was_read and not table.is_attached:  # `hive` has come to mean the warehouse's own catalog
        raise context.error(node, f"the catalog of {name} is no longer attached")
    return table


def _source(node: exp.Expr, context: Context) -> Relation:
    match node:
        case exp.From():
            return plan_from(node, context)
        case exp.TableFromRows():
            return with_function_rows(Relation.of(Values((), ((),))), node, context)
        case exp.Lateral() if context.dialect.trino_grammar:
            return _source(node.this, context)
        case exp.Pivot():
            pivoted = plan_pivot(node, _source(node.this, context), context)
            return aliased(pivoted, node.args.get("alias"), context)
        case exp.Table():
            *_, sample, alias = context.parts(
                node, "db", "this", "files", "version", "sample", "alias"
            )
            relation = _named_source(node, context)
            relation = aliased(relation, alias, context)
            relation = with_virtual_columns(relation, context)
            return sampled(relation, sample, context) if sample else relation
        case exp.Subquery():
            query, alias = context.parts(node, "this", "alias")
            return aliased(context.plan_query(query, context), alias, context)
    raise context.error(node, "LATERAL needs a table before it")


def _named_source(node: exp.Table, context: Context) -> Relation:
    version = node.args.get("version")
    if not node.db and (use := context.ctes.get(node.name)):
        if version:
            raise context.error(version, f"AS OF needs a table, and {node.name} is a query")
        return use(context)
    try:
        table = _find_relation(node, context)
    except SemanticError as error:
        if near_ctes := near_names(node.name, context.ctes):
            raise unknown_table(node.name, near_ctes).at(error.position) from None
        raise
    with context.errors_at(node):
        readable = readable_columns(table, context)
    if version:
        current, table = table, table_as_of(table, version, context)
        readable = readable and still_named(readable, table, current)
    relation = _rows_of(table, node, context)
    entries = with_only(readable, relation.scope.entries, table, context)
    return Relation(relation.plan, Scope(entries))


def _rows_of(table: Table, node: exp.Table, context: Context) -> Relation:
    if table.kind is TableKind.VIEW:
        with context.errors_at(node):
            return as_first_seen(plan_view(table, context), table, context)
    fields = {Column(column.name, column.type): column for column in table.all_columns}
    qualifier = qualifier_for(table)
    entries = tuple(
        ScopeColumn(qualifier, column.name, column, is_partition=stored in table.partition_columns)
        for column, stored in fields.items()
    )
    return as_first_seen(Relation(Scan(table, fields), Scope(entries)), table, context)


def aliased(relation: Relation, alias: exp.TableAlias | None, context: Context) -> Relation:
    if not alias:
        return relation
    name, columns = context.parts(alias, "this", "columns")
    with context.errors_at(name):
        return relation.named((name.name,), [column.name for column in columns or ()])
