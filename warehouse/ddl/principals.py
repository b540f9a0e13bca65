"""What the statements about roles and privileges share: finding their names, and committing."""

from __future__ import annotations

import getpass
import time
from collections.abc import Callable
from dataclasses import dataclass

from warre.catalog.grants import ROLE, USER, Grant, Principal, Target
from warre.catalog.model import Table
from warre.core.errors import SemanticError, unknown_name
from warre.grants.account import Account
from warre.grants.passing_on import abandoned_grants
from warre.sql.statements.grants import ObjectName, TablesIn, WholeWarehouse
from warre.sql.statements.names import Name, PrincipalName, QualifiedName
from warre.state.catalog import SessionCatalog, refuse_information_schema
from warre.storage.commit.changes.grants import EditGrants


@dataclass(frozen=True)
class Securable:
    """A table or a view, else a database, else the whole warehouse."""

    database: str = ""
    table: Table | None = None

    def target(self, column: str = "") -> Target:
        return Target.of(self.table, column) if self.table else Target(self.database)

    def __str__(self) -> str:
        if self.table:
            return f"{self.table.noun} {self.table.name}"
        return f"database {self.database}" if self.database else "the warehouse"


def account_of(catalog: SessionCatalog) -> Account:
    return catalog.account or Account(catalog.metastore, None)


def grantor_of(catalog: SessionCatalog) -> str:
    return catalog.owner.name if catalog.owner else getpass.getuser()


def is_passed_on_by(grant: Grant, catalog: SessionCatalog) -> bool:
    return grant.is_passed_on and grant.grantor == grantor_of(catalog)


def now_ms() -> int:
    """As in Hive, whole seconds."""
    return int(time.time()) * 1000


def find_role(name: Name, catalog: SessionCatalog) -> Principal:
    if name.text not in (roles := catalog.metastore.grants.roles()):
        known = roles if account_of(catalog).rights().is_admin else ()
        raise unknown_name("role", name.text, known).at(name.position)
    return Principal(ROLE, name.text)


def find_principal(name: PrincipalName, catalog: SessionCatalog) -> Principal:
    is_role = name.kind is None and name.name.lower() in catalog.metastore.grants.roles()
    if is_role or name.kind == ROLE:
        return find_role(Name(name.name.lower(), name.position), catalog)
    return Principal(name.kind or USER, name.name)


def warn_of_stranger(principal: Principal, catalog: SessionCatalog) -> None:
    """A user may be given rights before their first login, so a slip cannot be an error."""
    records = catalog.metastore.grants
    if principal.kind == USER and (users := records.users()) and principal.name not in users:
        known = [*users, *records.roles()] if account_of(catalog).rights().is_admin else ()
        hint = unknown_name("user", principal.name, known).message
        catalog.warn(f"this takes effect once the users file has that name: {hint}")


def find_securables(name: ObjectName, catalog: SessionCatalog) -> list[Securable]:
    match name:
        case WholeWarehouse():
            return [Securable()]
        case Name():
            return [Securable(catalog.find_any_database(catalog.resolved(name)).name)]
        case TablesIn():
            database = catalog.find_any_database(catalog.resolved(name.database)).name
            tables = catalog.definitions(database).tables(database)
            return [Securable(database, table) for table in tables if not table.temporary]
        case QualifiedName():
            catalog.find_definition(name)  # a metadata table has no grants of its own
            table = catalog.find_relation(name)
            refuse_information_schema(Name(table.name.database, name.position))
            if table.temporary:
                message = f"{table.name} is temporary, so only this session can use it"
                raise SemanticError(message, name.position)
            return [Securable(table.name.database, table)]


def commit_revoking(
    edit: Callable[[], None], catalog: SessionCatalog, restricts: bool = False
) -> None:
    """Commit an edit that takes rights away, along with all that was passed on by them."""
    grantees: set[str] = set()

    def edit_and_cascade() -> None:
        edit()
        for grant in abandoned_grants(catalog.metastore):
            if restricts:
                raise SemanticError(
                    f"{grant.grantor} has passed {grant.privilege} on to {grant.grantee.name}; "
                    "leave out RESTRICT to revoke that too"
                )
            catalog.metastore.grants.remove(grant)
            grantees.add(grant.grantee.name)

    catalog.commit(EditGrants(edit_and_cascade))
    if grantees:
        catalog.warn(f"what had been passed on to {', '.join(sorted(grantees))} was revoked too")
