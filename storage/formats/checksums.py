"""Hashes a file in blocks, so that a reader need verify only the parts that it reads."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache, partial
from typing import BinaryIO

from xxhash import xxh3_64_digest

from warre.catalog.checksums import Checksum
from warre.storage.fs.files import DataFile, damaged
from warre.storage.fs.local_listing import is_settled
from warre.storage.fs.objects.streams import ObjectStream

BLOCK_SIZE = 128 << 10  # part of the stored format
_DIGEST_SIZE = 8
_TRUSTED_SECONDS = 60  # a disk can also go bad under a file that no program has touched
_FILES_REMEMBERED = 16_384


def checksum_of(path: str) -> Checksum:
    """Compute the checksum of a local file."""
    with open(path, "rb") as stream:
        return checksum_in(stream)


def checksum_in(stream: BinaryIO) -> Checksum:
    digests = b"".join(map(xxh3_64_digest, iter(partial(stream.read, BLOCK_SIZE), b"")))
    return Checksum(stream.tell(), digests)


def verify(stream: BinaryIO, file: DataFile, ranges: Iterable[tuple[int, int]]) -> None:
    """Raise StorageError if these ranges of bytes do not match the file's checksum."""
    if file.checksum is None:
        return
    digests = _digests_of(file, file.checksum)
    if isinstance(stream, ObjectStream):
        read, sound = stream.read_at, set[int]()
    else:
        read, sound = partial(os.pread, stream.fileno()), _sound_blocks(stream, file)
    for start, end in ranges:
        if (block := start // BLOCK_SIZE) in sound and end <= (block + 1) * BLOCK_SIZE:
            continue  # as for nearly all the short reads of a lookup
        for block in range(max(start, 0) // BLOCK_SIZE, -(-min(end, file.size) // BLOCK_SIZE)):
            if block not in sound:
                offset = block * BLOCK_SIZE
                _verify_block(
                    read(min(BLOCK_SIZE, file.size - offset), offset), block, file, digests
                )
                sound.add(block)


def verify_content(data: bytes, file: DataFile) -> None:
    """Like `verify`, for a whole file that has been read."""
    if file.checksum:
        digests = _digests_of(file, file.checksum)
        for block, offset in enumerate(range(0, file.size, BLOCK_SIZE)):
            _verify_block(data[offset : offset + BLOCK_SIZE], block, file, digests)


def read_verified(stream: BinaryIO, file: DataFile, start: int, size: int) -> bytes:
    verify(stream, file, [(start, start + size)])
    if isinstance(stream, ObjectStream):
        return stream.read_at(size, start)
    return os.pread(stream.fileno(), size, start)


def read_each(stream: BinaryIO, file: DataFile, starts: Collection[int], size: int) -> list[bytes]:
    """A few verified bytes at each of many places."""
    ranges = [(start, start + size) for start in starts]
    verify(stream, file, ranges)
    if isinstance(stream, ObjectStream):
        return stream.read_apart(ranges)
    descriptor = stream.fileno()
    return [os.pread(descriptor, size, start) for start in starts]


def _digests_of(file: DataFile, checksum: Checksum) -> bytes:
    size, digests = checksum
    if file.size != size:
        raise damaged(file, f"it has {file.size:,} bytes, and had {size:,} when it was written")
    return digests


def _verify_block(data: bytes, block: int, file: DataFile, digests: bytes) -> None:
    if not digests.startswith(xxh3_64_digest(data), block * _DIGEST_SIZE):
        first = block * BLOCK_SIZE
        last = first + len(data) - 1
        raise damaged(file, f"bytes {first:,} to {last:,} do not match their checksum")


def _sound_blocks(stream: BinaryIO, file: DataFile) -> set[int]:
    """The file's recently verified blocks. Keyed by ctime, so any write resets them."""
    changed_ns = os.fstat(stream.fileno()).st_ctime_ns
    if not is_settled(changed_ns, time.time_ns()):
        return set()
    return _remembered((file.identity, changed_ns, time.monotonic() // _TRUSTED_SECONDS))


@lru_cache(maxsize=_FILES_REMEMBERED)
def _remembered(version: Hashable) -> set[int]:
    return set()
