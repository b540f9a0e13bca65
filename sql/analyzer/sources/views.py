"""Expands a view: its query is planned in place, with names resolved as they were at CREATE."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from warre.catalog.model import INFORMATION_SCHEMA, Table, TableName
from warre.catalog.names import (
    HIVE_CATALOGS,
    LOCAL_CATALOG,
    RESERVED_CATALOGS,
    split_database,
    with_catalog,
)
from warre.core.errors import Forbidden, ParseError, SemanticError, Unsupported
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Qualifier, Relation, Scope
from warre.sql.analyzer.stored_types import with_stored_types
from warre.sql.expr.nodes import Column, Literal
from warre.sql.parser.syntax import parse_query
from warre.sql.plan.nodes import Barrier, Values
from warre.sql.plan.traversal import keep_only


class _BrokenView(SemanticError):
    """An error that already names the faulty view, so enclosing views pass it on unchanged."""

    @property
    def kind(self) -> str:
        return SemanticError.__name__


def plan_view(view: Table, context: Context) -> Relation:
    assert view.view is not None
    if view.name.own_database == INFORMATION_SCHEMA:
        if not view.view.text:
            return _from_catalog(view, context)
        records = context.environment.audit_records()  # the only such view with a query
        environment = replace(context.environment, find_files=lambda *_: records)
        context = replace(context, environment=environment)
    around = [each.name for each in context.views]
    if view.name in around:
        cycle = " -> ".join(map(str, (*around[around.index(view.name) :], view.name)))
        raise _BrokenView(f"view {view.name} is defined in terms of itself: {cycle}")
    try:
        syntax = parse_query(view.view.text, dialect=view.view.dialect)
    except (ParseError, Unsupported) as error:  # as one that another engine made may be
        raise Unsupported(f"cannot read view {view.name}: {error.message}") from None
    environment = context.environment.inside(view.view)
    if not (is_own := environment.permissions.controls(view)):
        environment = replace(environment, macros={})  # one could stand in for a masking function
    inside = Context(
        environment,
        syntax,
        context.plan_query,
        depth=context.depth,
        views=(*context.views, view),
    )
    try:
        relation = context.plan_query(syntax.tree, inside)
        if not (context.dialect.strict_types and context.depth):
            relation = with_stored_types(relation, inside.builder)
        names = [column.name for column in view.all_columns]
        if view.is_materialized_view and view.partition_columns:
            relation = _with_partitions_last(relation, view)
        if not environment.permissions.sees_through(view):
            relation = replace(relation, plan=Barrier(relation.plan, view.name))
        return relation.named(qualifier_for(view), names)
    except _BrokenView as error:
        raise _BrokenView(error.message) from None
    except SemanticError as error:
        fault = "cannot be read" if view.is_attached else "no longer works"
        cause = error.message if is_own or view.is_attached else "its owner can see why"
        raise _BrokenView(f"view {view.name} {fault}: {cause}") from None
    except Forbidden as error:
        raise Forbidden(error.message) from None  # without the excerpt of the view's query
    except Unsupported as error:
        raise Unsupported(f"cannot read view {view.name}: {error.message}") from None


def database_in_view(node: exp.Table, view: Table) -> str:
    """The database of a table that a view names, whichever catalog is current now.

    An attached view is another system's text, so no name in it leads to a local table.
    """
    assert view.view is not None
    if not node.db:
        return with_catalog(view.view.database)
    catalog, database = split_database(node.db)
    if view.is_attached:
        own_names = (*HIVE_CATALOGS, *RESERVED_CATALOGS, view.view.catalog_alias)
        is_own = catalog is None or catalog in own_names
        return f"{view.name.catalog}.{database}" if is_own else node.db
    if catalog is None:
        return f"{split_database(view.view.database)[0] or LOCAL_CATALOG}.{database}"
    was_local = catalog in HIVE_CATALOGS and TableName(node.db, node.name) not in view.view.sources
    return with_catalog(database) if was_local else node.db


def qualifier_for(table: Table) -> Qualifier:
    return table.name.catalog or LOCAL_CATALOG, table.name.own_database, table.name.table


def as_first_seen(relation: Relation, source: Table, context: Context) -> Relation:
    """Inside a view, limit a table to the columns that it had at CREATE VIEW, in that order.

    So `*` keeps its meaning, and a new column makes no name ambiguous.
    """
    definition = context.views[-1].view if context.views else None
    if definition is None or (names := definition.sources.get(source.name)) is None:
        return relation
    entries = {entry.name: entry for entry in relation.scope.entries}
    gone = [name for name in names if name not in entries]
    if gone and any(map(_stands_for_columns, context.syntax.tree.find_all(exp.Star))):
        raise SemanticError(f"{source.name} has lost the column {gone[0]!r}")
    hidden = (entry for entry in relation.scope.entries if not _is_column(entry.name, source))
    kept = (entries[name] for name in names if name in entries)
    return replace(relation, scope=Scope((*kept, *hidden)))


def _with_partitions_last(relation: Relation, view: Table) -> Relation:
    places = {column.name: at for at, column in enumerate(view.partition_columns)}
    pairs = zip(relation.scope.entries, relation.plan.columns, strict=True)
    ordered = sorted(pairs, key=lambda pair: places.get(pair[0].name.lower(), -1))
    plan = keep_only(relation.plan, [column for _, column in ordered])
    return Relation(plan, Scope(tuple(entry for entry, _ in ordered)))


def _from_catalog(view: Table, context: Context) -> Relation:
    fields = tuple(Column(column.name, column.type) for column in view.columns)
    types = [field.type for field in fields]
    rows = context.environment.schema_rows(view.name, context.dialect)
    values = Values(fields, tuple(tuple(map(Literal, row, types)) for row in rows))
    return Relation(values, Scope.of(fields, qualifier_for(view)))


def _is_column(name: str, table: Table) -> bool:
    return any(column.name == name for column in table.all_columns)


def _stands_for_columns(star: exp.Star) -> bool:
    return not (isinstance(star.parent, exp.Anonymous) and star.parent.name == "count")
