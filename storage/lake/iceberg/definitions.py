"""The metadata of a new table, and the updates that change a table's columns or partitioning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from pyiceberg import types as iceberg
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata, new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update import (
    AddPartitionSpecUpdate,
    AddSchemaUpdate,
    SetCurrentSchemaUpdate,
    SetDefaultSpecUpdate,
    TableUpdate,
)

from warre.catalog.model import ConstraintKind, PartitionField, Table, TableColumn
from warre.core.errors import SemanticError, Unsupported
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType
from warre.storage.lake.iceberg.locations import as_recorded
from warre.storage.lake.iceberg.partitioning import new_spec
from warre.storage.lake.iceberg.schemas import data_type_of, iceberg_type
from warre.storage.lake.iceberg.versions import version_of

_FORMAT_VERSION = "format-version"
_WIDENINGS = ((iceberg.IntegerType, iceberg.LongType), (iceberg.FloatType, iceberg.DoubleType))


def new_metadata(table: Table) -> TableMetadata:
    properties = dict(table.properties) | ({"comment": table.comment} if table.comment else {})
    if (number := properties.get(_FORMAT_VERSION, "2")) not in ("1", "2"):
        raise Unsupported(f"{_FORMAT_VERSION} {number} is not supported for writing; use 1 or 2")
    for key in ("write.format.default", "format"):
        if properties.get(key, "parquet").lower() != "parquet":
            raise Unsupported(f"Warre writes Iceberg tables as Parquet, not as {properties[key]}")
    ids, required = count(1), _required(table)
    schema = Schema(*(_new_field(column, ids, column.name in required) for column in table.columns))
    spec = new_spec(table.partitioning, schema)
    location = as_recorded(table.location)
    return new_table_metadata(schema, spec, UNSORTED_SORT_ORDER, location, properties)


def column_updates(table: Table, columns: Sequence[TableColumn]) -> list[TableUpdate]:
    """Give an opened table these columns. One with the id of a present column succeeds it."""
    metadata = version_of(table).metadata
    old, ids = metadata.schema(), count(metadata.last_column_id + 1)
    known = {field.field_id: field for field in old.fields}
    fields = [
        _changed_field(known[column.id], column, ids)
        if column.id in known
        else _new_field(column, ids, required=False)
        for column in columns
    ]
    schema_id = max(each.schema_id for each in metadata.schemas) + 1
    dropped = old.field_ids - Schema(*fields).field_ids
    users = {
        "its partitioning": {field.source_id for field in metadata.spec().fields},
        "an old partitioning": {f.source_id for s in metadata.partition_specs for f in s.fields},
        "its sort order": {field.source_id for field in metadata.sort_order().fields},
        "the key of its rows": set(old.identifier_field_ids),
    }
    for user, used in users.items():
        for number in dropped & used:
            name = old.find_column_name(number)
            raise SemanticError(f"cannot drop {name} from {table.name}, since {user} uses it")
    schema = Schema(*fields, schema_id=schema_id, identifier_field_ids=old.identifier_field_ids)
    return [AddSchemaUpdate(schema=schema), SetCurrentSchemaUpdate(schema_id=-1)]


def partitioning_updates(table: Table, fields: Sequence[PartitionField]) -> list[TableUpdate]:
    """Only files that are written from now on are partitioned so."""
    metadata = version_of(table).metadata
    if metadata.format_version == 1:
        raise Unsupported("the partitioning of a table in version 1 of Iceberg cannot be changed")
    spec: PartitionSpec = new_spec(fields, metadata.schema(), metadata)
    for known in metadata.partition_specs:
        if known.fields == spec.fields:
            return [SetDefaultSpecUpdate(spec_id=known.spec_id)]
    return [AddPartitionSpecUpdate(spec=spec), SetDefaultSpecUpdate(spec_id=-1)]


def _required(table: Table) -> set[str]:
    rules = (each for each in table.constraints if each.kind is ConstraintKind.NOT_NULL)
    return {name for rule in rules if rule.enabled for name in rule.columns}


def _new_field(column: TableColumn, ids: Iterator[int], required: bool) -> iceberg.NestedField:
    number = next(ids)
    stored = iceberg_type(column.type, ids)
    return iceberg.NestedField(number, column.name, stored, required, column.comment)


def _changed_field(
    old: iceberg.NestedField, column: TableColumn, ids: Iterator[int]
) -> iceberg.NestedField:
    name = old.name if old.name.lower() == column.name else column.name
    stored = _evolved(old.field_type, column.type, ids, column.name)
    return iceberg.NestedField(old.field_id, name, stored, old.required, column.comment)


def _evolved(
    old: iceberg.IcebergType, new: DataType, ids: Iterator[int], path: str
) -> iceberg.IcebergType:
    """The type with its old ids. A struct's fields are matched by name."""
    match old, new:
        case _ if data_type_of(old) == new:
            return old
        case iceberg.ListType(), ArrayType(element):
            inner = _evolved(old.element_type, element, ids, path)
            return iceberg.ListType(old.element_id, inner, old.element_required)
        case iceberg.MapType(), MapType(key, value) if data_type_of(old.key_type) == key:
            inner = _evolved(old.value_type, value, ids, path)
            return iceberg.MapType(
                old.key_id, old.key_type, old.value_id, inner, old.value_required
            )
        case iceberg.StructType(), StructType(fields):
            known = {field.name.lower(): field for field in old.fields}
            names = {field.name for field in fields}
            if names - known.keys() and known.keys() - names:  # a rename would lose its values
                raise SemanticError(f"add fields to {path} and drop others in separate statements")
            members = (
                TableColumn(0, f.name, f.type, known[f.name].doc if f.name in known else None)
                for f in fields
            )
            return iceberg.StructType(
                *(
                    _changed_field(known[m.name], m, ids)
                    if m.name in known
                    else _new_field(m, ids, False)
                    for m in members
                )
            )
    stored = iceberg_type(new, ids)
    if stored == old or (type(old), type(stored)) in _WIDENINGS or _has_more_digits(old, stored):
        return stored
    raise SemanticError(
        f"Iceberg cannot change {path} from {data_type_of(old)} to {new}; it can only widen INT to "
        "BIGINT, FLOAT to DOUBLE, and a DECIMAL to more digits before the point"
    )


def _has_more_digits(old: iceberg.IcebergType, new: iceberg.IcebergType) -> bool:
    if not (isinstance(old, iceberg.DecimalType) and isinstance(new, iceberg.DecimalType)):
        return False
    return new.scale == old.scale and new.precision > old.precision
