"""What a table format must provide. `storage/table_formats.py` lists those that exist."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import Unsupported
from warre.core.settings import Settings
from warre.storage.fs.filesystem import real_path
from warre.storage.fs.paths import is_within
from warre.storage.interface.sink import TableSink
from warre.storage.interface.source import AsOf, Snapshot, SnapshotRequest

if TYPE_CHECKING:  # it loads at the first write, so that a query starts sooner
    from warre.storage.commit.transaction import Transaction


@dataclass(frozen=True)
class LakeAccess:
    """On whose behalf a table is used. A server's client has a `check_path`, which may refuse."""

    settings: Settings
    warn: Callable[[str], None]
    check_path: Callable[[str], None] | None = None

    def allowed(self, path: str, table: Table) -> str:
        """A path that the table's own metadata gave, which may lead anywhere."""
        if self.check_path and not is_within(real_path(path), real_path(table.location)):
            self.check_path(path)
        return path


class TableFormat(ABC):
    """The catalog holds only where such a table is. Its columns and files are read from there."""

    @abstractmethod
    def open(self, table: Table, access: LakeAccess, as_of: AsOf | None = None) -> Table:
        """The table with the columns and the `version` that it has now, or had then.

        Every statement that names it calls this. One that is opened already keeps its version.
        """

    @abstractmethod
    def snapshot(self, request: SnapshotRequest, access: LakeAccess) -> Snapshot:
        """The files of the version at which the request's table was opened."""

    def exists(self, table: Table) -> bool:
        """False if there is no table at its location yet, and this format's sink can make one."""
        return True

    def metadata_tables(
        self, table: Table, access: LakeAccess
    ) -> Mapping[str, Callable[[], pl.DataFrame]]:
        """What a query can read as `table$name`, such as the snapshots of an opened table."""
        return {}

    def sink(
        self,
        transaction: Transaction,
        table: Table,
        access: LakeAccess,
        static_values: PartitionValues = (),
        overwrite: bool = False,
    ) -> TableSink:
        """For a table that is opened, or else new. The commit of a new one makes its metadata."""
        raise Unsupported(f"{table.name} is in a table format that Warre only reads")
