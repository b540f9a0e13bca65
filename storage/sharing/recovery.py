"""`warre recover` for a shared warehouse that has lost its metastore, or its tie to it."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from warre.catalog.metastore import Metastore
from warre.catalog.postgres.schema import Pairing
from warre.catalog.sqlite import SqliteBackend
from warre.core import forks
from warre.core.errors import DamagedMetastore, StorageError
from warre.storage.address import Address
from warre.storage.fs.disk import os_errors
from warre.storage.sharing.pair import Pair
from warre.storage.spare_metastore import SPARE, Recovery, draft_from_spare, is_readable


def recover_shared(address: Address) -> Recovery:
    """Each way gives the pair a new token, which shuts out an old folder or database for good."""
    with (
        os_errors("recover the metastore"),
        closing(Pair(address)) as pair,
        pair.schema.locked(),
    ):
        if pair.has_embedded_metastore():
            raise StorageError(f"{address} has its metastore in SQLite; leave out --metastore")
        pairing = pair.schema.pairing()
        if pairing and pairing.is_settled:
            _require_related(pair, pairing)
            if _is_sound(pair, pairing):
                return _tie_again(pair, pairing)
            pair.schema.set_aside()
        elif not (pair.marker or pair.state.root.joinpath(SPARE).exists()):
            raise StorageError(f"there is no warehouse to recover at {address}")
        else:
            pair.require_free(pairing)
        return _fill_from_spare(pair)


def _require_related(pair: Pair, pairing: Pairing) -> None:
    marker = pair.marker
    if not (marker.token == pairing.token if marker else pair.home == pairing.home):
        raise StorageError(
            f"the metastore {pair.url.public} belongs to another warehouse, at {pairing.home}; "
            "name this one's database, or an empty one"
        )


def _is_sound(pair: Pair, pairing: Pairing) -> bool:
    try:
        pair.schema.open(pairing)
        with forks.temporary_folder() as folder:
            pair.backend.copy_to(Path(folder, "metastore.db"))  # this reads every table
        return is_readable(Metastore(pair.backend))
    except DamagedMetastore:
        return False


def _tie_again(pair: Pair, old: Pairing) -> Recovery:
    if pair.is_whole(old):
        raise StorageError(
            f"the metastore {pair.url.public} is sound, so there is nothing to recover"
        )
    new = pair.new_pairing()
    # The warehouse holds either token or none at each step, so a second run can finish this.
    pair.schema.pair_again(new._replace(token=old.token, inode="pending"))
    pair.unmark()
    pair.schema.pair_again(new)
    pair.mark(new)
    pair.retire_embedded_metastore()
    return Recovery(is_intact=True)


def _fill_from_spare(pair: Pair) -> Recovery:
    pair.state.make()
    pair.state.fetch(pair.state.root / SPARE)
    with forks.temporary_folder() as folder:
        draft = Path(folder, "metastore.db")
        recovery = draft_from_spare(pair.state.root, draft)
        if recovery.copied_at is None:
            pair.start_empty()
        else:
            with closing(SqliteBackend(draft, pair.state.root)) as source:
                pair.fill_from(source)
    return recovery
