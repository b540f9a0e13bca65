"""As much of Hive's metastore as Warre and the tests use, on loopback and in this process."""

import socketserver
import threading
from contextlib import contextmanager, suppress

from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from warre.storage.interface.partition_names import escape_name


class FakeMetastore:
    """Its methods are the Thrift service's. `sent` has the partitions that it has described."""

    def __init__(self):
        self.url = None
        self.names_sent, self.sent = [], []
        self._databases = {"default": ttypes.Database("default")}
        self._tables, self._partitions = {}, {}

    def create_database(self, database):
        self._databases[database.name] = database

    def create_table(self, table):
        self._tables[table.dbName, table.tableName] = table
        self._partitions[table.dbName, table.tableName] = {}

    def drop_table(self, database, name, _deletes_files):
        del self._tables[database, name], self._partitions[database, name]

    def add_partitions(self, partitions):
        for partition in partitions:
            place = partition.dbName, partition.tableName
            pairs = zip(self._tables[place].partitionKeys, partition.values, strict=True)
            name = "/".join(f"{key.name}={escape_name(value)}" for key, value in pairs)
            self._partitions[place][name] = partition
        return len(partitions)

    def get_all_databases(self):
        return list(self._databases)

    def get_database(self, name):
        return _found(self._databases, name)

    def get_all_tables(self, database):
        return [name for its_database, name in self._tables if its_database == database]

    def get_table_req(self, request):
        return ttypes.GetTableResult(_found(self._tables, (request.dbName, request.tblName)))

    def get_table_objects_by_name_req(self, request):
        return ttypes.GetTablesResult([self._tables[request.dbName, n] for n in request.tblNames])

    def get_partition_names(self, database, table, most):
        return self.get_partition_names_ps(database, table, [], most)

    def get_partition_names_ps(self, database, table, values, _most):
        self.names_sent = [
            name
            for name, partition in _found(self._partitions, (database, table)).items()
            if all(
                wanted in ("", its) for wanted, its in zip(values, partition.values, strict=False)
            )
        ]
        return self.names_sent

    def get_partitions_by_names(self, database, table, names):
        self.sent += names
        return [_found(self._partitions, (database, table))[name] for name in names]


def _found(items, key):
    if key not in items:
        raise ttypes.NoSuchObjectException(str(key))
    return items[key]


def protocol_over(connection):
    transport = TSocket()
    transport.setHandle(connection)
    return TBinaryProtocolAccelerated(TBufferedTransport(transport))


@contextmanager
def fake_metastore():
    metastore = FakeMetastore()
    processor = ThriftHiveMetastore.Processor(metastore)

    def converse(connection, *_):
        protocol = protocol_over(connection)
        with suppress(TTransportException):
            while True:
                processor.process(protocol, protocol)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), converse) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        metastore.url = f"thrift://127.0.0.1:{server.server_address[1]}"
        try:
            yield metastore
        finally:
            server.shutdown()
