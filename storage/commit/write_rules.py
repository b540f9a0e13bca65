"""Where a table may be, and which tables may be changed."""

from __future__ import annotations

import os

from warre.catalog.model import LocationKind, Table
from warre.core.errors import SemanticError, StorageError
from warre.storage.fs.filesystem import filesystem_of, is_local, normal_path, real_path
from warre.storage.fs.paths import STATE_FOLDER, is_in_private_folder, is_within
from warre.storage.tables.projection import is_projected

_MAX_NAME_BYTES = 255


def check_location(location: str, warehouse: str, owned: bool) -> None:
    """Refuse a location that is not allowed. `owned` means that a DROP would remove its files."""
    if not is_local(location):
        if is_in_private_folder(real := normal_path(location)):
            raise SemanticError(f"{location} is in a folder that Warre keeps for itself")
    elif not os.path.isabs(location) or "\0" in location:
        raise SemanticError(f"the location {location!r} is not an absolute path")
    elif owned and not is_local(warehouse):
        raise SemanticError(
            f"the warehouse {warehouse} is in a bucket, and other machines would not find a "
            f"managed table at {location}; give it a URL, or make it EXTERNAL"
        )
    else:
        real = real_path(location)
    if is_within(real, os.path.join(warehouse, STATE_FOLDER)):
        raise SemanticError(f"{location} is in the folder that Warre keeps for itself")
    if owned and is_within(warehouse, real):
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


def has_registry(table: Table) -> bool:
    """Whether the catalog lists its partitions. Else they are what a glob or projection finds."""
    return table.location_kind is LocationKind.FOLDER and not is_projected(table)


def require_registry(table: Table) -> None:
    require_folder(table)
    if is_projected(table):
        raise SemanticError(
            f"the partitions of table {table.name} follow its projection; change that instead"
        )


def check_writable(folder: str, only_deletes: bool = False) -> None:
    check_length(folder)
    filesystem_of(folder).check_writable(folder, only_deletes)


def check_length(path: str) -> None:
    encoded, most = os.fsencode(path), filesystem_of(path).max_path_bytes
    if len(encoded) > most or max(map(len, encoded.split(b"/"))) > _MAX_NAME_BYTES:
        raise StorageError(
            f"cannot write to {path[:400]!r}: a name in a path, such as a partition's key=value, "
            f"may have {_MAX_NAME_BYTES} bytes, and the whole path {most}"
        )
