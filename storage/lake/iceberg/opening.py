"""Opens an Iceberg table at its current version, or at an earlier one."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime

from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Snapshot

from warre.catalog.model import Constraint, ConstraintKind, LocationKind, Table
from warre.core.errors import SemanticError, StorageError, unknown_name
from warre.storage.interface.source import AsOf
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.iceberg.files import load_metadata
from warre.storage.lake.iceberg.folder import current_metadata
from warre.storage.lake.iceberg.locations import EARLIER_LOCATIONS, canonical, relocated
from warre.storage.lake.iceberg.schemas import columns_of, partitioning_of
from warre.storage.lake.iceberg.versions import (
    METADATA_LOCATION,
    HeldBy,
    IcebergCatalog,
    IcebergVersion,
    version_of,
)
from warre.storage.lake.metadata import commit_time_text


def pinned_file(table: Table) -> str | None:
    """The metadata file that its definition names, if it does not follow a folder or a catalog."""
    if table.location_kind is LocationKind.FILE:
        return table.location
    return table.properties.get(METADATA_LOCATION)


def open_current(table: Table, access: LakeAccess) -> Table:
    held = table.version if isinstance(table.version, HeldBy | IcebergVersion) else None
    catalog = held.catalog if held else None
    if named := catalog.metadata_location() if catalog else pinned_file(table):
        path = access.allowed(canonical(named), table)
    elif catalog:
        return table
    else:
        path = current_metadata(table.location, lambda found: access.allowed(found, table))
    metadata, digest = load_metadata(path)
    if metadata.current_snapshot_id is not None and metadata.current_snapshot() is None:
        raise StorageError(f"{path} is damaged: it lacks its current snapshot")
    metadata = metadata if catalog else relocated(metadata, path)
    version = IcebergVersion(
        path, digest, metadata.current_snapshot_id, metadata.current_schema_id, metadata, catalog
    )
    hidden = METADATA_LOCATION, EARLIER_LOCATIONS
    properties = {key: value for key, value in metadata.properties.items() if key not in hidden}
    if METADATA_LOCATION in table.properties:
        properties[METADATA_LOCATION] = table.properties[METADATA_LOCATION]
    comment = properties.pop("comment", table.comment)
    return _at(replace(table, properties=properties, comment=comment), version, metadata.schema())


def open_staged(table: Table, metadata: TableMetadata, catalog: IcebergCatalog) -> Table:
    """A table that a catalog has prepared, and that has no metadata file until its first commit."""
    version = IcebergVersion("", "", None, metadata.current_schema_id, metadata, catalog)
    return _at(replace(table, location=canonical(metadata.location)), version, metadata.schema())


def open_as_of(table: Table, as_of: AsOf) -> Table:
    """The opened table with the schema that it had then. A branch has today's schema."""
    version = version_of(table)
    metadata = version.metadata
    reference = metadata.refs.get(as_of.version) if isinstance(as_of.version, str) else None
    if as_of.time:
        snapshot = _snapshot_at(table, as_of.time)
    else:
        snapshot = snapshot_named(table, reference.snapshot_id if reference else as_of.version)
    is_branch = reference and reference.snapshot_ref_type == SnapshotRefType.BRANCH
    has_own = snapshot.schema_id is not None and not is_branch
    schema = metadata.schema_by_id(snapshot.schema_id or 0) if has_own else None
    schema = metadata.schema() if schema is None else schema
    then = replace(version, snapshot_id=snapshot.snapshot_id, schema_id=schema.schema_id)
    return _at(table, then, schema)


def snapshot_named(table: Table, name: int | str | None) -> Snapshot:
    metadata = version_of(table).metadata
    if not str(name).removeprefix("-").isdecimal():
        raise unknown_name("branch or tag", str(name), metadata.refs)
    if snapshot := metadata.snapshot_by_id(int(str(name))):
        return snapshot
    raise SemanticError(
        f"{table.name} has no snapshot {name}; it may have expired, and SHOW SNAPSHOTS lists them"
    )


def _snapshot_at(table: Table, time: datetime) -> Snapshot:
    """The one that was current then, which after a rollback is not the latest made before."""
    log = version_of(table).metadata.snapshot_log
    if earlier := [each for each in log if _time(each.timestamp_ms) <= time]:
        return snapshot_named(table, earlier[-1].snapshot_id)
    first = f"; its first is from {commit_time_text(_time(log[0].timestamp_ms))}" if log else ""
    raise SemanticError(f"{table.name} has no snapshot as old as {commit_time_text(time)}{first}")


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _at(table: Table, version: IcebergVersion, schema: Schema) -> Table:
    required = (field.name.lower() for field in schema.fields if field.required)
    return replace(
        table,
        columns=columns_of(schema),
        partition_columns=(),
        partitioning=partitioning_of(version.metadata, schema),
        constraints=tuple(
            Constraint(f"{name}_not_null", ConstraintKind.NOT_NULL, (name,)) for name in required
        ),
        version=version,
    )
