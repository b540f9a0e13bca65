"""HDFS as a pyarrow filesystem, through hdfs-native, which needs no JVM."""

from __future__ import annotations

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from hdfs_native import Client, FileStatus, WriteOptions
from pyarrow.fs import FileInfo, FileSystemHandler, FileType, PyFileSystem

_MILLISECOND_NS = 10**6
_REFUSAL = re.compile(r'\w*RPCError\("[\w.]*?(\w+)", "(.*?)(?:\\n|"\)$)')  # a Java trace follows


def connect(root: str) -> Any:
    """A URL with a port names one NameNode, so there is no failover to wait three minutes for."""
    config = {"dfs.client.failover.max.attempts": "3"} if root.count(":") > 1 else None
    with _os_errors():
        return PyFileSystem(HdfsHandler(Client(root, config)))


class HdfsHandler(FileSystemHandler):  # type: ignore[misc]
    """As in an object store, a write or a move makes the folders that it needs."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def get_type_name(self) -> str:
        return "hdfs"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[Any]:
        return [self._info(path) for path in paths]

    def get_file_info_selector(self, selector: Any) -> list[Any]:
        top = self._info(selector.base_dir)
        if top.type == FileType.NotFound and selector.allow_not_found:
            return []
        if top.is_file:
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), top.path)
        with _os_errors():
            return list(map(_info_of, self._client.list_status(top.path, selector.recursive)))

    def create_dir(self, path: str, recursive: bool = True, mode: int = 0o755) -> None:
        with _os_errors():
            self._client.mkdirs(path, mode, create_parent=recursive)

    def delete_dir(self, path: str) -> None:
        with _os_errors():
            self._client.delete(path, recursive=True)

    def delete_file(self, path: str) -> None:
        """It deletes an empty folder too, and fails on any other."""
        with _os_errors():
            self._client.delete(path, recursive=False)

    def delete_dir_contents(self, path: str, missing_dir_ok: bool = False) -> None:
        raise OSError(errno.ENOTSUP, "a folder is not emptied in one call")

    def delete_root_dir_contents(self) -> None:
        self.delete_dir_contents("/")

    def move(self, source: str, target: str) -> None:
        """One atomic step, which fails if the target exists."""
        self.create_dir(os.path.dirname(target))
        with _os_errors():
            self._client.rename(source, target, overwrite=False)

    def copy_file(self, source: str, target: str) -> None:
        with self.open_input_file(source) as reader, self.open_output_stream(target, {}) as writer:
            writer.upload(reader)

    def open_input_file(self, path: str) -> Any:
        with _os_errors():
            file, size = self._client.read(path), self._client.get_file_info(path).length
        if len(file) < size:  # the library cannot read a block that is still open
            raise OSError("it is still being written; a name that starts with _ or . would hide it")
        return pa.PythonFile(_Reader(file, size), mode="r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: Any) -> Any:
        with _os_errors():
            file = self._client.create(path, WriteOptions(overwrite=True, create_parent=True))
        return pa.PythonFile(_Writer(file), mode="w")

    def open_append_stream(self, path: str, metadata: Any) -> Any:
        with _os_errors():
            return pa.PythonFile(_Writer(self._client.append(path)), mode="w")

    def _info(self, path: str) -> Any:
        try:
            with _os_errors():
                return _info_of(self._client.get_file_info(path))
        except (FileNotFoundError, NotADirectoryError):
            return FileInfo(path, FileType.NotFound)


class _Reader(io.RawIOBase):
    def __init__(self, file: Any, size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        left = max(self._size - self._position, 0)
        size = left if size < 0 else min(size, left)
        with _os_errors():
            data: bytes = self._file.read_range(self._position, size) if size else b""
        self._position += len(data)
        return data


class _Writer(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any, /) -> int:
        with _os_errors():
            size: int = self._file.write(bytes(data))
        self._position += size
        return size

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _os_errors():
                self._file.close()


def _info_of(status: FileStatus) -> Any:
    if status.isdir:
        return FileInfo(status.path, FileType.Directory)
    modified_ns = status.modification_time * _MILLISECOND_NS
    return FileInfo(status.path, FileType.File, size=status.length, mtime_ns=modified_ns)


@contextmanager
def _os_errors() -> Iterator[None]:
    """The library raises a RuntimeError for most of what a NameNode or a DataNode refuses."""
    try:
        yield
    except RuntimeError as error:
        refusal = _REFUSAL.match(str(error))
        text = f"{refusal[1]}: {refusal[2]}".replace('\\"', '"') if refusal else str(error)
        raise OSError(text) from None
