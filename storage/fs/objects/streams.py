"""Reads a listed object like a seekable file, fetching only the ranges that are asked for."""

from __future__ import annotations

import io
import os
import tempfile
from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from warre.catalog.checksums import Checksum
from warre.core.errors import StorageError
from warre.storage.fs.base import FileStatus
from warre.storage.fs.files import DataFile, changed, removed
from warre.storage.fs.objects.clients import REQUESTS_AT_ONCE, client_for
from warre.storage.fs.objects.errors import store_errors
from warre.storage.fs.objects.keys import (
    CLOCK_MARGIN_NS,
    SECOND_NS,
    below,
    check_readable,
    concurrently,
    look_up,
)
from warre.storage.fs.paths import STATE_FOLDER, lineage, witness_in
from warre.storage.fs.urls import is_url, split_url

_SMALLEST_FETCH = 64 << 10
_LARGEST_FETCH = 4 << 20
_FETCHED_WHOLE = 512 << 10
_BLOCKS_KEPT = 3
_LOCAL_TICK_NS = 20 * 10**6
_OPENERS = ThreadPoolExecutor(2 * REQUESTS_AT_ONCE)


@dataclass(frozen=True)
class ObjectFile(DataFile):
    """A listed object. It has no inode, so its key, size and time identify it."""

    listed_ns: int = field(default=0, compare=False)
    opener: Opener | None = field(default=None, compare=False, repr=False)
    guarded_checksum: Checksum | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, key: FileStatus, listed_ns: int) -> ObjectFile:
        return cls(key.path, key.size, (0, 0), key.modified_ns, listed_ns)

    def guarded_as(self, checksum: Checksum) -> ObjectFile:
        """A copy that is known to have this checksum, since the store guards its bytes."""
        return self._with(guarded_checksum=checksum)

    @property
    def written_checksum(self) -> Checksum | None:
        return self.checksum or self.guarded_checksum

    @property
    def uri(self) -> str:
        return self.path

    @property
    def version(self) -> Hashable:
        """A key that changes whenever the object does.

        A very recent object could be replaced with the same size and time, so its key also includes
        when it was listed.
        """
        is_settled = self.modified_ns < self.listed_ns - CLOCK_MARGIN_NS
        return self.path, self.size, self.modified_ns, None if is_settled else self.listed_ns


class ObjectStream(io.RawIOBase):
    """Reads an object. If a commit retires it meanwhile, reading continues from the trash."""

    def __init__(self, file: ObjectFile, retired_folder: str | None) -> None:
        self._file = file
        self._retired_folder = retired_folder
        self._position = 0
        self._head = b""
        self._blocks: deque[tuple[int, bytes]] = deque(maxlen=_BLOCKS_KEPT)
        self._window = _SMALLEST_FETCH
        self._is_confirmed = True
        self._url, self._source = self._find()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        data = self.read_at(self._file.size if size < 0 else size, self._position)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read_at(self, size: int, offset: int) -> bytes:
        """Small reads that follow each other are served from ever larger fetches."""
        end = min(offset + size, self._file.size)
        if offset >= end:
            return b""
        known, follows = b"", False
        for start, block in ((0, self._head), *self._blocks):
            if start <= offset and end <= start + len(block):
                return block[offset - start : end - start]
            if block and start <= offset <= start + len(block):
                known, follows = block[offset - start :], True
        self._window = min(2 * self._window, _LARGEST_FETCH) if follows else _SMALLEST_FETCH
        start = offset + len(known)
        block = known + self._fetch(start, min(max(end, start + self._window), self._file.size))
        if size <= self._window and not offset:
            self._head = block
        elif size <= self._window:
            self._blocks.append((offset, block))
        return block[:size]

    def read_apart(self, ranges: Collection[tuple[int, int]]) -> list[bytes]:
        """Short ranges that lie far apart, all fetched at once, with nothing around them."""
        size = self._file.size
        return concurrently(lambda part: self._fetch(part[0], min(part[1], size)), ranges)

    def fetch_if_small(self) -> ObjectStream:
        if 0 < self._file.size <= _FETCHED_WHOLE:
            self._head = self._fetch(0, self._file.size)
            self.confirm()
        return self

    def sparse_copy(self, ranges: Iterable[tuple[int, int]], folder: Path | None) -> BinaryIO:
        """A local file with no name, which has these ranges in their places and holes between."""
        copy = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

        def fill(part: tuple[int, int]) -> None:
            data = self._head[slice(*part)] if part[1] <= len(self._head) else self._fetch(*part)
            if os.pwrite(copy.fileno(), data, part[0]) < len(data):
                raise StorageError(f"there is no room in {folder} for a part of {self._file.path}")

        try:
            copy.truncate(self._file.size)
            concurrently(fill, list(_requests(ranges, self._file.size)))
        except BaseException:
            copy.close()
            raise
        return copy

    def confirm(self) -> None:
        """Fail if the object was replaced between two of the requests that read it."""
        if not self._is_confirmed and self._url == self._file.path:
            now = _open(self._url)
            if now is not None and _version(now) != _version(self._source):
                raise changed(self._file)
        self._is_confirmed = True

    def _fetch(self, start: int, end: int) -> bytes:
        self._is_confirmed, url = False, self._url
        try:
            with store_errors(f"read {self._file.path}"):
                data: bytes = self._source.read_at(end - start, start)
        except StorageError:  # transient too: "no such key" overflows a short range's buffer
            self._url, self._source = self._find()
            if self._url == url:
                check_readable(url)  # for the same reason, pyarrow may hide the store's answer
                raise
            return self._fetch(start, end)
        if len(data) < end - start:
            raise changed(self._file)
        return data

    def _find(self) -> tuple[str, Any]:
        file = self._file
        source = _open(file.path)
        if source is not None and _is_as_listed(source, file):
            return file.path, source
        for url in _retired_places(file, self._retired_folder):
            source = _open(url)
            if source is not None and source.size() == file.size:
                return url, source
        raise removed(file)


