"""Takes the files of ADD FILE to workers that do not see them, through the scratch folder."""

from __future__ import annotations

import os
import sys
import tarfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_128_hexdigest

from warre.exec.cluster import scratch
from warre.sql.plan.nodes import Script
from warre.storage.fs.objects.errors import store_errors
from warre.storage.fs.paths import STATE_FOLDER
from warre.udfs.python.functions import Code

_UNPACKING = threading.Lock()


@dataclass(frozen=True)
class AddedFiles:
    """The added files. `stamp` hashes their sizes and times, and `archive` is a copy's URL."""

    paths: tuple[str, ...]
    stamp: str
    archive: str

    @classmethod
    def sent(cls, paths: tuple[str, ...], folder: scratch.Scratch) -> AddedFiles:
        added = cls(paths, _stamp(paths), folder.new_url("added"))
        with (
            store_errors("send the added files to the cluster"),
            scratch.create(added.archive) as stream,
            tarfile.open(fileobj=stream, mode="w|", dereference=True) as archive,
        ):
            for name, path in _members(paths):
                archive.add(path, name, recursive=False)
        return added

    def copies_in(self, local_folder: Path) -> Path | None:
        """The folder of this worker's copies, or None if it can see the originals."""
        if _stamp(self.paths) == self.stamp:
            return None
        copies = local_folder / f"warre-added-{self.stamp}"
        with _UNPACKING:
            if not copies.exists():
                with (
                    TemporaryDirectory(dir=local_folder) as private,
                    scratch.open_file(self.archive) as stream,
                    tarfile.open(fileobj=stream, mode="r|") as archive,
                ):
                    (unfinished := Path(private, "files")).mkdir()
                    archive.extractall(unfinished, filter="data")
                    unfinished.rename(copies)
        return copies


def on_worker(user: Code | Script, copies: Path | None) -> Code | Script:
    """The same code or script, with the paths that it has on this machine."""
    if isinstance(user, Code):
        user = replace(user, python_path=tuple(dict.fromkeys((*sys.path, *user.python_path))))
    if copies is None:
        return user
    moved = {path: str(copies / os.path.basename(path)) for path in user.resources}
    if isinstance(user, Script):
        return replace(user, resources=tuple(moved.values()))

    def new_path(path: str) -> str:
        for old, new in moved.items():
            if Path(path).is_relative_to(old):
                return new + path.removeprefix(old)
        return path

    sources = {name: replace(s, path=new_path(s.path)) for name, s in user.sources.items()}
    return replace(user, folder=str(copies), resources=tuple(moved.values()), sources=sources)


def _stamp(paths: Sequence[str]) -> str:
    facts: list[object] = [paths]
    for name, path in _members(paths):
        with suppress(OSError):
            status = path.stat()
            facts.append((name, status.st_size, status.st_mtime_ns) if path.is_file() else name)
    return xxh3_128_hexdigest(repr(facts).encode())


def _members(paths: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Each file and folder, with its name beside the other added files."""
    for root in map(Path, paths):
        found = [root]
        for parent, folders, names in os.walk(root, followlinks=True):
            folders[:] = set(folders) - {STATE_FOLDER, "__pycache__"}
            found += (Path(parent, name) for name in (*folders, *names))
        for path in sorted(found):
            if os.path.isfile(path) or os.path.isdir(path):
                yield str(path.relative_to(root.parent)), path
