"""The statements about the trash."""

from __future__ import annotations

from dataclasses import dataclass

from warre.sql.statements.base import Statement
from warre.sql.statements.names import QualifiedName


@dataclass(frozen=True)
class ShowTrash(Statement):
    table: QualifiedName | None


@dataclass(frozen=True)
class RestoreTable(Statement):
    table: QualifiedName
    entry_id: str | None
    alias: QualifiedName | None


@dataclass(frozen=True)
class PurgeTrash(Statement):
    """With neither a table nor an id, it purges the whole trash."""

    table: QualifiedName | None = None
    entry_id: str | None = None
