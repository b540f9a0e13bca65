"""Data that can be read only once, from a pipe or the web, saved as a file for queries to scan."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from warre.core.cancel_points import cancel_point
from warre.core.errors import SemanticError, StorageError
from warre.storage.fs.disk import os_errors

_STANDARD_INPUT = ("-", "/dev/stdin")
_WEB = re.compile(r"https?://", re.IGNORECASE)
_BLOCK_SIZE = 1 << 20
_TIMEOUT_SECONDS = 60


def is_stream(path: str) -> bool:
    return path in _STANDARD_INPUT or bool(_WEB.match(path)) or _is_pipe(path)


def stream_label(path: str) -> str:
    """What a message calls it. A URL's login and query may hold secrets."""
    if not _WEB.match(path):
        return "standard input" if path in _STANDARD_INPUT else path
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", path)


class Streams:
    """Saves pipes and URLs to scratch files, so that they can be read as tables.

    A pipe is read once for the whole session, and a URL again at each call.

    `standard_input` is set by a command whose statements come from elsewhere.
    """

    def __init__(self, scratch_folder: Callable[[], Path]) -> None:
        self.standard_input: BinaryIO | None = None
        self._scratch_folder = scratch_folder
        self._folders: dict[str, Path] = {}
        self._failed: set[str] = set()

    def saved(self, path: str) -> str:
        """The path of a file with the stream's bytes."""
        label = stream_label(path)
        with os_errors(f"read {label}"):
            if _WEB.match(path):
                return self._downloaded(path, label)
            if label in self._failed:
                raise StorageError(f"part of {label} was lost when an earlier read of it stopped")
            if label not in self._folders:
                with self._opened(path) as pipe:
                    self._failed.add(label)
                    _save(pipe, self._new_folder(label) / "data")
                    self._failed.remove(label)
            return str(self._folders[label] / "data")

    def _opened(self, path: str) -> BinaryIO:
        if path not in _STANDARD_INPUT:
            return open(path, "rb")
        if self.standard_input is None:
            raise SemanticError(
                f"{path!r} stands for data that is piped to the command, as in "
                f'cat a.csv | warre -e "SELECT * FROM {path!r}"'
            )
        return open(self.standard_input.fileno(), "rb", closefd=False)

    def _downloaded(self, url: str, label: str) -> str:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import urlopen

        try:
            # The name's suffixes help to tell the format.
            name = "data" + "".join(re.findall(r"\.\w{1,9}", Path(urlsplit(url).path).name)[-4:])
            with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                _save(response, file := self._new_folder(url) / name)
                if response.length:
                    raise StorageError(f"cannot read {label}: the download was cut short")
        except HTTPError as error:  # whose text would show the whole URL
            error.close()
            raise StorageError(f"cannot read {label}: HTTP {error.code} {error.reason}") from None
        except (HTTPException, ValueError):
            raise StorageError(f"cannot read {label}: a bad address or a bad answer") from None
        return str(file)

    def _new_folder(self, key: str) -> Path:
        if key in self._folders:
            shutil.rmtree(self._folders[key], ignore_errors=True)
        folder = self._folders[key] = self._scratch_folder() / uuid.uuid4().hex
        folder.mkdir()
        return folder


def _is_pipe(path: str) -> bool:
    return "\0" not in path and os.path.exists(path) and Path(path).is_fifo()


def _save(source: BinaryIO, file: Path) -> None:
    with file.open("xb") as target:
        while block := source.read(_BLOCK_SIZE):
            cancel_point()
            target.write(block)
