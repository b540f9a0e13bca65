"""Unpacks the archives of ADD ARCHIVE. Nothing in one can reach outside its folder."""

from __future__ import annotations

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from warre.core.context import Cancellation
from warre.core.errors import StorageError

_FAULTS = (
    *(OSError, EOFError, RuntimeError),  # the last, for a zip file with a password
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


def unpack(archive: Path, folder: Path, cancellation: Cancellation) -> None:
    room = shutil.disk_usage(folder.parent).free // 2

    def admit(size: int) -> None:
        nonlocal room
        cancellation.check()
        if (room := room - size) < 0:
            raise OSError("its files would take more than half of the free disk space")

    try:
        folder.mkdir()
        if tarfile.is_tarfile(archive):
            _unpack_tar(archive, folder, admit)
        elif zipfile.is_zipfile(archive):
            _unpack_zip(archive, folder, admit)
        else:
            raise OSError("it is neither a zip nor a tar file; use ADD FILE for a plain file")
    except _FAULTS as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise StorageError(f"cannot unpack {archive}: {error}") from None


def _unpack_tar(archive: Path, folder: Path, admit: Callable[[int], None]) -> None:
    def checked(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo:
        admit(member.size)
        return tarfile.data_filter(member, path)

    with tarfile.open(archive) as members:
        members.extractall(folder, filter=checked)


def _unpack_zip(archive: Path, folder: Path, admit: Callable[[int], None]) -> None:
    """`extract` keeps every name inside the folder, and makes no links."""
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            admit(member.file_size)
            Path(members.extract(member, folder)).chmod(stat.S_IRWXU)
