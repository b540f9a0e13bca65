"""ALTER ... SET OWNER."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.grants import ROLE, Principal
from warre.ddl.principals import account_of, find_principal, find_securables, warn_of_stranger
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.grants import SetOwner
from warre.sql.statements.names import Name, PrincipalName
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.databases import AlterDatabase, ReplaceView
from warre.storage.commit.changes.tables import AlterTable


@handler
def set_owner(statement: SetOwner, catalog: SessionCatalog, activity: Activity) -> Result:
    name, account = statement.name, account_of(catalog)
    rights, owner = account.rights(), _owner(statement.owner, catalog, activity)
    if isinstance(name, Name):
        database = catalog.find_database(catalog.resolved(name))
        if not rights.owns_database(database.name):
            raise account.refusal(f"only the owner of database {database.name} may give it away")
        catalog.commit(AlterDatabase(database, replace(database, owner=owner)))
    else:
        catalog.refuse_attached(name)
        (securable,) = find_securables(name, catalog)
        table = catalog.find_definition(name)
        if not rights.owns(table):
            raise account.refusal(f"only the owner of {securable} may give it away")
        if table.view and not (rights.is_admin or owner in rights.principals):
            raise account.refusal(
                "a view reads with its owner's rights, so you may give it only to a role of yours"
            )
        change = AlterTable if table.location else ReplaceView
        catalog.commit(change(table, replace(table, owner=owner)))
    warn_of_stranger(owner, catalog)
    return Result()


def _owner(name: PrincipalName, catalog: SessionCatalog, activity: Activity) -> Principal:
    """As in Hive, an admin may name a role that has yet to be created."""
    role = name.name.lower()
    is_new_role = name.kind == ROLE and role not in catalog.metastore.grants.roles()
    if is_new_role and account_of(catalog).rights().is_admin:
        activity.inform(f"There is no role {role} yet, so nobody has its rights.")
        return Principal(ROLE, role)
    return find_principal(name, catalog)
