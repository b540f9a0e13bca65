"""Ties one warehouse to one PostgreSQL metastore, and refuses any other pair."""

from __future__ import annotations

import os
import shlex
import uuid
from contextlib import closing
from functools import cached_property
from pathlib import Path

import platformdirs
from xxhash import xxh3_64_hexdigest

from warre.catalog.metastore import Metastore
from warre.catalog.postgres.backend import PostgresBackend
from warre.catalog.postgres.schema import Pairing, Schema
from warre.catalog.sqlite import SqliteBackend, is_retired
from warre.core import forks
from warre.core.errors import DamagedMetastore, StorageError
from warre.storage.address import Address
from warre.storage.fs import filesystem
from warre.storage.fs.paths import MARKER, METASTORE, STATE_FOLDER
from warre.storage.sharing.bucket_state import BucketState
from warre.storage.sharing.marker import Marker, read_marker, write_marker
from warre.storage.spare_metastore import refuse_lost_state
from warre.storage.state_folder import StateFolder


class Pair:
    """A warehouse, and a connection to the database that is meant to be its metastore.

    `own_folder` is this machine's, for what no other needs.
    """

    def __init__(self, address: Address) -> None:
        self.home = home = filesystem.real_path(address.home)
        self.is_on_disk = filesystem.is_local(home)
        self.marker = read_marker(home)
        if not (url := address.metastore or (self.marker and self.marker.url)):
            raise StorageError(
                f"there is no warehouse at {home}; to make one in a bucket, name a PostgreSQL "
                "database for it with --metastore"
            )
        self.url = url
        name = xxh3_64_hexdigest(os.fsencode(f"{home} {url.public}"))
        self.own_folder = platformdirs.user_state_path("warre").resolve() / "warehouses" / name
        self.state = (
            StateFolder(Path(home)) if self.is_on_disk else BucketState(self.own_folder, home)
        )
        self.backend = PostgresBackend(url, self.state.root, home)
        self.schema = Schema(self.backend)

    def close(self) -> None:
        self.backend.close()

    def open(self) -> None:
        """Begin to use the metastore, after making it if the warehouse and database are new."""
        pairing = self.schema.pairing()
        if not (pairing and pairing.is_settled and self.is_whole(pairing)):
            with self.schema.locked():  # another machine may be making it
                self.marker = read_marker(self.home)
                pairing = self._checked(self.schema.pairing())
                self.retire_embedded_metastore()
                self.schema.open(pairing)
        else:
            self.schema.open(pairing)
        self.state.make()

    def is_whole(self, pairing: Pairing) -> bool:
        """Whether the warehouse and the database each name the other."""
        is_named = self.marker is not None and self.marker.token == pairing.token
        return is_named and pairing.inode == self._inode() and not self.has_embedded_metastore()

    def has_embedded_metastore(self) -> bool:
        return self.is_on_disk and self._embedded.exists() and not is_retired(self._embedded)

    def require_free(self, pairing: Pairing | None) -> None:
        """Refuse a database that is in use, or that another warehouse is being moved to."""
        if pairing and (pairing.is_settled or pairing.home != self.home):
            raise self.belongs_elsewhere(pairing)

    def belongs_elsewhere(self, pairing: Pairing) -> StorageError:
        if pairing.home == self.home:
            return StorageError(
                f"the metastore {self.url.public} was made for another warehouse at {self.home}; "
                "if that one is on a shared disk, mount it, and if this is what is left of it, "
                f"run {self._command('recover')}"
            )
        return StorageError(
            f"the metastore {self.url.public} belongs to the warehouse {pairing.home}, not to "
            f"{self.home}; name that one with --warehouse, or give this one a database of its own"
        )

    def new_pairing(self) -> Pairing:
        self.state.make()
        return Pairing(uuid.uuid4().hex, self.home, self._inode())

    def mark(self, pairing: Pairing) -> None:
        self.marker = Marker(self.url, pairing.token)
        write_marker(self.state, self.marker)

    def unmark(self) -> None:
        (self.state.root / MARKER).unlink(missing_ok=True)

    def fill_from(self, source: SqliteBackend) -> Pairing:
        """Copy a metastore to the database, and have the warehouse name that."""
        pairing = self.new_pairing()
        self.schema.fill(source, pairing)
        self.mark(pairing)
        return pairing

    def start_empty(self) -> Pairing:
        with (
            forks.temporary_folder() as folder,
            closing(SqliteBackend(Path(folder, "metastore.db"), self.state.root)) as empty,
        ):
            Metastore(empty).move_databases(self.state.home)
            return self.fill_from(empty)

    def retire_embedded_metastore(self) -> None:
        """Leave a SQLite file that every release refuses, so that none starts an empty one."""
        if self.is_on_disk and not self._embedded.exists():
            draft = self._embedded.with_name(f"{uuid.uuid4().hex}.draft")
            with closing(SqliteBackend(draft, self.state.root)) as empty, empty.transaction():
                empty.retire()
            Path(f"{draft}-journal").unlink(missing_ok=True)
            draft.replace(self._embedded)

    def _checked(self, pairing: Pairing | None) -> Pairing:
        if pairing and self.is_whole(pairing):
            return pairing
        if self.has_embedded_metastore():
            self.require_free(pairing)
            raise StorageError(
                f"the warehouse {self.home} has its metastore in SQLite; open it without "
                f"--metastore, or move it to PostgreSQL with {self._command('migrate')}"
            )
        if pairing and self.marker and self.marker.token == pairing.token:
            raise StorageError(
                f"{self.home} is a copy of the warehouse {pairing.home}, and two folders cannot "
                "share one metastore; warre backup makes a copy with a metastore of its own, and "
                f"if the original is gone for good, run {self._command('recover')}"
            )
        self.require_free(pairing)
        if self.marker or (self.is_on_disk and self._embedded.exists()):
            raise self._missing()
        if self.is_on_disk:
            refuse_lost_state(self.state.root)
        return self.start_empty()

    def _missing(self) -> DamagedMetastore:
        named = f", which was last at {self.marker.url.public}" if self.marker else ""
        return DamagedMetastore(
            f"{self.url.public} does not hold the metastore of the warehouse {self.home}{named}; "
            "name the right database with --metastore, or, if that one is lost, put a recent copy "
            f"of it in this one with {self._command('recover')}"
        )

    def _command(self, name: str) -> str:
        home, url = map(shlex.quote, (self.home, self.url.public))
        return f"warre {name} --warehouse {home} --metastore {url}"

    def _inode(self) -> str:
        folder = self.state.root / STATE_FOLDER
        return str(folder.stat().st_ino) if self.is_on_disk and folder.exists() else ""

    @cached_property
    def _embedded(self) -> Path:
        return self.state.root / METASTORE
