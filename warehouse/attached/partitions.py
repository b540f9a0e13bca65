"""The partitions of a table in another catalog, and their files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from warre.attached.client import CatalogClient, ColumnRecord, PartitionRecord
from warre.attached.columns import table_columns
from warre.attached.places import Places
from warre.attached.tables import (
    check_definition,
    check_readable,
    check_readable_format,
    format_of,
    location_of,
)
from warre.catalog.model import Format, Partition, PartitionValues, Table, TableColumn
from warre.core.errors import SemanticError, Unsupported
from warre.storage.formats.registry import is_positional, is_textual
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.interface.partition_names import canonical_partition_value, partition_name
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.interface.scans import Condition
from warre.storage.tables.discovery import PartitionListing, list_projected
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.projection import is_projected, template_folders

_Layout = tuple[Format, tuple[TableColumn, ...]]


@dataclass
class PartitionFinder:
    """Serves one scan. Only what the catalog has registered is a partition, as in Hive itself."""

    client: CatalogClient
    table: Table
    warn: Callable[[str], None]
    places: Places
    wanted: PartitionFilter | None = None
    conditions: Sequence[Condition] = ()
    _seen: int = 0
    _layouts: dict[object, _Layout] = field(default_factory=dict)

    def partitions(self) -> list[Partition]:
        return sorted(self._listing().partitions, key=self._name)

    def _listing(self) -> PartitionListing:
        """Just the wanted partitions."""
        table = self.table
        if is_projected(table):
            for folder in template_folders(table) or [table.location]:
                self.places.check(folder)
            with os_errors(f"list the partitions of table {table.name}"):
                listing = list_projected(table)
            for message in listing.warnings():
                self.warn(message)
            kept = self._kept([partition.values for partition in listing.partitions])
            return replace(listing, unregistered=[listing.partitions[at] for at in kept])
        if not table.partition_columns:
            self._seen = 1
            whole = Partition((), table.location, table.format, table.columns)
            return PartitionListing(table, [whole])
        records = self.client.partitions(table, self.conditions, self._choose)
        partitions = sorted(map(self._partition, records), key=self._name)
        return PartitionListing(table, partitions)

    def files(self) -> TableFiles:
        check_readable(self.table)
        listing = self._listing()
        self._check(listing)

        def listed(partition: Partition) -> PartitionFiles:
            # A registered partition's folder is its own, even if another's lies inside it.
            folders = listing.folders(partition)
            files = (file for folder in folders for file in filesystem.list_files(folder))
            return PartitionFiles(partition, tuple(files))

        found = filesystem.for_each(listed, listing.partitions, attrgetter("location"))
        if gone := filesystem.missing([p.partition.location for p in found if not p.files]):
            others = f", as are {len(gone) - 1} more" if len(gone) > 1 else ""
            self.warn(f"the folder {gone[0]} of table {self.table.name} is missing{others}")
        return TableFiles(self.table, tuple(found), self._seen)

    def _check(self, listing: PartitionListing) -> None:
        folders = [at for partition in listing.partitions for at in listing.folders(partition)]
        self.places.check_folders(folders, self.table.location)
        checked = {id(self.table.format)}
        for partition in listing.partitions:
            if id(partition.format) not in checked:
                checked.add(id(partition.format))
                try:
                    check_definition(partition.format, {}, self.places.check)
                    check_readable_format(
                        partition.format, partition.columns, self.table.properties
                    )
                except (Unsupported, SemanticError) as error:
                    reason = f"in its partition {self._name(partition)}, {error.message}"
                    raise Unsupported(reason) from None

    def _choose(self, spelt: Sequence[Sequence[str]]) -> list[int]:
        return self._kept(list(map(self._values, spelt)))

    def _kept(self, values: Sequence[PartitionValues]) -> list[int]:
        self._seen = len(values)
        kept = set(self.wanted(values) if self.wanted and values else values)
        return [at for at, own in enumerate(values) if own in kept]

    def _values(self, texts: Sequence[str]) -> PartitionValues:
        columns = self.table.partition_columns
        if len(texts) != len(columns):
            raise Unsupported(f"its partition {list(texts)} does not have {len(columns)} values")
        return tuple(map(self._value, texts, columns))

    def _value(self, text: str, column: TableColumn) -> str | None:
        """As in Hive, a value that is not of the column's type is NULL."""
        try:
            return canonical_partition_value(text, column.type)
        except SemanticError as error:
            self.warn(f"in table {self.table.name}, {error.message}, and is read as NULL")
            return None

    def _partition(self, record: PartitionRecord) -> Partition:
        storage, values = record.storage, self._values(record.values)
        key = repr(storage.format), storage.columns
        if key not in self._layouts:
            self._layouts[key] = self._layout(format_of(storage), storage.columns)
        if self.table.view:
            return Partition(values, "", *self._layouts[key])
        if not storage.location:
            name = partition_name(self.table.partition_columns, values)
            raise Unsupported(f"the catalog gives no location for its partition {name}")
        return Partition(values, location_of(storage.location), *self._layouts[key])

    def _layout(self, format: Format, records: Sequence[ColumnRecord]) -> _Layout:
        """A partition that was registered with little more than a location is like its table."""
        own = self.table.format
        if not format.serde or (format.serde == own.serde and not format.properties):
            format = own
        if not (records and is_textual(format)):  # other files name their own columns
            return format, self.table.columns
        return format, tuple(self._in_table_ids(table_columns(records), is_positional(format)))

    def _in_table_ids(
        self, columns: Sequence[TableColumn], by_position: bool
    ) -> Iterator[TableColumn]:
        """Each column with the id of the table's column that it feeds, or else with an unused one.

        Where fields have names, the position counts only for a column that was renamed since.
        """
        current, names = self.table.columns, {column.name for column in columns}
        ids = {} if by_position else {column.name: column.id for column in current}
        unused = max(column.id for column in self.table.all_columns) + 1
        for at, column in enumerate(columns):
            is_placed = at < len(current) and (by_position or current[at].name not in names)
            yield replace(
                column, id=ids.get(column.name, current[at].id if is_placed else unused + at)
            )

    def _name(self, partition: Partition) -> str:
        return partition_name(self.table.partition_columns, partition.values)
