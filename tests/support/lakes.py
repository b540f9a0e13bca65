"""Fills a database in Hive's metastore or in Glue, as their other clients do."""

import base64
import json
import socket
import uuid
from contextlib import closing
from dataclasses import dataclass, field, replace

from botocore.session import Session
from hive_metastore import ThriftHiveMetastore, ttypes

from support.fake_metastore import protocol_over
from warre.catalog.model import NO_FORMAT, Format
from warre.storage.formats.registry import TEXT

COMMAS = replace(TEXT, properties={"field.delim": ","})


@dataclass(frozen=True)
class Storage:
    """`columns` is like `id int; name string`."""

    columns: str
    location: object = ""
    format: Format = field(default_factory=lambda: COMMAS)


class Lake:
    """One new database, whose full name is `name` once the catalog is attached as `lake`."""

    def __init__(self, url, database=None):
        self.url = url
        self.database = database or f"db_{uuid.uuid4().hex[:8]}"
        self.name = f"lake.{self.database}"
        self.add_database()

    def add_hive_view(self, name, columns, text):
        self.add_table(name, Storage(columns, format=NO_FORMAT), view_text=text)

    def add_trino_view(self, name, columns, text, catalog="awsdatacatalog"):
        document = {
            "originalSql": text,
            "catalog": catalog,
            "schema": self.database,
            "columns": [{"name": column, "type": kind} for column, kind in _pairs(columns)],
        }
        encoded = base64.b64encode(json.dumps(document).encode()).decode()
        self.add_table(
            name,
            Storage("dummy string", format=NO_FORMAT),
            properties={"presto_view": "true", "comment": "Presto View"},
            view_text=f"/* Presto View: {encoded} */",
        )


class HiveLake(Lake):
    def add_database(self):
        self._call("create_database", ttypes.Database(self.database, "Sales"))

    def add_table(self, name, storage, keys="", properties=(), view_text=None):
        table = ttypes.Table(
            name,
            self.database,
            sd=self._descriptor(storage),
            partitionKeys=self._fields(keys),
            parameters={**({} if view_text else {"EXTERNAL": "TRUE"}), **dict(properties)},
            viewOriginalText=view_text,
            viewExpandedText=view_text,
            tableType="VIRTUAL_VIEW" if view_text else "EXTERNAL_TABLE",
        )
        self._call("create_table", table)

    def drop_table(self, name):
        self._call("drop_table", self.database, name, False)

    def add_partitions(self, name, storages):
        partitions = [
            ttypes.Partition(list(values), self.database, name, sd=self._descriptor(storage))
            for values, storage in storages.items()
        ]
        self._call("add_partitions", partitions)

    def _descriptor(self, storage):
        format = storage.format
        return ttypes.StorageDescriptor(
            self._fields(storage.columns),
            _hadoop_path(storage.location) or None,
            format.input_format or None,
            format.output_format or None,
            serdeInfo=ttypes.SerDeInfo(None, format.serde or None, dict(format.properties)),
        )

    def _fields(self, columns):
        return [ttypes.FieldSchema(*pair) for pair in _pairs(columns)]

    def _call(self, method, *arguments):
        port = int(self.url.rpartition(":")[2])
        with closing(socket.create_connection(("127.0.0.1", port))) as connection:
            getattr(ThriftHiveMetastore.Client(protocol_over(connection)), method)(*arguments)


class GlueLake(Lake):
    def __init__(self, glue):
        self._glue = glue
        super().__init__("glue://us-east-1")

    def add_database(self):
        self._glue.create_database(DatabaseInput={"Name": self.database, "Description": "Sales"})

    def add_table(self, name, storage, keys="", properties=(), view_text=None):
        table = {
            "Name": name,
            "StorageDescriptor": self._descriptor(storage),
            "PartitionKeys": self._fields(keys),
            "Parameters": dict(properties),
            "TableType": "VIRTUAL_VIEW" if view_text else "EXTERNAL_TABLE",
            **({"ViewOriginalText": view_text} if view_text else {}),
        }
        self._glue.create_table(DatabaseName=self.database, TableInput=table)

    def drop_table(self, name):
        self._glue.delete_table(DatabaseName=self.database, Name=name)

    def add_partitions(self, name, storages):
        partitions = [
            {"Values": list(values), "StorageDescriptor": self._descriptor(storage)}
            for values, storage in storages.items()
        ]
        self._glue.batch_create_partition(
            DatabaseName=self.database, TableName=name, PartitionInputList=partitions
        )

    def _descriptor(self, storage):
        format = storage.format
        serde = {"SerializationLibrary": format.serde, "Parameters": dict(format.properties)}
        return {
            "Columns": self._fields(storage.columns),
            "Location": _hadoop_path(storage.location),
            "InputFormat": format.input_format,
            "OutputFormat": format.output_format,
            "SerdeInfo": serde if format.serde else {},
        }

    def _fields(self, columns):
        return [{"Name": name, "Type": kind} for name, kind in _pairs(columns)]


def glue_client(endpoint):
    return Session().create_client("glue", "us-east-1", endpoint_url=endpoint)


def _pairs(columns):
    return [column.strip().split(" ", 1) for column in columns.split(";") if column]


def _hadoop_path(location):
    return location if isinstance(location, str) else f"file:{location}"


def folder_with(folder, text):
    folder.mkdir(parents=True)
    (folder / "000000_0").write_text(text)
    return folder


def rows(con, statement):
    """Those of a query are sorted."""
    found = con.execute(statement).fetchall()
    return sorted(found, key=repr) if statement.startswith("SELECT") else found
