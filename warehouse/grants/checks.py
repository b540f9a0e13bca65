"""The questions from which the needs of each statement are made. Each raises, or does nothing."""

from __future__ import annotations

from typing import Protocol

from warre.catalog.model import METADATA_MARK, Table, TableName
from warre.catalog.names import split_database
from warre.catalog.privileges import Privilege
from warre.core.errors import SemanticError
from warre.grants.account import Account
from warre.grants.folders import check_default_folder
from warre.grants.visibility import may_read_query
from warre.sql.statements.names import Name, QualifiedName
from warre.storage.store import Store

_ONLY_ADMINS = "what an attached catalog holds has no owner, so only an admin may do this"


class Names(Protocol):
    """Resolves names as the session does."""

    store: Store

    def database_name(self, written: str | None) -> str: ...

    def table_name(self, name: QualifiedName) -> TableName: ...

    def find_definition(self, name: QualifiedName) -> Table: ...


class Checks:
    """A name that does not exist passes, and is left for the statement's handler to report."""

    def __init__(self, account: Account, names: Names) -> None:
        self.account = account
        self.names = names
        self.rights = account.rights()

    def find(self, name: QualifiedName) -> Table | None:
        """A metadata table, such as `t$files`, counts as its table."""
        for spelling in dict.fromkeys((name.name.rpartition(METADATA_MARK)[0], name.name)):
            try:
                return self.names.find_definition(
                    QualifiedName(name.database, spelling or name.name)
                )
            except SemanticError:
                continue
        return None

    def require(self, is_met: bool, reason: str, name: Name | QualifiedName | None = None) -> None:
        if not is_met:
            raise self.account.refusal(reason).at(name.position if name else None)

    def is_attached(self, name: QualifiedName) -> bool:
        return self.names.table_name(name).catalog is not None

    def owner(self, name: QualifiedName) -> None:
        if self.is_attached(name):
            self.require(self.rights.has_all_access, _ONLY_ADMINS, name)
        elif table := self.find(name):
            reason = f"only the owner of {table.noun} {table.name} may do this"
            self.require(self.rights.controls(table), reason, name)

    def privilege(self, name: QualifiedName, *privileges: Privilege) -> None:
        """Each of them, on the whole table."""
        if table := self.find(name):
            for each in privileges:
                reason = f"you have no {each} privilege on the whole of {table.noun} {table.name}"
                self.require(self.rights.holds(each, table), reason, name)

    def sight(self, name: QualifiedName) -> None:
        if table := self.find(name):
            reason = f"you have no privilege on {table.noun} {table.name}"
            self.require(self.rights.sees(table), reason, name)

    def reader_of_query(self, name: QualifiedName) -> None:
        if view := self.find(name):
            reason = f"the query of {view.noun} {view.name} reads what you may not"
            self.require(may_read_query(view, self.account.metastore, self.rights), reason, name)

    def database_owner(self, name: Name) -> None:
        database = self.names.database_name(name.text)
        if split_database(database)[0]:
            self.require(self.rights.has_all_access, _ONLY_ADMINS, name)
        elif self.account.metastore.database(database):
            reason = f"only the owner of database {database} may do this"
            self.require(self.rights.controls_database(database), reason, name)

    def creator(self, name: QualifiedName, temporary: bool = False) -> None:
        """A temporary table or view takes only some right in its database."""
        database = self.names.database_name(name.database)
        if temporary:
            reason = f"you have no privilege in database {database}"
            self.require(self.rights.uses(database), reason, name)
        else:
            reason = f"you have no CREATE privilege on database {database}"
            self.require(self.rights.holds_in(Privilege.CREATE, database), reason, name)

    def default_folder(self, name: QualifiedName) -> None:
        full_name, metastore = self.names.table_name(name), self.account.metastore
        if not self.rights.has_all_access and metastore.database(full_name.database):
            folder = self.names.store.table_location(full_name)
            check_default_folder(folder, full_name.database, self.rights, metastore)
