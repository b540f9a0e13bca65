"""The table formats that exist. Each is a `TableFormat`, imported on first use, and a line here."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.model import Format


@dataclass(frozen=True)
class LakeKind:
    """`name` is that of STORED BY and of the extra. `handler` is Hive's class for STORED BY."""

    name: str
    title: str
    handler: str
    format: Format
    library: str
    class_name: str


_ICEBERG = "org.apache.iceberg.mr.hive.HiveIceberg"

ICEBERG = LakeKind(
    "iceberg",
    "Iceberg",
    f"{_ICEBERG}StorageHandler",
    Format(f"{_ICEBERG}SerDe", f"{_ICEBERG}InputFormat", f"{_ICEBERG}OutputFormat"),
    "pyiceberg",
    "warre.storage.lake.iceberg.format:IcebergFormat",
)
DELTA = LakeKind(
    "delta",
    "Delta Lake",
    "io.delta.hive.DeltaStorageHandler",
    Format("warre.DeltaSerDe", "io.delta.hive.DeltaInputFormat", "io.delta.hive.DeltaOutputFormat"),
    "pyroaring",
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
