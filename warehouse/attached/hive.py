"""Hive's metastore, over Thrift. pyiceberg ships the bindings."""

from __future__ import annotations

import re
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.protocol.TProtocol import TProtocolException
from thrift.Thrift import TApplicationException, TException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from warre.attached.client import (
    CONNECT_SECONDS,
    CatalogClient,
    ChoosePartitions,
    ColumnRecord,
    PartitionRecord,
    StorageRecord,
    TableRecord,
)
from warre.attached.views import hive_view
from warre.catalog.model import Bucketing, Database, Format, SortColumn, Table
from warre.core.types.data_types import STRING
from warre.storage.interface.partition_names import unescape_name
from warre.storage.interface.scans import Condition, keys_in

_DEFAULT_PORT = 9083
_ADDRESS = re.compile(r"://\[?([^/,\]]+?)\]?(?::(\d+))?/?\s*(?:,|$)")
_TABLES_AT_ONCE = 100
_PARTITIONS_AT_ONCE = 500
_BUFFER_SIZE = 1 << 16
_ALL = -1
# The server matches partitions' names by a pattern, and each of its versions escapes differently.
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9_-]+")
# Without this, Hive 3 refuses even to describe an insert-only table, and all that are with it.
_CAPABILITIES = ttypes.ClientCapabilities([ttypes.ClientCapability.INSERT_ONLY_TABLES])
_ABSENT = (ttypes.NoSuchObjectException, ttypes.UnknownDBException)

_Request = Callable[[Any], Any]


class HiveClient(CatalogClient):
    """Each request has a connection of its own, so a restart of the server goes unnoticed."""

    def database_names(self) -> list[str]:
        return list(self._ask(lambda server: server.get_all_databases()))

    def database(self, name: str) -> Database | None:
        found = self._ask(lambda server: server.get_database(name))
        return found and Database(
            name, found.locationUri or "", found.description, found.parameters or {}
        )

    def table_names(self, database: str) -> list[str]:
        return list(self._ask(lambda server: server.get_all_tables(database)) or ())

    def tables(self, database: str) -> list[TableRecord]:
        def some(names: Sequence[str]) -> Any:
            request = ttypes.GetTablesRequest(database, names, _CAPABILITIES)
            return self._ask(
                lambda server: server.get_table_objects_by_name_req(request).tables,
                lambda server: server.get_table_objects_by_name(database, names),
            )

        batches = _batches(self.table_names(database), _TABLES_AT_ONCE)
        return [_table(found) for names in batches for found in some(names) or ()]

    def table(self, database: str, name: str) -> TableRecord | None:
        request = ttypes.GetTableRequest(database, name, _CAPABILITIES)
        found = self._ask(
            lambda server: server.get_table_req(request).table,
            lambda server: server.get_table(database, name),
        )
        return found and _table(found)

    def partitions(
        self, table: Table, conditions: Sequence[Condition], choose: ChoosePartitions
    ) -> list[PartitionRecord]:
        """The server sends the names that fit the equalities, and then only the chosen partitions.

        It is given no range, since it would compare by its own database's collation.
        """
        place = table.name.own_database, table.name.table

        def described(names: Sequence[str]) -> Any:
            return self._ask_of(table, lambda server: server.get_partitions_by_names(*place, names))

        if any(fixed := _fixed_values(table, conditions)):
            names = self._ask_of(table, lambda s: s.get_partition_names_ps(*place, fixed, _ALL))
        else:
            names = self._ask_of(table, lambda server: server.get_partition_names(*place, _ALL))
        chosen = [names[at] for at in choose(list(map(_values_in, names)))]
        found = chain.from_iterable(map(described, _batches(chosen, _PARTITIONS_AT_ONCE)))
        return [PartitionRecord(each.values, _storage(each.sd)) for each in found]

    def _ask_of(self, table: Table, request: _Request) -> Any:
        if (answer := self._ask(request)) is None:
            raise self.dropped(table)
        return answer

    def _ask(self, request: _Request, before_hive_2_3: _Request | None = None) -> Any:
        """The answer, or None if there is no such database or table."""
        try:
            return self.answer(lambda: self._send(request))
        except _ABSENT:
            return None
        except (TTransportException, TProtocolException, OSError, EOFError):
            raise self.unreachable(
                "the connection broke; check that this is a metastore's port, "
                "and that it asks for neither Kerberos nor TLS"
            ) from None
        except TException as error:
            is_unknown = (
                isinstance(error, TApplicationException) and error.type == error.UNKNOWN_METHOD
            )
            if is_unknown and before_hive_2_3:
                return self._ask(before_hive_2_3)
            raise self.refusal(error.message or type(error).__name__) from None

    def _send(self, request: _Request) -> Any:
        with closing(self._connection()) as connection:
            connection.settimeout(2 * self.timeout)  # it ends a thread that nobody waits for
            transport = TSocket()
            transport.setHandle(connection)
            buffered = TBufferedTransport(transport, _BUFFER_SIZE)
            protocol = TBinaryProtocolAccelerated(buffered, strictRead=True)
            return request(ThriftHiveMetastore.Client(protocol))

    def _connection(self) -> socket.socket:
        """To the first server in the URL that takes one."""
        reason = ""
        for host, port in _ADDRESS.findall(self.attachment.url):
            try:
                return socket.create_connection((host, port or _DEFAULT_PORT), CONNECT_SECONDS)
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", None) or str(error)
        raise self.unreachable(reason)


def _fixed_values(table: Table, conditions: Sequence[Condition]) -> list[str]:
    """Each partition column's one value, or "" for any. Only a STRING has just one spelling."""
    keys = keys_in(conditions)
    choices = (keys.get(c, ()) if c.type is STRING else () for c in table.partition_columns)
    return [own[0] if len(own) == 1 and _PLAIN_VALUE.fullmatch(own[0]) else "" for own in choices]


def _values_in(partition_name: str) -> list[str]:
    return [unescape_name(part.partition("=")[2]) for part in partition_name.split("/")]


def _batches(names: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (names[start : start + size] for start in range(0, len(names), size))


def _table(table: Any) -> TableRecord:
    return TableRecord(
        table.tableName,
        table.tableType or "",
        _storage(table.sd),
        _columns(table.partitionKeys),
        table.parameters or {},
        view=hive_view(table.viewOriginalText or "", table.viewExpandedText or ""),
    )


def _storage(storage: Any) -> StorageRecord:
    storage = storage or ttypes.StorageDescriptor()
    serde = storage.serdeInfo or ttypes.SerDeInfo()
    format = Format(
        serde.serializationLib or "",
        storage.inputFormat or "",
        storage.outputFormat or "",
        serde.parameters or {},
    )
    bucketing = None
    if storage.bucketCols and (storage.numBuckets or 0) > 0:
        order = tuple(SortColumn(key.col.lower(), not key.order) for key in storage.sortCols or ())
        bucketing = Bucketing(tuple(map(str.lower, storage.bucketCols)), storage.numBuckets, order)
    return StorageRecord(storage.location or "", format, _columns(storage.cols), bucketing)


def _columns(fields: Sequence[Any] | None) -> tuple[ColumnRecord, ...]:
    return tuple(ColumnRecord(each.name, each.type or "", each.comment) for each in fields or ())
