"""GRANT and REVOKE of privileges."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from warre.catalog.grants import Grant, Principal
from warre.catalog.model import Table, TableKind
from warre.catalog.privileges import ON_COLUMNS, ON_TABLES, Privilege
from warre.core.errors import SemanticError, unknown_name
from warre.ddl.principals import (
    Securable,
    account_of,
    commit_revoking,
    find_principal,
    find_securables,
    grantor_of,
    is_passed_on_by,
    now_ms,
    warn_of_stranger,
)
from warre.grants.passing_on import covers
from warre.grants.rights import Rights
from warre.grants.visibility import may_read_query
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements import grants as sql
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.grants import EditGrants


@handler
def grant_privileges(statement: sql.GrantPrivileges, catalog: SessionCatalog) -> Result:
    records, account = catalog.metastore.grants, account_of(catalog)
    securables = _securables(statement.objects, catalog)
    grantees = [find_principal(name, catalog) for name in statement.grantees]

    def add() -> None:
        rights = account.rights()
        for securable in securables:
            is_passed_on = not _owns(securable, rights)
            held = rights.grants(securable.database, securable.table)
            for new in _named(statement.privileges, securable, grantees, catalog):
                if is_passed_on and not any(covers(each, new, securable.database) for each in held):
                    raise account.refusal(
                        f"you do not hold {new.privilege} on {securable} WITH GRANT OPTION"
                    )
                given = replace(new, may_grant=statement.with_option, is_passed_on=is_passed_on)
                records.save(_with_earlier(given, records.on(new.target)))

    catalog.commit(EditGrants(add))
    for grantee in grantees:
        warn_of_stranger(grantee, catalog)
    for securable in securables:
        if securable.table and securable.table.kind is TableKind.VIEW:
            _warn_of_missing_option(securable.table, catalog)
    return Result()


@handler
def revoke_privileges(statement: sql.RevokePrivileges, catalog: SessionCatalog) -> Result:
    """An owner takes back anyone's grants, and others only their own."""
    records, account = catalog.metastore.grants, account_of(catalog)
    securables = _securables(statement.objects, catalog)
    grantees = [find_principal(name, catalog) for name in statement.grantees]
    revoked: list[Grant] = []

    def remove() -> None:
        rights = account.rights()
        for securable in securables:
            is_owner, present = _owns(securable, rights), records.on(securable.target())
            named = list(_named(statement.privileges, securable, grantees, catalog))
            found = [
                grant
                for grant in present
                if any(_is_within(grant, each) for each in named)
                and (is_owner or is_passed_on_by(grant, catalog))
            ]
            if not (found or is_owner):
                raise account.refusal(f"you may revoke only what you granted on {securable}")
            revoked.extend(found)
        for grant in revoked:
            records.remove(grant)
            if statement.only_option:
                records.save(replace(grant, may_grant=False))

    commit_revoking(remove, catalog, statement.restricts)
    if not revoked:
        catalog.warn("nothing was revoked, since no such grant was made; see SHOW GRANT")
    if not statement.only_option:
        for message in dict.fromkeys(_still_held(statement, securables, grantees, catalog)):
            catalog.warn(message)
    return Result()


def _warn_of_missing_option(view: Table, catalog: SessionCatalog) -> None:
    """Else the grantee would be the first to find out that the grant is of no use."""
    assert view.view is not None
    metastore = catalog.metastore
    if view.owner and may_read_query(view, metastore, account_of(catalog).rights()):
        owner = Rights.of_owner(metastore, view.owner)
        for table in filter(None, map(metastore.table, view.view.sources)):
            is_read = owner.columns(Privilege.SELECT, table) != frozenset()
            if is_read and owner.columns(Privilege.SELECT, table, to_grant=True) == frozenset():
                catalog.warn(
                    f"only those who may read {table.name} can read view {view.name}, until its "
                    f"owner {view.owner.name} has SELECT on that WITH GRANT OPTION"
                )


def _securables(names: Sequence[sql.ObjectName], catalog: SessionCatalog) -> list[Securable]:
    return [securable for name in names for securable in find_securables(name, catalog)]


def _owns(securable: Securable, rights: Rights) -> bool:
    table = securable.table
    return rights.owns(table) if table else rights.owns_database(securable.database)


def _named(
    lists: Sequence[sql.PrivilegeList],
    securable: Securable,
    grantees: Sequence[Principal],
    catalog: SessionCatalog,
) -> Iterator[Grant]:
    """Each single grant that a statement names on one object."""
    for each in lists:
        if each.columns and not securable.table:
            raise SemanticError(f"{securable} has no columns", each.columns[0].position)
        possible = ON_COLUMNS if each.columns else ON_TABLES if securable.table else (*Privilege,)
        if each.privilege and each.privilege not in possible:
            place = "a column" if each.columns else "a table"
            raise SemanticError(f"{each.privilege} is not a privilege on {place}")
        for column in _columns(each, securable, catalog):
            for privilege in [each.privilege] if each.privilege else possible:
                for grantee in grantees:
                    target, grantor = securable.target(column), grantor_of(catalog)
                    yield Grant(target, grantee, privilege, grantor, granted_ms=now_ms())


def _columns(named: sql.PrivilegeList, securable: Securable, catalog: SessionCatalog) -> list[str]:
    if not (named.columns and securable.table):
        return [""]
    known = [column.name for column in catalog.visible_part(securable.table).all_columns]
    for name in named.columns:
        if name.text not in known:
            raise unknown_name("column", name.text, known).at(name.position)
    return [name.text for name in named.columns]


def _with_earlier(new: Grant, present: Sequence[Grant]) -> Grant:
    """Granting again never weakens a grant."""
    for old in present:
        if (old.target, old.grantor) == (new.target, new.grantor) and _is_within(old, new):
            may_grant = old.may_grant or new.may_grant
            is_passed_on = old.is_passed_on and new.is_passed_on
            return replace(new, may_grant=may_grant, is_passed_on=is_passed_on)
    return new


def _is_within(grant: Grant, named: Grant) -> bool:
    """Of two on one object. Revoking a privilege on a table revokes it on each column too."""
    is_same = (grant.grantee, grant.privilege) == (named.grantee, named.privilege)
    return is_same and named.target.column in ("", grant.target.column)


def _still_held(
    statement: sql.RevokePrivileges,
    securables: Sequence[Securable],
    grantees: Sequence[Principal],
    catalog: SessionCatalog,
) -> Iterator[str]:
    """Someone who revokes a right believes that it is gone."""
    for grantee in grantees:
        rights = Rights.of_owner(catalog.metastore, grantee)
        for securable in securables:
            for grant in _named(statement.privileges, securable, [grantee], catalog):
                if table := securable.table:
                    columns = rights.columns(grant.privilege, table)
                    is_held = columns is None or grant.target.column in columns
                else:
                    is_held = rights.holds_in(grant.privilege, securable.database)
                if is_held:
                    yield (
                        f"{grantee.name} still has {grant.privilege} on {securable}, as its owner, "
                        "through a role or by another grant"
                    )
