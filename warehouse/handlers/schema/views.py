"""CREATE, ALTER, DROP and SHOW of views."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from warre.catalog.model import INFORMATION_SCHEMA, PartitionValues, Table, TableKind
from warre.core.errors import SemanticError
from warre.core.settings import DROP_IGNORES_MISSING
from warre.ddl.partition_specs import matching_partitions, new_partition_values, no_such_partition
from warre.ddl.table_definition import all_properties, check_name
from warre.ddl.view_definition import define_view
from warre.handlers.dispatch import handle
from warre.handlers.inspection.show import names_like
from warre.handlers.schema.databases import (
    database_to_read,
    find_database,
    refuse_information_schema,
)
from warre.query.information_schema import schema_view, schema_view_names
from warre.query.planning import environment_of
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import analyze_view
from warre.sql.statements import views
from warre.sql.statements.nodes import Name, QualifiedName
from warre.storage.tables.partition_names import partition_name


def find_view(name: QualifiedName, session: Session, materialized: bool = False) -> Table:
    found = session.find_relation(name)
    refuse_information_schema(Name(found.name.database, name.position))
    if not _is_view(found, materialized):
        wanted = "materialized view" if materialized else "view"
        raise SemanticError(f"{found.name} is a {found.noun}, not a {wanted}", name.position)
    return found


def is_name_taken(name: QualifiedName, if_not_exists: bool, session: Session) -> bool:
    """Raises if it is, unless the statement said IF NOT EXISTS."""
    full_name = session.table_name(name)
    find_database(Name(full_name.database, name.position), session)
    existing = session.store.metastore.table(full_name)
    if existing and not if_not_exists:
        raise SemanticError(f"{existing.noun} {full_name} already exists", name.position)
    return existing is not None


def save(old: Table, new: Table, session: Session) -> Result:
    with session.store.transaction(session.warn) as transaction:
        transaction.alter_view(old, new)
    return Result()


@handle.register
def create_view(statement: views.CreateView, session: Session) -> Result:
    exists = session.store.metastore.table(session.table_name(statement.name))
    if statement.must_exist or (statement.or_replace and exists):
        old = find_view(statement.name, session)
        return save(old, _replaced(old, define_view(statement, session)), session)
    if not is_name_taken(statement.name, statement.if_not_exists, session):
        view = define_view(statement, session)
        with session.store.transaction(session.warn) as transaction:
            transaction.create_view(view, statement.if_not_exists)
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


@handle.register
def rename_view(statement: views.RenameView, session: Session) -> Result:
    view, new_name = find_view(statement.name, session), statement.new_name
    check_name("view", new_name.name, new_name.position)
    return save(view, replace(view, name=session.table_name(new_name)), session)


@handle.register
def change_view_properties(statement: views.ChangeViewProperties, session: Session) -> Result:
    view = find_view(statement.name, session)
    properties = {**all_properties(view), **statement.given}
    for key in statement.removed:
        if properties.pop(key, None) is None and not statement.if_exists:
            raise SemanticError(f"view {view.name} has no property {key!r}")
    comment = properties.pop("comment", None)
    return save(view, replace(view, properties=properties, comment=comment), session)


@handle.register
def add_view_partitions(statement: views.AddViewPartitions, session: Session) -> Result:
    view = find_view(statement.name, session)
    analyze_view(view, environment_of(session))  # a partition announces rows that can be read
    partitions = dict.fromkeys(_partitions(view))
    for spec in statement.specs:
        values = new_partition_values(view, spec)
        if values in partitions and not statement.if_not_exists:
            name = partition_name(view.partition_columns, values)
            raise SemanticError(f"view {view.name} already has the partition {name}")
        partitions[values] = None
    return save(view, _with_partitions(view, partitions), session)


@handle.register
def drop_view_partitions(statement: views.DropViewPartitions, session: Session) -> Result:
    view = find_view(statement.name, session)
    partitions = session.store.partitions(view, session.warn)
    dropped: set[PartitionValues] = set()
    for spec in statement.specs:
        matching = matching_partitions(view, partitions, spec)
        if not (matching or statement.if_exists or session.settings[DROP_IGNORES_MISSING]):
            raise no_such_partition(view, spec)
        dropped.update(partition.values for partition in matching)
    kept = (values for values in _partitions(view) if values not in dropped)
    return save(view, _with_partitions(view, kept), session)


@handle.register
def drop_view(statement: views.DropView, session: Session) -> Result:
    """As in Hive, IF EXISTS also passes over something of another kind."""
    name = session.table_name(statement.name)
    refuse_information_schema(Name(name.database, statement.name.position))
    found = session.store.metastore.table(name)
    if found is None and (statement.if_exists or session.settings[DROP_IGNORES_MISSING]):
        return Result()
    if found and statement.if_exists and not _is_view(found, statement.materialized):
        return Result()
    view = find_view(statement.name, session, statement.materialized)
    with session.store.transaction(session.warn) as transaction:
        transaction.drop_table(view)
    return Result()


@handle.register
def show_views(statement: views.ShowViews, session: Session) -> Result:
    database = database_to_read(statement.database, session)
    tables = session.store.metastore.tables(database)
    if database == INFORMATION_SCHEMA:
        tables = list(map(schema_view, schema_view_names()))
    names = [table.name.table for table in tables if _is_view(table, statement.materialized)]
    return Result.of_text(["tab_name"], ([name] for name in names_like(names, statement.pattern)))


def _is_view(table: Table, materialized: bool) -> bool:
    return table.is_materialized_view if materialized else table.kind is TableKind.VIEW


def _partitions(view: Table) -> tuple[PartitionValues, ...]:
    assert view.view is not None
    return view.view.partitions


def _with_partitions(view: Table, partitions: Iterable[PartitionValues]) -> Table:
    assert view.view is not None
    return replace(view, view=replace(view.view, partitions=tuple(partitions)))
