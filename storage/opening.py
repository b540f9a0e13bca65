"""Opens a warehouse's state, wherever its metastore is."""

from __future__ import annotations

from pathlib import Path

from warre.catalog.sqlite import is_retired
from warre.storage.address import Address
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import MARKER, METASTORE
from warre.storage.site import EmbeddedSite, Site


def open_site(address: Address) -> Site:
    with os_errors(f"open the warehouse {address}"):
        home = filesystem.real_path(address.home)
        if not (address.metastore or is_shared(home)):
            return EmbeddedSite(Path(home))
        from warre.storage.sharing.site import SharedSite

        return SharedSite.open(Address(home, address.metastore))


def is_shared(home: str) -> bool:
    """Whether a warehouse's metastore is in PostgreSQL. A marker alone is from a move cut short."""
    if not filesystem.is_local(home):
        return True
    embedded = Path(home, METASTORE)
    return Path(home, MARKER).exists() and (not embedded.exists() or is_retired(embedded))
