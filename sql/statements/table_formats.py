"""The statements that only a table with a table format has. Times are as they were written."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta

from warre.catalog.model import PartitionField
from warre.sql.statements.base import Statement
from warre.sql.statements.names import QualifiedName


@dataclass(frozen=True)
class ShowSnapshots(Statement):
    table: QualifiedName


@dataclass(frozen=True)
class SetPartitionSpec(Statement):
    """The `fields` take the place of those that are `dropped`, by default of all."""

    table: QualifiedName
    fields: tuple[PartitionField, ...]
    dropped: tuple[PartitionField, ...] | None = None


@dataclass(frozen=True)
class ExpireSnapshots(Statement):
    """`older_than` is a time or an age."""

    table: QualifiedName
    older_than: str | timedelta | None = None
    keep_last: int | None = None


@dataclass(frozen=True)
class RemoveOrphanFiles(Statement):
    table: QualifiedName
    age: timedelta | None = None


@dataclass(frozen=True)
class RollBack(Statement):
    """`to` is a snapshot's id, or a time."""

    table: QualifiedName
    to: int | str
