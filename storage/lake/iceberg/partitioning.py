"""Partition specs: making one, computing its values for rows, and naming a partition."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any

import polars as pl
from pyiceberg import partitioning as iceberg
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import (
    IdentityTransform,
    Transform,
    UnknownTransform,
    VoidTransform,
    parse_transform,
)
from pyiceberg.typedef import Record
from pyiceberg.types import IcebergType

from warre.catalog.model import PartitionField
from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.core.extras import require_extra
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import polars_type
from warre.storage.lake.iceberg.schemas import data_type_of

_TIMES = ("year", "month", "day", "hour")
_SUFFIXES = {"identity": "", "truncate": "_trunc"}


def new_spec(
    fields: Sequence[PartitionField], schema: Schema, earlier: TableMetadata | None = None
) -> iceberg.PartitionSpec:
    """A field that an `earlier` spec of the table had keeps its id and its name."""
    old = [field for spec in (earlier.partition_specs if earlier else ()) for field in spec.fields]
    last_id = earlier.last_partition_id if earlier else None
    ids = count(max(last_id or 0, iceberg.PARTITION_FIELD_ID_START - 1) + 1)
    columns = {column.name.lower(): column for column in schema.fields}
    taken = {*columns, *(field.name for field in old)}
    made = []
    for at, field in enumerate(fields):
        if (column := columns.get(field.column)) is None:
            raise unknown_name("column", field.column, columns)
        if any(_overlap(field, other) for other in fields[:at]):
            raise SemanticError(f"{field.column} is in the partitioning twice in the same way")
        transform = parse_transform(field.transform + (f"[{field.size}]" if field.size else ""))
        if not transform.can_transform(column.field_type):
            data_type = data_type_of(column.field_type)
            raise SemanticError(f"cannot partition by {field}, since its type is {data_type}")
        same = (f for f in old if (f.source_id, f.transform) == (column.field_id, transform))
        name = column.name + _SUFFIXES.get(field.transform, f"_{field.transform}")
        while name in taken and name != column.name:
            name += f"_{field.size or at}"
        made.append(
            next(same, None) or iceberg.PartitionField(column.field_id, next(ids), transform, name)
        )
    spec_id = max(spec.spec_id for spec in earlier.partition_specs) + 1 if earlier else 0
    return iceberg.PartitionSpec(*made, spec_id=spec_id)


def _overlap(one: PartitionField, other: PartitionField) -> bool:
    are_times = one.transform in _TIMES and other.transform in _TIMES
    return one.column == other.column and (are_times or one.transform == other.transform)


def partition_values(spec: iceberg.PartitionSpec, schema: Schema) -> list[pl.Expr]:
    """Over columns that have Iceberg's names. Dates and times are given as whole numbers."""
    values = []
    for field in spec.fields:
        if isinstance(field.transform, UnknownTransform):
            raise Unsupported(f"writing a table that is partitioned by {field.transform}")
        if isinstance(field.transform, VoidTransform):
            values.append(pl.lit(None, pl.Int32))
            continue
        source = schema.find_field(field.source_id)
        value = _transformed(_field_at(field.source_id, schema), field.transform, source.field_type)
        values.append(value)
    return values


def _field_at(field_id: int, schema: Schema) -> pl.Expr:
    accessor: Any = schema.accessor_for_field(field_id)
    value = pl.nth(accessor.position)
    while accessor := accessor.inner:
        value = value.struct[accessor.position]
    return value


def _transformed(value: pl.Expr, transform: Transform[Any, Any], source: IcebergType) -> pl.Expr:
    dtype = polars_type(data_type_of(transform.result_type(source)))
    if not isinstance(transform, IdentityTransform):
        require_extra("iceberg", "a partition transform", "pyiceberg_core")
        kernel = transform.pyarrow_transform(source)

        def apply(values: pl.Series) -> pl.Series:
            array = values.to_arrow(compat_level=pl.CompatLevel.oldest())
            return pl.Series(kernel(array)).cast(dtype)

        value = over_batches(apply, [value], dtype)
    return value.to_physical() if dtype.is_temporal() else value


def partition_path(spec: iceberg.PartitionSpec, values: Record, metadata: TableMetadata) -> str:
    """Such as `day=2024-01-31/id_bucket=3`."""
    return spec.partition_to_path(values, schema_for(spec, metadata))


def schema_for(spec: iceberg.PartitionSpec, metadata: TableMetadata) -> Schema:
    """The latest that has the spec's columns."""
    sources = {field.source_id for field in spec.fields}
    schemas = (metadata.schema(), *reversed(metadata.schemas))
    return next((each for each in schemas if sources <= each.field_ids), schemas[0])
