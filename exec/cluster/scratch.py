"""A job's folder in `warre.scratch`, which the client and every worker reach by one name."""

from __future__ import annotations

import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pyarrow import fs

from warre.core.errors import StorageError
from warre.core.settings import SCRATCH
from warre.storage.fs.filesystem import filesystem_of, is_local
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.errors import store_errors

_JOB_FOLDER = re.compile(r"warre-job-(\d+)-[0-9a-f]{32}")
_SECONDS_UNTIL_ABANDONED = 7 * 86_400


@dataclass(frozen=True)
class Scratch:
    folder: str

    @classmethod
    @contextmanager
    def made_in(cls, root: str) -> Iterator[Scratch]:
        folder = f"{root.rstrip('/')}/warre-job-{int(time.time())}-{uuid.uuid4().hex}"
        with store_errors(f"write in {SCRATCH.key}, {root}"):
            if is_local(folder):
                os.makedirs(folder, 0o700)
            else:
                keys.make_folder(folder)
        try:
            yield cls(folder)
        finally:
            _remove(folder)

    def new_url(self, kind: str) -> str:
        return f"{self.folder}/{kind}-{uuid.uuid4().hex}"

    def keep(self, kind: str, data: bytes) -> str:
        url = self.new_url(kind)
        with store_errors(f"write {url}"), create(url) as stream:
            stream.write(data)
        return url


def create(url: str) -> Any:
    files, path = _open(url)
    return files.open_output_stream(path, compression=None)


def open_file(url: str) -> Any:
    files, path = _open(url)
    return files.open_input_file(path)


def delete(url: str) -> None:
    files, path = _open(url)
    with suppress(OSError):  # then it goes with the job's folder
        files.delete_file(path)


def is_present(url: str, least_size: int = 0) -> bool:
    files, path = _open(url)
    with store_errors(f"look for {url}"), suppress(PermissionError):
        found = files.get_file_info(path)
        return found.type != fs.FileType.NotFound and (found.size or 0) >= least_size
    return False


def sweep(root: str) -> None:
    """Remove what killed clients left."""
    files, path = _open(root)
    with suppress(OSError):
        for entry in files.get_file_info(fs.FileSelector(path)):
            made = _JOB_FOLDER.fullmatch(entry.base_name)
            if made and int(made[1]) < time.time() - _SECONDS_UNTIL_ABANDONED:
                _remove(f"{root.rstrip('/')}/{entry.base_name}")


def _remove(folder: str) -> None:
    with suppress(OSError, StorageError):  # it is another user's, or a later sweep takes it
        (shutil.rmtree if is_local(folder) else keys.delete_folder)(folder)


def _open(url: str) -> tuple[Any, str]:
    return filesystem_of(url).arrow_path(url)
