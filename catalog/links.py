"""Where the remote private folders are, for machines that share no state folder."""

from __future__ import annotations

from warre.catalog.backend import Backend


class LinkRecords:
    """A link is named by its parent, which is a folder of the state folder, and its name."""

    def __init__(self, backend: Backend) -> None:
        self._run = backend.run
        self._stored = backend.stored_path

    def add(self, parent: str, name: str, url: str) -> None:
        self._run(
            "INSERT INTO links (parent, name, url) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            *(self._stored(parent), name, url),
        )

    def in_folder(self, parent: str) -> dict[str, str]:
        return dict(self._run("SELECT name, url FROM links WHERE parent = ?", self._stored(parent)))

    def url(self, parent: str, name: str) -> str | None:
        query = "SELECT url FROM links WHERE parent = ? AND name = ?"
        return next((url for (url,) in self._run(query, self._stored(parent), name)), None)

    def remove(self, parent: str, name: str) -> None:
        self._run("DELETE FROM links WHERE parent = ? AND name = ?", self._stored(parent), name)
