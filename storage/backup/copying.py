"""Copies a listed file into a backup, unless the backup already holds it."""

from __future__ import annotations

import os

from warre.catalog.checksums import Checksum, FileRecord
from warre.storage.formats.checksums import checksum_of
from warre.storage.formats.opening import open_listed, read_at
from warre.storage.fs import disk
from warre.storage.fs.files import DataFile, changed, damaged

_CHUNK_SIZE = 4 << 20


def is_held(file: DataFile, path: str, record: FileRecord) -> bool:
    """Whether the earlier backup's copy at `path` is intact and still matches this file."""
    if file.checksum:
        is_same = file.checksum == record.checksum
    else:
        is_same = (file.size, file.modified_ns) == (record.checksum.size, record.modified_ns)
    if not (is_same and os.path.isfile(path)):
        return False
    status = os.stat(path)
    is_untouched = (status.st_size, status.st_mtime_ns) == (file.size, record.modified_ns)
    return is_untouched or checksum_of(path) == record.checksum


def copy_file(file: DataFile, path: str) -> Checksum:
    """Copy a file, and verify the copy, so that damage never passes into a backup."""
    with open_listed(file, may_grow=True, verifies=False) as stream, open(path, "xb") as copy:
        while left := file.size - copy.tell():
            if not copy.write(read_at(stream, min(left, _CHUNK_SIZE), copy.tell())):
                raise changed(file)
    checksum = checksum_of(path)
    if file.checksum not in (None, checksum):
        raise damaged(file, "its bytes do not match their checksum")
    # Warre recognizes its own files by mtime.
    os.utime(path, ns=(file.modified_ns, file.modified_ns))
    disk.sync(path)
    return checksum
