"""Users, roles and the privileges that have been granted. `warre.grants` gives them meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from warre.catalog.backend import Backend
from warre.catalog.model import METADATA_MARK, Owner, Table
from warre.catalog.privileges import Privilege

Principal = Owner
"""A user or a role: whoever can own an object can be granted a privilege."""

USER, ROLE = "USER", "ROLE"
PUBLIC = Principal(ROLE, "public")
ADMIN = Principal(ROLE, "admin")
ALL_ACCESS = Principal(ROLE, "all_access")
BUILT_IN_ROLES = (ADMIN, ALL_ACCESS, PUBLIC)

_GRANT_KEY = (
    *("database", "table_key", "column_key"),
    *("grantee_kind", "grantee", "privilege", "grantor"),
)
_GRANT_COLUMNS = ", ".join([*_GRANT_KEY, "may_grant", "is_passed_on", "granted_ms"])


@dataclass(frozen=True)
class Target:
    """What a privilege is on: a column, a table, a database or, with no part, the warehouse.

    The warehouse's own tables go by their ids, so that a grant follows a rename. Those of an
    attached catalog have no lasting ids, and go by their names.
    """

    database: str = ""
    table: str = ""
    column: str = ""

    @staticmethod
    def of(table: Table, column: str = "") -> Target:
        if table.is_attached:
            described = table.name.table.rpartition(METADATA_MARK)[0]
            return Target(table.name.database, described or table.name.table, column)
        return Target("", table.id, column)


@dataclass(frozen=True)
class Grant:
    """One that `is_passed_on` lasts only as long as its grantor's own grant option."""

    target: Target
    grantee: Principal
    privilege: Privilege
    grantor: str
    may_grant: bool = False
    is_passed_on: bool = False
    granted_ms: int = 0


@dataclass(frozen=True)
class Membership:
    role: str
    member: Principal
    may_grant: bool
    grantor: str
    granted_ms: int


