"""Which column of a self-describing file holds a column of its table, and how it is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import DataError, StorageError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import polars_type
from warre.storage.formats.schema.calendars import Calendar
from warre.storage.formats.schema.conforming import Mismatch, conform, find_name, stored_type
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile

TABLE_KEY = "warre.table"
"""In a file that we wrote: the table whose column ids are its field ids."""

FIELD_ID_KEY = "warre.id"
"""On each column of a file that we wrote, where the format has no field ids of its own."""

_PLACEHOLDER = re.compile(r"_col\d+")


@dataclass(frozen=True)
class StoredId:
    """The field id of a file's column, with those of its fields, its element or its entries."""

    id: int | None
    children: tuple[StoredId, ...] = ()


def stored_ids(fields: Iterable[Any], key: bytes) -> tuple[StoredId, ...]:
    """From Arrow's fields, whose metadata has each id under this key."""
    import pyarrow as pa

    def of(member: Any) -> StoredId:
        dtype, text = member.type, (member.metadata or {}).get(key)
        is_map = pa.types.is_map(dtype)
        inner = (
            (dtype.key_field, dtype.item_field)
            if is_map
            else map(dtype.field, range(dtype.num_fields))
        )
        return StoredId(int(text) if text else None, stored_ids(inner, key))

    return tuple(map(of, fields))


@dataclass(frozen=True, eq=False)
class Layout:
    """What decides how a file's columns are read. `lake_ids` are those of a table format."""

    schema: pl.Schema
    field_ids: Sequence[int | None]
    written_for: str | None
    writer_zone: str | None
    calendars: Mapping[str, Calendar]  # of the columns that may hold very early or late times
    lake_ids: Sequence[StoredId] = field(default=(), kw_only=True)

    @cached_property
    def names(self) -> list[str]:
        return self.schema.names()

    def find(self, name: str) -> int | None:
        """As `find_name`, but remembered, since every query of a file asks again."""
        if name not in self._places:
            self._places[name] = find_name(self.names, name)
        return self._places[name]

    @cached_property
    def _places(self) -> dict[str, int | None]:
        return {}


@dataclass(frozen=True)
class FileColumns:
    """`columns` are those that the table, or the partition, had when its files were written."""

    table_id: str
    columns: Sequence[TableColumn]
    zones: Zones
    by_position: bool = False

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {column.id: position for position, column in enumerate(self.columns)}

    @cached_property
    def _has_renames(self) -> bool:
        return any(column.former_names for column in self.columns)

    def place(self, layout: Layout, column: TableColumn) -> int | None:
        """Where a file has a column of the table, if it has it."""
        if layout.written_for == self.table_id:
            return layout.field_ids.index(column.id) if column.id in layout.field_ids else None
        names, position = layout.names, self._positions.get(column.id)
        place = None
        if not self.by_position:
            if position is not None:  # the partition may know the column by an earlier name
                place = self._named(layout, position)
            if place is None and column.name not in {known.name for known in self.columns}:
                place = layout.find(column.name)
        if place is None and (self.by_position or has_placeholder_names(names)):
            place = position
        return place if place is not None and place < len(names) else None

    def places(self, layout: Layout, columns: Iterable[TableColumn]) -> list[int]:
        """Where a file has those of the columns that it has, in its own order."""
        found = {self.place(layout, column) for column in columns}
        return sorted(place for place in found if place is not None)

    def values(
        self,
        layout: Layout,
        columns: Mapping[str, TableColumn],
        file: DataFile,
        stored_at: Callable[[int], pl.Expr] = pl.nth,
    ) -> dict[str, pl.Expr]:
        return {name: self.value(layout, c, file, stored_at) for name, c in columns.items()}

    def _named(self, layout: Layout, position: int) -> int | None:
        """Find a column in a file by its current name, or by a former one.

        A file written before a rename has the column under its former name. That data must not go
        to another column that has since taken the name.
        """
        if not self._has_renames:
            return layout.find(self.columns[position].name)
        places = [layout.find(column.name) for column in self.columns]
        waiting = [n for n, place in enumerate(places) if place is None]
        unclaimed = set(range(len(layout.names)))
        for claimant in waiting:
            former = map(layout.find, self.columns[claimant].former_names)
            if (place := next((p for p in former if p in unclaimed), None)) is not None:
                if place in places:
                    waiting.append(places.index(place))
                    places[waiting[-1]] = None
                places[claimant] = place
                unclaimed.remove(place)
        return places[position]

    def stored_name(self, layout: Layout, column: TableColumn) -> str | None:
        place = self.place(layout, column)
        return None if place is None else layout.names[place]

    def unread(self, layout: Layout, elsewhere: Collection[str]) -> str | None:
        """Words for the first of a file's columns that the table lacks, and did not drop itself."""
        if layout.written_for == self.table_id:
            return None
        read = {self.place(layout, column) for column in self.columns}
        others = (name for place, name in enumerate(layout.names) if place not in read)
        name = next((name for name in others if name.lower() not in elsewhere), None)
        return name and f"the column {name!r}, which ALTER TABLE ... REFRESH COLUMNS would add"

    def value(
        self,
        layout: Layout,
        column: TableColumn,
        file: DataFile,
        stored_at: Callable[[int], pl.Expr] = pl.nth,
    ) -> pl.Expr:
        """The column in the table's type, given the file's value at each place."""
        place = self.place(layout, column)
        if place is None:
            return pl.lit(None, polars_type(column.type))
        return self.conformed(stored_at(place), layout, place, column, file)

    def conformed(
        self,
        value: pl.Expr,
        layout: Layout,
        place: int,
        column: TableColumn,
        file: DataFile,
        dtype: pl.DataType | None = None,
    ) -> pl.Expr:
        """`dtype` is the value's, if it is no longer as the file stores it."""
        name = layout.names[place]
        stored = layout.schema[name] if dtype is None else dtype
        zones = self.zones.written_in(layout.writer_zone)
        if calendar := layout.calendars.get(name):
            zones = replace(zones, calendar=calendar)
        try:
            return conform(value, stored, column.type, zones)
        except Mismatch:
            raise StorageError(
                f"{file.path} holds {name} as {stored}, which cannot be read as the table's "
                f"{column.type}; change the column's type, or move the file away"
            ) from None


def has_placeholder_names(names: Sequence[str]) -> bool:
    return all(map(_PLACEHOLDER.fullmatch, names))


def stored_columns(columns: Sequence[TableColumn], format_name: str) -> list[pl.Expr]:
    """The columns of a frame, by position, in the types that a file stores."""
    return [
        _stored(pl.nth(place), column, format_name).alias(column.name)
        for place, column in enumerate(columns)
    ]


def _stored(value: pl.Expr, column: TableColumn, format_name: str) -> pl.Expr:
    dtype = stored_type(column.type)

    def with_maps(values: pl.Series) -> pl.Series:
        try:
            return values.cast(dtype)
        except pl.exceptions.InvalidOperationError:  # the types differ in nothing else
            raise DataError(
                f"a map in {column.name} has a NULL key, which {format_name} cannot store"
            ) from None

    value = value.cast(polars_type(column.type))
    return value if dtype == polars_type(column.type) else over_batches(with_maps, [value], dtype)
