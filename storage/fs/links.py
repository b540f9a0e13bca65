"""A remote folder of staged or retired files is known by a link in the state folder."""

from __future__ import annotations

from warre.storage.fs.filesystem import remove_private_folder


class Links:
    """Where all sessions see one state folder, they see each other's links with no help."""

    def share(self, link: str, known_as: str | None = None) -> None:
        """Let other machines know where a private folder is, if it is remote."""

    def reveal(self, parent: str) -> None:
        """Make the links that other machines have shared in this folder."""

    def remove_folder(self, path: str) -> None:
        """Remove a private folder, and any link to it."""
        remove_private_folder(path)
