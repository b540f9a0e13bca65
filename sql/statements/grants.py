"""The statements about roles, privileges and owners."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.privileges import Privilege
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, PrincipalName, QualifiedName


@dataclass(frozen=True)
class WholeWarehouse:
    pass


@dataclass(frozen=True)
class TablesIn:
    """The tables and views that a database has now."""

    database: Name


ObjectName = QualifiedName | Name | TablesIn | WholeWarehouse
"""A `Name` is a database's."""


@dataclass(frozen=True)
class PrivilegeList:
    """A privilege, or ALL if it is None, on these columns or on the whole object."""

    privilege: Privilege | None
    columns: tuple[Name, ...] = ()


@dataclass(frozen=True)
class CreateRole(Statement):
    name: Name
    if_not_exists: bool = False


@dataclass(frozen=True)
class DropRole(Statement):
    name: Name
    if_exists: bool = False


@dataclass(frozen=True)
class SetRole(Statement):
    """With no `name`, the user's default roles apply again."""

    name: Name | None


@dataclass(frozen=True)
class GrantRoles(Statement):
    roles: tuple[Name, ...]
    members: tuple[PrincipalName, ...]
    with_option: bool


@dataclass(frozen=True)
class RevokeRoles(Statement):
    roles: tuple[Name, ...]
    members: tuple[PrincipalName, ...]
    only_option: bool


@dataclass(frozen=True)
class GrantPrivileges(Statement):
    privileges: tuple[PrivilegeList, ...]
    objects: tuple[ObjectName, ...]
    grantees: tuple[PrincipalName, ...]
    with_option: bool


@dataclass(frozen=True)
class RevokePrivileges(Statement):
    """One that `restricts` fails if others hold what the grantees passed on."""

    privileges: tuple[PrivilegeList, ...]
    objects: tuple[ObjectName, ...]
    grantees: tuple[PrincipalName, ...]
    only_option: bool
    restricts: bool


@dataclass(frozen=True)
class SetOwner(Statement):
    """Of a table, a view, or the database that a `Name` names."""

    name: QualifiedName | Name
    owner: PrincipalName


@dataclass(frozen=True)
class ShowRoles(Statement):
    only_current: bool


@dataclass(frozen=True)
class ShowRoleGrants(Statement):
    """With no `member`, those of the session's user."""

    member: PrincipalName | None


@dataclass(frozen=True)
class ShowPrincipals(Statement):
    role: Name


@dataclass(frozen=True)
class ShowGrants(Statement):
    grantee: PrincipalName | None
    on: ObjectName | None
