"""Materialized views: tables that remember their query, and change only by REBUILD."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Table, TableKind
from warre.core.errors import SemanticError
from warre.ddl.table_definition import define_table
from warre.ddl.view_definition import analyze_definition
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.query.writes import create_filled, insert
from warre.result import Result
from warre.sql.analyzer.analyze import InsertTarget, analyze_view
from warre.sql.statements.nodes import QualifiedName
from warre.sql.statements.views import CreateMaterializedView, RebuildMaterializedView, SetRewrite
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import AlterTable


@handler
def create_materialized_view(
    statement: CreateMaterializedView, engine: Engine, catalog: SessionCatalog
) -> Result:
    if catalog.is_name_taken(statement.table.name, statement.table.if_not_exists):
        return Result()
    name = catalog.table_name(statement.table.name)
    selection, definition = analyze_definition(name, statement.query, statement.text, engine)
    table = replace(
        define_table(statement.table, engine, selection.fields),
        view=replace(definition, rewrite_enabled=statement.rewrite_enabled),
    )
    if table.kind is TableKind.EXTERNAL:
        raise SemanticError("a materialized view cannot be external")
    _check_rewrite(table, catalog)
    create_filled(table, selection.plan, engine)
    return Result()


@handler
def rebuild(statement: RebuildMaterializedView, engine: Engine, catalog: SessionCatalog) -> Result:
    table = catalog.find_view(statement.name, materialized=True)

    def find_source(name: QualifiedName) -> Table:
        source = catalog.find_relation(name)
        if source.temporary:  # its rows would be stored for every session to read
            raise SemanticError(f"a temporary table hides {source.name}; drop it first")
        return source

    selection = analyze_view(table, replace(environment_of(engine), find_table=find_source))
    for column, field in zip(table.columns, selection.fields, strict=True):
        if column.type != field.type:
            raise SemanticError(
                f"column {column.name!r} of {table.name} is {column.type}, but its query now gives"
                f" {field.type}; drop the materialized view and create it again"
            )
    target = InsertTarget(table, (), overwrite=True, if_not_exists=False, plan=selection.plan)
    insert([target], engine)
    return Result()


@handler
def set_rewrite(statement: SetRewrite, catalog: SessionCatalog) -> Result:
    old = catalog.find_view(statement.name, materialized=True)
    assert old.view is not None
    new = replace(old, view=replace(old.view, rewrite_enabled=statement.enabled))
    _check_rewrite(new, catalog)
    catalog.commit(AlterTable(old, new))
    return Result()


def _check_rewrite(table: Table, catalog: SessionCatalog) -> None:
    """Hive's rule, which keeps a script that runs here valid there."""
    assert table.view is not None
    for name in table.view.sources if table.view.rewrite_enabled else ():
        source = name.database and catalog.find_relation(QualifiedName(name.database, name.table))
        if not source or not (
            source.view or source.properties.get("transactional", "").lower() == "true"
        ):
            raise SemanticError(
                f"rewriting cannot be enabled for {table.name}, since {name} is not transactional;"
                " create the materialized view with DISABLE REWRITE after its name"
            )
