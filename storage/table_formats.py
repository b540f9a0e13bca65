"""The table formats that exist. Each is a `TableFormat`, imported on first use, and a line here."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from warre.catalog.model import Format
from warre.core.errors import Unsupported

if TYPE_CHECKING:
    from warre.storage.lake.base import TableFormat


@dataclass(frozen=True)
class LakeKind:
    """`name` is that of STORED BY and of the extra. `handler` is Hive's class for STORED BY."""

    name: str
    title: str
    handler: str
    format: Format
    library: str
    class_name: str

    @cached_property
    def implementation(self) -> TableFormat:
        if find_spec(self.library) is None:
            raise Unsupported(
                f"{self.title} tables need {self.library}; run: pip install 'warre[{self.name}]'"
            )
        table_format: TableFormat = resolve_name(self.class_name)()
        return table_format


_ICEBERG_CLASSES = "org.apache.iceberg.mr.hive.HiveIceberg"

ICEBERG = LakeKind(
    "iceberg",
    "Iceberg",
    f"{_ICEBERG_CLASSES}StorageHandler",
    Format(*(_ICEBERG_CLASSES + part for part in ("SerDe", "InputFormat", "OutputFormat")), {}),
    "pyiceberg",
    "warre.storage.lake.iceberg.format:IcebergFormat",
)
DELTA = LakeKind(
    "delta",
    "Delta Lake",
    "io.delta.hive.DeltaStorageHandler",
    Format("warre.DeltaSerDe", "io.delta.hive.DeltaInputFormat", "io.delta.hive.DeltaOutputFormat"),
    "deltalake",
    "warre.storage.lake.delta.format:DeltaFormat",
)
KINDS = (ICEBERG, DELTA)

_BY_SERDE = {kind.format.serde: kind for kind in KINDS}
_BY_NAME = {name.lower(): kind for kind in KINDS for name in (kind.name, kind.handler)}


def lake_kind(format: Format) -> LakeKind | None:
    """None for a table that is a folder of plain files."""
    return _BY_SERDE.get(format.serde)


def lake_kind_named(name: str) -> LakeKind | None:
    """By its own name or its storage handler's, in any letter case."""
    return _BY_NAME.get(name.lower())
