"""The statements about attached catalogs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name


@dataclass(frozen=True)
class Attach(Statement):
    url: str
    name: Name
    properties: Mapping[str, str]
    if_not_exists: bool = False


@dataclass(frozen=True)
class Detach(Statement):
    name: Name
    if_exists: bool = False


@dataclass(frozen=True)
class ShowCatalogs(Statement):
    pattern: str | None = None


@dataclass(frozen=True)
class DescribeCatalog(Statement):
    name: Name


@dataclass(frozen=True)
class UseCatalog(Statement):
    name: Name
