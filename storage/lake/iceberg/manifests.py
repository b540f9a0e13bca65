"""Reads manifest lists and manifests. They never change, so each is parsed once."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain

from cachetools import LRUCache, cached
from pyiceberg.avro.file import AvroFile
from pyiceberg.manifest import (
    MANIFEST_ENTRY_SCHEMAS,
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    read_manifest_list,
)
from pyiceberg.table.snapshots import Snapshot

from warre.core.errors import StorageError, Unsupported, WarreError
from warre.storage.fs import filesystem
from warre.storage.lake.iceberg.files import BytesInput, TablePaths
from warre.storage.lake.iceberg.versions import version_of
from warre.storage.lake.metadata import read_whole

Entries = Sequence[ManifestEntry]

_MARK_SIZE = 16
_ENTRIES_KEPT = 50_000
_ENTRY_SCHEMA = MANIFEST_ENTRY_SCHEMAS[3]  # by itself pyiceberg leaves out where a vector lies
_FILE_FIELDS = [field.name for field in _ENTRY_SCHEMA.find_type("data_file").fields]  # type: ignore[attr-defined]


def manifests_of(
    snapshot: Snapshot | None, paths: TablePaths, content: ManifestContent | None = None
) -> list[ManifestFile]:
    if snapshot is None:
        return []
    has_files = snapshot.summary and snapshot.summary["total-data-files"] not in (None, "0")
    every = _manifest_list(paths(snapshot.manifest_list), bool(has_files))
    specs = version_of(paths.table).metadata.specs() if every else {}
    if any(manifest.partition_spec_id not in specs for manifest in every):
        raise StorageError(f"the metadata of {paths.table.name} lacks a partition spec in use")
    return [manifest for manifest in every if content in (None, manifest.content)]


def live_entries(manifests: Sequence[ManifestFile], paths: TablePaths) -> list[ManifestEntry]:
    return list(chain.from_iterable(entries_by_manifest(manifests, paths)))


def entries_by_manifest(manifests: Sequence[ManifestFile], paths: TablePaths) -> list[Entries]:
    located = [(paths(manifest.manifest_path), manifest) for manifest in manifests]
    return filesystem.for_each(lambda pair: _entries(*pair), located, lambda pair: pair[0])


def referenced_file(delete: DataFile) -> str | None:
    """The one data file whose rows a delete file names, if it says so."""
    path: str | None = delete[_FILE_FIELDS.index("referenced_data_file")]
    return path


def vector_range(delete: DataFile) -> tuple[int, int]:
    """The offset and the size of a deletion vector in its file."""
    offset, size = map(_FILE_FIELDS.index, ("content_offset", "content_size_in_bytes"))
    return delete[offset], delete[size]


@lru_cache(maxsize=64)
def _manifest_list(path: str, has_files: bool) -> tuple[ManifestFile, ...]:
    data = read_whole(path)
    with _naming_damage(path):
        manifests = tuple(read_manifest_list(BytesInput(path, data)))
    # The mark that ends an Avro file's header also ends each of its blocks.
    is_whole = data.count(data[-_MARK_SIZE:]) > 1 if manifests else not has_files
    if not is_whole:
        raise StorageError(f"{path} is damaged: it has been cut short")
    return manifests


@cached(LRUCache(_ENTRIES_KEPT, lambda entries: len(entries) + 1), lock=threading.Lock())
def _entries(path: str, manifest: ManifestFile) -> Entries:
    if manifest.key_metadata:
        raise Unsupported(f"{path} is encrypted, and encrypted Iceberg tables are not supported")
    data = read_whole(path)
    with (
        _naming_damage(path),
        AvroFile[ManifestEntry](
            BytesInput(path, data),
            _ENTRY_SCHEMA,
            read_types={-1: ManifestEntry, 2: DataFile},
            read_enums={0: ManifestEntryStatus, 101: FileFormat, 134: DataFileContent},
        ) as reader,
    ):
        live = [entry for entry in reader if entry.status != ManifestEntryStatus.DELETED]
    # A file that was cut short between two blocks would just give fewer entries.
    if len(live) < (manifest.added_files_count or 0) + (manifest.existing_files_count or 0):
        raise StorageError(f"{path} is damaged: it lists fewer files than it should")
    for entry in live:
        _inherit(entry, manifest)
    return live


def _inherit(entry: ManifestEntry, manifest: ManifestFile) -> None:
    """A manifest is written before its commit has a number, so its entries leave that open."""
    entry.data_file.spec_id = manifest.partition_spec_id
    if entry.snapshot_id is None and manifest.added_snapshot_id is not None:
        entry.snapshot_id = manifest.added_snapshot_id
    if entry.sequence_number is None:
        entry.sequence_number = manifest.sequence_number
    if entry.file_sequence_number is None:
        entry.file_sequence_number = manifest.sequence_number


@contextmanager
def _naming_damage(path: str) -> Iterator[None]:
    try:
        yield
    except WarreError:
        raise
    except Exception as error:  # the decoder and its codecs raise a dozen kinds
        raise StorageError(f"{path} is damaged: {error}") from None
