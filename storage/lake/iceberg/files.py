"""Reads a table's metadata files through Warre's filesystems, and hands pyiceberg their bytes."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from dataclasses import dataclass
from functools import lru_cache

from pyiceberg.exceptions import ValidationError
from pyiceberg.io import InputFile
from pyiceberg.table.metadata import TableMetadata, TableMetadataUtil
from xxhash import xxh3_128_hexdigest

from warre.catalog.model import Table
from warre.core.errors import StorageError, Unsupported
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.iceberg.locations import present_path
from warre.storage.lake.iceberg.versions import version_of
from warre.storage.lake.metadata import read_whole

_NEWEST_FORMAT = 3


@dataclass(frozen=True)
class TablePaths:
    """Where the files are that an opened table's metadata names."""

    table: Table
    access: LakeAccess

    def __call__(self, recorded: str) -> str:
        path = present_path(recorded, version_of(self.table).metadata)
        return self.access.allowed(path, self.table)


def load_metadata(path: str) -> tuple[TableMetadata, str]:
    """The contents of a metadata file, and a digest of them."""
    data = read_whole(path)
    return _parsed(path, data), xxh3_128_hexdigest(data)


@lru_cache(maxsize=32)
def _parsed(path: str, data: bytes) -> TableMetadata:
    try:
        document = json.loads(gzip.decompress(data) if ".gz" in path[-17:] else data)
        format_version = int(document["format-version"])
    except (ValueError, LookupError, TypeError, OSError, EOFError, zlib.error, RecursionError):
        raise StorageError(
            f"{path} is damaged, or is not the metadata of an Iceberg table"
        ) from None
    if format_version > _NEWEST_FORMAT:
        raise Unsupported(f"{path} has version {format_version} of the Iceberg format")
    if document.get("encryption-keys"):
        raise Unsupported(f"{path} is the metadata of an encrypted Iceberg table")
    try:
        return TableMetadataUtil.parse_raw(json.dumps(document))
    except (ValidationError, ValueError, LookupError, TypeError) as error:
        reason = " ".join(str(error).partition(" [type=")[0].split())
        raise Unsupported(f"{path} has Iceberg metadata that cannot be read: {reason}") from None


class BytesInput(InputFile):
    def __init__(self, location: str, data: bytes) -> None:
        super().__init__(location)
        self._data = data

    def __len__(self) -> int:
        return len(self._data)

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> io.BytesIO:
        return io.BytesIO(self._data)
