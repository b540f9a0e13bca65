"""Position deletes, deletion vectors and equality deletes, and the files to which they apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl
from pyiceberg.manifest import DataFile as ListedFile
from pyiceberg.manifest import DataFileContent, FileFormat, ManifestEntry
from pyiceberg.table.metadata import TableMetadata

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.types.data_types import BIGINT, STRING
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.registry import mapped_format
from warre.storage.formats.schema.mapped_columns import FieldMapping
from warre.storage.lake.iceberg.manifests import referenced_file
from warre.storage.lake.splits import LakeFile

_PATH = TableColumn(2147483546, "file_path", STRING)
_POSITION = TableColumn(2147483545, "pos", BIGINT)
_MAPPING = {c.id: FieldMapping(c.name, c.id, (c.name,)) for c in (_PATH, _POSITION)}
_EVERYWHERE = None


class DeleteIndex:
    """The live delete files of a snapshot."""

    def __init__(self, deletes: Iterable[ManifestEntry], metadata: TableMetadata) -> None:
        self._by_scope: dict[Hashable, list[ManifestEntry]] = defaultdict(list)
        specs = metadata.specs()
        for entry in deletes:
            file, scope = entry.data_file, None
            if file.content != DataFileContent.EQUALITY_DELETES:
                scope = referenced_file(file) or _only_path(file) or partition_of(file)
            elif not specs[file.spec_id].is_unpartitioned():
                scope = partition_of(file)
            self._by_scope[scope].append(entry)

    def applying_to(self, data: ManifestEntry) -> list[ListedFile]:
        """A deletion vector includes the file's earlier position deletes, so it replaces them."""
        found = list(self._not_older_than(data)) if self._by_scope else []
        if any(file.file_format == FileFormat.PUFFIN for file in found):
            return [
                file
                for file in found
                if file.file_format == FileFormat.PUFFIN
                or file.content == DataFileContent.EQUALITY_DELETES
            ]
        return found

    def _not_older_than(self, data: ManifestEntry) -> Iterator[ListedFile]:
        """Keys that are deleted in a commit spare the rows which that commit adds."""
        file = data.data_file
        for scope in (file.file_path, partition_of(file), _EVERYWHERE):
            for entry in self._by_scope.get(scope, ()):
                by_key = entry.data_file.content == DataFileContent.EQUALITY_DELETES
                is_later = (entry.sequence_number or 0) >= (data.sequence_number or 0) + by_key
                if is_later and _may_name(entry.data_file, file.file_path):
                    yield entry.data_file


def partition_of(file: ListedFile) -> Hashable:
    """NaN is one partition, though it does not equal itself."""
    values = (file.partition[at] for at in range(len(file.partition)))
    return file.spec_id, tuple("NaN" if value != value else value for value in values)


def _path_bounds(delete: ListedFile) -> tuple[bytes | None, bytes | None]:
    return (delete.lower_bounds or {}).get(_PATH.id), (delete.upper_bounds or {}).get(_PATH.id)


def _may_name(delete: ListedFile, path: str) -> bool:
    lower, upper = _path_bounds(delete)
    return not (lower and upper) or lower <= path.encode() <= upper


def _only_path(delete: ListedFile) -> str | None:
    lower, upper = _path_bounds(delete)
    return lower.decode() if lower and lower == upper else None


@dataclass(frozen=True)
class DeletedPositions:
    """The rows of the data file that is `recorded` under this path in these position deletes."""

    recorded: str
    files: tuple[LakeFile, ...]

    def positions(self, context: TaskContext) -> pl.Series:
        columns = {column.name: column for column in (_PATH, _POSITION)}
        frames = [
            mapped_format(each.format, _MAPPING, {}).read(
                Reading("", [Piece(each.file, each.file.size)], columns, pl.DataFrame(), context)
            )
            for each in self.files
        ]
        rows = pl.concat(frames).filter(pl.col(_PATH.name) == self.recorded)
        return rows.select(_POSITION.name).collect().to_series()
