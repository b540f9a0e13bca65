"""Writes the manifests of a snapshot that adds some data files and removes others."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from pyiceberg.io import OutputFile
from pyiceberg.manifest import (
    DataFile,
    ManifestContent,
    ManifestEntry,
    ManifestFile,
    ManifestWriter,
    ManifestWriterV2,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import MAIN_BRANCH, SnapshotRefType
from pyiceberg.table.snapshots import (
    Operation,
    Snapshot,
    Summary,
    UpdateMetrics,
    update_snapshot_summaries,
)
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate, TableUpdate

from warre.storage.lake.iceberg.commits import Commit
from warre.storage.lake.iceberg.deletes import DeleteIndex
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.manifests import entries_by_manifest, live_entries, manifests_of
from warre.storage.lake.iceberg.orphans import marked_uuid, name_mark
from warre.storage.lake.iceberg.partitioning import schema_for

_MANIFESTS_WORTH_MERGING = 100
_SMALL_MANIFEST = 64 << 10


class NewSnapshot:
    """The child of the current snapshot in this metadata."""

    def __init__(self, commit: Commit, metadata: TableMetadata, located: TablePaths) -> None:
        self._commit, self._metadata, self._located = commit, metadata, located
        self._parent = metadata.current_snapshot()
        self._id = metadata.new_snapshot_id()
        self._counts = UpdateMetrics()

    def updates(
        self, added: Sequence[DataFile], removed: Collection[str], operation: Operation
    ) -> list[TableUpdate]:
        """`removed` are paths as the manifests have them."""
        metadata, parent = self._metadata, self._parent
        manifests = [*self._with_added(added), *self._without(removed)]
        number = metadata.next_sequence_number()
        parent_id = parent.snapshot_id if parent else None
        output = self._output(f"snap-{self._id}-1-{self._uuid()}")
        with write_manifest_list(
            metadata.format_version, output, self._id, parent_id, number, "deflate"
        ) as writer:
            writer.add_manifests(manifests)
        # pyiceberg adds up the totals for every operation but that of a compaction.
        counts = Summary(Operation.OVERWRITE, **self._counts.to_dict())
        totals = update_snapshot_summaries(counts, parent.summary if parent else None)
        snapshot = Snapshot(
            snapshot_id=self._id,
            parent_snapshot_id=parent_id,
            sequence_number=number,
            timestamp_ms=max(time.time_ns() // 10**6, metadata.last_updated_ms + 1),
            manifest_list=output.location,
            summary=Summary(operation, **totals.additional_properties, **{"engine-name": "warre"}),
            schema_id=metadata.current_schema_id,
        )
        return [AddSnapshotUpdate(snapshot=snapshot), main_branch_at(self._id, metadata)]

    def _with_added(self, added: Sequence[DataFile]) -> list[ManifestFile]:
        if not added:
            return []
        with self._writer(added[0].spec_id, ManifestContent.DATA) as writer:
            for file in added:
                writer.add(ManifestEntry.from_args(data_file=file))
                self._counts.add_file(file)
        return [writer.to_manifest_file()]

    def _without(self, removed: Collection[str]) -> list[ManifestFile]:
        """The parent's manifests. Those that lose a file are written again, as are many small."""
        manifests = [
            each
            for each in manifests_of(self._parent, self._located)
            if each.has_added_files() or each.has_existing_files()
        ]
        small = {each for each in manifests if each.manifest_length < _SMALL_MANIFEST}
        merged = small if len(small) >= _MANIFESTS_WORTH_MERGING else set()
        read = manifests if removed else [each for each in manifests if each in merged]
        gone = {*removed, *self._idle_deletes(removed)} if removed else set()
        groups: dict[tuple[int, ManifestContent, str], list[ManifestEntry]] = defaultdict(list)
        rewritten = set()
        for manifest, entries in zip(read, entries_by_manifest(read, self._located), strict=True):
            if manifest in merged or any(entry.data_file.file_path in gone for entry in entries):
                alone = "" if manifest in small else manifest.manifest_path
                groups[manifest.partition_spec_id, manifest.content, alone] += entries
                rewritten.add(manifest)
        kept = [each for each in manifests if each not in rewritten]
        return [
            *(self._rewritten(*key[:2], groups[key], gone) for key in groups if groups[key]),
            *kept,
        ]

    def _rewritten(
        self, spec_id: int, content: ManifestContent, entries: list[ManifestEntry], gone: set[str]
    ) -> ManifestFile:
        with self._writer(spec_id, content) as writer:
            for entry in entries:
                if entry.data_file.file_path in gone:
                    writer.delete(entry)
                    self._counts.remove_file(entry.data_file)
                else:
                    writer.existing(entry)
        return writer.to_manifest_file()

    def _idle_deletes(self, removed: Collection[str]) -> set[str]:
        """The delete files that apply to none of the data files that stay."""
        data, deletes = (
            live_entries(manifests_of(self._parent, self._located, content), self._located)
            for content in ManifestContent
        )
        index = DeleteIndex(deletes, self._metadata)
        staying = (entry for entry in data if entry.data_file.file_path not in removed)
        needed = {file.file_path for entry in staying for file in index.applying_to(entry)}
        return {entry.data_file.file_path for entry in deletes} - needed

    def _writer(self, spec_id: int, content: ManifestContent) -> ManifestWriter:
        spec = self._metadata.specs()[spec_id]
        parts = spec, schema_for(spec, self._metadata), self._output(f"{self._uuid()}-m0"), self._id
        if content == ManifestContent.DELETES:
            return _DeleteManifestWriter(*parts, "deflate")
        return write_manifest(self._metadata.format_version, *parts, "deflate")

    def _uuid(self) -> str:
        return marked_uuid(name_mark(self._metadata))

    def _output(self, name: str) -> OutputFile:
        """Names follow Java's, since some stores take no others."""
        home = self._metadata.location.rstrip("/")
        return self._commit.output(f"{home}/metadata/{name}.avro")


def main_branch_at(snapshot_id: int, metadata: TableMetadata) -> TableUpdate:
    """The branch keeps its rules for expiry."""
    rules = metadata.refs.get(MAIN_BRANCH)
    return SetSnapshotRefUpdate(
        ref_name=MAIN_BRANCH,
        type=SnapshotRefType.BRANCH,
        snapshot_id=snapshot_id,
        max_snapshot_age_ms=rules.max_snapshot_age_ms if rules else None,
        min_snapshots_to_keep=rules.min_snapshots_to_keep if rules else None,
    )


class _DeleteManifestWriter(ManifestWriterV2):
    def content(self) -> ManifestContent:
        return ManifestContent.DELETES

    @property
    def _meta(self) -> dict[str, str]:
        return {**super()._meta, "content": "deletes"}
