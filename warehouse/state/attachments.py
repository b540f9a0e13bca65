"""A session's way to the attached catalogs. The code for them loads when one is first named."""

from __future__ import annotations

from typing import TYPE_CHECKING

from warre.catalog.metastore import Metastore
from warre.catalog.names import LOCAL_CATALOG, split_database
from warre.core.errors import Position, SemanticError, unknown_name
from warre.storage.interface.source import SnapshotRequest
from warre.storage.lake.base import LakeAccess
from warre.storage.tables.files import TableFiles

if TYPE_CHECKING:
    from warre.attached.catalog import AttachedCatalog


class Attachments:
    def __init__(self, metastore: Metastore, access: LakeAccess) -> None:
        self._records = metastore.attachments
        self._access = access
        self._opened: dict[str, AttachedCatalog] = {}

    def names(self) -> list[str]:
        return list(self._records.by_name())

    def named(self, name: str, position: Position | None = None) -> AttachedCatalog:
        """Another session may have detached it, or attached another under its name."""
        known = self._records.by_name()
        if name not in known:
            raise unknown_name("catalog", name, (LOCAL_CATALOG, *known)).at(position)
        if name not in self._opened or self._opened[name].attachment != known[name]:
            from warre.attached.catalog import AttachedCatalog

            self._opened[name] = AttachedCatalog(known[name], self._access)
        return self._opened[name]

    def files(self, request: SnapshotRequest) -> TableFiles:
        assert request.table.name.catalog
        return self.named(request.table.name.catalog).files(request)

    def refuse(self, database: str, position: Position | None = None) -> None:
        """Raise if a statement that only the warehouse's own tables take names an attached one."""
        self.refuse_read_only(database, position)
        if catalog := split_database(database)[0]:
            raise SemanticError(f"catalog {catalog} does not take this statement", position)

    def refuse_read_only(self, database: str, position: Position | None = None) -> None:
        catalog = split_database(database)[0]
        if catalog and self.named(catalog, position).client.is_read_only:
            raise SemanticError(
                f"catalog {catalog} is read-only, so nothing in {database} can be changed; "
                f"write to the warehouse's own tables, as {LOCAL_CATALOG}.database.table",
                position,
            )
