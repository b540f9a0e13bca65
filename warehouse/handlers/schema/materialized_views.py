"""Materialized views: tables that remember their query, and change only by REBUILD."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from warre.catalog.model import TableKind
from warre.core.errors import Forbidden, SemanticError
from warre.core.settings import TIME_ZONE
from warre.core.values.time_zones import python_zone
from warre.ddl.name_patterns import names_like
from warre.ddl.principals import account_of
from warre.ddl.table_definition import define_table
from warre.ddl.view_definition import analyze_definition
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.materialized.freshness import FreshnessCheck
from warre.query.materialized.view_query import KEEPS_HISTORY
from warre.query.planning import environment_of, pinned_source
from warre.rebuild import refresh
from warre.result import Result
from warre.sql.statements import views
from warre.state.catalog import SessionCatalog
from warre.state.view_order import views_read_by
from warre.storage.commit.changes.tables import AlterTable


@handler
def create_materialized_view(
    statement: views.CreateMaterializedView, engine: Engine, catalog: SessionCatalog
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
    for key, value in table.properties.items():  # a slip would silently keep nothing
        is_valid = key == KEEPS_HISTORY and value.lower() in ("true", "false")
        if key.lower().startswith("warre.keep") and not is_valid:
            raise SemanticError(f"to keep deleted logs' rows, write '{KEEPS_HISTORY}' = 'true'")
    refresh.create(table, engine)
    return Result()


@handler
def rebuild(
    statement: views.RebuildMaterializedView, engine: Engine, catalog: SessionCatalog
) -> Result:
    view = catalog.find_view(statement.name, materialized=True)
    sources = views_read_by(view, catalog.metastore) if statement.cascades else ()
    if not all(map(account_of(catalog).rights().controls, sources)):
        raise Forbidden("CASCADE would rebuild a materialized view that you do not own")
    for source in sources:
        refresh.rebuild(source, engine)
        engine.activity.statement.begin_next_step()
    refresh.rebuild(view, engine, statement.reason_for_full)
    return Result()


@handler
def set_rewrite(statement: views.SetRewrite, catalog: SessionCatalog) -> Result:
    old = catalog.find_view(statement.name, materialized=True)
    assert old.view is not None
    new = replace(old, view=replace(old.view, rewrite_enabled=statement.enabled))
    catalog.commit(AlterTable(old, new))
    return Result()


@handler
def show_materialized_views(
    statement: views.ShowMaterializedViews, engine: Engine, catalog: SessionCatalog
) -> Result:
    database = catalog.database_to_read(statement.database)
    tables = filter(catalog.may_read, catalog.metastore.tables(database))
    by_name = {table.name.table: table for table in tables if table.is_materialized_view}
    zone, rows = python_zone(engine.settings[TIME_ZONE]), []
    with pinned_source(engine) as source:
        check = FreshnessCheck(environment_of(engine), source)
        for name in names_like(list(by_name), statement.pattern):
            view, found = by_name[name].view, check.of(by_name[name])
            at = found.rebuilt and datetime.fromtimestamp(found.rebuilt, zone)
            rewrite = "enabled" if view and view.rewrite_enabled else "disabled"
            rows.append([name, found.state, rewrite, f"{at:%F %T}" if at else None, found.reason])
    return Result.of_text(["tab_name", "freshness", "rewrite", "rebuilt", "reason"], rows)
