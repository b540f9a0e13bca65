"""Moves a warehouse's metastore from SQLite to PostgreSQL. It is moved whole, or not at all."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path

from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import StorageError
from warre.storage.address import Address
from warre.storage.fs.disk import os_errors
from warre.storage.sharing.pair import Pair
from warre.storage.spare_metastore import SPARE, save_spare
from warre.storage.store import Store


def migrate(address: Address) -> bool:
    """False if it had been moved already. The warehouse then only notes the database's URL."""
    with os_errors(f"move the metastore of {address}"), closing(Pair(address)) as pair:
        with pair.schema.locked():
            if is_due := pair.has_embedded_metastore():
                pair.require_free(pair.schema.pairing())
                with closing(Store(Path(pair.home))) as store:
                    _move(store, pair)
            elif (pairing := pair.schema.pairing()) and pair.is_whole(pairing):
                pair.mark(pairing)
        pair.open()
    return is_due


def _move(store: Store, pair: Pair) -> None:
    source = store.metastore.backend
    assert isinstance(source, SqliteBackend)
    with store.frozen(exclusive=True):
        save_spare(source, store.root / SPARE, str(store.scratch_folder()))  # it refuses damage
        with source.transaction():  # the end of this block is the commit point
            if others := set(os.listdir(pair.state.work)) - {store.session}:
                raise StorageError(
                    f"{len(others)} other session(s) are using the warehouse, or have left files "
                    f"that cannot be cleared from {pair.state.work}; close them, and try again"
                )
            pair.fill_from(source)
            source.retire()
