"""The requests that Warre makes of an object store, each on a canonical URL."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from warre.core.errors import StorageError
from warre.storage.fs.base import FileStatus
from warre.storage.fs.objects import s3
from warre.storage.fs.objects.clients import REQUESTS_AT_ONCE, client_for, is_gcs, is_hdfs, is_s3
from warre.storage.fs.objects.errors import store_errors
from warre.storage.fs.paths import lineage
from warre.storage.fs.urls import is_url, root_of

SECOND_NS = 10**9
CLOCK_MARGIN_NS = 10 * SECOND_NS  # a store's times are whole seconds, and its clocks may be off

_LARGEST_SERVER_COPY = 5 << 30  # for the stores other than S3
_TRANSFER_SIZE = 8 << 20
_MOST_REQUESTS_WAITING = 4096

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def concurrently(request: Callable[[Item], Answer], items: Collection[Item]) -> list[Answer]:
    """The answers, in order. A store is slow to answer one request, but serves many at once."""
    if len(items) < 2:
        return list(map(request, items))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        # A request that waits its turn takes 2 KB, and a table may have a million files.
        waiting, answers = iter(items), list[Answer]()
        while batch := list(islice(waiting, _MOST_REQUESTS_WAITING)):
            answers += pool.map(request, batch)
        return answers


def look_up(url: str) -> FileStatus | None:
    filesystem, path = client_for(url)
    with store_errors(f"look up {url}"):
        info = filesystem.get_file_info(path or "/")
    if info.type.name == "NotFound":
        return None
    key = _key(url, info)
    is_marker = not key.is_folder and not key.size and below(url)
    return FileStatus(url, is_folder=True) if is_marker else key


def below(folder: str, at_any_depth: bool = False) -> list[FileStatus]:
    """The objects and folders in a folder, in order of name. An object has nothing below it."""
    if is_gcs(folder):  # pyarrow lists no folder that lacks a marker, so the keys must show them
        found = _with_folders(_list(folder, at_any_depth=True), folder)
        keys = [key for key in found if at_any_depth or os.path.dirname(key.path) == folder]
    else:
        keys = _list(folder, at_any_depth)
    folders = {key.path for key in keys if key.is_folder}
    # Some tools mark a folder with an empty object of its own name.
    unmarked = (key for key in keys if key.is_folder or key.size or key.path not in folders)
    return sorted(unmarked, key=lambda key: key.path.split("/"))


def read(url: str, start: int = 0, size: int | None = None) -> bytes:
    filesystem, path = client_for(url)
    with store_errors(f"read {url}"), filesystem.open_input_file(path) as source:
        return bytes(source.read_at(source.size() - start if size is None else size, start))


def write(url: str, data: bytes) -> None:
    if is_s3(url):
        s3.write(url, data)
        return
    with store_errors(f"write {url}"), _open_to_write(url) as writer:
        writer.write(data)


def touch(url: str) -> None:
    _require_bucket(url)
    with store_errors(f"write {url}"):
        _open_to_write(url).close()


def copy(source: str, target: str, size: int) -> None:
    """Either may be a local path. In one bucket the store itself copies, if `size` allows."""
    if is_s3(source) and in_one_bucket(source, target):
        s3.copy(source, target)
        return
    with store_errors(f"copy {source} to {target}"):
        if in_one_bucket(source, target) and size <= _LARGEST_SERVER_COPY:
            filesystem, path = client_for(source)
            filesystem.copy_file(path, client_for(target)[1])
            return
        with _open_to_read(source) as reader, _open_to_write(target) as writer:
            shutil.copyfileobj(reader, writer, _TRANSFER_SIZE)


def rename(source: str, target: str) -> None:
    """On HDFS. It fails if the target exists."""
    filesystem, path = client_for(source)
    with store_errors(f"move {source} to {target}"):
        filesystem.move(path, client_for(target)[1])


def check_readable(url: str) -> None:
    if is_s3(url):
        s3.check_readable(url)
    else:
        read(url, size=1)


def in_one_bucket(one: str, other: str) -> bool:
    return is_url(one) and is_url(other) and root_of(one) == root_of(other)


def delete(url: str) -> None:
    if is_s3(url):
        s3.delete(url)
        return
    filesystem, path = client_for(url)
    with store_errors(f"delete {url}"), suppress(FileNotFoundError):
        filesystem.delete_file(path)


def make_folder(url: str) -> None:
    if is_s3(url):
        s3.mark_folder(url)
        return
    _require_bucket(url)
    filesystem, path = client_for(url)
    with store_errors(f"make the folder {url}"):
        filesystem.create_dir(path)


def make_closed_folder(url: str) -> None:
    """On HDFS, where a file may have been private only through the mode of the folder it left."""
    filesystem, path = client_for(url)
    with store_errors(f"make the folder {url}"):
        filesystem.create_dir(os.path.dirname(path))
        filesystem.handler.create_dir(path, mode=0o700)


def delete_folder(url: str) -> None:
    """Delete a folder with all that it holds. No store can delete one only if it is empty."""
    if is_s3(url):
        concurrently(s3.delete, s3.everything_in(url))
        return
    filesystem, path = client_for(url)
    with store_errors(f"delete {url}"), suppress(FileNotFoundError):
        if filesystem.get_file_info(path).type.name == "Directory":
            filesystem.delete_dir(path)


def _list(folder: str, at_any_depth: bool) -> list[FileStatus]:
    from pyarrow.fs import FileSelector

    filesystem, path = client_for(folder)
    # On S3, a missing bucket would pass for an empty folder with `allow_not_found`.
    selector = FileSelector(path or "/", recursive=at_any_depth, allow_not_found=is_gcs(folder))
    infos = []
    with store_errors(f"list {folder}"), suppress(FileNotFoundError, NotADirectoryError):
        infos = filesystem.get_file_info(selector)
    if not infos:
        _require_bucket(folder)
    return [_key(folder + info.path.removeprefix(path), info) for info in infos]


def _with_folders(keys: list[FileStatus], top: str) -> set[FileStatus]:
    parents = {os.path.dirname(key.path) for key in keys}
    folders = (path for parent in parents for path in lineage(parent) if len(path) > len(top))
    return {*keys, *(FileStatus(path, is_folder=True) for path in folders)}


def _require_bucket(url: str) -> None:
    """Outside S3, pyarrow lists a missing bucket as empty, and makes it along with a folder."""
    if is_s3(url) or is_hdfs(url):
        return
    filesystem, bucket = client_for(root_of(url))
    with suppress(OSError):  # one may read a bucket's objects without the right to look at it
        if filesystem.get_file_info(bucket).type.name == "NotFound":
            raise StorageError(f"cannot use {url}: there is no such bucket or container")


def _key(url: str, info: Any) -> FileStatus:
    """Times are cut to whole seconds, which is all that some requests give."""
    if not info.is_file:
        return FileStatus(url, is_folder=True)
    return FileStatus(url, False, info.size, (info.mtime_ns or 0) // SECOND_NS * SECOND_NS)


def _open_to_read(place: str) -> Any:
    if not is_url(place):
        return open(place, "rb")
    filesystem, path = client_for(place)
    return filesystem.open_input_file(path)


def _open_to_write(place: str) -> Any:
    if not is_url(place):
        return open(place, "xb")
    filesystem, path = client_for(place)
    return filesystem.open_output_stream(path, compression=None)
