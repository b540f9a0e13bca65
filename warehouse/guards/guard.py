"""The checks of one confined session. Each raises Forbidden, or does nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from warre.catalog.metastore import Metastore
from warre.catalog.model import Format, LocationKind, Table
from warre.catalog.snapshots import Snapshot
from warre.core.errors import Forbidden
from warre.core.secrets import is_secret
from warre.core.settings import KNOWN, SCRATCH, Settings
from warre.grants.account import Account
from warre.grants.folders import Use, as_place, check_places
from warre.grants.queries import QueryPermissions, reinterpreting
from warre.guards.confinement import CODE_OPTION, ENVIRONMENT_OPTION, Confinement
from warre.guards.paths import AllowedPaths
from warre.guards.settings import CLIENT_SETTINGS
from warre.sql.analyzer.permissions import UNRESTRICTED, Permissions
from warre.storage.formats.avro.schema import SCHEMA_URL, schema_place
from warre.storage.formats.serdes.python import HOME, READS, is_python
from warre.storage.fs.globs import fixed_folder
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.store import Store
from warre.storage.tables.projection import TEMPLATE
from warre.user_paths import path_or_url, table_location


class Guard:
    """Built before the client sets anything, so `settings` holds only what the operator set."""

    def __init__(
        self, confinement: Confinement, store: Store, settings: Settings, user: str | None
    ) -> None:
        self._confinement = confinement
        self._metastore = store.metastore
        private = filter(None, (str(store.root / STATE_FOLDER), settings[SCRATCH]))
        self._paths = AllowedPaths((store.home, *confinement.paths), private)
        self._secret_keys = set(filter(is_secret, settings.texts))
        self._settings, self._operators_texts = settings, dict(settings.texts)
        self.account = _account(confinement, store.metastore, user)

    def permissions(self) -> Permissions:
        """For the analysis of one statement."""
        if self.account is None:
            return UNRESTRICTED
        changed = reinterpreting(self._settings.texts, self._operators_texts)
        return QueryPermissions(self.account, changed)

    def check_code(self, what: str) -> None:
        if not self._confinement.allows_code:
            raise Forbidden(
                f"{what} is not allowed, since this server runs no code of its clients; "
                f"the operator can allow it with {CODE_OPTION}"
            )
        if account := self.account:
            account.require_writable()
            if not account.rights().has_all_access:
                raise account.refusal(f"{what} is only for admins, since code can read any table")

    def check_environment(self, name: str) -> None:
        if not self._confinement.allows_environment:
            raise Forbidden(
                f"{name} is part of the server's environment; "
                f"the operator can let clients read that with {ENVIRONMENT_OPTION}"
            )

    def check_setting(self, key: str) -> None:
        """Unknown keys are allowed, since they act only as variables."""
        if (setting := KNOWN.get(key.lower())) and setting not in CLIENT_SETTINGS:
            raise Forbidden(f"only the operator sets {setting.key}, when starting the server")

    def check_reading_setting(self, key: str) -> None:
        if key in self._secret_keys:
            self.check_environment(key)

    def check_path(self, text: str, base: str = "", use: Use = Use.CHANGE) -> None:
        self._check_place(path_or_url(text, base), repr(text), use)

    def check_reading(self, text: str) -> None:
        """Check a path or a glob that is only read."""
        self.check_pattern(text, Use.READ)

    def check_file(self, path: str) -> None:
        """Check access to a local path that will be opened exactly as written."""
        self._check_place(os.path.join(os.getcwd(), path), repr(path), Use.READ)

    def check_pattern(self, text: str, use: Use = Use.CHANGE) -> None:
        """Check a path that may be a glob. Its text comes first, as listing contacts its host."""
        self._paths.check(path_or_url(text), repr(text))
        location, kind = table_location(text)
        if kind is LocationKind.GLOB:
            start = f"the folder in which {text!r} starts"
            links = self._paths.check(fixed_folder(location), start)
            self._check_rights(as_place(location, is_glob=True), links, repr(text), use)
        else:
            self.check_path(text, use=use)

    def check_serde(self, format: Format) -> None:
        if is_python(format):
            self.check_code("a Python SerDe")
        self.check_properties(format.properties)

    def check_properties(self, properties: Mapping[str, str]) -> None:
        """Check them whatever the table's format, since a later ALTER could give them effect."""
        for written, text in properties.items():
            key = written.lower()
            if key in (HOME, READS):
                self.check_code(f"the property {key}")
            elif key == SCHEMA_URL and text != "none":
                self._check_place(schema_place(text), repr(text), Use.READ)
            elif key == TEMPLATE and text:
                top = os.path.dirname(path_or_url(text).partition("${")[0])
                self._check_place(top, f"the folder in which {text!r} starts", Use.CHANGE)

    def check_definition(self, table: Table) -> None:
        """Check a table from an export or the trash, whose definition no statement showed."""
        self.check_serde(table.format)
        self.check_properties(table.properties)

    def check_restoring(self, snapshot: Snapshot) -> None:
        """Check a dropped table like a new one: the operator may have dropped it to end access."""
        if self._metastore.table_with_id(snapshot.table.id) is None:
            self.check_definition(snapshot.table)
            self._check_places(snapshot.table, (p.location for p in snapshot.partitions))

    def check_locations(self, table: Table) -> None:
        """Raise unless the client could have given a table its locations itself."""
        self._check_places(table, self._metastore.outside_partitions(table).values())

    def _check_places(self, table: Table, partition_locations: Iterable[str]) -> None:
        is_glob = table.location_kind is LocationKind.GLOB
        home = fixed_folder(table.location) if is_glob else table.location
        for place in (home, *partition_locations):
            self._check_place(place, f"the location of table {table.name}", Use.HOLD)
        self.check_properties({k: v for k, v in table.properties.items() if k.lower() == TEMPLATE})

    def _check_place(self, place: str, shown: str, use: Use) -> None:
        links = self._paths.check(place, shown)
        self._check_rights(as_place(place), links, shown, use)

    def _check_rights(self, place: str, links: Iterable[str], shown: str, use: Use) -> None:
        if account := self.account:
            if use is not Use.READ:
                account.require_writable()
            places = {place, *map(as_place, links)}
            check_places(places, use, shown, account.rights(), self._metastore)


def _account(confinement: Confinement, metastore: Metastore, user: str | None) -> Account | None:
    """A scheduler has no users file, so it knows a server's users from the metastore."""
    if confinement.checks_grants or user in metastore.grants.users():
        return Account(metastore, user or "", confinement.is_read_only)
    return Account(metastore, None, is_read_only=True) if confinement.is_read_only else None
