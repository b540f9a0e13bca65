"""The folder `.warre`, in which a warehouse keeps its own files."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from warre.storage.fs.disk import make_folders
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.fs.privacy import keep_private


class StateFolder:
    """It is in `root`. `home` is where the databases go, which on a disk is the same folder.

    Every session sees the same files in it, so there is nothing to publish or fetch.
    """

    def __init__(self, root: Path, home: str | None = None) -> None:
        self.root = root
        self.home = home or str(root)
        self.trash, self.work = (str(root / STATE_FOLDER / name) for name in ("trash", "work"))

    def make(self, *others: str) -> None:
        make_folders([str(self.root)])
        make_folders([self.trash, self.work, *others], 0o700)
        keep_private(str(self.root / STATE_FOLDER))

    def publish(self, path: Path) -> None:
        """Let other machines fetch one of its files."""

    def fetch(self, path: Path) -> None:
        """Bring one of its files up to date, or remove it if none is published."""

    def withdraw(self, folder: Path, kept: Collection[str] = ()) -> None:
        """Delete what was published in one of its folders, except the files of these names."""
