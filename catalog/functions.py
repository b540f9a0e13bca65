"""Permanent functions: what listing them shows, and the files that hold their code."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from warre.catalog.backend import Backend


@dataclass(frozen=True)
class StoredFunction:
    """`target` is `module.function`, among its files or installed. Each CREATE gives a new `id`.

    `signature` and `help` were read at CREATE, so that showing them runs none of its code.
    """

    id: str
    database: str
    name: str
    target: str
    signature: str
    help: str

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"


class FunctionCatalog:
    """Permanent functions. Changes must be made inside a storage transaction."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def names(self) -> list[str]:
        """The names of all functions, as `database.name`."""
        rows = self._run("SELECT database, name FROM functions ORDER BY database, name")
        return [f"{database}.{name}" for database, name in rows]

    def names_in(self, database: str) -> list[str]:
        rows = self._run("SELECT name FROM functions WHERE database = ? ORDER BY name", database)
        return [name for (name,) in rows]

    def find(self, database: str, name: str) -> StoredFunction | None:
        rows = self._run(
            "SELECT id, definition FROM functions WHERE database = ? AND name = ?", database, name
        )
        if not rows:
            return None
        [(function_id, definition)] = rows
        with self._backend.decoding(f"function {name}"):
            document = json.loads(definition)
            facts = document["target"], document["signature"], document["help"]
        return StoredFunction(function_id, database, name, *facts)

    def file_names(self, function: StoredFunction) -> list[str]:
        rows = self._run(
            "SELECT path FROM function_files WHERE function_id = ? ORDER BY path", function.id
        )
        return [path for (path,) in rows]

    def files(self, function: StoredFunction) -> dict[str, bytes]:
        """A function's files, keyed by relative path with `/` between folders."""
        rows = self._run(
            "SELECT path, content FROM function_files WHERE function_id = ?", function.id
        )
        if any(part in ("", ".", "..") for path, _ in rows for part in path.split("/")):
            raise self._backend.damaged(f"function {function.name} has a file with a bad path")
        return dict(rows)

    def add(self, function: StoredFunction, files: Mapping[str, bytes]) -> None:
        document = {
            "target": function.target,
            "signature": function.signature,
            "help": function.help,
        }
        self._run(
            "INSERT INTO functions (id, database, name, definition) VALUES (?, ?, ?, ?)",
            function.id,
            function.database,
            function.name,
            json.dumps(document),
        )
        for path, content in files.items():
            self._run(
                "INSERT INTO function_files (function_id, path, content) VALUES (?, ?, ?)",
                function.id,
                path,
                content,
            )

    def remove(self, database: str, name: str) -> None:
        self._run("DELETE FROM functions WHERE database = ? AND name = ?", database, name)
