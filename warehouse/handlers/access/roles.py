"""CREATE, DROP and SET ROLE, and GRANT and REVOKE of roles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from warre.catalog.grants import BUILT_IN_ROLES, PUBLIC, Membership, Principal
from warre.core.errors import SemanticError
from warre.ddl.principals import (
    account_of,
    commit_revoking,
    find_principal,
    find_role,
    grantor_of,
    now_ms,
    warn_of_stranger,
)
from warre.ddl.table_definition import check_name
from warre.grants.rights import with_roles
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements import grants as sql
from warre.sql.statements.names import Name
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.grants import EditGrants

_KEYWORDS = ("all", "none", "default")


@handler
def create_role(statement: sql.CreateRole, catalog: SessionCatalog) -> Result:
    name, records = statement.name, catalog.metastore.grants
    check_name("role", name.text, name.position)
    if name.text in _KEYWORDS:
        raise SemanticError(f"SET ROLE gives {name.text} a meaning; choose another name")

    def add() -> None:
        if name.text not in records.roles():
            records.add_role(name.text)
        elif not statement.if_not_exists:
            raise SemanticError(f"role {name.text} already exists", name.position)

    catalog.commit(EditGrants(add))
    return Result()


@handler
def drop_role(statement: sql.DropRole, catalog: SessionCatalog) -> Result:
    metastore = catalog.metastore

    def remove() -> None:
        if statement.if_exists and statement.name.text not in metastore.grants.roles():
            return
        role = find_role(statement.name, catalog)
        if role in BUILT_IN_ROLES:
            raise SemanticError(f"role {role.name} is built in, and cannot be dropped")
        for database in metastore.databases():  # or a later role of its name would own them
            owners = {str(table.name): table.owner for table in metastore.tables(database.name)}
            for name, owner in {database.name: database.owner, **owners}.items():
                if owner == role:
                    raise SemanticError(f"role {role.name} owns {name}; SET OWNER first")
        metastore.grants.remove_role(role.name)

    commit_revoking(remove, catalog)
    return Result()


@handler
def set_role(statement: sql.SetRole, catalog: SessionCatalog) -> Result:
    role = find_role(statement.name, catalog) if statement.name else None
    account = account_of(catalog)
    account.set_role(role)
    if role and role not in account.rights().principals:
        catalog.warn("SET ROLE changes nothing here: grants bind only the users of a users file")
    return Result()


@handler
def grant_roles(statement: sql.GrantRoles, catalog: SessionCatalog) -> Result:
    records = catalog.metastore.grants
    members = [find_principal(name, catalog) for name in statement.members]

    def add() -> None:
        for role in _grantable(statement.roles, catalog):
            for member in members:
                if member == PUBLIC:
                    raise SemanticError("public cannot hold a role; grant it the privileges")
                if member in with_roles(records, [role]):
                    raise SemanticError(f"role {role.name} would be a member of itself")
                old = _membership(role, member, catalog)
                may_grant = statement.with_option or bool(old and old.may_grant)
                new = Membership(role.name, member, may_grant, grantor_of(catalog), now_ms())
                records.save_membership(new)

    catalog.commit(EditGrants(add))
    for member in members:
        warn_of_stranger(member, catalog)
    return Result()


@handler
def revoke_roles(statement: sql.RevokeRoles, catalog: SessionCatalog) -> Result:
    records = catalog.metastore.grants

    def remove() -> None:
        for role in _grantable(statement.roles, catalog):
            for member in (find_principal(name, catalog) for name in statement.members):
                if (old := _membership(role, member, catalog)) is None:
                    raise SemanticError(
                        f"role {role.name} was not granted to {member.name}; "
                        f"SHOW PRINCIPALS {role.name} lists its members"
                    )
                records.remove_membership(role.name, member)
                if statement.only_option:
                    records.save_membership(replace(old, may_grant=False))

    commit_revoking(remove, catalog)
    return Result()


def _grantable(names: Sequence[Name], catalog: SessionCatalog) -> list[Principal]:
    account = account_of(catalog)
    for name in names:
        if not account.rights().may_grant_role(name.text):
            raise account.refusal(f"you do not hold role {name.text} WITH ADMIN OPTION")
        if name.text == PUBLIC.name:
            raise SemanticError("every user always has the role public", name.position)
    return [find_role(name, catalog) for name in names]


def _membership(role: Principal, member: Principal, catalog: SessionCatalog) -> Membership | None:
    held = catalog.metastore.grants.memberships_of([member])
    return next((each for each in held if each.role == role.name), None)
