"""The metastore's SQLite file: opening it, migrating it, transactions and their errors."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from warre.catalog.migrations import APPLICATION_ID, MIGRATIONS
from warre.core.errors import Conflict, SemanticError, StorageError

_BUSY_SECONDS = 120


class Connection:
    """Threads take turns on it, and SQLite's own locks keep processes apart."""

    def __init__(self, path: Path, warehouse: Path, was_used: bool = False) -> None:
        self.path = path
        if was_used and os.path.isfile(path) and not os.path.getsize(path):
            raise self.damaged("it is empty")  # SQLite would take it for a new one
        self._warehouse = str(warehouse)
        self._prefix = os.path.join(warehouse, "")
        self._turn = threading.RLock()
        with self._explained():
            self._sqlite = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._version()  # before anything is changed
            # Unlike a write-ahead log, a rollback journal lets a read-only warehouse be read.
            for pragma in ("journal_mode = TRUNCATE", "synchronous = FULL", "foreign_keys = ON"):
                self.run(f"PRAGMA {pragma}")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._sqlite.close()

    def run(self, statement: str, *parameters: object) -> list[Any]:
        with self._turn, self._explained():
            return self._sqlite.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self, on_commit: Callable[[], None] = lambda: None) -> Iterator[None]:
        """All the changes made inside, durably, or none of them."""
        with self._turn:
            try:
                self.run("BEGIN IMMEDIATE")
                self._version()  # a newer Warre may have migrated it since it was opened
                yield
                self._commit(on_commit)
            finally:
                with self._explained():
                    self._sqlite.rollback()

    def _commit(self, on_commit: Callable[[], None]) -> None:
        try:
            self.run("COMMIT")
            on_commit()
        except KeyboardInterrupt:  # a Ctrl-C during the COMMIT is raised once that is done
            if not self._sqlite.in_transaction:
                on_commit()
            raise

    def stored_path(self, path: str) -> str:
        """Relative if it is in the warehouse, so that a moved or copied one uses its own files."""
        return "." if path == self._warehouse else path.removeprefix(self._prefix)

    def full_path(self, stored: str) -> str:
        if stored == ".":
            return self._warehouse
        return stored if stored.startswith("/") or "://" in stored else self._prefix + stored

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        if os.access(self.path, os.W_OK):
            self._run_migrations()
            return
        # A warehouse that may only be read stays in its format, and is read through a copy.
        with self._explained(), closing(self._sqlite) as stored:
            self._sqlite = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            stored.backup(self._sqlite)
        self._run_migrations()
        self.run("PRAGMA query_only = ON")

    def _run_migrations(self) -> None:
        with self.transaction():
            for migration in MIGRATIONS[self._version() :]:  # another process may have been first
                for statement in migration:
                    self.run(statement)
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        ((application, version, objects),) = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if objects and application != APPLICATION_ID:
            raise self.damaged("it is another program's database")
        if version > len(MIGRATIONS):
            raise StorageError(
                f"the metastore {self.path} has format {version}, from a newer Warre; this one "
                f"reads formats up to {len(MIGRATIONS)}, so upgrade it"
            )
        return int(version)

    def damaged(self, cause: object) -> StorageError:
        return StorageError(
            f"the metastore {self.path} is damaged ({cause}); restore it from a backup, or move "
            "it aside and create the tables again over their folders, which are untouched"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise SemanticError(f"{error.object!r} is not valid UTF-8 text") from None
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
                    raise self.damaged(error) from error
                case sqlite3.SQLITE_BUSY:
                    message = f"another process has held the metastore {self.path} for too long"
                    raise Conflict(message) from error
            raise StorageError(f"cannot use the metastore {self.path}: {error}") from error
