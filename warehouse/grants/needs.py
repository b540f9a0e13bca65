"""The rights that each kind of statement needs. A kind that is not named here is refused.

The tables that a query reads and writes are checked as it is analyzed, and paths by the guard.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from warre.catalog.privileges import Privilege
from warre.core.errors import Forbidden
from warre.grants.account import Account
from warre.grants.checks import Checks, Names
from warre.sql.statements import alterations as alter
from warre.sql.statements import catalogs, grants, schedules, table_formats, trash, views
from warre.sql.statements import nodes as sql
from warre.sql.statements.base import Explain, Query, Statement, Summarize
from warre.sql.statements.names import Name, QualifiedName

Need = Callable[[Any, Checks], None]

SELECT, INSERT, DELETE = Privilege.SELECT, Privilege.INSERT, Privilege.DELETE


def check_rights(statement: Statement, account: Account, names: Names) -> None:
    if isinstance(statement, Explain):
        statement = statement.statement
    need = READING.get(type(statement)) or CHANGING.get(type(statement))
    if need is None:
        raise Forbidden("this statement is not for a server's users; the operator can run it")
    if need is nothing_yet and type(statement) in READING:
        return
    checks = Checks(account, names)
    if type(statement) in CHANGING and not _is_of_the_session(statement, checks):
        account.require_writable()
    need(statement, checks)


def check_import(name: QualifiedName, statement: sql.ImportTable, checks: Checks) -> None:
    """Asked once the export has been read, since it may give the name."""
    is_elsewhere = statement.external or statement.location is not None
    if checks.find(name):
        checks.privilege(name, INSERT)
        if is_elsewhere:
            checks.owner(name)
    else:
        checks.creator(name)
        if statement.location is None:
            checks.default_folder(name)


def check_restore(statement: trash.RestoreTable, checks: Checks) -> None:
    """Asked once the entry has been chosen, from among those of the user's own tables."""
    if statement.alias:
        checks.creator(statement.alias)
        checks.default_folder(statement.alias)
    elif checks.find(statement.table):
        checks.owner(statement.table)
    else:
        checks.creator(statement.table)


def nothing_yet(statement: Statement, checks: Checks) -> None:
    """It needs no right, or its analysis or its handler checks and filters what it uses."""


def admin(statement: Statement, checks: Checks) -> None:
    checks.account.require_admin("do this")


def owner_of(*fields: str) -> Need:
    """Of the tables that these fields of the statement name."""

    def need(statement: Statement, checks: Checks) -> None:
        for field in fields:
            checks.owner(getattr(statement, field))

    return need


def privilege_on(field: str, *privileges: Privilege) -> Need:
    return lambda statement, checks: checks.privilege(getattr(statement, field), *privileges)


def _is_of_the_session(statement: Statement, checks: Checks) -> bool:
    match statement:
        case sql.CreateTable() | views.CreateView():
            return statement.temporary and not checks.is_attached(statement.name)
        case sql.DropTable(name) | views.DropView(name) if not checks.is_attached(name):
            return (table := checks.find(name)) is None or table.temporary
    return False


def _describe(statement: sql.DescribeTable, checks: Checks) -> None:
    """The details hold statistics, such as each column's least value, and partitions' values."""
    if isinstance(statement.table, QualifiedName):
        checks.sight(statement.table)
        if statement.formatted or statement.extended or statement.partition:
            checks.privilege(statement.table, SELECT)


def _show_create(statement: sql.ShowCreateTable, checks: Checks) -> None:
    checks.privilege(statement.table, SELECT)
    checks.reader_of_query(statement.table)


def _show_rejects(statement: sql.ShowRejects, checks: Checks) -> None:
    if isinstance(statement.table, QualifiedName):
        checks.privilege(statement.table, SELECT)


def _create_database(statement: sql.CreateDatabase, checks: Checks) -> None:
    """Tools send IF NOT EXISTS for the database that they were given."""
    name = checks.names.database_name(statement.name.text)
    if not (checks.account.metastore.database(name) and checks.rights.uses(name)):
        is_met = checks.rights.holds_in(Privilege.CREATE, "")
        checks.require(is_met, "you have no CREATE privilege on the warehouse")


def _create_table(statement: sql.CreateTable, checks: Checks) -> None:
    checks.creator(statement.name, statement.temporary)
    if statement.like:
        checks.privilege(statement.like, SELECT)
    if checks.is_attached(statement.name) and (statement.or_replace or statement.temporary):
        checks.owner(statement.name)
    if statement.temporary:
        return
    if old := checks.account.metastore.table(checks.names.table_name(statement.name), False):
        if not statement.or_replace or statement.if_not_exists:
            return
        reason = f"only the owner of {old.noun} {old.name} may replace it"
        checks.require(checks.rights.controls(old), reason, statement.name)
    if statement.location is None:
        checks.default_folder(statement.name)


def _create_view(statement: views.CreateView, checks: Checks) -> None:
    if statement.must_exist:
        checks.owner(statement.name)
        return
    checks.creator(statement.name, statement.temporary)
    name = checks.names.table_name(statement.name)
    if statement.or_replace and (old := checks.account.metastore.table(name, statement.temporary)):
        reason = f"only the owner of {old.noun} {old.name} may replace it"
        checks.require(checks.rights.controls(old), reason, statement.name)


def _rename_table(statement: alter.RenameTable, checks: Checks) -> None:
    checks.owner(statement.table)
    if (table := checks.find(statement.table)) and not table.temporary:
        checks.creator(statement.new_name)
        checks.default_folder(statement.new_name)


def _rename_view(statement: views.RenameView, checks: Checks) -> None:
    checks.owner(statement.name)
    if view := checks.find(statement.name):
        checks.creator(statement.new_name, view.temporary)


