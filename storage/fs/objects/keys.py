"""The requests that Warre makes of an object store, each on a canonical URL."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from warre.storage.fs.base import FileStatus
from warre.storage.fs.objects import s3
from warre.storage.fs.objects.clients import REQUESTS_AT_ONCE, client_for, is_s3
from warre.storage.fs.objects.errors import store_errors
from warre.storage.fs.urls import is_url, root_of

SECOND_NS = 10**9
CLOCK_MARGIN_NS = 10 * SECOND_NS  # a store's times are whole seconds, and its clocks may be off

_LARGEST_SERVER_COPY = 5 << 30  # for the stores other than S3
_TRANSFER_SIZE = 8 << 20

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def concurrently(request: Callable[[Item], Answer], items: Collection[Item]) -> list[Answer]:
    """The answers, in order. A store is slow to answer one request, but serves many at once."""
    if len(items) < 2:
        return list(map(request, items))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(request, items))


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
    from pyarrow.fs import FileSelector

    filesystem, path = client_for(folder)
    selector = FileSelector(path or "/", recursive=at_any_depth)
    infos = []
    # With `allow_not_found`, a missing bucket would pass for an empty folder.
    with store_errors(f"list {folder}"), suppress(FileNotFoundError, NotADirectoryError):
        infos = filesystem.get_file_info(selector)
    keys = [_key(folder + info.path.removeprefix(path), info) for info in infos]
    folders = {key.path for key in keys if key.is_folder}
    # Some tools mark a folder with an empty object of its own name.
    unmarked = (key for key in keys if key.is_folder or key.size or key.path not in folders)
    return sorted(unmarked, key=lambda key: key.path.split("/"))


def read(url: str, start: int = 0, size: int | None = None) -> bytes:
    filesystem, path = client_for(url)
    with store_errors(f"read {url}"), filesystem.open_input_file(path) as source:
        return bytes(source.read_at(source.size() - start if size is None else size, start))


def touch(url: str) -> None:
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
    filesystem, path = client_for(url)
    with store_errors(f"make the folder {url}"):
        filesystem.create_dir(path)


def delete_folder(url: str) -> None:
    """Delete a folder with all that it holds. No store can delete one only if it is empty."""
    if is_s3(url):
        concurrently(s3.delete, s3.everything_in(url))
        return
    filesystem, path = client_for(url)
    with store_errors(f"delete {url}"), suppress(FileNotFoundError):
        filesystem.delete_dir(path)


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
