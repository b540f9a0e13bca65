"""Makes, fills and upgrades the tables in PostgreSQL, and records whose metastore it is.

The catalog's tables are not defined here. They are copied from a SQLite metastore, so a new
warehouse is the copy of an empty one.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from warre.catalog.migrations import MIGRATIONS
from warre.catalog.postgres.backend import PostgresBackend
from warre.catalog.postgres.connection import SCHEMA
from warre.catalog.postgres.lock_keys import LockKind
from warre.catalog.sqlite import SqliteBackend, StoredTable
from warre.core.errors import StorageError

_ROWS_IN_A_STATEMENT = 200
_OWN_TABLES = (
    """CREATE TABLE pairing (
        format INTEGER NOT NULL,
        token TEXT NOT NULL,
        home BLOB NOT NULL,
        inode TEXT NOT NULL,
        is_settled INTEGER NOT NULL DEFAULT 0,
        commits INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE live_sessions (
        id TEXT PRIMARY KEY,
        lock_key INTEGER NOT NULL,
        is_dead INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE receipts (
        client TEXT PRIMARY KEY,
        number INTEGER NOT NULL,
        saved_at TIMESTAMPTZ NOT NULL
    )""",
)
_GENERATED_IDS = (
    "SELECT table_name, column_name FROM information_schema.columns"
    f" WHERE table_schema = '{SCHEMA}' AND identity_generation = 'BY DEFAULT'"
)


class Pairing(NamedTuple):
    """The warehouse that a metastore belongs to, which holds the same `token`.

    `inode` is that of its state folder, which a copy does not share. Until it `is_settled`, the
    warehouse may not have got the token, and nothing has used the metastore.
    """

    token: str
    home: str
    inode: str
    is_settled: bool = False


class Schema:
    def __init__(self, backend: PostgresBackend) -> None:
        self._backend = backend
        self._run = backend.run

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep others from pairing this database meanwhile."""
        self._run("SELECT pg_advisory_lock(?)", LockKind.PAIRING.key())
        try:
            yield
        finally:
            self._backend.release("SELECT pg_advisory_unlock(?)", LockKind.PAIRING.key())

    def pairing(self) -> Pairing | None:
        """None if the database holds no metastore."""
        if not self._run("SELECT 1 FROM pg_tables WHERE schemaname = ? LIMIT 1", SCHEMA):
            return None
        rows = self._run("SELECT token, home, inode, is_settled FROM pairing")
        with self._backend.decoding("the name of its warehouse"):
            ((token, home, inode, is_settled),) = rows
        return Pairing(token, os.fsdecode(home), inode, bool(is_settled))

    def open(self, pairing: Pairing) -> None:
        """Begin to use it, in the current format."""
        if self._version() < len(MIGRATIONS) or not pairing.is_settled:
            with self._backend.changing_schema():
                for statement in chain.from_iterable(MIGRATIONS[self._version() :]):
                    self._run(statement)
                self._run("UPDATE pairing SET format = ?, is_settled = 1", len(MIGRATIONS))
        self._backend.bind(len(MIGRATIONS), pairing.token)

    def pair_again(self, pairing: Pairing) -> None:
        with self._backend.changing_schema():
            statement = "UPDATE pairing SET token = ?, home = ?, inode = ?"
            self._run(statement, pairing.token, os.fsencode(pairing.home), pairing.inode)

    def set_aside(self) -> None:
        """Keep a damaged metastore under another name."""
        with self._backend.changing_schema():
            name = f"{SCHEMA}_damaged_{time.strftime('%Y%m%dt%H%M%S')}"
            self._run(f"ALTER SCHEMA {SCHEMA} RENAME TO {name}")

    def fill(self, source: SqliteBackend, pairing: Pairing) -> None:
        """Become a copy of `source` in one step, in place of any copy that was never settled."""
        with self._backend.changing_schema():
            if (earlier := self.pairing()) and earlier.is_settled:
                raise StorageError(f"the metastore {self._backend.name} is already in use")
            if not self._run("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA):
                self._run(f"CREATE SCHEMA {SCHEMA}")
            for (name,) in self._run(
                "SELECT tablename FROM pg_tables WHERE schemaname = ?", SCHEMA
            ):
                self._run(f"DROP TABLE {name} CASCADE")
            for statement in (*source.definitions(), *_OWN_TABLES):
                self._run(statement)
            for table in source.stored_tables():
                self._insert(table, source.run(table.select))
            for name, column in self._run(_GENERATED_IDS):
                sequence = "pg_get_serial_sequence(?, ?)"
                self._run(f"SELECT setval({sequence}, max({column})) FROM {name}", name, column)
            self._run(
                "INSERT INTO pairing (format, token, home, inode) VALUES (?, ?, ?, ?)",
                *(len(MIGRATIONS), pairing.token, os.fsencode(pairing.home), pairing.inode),
            )

    def _insert(self, table: StoredTable, rows: list[tuple[object, ...]]) -> None:
        for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
            batch = rows[start : start + _ROWS_IN_A_STATEMENT]
            self._run(table.insert(len(batch)), *chain.from_iterable(batch))

    def _version(self) -> int:
        return self._backend.known_format(self._run("SELECT format FROM pairing")[0][0])
