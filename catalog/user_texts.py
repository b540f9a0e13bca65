"""What a server keeps for each of its users: past queries, saved queries and the editor's text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from warre.catalog.backend import Backend


class UserTexts:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def saved(self, user: str) -> dict[str, str]:
        """The user's texts by their names."""
        query = "SELECT name, text FROM saved_queries WHERE owner = ? ORDER BY name"
        return {name: text.decode() for name, text in self._run(query, user)}

    def owners(self) -> list[str]:
        """The names under which texts are saved."""
        return [name for (name,) in self._run("SELECT DISTINCT owner FROM saved_queries")]

    def save(self, user: str, name: str, text: str) -> None:
        self._run(
            "INSERT INTO saved_queries (owner, name, text) VALUES (?, ?, ?)"
            " ON CONFLICT (owner, name) DO UPDATE SET text = excluded.text",
            user,
            name,
            text.encode(),
        )

    def remove(self, user: str, name: str) -> None:
        self._run("DELETE FROM saved_queries WHERE owner = ? AND name = ?", user, name)

    def past_queries(self, user: str) -> list[dict[str, Any]]:
        """Oldest first."""
        query = "SELECT definition FROM past_queries WHERE owner = ? ORDER BY submitted_at"
        rows = self._run(query, user)
        with self._backend.decoding("a past query"):
            return [json.loads(text) for (text,) in rows]

    def add_past_query(self, user: str, document: Mapping[str, Any]) -> None:
        self._run(
            "INSERT INTO past_queries (id, owner, submitted_at, definition) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET definition = excluded.definition",
            document["id"],
            user,
            document["submitted"],
            json.dumps(document),
        )

    def keep_latest_queries(self, user: str, count: int) -> None:
        self._run(
            "DELETE FROM past_queries WHERE owner = ? AND id NOT IN"
            " (SELECT id FROM past_queries WHERE owner = ? ORDER BY submitted_at DESC LIMIT ?)",
            user,
            user,
            count,
        )
