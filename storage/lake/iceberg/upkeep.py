"""What a compaction rewrites, and what the expiry of snapshots removes."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime
from itertools import islice

from pyiceberg.manifest import ManifestEntry
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from warre.core.errors import SemanticError
from warre.storage.lake.iceberg.deletes import partition_of
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.locations import canonical, present_path
from warre.storage.lake.iceberg.manifests import live_entries, manifests_of
from warre.storage.lake.iceberg.snapshot import IcebergSnapshot

_TARGET_SIZE = ("write.target-file-size-bytes", 512 << 20)
_SMALL_SHARE = 4  # a file of less than a quarter of the target size is small


def compaction_groups(snapshot: IcebergSnapshot) -> list[IcebergSnapshot]:
    """The files that are worth writing again, in groups of at most the target size.

    Those are small files with another in their partition, files with deletes, files that were
    partitioned in an earlier way, and those that are recorded under an earlier location.
    """
    metadata = snapshot.version.metadata
    target = _number(metadata, *_TARGET_SIZE)
    by_partition: dict[Hashable, list[ManifestEntry]] = defaultdict(list)
    outdated = set()
    for entry in sorted(snapshot.entries, key=lambda entry: entry.sequence_number or 0):
        file = entry.data_file
        was_moved = present_path(file.file_path, metadata) != canonical(file.file_path)
        is_old = was_moved or file.spec_id != metadata.default_spec_id
        if is_old or snapshot.deletes.applying_to(entry):
            outdated.add(file.file_path)
        if file.file_path in outdated or file.file_size_in_bytes < target // _SMALL_SHARE:
            by_partition[partition_of(file)].append(entry)
    chosen = (e for e in by_partition.values() if e[1:] or e[0].data_file.file_path in outdated)
    groups = _packed((entry for entries in chosen for entry in entries), target)
    return [snapshot.of_entries(group) for group in groups]


def _packed(entries: Iterable[ManifestEntry], size: int) -> Iterator[list[ManifestEntry]]:
    group: list[ManifestEntry] = []
    held = 0
    for entry in entries:
        if group and held + entry.data_file.file_size_in_bytes > size:
            yield group
            group, held = [], 0
        group.append(entry)
        held += entry.data_file.file_size_in_bytes
    if group:
        yield group


def expired_snapshots(
    metadata: TableMetadata, older_than: datetime | None, keep_last: int | None
) -> list[Snapshot]:
    """With neither limit, the table's properties say. What a branch or a tag points at stays."""
    now = time.time_ns() // 10**6
    if older_than:
        limit = older_than.timestamp() * 1000
    else:
        limit = float("inf") if keep_last else now - _greatest_age_ms(metadata)
    kept = {metadata.current_snapshot_id, *(ref.snapshot_id for ref in metadata.refs.values())}
    for ref in metadata.refs.values():
        if ref.snapshot_ref_type == SnapshotRefType.BRANCH:
            line = list(ancestors_of(metadata.snapshot_by_id(ref.snapshot_id), metadata))
            fewest = ref.min_snapshots_to_keep or keep_last or _fewest_kept(metadata)
            kept |= {each.snapshot_id for each in islice(line, fewest)}
            if age := ref.max_snapshot_age_ms:
                kept |= {each.snapshot_id for each in line if each.timestamp_ms >= now - age}
    return [s for s in metadata.snapshots if s.timestamp_ms < limit and s.snapshot_id not in kept]


def files_of(snapshots: Iterable[Snapshot], located: TablePaths) -> set[str]:
    """Every file that these snapshots need."""
    snapshots = list(snapshots)
    manifests = list({each for one in snapshots for each in manifests_of(one, located)})
    recorded = {snapshot.manifest_list for snapshot in snapshots}
    recorded |= {manifest.manifest_path for manifest in manifests}
    recorded |= {entry.data_file.file_path for entry in live_entries(manifests, located)}
    return set(map(located, recorded))


def _greatest_age_ms(metadata: TableMetadata) -> int:
    """Athena has its own names for the two limits."""
    seconds = _number(metadata, "vacuum_max_snapshot_age_seconds", 5 * 86_400)
    return _number(metadata, "history.expire.max-snapshot-age-ms", seconds * 1000)


def _fewest_kept(metadata: TableMetadata) -> int:
    athenas = _number(metadata, "vacuum_min_snapshots_to_keep", 1)
    return _number(metadata, "history.expire.min-snapshots-to-keep", athenas)


def _number(metadata: TableMetadata, key: str, default: int) -> int:
    text = metadata.properties.get(key, str(default))
    if not text.isdecimal():
        raise SemanticError(f"the table property {key} must be a whole number, not {text!r}")
    return int(text)
