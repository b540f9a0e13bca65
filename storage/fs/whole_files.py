"""Writes and deletes small files whole. A table format's commit rests on `create`."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable
from contextlib import suppress

from warre.core.errors import StorageError
from warre.core.extras import require_extra
from warre.storage.fs import disk
from warre.storage.fs.filesystem import is_local
from warre.storage.fs.objects import azure, gcs, keys, s3
from warre.storage.fs.objects.clients import is_gcs, is_hdfs, is_s3

_DRAFT_SUFFIX = ".warre-draft"


def require_atomic_creation(folder: str) -> None:
    """pyarrow has no conditional write, so Google's and Azure's stores need their own libraries."""
    if is_local(folder) or is_s3(folder) or is_hdfs(folder):
        return
    extra, libraries = ("gcs", gcs.LIBRARIES) if is_gcs(folder) else ("azure", azure.LIBRARIES)
    require_extra(extra, f"writing a table format in {folder}", *libraries)


def create(path: str, data: bytes) -> bool:
    """Make a whole file appear, unless there is one. Of several who try, one is told True."""
    if is_local(path):
        try:
            _through_draft(path, data, os.link)
        except FileExistsError:
            return False
        return True
    if is_hdfs(path):
        is_made = _create_in_hdfs(path, data)
    else:
        is_made = (s3 if is_s3(path) else gcs if is_gcs(path) else azure).create(path, data)
    # A client repeats a request whose answer was lost, and may then meet its own file.
    return is_made or (keys.look_up(path) is not None and keys.read(path) == data)


def replace(path: str, data: bytes) -> None:
    if is_local(path):
        _through_draft(path, data, os.replace)
    else:
        keys.write(path, data)


def is_draft(path: str) -> bool:
    """Whether it is what a killed writer left of a file that never appeared."""
    return path.endswith(_DRAFT_SUFFIX)


def delete(path: str) -> None:
    if is_local(path):
        with suppress(FileNotFoundError):
            os.unlink(path)
    else:
        keys.delete(path)


def _draft_of(path: str) -> str:
    return f"{os.path.dirname(path)}/.{uuid.uuid4().hex}{_DRAFT_SUFFIX}"


def _create_in_hdfs(path: str, data: bytes) -> bool:
    keys.write(draft := _draft_of(path), data)
    try:
        keys.rename(draft, path)
    except StorageError:
        keys.delete(draft)
        if keys.look_up(path) is None:
            raise
        return False
    return True


def _through_draft(path: str, data: bytes, publish: Callable[[str, str], None]) -> None:
    folder, draft = os.path.dirname(path), _draft_of(path)
    disk.make_folders([folder])
    try:
        with open(draft, "xb") as stream:
            stream.write(data)
        disk.sync(draft)
        publish(draft, path)
    finally:
        delete(draft)
    disk.sync_folders([folder])
