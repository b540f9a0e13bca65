"""An open warehouse: its metastore, consistent listings of its files, and transactions."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from warre.catalog.checksums import ChecksumRecords
from warre.catalog.model import LocationKind, Partition, Table, TableKind, TableName
from warre.catalog.trash_entries import TrashEntry
from warre.core.context import Cancellation
from warre.core.errors import StorageError, WarreError, unknown_name
from warre.core.settings import Settings
from warre.storage.address import Address
from warre.storage.cache.space import forget_dropped_tables
from warre.storage.commit.context import CommitContext
from warre.storage.commit.journal import Journal
from warre.storage.commit.statement import RunningStatement
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import STATE_FOLDER, is_within
from warre.storage.fs.retired import links_beside, remove_links
from warre.storage.fs.spelling import Speller, escaped
from warre.storage.increments.progress import forget_dropped_views
from warre.storage.interface.partition_names import partition_name
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.opening import open_site
from warre.storage.tables.discovery import PartitionListing, list_partitions
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.integrity import with_checksums
from warre.storage.trash.bins import Trash

if TYPE_CHECKING:  # these load on first use, so that a query starts sooner
    from warre.storage.commit.transaction import Transaction
    from warre.storage.fsck import Problem

Warn = Callable[[str], None]
_ChoosePartitions = Callable[[Sequence[Partition]], Sequence[Partition]]
_ListPartitions = Callable[[Table, PartitionFilter | None], PartitionListing]

_LISTINGS_CACHED = 64
_RECOVERY_ATTEMPTS = 5


class Store:
    """Safe to use from several threads, and beside other processes."""

    def __init__(self, warehouse: Address | Path, settings: Settings | None = None) -> None:
        self._site = site = open_site(Address.of(warehouse))
        self.state = site.state
        self.root = site.state.root
        self.home = site.state.home
        self.cache_folder = site.cache_folder
        self.metastore = site.metastore
        self._coordinator = site.coordinator
        self._workspace = site.workspace
        gates = str(self.root / STATE_FOLDER / "gates")
        self._journal = Journal(self.metastore, self._coordinator, gates)
        self._trash = Trash(self.metastore, site.state.trash, settings or Settings(), site.links)
        self.is_shared = self._coordinator.can_lose_locks
        self.commits = 0
        self._listings: dict[str, tuple[int, PartitionListing]] = {}
        self._statement: RunningStatement | None = None
        self._session_with_tables: str | None = None
        self._tidy()

    @property
    def session(self) -> str:
        return self._coordinator.session

    def close(self) -> None:
        with suppress(WarreError):  # then their files stay where they are
            self._drop_temporary_tables_elsewhere()
        self._refresh_spare(is_closing=True)
        self._site.abandon()
        self._tidy()
        self.metastore.backend.close()

    def scratch_folder(self, for_other_machines: bool = False) -> Path:
        """A private folder, which goes when this Store is closed or its process dies."""
        with os_errors("make a scratch folder"):
            return Path((self._workspace if for_other_machines else self._site).scratch_folder())

    @contextmanager
    def private_folder(self, near: str) -> Iterator[str]:
        """A folder for the time of the block, from which files can be renamed into `near`."""
        folder = self._workspace.new_folder(near)
        try:
            yield folder
        finally:
            self._site.links.remove_folder(folder)

    def database_location(self, name: str) -> str:
        return self._own_folder(self.home, _folder_name(name), ".db")

    def table_location(self, name: TableName) -> str:
        database = self.metastore.database(name.database)
        if database is None:
            known = (database.name for database in self.metastore.databases())
            raise unknown_name("database", name.database, known)
        location = self._own_folder(database.location, _folder_name(name.table))
        # Where folders cannot be renamed, a renamed table stays where it was.
        can_rename = filesystem.filesystem_of(location).can_rename
        if not can_rename and any(location == at for *_, at in self.metastore.locations()):
            return f"{location}-{uuid.uuid4().hex[:8]}"
        return location

    def _own_folder(self, parent: str, name: str, suffix: str = "") -> str:
        """A folder for a name, escaped if the disk would confuse it with one such as `Sales`."""
        path = os.path.join(parent, name + suffix)
        if not filesystem.is_local(path) or Speller().child(parent, name + suffix) == path:
            return path
        return os.path.join(parent, escaped(name) + suffix)

    def temporary_location(self) -> str:
        """A location for a temporary table, in the folder that is removed when the session ends."""
        with os_errors("make a folder for a temporary table"):
            return os.path.join(self._workspace.folder(), f"table-{uuid.uuid4().hex}")

    def partitions(self, table: Table, warn: Warn) -> list[Partition]:
        """Registered and discovered, in order of name. An unpartitioned table has one."""
        partitions: Sequence[Partition]
        if table.view and table.kind is TableKind.VIEW:
            labels = table.view.partitions
            partitions = [Partition(values, "", table.format, table.columns) for values in labels]
        else:
            with self.reading([table]) as view:
                partitions = view.partitions(table, warn)
        return sorted(partitions, key=lambda p: partition_name(table.partition_columns, p.values))

    @contextmanager
    def reading(self, tables: Sequence[Table]) -> Iterator[ReadView]:
        """A consistent view of the tables. It blocks their writers, so hold it only to list."""
        locations = {filesystem.real_path(table.location) for table in tables}
        with self._journal.locked(locations, exclusive=False):
            yield ReadView(self._listing, self._trash.folder, self.metastore.checksums)

    @contextmanager
    def frozen(self, exclusive: bool) -> Iterator[None]:
        """While inside, no commit of any table is half done, and none can begin."""
        for _ in range(_RECOVERY_ATTEMPTS):
            with self._coordinator.lock_everything(exclusive):
                if not any(self.metastore.journal.locks().values()):
                    yield
                    return
            self._journal.recover()
        raise StorageError(f"a commit in {self.root} cannot be finished; warre check says why")

    def trash_entries(self) -> list[TrashEntry]:
        self._tidy()
        return self.metastore.trash.entries()

    def problems(self, deep: bool = False) -> Iterator[Problem]:
        """Each way in which the catalog and the files disagree. A `deep` check reads every file."""
        from warre.storage.fsck import ConsistencyCheck

        with self.pinned():
            yield from ConsistencyCheck(self.commit_context(), deep).problems()

    def turn(self, table_id: str, cancellation: Cancellation) -> AbstractContextManager[None]:
        """A per-table mutex between sessions. It does not block readers or commits."""
        return self._coordinator.turn(table_id, cancellation)

    def announce(self) -> None:
        """Count as alive for `dead_among`, until this Store is closed or its process dies."""
        with os_errors(f"write in the warehouse {self.root}"):
            self._workspace.folder()

    def dead_among(self, sessions: set[str]) -> set[str]:
        """Those that have ended, of sessions that had announced themselves."""
        self._tidy()
        return {session for session in sessions if not self._coordinator.is_known(session)}

    def pinned(self) -> AbstractContextManager[None]:
        """While inside, no file that is retired from now on is deleted."""
        self.metastore.backend.require_in_place()  # or the pin would make its old folder again
        self._require_temporary_tables()
        return self._coordinator.pinned()

    @contextmanager
    def running(self, statement: RunningStatement) -> Iterator[None]:
        """Transactions that start inside the block belong to this statement."""
        outer, self._statement = self._statement, statement
        try:
            with self.metastore.backend.recent_reads():
                yield
        finally:
            self._statement = outer

    @contextmanager
    def transaction(self, warn: Warn) -> Iterator[Transaction]:
        """Commits on a clean exit, and otherwise leaves nothing behind."""
        from warre.storage.commit.transaction import Transaction

        self._site.begin_writing()
        self._require_temporary_tables()
        statement, session = self._statement, self.session
        transaction = Transaction(self.commit_context(), statement or RunningStatement(warn))
        outlasting_faults = statement.succeeding_once_committed if statement else nullcontext
        with outlasting_faults():
            try:
                yield transaction
                transaction.commit()
            except (StorageError, OSError):
                transaction.blame_lost_connection()
                raise
            finally:
                transaction.clean_up()
        self.commits += 1
        if any(table.temporary for table in transaction.scope.tables.values()):
            with outlasting_faults():
                self._session_with_tables = session if self.metastore.temporary_tables() else None
        with outlasting_faults():  # it also finishes any moves that were cut short
            self._tidy()
            self._refresh_spare(is_closing=False)
        for message in transaction.warnings:
            warn(message)

    def commit_context(self) -> CommitContext:
        parts = self.metastore, self._journal, self._trash, self._workspace
        return CommitContext(str(self.root), self.home, *parts, self._listing)

    def _listing(
        self, table: Table, prefix_filter: PartitionFilter | None = None
    ) -> PartitionListing:
        if not table.is_declared:
            return list_partitions(self.metastore, table, prefix_filter)
        revision = self.metastore.revision(table)
        # Nothing tells whether a prefix has changed, or which files a commit has left behind.
        if not filesystem.is_local(table.location) or self.metastore.journal.left_behind():
            return list_partitions(self.metastore, table, prefix_filter)
        cached_revision, listing = self._listings.get(table.id, (None, None))
        if listing is None or cached_revision != revision or not listing.is_fresh():
            listing = list_partitions(self.metastore, table)
            if len(self._listings) >= _LISTINGS_CACHED:
                self._listings.clear()
            self._listings[table.id] = revision, listing
        return listing

    def _drop_temporary_tables_elsewhere(self) -> None:
        """The sweep takes only the files in the session's folder, not those at a LOCATION."""
        for table in self.metastore.temporary_tables():
            if not is_within(table.location, self._workspace.folder()):
                from warre.storage.commit.changes.tables import DropTable

                with self.transaction(warn=lambda _: None) as transaction:
                    transaction.add(DropTable(table))

    def _require_temporary_tables(self) -> None:
        """Fail one statement, or it would take a table that one of them hid for that one."""
        if self._session_with_tables not in (None, self.session):
            self._session_with_tables = None
            raise StorageError(
                "the connection to the metastore was lost, and this session's temporary tables "
                "went with it; it is connected again, so create them anew"
            )

    def _refresh_spare(self, is_closing: bool) -> None:
        with suppress(OSError, WarreError):  # a read-only or full warehouse keeps its old one
            self.metastore.backend.require_in_place()
            self._site.refresh_spare(is_closing)

    def _may_return(self, table_id: str) -> bool:
        """Whether the table exists, or can be restored."""
        return bool(self.metastore.table_with_id(table_id)) or any(
            entry.snapshot and entry.snapshot.table.id == table_id for entry in self.trash_entries()
        )

    def _tidy(self) -> None:
        """Clear up after dead processes and empty the trash. What fails is tried next time."""
        with suppress(OSError, WarreError):
            self._site.note_home()
            self._journal.recover()
            self._site.sweep()
            for session in self.metastore.sessions_with_tables():
                if not self._coordinator.is_known(session):
                    self.metastore.remove_tables_of(session)
            oldest_pin_ns = self._coordinator.oldest_pin_ns()
            remove_links(links_beside(self._trash.folder), oldest_pin_ns)
            forget_dropped_tables(self.cache_folder, self.metastore.table_with_id)
            forget_dropped_views(self.state, self._may_return)
            self._trash.expire(oldest_pin_ns)


