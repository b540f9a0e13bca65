"""Which files INSERT OVERWRITE replaces: as in Hive, the partitions that it writes or names."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo

from pyiceberg.manifest import DataFile
from pyiceberg.transforms import IdentityTransform

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import SemanticError
from warre.storage.interface.partitions import partition_frame
from warre.storage.lake.iceberg.deletes import partition_of
from warre.storage.lake.iceberg.local_periods import check_local_periods
from warre.storage.lake.iceberg.manifests import Entries
from warre.storage.lake.iceberg.snapshot import IcebergSnapshot


def check_overwrite(table: Table, static_values: PartitionValues) -> None:
    buckets = [field for field in table.partitioning if field.transform == "bucket"]
    if buckets and not _is_fully_named(table, static_values):
        raise SemanticError(
            f"{table.name} is partitioned by {buckets[0]}, so which old rows an overwrite replaced "
            "would depend on a hash; use MERGE, or DELETE or TRUNCATE and then INSERT"
        )


def overwritten_files(
    now: IcebergSnapshot,
    table: Table,
    static_values: PartitionValues,
    added: Sequence[DataFile],
    zone: tzinfo,
) -> Entries:
    """The partition columns of `table` are those that the statement's PARTITION clause names."""
    metadata = now.version.metadata
    if metadata.spec().is_unpartitioned():
        return now.entries
    if _is_fully_named(table, static_values):
        return named_partition(now, table, static_values)
    if added and any(entry.data_file.spec_id != metadata.default_spec_id for entry in now.entries):
        raise _partitioned_otherwise(table)
    written = set(map(partition_of, added))
    old = [entry for entry in now.entries if partition_of(entry.data_file) in written]
    check_local_periods(table, metadata, zone, [entry.data_file for entry in old], added)
    return old


def named_partition(snapshot: IcebergSnapshot, table: Table, values: PartitionValues) -> Entries:
    """The files in which the table's partition columns have these values."""
    row = partition_frame(table.partition_columns, [values])
    wanted = {
        column.id: (cell.to_physical() if cell.dtype.is_temporal() else cell).item()
        for column, cell in zip(table.partition_columns, row, strict=True)
    }
    specs = snapshot.version.metadata.specs()

    def is_wanted(file: DataFile) -> bool:
        known = {
            field.source_id: file.partition[place]
            for place, field in enumerate(specs[file.spec_id].fields)
            if isinstance(field.transform, IdentityTransform)
        }
        if any(known.get(number, value) != value for number, value in wanted.items()):
            return False
        if not wanted.keys() <= known.keys():
            raise _partitioned_otherwise(table)
        return True

    return [entry for entry in snapshot.entries if is_wanted(entry.data_file)]


def _is_fully_named(table: Table, static_values: PartitionValues) -> bool:
    return 0 < len(static_values) == len(table.partition_columns)


def _partitioned_otherwise(table: Table) -> SemanticError:
    return SemanticError(
        f"some files of {table.name} were partitioned in an earlier way, and may hold rows of "
        f"several partitions; run OPTIMIZE {table.name} first, or use DELETE or MERGE"
    )
