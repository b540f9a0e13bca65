"""What one user or role may do, going by the roles, grants and owners of this moment."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from warre.catalog.grants import (
    ADMIN,
    ALL_ACCESS,
    PUBLIC,
    ROLE,
    USER,
    Grant,
    GrantRecords,
    Principal,
    Target,
)
from warre.catalog.metastore import Metastore
from warre.catalog.model import INFORMATION_SCHEMA, Table
from warre.catalog.privileges import ON_TABLES, Privilege
from warre.catalog.trash_entries import TrashEntry
from warre.storage.lake.tables import MetadataRows


def with_roles(
    records: GrantRecords, principals: Iterable[Principal], without: Principal | None = None
) -> frozenset[Principal]:
    """The principals, and each role that they hold themselves or through another role."""
    found = set(principals)
    latest = set(found)
    while latest:
        held = {Principal(ROLE, each.role) for each in records.memberships_of(latest)}
        latest = held - found - {without}
        found |= latest
    return frozenset(found)


class Rights:
    """Make a new one for each statement: it remembers what it has looked up."""

    def __init__(self, metastore: Metastore, principals: frozenset[Principal]) -> None:
        self.principals = principals
        self.is_admin = ADMIN in principals
        self.has_all_access = self.is_admin or ALL_ACCESS in principals
        self._metastore = metastore
        self._records = metastore.grants
        self._reaching: dict[tuple[str, str], list[Grant]] = {}

    @staticmethod
    def of_owner(metastore: Metastore, owner: Principal | None) -> Rights:
        """With all of the owner's roles. What has no owner is the operator's."""
        if owner is None:
            return Rights(metastore, frozenset([ADMIN]))
        return Rights(metastore, with_roles(metastore.grants, [owner, PUBLIC]))

    def owns_database(self, name: str) -> bool:
        return self.is_admin or name in self._own_databases

    def owns(self, table: Table) -> bool:
        """A database's owner owns all that is in it, and a session its temporary tables."""
        is_own = table.temporary or table.owner in self.principals
        return is_own or self.owns_database(table.name.database)

    def controls_database(self, name: str) -> bool:
        return self.has_all_access or self.owns_database(name)

    def controls(self, table: Table) -> bool:
        """Whether they may do all that its owner may, except give rights to others."""
        return self.has_all_access or self.owns(table)

    def controls_entry(self, entry: TrashEntry) -> bool:
        """A dropped table is its owner's alone: its database's name may since be another's."""
        if self.has_all_access or entry.snapshot is None:
            return self.has_all_access
        live = self._metastore.table_with_id(entry.snapshot.table.id)
        return self.owns(live) if live else entry.snapshot.table.owner in self.principals

    def columns(
        self, privilege: Privilege | None, table: Table, to_grant: bool = False
    ) -> frozenset[str] | None:
        """The columns on which they hold the privilege, or any if it is None. None for all."""
        if table.name.own_database == INFORMATION_SCHEMA or not table.is_declared:
            return None  # the one filters its rows, and the other is checked by its path
        if self.has_all_access and not to_grant:
            return None
        keys = {
            grant.target.column
            for grant in self.grants(table.name.database, table)
            if grant.privilege == privilege or (not privilege and grant.privilege in ON_TABLES)
            if grant.may_grant or not to_grant
        }
        if "" in keys or self.owns(table):
            return None
        if isinstance(table.version, MetadataRows):  # they describe every column
            return frozenset()
        return frozenset(keys)

    def holds(self, privilege: Privilege, table: Table) -> bool:
        """Whether they hold it on the whole table."""
        return self.columns(privilege, table) is None

    def holds_in(self, privilege: Privilege, database: str) -> bool:
        """Whether they hold it on a database or, if that is empty, on the warehouse."""
        is_granted = any(grant.privilege == privilege for grant in self.grants(database))
        return is_granted or self.controls_database(database)

    def sees(self, table: Table) -> bool:
        return self.columns(None, table) != frozenset()

    def uses(self, database: str) -> bool:
        """Whether they have any right on a database, or on something in it."""
        return (
            self.controls_database(database)
            or self._records.has_any(self.principals, database)
            or any(table.owner in self.principals for table in self._metastore.tables(database))
        )

    def holds_anywhere(self, *privileges: Privilege) -> bool:
        """Whether they own anything, or hold one of these privileges on anything."""
        if self.has_all_access or self._own_databases:
            return True
        if any(grant.privilege in privileges for grant in self._records.held_by(self.principals)):
            return True
        tables = (
            t for each in self._metastore.databases() for t in self._metastore.tables(each.name)
        )
        return any(table.owner in self.principals and not table.temporary for table in tables)

    def sees_grant(self, grant: Grant, table: Table | None) -> bool:
        """Whether they hold it, passed it on, or own what it is on, which may be this table."""
        is_own = grant.is_passed_on and Principal(USER, grant.grantor) in self.principals
        if is_own or grant.grantee in self.principals:
            return True
        if table and grant.target.table:
            return self.owns(table)
        return self.owns_database(grant.target.database)

    def may_grant_role(self, role: str) -> bool:
        memberships = self._records.memberships_of(self.principals)
        return self.is_admin or any(each.role == role and each.may_grant for each in memberships)

    def grants(self, database: str, table: Table | None = None) -> list[Grant]:
        """Theirs on the warehouse, on the database, and on the table and its columns."""
        key = database, Target.of(table).table if table else ""
        if key not in self._reaching:
            found = self._records.reaching(database, table)
            self._reaching[key] = [grant for grant in found if grant.grantee in self.principals]
        return self._reaching[key]

    @cached_property
    def _own_databases(self) -> set[str]:
        return {each.name for each in self._metastore.databases() if each.owner in self.principals}
