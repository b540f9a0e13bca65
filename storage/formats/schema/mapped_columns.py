"""Finds a file's columns as a table format says: by field id or by stored name, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import StorageError
from warre.core.types.data_types import polars_type
from warre.storage.formats.schema.conforming import find_name
from warre.storage.formats.schema.file_columns import FileColumns, Layout, StoredId
from warre.storage.fs.files import DataFile


@dataclass(frozen=True)
class FieldMapping:
    """How the column or struct field `name` is found: by `id` where a file has ids, else by names.

    `children` are a struct's fields, a list's element, or a map's key and value. A column that a
    file lacks reads as `default`. One that `is_uuid` is stored as 16 bytes, and read as text.
    """

    name: str
    id: int | None = None
    stored_names: tuple[str, ...] = ()
    children: tuple[FieldMapping, ...] = ()
    default: Any = None
    is_uuid: bool = False

    def place(self, names: list[str], ids: Sequence[StoredId]) -> int | None:
        if self.id is not None and any(each.id is not None for each in ids):
            return next((place for place, each in enumerate(ids) if each.id == self.id), None)
        places = (find_name(names, name) for name in self.stored_names)
        return next((place for place in places if place is not None), None)


ColumnMapping = Mapping[int, FieldMapping]
"""By the id of the table's column."""


@dataclass(frozen=True)
class MappedColumns(FileColumns):
    mapping: ColumnMapping = field(default_factory=dict)

    def place(self, layout: Layout, column: TableColumn) -> int | None:
        return self.mapping[column.id].place(layout.names, layout.lake_ids)

    def stored_name(self, layout: Layout, column: TableColumn) -> str | None:
        """The statistics of a UUID say nothing about its text."""
        return None if self.mapping[column.id].is_uuid else super().stored_name(layout, column)

    def value(
        self,
        layout: Layout,
        column: TableColumn,
        file: DataFile,
        stored_at: Callable[[int], pl.Expr] = pl.nth,
    ) -> pl.Expr:
        mapping = self.mapping[column.id]
        _require_ids_or_names(layout.lake_ids, self.mapping.values(), file)
        if (place := self.place(layout, column)) is None:
            return pl.lit(mapping.default, polars_type(column.type))
        stored = layout.schema[layout.names[place]]
        ids = layout.lake_ids[place] if layout.lake_ids else StoredId(None)
        value, stored = _in_table_terms(stored_at(place), stored, ids, mapping, file)
        return self.conformed(value, layout, place, column, file, stored)


def _require_ids_or_names(
    ids: Sequence[StoredId], fields: Iterable[FieldMapping], file: DataFile
) -> None:
    """With neither, every field would be read as NULL."""
    if all(each.id is None for each in ids) and not any(each.stored_names for each in fields):
        raise StorageError(
            f"{file.path} has no field ids, and its table does not say which names to read"
        )


def _in_table_terms(
    value: pl.Expr, stored: Any, ids: StoredId, mapping: FieldMapping, file: DataFile
) -> tuple[pl.Expr, Any]:
    """The value and its type, with the table's names for the fields of structs and no others."""
    if mapping.is_uuid and stored == pl.Binary:
        digits = value.bin.encode("hex")
        return digits.str.replace(r"^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"), pl.String()
    is_flat = not any(child.children or child.is_uuid for child in mapping.children)
    if not mapping.children or (is_flat and not isinstance(stored, pl.Struct)):
        return value, stored

    def inner(value: pl.Expr, stored: Any, place: int, child: FieldMapping) -> tuple[pl.Expr, Any]:
        inner_ids = ids.children[place] if place < len(ids.children) else StoredId(None)
        return _in_table_terms(value, stored, inner_ids, child, file)

    match stored, mapping.children:
        case pl.Map(), _:
            as_list = pl.List(pl.Struct({"key": stored.key, "value": stored.value}))
            return _in_table_terms(value.map.entries(), as_list, ids, mapping, file)
        case pl.List(inner=pl.Struct(fields=[stored_key, stored_item])), (key, item):
            keys, key_type = inner(pl.element().struct[0], stored_key.dtype, 0, key)
            items, item_type = inner(pl.element().struct[1], stored_item.dtype, 1, item)
            entries = value.list.eval(pl.struct(key=keys, value=items))
            return entries, pl.List(pl.Struct({"key": key_type, "value": item_type}))
        case pl.List(), (element,):
            items, item_type = inner(pl.element(), stored.inner, 0, element)
            return value.list.eval(items), pl.List(item_type)
        case pl.Struct(), children:
            _require_ids_or_names(ids.children, children, file)
            names = [member.name for member in stored.fields]
            members: dict[str, tuple[pl.Expr, Any]] = {}
            for child in children:
                if (at := child.place(names, ids.children)) is None:
                    default = pl.Series([child.default])
                    members[child.name] = pl.lit(child.default), default.dtype
                else:
                    members[child.name] = inner(
                        value.struct[at], stored.fields[at].dtype, at, child
                    )
            rebuilt = pl.struct(member.alias(name) for name, (member, _) in members.items())
            dtype = pl.Struct({name: dtype for name, (_, dtype) in members.items()})
            return pl.when(value.is_not_null()).then(rebuilt), dtype
    return value, stored
