"""The embedded backend: a SQLite file, which is migrated when it is opened."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from warre.catalog.backend import BUSY_SECONDS, Backend
from warre.catalog.migrations import APPLICATION_ID, MIGRATIONS
from warre.core.errors import Conflict, SemanticError, StorageError

_RETIRED = 1_000_000  # the format of a metastore that was moved to PostgreSQL
_UNREADABLE_DEFINITIONS = " UNION ALL ".join(
    f"SELECT 1 FROM {name} WHERE NOT json_valid(definition)"
    for name in ("databases", "tables", "layouts", "functions")
)


class StoredTable(NamedTuple):
    """One of the metastore's tables, for copying it between databases."""

    name: str
    columns: list[str]

    @property
    def select(self) -> str:
        order = " ORDER BY rowid" if self.name == "trash" else ""  # its entries keep their order
        return f"SELECT {', '.join(self.columns)} FROM {self.name}{order}"

    def insert(self, rows: int = 1) -> str:
        values = ", ".join([f"({', '.join('?' * len(self.columns))})"] * rows)
        return f"INSERT INTO {self.name} ({', '.join(self.columns)}) VALUES {values}"


def is_retired(path: Path) -> bool:
    """Whether the file is what a move to PostgreSQL left of a metastore."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as file:
        return bool(file.execute("PRAGMA user_version").fetchone() == (_RETIRED,))
    return False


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
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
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
            if self.has_unreadable_definition():
                raise self.damaged("a definition cannot be read")
            if (fault := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
                raise self.damaged(fault)
            with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as copy:
                self._sqlite.backup(copy)

    def has_unreadable_definition(self) -> bool:
        return bool(self.run(_UNREADABLE_DEFINITIONS))

    def definitions(self) -> list[str]:
        """The statements that make its tables and indexes as they are now."""
        query = "SELECT sql FROM sqlite_master WHERE sql LIKE 'CREATE%' ORDER BY rowid"
        return [statement for (statement,) in self.run(query)]

    def stored_tables(self) -> list[StoredTable]:
        """Each comes after those that it refers to."""
        names = self.run("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
        query = "SELECT name FROM pragma_table_info(?)"
        return [StoredTable(name, [c for (c,) in self.run(query, name)]) for (name,) in names]

    def replace_rows(self, contents: Sequence[list[Any]]) -> None:
        """`contents` has the new rows of each of the `stored_tables`."""
        tables = self.stored_tables()
        with self.transaction(), self._translating_errors():
            for table in reversed(tables):
                self.run(f"DELETE FROM {table.name}")
            for table, rows in zip(tables, contents, strict=True):
                self._sqlite.executemany(table.insert(), rows)

    def retire(self) -> None:
        """In a transaction, make it one that no session of any release can read or write."""
        for table in reversed(self.stored_tables()):
            self.run(f"DROP TABLE {table.name}")
        self.run(f"PRAGMA user_version = {_RETIRED}")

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
        if version == _RETIRED:
            raise self._moved()
        return self.known_format(version)

    def _moved(self) -> StorageError:
        return StorageError(
            f"the metastore of the warehouse {self._home} has been moved to PostgreSQL; connect "
            "again, and name its database with --metastore"
        )

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise SemanticError(f"{error.object!r} is not valid UTF-8 text") from None
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_ERROR if is_retired(Path(self.name)):
                    raise self._moved() from None
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
                    raise self.damaged(error) from error
                case sqlite3.SQLITE_BUSY:
                    message = f"another process has held the metastore {self.name} for too long"
                    raise Conflict(message) from error
            raise StorageError(f"cannot use the metastore {self.name}: {error}") from error
