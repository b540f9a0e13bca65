"""What Warre asks of another system's catalog. Answers are in the terms of Hive's metastore."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Thread
from time import monotonic
from typing import NamedTuple, TypeVar

from warre.catalog.attachments import Attachment
from warre.catalog.model import Bucketing, Database, Format, Table
from warre.core.cancel_points import cancel_point
from warre.core.errors import Conflict, StorageError, TransientIOError
from warre.storage.interface.scans import Condition

Answer = TypeVar("Answer")

TIMEOUT = "timeout"
CONNECT_SECONDS = 3
_ANSWER_SECONDS = 20
_CANCEL_SECONDS = 0.05


class ColumnRecord(NamedTuple):
    name: str
    type: str
    comment: str | None = None


@dataclass(frozen=True)
class StorageRecord:
    """Hive's storage descriptor. Its location is as the catalog spells it."""

    location: str
    format: Format
    columns: tuple[ColumnRecord, ...] = ()
    bucketing: Bucketing | None = None


@dataclass(frozen=True)
class ViewRecord:
    """`database` and `catalog` were the current ones when the view was made, if that is known."""

    text: str
    is_trino: bool = False
    database: str = ""
    catalog: str = ""


@dataclass(frozen=True)
class TableRecord:
    """`type` is Hive's, such as EXTERNAL_TABLE. `version` is for a table format to open."""

    name: str
    type: str
    storage: StorageRecord
    partition_columns: tuple[ColumnRecord, ...] = ()
    properties: Mapping[str, str] = field(default_factory=dict)
    comment: str | None = None
    view: ViewRecord = ViewRecord("")
    version: Hashable = None


class PartitionRecord(NamedTuple):
    values: Sequence[str]
    storage: StorageRecord


ChoosePartitions = Callable[[Sequence[Sequence[str]]], Iterable[int]]
"""Given some partitions' values, as the catalog spells them, returns the places of the wanted."""


class CatalogClient(ABC):
    """Remembers no answer, and may be used from several threads. Names are in lower case."""

    is_read_only = True

    def __init__(self, attachment: Attachment) -> None:
        self.attachment = attachment
        self.timeout = float(attachment.properties.get(TIMEOUT, _ANSWER_SECONDS))

    @abstractmethod
    def database_names(self) -> list[str]: ...

    @abstractmethod
    def database(self, name: str) -> Database | None: ...

    @abstractmethod
    def table_names(self, database: str) -> list[str]:
        """Those of its tables and views. A database that does not exist has none."""

    @abstractmethod
    def tables(self, database: str) -> list[TableRecord]: ...

    @abstractmethod
    def table(self, database: str, name: str) -> TableRecord | None: ...

    def partitions(
        self, table: Table, conditions: Sequence[Condition], choose: ChoosePartitions
    ) -> list[PartitionRecord]:
        """The chosen partitions. The server may first leave out those that fail the conditions."""
        return []

    def answer(self, request: Callable[[], Answer]) -> Answer:
        """Make a request on another thread, so that a cancel or the timeout ends the wait."""
        future, deadline = in_background(request), monotonic() + self.timeout
        while not wait([future], _CANCEL_SECONDS).done:
            cancel_point()
            if monotonic() > deadline:
                raise self.unreachable(f"it gave no answer in {self.timeout:g} seconds")
        return future.result()

    def unreachable(self, reason: str) -> TransientIOError:
        return TransientIOError(f"cannot reach {self.attachment}: {reason}")

    def refusal(self, reason: str) -> StorageError:
        return StorageError(f"{self.attachment} refused the request: {reason}")

    def dropped(self, table: Table) -> Conflict:
        return Conflict(f"table {table.name} was dropped while this statement ran")


def in_background(call: Callable[[], Answer]) -> Future[Answer]:
    """Unlike a pool's thread, this one does not keep the process from ending."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, name="attached catalog", daemon=True).start()
    return future
