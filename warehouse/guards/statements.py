"""What each kind of statement needs. A kind that is not named here is refused."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import singledispatch

from warre.catalog.model import Table, TableKind
from warre.core.errors import Forbidden
from warre.grants.folders import Use
from warre.guards.guard import Guard
from warre.sql.statements import alterations as alter
from warre.sql.statements import catalogs, grants, schedules, table_formats, trash, views
from warre.sql.statements import nodes as sql
from warre.sql.statements.base import Explain, Query, Statement, Summarize
from warre.sql.statements.names import QualifiedName
from warre.storage.formats.serdes.python import HOME, PREFIX, READS
from warre.storage.tables.projection import is_projection_key

FindTable = Callable[[QualifiedName], Table]

_HARMLESS = (
    *(sql.Use, sql.DropDatabase, sql.DropTable, sql.DropPartitions, sql.RepairTable),
    *(sql.ShowDatabases, sql.ShowTables, sql.ShowColumns, sql.ShowPartitions, sql.ShowFunctions),
    *(sql.ShowTableProperties, sql.ShowTableExtended, sql.ShowCreateTable, sql.ShowCreateDatabase),
    *(sql.ShowCounters, sql.ShowConf, sql.Reset, trash.ShowTrash),
    *(sql.DescribeDatabase, sql.DescribeFunction, sql.ReloadFunctions),
    *(sql.ListResources, sql.DeleteResource, sql.DropMacro),
    *(alter.AlterColumns, alter.AlterPartitionColumn, alter.RenameTable, alter.RenamePartition),
    *(alter.TruncateTable, alter.CompactTable, alter.AnalyzeTable, alter.UpdateStatistics),
    *(alter.RefreshColumns, alter.EditColumns),
    *(table_formats.ShowSnapshots, table_formats.SetPartitionSpec),
    *(table_formats.ExpireSnapshots, table_formats.RemoveOrphanFiles, table_formats.RollBack),
    *(views.RenameView, views.ChangeViewProperties, views.DropView, views.ShowViews),
    *(views.AddViewPartitions, views.DropViewPartitions, views.SetRewrite),
    views.ShowMaterializedViews,
    *(grants.CreateRole, grants.DropRole, grants.SetRole, grants.GrantRoles, grants.RevokeRoles),
    *(grants.GrantPrivileges, grants.RevokePrivileges, grants.SetOwner),
    *(grants.ShowRoles, grants.ShowRoleGrants, grants.ShowPrincipals, grants.ShowGrants),
    *(catalogs.ShowCatalogs, catalogs.UseCatalog, catalogs.DescribeCatalog),
)
# What these need shows only as they are analyzed or carried out, and the guard is asked there.
_CHECKED_LATER = (
    *(Query, sql.CreateMacro, views.CreateView, views.RebuildMaterializedView),
    *(sql.DescribeTable, sql.DescribeQuery, Summarize, sql.ShowRejects),
    *(sql.SetValue, sql.ShowValue, sql.ShowSettings, trash.RestoreTable),
    *(schedules.CreateSchedule, schedules.AlterSchedule, schedules.DropSchedule),
    *(schedules.ExecuteSchedule, schedules.BackfillSchedule, schedules.ShowSchedules),
)
_HARMLESS_CHANGES = (
    *(alter.SetBucketing, alter.SetBucketCount, alter.NotSorted, alter.Touch),
    *(alter.SetSkew, alter.NotStoredAsDirectories, alter.AddConstraint, alter.DropConstraint),
)


@singledispatch
def check_statement(statement: object, guard: Guard, find_table: FindTable) -> None:
    if type(statement) not in (*_HARMLESS, *_CHECKED_LATER):
        raise _for_the_operator("this statement")


@check_statement.register(Explain)
def _explain(statement: Explain, guard: Guard, find_table: FindTable) -> None:
    check_statement(statement.statement, guard, find_table)


@check_statement.register(trash.PurgeTrash)
def _purge(statement: trash.PurgeTrash, guard: Guard, find_table: FindTable) -> None:
    """Refused, since the trash may hold the only copy of files from any folder."""
    raise _for_the_operator("PURGE TRASH")


@check_statement.register(catalogs.Attach)
@check_statement.register(catalogs.Detach)
def _attach(statement: Statement, guard: Guard, find_table: FindTable) -> None:
    """Refused, since the server would reach any host that a client names, with its own keys."""
    raise _for_the_operator("ATTACH" if isinstance(statement, catalogs.Attach) else "DETACH")


# Code


@check_statement.register(sql.CreateFunction)
def _create_function(statement: sql.CreateFunction, guard: Guard, find_table: FindTable) -> None:
    guard.check_code("CREATE FUNCTION")
    for path in statement.files:
        guard.check_path(path)


@check_statement.register(sql.DropFunction)
def _drop_function(statement: sql.DropFunction, guard: Guard, find_table: FindTable) -> None:
    if not statement.temporary:
        guard.check_code("dropping a permanent function")


@check_statement.register(sql.AddResource)
def _add_resource(statement: sql.AddResource, guard: Guard, find_table: FindTable) -> None:
    """An added file could stand in for a module that the operator's code imports."""
    if statement.kind != "jar":  # which is ignored
        guard.check_code(f"ADD {statement.kind.upper()}")
        for path in statement.paths:
            guard.check_path(path)
            guard.check_path(path.rpartition("#")[0] or path)


