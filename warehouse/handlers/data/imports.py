"""IMPORT, which makes a table or fills one where it is empty, and never replaces anything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import uuid4

from warre.catalog.model import ConstraintKind, PartitionValues, Table, TableColumn, TableKind
from warre.core.errors import SemanticError
from warre.ddl.partition_specs import no_such_partition, partition_values
from warre.ddl.table_definition import check_name, check_table
from warre.grants.checks import Checks
from warre.grants.needs import check_import
from warre.guards.guard import Guard
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.names import Name, PartitionSpec, QualifiedName
from warre.sql.statements.nodes import ImportTable
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.partitions import AddPartition
from warre.storage.commit.changes.preconditions import RequireUnchanged
from warre.storage.commit.changes.tables import CreateTable
from warre.storage.commit.transaction import Transaction
from warre.storage.exports import Export, read_export
from warre.storage.formats.serdes.python import is_python
from warre.storage.fs.filesystem import list_files
from warre.storage.interface.partition_names import partition_name
from warre.storage.tables.partition_folders import PartitionFolders
from warre.user_paths import absolute_path, location_path

_CHECKED = (ConstraintKind.NOT_NULL, ConstraintKind.CHECK)
_READING_PROPERTIES = ("skip.", "serialization.", "timestamp.formats")


@handler
def import_table(statement: ImportTable, catalog: SessionCatalog, guard: Guard | None) -> Result:
    export = _narrowed(read_export(absolute_path(statement.path)), statement.partition)
    name = statement.table or QualifiedName(None, export.table.name.table)
    location = None if statement.location is None else location_path(statement.location)
    is_in_place = statement.external and location is None
    if catalog.account:
        check_import(name, statement, Checks(catalog.account, catalog))
    with catalog.transaction() as transaction:
        if catalog.metastore.table(catalog.table_name(name)):
            table = catalog.find_table(name)
            _check_fit(table, export.table, statement.external, location)
            _require_room(table, export.files, transaction, catalog)
        else:
            table = _new_table(export, name, statement.external, location, catalog, guard)
            transaction.add(CreateTable(table))
        folders = PartitionFolders(location or table.location, table.partition_columns)
        for values, paths in export.files.items():
            folder = export.folders[values] if is_in_place else _empty(folders.folder_for(values))
            if values:
                transaction.add(AddPartition(table, values, folder))
            if not is_in_place:
                transaction.load(table, paths, values, overwrite=False, move=False)
    return Result()


def _narrowed(export: Export, spec: PartitionSpec) -> Export:
    if not spec:
        return export
    values = partition_values(export.table, spec)
    if values not in export.files:
        missing = no_such_partition(export.table, spec)
        raise SemanticError(f"the export of {missing.message}", missing.position)
    return replace(export, files={values: export.files[values]})


def _new_table(
    export: Export,
    name: QualifiedName,
    external: bool,
    location: str | None,
    catalog: SessionCatalog,
    guard: Guard | None,
) -> Table:
    full_name = catalog.table_name(name)
    check_name("table", name.name, name.position)
    catalog.find_database(Name(full_name.database, name.position))
    if is_python(export.table.format):
        raise SemanticError(
            f"the export is read by running {export.table.format.serde}; "
            "if you trust that code, create the table with it first and import into that"
        )
    if guard:
        guard.check_definition(export.table)
    if external and not export.table.partition_columns:
        location = location or export.folders[()]
    table = replace(
        export.table,
        id=uuid4().hex,
        name=full_name,
        owner=catalog.owner,
        kind=TableKind.EXTERNAL if external else TableKind.MANAGED,
        location=location or catalog.store.table_location(full_name),
    )
    check_table(table)
    return table


def _check_fit(table: Table, exported: Table, external: bool, location: str | None) -> None:
    """Hive's checks, which make sure that the table reads the files as their own table did."""
    differences = {
        "columns": _shape(table.columns) != _shape(exported.columns),
        "partition columns": _shape(table.partition_columns) != _shape(exported.partition_columns),
        "file format": replace(table.format, implicit=False)
        != replace(exported.format, implicit=False),
        "properties for reading": _reading(table) != _reading(exported),
        "buckets": table.bucketing != exported.bucketing,
    }
    if differing := [what for what, differs in differences.items() if differs]:
        raise SemanticError(f"table {table.name} differs from the export in its {differing[0]}")
    if external and not (table.partition_columns and table.kind is TableKind.EXTERNAL):
        raise SemanticError(f"table {table.name} already exists; drop it, or leave out EXTERNAL")
    if not table.partition_columns and location not in (None, table.location):
        raise SemanticError(f"table {table.name} is at {table.location}, not at this LOCATION")
    if any(c.enabled and c.kind in _CHECKED for c in table.constraints):
        raise SemanticError(
            f"table {table.name} has constraints that IMPORT would not check; "
            "import into a new table, and INSERT from that"
        )


def _shape(columns: Sequence[TableColumn]) -> list[tuple[str, str]]:
    return [(column.name, str(column.type)) for column in columns]


def _reading(table: Table) -> dict[str, str]:
    return {k: v for k, v in table.properties.items() if k.startswith(_READING_PROPERTIES)}


def _require_room(
    table: Table,
    imported: Iterable[PartitionValues],
    transaction: Transaction,
    catalog: SessionCatalog,
) -> None:
    if table.partition_columns:
        present = {p.values for p in catalog.partitions(table)}
        if taken := next((values for values in imported if values in present), None):
            name = partition_name(table.partition_columns, taken)
            raise SemanticError(f"table {table.name} already has the partition {name}")
        return
    files = catalog.files(table)
    if any(each.files for each in files.partitions):
        raise SemanticError(f"table {table.name} already holds data; import into a new table")
    transaction.add(RequireUnchanged(files))


def _empty(folder: str) -> str:
    if list_files(folder):
        raise SemanticError(f"IMPORT needs an empty folder, and {folder} is not")
    return folder
