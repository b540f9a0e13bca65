"""Which files a statement that changes rows must write anew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from warre.core.errors import DataError, StorageError
from warre.storage.formats.base import PartlyReadFormat
from warre.storage.formats.registry import file_format
from warre.storage.tables.copies import copies_among
from warre.storage.tables.files import PartitionFiles, TableFiles


def files_to_rewrite(listed: TableFiles, uris: Collection[str]) -> TableFiles:
    """The files at `uris`, and all the others of their partitions where those are out of date.

    New files have the table's present format and columns, and a partition cannot mix two kinds.
    """
    table, chosen = listed.table, []
    for part in listed.partitions:
        # A copy that stayed behind would bring the old rows back.
        copies = copies_among(table, part.files)
        if named := tuple(file for file in part.files if copies.get(file, file).uri in uris):
            stored_as = part.partition.format, part.partition.columns
            is_current = stored_as == (table.format, table.columns)
            chosen.append(PartitionFiles(part.partition, named) if is_current else part)
    uses = Counter(file.path for part in listed.partitions for file in part.files)
    for file in (file for part in chosen for file in part.files):
        if uses[file.path] > 1:
            raise StorageError(
                f"cannot rewrite {file.path}: two partitions of {table.name} read it"
            )
    old = replace(listed, partitions=tuple(chosen))
    _refuse_loss(old)
    return old


def _refuse_loss(old: TableFiles) -> None:
    """Raise DataError if a file holds something that its rows do not carry."""
    in_folders = {column.name for column in old.table.partition_columns}
    for part in old.partitions:
        format = file_format(old.table, part.partition, old.settings)
        if not isinstance(format, PartlyReadFormat):
            continue
        for file in part.files:
            if file.size and (unread := format.unread(file, in_folders)):
                raise DataError(
                    f"cannot rewrite {file.path} without loss, since it holds {unread}; "
                    "INSERT OVERWRITE keeps only what the table reads"
                )