# Files


@check_statement.register(sql.CreateDatabase)
@check_statement.register(alter.AlterDatabase)
def _database(
    statement: sql.CreateDatabase | alter.AlterDatabase, guard: Guard, find_table: FindTable
) -> None:
    if statement.location is not None:
        guard.check_path(statement.location)


@check_statement.register(sql.CreateTable)
def _create_table(statement: sql.CreateTable, guard: Guard, find_table: FindTable) -> None:
    if statement.location is not None:
        guard.check_pattern(statement.location)
    for format in filter(None, (statement.row_format, statement.file_format)):
        guard.check_serde(format)
    guard.check_properties(statement.properties)


@check_statement.register(views.CreateMaterializedView)
def _materialize(
    statement: views.CreateMaterializedView, guard: Guard, find_table: FindTable
) -> None:
    check_statement(statement.table, guard, find_table)


@check_statement.register(sql.LoadData)
def _load(statement: sql.LoadData, guard: Guard, find_table: FindTable) -> None:
    guard.check_pattern(statement.path, Use.READ if statement.local else Use.CHANGE)


@check_statement.register(sql.ExportTable)
def _export(statement: sql.ExportTable, guard: Guard, find_table: FindTable) -> None:
    guard.check_path(statement.path)


@check_statement.register(sql.CopyTo)
def _copy(statement: sql.CopyTo, guard: Guard, find_table: FindTable) -> None:
    guard.check_path(statement.path)


@check_statement.register(sql.ImportTable)
def _import(statement: sql.ImportTable, guard: Guard, find_table: FindTable) -> None:
    """The definition in the export is checked once it has been read."""
    guard.check_path(statement.path, use=Use.CHANGE if statement.external else Use.READ)
    if statement.location is not None:
        guard.check_path(statement.location)


@check_statement.register(sql.AddPartitions)
def _add_partitions(statement: sql.AddPartitions, guard: Guard, find_table: FindTable) -> None:
    home = find_table(statement.table).location
    for partition in statement.partitions:
        if partition.location is not None:
            guard.check_path(partition.location, home)


@check_statement.register(alter.SetLocation)
def _set_location(statement: alter.SetLocation, guard: Guard, find_table: FindTable) -> None:
    guard.check_pattern(statement.location)


@check_statement.register(alter.ExchangePartitions)
def _exchange(statement: alter.ExchangePartitions, guard: Guard, find_table: FindTable) -> None:
    """Checked because it moves whole folders, with hidden files that no query would show."""
    if (source := find_table(statement.source)).kind is TableKind.EXTERNAL:
        guard.check_locations(source)


# Definitions


@check_statement.register(alter.AlterFormat)
def _alter_format(statement: alter.AlterFormat, guard: Guard, find_table: FindTable) -> None:
    if statement.serde and statement.serde.startswith(PREFIX):
        guard.check_code("a Python SerDe")
    guard.check_properties(statement.properties)


@check_statement.register(alter.AlterDefinition)
def _alter_definition(
    statement: alter.AlterDefinition, guard: Guard, find_table: FindTable
) -> None:
    keys: Iterable[str]
    match statement.change:
        case alter.SetProperties(properties):
            guard.check_properties(properties)
            keys = properties
        case alter.UnsetProperties(keys):
            guard.check_properties({key: "" for key in keys if key in (HOME, READS)})
        case change if isinstance(change, _HARMLESS_CHANGES):
            return
        case _:
            raise _for_the_operator("this kind of ALTER TABLE")
    if any(map(_changes_reach, keys)):
        guard.check_locations(find_table(statement.table))


def _changes_reach(key: str) -> bool:
    """Whether a property decides which folders a table reads, or whether a DROP takes them."""
    return key.lower() == "external" or is_projection_key(key)


def _for_the_operator(what: str) -> Forbidden:
    return Forbidden(f"{what} is not for a server's clients; the operator can run it with warre -e")