class GrantRecords:
    def __init__(self, backend: Backend) -> None:
        self._run = backend.run

    def users(self) -> list[str]:
        """Those whom a server has found in its users file."""
        return [name for (name,) in self._run("SELECT name FROM users ORDER BY name")]

    def add_user(self, name: str) -> None:
        self._run("INSERT INTO users (name) VALUES (?) ON CONFLICT (name) DO NOTHING", name)

    def roles(self) -> list[str]:
        made = [name for (name,) in self._run("SELECT name FROM roles")]
        return sorted([*made, *(role.name for role in BUILT_IN_ROLES)])

    def add_role(self, name: str) -> None:
        self._run("INSERT INTO roles (name) VALUES (?)", name)

    def remove_role(self, name: str) -> None:
        self._run("DELETE FROM roles WHERE name = ?", name)
        self._run("DELETE FROM role_members WHERE role = ?", name)
        self._run("DELETE FROM role_members WHERE member_kind = ? AND member = ?", ROLE, name)
        self._run("DELETE FROM grants WHERE grantee_kind = ? AND grantee = ?", ROLE, name)

    def members(self, role: str) -> list[Membership]:
        return self._memberships("role = ?", role)

    def memberships_of(self, principals: Collection[Principal]) -> list[Membership]:
        """The roles that were granted to these themselves, and not through another role."""
        condition, values = _any_of("member", principals)
        return self._memberships(condition, *values)

    def save_membership(self, new: Membership) -> None:
        self.remove_membership(new.role, new.member)
        self._run(
            "INSERT INTO role_members (role, member_kind, member, may_grant, grantor, granted_ms)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(new.role, new.member.kind, new.member.name),
            *(int(new.may_grant), new.grantor, new.granted_ms),
        )

    def remove_membership(self, role: str, member: Principal) -> None:
        self._run(
            "DELETE FROM role_members WHERE role = ? AND member_kind = ? AND member = ?",
            *(role, member.kind, member.name),
        )

    def all(self) -> list[Grant]:
        return self._grants("1 = 1")

    def passed_on(self) -> list[Grant]:
        return self._grants("is_passed_on = 1")

    def on(self, target: Target) -> list[Grant]:
        """Those on the target itself, and on its columns."""
        return self._grants("database = ? AND table_key = ?", target.database, target.table)

    def reaching(self, database: str, table: Table | None = None) -> list[Grant]:
        """Those on the warehouse, on the database, and on the table and its columns."""
        target = Target.of(table) if table else Target()
        condition = "database IN ('', ?) AND table_key IN ('', ?)"
        return self._grants(condition, database, target.table)

    def has_any(self, principals: Collection[Principal], database: str) -> bool:
        """Whether they hold a privilege on the database, or on anything in it."""
        condition, values = _any_of("grantee", principals)
        query = (
            f"SELECT 1 FROM grants WHERE ({condition}) AND (database = ?"
            " OR (database = '' AND table_key = '')"
            " OR (database = '' AND table_key IN (SELECT id FROM tables WHERE database = ?)))"
        )
        return bool(self._run(f"{query} LIMIT 1", *values, database, database))

    def held_by(self, principals: Collection[Principal]) -> list[Grant]:
        condition, values = _any_of("grantee", principals)
        return self._grants(condition, *values)

    def save(self, grant: Grant) -> None:
        self.remove(grant)
        values = (*_key(grant), int(grant.may_grant), int(grant.is_passed_on), grant.granted_ms)
        marks = ", ".join("?" * len(values))
        self._run(f"INSERT INTO grants ({_GRANT_COLUMNS}) VALUES ({marks})", *values)

    def remove(self, grant: Grant) -> None:
        condition = " AND ".join(f"{name} = ?" for name in _GRANT_KEY)
        self._run(f"DELETE FROM grants WHERE {condition}", *_key(grant))

    def forget_table(self, table_id: str) -> None:
        self._run("DELETE FROM grants WHERE database = '' AND table_key = ?", table_id)

    def forget_database(self, name: str) -> None:
        self._run("DELETE FROM grants WHERE database = ?", name)

    def forget_catalog(self, name: str) -> None:
        prefix = f"{name}."
        self._run("DELETE FROM grants WHERE substr(database, 1, ?) = ?", len(prefix), prefix)

    def move(self, old: Target, new: Target | None) -> None:
        """An attached table's grants follow it to a new name, or else go with it."""
        for grant in self.on(new) if new else ():
            self.remove(grant)
        for grant in self.on(old):
            self.remove(grant)
            if new:
                self.save(replace(grant, target=replace(new, column=grant.target.column)))

    def follow_columns(self, old: Table, new: Table) -> None:
        """After an ALTER, a column's grants have its new name, or have gone with it."""
        names = {column.id: column.name for column in new.all_columns}
        changed = {c.name: names.get(c.id) for c in old.all_columns if names.get(c.id) != c.name}
        grants = (
            [g for g in self.on(Target.of(old)) if g.target.column in changed] if changed else []
        )
        for grant in grants:
            self.remove(grant)
        for grant in grants:
            if name := changed[grant.target.column]:
                self.save(replace(grant, target=Target.of(new, name)))

    @contextmanager
    def handing_over(self, old: Table, new: Table) -> Iterator[None]:
        """Inside, `new` takes the place of `old`. It gets all grants but a lost column's."""
        grants = self.on(Target.of(old))
        yield
        kept = {"", *(column.name for column in new.all_columns)}
        for grant in grants:
            if grant.target.column in kept:
                self.save(replace(grant, target=Target.of(new, grant.target.column)))

    def _memberships(self, condition: str, *values: str) -> list[Membership]:
        rows = self._run(
            "SELECT role, member_kind, member, may_grant, grantor, granted_ms FROM role_members"
            f" WHERE {condition} ORDER BY role, member_kind, member",
            *values,
        )
        return [
            Membership(role, Principal(kind, name), bool(may_grant), grantor, granted_ms)
            for role, kind, name, may_grant, grantor, granted_ms in rows
        ]

    def _grants(self, condition: str, *values: str) -> list[Grant]:
        rows = self._run(f"SELECT {_GRANT_COLUMNS} FROM grants WHERE {condition}", *values)
        return list(map(_decode, rows))


def _any_of(column: str, principals: Collection[Principal]) -> tuple[str, list[str]]:
    condition = " OR ".join([f"({column}_kind = ? AND {column} = ?)"] * len(principals))
    return condition, [part for each in principals for part in (each.kind, each.name)]


def _key(grant: Grant) -> tuple[str, ...]:
    target, grantee = grant.target, grant.grantee
    place = target.database, target.table, target.column
    return *place, grantee.kind, grantee.name, grant.privilege.value, grant.grantor


def _decode(row: Any) -> Grant:
    *target, kind, grantee, privilege, grantor, may_grant, is_passed_on, granted_ms = row
    return Grant(
        Target(*target),
        Principal(kind, grantee),
        Privilege(privilege),
        grantor,
        bool(may_grant),
        bool(is_passed_on),
        granted_ms,
    )
