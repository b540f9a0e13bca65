"""Writes and deletes small files in single atomic steps, on which a table format's commit rests."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable
from contextlib import suppress

from warre.core.errors import Unsupported
from warre.storage.fs import disk
from warre.storage.fs.filesystem import is_local
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.clients import is_s3, s3_client_for
from warre.storage.fs.objects.errors import s3_errors

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")


def require_atomic_creation(folder: str) -> None:
    if not (is_local(folder) or is_s3(folder)):
        raise Unsupported(f"a table format can be written on a disk or in S3, but not in {folder}")


def create(path: str, data: bytes) -> bool:
    """Make a whole file appear, unless there is one. Of several who try, one is told True."""
    if is_local(path):
        try:
            _through_draft(path, data, os.link)
        except FileExistsError:
            return False
        return True
    client, bucket, key = s3_client_for(path)
    with s3_errors(f"write {path}"):
        try:
            client.put_object(Bucket=bucket, Key=key, Body=data, IfNoneMatch="*")
        except client.exceptions.ClientError as error:
            if error.response["Error"].get("Code") not in _TAKEN:
                raise
            # The client repeats a request whose answer was lost, and may then meet its own file.
            return keys.look_up(path) is not None and keys.read(path) == data
    return True


def replace(path: str, data: bytes) -> None:
    if is_local(path):
        _through_draft(path, data, os.replace)
        return
    client, bucket, key = s3_client_for(path)
    with s3_errors(f"write {path}"):
        client.put_object(Bucket=bucket, Key=key, Body=data)


def delete(path: str) -> None:
    if is_local(path):
        with suppress(FileNotFoundError):
            os.unlink(path)
    else:
        keys.delete(path)


def _through_draft(path: str, data: bytes, publish: Callable[[str, str], None]) -> None:
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f".{uuid.uuid4().hex}")
    disk.make_folders([folder])
    try:
        with open(draft, "xb") as stream:
            stream.write(data)
        disk.sync(draft)
        publish(draft, path)
    finally:
        delete(draft)
    disk.sync_folders([folder])
