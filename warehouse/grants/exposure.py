"""Keeps a table out of the folders that a user reads through a table of their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from warre.catalog.model import LocationKind, Table
from warre.core.errors import Forbidden
from warre.grants.folders import as_place, homes_in, may_overlap
from warre.grants.rights import Rights
from warre.storage.commit.changes.base import Change
from warre.storage.commit.state import CommitState
from warre.storage.fs.globs import has_wildcard
from warre.storage.fs.paths import is_within
from warre.storage.tables.projection import template_folders


@dataclass(frozen=True)
class RequireUnexposed(Change):
    """A commit's last change. It binds the operator too, who may not know of the user's table."""

    locations: Sequence[tuple[Table, str]]

    def apply(self, state: CommitState) -> None:
        metastore = state.metastore
        if not metastore.grants.users():
            return
        homes, table_with_id = list(homes_in(metastore)), cache(metastore.table_of_any_session)
        for table_id, place in set(self._places()):
            for other_id, home in homes:
                if other_id == table_id or not may_overlap(place, home):
                    continue
                table, other = table_with_id(table_id), table_with_id(other_id)
                if not (table and other and other.owner):
                    continue
                if Rights.of_owner(metastore, other.owner).controls(table):
                    continue
                reach = f"files of {table.name} without a grant, through table {other.name}"
                remedy = "choose another location, drop that table, or give it another owner"
                if has_wildcard(home) or home.count("/") <= place.count("/"):
                    raise Forbidden(f"{other.owner.name} could read the {reach}; {remedy}")
                state.warnings.append(f"{other.owner.name} can change some {reach}; {remedy}")

    def _places(self) -> Iterator[tuple[str, str]]:
        for table, location in self.locations:
            if location == table.location:
                yield table.id, as_place(location, table.location_kind is LocationKind.GLOB)
                yield from ((table.id, as_place(top)) for top in template_folders(table))
            elif not is_within(location, table.location):
                yield table.id, as_place(location)
