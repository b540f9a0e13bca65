"""CREATE, ALTER, DROP and SHOW of views."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import SemanticError
from warre.core.settings import DROP_IGNORES_MISSING, Settings
from warre.ddl.missing_objects import report_missing
from warre.ddl.name_patterns import names_like
from warre.ddl.partition_specs import matching_partitions, new_partition_values, no_such_partition
from warre.ddl.principals import account_of
from warre.ddl.table_definition import all_properties, check_name
from warre.ddl.view_definition import define_view
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.result import Result
from warre.sql.analyzer.analyze import analyze_view
from warre.sql.statements import views
from warre.sql.statements.names import Name
from warre.state.catalog import SessionCatalog, is_view, refuse_information_schema
from warre.storage.commit.changes.databases import CreateView, ReplaceView
from warre.storage.commit.changes.tables import DropTable
from warre.storage.interface.partition_names import partition_name


def save(old: Table, new: Table, catalog: SessionCatalog) -> Result:
    catalog.commit(ReplaceView(old, new))
    return Result()


@handler
def create_view(statement: views.CreateView, engine: Engine, catalog: SessionCatalog) -> Result:
    name = statement.name
    if statement.must_exist:
        old: Table | None = catalog.find_view(name)
    else:
        catalog.find_database(Name(catalog.table_name(name).database, name.position))
        old = catalog.metastore.table(catalog.table_name(name), statement.temporary)
    if old is None:
        catalog.commit(CreateView(define_view(statement, engine), statement.if_not_exists))
    elif statement.or_replace:
        if not is_view(old, materialized=False):
            raise SemanticError(f"{old.name} is a {old.noun}, not a view", name.position)
        new = define_view(replace(statement, temporary=old.temporary), engine)
        rights = account_of(catalog).rights()
        if rights.is_admin or old.owner in rights.principals:  # nobody else borrows its rights
            new = replace(new, owner=old.owner)
        return save(old, _replaced(old, new), catalog)
    elif not statement.if_not_exists:
        raise SemanticError(f"{old.noun} {old.name} already exists", name.position)
    return Result()


def _replaced(old: Table, new: Table) -> Table:
    """As in Hive, the old comment, properties and partitions stay."""
    partitions = _partitions(old)
    before, after = ([(c.name, c.type) for c in v.partition_columns] for v in (old, new))
    if partitions and before != after:
        raise SemanticError(
            f"view {old.name} has partitions, so its partition columns must stay as they are;"
            " drop the partitions first"
        )
    return replace(
        _with_partitions(new, partitions),
        id=old.id,
        comment=old.comment if new.comment is None else new.comment,
        properties={**old.properties, **new.properties},
    )


@handler
def rename_view(statement: views.RenameView, catalog: SessionCatalog) -> Result:
    view, new_name = catalog.find_view(statement.name), statement.new_name
    check_name("view", new_name.name, new_name.position)
    return save(view, replace(view, name=catalog.table_name(new_name)), catalog)


@handler
def change_view_properties(
    statement: views.ChangeViewProperties, catalog: SessionCatalog
) -> Result:
    view = catalog.find_view(statement.name)
    properties = {**all_properties(view), **statement.given}
    for key in statement.removed:
        if properties.pop(key, None) is None and not statement.if_exists:
            raise SemanticError(f"view {view.name} has no property {key!r}")
    comment = properties.pop("comment", None)
    return save(view, replace(view, properties=properties, comment=comment), catalog)


@handler
def add_view_partitions(
    statement: views.AddViewPartitions, engine: Engine, catalog: SessionCatalog
) -> Result:
    view = catalog.find_view(statement.name)
    analyze_view(view, environment_of(engine))  # a partition announces rows that can be read
    partitions = dict.fromkeys(_partitions(view))
    for spec in statement.specs:
        values = new_partition_values(view, spec)
        if values in partitions and not statement.if_not_exists:
            name = partition_name(view.partition_columns, values)
            raise SemanticError(f"view {view.name} already has the partition {name}")
        partitions[values] = None
    return save(view, _with_partitions(view, partitions), catalog)


@handler
def drop_view_partitions(
    statement: views.DropViewPartitions, catalog: SessionCatalog, settings: Settings
) -> Result:
    view = catalog.find_view(statement.name)
    partitions = catalog.partitions(view)
    dropped: set[PartitionValues] = set()
    for spec in statement.specs:
        matching = matching_partitions(view, partitions, spec)
        if not (matching or statement.if_exists or settings[DROP_IGNORES_MISSING]):
            raise no_such_partition(view, spec)
        dropped.update(partition.values for partition in matching)
    kept = (values for values in _partitions(view) if values not in dropped)
    return save(view, _with_partitions(view, kept), catalog)


@handler
def drop_view(statement: views.DropView, catalog: SessionCatalog, settings: Settings) -> Result:
    """As in Hive, IF EXISTS also passes over something of another kind."""
    catalog.refuse_attached(statement.name)
    name = catalog.table_name(statement.name)
    refuse_information_schema(Name(name.database, statement.name.position))
    found = catalog.metastore.table(name)
    if statement.if_exists and not (found and is_view(found, statement.materialized)):
        return Result()
    try:
        view = catalog.find_view(statement.name, statement.materialized)
    except SemanticError as error:
        if found:
            raise
        report_missing(error, settings, catalog.warn)
        return Result()
    catalog.commit(DropTable(view))
    return Result()


@handler
def show_views(statement: views.ShowViews, catalog: SessionCatalog) -> Result:
    tables = catalog.tables(catalog.database_to_read(statement.database))
    names = [table.name.table for table in tables if is_view(table, materialized=False)]
    return Result.of_text(["tab_name"], ([name] for name in names_like(names, statement.pattern)))


def _partitions(view: Table) -> tuple[PartitionValues, ...]:
    assert view.view is not None
    return view.view.partitions


def _with_partitions(view: Table, partitions: Iterable[PartitionValues]) -> Table:
    assert view.view is not None
    return replace(view, view=replace(view.view, partitions=tuple(partitions)))
