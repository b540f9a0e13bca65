"""Iceberg's schemas and partition specs in Warre's terms, and the reverse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pyiceberg import types as iceberg
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.transforms import VoidTransform

from warre.catalog.model import PartitionField, TableColumn
from warre.core.errors import Unsupported
from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType, DecimalType, Field, MapType, StructType
from warre.storage.formats.schema.mapped_columns import FieldMapping

_BOTH_WAYS: dict[Any, DataType] = {
    iceberg.BooleanType: data_types.BOOLEAN,
    iceberg.IntegerType: data_types.INT,
    iceberg.LongType: data_types.BIGINT,
    iceberg.FloatType: data_types.FLOAT,
    iceberg.DoubleType: data_types.DOUBLE,
    iceberg.DateType: data_types.DATE,
    iceberg.TimestampType: data_types.TIMESTAMP,
    iceberg.TimestamptzType: data_types.INSTANT,
    iceberg.StringType: data_types.STRING,
    iceberg.BinaryType: data_types.BINARY,
}
_ONLY_READ: dict[Any, DataType] = {
    iceberg.TimeType: data_types.STRING,
    iceberg.UUIDType: data_types.STRING,
    iceberg.UnknownType: data_types.STRING,
    iceberg.FixedType: data_types.BINARY,
    iceberg.GeometryType: data_types.BINARY,
    iceberg.GeographyType: data_types.BINARY,
    iceberg.TimestampNanoType: data_types.TIMESTAMP,
    iceberg.TimestamptzNanoType: data_types.INSTANT,
}
_WRITTEN_AS = {ours: theirs for theirs, ours in _BOTH_WAYS.items()}


def has_same_values(stored: iceberg.IcebergType) -> bool:
    """Whether a primitive's values are read as they are, so that its bounds apply to them."""
    return type(stored) in _BOTH_WAYS or isinstance(stored, iceberg.DecimalType)


def column_of(field: iceberg.NestedField) -> TableColumn:
    data_type = data_type_of(field.field_type)
    return TableColumn(
        field.field_id, field.name.lower(), data_type, field.doc, spelling=field.name
    )


def columns_of(schema: Schema) -> tuple[TableColumn, ...]:
    _refuse_twins(schema.fields)
    return tuple(map(column_of, schema.fields))


def data_type_of(stored: iceberg.IcebergType) -> DataType:
    match stored:
        case iceberg.DecimalType():
            return DecimalType(stored.precision, stored.scale)
        case iceberg.ListType():
            return ArrayType(data_type_of(stored.element_type))
        case iceberg.MapType():
            return MapType(data_type_of(stored.key_type), data_type_of(stored.value_type))
        case iceberg.StructType():
            _refuse_twins(stored.fields)
            return StructType(
                tuple(
                    Field(f.name.lower(), data_type_of(f.field_type), f.name) for f in stored.fields
                )
            )
    if found := _BOTH_WAYS.get(type(stored)) or _ONLY_READ.get(type(stored)):
        return found
    raise Unsupported(f"the Iceberg type {stored} is not supported")


def _refuse_twins(fields: Sequence[iceberg.NestedField]) -> None:
    names = [field.name.lower() for field in fields]
    if len(set(names)) < len(names):
        twin = next(name for name in names if names.count(name) > 1)
        raise Unsupported(f"two Iceberg columns are named {twin!r} but for letter case")


def iceberg_type(data_type: DataType, ids: Iterator[int]) -> iceberg.IcebergType:
    """The fields inside it take new ids. Iceberg has no short integers, and one type of text."""
    match data_type:
        case DecimalType(precision, scale):
            return iceberg.DecimalType(precision, scale)
        case ArrayType(element):
            return iceberg.ListType(next(ids), iceberg_type(element, ids), False)
        case MapType(key, value):
            key_id, value_id = next(ids), next(ids)
            keys, values = iceberg_type(key, ids), iceberg_type(value, ids)
            return iceberg.MapType(key_id, keys, value_id, values, False)
        case StructType(fields):
            return iceberg.StructType(
                *(iceberg.NestedField(next(ids), f.name, iceberg_type(f.type, ids)) for f in fields)
            )
        case data_types.TINYINT | data_types.SMALLINT:
            return iceberg.IntegerType()
    stored = _WRITTEN_AS.get(data_types.STRING if data_types.is_text(data_type) else data_type)
    if stored is None:
        raise Unsupported(f"an Iceberg table cannot hold the type {data_type}")
    primitive: iceberg.IcebergType = stored()
    return primitive


def inner_fields(stored: iceberg.IcebergType) -> Sequence[iceberg.NestedField]:
    match stored:
        case iceberg.ListType():
            return (stored.element_field,)
        case iceberg.MapType():
            return stored.key_field, stored.value_field
        case iceberg.StructType():
            return stored.fields
    return ()


def field_mapping(field: iceberg.NestedField, names: Sequence[MappedField]) -> FieldMapping:
    """`names` are the name mapping's fields at this level, for files that have no ids."""
    mapped = next((each for each in names if each.field_id == field.field_id), None)
    inner = inner_fields(field.field_type)
    return FieldMapping(
        field.name.lower(),
        field.field_id,
        tuple(mapped.names) if mapped is not None else (),
        tuple(field_mapping(each, mapped.fields if mapped is not None else ()) for each in inner),
        _default_of(field),
        is_uuid=isinstance(field.field_type, iceberg.UUIDType),
    )


def _default_of(field: iceberg.NestedField) -> Any:
    default = field.initial_default
    if default is not None and data_type_of(field.field_type) is data_types.STRING:
        return str(default)
    return default


def every_column(metadata: TableMetadata, schema: Schema) -> dict[int, iceberg.NestedField]:
    """The columns of this schema by id, and the others as they last were."""
    schemas = (*sorted(metadata.schemas, key=lambda each: each.schema_id), schema)
    return {field.field_id: field for each in schemas for field in each.fields}


def partitioning_of(metadata: TableMetadata, schema: Schema) -> tuple[PartitionField, ...]:
    found = []
    for field in metadata.spec().fields:
        column = schema.find_column_name(field.source_id)
        if column and not isinstance(field.transform, VoidTransform):
            transform, _, size = str(field.transform).removesuffix("]").partition("[")
            found.append(PartitionField(column.lower(), transform, int(size) if size else None))
    return tuple(found)