def _load(statement: sql.LoadData, checks: Checks) -> None:
    checks.privilege(statement.table, INSERT, *[DELETE] * statement.overwrite)


def _drop_partitions(statement: sql.DropPartitions, checks: Checks) -> None:
    checks.privilege(statement.table, DELETE)
    if statement.purge:
        checks.owner(statement.table)


def _add_partitions(statement: sql.AddPartitions, checks: Checks) -> None:
    """Whoever chooses a LOCATION can later put a link there, or read what is inserted."""
    checks.privilege(statement.table, INSERT)
    if any(partition.location is not None for partition in statement.partitions):
        checks.owner(statement.table)


def _set_owner(statement: grants.SetOwner, checks: Checks) -> None:
    if isinstance(statement.name, Name):
        checks.database_owner(statement.name)
    else:
        checks.owner(statement.name)


def _schedule(statement: Statement, checks: Checks) -> None:
    """Each run is checked like any statement of its owner's."""
    is_met = checks.rights.holds_anywhere(*Privilege)
    checks.require(is_met, "you have no privilege on anything, so you cannot schedule a query")


def _each(need: Need, *kinds: type[Statement]) -> dict[type[Statement], Need]:
    return dict.fromkeys(kinds, need)


# These leave the warehouse as it is, so a read-only server runs them.
READING: dict[type[Statement], Need] = {
    **_each(nothing_yet, Query, Summarize, sql.DescribeQuery),
    **_each(nothing_yet, sql.SetValue, sql.ShowValue, sql.ShowSettings, sql.ShowConf, sql.Reset),
    **_each(nothing_yet, sql.Use, sql.ShowDatabases, sql.DescribeDatabase, sql.ShowCreateDatabase),
    **_each(nothing_yet, sql.ShowTables, views.ShowViews, views.ShowMaterializedViews),
    **_each(nothing_yet, sql.ShowTableExtended, trash.ShowTrash, schedules.ShowSchedules),
    **_each(nothing_yet, sql.ShowFunctions, sql.DescribeFunction, sql.ReloadFunctions),
    **_each(nothing_yet, sql.CreateMacro, sql.DropMacro, sql.ShowCounters),
    **_each(nothing_yet, sql.AddResource, sql.ListResources, sql.DeleteResource),
    **_each(nothing_yet, catalogs.ShowCatalogs, catalogs.UseCatalog),
    **_each(nothing_yet, grants.SetRole, grants.ShowRoles, grants.ShowRoleGrants),
    **_each(nothing_yet, grants.ShowPrincipals, grants.ShowGrants),
    **_each(privilege_on("table", SELECT), sql.ShowPartitions, sql.ShowTableProperties),
    table_formats.ShowSnapshots: privilege_on("table", SELECT),
    sql.ShowColumns: lambda statement, checks: checks.sight(statement.table),
    sql.DescribeTable: _describe,
    sql.ShowCreateTable: _show_create,
    sql.ShowRejects: _show_rejects,
    catalogs.DescribeCatalog: admin,
}

CHANGING: dict[type[Statement], Need] = {
    sql.CreateDatabase: _create_database,
    **_each(lambda s, checks: checks.database_owner(s.name), sql.DropDatabase, alter.AlterDatabase),
    sql.CreateTable: _create_table,
    views.CreateView: _create_view,
    views.CreateMaterializedView: lambda statement, checks: _create_table(statement.table, checks),
    alter.RenameTable: _rename_table,
    views.RenameView: _rename_view,
    **_each(owner_of("name"), sql.DropTable, views.DropView, views.ChangeViewProperties),
    **_each(owner_of("name"), views.AddViewPartitions, views.DropViewPartitions),
    **_each(owner_of("name"), views.RebuildMaterializedView, views.SetRewrite),
    **_each(owner_of("table"), alter.AlterColumns, alter.EditColumns, alter.RefreshColumns),
    **_each(owner_of("table"), alter.AlterPartitionColumn, alter.AlterFormat, alter.SetLocation),
    **_each(owner_of("table"), alter.RenamePartition, alter.CompactTable, alter.AlterDefinition),
    **_each(owner_of("table"), alter.UpdateStatistics, sql.RepairTable),
    **_each(owner_of("table"), table_formats.SetPartitionSpec, table_formats.ExpireSnapshots),
    **_each(owner_of("table"), table_formats.RemoveOrphanFiles, table_formats.RollBack),
    alter.ExchangePartitions: owner_of("table", "source"),
    alter.TruncateTable: privilege_on("table", DELETE),
    alter.AnalyzeTable: privilege_on("table", SELECT, INSERT),
    sql.ExportTable: privilege_on("table", SELECT),
    sql.LoadData: _load,
    sql.AddPartitions: _add_partitions,
    sql.DropPartitions: _drop_partitions,
    **_each(nothing_yet, sql.CopyTo, sql.ImportTable, trash.RestoreTable),
    **_each(nothing_yet, sql.CreateFunction, sql.DropFunction),
    **_each(_schedule, schedules.CreateSchedule, schedules.AlterSchedule),
    **_each(_schedule, schedules.ExecuteSchedule, schedules.BackfillSchedule),
    schedules.DropSchedule: nothing_yet,
    **_each(nothing_yet, grants.GrantPrivileges, grants.RevokePrivileges),
    grants.SetOwner: _set_owner,
    **_each(nothing_yet, grants.GrantRoles, grants.RevokeRoles),
    **_each(admin, grants.CreateRole, grants.DropRole),
    **_each(admin, trash.PurgeTrash, catalogs.Attach, catalogs.Detach),
}
