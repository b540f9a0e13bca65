"""An Iceberg REST catalog. It names each table's metadata, and Warre reads and writes the files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import requests
from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.schema import Schema
from pyiceberg.table.update import TableRequirement, TableUpdate
from pyiceberg.utils.config import Config

from warre.attached.client import (
    Answer,
    CatalogClient,
    ColumnRecord,
    StorageRecord,
    TableRecord,
    ViewRecord,
)
from warre.catalog.attachments import Attachment
from warre.catalog.model import NO_FORMAT, Database, TableKind
from warre.core.cancel_points import cancelled_by
from warre.core.errors import (
    Cancelled,
    Conflict,
    SemanticError,
    StaleRead,
    StorageError,
    TransientIOError,
    Unsupported,
    WarreError,
)
from warre.core.masking import masked_message
from warre.core.secrets import is_secret_option
from warre.storage.lake.iceberg.schemas import columns_of
from warre.storage.lake.iceberg.versions import HeldBy

Identifier = tuple[str, ...]

_ABSENT = (exceptions.NoSuchNamespaceError, exceptions.NoSuchTableError, exceptions.NoSuchViewError)
_DENIED = (exceptions.UnauthorizedError, exceptions.ForbiddenError, exceptions.OAuthError)
_NOT_POSSIBLE = (
    exceptions.TableAlreadyExistsError,
    exceptions.NamespaceAlreadyExistsError,
    exceptions.NamespaceNotEmptyError,
)
_SERVER_FAULTS = (
    exceptions.ServerError,
    exceptions.ServiceUnavailableError,
    exceptions.CommitStateUnknownException,
)
_VIEW_DIALECTS = ("trino", "presto", "athena", "hive", "spark")  # the best understood first
_LONGEST_REASON = 300


class _Catalog(RestCatalog):
    def _load_file_io(self, *_: Any, **__: Any) -> Any:
        """None, since the server's properties could name any class for pyiceberg to load."""