class Opener:
    """Opens a task's next objects, and fetches the small ones, while it reads the present one."""

    def __init__(self, files: Iterable[ObjectFile], retired_folder: str | None) -> None:
        self._waiting = deque(dict.fromkeys(files))
        self._retired_folder = retired_folder
        self._opening: dict[ObjectFile, Future[ObjectStream]] = {}

    def open(self, file: ObjectFile) -> ObjectStream:
        with suppress(IndexError):
            while len(self._opening) < REQUESTS_AT_ONCE:
                ahead = self._waiting.popleft()
                self._opening[ahead] = _OPENERS.submit(self._open, ahead)
        opening = self._opening.pop(file, None)
        return opening.result() if opening else self._open(file)

    def _open(self, file: ObjectFile) -> ObjectStream:
        return ObjectStream(file, self._retired_folder).fetch_if_small()


def _open(url: str) -> Any | None:
    filesystem, path = client_for(url)
    with store_errors(f"read {url}"), suppress(FileNotFoundError):
        return filesystem.open_input_file(path)
    return None


def _version(source: Any) -> tuple[int, dict[str, bytes]]:
    return source.size(), source.metadata()


def _is_as_listed(source: Any, file: ObjectFile) -> bool:
    size, notes = _version(source)
    if time := notes.get("Last-Modified") or notes.get("updated"):  # the second is Google's name
        seconds = int(datetime.fromisoformat(time.decode()).timestamp())
        return (size, seconds * SECOND_NS) == (file.size, file.modified_ns)
    now = look_up(file.path)
    return now is not None and (size, now.modified_ns) == (file.size, file.modified_ns)


def _retired_places(file: ObjectFile, retired_folder: str | None) -> Iterator[str]:
    """The URLs that the object would have in each bin made since its listing, oldest first."""
    scheme, host, key = split_url(file.path)
    bins = []
    with suppress(FileNotFoundError):  # a worker need not see the warehouse
        for name in os.listdir(retired_folder) if retired_folder else ():
            with suppress(OSError):  # it is a local bin, or has just expired
                link = f"{retired_folder}/{name}"
                bins.append((os.lstat(link).st_mtime_ns, os.readlink(link)))
    for made_ns, url in sorted(bins):
        is_later = made_ns > file.listed_ns - _LOCAL_TICK_NS
        if is_later and is_url(url) and split_url(url)[:2] == (scheme, host):
            yield url + key
    yield from (url + key for url in _bins_in_store(file))


def _bins_in_store(file: ObjectFile) -> list[str]:
    """Those made by a machine with a state folder of its own. A bin is beside or in its table."""
    prefix, made = f"{STATE_FOLDER}-", []
    for folder in lineage(os.path.dirname(file.path)):
        with suppress(StorageError):  # a policy may allow no listing above the table
            for key in below(folder):
                is_private = key.is_folder and os.path.basename(key.path).startswith(prefix)
                if is_private and (witness := look_up(witness_in(key.path))):
                    made.append((witness.modified_ns, key.path))
    earliest = max(file.modified_ns, file.listed_ns - CLOCK_MARGIN_NS)
    return [url for made_ns, url in sorted(made) if made_ns >= earliest]


def _requests(ranges: Iterable[tuple[int, int]], size: int) -> Iterator[tuple[int, int]]:
    """Ranges that lie close together are fetched as one, and long ones in parts."""
    joined: list[list[int]] = []
    for start, end in sorted((max(start, 0), min(end, size)) for start, end in ranges):
        if joined and start <= joined[-1][1] + _SMALLEST_FETCH:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    for start, end in joined:
        for part in range(start, end, _LARGEST_FETCH):
            yield part, min(part + _LARGEST_FETCH, end)
