"""Turns the entries of manifests into the files that a task reads, each with its deletes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pyiceberg.manifest import DataFile as ListedFile
from pyiceberg.manifest import DataFileContent, FileFormat
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import NestedField

from warre.core.errors import StorageError, Unsupported
from warre.storage.formats.registry import AVRO, ORC, PARQUET
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.lake.deletion_vectors import DeletionVector
from warre.storage.lake.iceberg.deletes import DeletedPositions, DeleteIndex
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.manifests import Entries, vector_range
from warre.storage.lake.iceberg.schemas import column_of, has_same_values
from warre.storage.lake.iceberg.versions import version_of
from warre.storage.lake.splits import DeletedKeys, DeletedRows, LakeFile, listed_file

_FORMATS = {FileFormat.PARQUET: PARQUET, FileFormat.ORC: ORC, FileFormat.AVRO: AVRO}


class ScanFiles:
    """`columns` are all that the table has ever had, since a dropped one may still delete rows."""

    def __init__(self, located: TablePaths, columns: Mapping[int, NestedField]) -> None:
        self._located, self._columns = located, columns
        self._specs = version_of(located.table).metadata.specs()
        self._found: dict[str, DataFile] = {}
        self._delete_files: dict[str, LakeFile] = {}

    def of(self, entries: Entries, index: DeleteIndex) -> list[LakeFile]:
        pairs = [(entry.data_file, index.applying_to(entry)) for entry in entries]
        listed = list(
            {f.file_path: f for data, deletes in pairs for f in (data, *deletes)}.values()
        )
        found = filesystem.for_each(self._find, listed, lambda f: self._located(f.file_path))
        self._found = {file.file_path: each for file, each in zip(listed, found, strict=True)}
        return [
            LakeFile(
                self._found[data.file_path],
                _FORMATS[data.file_format],
                self._constants(data),
                self._deleted_rows(data, deletes),
                self._deleted_keys(deletes),
            )
            for data, deletes in pairs
        ]

    def _find(self, listed: ListedFile) -> DataFile:
        path = self._located(listed.file_path)
        if listed.key_metadata:
            raise Unsupported(
                f"{path} is encrypted, and encrypted Iceberg tables are not supported"
            )
        file = listed_file(path, self._located.table)
        has_footer = file.size and listed.file_format != FileFormat.AVRO  # which shows a cut
        if file.size < listed.file_size_in_bytes and not has_footer:
            raise StorageError(f"{path} is damaged: it is shorter than its table's metadata says")
        return file

    def _constants(self, data: ListedFile) -> dict[int, Any]:
        """The files of a table that was once Hive's lack its partition columns."""
        return {
            field.source_id: data.partition[place]
            for place, field in enumerate(self._specs[data.spec_id].fields)
            if isinstance(field.transform, IdentityTransform)
            and field.source_id in self._columns
            and has_same_values(self._columns[field.source_id].field_type)
        }

    def _deleted_rows(self, data: ListedFile, deletes: Sequence[ListedFile]) -> DeletedRows | None:
        own = [file for file in deletes if file.content == DataFileContent.POSITION_DELETES]
        if not own:
            return None
        if own[0].file_format != FileFormat.PUFFIN:
            return DeletedPositions(data.file_path, tuple(map(self._delete_file, own)))
        if own[1:]:
            raise StorageError(f"the metadata gives {data.file_path} more than one deletion vector")
        return DeletionVector(self._found[own[0].file_path], *vector_range(own[0]))

    def _deleted_keys(self, deletes: Sequence[ListedFile]) -> tuple[DeletedKeys, ...]:
        by_key: dict[tuple[int, ...], list[LakeFile]] = defaultdict(list)
        for file in deletes:
            if file.content == DataFileContent.EQUALITY_DELETES:
                if not file.equality_ids or not set(file.equality_ids) <= self._columns.keys():
                    raise Unsupported(f"{file.file_path} deletes rows by a field inside a struct")
                by_key[tuple(file.equality_ids)].append(self._delete_file(file))
        return tuple(
            DeletedKeys(tuple(column_of(self._columns[number]) for number in key), tuple(files))
            for key, files in by_key.items()
        )

    def _delete_file(self, listed: ListedFile) -> LakeFile:
        """One object for each, so that data files with the same deletes share a scan."""
        file = LakeFile(self._found[listed.file_path], _FORMATS[listed.file_format])
        return self._delete_files.setdefault(listed.file_path, file)
