"""Writes a task's rows as Iceberg's data files: Parquet with field ids, one for each partition."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import (
    compute_statistics_plan,
    data_file_statistics_from_parquet_metadata,
    parquet_path_to_id_mapping,
)
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.types import IcebergType, ListType, MapType, NestedField

from warre.catalog.model import PartitionValues, TableColumn
from warre.core.context import TaskContext
from warre.core.errors import DataError, SemanticError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import INT, polars_type
from warre.storage.formats.parquet.writer import PAGE_SIZE, compression_named
from warre.storage.formats.schema.conforming import stored_type
from warre.storage.formats.schema.file_columns import stored_columns
from warre.storage.fs.filesystem import filesystem_of
from warre.storage.interface.partitions import partition_frame
from warre.storage.interface.sink import StagedFile, TableWriter
from warre.storage.lake.iceberg.orphans import marked_uuid
from warre.storage.lake.iceberg.partitioning import partition_values
from warre.storage.lake.iceberg.schemas import columns_of, has_same_values, inner_fields
from warre.storage.write.partitioned_rows import PartitionedRows
from warre.storage.write.writer import naming_write_failures

_COMPRESSION = "write.parquet.compression-codec"


@dataclass(frozen=True)
class StagedDataFile(StagedFile):
    """`values` are its partition's, as Iceberg stores them. `metrics` go into its manifest."""

    size: int = 0
    metrics: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class IcebergWriter(TableWriter):
    """A frame has the table's columns by position, less those that have `static_values`."""

    schema: Schema
    spec: PartitionSpec
    properties: Mapping[str, str]
    name_mark: str
    static_values: PartitionValues = ()

    def __post_init__(self) -> None:
        compression_named(self.properties.get(_COMPRESSION, "snappy"), _COMPRESSION)
        partition_values(self.spec, self.schema)
        _refuse_unwritable(self.schema.fields, self.table.name.table)
        try:
            compute_statistics_plan(self.schema, dict(self.properties))
        except ValueError as error:
            raise SemanticError(f"a write.metadata.metrics property is wrong: {error}") from None

    def stage(self, rows: pl.LazyFrame, context: TaskContext) -> Sequence[StagedFile]:
        rows = self._in_schema_order(rows)
        with naming_write_failures(self.table):
            if not self.spec.fields:
                return list(self._write({(): rows}, context))
            keys = partition_values(self.spec, self.schema)
            rows = rows.with_columns(key.alias(f"\0{at}") for at, key in enumerate(keys))
            with _RowsByKey([TableColumn(0, "key", INT)] * len(keys), context) as partitioned:
                partitioned.take(rows)
                groups = map(partitioned.load, partitioned.groups())
                return [file for group in groups for file in self._write(group, context)]

    def _in_schema_order(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        table, fixed = self.table, len(self.static_values)
        given = table.columns + table.partition_columns[fixed:]
        values = {column.name: pl.nth(place) for place, column in enumerate(given)}
        for constant in partition_frame(table.partition_columns[:fixed], [self.static_values]):
            values[constant.name] = pl.lit(constant).first()
        columns = columns_of(self.schema)
        cast = {f"\0{c.name}": values[c.name].cast(polars_type(c.type)) for c in columns}
        return rows.with_columns(**cast).select(
            pl.col(f"\0{c.name}").alias(f"c{c.id}") for c in columns
        )

    def _write(
        self, frames: Mapping[Any, pl.LazyFrame], context: TaskContext
    ) -> Iterator[StagedFile]:
        context.cancellation.check()
        filesystem = filesystem_of(self.folder)
        folder = filesystem.draft_folder(self.folder, context.scratch)
        stems = (f"{context.task_number:05}-{marked_uuid(self.name_mark)}" for _ in frames)
        paths = [folder / f"{stem}.parquet" for stem in stems]
        self._write_parquet(dict(zip(paths, frames.values(), strict=True)))
        plan = compute_statistics_plan(self.schema, dict(self.properties))
        ids = {path.lower(): at for path, at in parquet_path_to_id_mapping(self.schema).items()}
        for path, key in zip(paths, frames, strict=True):
            footer, size = pq.read_metadata(path), os.path.getsize(path)
            if not footer.num_rows:
                path.unlink()
                continue
            metrics = data_file_statistics_from_parquet_metadata(footer, plan, ids)
            saved = filesystem.save_draft(path, self.folder)
            yield StagedDataFile(
                saved, key, footer.num_rows, None, size, metrics.to_serialized_dict()
            )

    def _write_parquet(self, files: Mapping[Path, pl.LazyFrame]) -> None:
        columns = columns_of(self.schema)
        stored = list(
            map(_checked, stored_columns(columns, "Iceberg"), self.schema.fields, columns)
        )
        empty = pl.DataFrame(schema={f"c{c.id}": polars_type(c.type) for c in columns}).select(
            stored
        )
        # The file records this schema, and pyiceberg cannot filter Arrow's newer types.
        fields = empty.to_arrow(compat_level=pl.CompatLevel.oldest()).schema
        schema = pa.schema(map(_with_ids, fields, self.schema.fields))
        compression = compression_named(self.properties.get(_COMPRESSION, "snappy"), _COMPRESSION)
        sinks = [
            rows.select(stored).sink_parquet(
                path,
                compression=compression,
                data_page_size=PAGE_SIZE,
                arrow_schema=schema,
                lazy=True,
            )
            for path, rows in files.items()
        ]
        pl.collect_all(sinks, engine="streaming")


class _RowsByKey(PartitionedRows):
    """Iceberg keeps typed values, in which an empty text is not NULL."""

    def values_of(self, keys: pl.DataFrame) -> Iterator[Any]:
        return keys.iter_rows()


def _checked(value: pl.Expr, field: NestedField, column: TableColumn) -> pl.Expr:
    """A required column is NOT NULL already, but no constraint reaches inside one."""

    def refusing_nulls(values: pl.Series) -> pl.Series:
        if _lacks_a_value(values, field.field_type):
            raise DataError(f"{column.name} has a NULL inside it, where Iceberg requires a value")
        return values

    if not _has_required(field.field_type):
        return value
    return over_batches(refusing_nulls, [value], stored_type(column.type)).alias(column.name)


def _has_required(stored: IcebergType) -> bool:
    return any(each.required or _has_required(each.field_type) for each in inner_fields(stored))


def _lacks_a_value(values: pl.Series, stored: IcebergType) -> bool:
    if not (inner := inner_fields(stored)):
        return False
    present = values.drop_nulls()
    if isinstance(stored, MapType):
        present = present.map.entries()
    if not stored.is_struct:
        present = present.explode(empty_as_null=False)
    members = [present] if isinstance(stored, ListType) else present.struct.unnest().get_columns()
    return any(
        (field.required and member.has_nulls()) or _lacks_a_value(member, field.field_type)
        for member, field in zip(members, inner, strict=True)
    )


def _with_ids(arrow: Any, field: NestedField) -> Any:
    dtype, inner = arrow.type, inner_fields(field.field_type)
    if pa.types.is_map(dtype):
        dtype = pa.map_(*map(_with_ids, (dtype.key_field, dtype.item_field), inner))
    elif pa.types.is_struct(dtype):
        dtype = pa.struct(map(_with_ids, dtype, inner))
    elif inner:
        dtype = pa.large_list(_with_ids(dtype.value_field, inner[0]))
    notes = {"PARQUET:field_id": str(field.field_id)}
    return pa.field(arrow.name, dtype, arrow.nullable, notes)


def _refuse_unwritable(fields: Sequence[NestedField], path: str) -> None:
    for each in fields:
        if each.field_type.is_primitive and not has_same_values(each.field_type):
            raise Unsupported(
                f"{path}.{each.name} has the Iceberg type {each.field_type}, which Warre only reads"
            )
        _refuse_unwritable(inner_fields(each.field_type), f"{path}.{each.name}")
