"""Reads and writes the catalog's rows. A commit checks each change before it makes it here."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from warre.catalog import documents
from warre.catalog.attachments import AttachmentRecords
from warre.catalog.backend import Backend
from warre.catalog.checksums import ChecksumRecords
from warre.catalog.functions import FunctionCatalog
from warre.catalog.identity import Identity
from warre.catalog.journal import JournalRecords
from warre.catalog.model import Database, Partition, PartitionValues, Table, TableName, Tombstone
from warre.catalog.snapshots import Snapshot
from warre.catalog.statistics import Statistics
from warre.catalog.trash import TrashRecords
from warre.catalog.user_texts import UserTexts
from warre.catalog.written_files import WrittenFiles
from warre.core.errors import Conflict

if TYPE_CHECKING:
    from warre.catalog.grants import GrantRecords
    from warre.catalog.schedules import ScheduleRecords


class Metastore:
    def __init__(self, backend: Backend, session: Callable[[], str] = str) -> None:
        """Of the temporary tables, only those of the session that `session` names are visible."""
        self.backend = backend
        self.attachments = AttachmentRecords(backend)
        self.checksums = ChecksumRecords(backend)
        self.functions = FunctionCatalog(backend)
        self.identity = Identity(backend)
        self.journal = JournalRecords(backend)
        self.user_texts = UserTexts(backend)
        self.trash = TrashRecords(backend, self.table_with_id)
        self.written_files = WrittenFiles(backend)
        self._session = session
        self._run = backend.run
        self._stored = backend.stored_path
        self._full = backend.full_path

    @cached_property
    def schedules(self) -> ScheduleRecords:
        from warre.catalog.schedules import ScheduleRecords  # a query starts sooner without it

        return ScheduleRecords(self.backend)

    @cached_property
    def grants(self) -> GrantRecords:
        from warre.catalog.grants import GrantRecords

        return GrantRecords(self.backend)

    def databases(self) -> list[Database]:
        rows = self._run("SELECT name, location, definition FROM databases ORDER BY name")
        with self.backend.decoding():
            return [
                documents.read_database(name, self._full(location), json.loads(definition))
                for name, location, definition in rows
            ]

    def database(self, name: str) -> Database | None:
        return next((database for database in self.databases() if database.name == name), None)

    def add_database(self, database: Database) -> None:
        self._run(
            "INSERT INTO databases (name, location, definition) VALUES (?, ?, ?)",
            database.name,
            self._stored(database.location),
            json.dumps(documents.database_document(database)),
        )

    def replace_database(self, database: Database) -> None:
        self._run(
            "UPDATE databases SET location = ?, definition = ? WHERE name = ?",
            self._stored(database.location),
            json.dumps(documents.database_document(database)),
            database.name,
        )

    def move_databases(self, home: str) -> None:
        """Those in the warehouse's folder get the same places in another."""
        for database in self.databases():
            place = self._stored(database.location)
            if place == "." or place != database.location:
                location = home if place == "." else f"{home}/{place}"
                self.replace_database(replace(database, location=location))

    def remove_database(self, name: str) -> None:
        self._run("DELETE FROM databases WHERE name = ?", name)
        self.grants.forget_database(name)

    def table_names(self, database: str) -> list[str]:
        rows = self._run(
            "SELECT DISTINCT name FROM tables WHERE database = ? AND session IN ('', ?)"
            " ORDER BY name",
            database,
            self._session(),
        )
        return [name for (name,) in rows]

    def tables(self, database: str) -> list[Table]:
        """Its tables and views, including those that this session's temporary tables hide."""
        return self._tables("database = ? AND session IN ('', ?)", database, self._session())

    def table(self, name: TableName, temporary: bool | None = None) -> Table | None:
        """A table or a view. Unless `temporary` chooses, a temporary table hides the other."""
        found = self._tables(
            "database = ? AND name = ? AND session IN ('', ?)",
            name.database,
            name.table,
            self._session(),
        )
        return next((table for table in found if temporary in (None, table.temporary)), None)

    def temporary_tables(self) -> list[Table]:
        return self._tables("session <> '' AND session = ?", self._session())

    def sessions_with_tables(self) -> list[str]:
        rows = self._run("SELECT DISTINCT session FROM tables WHERE session <> ''")
        return [session for (session,) in rows]

    def remove_tables_of(self, session: str) -> None:
        for (table_id,) in self._run("SELECT id FROM tables WHERE session = ?", session):
            self.written_files.remove_table(table_id)
            self.checksums.forget_table(table_id)
        self._run("DELETE FROM tables WHERE session = ?", session)

    def table_with_id(self, table_id: str) -> Table | None:
        return next(
            iter(self._tables("id = ? AND session IN ('', ?)", table_id, self._session())), None
        )

    def table_of_any_session(self, table_id: str) -> Table | None:
        return next(iter(self._tables("id = ?", table_id)), None)

    def revision(self, table: Table) -> int:
        """A number that grows with each change to the table or its partitions.

        Raises Conflict unless `table` is still the table's definition.
        """
        rows = self._run("SELECT revision FROM tables WHERE id = ?", table.id)
        if not rows or self.table(table.name, table.temporary) != table:
            raise Conflict(f"table {table.name} was dropped or changed while this statement ran")
        return int(rows[0][0])

    def add_table(self, table: Table) -> None:
        self._run(
            "INSERT INTO tables (id, database, name, session, location, definition, last_column_id)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            table.id,
            table.name.database,
            table.name.table,
            self._session() if table.temporary else "",
            self._stored(table.location) or None,
            json.dumps(documents.table_document(table)),
            max(column.id for column in table.all_columns),
        )

    def next_column_id(self, table: Table) -> int:
        """The least id that no column of the table has, or ever had."""
        return int(self._run("SELECT last_column_id FROM tables WHERE id = ?", table.id)[0][0]) + 1

    def replace_table(self, old: Table, new: Table) -> None:
        """Save a new definition under the same id."""
        added = {column.id for column in new.all_columns} - {c.id for c in old.all_columns}
        if added and min(added) < self.next_column_id(old):
            raise Conflict(f"the columns of table {old.name} changed while this statement ran")
        self._run(
            "UPDATE tables SET database = ?, name = ?, location = ?, definition = ?,"
            " last_column_id = coalesce(?, last_column_id), revision = revision + 1 WHERE id = ?",
            new.name.database,
            new.name.table,
            self._stored(new.location),
            json.dumps(documents.table_document(new)),
            max(added, default=None),
            old.id,
        )
        self.grants.follow_columns(old, new)

    def remove_table(self, table: Table) -> None:
        self.grants.forget_table(table.id)
        self._run("DELETE FROM tables WHERE id = ?", table.id)

    def partitions(self, table: Table) -> list[Partition]:
        """A table's registered partitions. Discovered ones are not stored."""
        rows = self._run(
            "SELECT key, location, layout_id FROM partitions WHERE table_id = ? ORDER BY key",
            table.id,
        )
        stored_layouts = self._run(
            "SELECT id, definition FROM layouts WHERE table_id = ?", table.id
        )
        with self.backend.decoding():
            layouts = {n: documents.read_layout(json.loads(text)) for n, text in stored_layouts}
            keys = json.loads(f"[{','.join(row[0] for row in rows)}]")  # one call is far quicker
            return [
                Partition(tuple(values), self._full(location), *layouts[layout])
                for values, (_, location, layout) in zip(keys, rows, strict=True)
            ]

    def outside_partitions(self, table: Table) -> dict[PartitionValues, str]:
        """The locations of the partitions that are not in the table's own folder."""
        rows = self._run(
            "SELECT key, location FROM partitions WHERE table_id = ? AND outside = 1", table.id
        )
        with self.backend.decoding():
            return {tuple(json.loads(key)): self._full(location) for key, location in rows}

    def save_partition(self, table: Table, partition: Partition) -> None:
        """Register a partition, in place of any partition or tombstone with its values."""
        key = _key(partition.values)
        layout = json.dumps(documents.layout_document(partition.format, partition.columns))
        self._run(
            "INSERT INTO layouts (table_id, definition) VALUES (?, ?) ON CONFLICT DO NOTHING",
            table.id,
            layout,
        )
        self._run(
            "INSERT INTO partitions (table_id, key, location, outside, layout_id)"
            " SELECT table_id, ?, ?, ?, id FROM layouts WHERE table_id = ? AND definition = ?"
            " ON CONFLICT (table_id, key) DO UPDATE SET location = excluded.location,"
            " outside = excluded.outside, layout_id = excluded.layout_id",
            key,
            self._stored(partition.location),
            not partition.location.startswith(table.location + "/"),
            table.id,
            layout,
        )
        self._run("DELETE FROM tombstones WHERE table_id = ? AND key = ?", table.id, key)
        self._advance_revision(table)

    def remove_partition(self, table: Table, values: PartitionValues) -> None:
        self._run("DELETE FROM partitions WHERE table_id = ? AND key = ?", table.id, _key(values))
        self._run("DELETE FROM statistics WHERE table_id = ? AND key = ?", table.id, _key(values))
        self._advance_revision(table)

    def statistics(
        self, table: Table, only: Sequence[PartitionValues] | None = None
    ) -> dict[PartitionValues, Statistics]:
        """Those of all its partitions, or of `only` a few."""
        query, keys = "SELECT key, definition FROM statistics WHERE table_id = ?", []
        if only is not None:
            keys = list(map(_key, only))
            query += f" AND key IN ({', '.join('?' * len(keys)) or 'NULL'})"
        rows = self._run(query, table.id, *keys)
        with self.backend.decoding():
            return {
                tuple(json.loads(key)): documents.read_statistics(json.loads(definition))
                for key, definition in rows
            }

    def save_statistics(
        self, table: Table, values: PartitionValues, statistics: Statistics
    ) -> None:
        self._run(
            "INSERT INTO statistics (table_id, key, definition) VALUES (?, ?, ?)"
            " ON CONFLICT (table_id, key) DO UPDATE SET definition = excluded.definition",
            table.id,
            _key(values),
            json.dumps(documents.statistics_document(statistics)),
        )

    def tombstones(self, table: Table) -> list[Tombstone]:
        rows = self._run(
            "SELECT key, location FROM tombstones WHERE table_id = ? ORDER BY key, location",
            table.id,
        )
        with self.backend.decoding():
            return [Tombstone(tuple(json.loads(key)), self._full(path)) for key, path in rows]

    def add_tombstone(self, table: Table, tombstone: Tombstone) -> None:
        self._run(
            "INSERT INTO tombstones (table_id, key, location) VALUES (?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            table.id,
            _key(tombstone.values),
            self._stored(tombstone.location),
        )
        self._advance_revision(table)

    def clear_tombstones(self, table: Table) -> None:
        self._run("DELETE FROM tombstones WHERE table_id = ?", table.id)
        self._advance_revision(table)

    def locations(self) -> list[tuple[str, str, str]]:
        """(table id, table location, folder) for each table, and each partition outside it."""
        rows = self._run(
            "SELECT id, location, location FROM tables WHERE location IS NOT NULL UNION ALL"
            " SELECT id, tables.location, partitions.location"
            " FROM partitions JOIN tables ON id = table_id WHERE outside = 1"
        )
        return [(table_id, self._full(home), self._full(path)) for table_id, home, path in rows]

    def views_for_rewriting(self) -> list[Table]:
        """The materialized views that have rewriting enabled."""
        found = self.tables_that_mention('"rewrite_enabled": true')
        return [t for t in found if t.is_materialized_view and t.view and t.view.rewrite_enabled]

    def tables_that_mention(self, text: str) -> list[Table]:
        """The tables whose stored definition contains the text, ignoring case."""
        return self._tables("definition LIKE ?", f"%{text}%")

    def snapshot(self, table: Table, partitions: Iterable[Partition]) -> Snapshot:
        """All that is needed to define the table and these partitions again."""
        ((revision, last_column_id),) = self._run(
            "SELECT revision, last_column_id FROM tables WHERE id = ?", table.id
        )
        return Snapshot(table, revision, last_column_id, list(partitions), self.tombstones(table))

    def add_table_again(self, table: Table, snapshot: Snapshot) -> None:
        """Add a restored table, with the counters and tombstones that it had, but no partitions."""
        self.add_table(table)
        self._run(
            "UPDATE tables SET revision = ?, last_column_id = ? WHERE id = ?",
            snapshot.revision + 1,
            snapshot.last_column_id,
            table.id,
        )
        for tombstone in snapshot.tombstones:
            self.add_tombstone(table, tombstone)

    def _tables(self, condition: str, *parameters: str) -> list[Table]:
        rows = self._run(
            "SELECT id, database, name, location, definition FROM tables"
            f" WHERE {condition} ORDER BY name, session DESC",
            *parameters,
        )
        with self.backend.decoding():
            return [
                _decode_table(
                    table_id,
                    TableName(database, name),
                    self._full(location) if location else "",
                    definition,
                )
                for table_id, database, name, location, definition in rows
            ]

    def _advance_revision(self, table: Table) -> None:
        self._run("UPDATE tables SET revision = revision + 1 WHERE id = ?", table.id)


def _key(values: PartitionValues) -> str:
    return json.dumps(values, separators=(",", ":"))


@lru_cache(maxsize=256)
def _decode_table(table_id: str, name: TableName, location: str, definition: str) -> Table:
    return documents.read_table(table_id, name, location, json.loads(definition))
