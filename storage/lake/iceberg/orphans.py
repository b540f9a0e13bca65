"""Finds the files that nothing refers to: a killed writer's, and old metadata files.

Any program may keep files in a table's folder, so Warre marks the names of those that it writes.
"""

from __future__ import annotations

import time
import uuid
from datetime import timedelta

from pyiceberg.table.metadata import TableMetadata

from warre.storage.fs import filesystem, whole_files
from warre.storage.fs.disk import os_errors
from warre.storage.lake.iceberg.folder import MetadataFile
from warre.storage.lake.iceberg.locations import canonical
from warre.storage.lake.iceberg.versions import IcebergVersion

USUAL_AGE = timedelta(days=3)
LEAST_AGE = timedelta(days=1)  # a younger file may be that of a writer that is still at work


def name_mark(metadata: TableMetadata) -> str:
    return uuid.uuid5(metadata.table_uuid, "warre").hex[-12:]


def marked_uuid(mark: str) -> str:
    return str(uuid.uuid4())[: -len(mark)] + mark


def possible_orphans(version: IcebergVersion, age: timedelta) -> set[str]:
    """Files of at least this age, which are orphans unless a snapshot needs them."""
    metadata, mark = version.metadata, name_mark(version.metadata)
    home, limit = canonical(metadata.location), time.time_ns() - age.total_seconds() * 10**9
    tops = [filesystem.real_path(f"{home}/{name}") for name in ("data", "metadata")]
    with os_errors(f"list {home}"):
        found = [
            each
            for top in filter(filesystem.exists, tops)
            for each in filesystem.filesystem_of(top).walk(top)
        ]
    old = (each.path for each in found if not each.is_folder and each.modified_ns < limit)
    first_kept = _first_in_log(version)
    return {
        path
        for path in old
        if mark in path.rpartition("/")[2]
        or whole_files.is_draft(path)
        or (path.rpartition("/")[0] == tops[1] and _is_before(path, first_kept))
    }


def _first_in_log(version: IcebergVersion) -> MetadataFile | None:
    """None if a catalog writes the metadata files, which it is then for that to delete."""
    log = [each.metadata_file for each in version.metadata.metadata_log]
    return None if version.catalog else MetadataFile.at(log[0] if log else version.path)


def _is_before(path: str, first_kept: MetadataFile | None) -> bool:
    file = MetadataFile.at(path)
    if not (file and first_kept) or file.is_from_catalog != first_kept.is_from_catalog:
        return False
    return file.number < first_kept.number
