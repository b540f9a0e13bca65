"""The format of cache files: records that each have a length and a checksum, then an empty one."""

from __future__ import annotations

import os
import struct
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from xxhash import xxh3_64_intdigest

from warre.storage.cache.space import CacheSpace, Draft, mark_used

_HEADER = struct.Struct("<QQ")


class Miss(Exception):
    """A file of the cache is missing or damaged."""


def as_record(data: bytes) -> bytes:
    return _HEADER.pack(len(data), xxh3_64_intdigest(data)) + data


END = as_record(b"")


def read_records(path: Path) -> Generator[bytes]:
    """Each record in turn. The file is reopened for each, since a wide table has many files."""
    mark_used(path)
    offset = 0
    while data := _record_at(path, offset):
        yield data
        offset += _HEADER.size + len(data)


def read_note(path: Path) -> bytes | None:
    """The only record of a small file, or None if it is missing or damaged."""
    try:
        with closing(read_records(path)) as records:
            return next(records, None)
    except Miss:
        return None


def write_note(space: CacheSpace, path: Path, data: bytes) -> None:
    if read_note(path) == data:
        return
    draft = Draft(space, path)
    draft.append(as_record(data) + END)
    draft.publish()


def record_of_size(descriptor: int, offset: int, size: int) -> bytes:
    """Read a record of known size from an open file, in one system call."""
    record = os.pread(descriptor, _HEADER.size + size, offset)
    data = record[_HEADER.size :]
    if len(data) != size or record != as_record(data):
        raise Miss
    return data


def _record_at(path: Path, offset: int) -> bytes:
    try:
        with path.open("rb", buffering=0) as stream:
            stream.seek(offset)
            size, checksum = _HEADER.unpack(stream.read(_HEADER.size))
            data = stream.read(min(size, os.fstat(stream.fileno()).st_size))
    except (OSError, struct.error):
        raise Miss from None
    if xxh3_64_intdigest(data) != checksum:
        raise Miss
    return data
