"""Whom a session acts for, and with which of their roles."""

from __future__ import annotations

from warre.catalog.definitions import Definitions
from warre.catalog.grants import ADMIN, PUBLIC, USER, Principal
from warre.catalog.metastore import Metastore
from warre.core.errors import Forbidden
from warre.grants.rights import Rights, with_roles
from warre.grants.visibility import VisibleDefinitions


class Account:
    """With no `user`, grants do not bind the session, which then counts as an admin."""

    def __init__(self, metastore: Metastore, user: str | None, is_read_only: bool = False) -> None:
        self.metastore = metastore
        self.is_read_only = is_read_only
        self.user = None if user is None else Principal(USER, user)
        self._chosen_role: Principal | None = None

    def rights(self) -> Rights:
        """As they are now. As in Hive, the role admin counts only after SET ROLE."""
        if self.user is None:
            return Rights(self.metastore, frozenset([ADMIN, PUBLIC]))
        records, role = self.metastore.grants, self._chosen_role
        if role is None:
            return Rights(self.metastore, with_roles(records, [self.user, PUBLIC], without=ADMIN))
        roles = [role, PUBLIC] if self.is_member(role) else [PUBLIC]
        without = None if role == ADMIN else ADMIN
        return Rights(self.metastore, with_roles(records, roles, without) | {self.user})

    def visible(self, every: Definitions) -> VisibleDefinitions:
        return VisibleDefinitions(every, self.rights())

    def is_member(self, role: Principal) -> bool:
        return role in Rights.of_owner(self.metastore, self.user).principals

    def set_role(self, role: Principal | None) -> None:
        if self.user and role and not self.is_member(role):
            raise Forbidden(f"you have not been granted the role {role.name}")
        self._chosen_role = role

    def refusal(self, reason: str) -> Forbidden:
        can_do_more = self.is_member(ADMIN) and not self.rights().is_admin
        return Forbidden(reason + "; SET ROLE admin first" * can_do_more)

    def require_admin(self, action: str) -> None:
        if not self.rights().is_admin:
            raise self.refusal(f"only an admin may {action}")

    def require_writable(self) -> None:
        if self.is_read_only:
            raise Forbidden("this server is read-only")
