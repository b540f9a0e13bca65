"""SHOW ROLES, ROLE GRANT, PRINCIPALS and GRANT, with Hive's columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import polars as pl

from warre.catalog.grants import ALL_ACCESS, PUBLIC, ROLE, USER, Grant, Principal
from warre.core.types.data_types import BIGINT, BOOLEAN, STRING, Field, polars_type
from warre.ddl.principals import (
    account_of,
    find_principal,
    find_role,
    find_securables,
    grantor_of,
)
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements import grants as sql
from warre.sql.statements.names import PrincipalName
from warre.state.catalog import SessionCatalog

_TYPES = {"grant_option": BOOLEAN, "grant_time": BIGINT}


@handler
def show_roles(statement: sql.ShowRoles, catalog: SessionCatalog) -> Result:
    account, records = account_of(catalog), catalog.metastore.grants
    if statement.only_current:
        names = sorted(each.name for each in account.rights().principals if each.kind == ROLE)
    else:
        account.require_admin("list all roles; SHOW ROLE GRANT lists yours")
        is_used = bool(records.members(ALL_ACCESS.name))
        names = [name for name in records.roles() if is_used or name != ALL_ACCESS.name]
    return Result.of_text(["role"], zip(names))


@handler
def show_role_grants(statement: sql.ShowRoleGrants, catalog: SessionCatalog) -> Result:
    member = Principal(USER, grantor_of(catalog))
    if statement.member:
        member = _own_principal(statement.member, catalog)
    held = catalog.metastore.grants.memberships_of([member])
    rows = [(each.role, each.may_grant, each.granted_ms, each.grantor) for each in held]
    rows += [(PUBLIC.name, False, 0, "")] * (member.kind == USER)
    return _result("role grant_option grant_time grantor", rows)


@handler
def show_principals(statement: sql.ShowPrincipals, catalog: SessionCatalog) -> Result:
    account = account_of(catalog)
    if not account.rights().may_grant_role(statement.role.text):
        raise account.refusal(f"you do not hold role {statement.role.text} WITH ADMIN OPTION")
    rows = (
        (each.member.name, each.member.kind, each.may_grant, each.grantor, USER, each.granted_ms)
        for each in catalog.metastore.grants.members(find_role(statement.role, catalog).name)
    )
    names = "principal_name principal_type grant_option grantor grantor_type grant_time"
    return _result(names, rows)


@handler
def show_grants(statement: sql.ShowGrants, catalog: SessionCatalog) -> Result:
    metastore, rights = catalog.metastore, account_of(catalog).rights()
    grantee = statement.grantee and find_principal(statement.grantee, catalog)
    if statement.on:
        securables = find_securables(statement.on, catalog)
        grants = [grant for each in securables for grant in metastore.grants.on(each.target())]
    else:
        grants = metastore.grants.all()

    def row(grant: Grant) -> Sequence[object] | None:
        database, name, column = grant.target.database, grant.target.table, grant.target.column
        table = metastore.table_with_id(name) if name and not database else None
        if table:
            database, name = table.name.database, table.name.table
        if grantee not in (None, grant.grantee) or not rights.sees_grant(grant, table):
            return None
        return (
            *(database, name, "", f"[{column}]" if column else ""),
            *(grant.grantee.name, grant.grantee.kind, grant.privilege.value),
            *(grant.may_grant, grant.granted_ms, grant.grantor),
        )

    return _result(
        "database table partition column principal_name principal_type privilege grant_option"
        " grant_time grantor",
        filter(None, map(row, grants)),
    )


def _own_principal(name: PrincipalName, catalog: SessionCatalog) -> Principal:
    principal, account = find_principal(name, catalog), account_of(catalog)
    if not account.is_member(principal):
        account.require_admin("see the roles of others")
    return principal


def _result(names: str, rows: Iterable[Sequence[object]]) -> Result:
    fields = [Field(name, _TYPES.get(name, STRING)) for name in names.split()]
    schema = {field.name: polars_type(field.type) for field in fields}
    return Result(fields, [pl.DataFrame(sorted(map(tuple, rows)), schema=schema, orient="row")])
