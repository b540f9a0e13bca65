"""Answers the analyzer's questions about what a user's statement may read and write."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from warre.catalog.grants import Principal
from warre.catalog.model import Table
from warre.catalog.privileges import Privilege
from warre.core import settings as keys
from warre.core.errors import Forbidden
from warre.grants.account import Account
from warre.grants.rights import Rights
from warre.grants.visibility import may_read_sources
from warre.sql.analyzer.permissions import Permissions

# With these a user could read one column as another, or change which rows a view gives.
REINTERPRETING_SETTINGS = (
    *(keys.RECORD_DELIMITER, keys.ORC_BY_POSITION, keys.PARQUET_BY_POSITION),
    *(keys.FIXED_TIME, keys.INTEGERS_ARE_SECONDS, keys.SHORT_BOOLEANS),
    *(keys.QUOTED_IDENTIFIERS, keys.GROUP_BY_POSITION, keys.ORDER_BY_POSITION),
    keys.BOTH_BY_POSITION,
)


class QueryPermissions(Permissions):
    """Serves one statement. `changed_settings` are the reinterpreting ones that the user set."""

    def __init__(self, account: Account, changed_settings: Sequence[str]) -> None:
        self._account = account
        self._changed_settings = changed_settings
        self._of_owners: dict[Principal | None, Rights] = {}

    def readable_columns(self, table: Table, views: Sequence[Table]) -> frozenset[str] | None:
        if table.temporary and not all(map(self.controls, views)):
            raise Forbidden(f"your temporary {table.name} hides what a view reads; drop it first")
        columns = self._rights.columns(Privilege.SELECT, table)
        is_partial = columns is not None
        for view in views:
            columns = self._through(view, table, columns)
        if is_partial and columns != frozenset() and self._changed_settings:
            name = (*views, table)[0].name
            raise Forbidden(
                f"{name} shows you a part of a table, so it is read only with the server's own "
                f"{self._changed_settings[0]}; RESET that first"
            )
        return columns

    def check_write(self, table: Table, privilege: Privilege, columns: Iterable[str] = ()) -> None:
        if not table.temporary:
            self._account.require_writable()
        allowed, wanted = self._rights.columns(privilege, table), set(columns)
        if allowed is None or (wanted and wanted <= allowed):
            return
        if not allowed:
            reason = f"you have no {privilege} privilege on {table.noun} {table.name}"
        else:
            names = ", ".join(sorted(allowed))
            reason = f"you may {privilege} only these columns of {table.name}: {names}"
        raise self._account.refusal(reason)

    def controls(self, view: Table) -> bool:
        rights = self._rights
        return rights.has_all_access or view.temporary or view.owner in rights.principals

    def sees_through(self, view: Table) -> bool:
        reads_as_user = view.is_attached or self.controls(view)
        return reads_as_user or may_read_sources(view, self._account.metastore, self._rights)

    def _through(
        self, view: Table, table: Table, of_reader: frozenset[str] | None
    ) -> frozenset[str] | None:
        """What the view's owner may pass on, and what both the owner and its reader may read."""
        if view.is_attached or view.temporary:  # it has no rights of its own
            return of_reader
        if view.owner not in self._of_owners:
            self._of_owners[view.owner] = Rights.of_owner(self._account.metastore, view.owner)
        owner = self._of_owners[view.owner]
        passed_on = owner.columns(Privilege.SELECT, table, to_grant=True)
        own = owner.columns(Privilege.SELECT, table)
        shared = own if of_reader is None else of_reader if own is None else own & of_reader
        return None if passed_on is None or shared is None else passed_on | shared

    @cached_property
    def _rights(self) -> Rights:
        return self._account.rights()


def reinterpreting(texts: Mapping[str, str], of_operator: Mapping[str, str]) -> list[str]:
    """The keys among `REINTERPRETING_SETTINGS` that differ from the operator's."""
    names = (setting.key for setting in REINTERPRETING_SETTINGS)
    return [key for key in names if texts.get(key) != of_operator.get(key)]
