"""The statements about views and materialized views."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, PartitionSpec, QualifiedName
from warre.sql.statements.nodes import CreateTable

if TYPE_CHECKING:
    from warre.sql.parser.syntax import Syntax


@dataclass(frozen=True)
class ViewColumn:
    name: Name
    comment: str | None = None


@dataclass(frozen=True)
class CreateView(Statement):
    """`text` is the query as it was written. ALTER VIEW ... AS is a replace that `must_exist`."""

    name: QualifiedName
    query: Syntax
    text: str
    if_not_exists: bool = False
    or_replace: bool = False
    must_exist: bool = False
    temporary: bool = False
    columns: tuple[ViewColumn, ...] = ()
    partitioned_on: tuple[Name, ...] = ()
    comment: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RenameView(Statement):
    name: QualifiedName
    new_name: QualifiedName


@dataclass(frozen=True)
class ChangeViewProperties(Statement):
    name: QualifiedName
    given: Mapping[str, str] = field(default_factory=dict)
    removed: tuple[str, ...] = ()
    if_exists: bool = False


@dataclass(frozen=True)
class AddViewPartitions(Statement):
    name: QualifiedName
    specs: tuple[PartitionSpec, ...]
    if_not_exists: bool = False


@dataclass(frozen=True)
class DropViewPartitions(Statement):
    name: QualifiedName
    specs: tuple[PartitionSpec, ...]
    if_exists: bool = False


@dataclass(frozen=True)
class DropView(Statement):
    name: QualifiedName
    if_exists: bool = False
    materialized: bool = False


@dataclass(frozen=True)
class ShowViews(Statement):
    database: Name | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class ShowMaterializedViews(Statement):
    database: Name | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class CreateMaterializedView(Statement):
    """`table` describes the table that holds the rows."""

    table: CreateTable
    query: Syntax
    text: str
    rewrite_enabled: bool = True


@dataclass(frozen=True)
class RebuildMaterializedView(Statement):
    """One that `cascades` first rebuilds the materialized views that it reads."""

    name: QualifiedName
    is_full: bool = False
    cascades: bool = False

    @property
    def reason_for_full(self) -> str | None:
        return "the statement says FULL" if self.is_full else None


@dataclass(frozen=True)
class SetRewrite(Statement):
    name: QualifiedName
    enabled: bool
