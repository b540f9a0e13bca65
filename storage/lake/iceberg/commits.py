"""Makes one change to an Iceberg table current, in its folder or through its catalog."""

from __future__ import annotations

import io
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from pyiceberg.exceptions import ValidationError
from pyiceberg.io import InputFile, OutputFile
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import MAIN_BRANCH
from pyiceberg.table.update import (
    AssertCurrentSchemaId,
    AssertDefaultSpecId,
    AssertRefSnapshotId,
    AssertTableUUID,
    TableUpdate,
    update_table_metadata,
)

from warre.catalog.model import Table
from warre.core.errors import Conflict, SemanticError, StaleRead, StorageError, Unsupported
from warre.storage.fs import filesystem, whole_files
from warre.storage.fs.disk import os_errors
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.iceberg.files import BytesInput
from warre.storage.lake.iceberg.folder import HINT, MetadataFile, successor_of
from warre.storage.lake.iceberg.locations import canonical
from warre.storage.lake.iceberg.opening import open_current, pinned_file
from warre.storage.lake.iceberg.versions import version_of

Updates = Callable[[Table], Sequence[TableUpdate]]
"""Gives the change for the table as it is now, or raises StaleRead if it no longer fits."""

_ATTEMPTS = 20
_PAUSE_SECONDS = 0.02
_NEWEST_WRITTEN = 2


def require_writable(table: Table, access: LakeAccess) -> None:
    version = version_of(table)
    metadata = version.metadata
    if metadata.format_version > _NEWEST_WRITTEN:
        raise Unsupported(
            f"{table.name} has version {metadata.format_version} of the Iceberg format, "
            "which Warre only reads"
        )
    if "encryption.key-id" in metadata.properties:
        raise Unsupported(f"{table.name} is an encrypted Iceberg table, which cannot be written")
    home = access.allowed(canonical(metadata.location), table)
    if version.catalog:
        return
    whole_files.require_atomic_creation(table.location)
    if pinned := pinned_file(table):
        raise SemanticError(f"{table.name} is fixed at {pinned}, so it can only be read")
    if filesystem.real_path(home) != filesystem.real_path(table.location):
        raise Unsupported(
            f"{table.name} has its metadata in {table.location} but its files in {home}, so it "
            "can only be read; CREATE TABLE ... STORED BY ICEBERG AS SELECT copies it"
        )
    if (file := MetadataFile.at(version.path)) and file.is_from_other_catalog:
        access.warn(
            f"another catalog last wrote {table.name}, and will not see this change until the "
            "table is registered in it again; to share a table, ATTACH a REST catalog"
        )


class Commit:
    """One statement's change to one table. `written` are the files that only it refers to."""

    def __init__(self, table: Table, access: LakeAccess) -> None:
        self.table, self.access = table, access
        self.written: list[str] = []
        self.may_have_happened = False

    def run(self, updates_for: Updates) -> None:
        """If another writer comes first, the change is worked out again on top of theirs."""
        for attempt in range(_ATTEMPTS):
            current, kept = self._current(), len(self.written)
            if not (updates := updates_for(current)) or self._swap(current, updates):
                return
            self.discard(kept)
            time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))
        raise StaleRead(f"other writers keep changing {self.table.name}", self.table.id)

    def create(self, metadata: TableMetadata, updates: Sequence[TableUpdate]) -> None:
        """The first metadata file of a new table."""
        if not self._publish(update_table_metadata(metadata, tuple(updates)), None):
            raise Conflict(f"another Iceberg table was made in {self.table.location} just now")

    def output(self, recorded: str) -> OutputFile:
        path = self.access.allowed(canonical(recorded), self.table)
        self.written.append(path)
        return _Output(recorded, path)

    def discard(self, kept: int = 0) -> None:
        """Delete the files that were written, but for the first few, if nothing refers to them."""
        if not self.may_have_happened:
            with suppress(OSError, StorageError):
                filesystem.for_each(whole_files.delete, self.written[kept:])
            del self.written[kept:]

    def _current(self) -> Table:
        current = open_current(self.table, self.access)
        if len({version_of(each).metadata.table_uuid for each in (current, self.table)}) > 1:
            raise Conflict(f"{self.table.name} was replaced by another table while this ran")
        return current

    def _swap(self, current: Table, updates: Sequence[TableUpdate]) -> bool:
        version = version_of(current)
        metadata = version.metadata
        if version.catalog is None:
            try:
                changed = update_table_metadata(metadata, tuple(updates), False, version.path)
            except (ValueError, ValidationError) as error:
                raise SemanticError(f"cannot change {current.name}: {error}") from None
            return self._publish(changed, version.path)
        requirements = (
            AssertTableUUID(uuid=metadata.table_uuid),
            AssertRefSnapshotId(ref=MAIN_BRANCH, snapshot_id=metadata.current_snapshot_id),
            AssertCurrentSchemaId(current_schema_id=metadata.current_schema_id),
            AssertDefaultSpecId(default_spec_id=metadata.default_spec_id),
        )
        self.may_have_happened = True
        try:
            version.catalog.commit(requirements, updates)
        except StaleRead:
            self.may_have_happened = False
        return self.may_have_happened

    def _publish(self, metadata: TableMetadata, previous: str | None) -> bool:
        """Creating the next metadata file is the commit point."""
        location = self.table.location
        path, hint = successor_of(previous, location)
        data = metadata.model_dump_json().encode()
        self.access.allowed(path, self.table)
        with os_errors(f"commit to {self.table.name}"):
            self.may_have_happened = True
            self.may_have_happened = whole_files.create(path, data)
        if self.may_have_happened:
            with suppress(OSError, StorageError):  # readers look beyond it
                whole_files.replace(f"{location}/metadata/{HINT}", hint.encode())
        return self.may_have_happened


class _Output(OutputFile):
    """Gathers what pyiceberg writes, and saves it whole when the stream is closed."""

    def __init__(self, recorded: str, path: str) -> None:
        super().__init__(recorded)
        self._path, self._data = path, b""

    def __len__(self) -> int:
        return len(self._data)

    def exists(self) -> bool:
        return bool(self._data)

    def to_input_file(self) -> InputFile:
        return BytesInput(self.location, self._data)

    def create(self, overwrite: bool = False) -> _Buffer:
        return _Buffer(self._save)

    def _save(self, data: bytes) -> None:
        self._data = data
        with os_errors(f"write {self._path}"):
            whole_files.replace(self._path, data)


class _Buffer(io.BytesIO):
    def __init__(self, save: Callable[[bytes], None]) -> None:
        super().__init__()
        self._save = save

    def close(self) -> None:
        data = self.getvalue()
        super().close()
        self._save(data)

    def __del__(self) -> None:
        """One that was never closed is unfinished, and is not saved."""
