"""Moves a warehouse's metastore from SQLite to PostgreSQL. It is moved whole, or not at all.

The commit point is the SQLite transaction that retires the old metastore. Until then, the copy in
PostgreSQL is unsettled, and another attempt replaces it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from warre.catalog.model import TableKind
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import StorageError
from warre.storage.address import Address
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import MARKER, is_within
from warre.storage.increments.progress import VIEWS_FOLDER
from warre.storage.opening import is_shared
from warre.storage.sharing.bucket_state import BucketState, RecordedLinks
from warre.storage.sharing.marker import Marker, read_marker, write_marker
from warre.storage.sharing.pair import Pair
from warre.storage.spare_metastore import SPARE, save_spare
from warre.storage.store import Store

_NO_TOKEN = "moving"


def migrate(address: Address) -> bool:
    """False if it had been moved already. The warehouse then only notes the database's URL."""
    with os_errors(f"move the metastore of {address}"), closing(Pair(address)) as pair:
        with pair.schema.locked():
            if is_due := pair.has_embedded_metastore():
                pair.require_free(pair.schema.pairing())
                with _retiring(Path(pair.home)) as (_, source):
                    pair.fill_from(source)
            elif (pairing := pair.schema.pairing()) and pair.is_whole(pairing):
                pair.mark(pairing)
        pair.open()
    return is_due


def migrate_into(address: Address, home: str) -> None:
    """Make a folder in a bucket the warehouse. Its tables must be in buckets already."""
    with (
        os_errors(f"move the warehouse {address}"),
        closing(Pair(Address(home, address.metastore))) as pair,
    ):
        with pair.schema.locked():
            if pair.marker and pair.marker.token != _NO_TOKEN:
                raise StorageError(f"there is already a warehouse at {home}")
            pair.require_free(pair.schema.pairing())
            if not is_shared(address.home):
                _copy_into_bucket(Path(address.home), pair)
            pairing, left = pair.schema.pairing(), read_marker(address.home)
            if not (pairing and left and left.token == pairing.token):
                raise StorageError(f"the metastore of {address} is no longer in SQLite")
            pair.mark(pairing)
        pair.open()
        Path(address.home, MARKER).unlink()


def _copy_into_bucket(root: Path, pair: Pair) -> None:
    with _retiring(root) as (store, source):
        _require_nothing_local(store)
        pairing = pair.new_pairing()
        pair.mark(pairing._replace(token=_NO_TOKEN))  # so that nobody takes it for a new warehouse
        published = BucketState(store.root, pair.home)
        for path in filter(Path.is_file, (store.root / VIEWS_FOLDER).rglob("*")):
            published.publish(path)
        links = RecordedLinks(source, store.state.trash)
        for folder in store.metastore.trash.bin_folders():
            links.share(folder)
        store.metastore.move_databases(pair.home)
        pair.schema.fill(source, pairing)
        write_marker(store.state, Marker(pair.url, pairing.token))


def _require_nothing_local(store: Store) -> None:
    metastore = store.metastore
    for table_id, _, folder in metastore.locations():
        table = metastore.table_with_id(table_id)
        is_managed = table and table.kind is TableKind.MANAGED
        if table and filesystem.is_local(folder) and (is_managed or is_within(folder, store.home)):
            raise StorageError(
                f"table {table.name} has its files in {folder}, where other machines would not "
                "find them; copy it to a bucket with CREATE TABLE ... LOCATION ... AS SELECT, and "
                "drop it"
            )
    for entry in metastore.trash.entries():
        snapshot = entry.snapshot
        places = [each.origin for each in entry.bins]
        if snapshot and snapshot.table.kind is TableKind.MANAGED:
            places.append(snapshot.table.location)
        if any(map(filesystem.is_local, places)):
            raise StorageError(
                f"the trash holds the {entry.reason.value} of {entry.table_name} on this disk, "
                f"where other machines would not find it; PURGE TRASH '{entry.id}' deletes it"
            )


@contextmanager
def _retiring(root: Path) -> Iterator[tuple[Store, SqliteBackend]]:
    """Surround the copying of a metastore that no other session uses."""
    with closing(Store(root)) as store, store.frozen(exclusive=True):
        source = store.metastore.backend
        assert isinstance(source, SqliteBackend)
        save_spare(source, store.root / SPARE, str(store.scratch_folder()))  # it refuses damage
        with source.transaction():
            if others := set(os.listdir(store.state.work)) - {store.session}:
                raise StorageError(
                    f"{len(others)} other session(s) are using the warehouse, or have left files "
                    f"that cannot be cleared from {store.state.work}; close them, and try again"
                )
            yield store, source
            source.retire()
