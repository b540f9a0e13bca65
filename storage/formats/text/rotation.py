"""Follows a log that was rotated by copying it and emptying the original."""

from __future__ import annotations

import os
from contextlib import suppress

from warre.core.errors import StorageError
from warre.storage.formats.base import Piece
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.decoding import fingerprint_of, is_no_live_log
from warre.storage.fs.files import DataFile, changed


def listed_or_copy(piece: Piece) -> DataFile:
    """The piece's file or, if that has lost its listed bytes, a newer neighbour that has them."""
    file = piece.file
    if is_no_live_log(file) or _is_untouched(file) or _has_bytes(file, piece):
        return file
    with suppress(OSError), os.scandir(os.path.dirname(file.path)) as entries:
        for entry in entries:
            if not entry.is_file() or (status := entry.stat()).st_ctime_ns < file.modified_ns:
                continue
            identity = status.st_dev, status.st_ino
            copy = DataFile(entry.path, file.size, identity, status.st_mtime_ns)
            if identity != file.identity and _has_bytes(copy, piece):
                return copy
    return file


def require_same_text(file: DataFile, fingerprint: int) -> None:
    """Its size alone does not show that a log was emptied and has grown again."""
    with open_listed(file, may_grow=True) as stream:
        if fingerprint_of(stream, file) != fingerprint:
            raise changed(file)


def _is_untouched(file: DataFile) -> bool:
    with suppress(OSError):
        status = os.stat(file.path)
        return (status.st_size, status.st_mtime_ns) == (file.size, file.modified_ns)
    return False


def _has_bytes(file: DataFile, piece: Piece) -> bool:
    with suppress(StorageError), open_listed(file, may_grow=True) as stream:
        return fingerprint_of(stream, file) == piece.fingerprint
    return False
