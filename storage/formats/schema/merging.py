"""One list of columns for self-describing files, whose schemas may have drifted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.core.types import data_types
from warre.core.types.coercion import common_type
from warre.core.types.data_types import ArrayType, DataType, Field, MapType, StructType
from warre.storage.formats.base import Infer, Inferred
from warre.storage.formats.schema.conforming import primitive_type
from warre.storage.formats.schema.file_columns import has_placeholder_names
from warre.storage.fs.files import DataFile


def from_schemas(schema_of: Callable[[DataFile], Sequence[Field]]) -> Infer:
    """Make an inference function that merges the files' own schemas.

    A damaged file is skipped if another gives the columns. A query will report it.
    """

    def infer(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
        schemas, failures = {}, []
        for file in files:
            try:
                schemas[file.path] = schema_of(file)
            except StorageError as error:
                failures.append(error)
        if failures and not schemas:
            raise failures[0]
        return Inferred(_columns(schemas))

    return infer


def fields_of(schema: Mapping[str, Any], file: DataFile) -> list[Field]:
    """Convert a file's Polars schema to SQL fields."""
    return [Field(name, _column_type(t, f"{name} in {file.path}")) for name, t in schema.items()]


def fields_of_frame(rows: pl.DataFrame) -> list[Field]:
    return [Field(name, _column_type(stored, name)) for name, stored in rows.schema.items()]


def _columns(schemas: Mapping[str, Sequence[Field]]) -> list[Field]:
    """Files whose columns have no real names are read by position, so they follow the others."""
    columns: dict[str, DataType] = {}
    names_in = {path: [field.name for field in fields] for path, fields in schemas.items()}
    for path in sorted(schemas, key=lambda path: has_placeholder_names(names_in[path])):
        names = names_in[path]
        if has_placeholder_names(names):
            names = [*columns, *names[len(columns) :]]
        spellings = Counter(name.lower() for name in names)
        for name, field in zip(names, schemas[path], strict=False):
            if spellings[name.lower()] > 1:
                raise SemanticError(
                    f"{path} has two columns named {name.lower()!r} but for letter case; "
                    "list the columns, and read them by position"
                )
            own, known = field.type, columns.get(name.lower())
            if (merged := _merged(known or own, own)) is None:
                raise SemanticError(
                    f"{path} holds {name} as {own}, and other files as {known}; list the columns"
                )
            columns[name.lower()] = merged
    spelt = {name.lower(): name for names in names_in.values() for name in names}
    return [
        Field(
            name, data_types.replacing(t, data_types.VOID, data_types.STRING), spelt.get(name, "")
        )
        for name, t in columns.items()
    ]


def _column_type(stored: Any, what: str) -> DataType:
    match stored:
        case pl.Null():
            return data_types.VOID
        case pl.Map():
            return MapType(_column_type(stored.key, what), _column_type(stored.value, what))
        case pl.List() | pl.Array():
            return ArrayType(_column_type(stored.inner, what))
        case pl.Struct():
            members = (
                Field(f.name.lower(), _column_type(f.dtype, what), f.name) for f in stored.fields
            )
            return StructType(tuple(members))
        case pl.Duration():
            return data_types.STRING  # no table holds an interval
    if found := primitive_type(stored):
        return found
    raise Unsupported(f"the type of {what}; list the other columns")


def _merged(left: DataType, right: DataType) -> DataType | None:
    """A type that keeps the values of both."""
    match left, right:
        case _ if data_types.VOID in (left, right):
            return common_type(left, right)
        case ArrayType(), ArrayType():
            element = _merged(left.element, right.element)
            return ArrayType(element) if element else None
        case MapType(), MapType():
            key, value = _merged(left.key, right.key), _merged(left.value, right.value)
            return MapType(key, value) if key and value else None
        case StructType(), StructType():
            return _merged_struct((*left.fields, *right.fields))
        case _ if data_types.is_complex(left) or data_types.is_complex(right):
            return None
    if left != right and data_types.FLOAT in (left, right):
        left, right = (
            data_types.DOUBLE if side is data_types.FLOAT else side for side in (left, right)
        )
    return common_type(left, right) or data_types.STRING


def _merged_struct(fields: Iterable[Field]) -> StructType | None:
    members: dict[str, Field] = {}
    for field in fields:
        if (merged := _merged(members.get(field.name, field).type, field.type)) is None:
            return None
        members[field.name] = Field(field.name, merged, field.spelling)
    return StructType(tuple(members.values()))
