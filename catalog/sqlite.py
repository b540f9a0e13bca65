"""The embedded backend: a SQLite file, which is migrated when it is opened."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from warre.catalog.backend import Backend
from warre.catalog.migrations import APPLICATION_ID, MIGRATIONS
from warre.core.errors import Conflict, SemanticError, StorageError

_BUSY_SECONDS = 120
_UNREADABLE_DEFINITIONS = " UNION ALL ".join(
    f"SELECT 1 FROM {name} WHERE NOT json_valid(definition)"
    for name in ("databases", "tables", "layouts", "functions")
)


class SqliteBackend(Backend):
    """Threads take turns on it, and SQLite's own locks keep processes apart."""

    def __init__(self, path: Path, warehouse: Path, was_used: bool = False) -> None:
        """`was_used` says that the warehouse has been written to, so the file is not new."""
        super().__init__(str(path), str(warehouse))
        if was_used and not os.path.lexists(path):
            raise self._lost("missing")
        if was_used and os.path.isfile(path) and not os.path.getsize(path):
            raise self.damaged("it is empty")  # SQLite would take it for a new one
        self._lock = threading.RLock()
        with self._translating_errors():
            self._sqlite = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._opened = os.stat(path)
            self._version()  # before anything is changed
            # Unlike a write-ahead log, a rollback journal lets a read-only warehouse be read.
            for pragma in ("journal_mode = TRUNCATE", "synchronous = FULL", "foreign_keys = ON"):
                self.run(f"PRAGMA {pragma}")
            self.run("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the drive's cache
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._sqlite.close()

    def require_in_place(self) -> None:
        with suppress(OSError):
            if os.path.samestat(os.stat(self.name), self._opened):
                return
        raise StorageError(
            f"the metastore {self.name} was moved, deleted or replaced while it was open; "
            "connect again, to the warehouse where it is now"
        )

    def copy_to(self, path: Path) -> None:
        with self._lock, self._translating_errors():
            self._version()
            if self.run(_UNREADABLE_DEFINITIONS):
                raise self.damaged("a definition cannot be read")
            if (fault := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
                raise self.damaged(fault)
            with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as copy:
                self._sqlite.backup(copy)

    def run(self, statement: str, *parameters: object) -> list[Any]:
        with self._lock, self._translating_errors():
            if not self._sqlite.in_transaction:
                self.require_in_place()
            return self._sqlite.execute(statement, parameters).fetchall()

    def update(self, statement: str, *parameters: object) -> int:
        with self._lock, self._translating_errors():
            return self._sqlite.execute(statement, parameters).rowcount

    def integrity_faults(self) -> list[str]:
        faults = [text for (text,) in self.run("PRAGMA integrity_check") if text != "ok"]
        orphans = self.run("PRAGMA foreign_key_check")
        return faults + [f"a row of {table} has no {parent}" for table, _, parent, _ in orphans]

    @contextmanager
    def transaction(self, on_commit: Callable[[], None] = lambda: None) -> Iterator[None]:
        with self._lock:
            try:
                self.run("BEGIN IMMEDIATE")
                self._version()  # a newer Warre may have migrated it since it was opened
                yield
                self._commit(on_commit)
            finally:
                with self._translating_errors():
                    self._sqlite.rollback()

    def _commit(self, on_commit: Callable[[], None]) -> None:
        try:
            self.run("COMMIT")
            on_commit()
        except KeyboardInterrupt:  # a Ctrl-C during the COMMIT is raised once that is done
            if not self._sqlite.in_transaction:
                on_commit()
            raise

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        if os.access(self.name, os.W_OK):
            self._run_migrations()
            return
        # A warehouse that may only be read stays in its format, and is read through a copy.
        with self._translating_errors(), closing(self._sqlite) as stored:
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
                f"the metastore {self.name} has format {version}, from a newer Warre; this one "
                f"reads formats up to {len(MIGRATIONS)}, so upgrade it"
            )
        return int(version)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise SemanticError(f"{error.object!r} is not valid UTF-8 text") from None
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
                    raise self.damaged(error) from error
                case sqlite3.SQLITE_BUSY:
                    message = f"another process has held the metastore {self.name} for too long"
                    raise Conflict(message) from error
            raise StorageError(f"cannot use the metastore {self.name}: {error}") from error
