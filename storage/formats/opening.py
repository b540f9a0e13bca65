"""Opens a file as it was listed: those bytes of that file, wherever it has moved, or an error."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from warre.core.errors import StorageError, io_error, is_transient
from warre.storage.formats.checksums import verify, verify_content
from warre.storage.fs.files import DataFile, changed, removed
from warre.storage.fs.objects.streams import ObjectFile, ObjectStream
from warre.storage.fs.retired import find_retired, links_beside

HEAD_SIZE = 4096

_SIGNATURES = {
    b"PAR1": "a Parquet file",
    b"ORC": "an ORC file",
    b"Obj\x01": "an Avro file",
    b"SEQ": "a SequenceFile",
    b"RCF": "an RCFile",
    b"\x04\x22\x4d\x18": "lz4 data",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet or another Office document",
    b"SQLite format 3": "a SQLite database",
    b"ARROW1": "an Arrow file",
    b"LPKSHHRH": "a systemd journal",
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\x1f\x8b": "gzip data",
    b"BZh": "bzip2 data",
    b"\x28\xb5\x2f\xfd": "zstd data",
    b"\xfd7zXZ": "xz data",
}


def binary_kind(head: bytes) -> str | None:
    """What a file is, going by its first HEAD_SIZE bytes, if it is a binary that we know of."""
    if head[257:262] == b"ustar" and b"\0" in head:
        return "a tar archive"
    for signature, kind in _SIGNATURES.items():
        # Text may begin with the same letters, but not go on like this.
        if head.startswith(signature) and (b"\0" in head or head[4:10] == b"1AY&SY"):
            return kind
    return None


@contextmanager
def open_listed(
    file: DataFile, *, may_grow: bool = False, verifies: bool = True
) -> Iterator[BinaryIO]:
    """Open a file as it was when listed, and raise if it has changed.

    With `may_grow`, appended data is allowed, and the caller must read at most `file.size` bytes.
    With `verifies` off, the caller must call `verify` to check the checksum.
    """
    verified = [(0, file.size)] if verifies else []
    try:
        if isinstance(file, ObjectFile):
            with _open_object(file) as stream:
                verify(stream, file, verified)
                yield stream
            return
        with _find(file) as stream:
            now = os.fstat(stream.fileno())
            unchanged = (now.st_size, now.st_mtime_ns) == (file.size, file.modified_ns)
            if not (unchanged or (may_grow and now.st_size > file.size)):
                raise changed(file)
            verify(stream, file, verified)
            yield stream
    except OSError as error:
        raise io_error(f"cannot read {file.path}: {error.strerror or error}", error) from None


def read_listed(file: DataFile) -> bytes:
    """All of a small file, verified."""
    if (data := None if isinstance(file, ObjectFile) else _read_in_place(file)) is None:
        with open_listed(file, verifies=False) as stream:
            data = stream.read()
    verify_content(data, file)
    return data


def read_at(stream: BinaryIO, size: int, offset: int) -> bytes:
    """Read at an offset of a stream from `open_listed`, without moving its position."""
    if isinstance(stream, ObjectStream):
        return stream.read_at(size, offset)
    return os.pread(stream.fileno(), size, offset)


def unreadable(
    file: DataFile, stream: BinaryIO, kind: str, signatures: tuple[bytes, ...], error: BaseException
) -> StorageError:
    """Why a library failed on a file that should be of `kind`: damage, or another format."""
    if is_transient(error):
        return io_error(f"cannot read {file.path}: {error}", error)
    stream.seek(0)
    head = stream.read(HEAD_SIZE)
    if not head:
        return wrong_format(file, "empty")
    if head.startswith(signatures):
        cause = str(error).strip().partition("\n")[0]
        return StorageError(f"{file.path} is damaged or unfinished: {cause}")
    other = binary_kind(head)
    return wrong_format(file, f"not {kind} but {other}" if other else f"not {kind}")


def wrong_format(file: DataFile, what: str) -> StorageError:
    return StorageError(f"{file.path} is {what}; move it away, or declare the table's format")


@contextmanager
def _open_object(file: ObjectFile) -> Iterator[BinaryIO]:
    with (
        file.opener.open(file) if file.opener else ObjectStream(file, file.retired_folder) as stream
    ):
        yield cast(BinaryIO, stream)
        stream.confirm()


def _read_in_place(file: DataFile) -> bytes | None:
    """By the fewest system calls, for a table of thousands. None unless the file is as listed."""
    try:
        descriptor = os.open(file.path, os.O_RDONLY)
        try:
            data, now = os.read(descriptor, file.size), os.fstat(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    is_same = (now.st_ino, now.st_mtime_ns) == (file.inode, file.modified_ns)
    return data if is_same and len(data) == now.st_size == file.size else None


def _find(file: DataFile) -> BinaryIO:
    for path in _places(file):
        with suppress(FileNotFoundError, NotADirectoryError):
            stream = open(path, "rb", buffering=0)  # noqa: SIM115
            if os.fstat(stream.fileno()).st_ino == file.inode:
                return stream
            stream.close()
    raise removed(file)


def _places(file: DataFile) -> Iterator[str]:
    """The paths where a listed file may be now: in place, in the trash, moved or rotated."""
    yield file.path
    trash = file.retired_folder
    if retired := find_retired(trash, file):
        yield retired
    if moved := find_retired(trash and links_beside(trash), file):
        yield moved
    for folder, _, names in os.walk(os.path.dirname(file.path)):
        for path in (os.path.join(folder, name) for name in names):
            with suppress(OSError):
                if os.stat(path).st_ino == file.inode:
                    yield path
    yield file.path  # its folder may have been renamed back meanwhile