class ReadView:
    """Lists partitions and files while `Store.reading` holds the tables' locks."""

    def __init__(
        self, listing: _ListPartitions, retired_folder: str, checksums: ChecksumRecords
    ) -> None:
        self._checksums = checksums
        self._list_partitions = listing
        self._retired_folder = retired_folder

    def partitions(self, table: Table, warn: Warn) -> Sequence[Partition]:
        return self._listing(table, warn).partitions

    def files(
        self,
        table: Table,
        choose: _ChoosePartitions,
        warn: Warn,
        prefix_filter: PartitionFilter | None = None,
    ) -> TableFiles:
        """The files of the partitions that `choose` returns. No other partition's are listed.

        A `prefix_filter` saves looking into unwanted folders, whose partitions then go uncounted.
        """
        listing = self._listing(table, warn, prefix_filter)
        chosen = choose(listing.partitions)
        listings = filesystem.for_each(listing.files, chosen, attrgetter("location"))
        kept = tuple(
            PartitionFiles(partition, tuple(f.followed_into(self._retired_folder) for f in found))
            for partition, found in zip(chosen, listings, strict=True)
        )
        count = len(listing.partitions)
        files = TableFiles(table, kept, count, partition_digest=listing.digest)
        files = with_checksums(self._checksums, files, thorough=False)
        if table.location_kind is LocationKind.GLOB:  # its listing warns if nothing matches
            return files
        missing = filesystem.missing([each.partition.location for each in kept if not each.files])
        is_affected = missing or not listing.partitions
        if (
            is_affected
            and table.kind is TableKind.EXTERNAL
            and not filesystem.exists(table.location)
        ):
            raise _missing_location(table)
        if missing and not files.lost:
            others = f", as are {len(missing) - 1} more" if len(missing) > 1 else ""
            warn(f"the folder {missing[0]} of table {table.name} is missing{others}")
        return files

    def _listing(
        self, table: Table, warn: Warn, prefix_filter: PartitionFilter | None = None
    ) -> PartitionListing:
        listing = self._list_partitions(table, prefix_filter)
        for message in listing.warnings():
            warn(message)
        return listing


def _missing_location(table: Table) -> StorageError:
    return StorageError(
        f"the location of table {table.name} is missing: {table.location}; "
        "put it back, or create the table again where its files are now"
    )


def _folder_name(name: str) -> str:
    """A name as one visible folder, whatever it holds. Hive's own names stay as they are."""
    return re.sub(r"[^\w -]", lambda match: "".join(f"%{b:02X}" for b in match[0].encode()), name)
