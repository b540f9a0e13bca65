"""How a user names a warehouse."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warre.catalog.postgres.url import DatabaseUrl


@dataclass(frozen=True)
class Address:
    """`home` is a folder, or the URL of one in a bucket. With no `metastore`, it says its own."""

    home: str
    metastore: DatabaseUrl | None = None

    @classmethod
    def of(cls, warehouse: Address | Path) -> Address:
        return warehouse if isinstance(warehouse, Address) else cls(str(warehouse))

    def __str__(self) -> str:
        return self.home