class RestClient(CatalogClient):
    """The server's names may have capitals, so one that it does not know is sought in a list."""

    is_read_only = False

    def database_names(self) -> list[str]:
        return [name for name, *below in self._namespaces() if not below]

    def database(self, name: str) -> Database | None:
        if (namespace := self.namespace(name)) is None:
            return None
        found = dict(self.ask(lambda rest: rest.load_namespace_properties(namespace)) or {})
        return Database(name, found.pop("location", ""), found.pop("comment", None), found)

    def table_names(self, database: str) -> list[str]:
        return [each[-1] for each in self._identifiers(database)]

    def tables(self, database: str) -> list[TableRecord]:
        return list(filter(None, map(self._listed, self._identifiers(database))))

    def table(self, database: str, name: str) -> TableRecord | None:
        if found := self._record((database, name)):
            return found
        identifier = _spelt(name, self._identifiers(database))
        return self._record(identifier) if identifier else None

    def namespace(self, database: str) -> Identifier | None:
        return _spelt(database, self._namespaces())

    def ask(self, request: Callable[[RestCatalog], Answer]) -> Answer | None:
        """The answer, or None if there is no such namespace, table or view."""
        try:
            return self.answer(lambda: request(self._rest))
        except WarreError:
            raise
        except _ABSENT:
            return None
        except exceptions.CommitFailedException as error:
            raise StaleRead(f"another writer came first: {self._reason(error)}") from None
        except _NOT_POSSIBLE as error:
            raise SemanticError(self.refusal(self._reason(error)).message) from None
        except _DENIED as error:
            variable = f"PYICEBERG_CATALOG__{self.attachment.name.upper()}__"
            advice = f"check {variable}TOKEN or {variable}CREDENTIAL, and what it permits"
            raise self.refusal(f"{self._reason(error)}; {advice}") from None
        except _SERVER_FAULTS as error:
            raise self.unreachable(self._reason(error)) from None
        except requests.RequestException as error:
            raise self.unreachable(self._reason(_first_cause(error))) from None
        except Exception as error:  # pyiceberg's have no common base, nor have those of signing
            raise self.refusal(self._reason(error)) from None

    def change(self, request: Callable[[RestCatalog], object]) -> None:
        """A cancel does not end the wait, or the outcome would be unknown."""
        try:
            with cancelled_by(lambda: None):
                is_done = self.ask(lambda rest: [request(rest)])
        except TransientIOError as error:
            raise StorageError(
                f"{error.message}; the change may still have been made, so look before you retry"
            ) from None
        if not is_done:
            raise self.gone()

    def gone(self) -> Conflict:
        return Conflict(f"{self.attachment} no longer has a table or database of this statement")

    def _namespaces(self) -> list[Identifier]:
        found: list[Identifier] | None = self.ask(lambda rest: rest.list_namespaces())
        if found is None:
            raise self.refusal("it has no such warehouse; check 'warehouse' and 'prefix'")
        return found

    def _identifiers(self, database: str) -> list[Identifier]:
        if (namespace := self.namespace(database)) is None:
            return []
        found = self.ask(lambda rest: rest.list_tables(namespace) + rest.list_views(namespace))
        return list(found or ())

    def _listed(self, identifier: Identifier) -> TableRecord | None:
        """One that cannot be loaded keeps its name."""
        try:
            return self._record(identifier)
        except (Cancelled, TransientIOError):
            raise
        except WarreError:
            return TableRecord(identifier[-1], "", StorageRecord("", NO_FORMAT))

    def _record(self, identifier: Identifier) -> TableRecord | None:
        if (table := self.ask(lambda rest: rest.load_table(identifier))) is None:
            return self._view_record(identifier)
        return TableRecord(
            identifier[-1],
            TableKind.EXTERNAL.value,
            StorageRecord(table.location(), NO_FORMAT, _columns(table.schema())),
            properties={"table_type": "iceberg"},
            comment=table.properties.get("comment"),
            version=HeldBy(RestTable(self.attachment, identifier, self)),
        )

    def _view_record(self, identifier: Identifier) -> TableRecord | None:
        def load(rest: RestCatalog) -> Any:
            with suppress(NotImplementedError):  # by a server that has no views
                return rest.load_view(identifier).metadata
            return None

        if (view := self.ask(load)) is None:
            return None
        version = next(each for each in view.versions if each.version_id == view.current_version_id)
        schema = next(each for each in view.schemas if each.schema_id == version.schema_id)
        texts = {each.root.dialect.lower(): each.root.sql for each in version.representations}
        dialect = next((name for name in _VIEW_DIALECTS if name in texts), "")
        return TableRecord(
            identifier[-1],
            TableKind.VIEW.value,
            StorageRecord("", NO_FORMAT, _columns(schema)),
            comment=view.properties.get("comment"),
            view=ViewRecord(
                texts.get(dialect, ""),
                is_trino=dialect not in ("hive", "spark"),
                database=".".join(version.default_namespace),
                catalog=version.default_catalog or "",
            ),
        )

    @cached_property
    def _rest(self) -> RestCatalog:
        stored = {**self.attachment.properties, "uri": self.attachment.url}
        return _Catalog(self.attachment.name, **{**self._configured, **stored})

    @cached_property
    def _configured(self) -> dict[str, Any]:
        """What pyiceberg's variables and file say of this name, unless they mean another server."""
        config, name = Config(), self.attachment.name
        found = config.get_catalog_config(name) or config.get_catalog_config(name.replace("_", "-"))
        url = self.attachment.url.rstrip("/")
        return dict(found) if found and str(found.get("uri", url)).rstrip("/") == url else {}

    def _reason(self, error: BaseException) -> str:
        """A server may quote the request."""
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        given = (str(value) for key, value in self._configured.items() if is_secret_option(key))
        secrets = (value.rpartition(":")[2] for value in given)  # a credential is `id:secret`
        return masked_message(reason, secrets).partition("\n")[0][:_LONGEST_REASON]


@dataclass(frozen=True)
class RestTable:
    """The `IcebergCatalog` of one table."""

    attachment: Attachment = field(hash=False)
    identifier: Identifier
    client: RestClient = field(compare=False, repr=False)

    def metadata_location(self) -> str:
        return str(self._load().metadata_location)

    def commit(
        self, requirements: Sequence[TableRequirement], updates: Sequence[TableUpdate]
    ) -> None:
        table = self._load()
        self.client.change(lambda r: r.commit_table(table, tuple(requirements), tuple(updates)))

    def _load(self) -> Any:
        if (table := self.client.ask(lambda rest: rest.load_table(self.identifier))) is None:
            raise self.client.gone()
        return table


def _spelt(name: str, identifiers: Iterable[Identifier]) -> Identifier | None:
    """The identifier that ends with this name, in any letter case."""
    found = [each for each in identifiers if each[-1].lower() == name]
    exact = [each for each in found if each[-1] == name]
    if len(found) > 1 and not exact:
        raise Unsupported(f"the names {found[0][-1]} and {found[1][-1]} differ only in letter case")
    return next(iter(exact or found), None)


def _columns(schema: Schema) -> tuple[ColumnRecord, ...]:
    """None if a type is unknown, which the table reports when it is opened."""
    with suppress(Unsupported):
        return tuple(ColumnRecord(c.name, str(c.type), c.comment) for c in columns_of(schema))
    return ()


def _first_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
