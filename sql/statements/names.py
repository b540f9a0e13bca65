"""The names in a statement: of tables, files, partitions, users and roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from warre.catalog.model import Format
from warre.core.errors import Position

Comparison = Literal["=", "<>", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Name:
    """The name of a database or a column, with its position."""

    text: str
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True)
class QualifiedName:
    """`database` is as it is written, so it may start with a catalog: `lake.sales`."""

    database: str | None
    name: str
    position: Position | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.database}.{self.name}" if self.database else self.name


@dataclass(frozen=True)
class NamedFiles:
    """A file, glob, folder, URL or pipe in place of a table. `path` is as it is written."""

    path: str
    format: Format | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    more_paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class PartitionTerm:
    """`hr = 7` in a PARTITION clause. The value is as written; None is NULL."""

    column: Name
    operator: Comparison
    value: str | None


PartitionSpec = tuple[PartitionTerm, ...]


@dataclass(frozen=True)
class PrincipalName:
    """`name` keeps its letter case. With no `kind`, it is a role if there is one of that name."""

    kind: str | None
    name: str
    position: Position | None = field(default=None, compare=False)
