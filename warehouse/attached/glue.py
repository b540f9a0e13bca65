"""AWS Glue's Data Catalog. Credentials come from the environment, as they do for S3."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from botocore import exceptions
from botocore.config import Config
from botocore.session import Session

from warre.attached.client import (
    CONNECT_SECONDS,
    CatalogClient,
    ChoosePartitions,
    ColumnRecord,
    PartitionRecord,
    StorageRecord,
    TableRecord,
)
from warre.attached.glue_filters import filter_expression
from warre.attached.views import hive_view
from warre.catalog.model import Bucketing, Database, Format, SortColumn, Table
from warre.core.errors import SemanticError
from warre.core.types.data_types import STRING
from warre.storage.fs.objects.errors import s3_errors
from warre.storage.interface.scans import Condition

_Document = Mapping[str, Any]

_ATTEMPTS = 3
_BAD_FILTER_CODES = ("InvalidInputException", "InvalidStateException")
_PARTITIONS_AT_ONCE = 1000


class _Absent(Exception):
    """There is no such database or table."""


class _BadFilter(Exception):
    """Glue cannot apply an expression, as when it compares a number with a NULL partition."""


class GlueClient(CatalogClient):
    def database_names(self) -> list[str]:
        return [each["Name"] for each in self._pages("get_databases", "DatabaseList")]

    def database(self, name: str) -> Database | None:
        try:
            found = self._ask("get_database", Name=name)["Database"]
        except _Absent:
            return None
        location, comment = found.get("LocationUri", ""), found.get("Description")
        return Database(name, location, comment, found.get("Parameters", {}))

    def table_names(self, database: str) -> list[str]:
        return [table.name for table in self.tables(database)]

    def tables(self, database: str) -> list[TableRecord]:
        try:
            return list(map(_table, self._pages("get_tables", "TableList", DatabaseName=database)))
        except _Absent:
            return []

    def table(self, database: str, name: str) -> TableRecord | None:
        try:
            return _table(self._ask("get_table", DatabaseName=database, Name=name)["Table"])
        except _Absent:
            return None

    def partitions(
        self, table: Table, conditions: Sequence[Condition], choose: ChoosePartitions
    ) -> list[PartitionRecord]:
        keys, found = table.partition_columns, []
        for filtered in (keys, [key for key in keys if key.type is STRING], ()):
            with suppress(_BadFilter):
                found = self._partitions(table, filter_expression(filtered, conditions))
                break
        chosen = (found[at] for at in choose([each["Values"] for each in found]))
        return [PartitionRecord(each["Values"], _storage(each)) for each in chosen]

    def _partitions(self, table: Table, expression: str) -> list[_Document]:
        pages = self._pages(
            "get_partitions",
            "Partitions",
            DatabaseName=table.name.own_database,
            TableName=table.name.table,
            MaxResults=_PARTITIONS_AT_ONCE,
            Expression=expression,
        )
        try:
            return list(pages)
        except _Absent:
            raise self.dropped(table) from None

    def _pages(self, operation: str, key: str, **request: Any) -> Iterator[_Document]:
        token = None
        while True:
            page = self._ask(operation, **request, NextToken=token)
            yield from page.get(key, ())
            if not (token := page.get("NextToken")):
                return

    def _ask(self, operation: str, **request: Any) -> _Document:
        request["CatalogId"] = self._region_and_account[1]
        given = {name: value for name, value in request.items() if value}
        with s3_errors(f"reach {self.attachment}"):
            try:
                return self.answer(lambda: dict(getattr(self._glue, operation)(**given)))
            except exceptions.ClientError as error:
                code = error.response.get("Error", {}).get("Code")
                if code == "EntityNotFoundException":
                    raise _Absent from None
                if code in _BAD_FILTER_CODES and "Expression" in given:
                    raise _BadFilter from None
                raise
            except exceptions.NoRegionError:
                raise SemanticError(
                    f"{self.attachment} has no region; set AWS_REGION, or attach glue://region"
                ) from None

    @cached_property
    def _region_and_account(self) -> tuple[str, str]:
        region, _, account = self.attachment.url.lower().partition("://")[2].partition("/")
        return region, account

    @cached_property
    def _glue(self) -> Any:
        config = Config(
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
            connect_timeout=CONNECT_SECONDS,
            read_timeout=2 * self.timeout,
        )
        region = self._region_and_account[0] or os.environ.get("AWS_REGION")
        endpoint = self.attachment.properties.get("endpoint")
        return Session().create_client("glue", region or None, endpoint_url=endpoint, config=config)


def _table(table: _Document) -> TableRecord:
    return TableRecord(
        table["Name"],
        table.get("TableType", ""),
        _storage(table),
        _columns(table.get("PartitionKeys", ())),
        table.get("Parameters", {}),
        table.get("Description"),
        hive_view(table.get("ViewOriginalText", ""), table.get("ViewExpandedText", "")),
    )


def _storage(owner: _Document) -> StorageRecord:
    storage = owner.get("StorageDescriptor", {})
    serde = storage.get("SerdeInfo", {})
    format = Format(
        serde.get("SerializationLibrary", ""),
        storage.get("InputFormat", ""),
        storage.get("OutputFormat", ""),
        serde.get("Parameters", {}),
    )
    bucketing, count = None, storage.get("NumberOfBuckets", 0)
    if storage.get("BucketColumns") and count > 0:
        keys = storage.get("SortColumns", ())
        order = tuple(SortColumn(key["Column"].lower(), not key["SortOrder"]) for key in keys)
        bucketing = Bucketing(tuple(map(str.lower, storage["BucketColumns"])), count, order)
    columns = _columns(storage.get("Columns", ()))
    return StorageRecord(storage.get("Location", ""), format, columns, bucketing)


def _columns(columns: Sequence[_Document]) -> tuple[ColumnRecord, ...]:
    return tuple(ColumnRecord(c["Name"], c.get("Type", ""), c.get("Comment")) for c in columns)
