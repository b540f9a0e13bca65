"""Divides a file into segments, and decides which cached segments are still valid.

A file's index lists its segments under the size and times that it had. If those are
unchanged, the segments are valid. Otherwise each is valid only if its bytes hash as before.
"""

from __future__ import annotations

import json
import os
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_128

from warre.storage.cache.records import read_note, write_note
from warre.storage.cache.space import CacheSpace
from warre.storage.formats.base import SMALL_FILE_SIZE
from warre.storage.formats.text.line_ranges import ByteRange
from warre.storage.fs.files import DataFile

Stamp = list[int]
RecordStart = Callable[[int], int | None]

_INDEX = "index"
_HASHING_SIZE = 256 << 10
_COARSEST_CLOCK_NS = 2 * 10**9


class Segment(NamedTuple):
    """A byte range of a file, which is cached as a unit. Its `name` is never reused.

    An `end` of None means all of a file that cannot be cut. The hash covers the bytes up to
    `hashed_end`, which for the last segment includes any unfinished record. `file_size` is the
    file's size when it was cut; how the segment parses may depend on all those bytes.
    """

    name: str
    start: int
    end: int | None
    hashed_end: int
    file_size: int


@dataclass(frozen=True)
class FileEntry:
    """The cache's folder for one file, under one definition of its table."""

    space: CacheSpace
    folder: Path
    stamp: Stamp | None = field(compare=False)  # the file's as it was cut, if that can be trusted

    @property
    def index_path(self) -> Path:
        return self.folder / _INDEX

    def for_worker(self, own_folder: Path) -> FileEntry:
        """Itself if this machine can use it, or else its like in the worker's own cache.

        Nobody compares that with the file's bytes, so it serves only while the stamp is the same.
        """
        if os.access(self.index_path, os.R_OK | os.W_OK):
            return self
        key = repr((self.folder.name, self.stamp or self.space.began_ns))
        folder = own_folder / self.folder.parent.name / xxh3_128(key.encode()).hexdigest()
        return FileEntry(self.space.moved_to(own_folder), folder, self.stamp)

    def path(self, segment: Segment, part: str) -> Path:
        return self.folder / f"{segment.name}.{part}"

    def known_digest(self, segment: Segment) -> bytes | None:
        return read_note(self.path(segment, "digest"))

    def keep_digest(self, segment: Segment, digest: bytes) -> None:
        write_note(self.space, self.path(segment, "digest"), digest)

    def segments(
        self,
        stream: BinaryIO,
        file: DataFile,
        record_start: RecordStart,
        size: int,
    ) -> list[Segment]:
        """The segments that are still valid, then new ones of about `size` bytes for the rest."""
        index = read_note(self.index_path)
        known_stamp, listed = json.loads(index) if index else (None, [])
        known = [Segment(*fields) for fields in listed]
        if self.stamp and self.stamp == known_stamp:
            return known

        def is_unchanged(segment: Segment) -> bool:
            fits = segment.file_size <= file.size if segment.end else segment.file_size == file.size
            digest = self.known_digest(segment) if fits else None
            return digest is not None and digest == digest_of(stream, file, segment)

        confirmed = list(takewhile(is_unchanged, known))
        kept = [segment for segment in confirmed if segment.file_size <= confirmed[-1].hashed_end]
        self._remove(known[len(kept) :])
        segments = kept + _new_segments(kept, file, record_start, size)
        index = json.dumps([self.stamp, segments]).encode()
        write_note(self.space, self.index_path, index)
        return segments

    def _remove(self, segments: Sequence[Segment]) -> None:
        if names := {segment.name for segment in segments}:
            with suppress(OSError):
                for path in self.folder.iterdir():
                    if path.name.partition(".")[0] in names:
                        path.unlink(missing_ok=True)


def digest_of(stream: BinaryIO, file: DataFile, segment: Segment) -> bytes:
    source, digest = ByteRange(stream, file, segment.start, segment.hashed_end), xxh3_128()
    while data := source.read(_HASHING_SIZE):
        digest.update(data)
    return digest.digest()


def stamp_of(stream: BinaryIO) -> Stamp:
    """Size, mtime and ctime. A program can put the mtime back, but not the ctime."""
    status = os.fstat(stream.fileno())
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def trusted_stamp(stream: BinaryIO, file: DataFile) -> Stamp | None:
    """The file's stamp, or None if it is so recent that another write might not change it."""
    now = time.time_ns()
    *listed, changed_ns = stamp = stamp_of(stream)
    is_as_listed = listed == [file.size, file.modified_ns]
    return stamp if is_as_listed and changed_ns < now - _COARSEST_CLOCK_NS else None


def _new_segments(
    kept: Sequence[Segment], file: DataFile, record_start: RecordStart, size: int
) -> list[Segment]:
    """Cut the rest of the file. A short tail waits, or a growing log would get tiny segments."""
    settled = record_start(file.size)
    if settled is None:
        return [] if kept else [Segment(uuid.uuid4().hex, 0, None, file.size, file.size)]
    first = (kept[-1].end or 0) if kept else 0
    if settled - first < SMALL_FILE_SIZE:
        return []
    found = filter(None, map(record_start, range(first + size, settled, size)))
    cuts = sorted({first, settled, *(cut for cut in found if cut > first)})
    return [
        Segment(uuid.uuid4().hex, start, end, file.size if end == settled else end, file.size)
        for start, end in pairwise(cuts)
    ]
