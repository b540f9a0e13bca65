"""Where a table may be, and which tables may be changed."""

from __future__ import annotations

import os

from warre.catalog.model import LocationKind, Table
from warre.core.errors import SemanticError, StorageError
from warre.storage.fs import disk
from warre.storage.fs.objects.moving import is_private
from warre.storage.fs.objects.urls import canonical_url, is_url
from warre.storage.tables.projection import is_projected

_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 4000
_MAX_URL_BYTES = 1024


def check_location(location: str, warehouse: str, owned: bool) -> None:
    """`owned` is for a folder whose files a DROP would take."""
    if is_url(location):
        if is_private(canonical_url(location)):
            raise SemanticError(f"{location} is in a folder that Warre keeps for itself")
        return
    if not os.path.isabs(location) or "\0" in location:
        raise SemanticError(f"the location {location!r} is not an absolute path")
    real = os.path.realpath(location)
    if disk.is_within(real, os.path.join(warehouse, disk.STATE_FOLDER)):
        raise SemanticError(f"{location} is in the folder that Warre keeps for itself")
    if owned and disk.is_within(warehouse, real):
        raise SemanticError(
            f"a managed table cannot be at {location}, which holds the whole warehouse; "
            "give it a folder of its own"
        )


def require_folder(table: Table) -> None:
    if table.location_kind is not LocationKind.FOLDER:
        raise SemanticError(
            f"table {table.name} is read-only, since its LOCATION is a "
            f"{table.location_kind.value} and not a folder"
        )


def require_registry(table: Table) -> None:
    require_folder(table)
    if is_projected(table):
        raise SemanticError(
            f"the partitions of table {table.name} follow its projection; change that instead"
        )


def check_writable(folder: str) -> None:
    check_length(folder)
    existing = disk.nearest_existing(folder)
    if not os.path.isdir(existing):
        raise StorageError(f"cannot write to {folder}: {existing} is not a folder")
    if not os.access(existing, os.R_OK | os.W_OK | os.X_OK):
        raise StorageError(f"cannot write to {folder}: no permission to change {existing}")


def check_length(path: str) -> None:
    encoded, most = os.fsencode(path), _MAX_URL_BYTES if is_url(path) else _MAX_PATH_BYTES
    if len(encoded) > most or max(map(len, encoded.split(b"/"))) > _MAX_NAME_BYTES:
        raise StorageError(
            f"cannot write to {path[:400]!r}: a name in a path, such as a partition's key=value, "
            f"may have {_MAX_NAME_BYTES} bytes, and the whole path {most}"
        )
