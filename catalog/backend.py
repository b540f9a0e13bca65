"""The SQL database that holds the metastore, as the rest of the catalog sees it."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from warre.core.errors import SemanticError, StorageError


class Backend(ABC):
    """An open, migrated database that threads may share. It raises only Warre's own errors.

    Statements mark their parameters with `?`. One that runs outside a transaction commits at once.
    `name` is what messages call the database.
    """

    def __init__(self, name: str, warehouse: str) -> None:
        self.name = name
        self._warehouse = warehouse
        self._prefix = os.path.join(warehouse, "")

    @abstractmethod
    def run(self, statement: str, *parameters: object) -> list[Any]:
        """Run a statement, and return its rows."""

    @abstractmethod
    def update(self, statement: str, *parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""

    @abstractmethod
    def transaction(
        self, on_commit: Callable[[], None] = lambda: None
    ) -> AbstractContextManager[None]:
        """Make all the changes inside durably, or none. No other writer runs meanwhile.

        `on_commit` is called if they were made, even when a Ctrl-C comes at that moment.
        """

    @abstractmethod
    def integrity_faults(self) -> list[str]:
        """What the database's own checks find wrong with it."""

    @abstractmethod
    def close(self) -> None: ...

    def stored_path(self, path: str) -> str:
        """Relative if it is in the warehouse, so that a moved or copied one uses its own files."""
        return "." if path == self._warehouse else path.removeprefix(self._prefix)

    def full_path(self, stored: str) -> str:
        if stored == ".":
            return self._warehouse
        return stored if stored.startswith("/") or "://" in stored else self._prefix + stored

    def damaged(self, cause: object) -> StorageError:
        return StorageError(
            f"the metastore {self.name} is damaged ({cause}); restore it from a backup, or move "
            "it aside and create the tables again over their folders, which are untouched"
        )

    @contextmanager
    def decoding(self, subject: str = "a definition") -> Iterator[None]:
        """A stored document that cannot be read inside is reported as damage."""
        try:
            yield
        except (ValueError, KeyError, TypeError, SemanticError) as error:
            raise self.damaged(f"{subject} cannot be read: {error}") from error
