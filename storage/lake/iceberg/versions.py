"""Which state of an Iceberg table a statement works on, and who says which one is current."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from warre.catalog.model import Table

if TYPE_CHECKING:
    from pyiceberg.table.metadata import TableMetadata
    from pyiceberg.table.update import TableRequirement, TableUpdate

METADATA_LOCATION = "metadata_location"
"""The table property that pins a table to one metadata file."""


class IcebergCatalog(Protocol):
    """Another program that keeps one table's current metadata. It is hashable and picklable."""

    def metadata_location(self) -> str | None:
        """None for a table that comes into being with its first commit."""

    def commit(
        self, requirements: Sequence[TableRequirement], updates: Sequence[TableUpdate]
    ) -> None:
        """Raise StaleRead if a requirement fails. After any other error the outcome is unknown."""


@dataclass(frozen=True)
class HeldBy:
    """The `version` of a table that a catalog has named, and that is not yet opened."""

    catalog: IcebergCatalog


@dataclass(frozen=True)
class IcebergVersion:
    """A metadata file, and the snapshot and schema in it that are read.

    `digest` is of the file's bytes, since a table that is made again reuses its files' names.
    """

    path: str
    digest: str
    snapshot_id: int | None
    schema_id: int
    metadata: TableMetadata = field(compare=False, repr=False)
    catalog: IcebergCatalog | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A task gets its table, but has no use for these."""
        return self.__dict__ | {"metadata": None, "catalog": None}


def version_of(table: Table) -> IcebergVersion:
    assert isinstance(table.version, IcebergVersion), "the table has been opened"
    return table.version
