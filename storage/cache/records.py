"""The cache's files: a run of records, each with its length and checksum, and an empty last one."""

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
    """The file is open only while a record is read, since a table may have very many columns."""
    mark_used(path)
    offset = 0
    while data := _record_in(path, offset):
        yield data
        offset += _HEADER.size + len(data)


def read_note(path: Path) -> bytes | None:
    """A file of one record."""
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


def record_at(descriptor: int, offset: int, file_size: int) -> bytes:
    try:
        size, checksum = _HEADER.unpack(os.pread(descriptor, _HEADER.size, offset))
        data = os.pread(descriptor, min(size, file_size), offset + _HEADER.size)
    except (OSError, struct.error):
        raise Miss from None
    if xxh3_64_intdigest(data) != checksum:
        raise Miss
    return data


def _record_in(path: Path, offset: int) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        raise Miss from None
    try:
        return record_at(descriptor, offset, os.fstat(descriptor).st_size)
    finally:
        os.close(descriptor)
