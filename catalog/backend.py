"""The SQL database that holds the metastore, as the rest of the catalog sees it."""

from __future__ import annotations

import os
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from warre.catalog.migrations import MIGRATIONS
from warre.core.errors import DamagedMetastore, SemanticError, StorageError

BUSY_SECONDS = 120  # how long a transaction waits for another to end


class Backend(ABC):
    """An open, migrated database that threads may share. It raises only Warre's own errors.

    Statements mark their parameters with `?`. One that runs outside a transaction commits at once.
    `name` is what messages call the database, and `home` what they call the warehouse.
    """

    def __init__(self, name: str, warehouse: str, home: str | None = None) -> None:
        self.name = name
        self._home = home or warehouse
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
    def copy_to(self, path: Path) -> None:
        """Save it as a SQLite file, or replace all that such a file holds, in one durable step.

        A damaged database is refused.
        """

    @abstractmethod
    def require_in_place(self) -> None:
        """Raise StorageError if the warehouse has been moved or replaced since it was opened."""

    @abstractmethod
    def close(self) -> None: ...

    def recent_reads(self) -> AbstractContextManager[None]:
        """Inside, this thread may miss others' changes until it takes a lock or writes."""
        return nullcontext()

    def now_ns(self) -> int:
        """The time by a clock that all the sessions share."""
        return time.time_ns()

    def known_format(self, version: int) -> int:
        if version > len(MIGRATIONS):
            raise StorageError(
                f"the metastore {self.name} has format {version}, from a newer Warre; this one "
                f"reads formats up to {len(MIGRATIONS)}, so upgrade it"
            )
        return version

    def stored_path(self, path: str) -> str:
        """Relative if it is in the warehouse, so that a moved or copied one uses its own files."""
        return "." if path == self._warehouse else path.removeprefix(self._prefix)

    def full_path(self, stored: str) -> str:
        if stored == ".":
            return self._warehouse
        return stored if stored.startswith("/") or "://" in stored else self._prefix + stored

    def damaged(self, cause: object) -> DamagedMetastore:
        return self._lost(f"damaged ({cause})")

    def _lost(self, state: str) -> DamagedMetastore:
        return DamagedMetastore(
            f"the metastore {self.name} is {state}; the tables' files are untouched, and warre "
            f"recover --warehouse {shlex.quote(self._home)} puts back a recent copy of it, "
            "unless you would rather restore the warehouse from a backup"
        )

    @contextmanager
    def decoding(self, subject: str = "a definition") -> Iterator[None]:
        """A stored document that cannot be read inside is reported as damage."""
        try:
            yield
        except (ValueError, KeyError, TypeError, SemanticError) as error:
            raise self.damaged(f"{subject} cannot be read: {error}") from error
