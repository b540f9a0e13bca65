"""A statement's rows for Python programs."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core import forks
from warre.core.names import unique_names
from warre.core.types.data_types import (
    VOID,
    ArrayType,
    DataType,
    MapType,
    Primitive,
    StructType,
    polars_type,
)
from warre.core.values.instants import polars_zone
from warre.dbapi.exceptions import DataError, InterfaceError
from warre.result import Result

if TYPE_CHECKING:
    import pyarrow as pa

_MASKED: dict[pl.DataType, str] = {
    pl.Boolean(): "boolean",
    **{dtype: str(dtype) for dtype in (pl.Int8(), pl.Int16(), pl.Int32(), pl.Int64())},
}


class Rows:
    """A query's rows. Convert them whole as often as you like, or stream them once."""

    def __init__(self, result: Result, guard: Callable[[], AbstractContextManager[None]]) -> None:
        """`guard` surrounds each step of the statement's work."""
        self.fields = result.fields
        self.names = [field.name for field in self.fields]
        self.rowcount = -1 if result.rows_affected is None else result.rows_affected
        types = [_public_type(field.type, result.zone) for field in self.fields]
        self._schema = pl.Schema(zip(unique_names(self.names, first_number=1), types, strict=True))
        self._result = result
        forks.own(result)
        self._guard = guard
        self._whole: pl.DataFrame | None = None
        self._streamed = self._closed = False
        self._source = result.frames()
        self._shown: deque[pl.DataFrame] = deque()  # read ahead for a notebook, and not yet taken

    def to_polars(self) -> pl.DataFrame:
        """Polars needs distinct names, so a second column `a` becomes `a_1`."""
        if self._whole is None:
            frames = list(self.frames()) or [self._schema.to_frame()]
            self._whole = pl.concat(frames) if frames[1:] else frames[0]
        return self._whole.clone()

    def to_arrow(self) -> pa.Table:
        return self.to_polars().to_arrow().rename_columns(self.names)

    def to_pandas(self) -> Any:
        """Integers and booleans with NULLs get pandas' nullable types. Floats would lose digits."""
        rows = self.to_polars()
        nullable = [column for column in rows if column.dtype in _MASKED and column.has_nulls()]
        filled = rows.with_columns(column.fill_null(strategy="zero") for column in nullable)
        frame = filled.to_arrow().to_pandas(integer_object_nulls=True, maps_as_pydicts="strict")
        for column in nullable:
            masked = frame[column.name].astype(_MASKED[column.dtype])
            frame[column.name] = masked.mask(column.is_null().to_numpy())
        return frame.set_axis(self.names, axis="columns")

    def fetchall(self) -> list[tuple[Any, ...]]:
        return self.to_polars().rows()

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Stream the rows as Arrow batches, without holding them all."""
        for frame in self.frames():
            yield from frame.to_arrow().rename_columns(self.names).to_batches()

    def frames(self) -> Iterator[pl.DataFrame]:
        """Stream the rows as Polars frames, without holding them all."""
        if self._whole is not None:
            yield self._whole.clone()
            return
        if self._streamed:
            raise InterfaceError("these rows have been streamed; run the statement again")
        self._streamed = True
        while self._shown:
            yield self._shown.popleft()
        while (frame := self._next_frame()) is not None:
            yield self._public(frame)

    def __arrow_c_schema__(self) -> object:
        return self._arrow_schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams as `batches` does, to any library that reads Arrow's C stream."""
        import pyarrow as pa

        reader = pa.RecordBatchReader.from_batches(self._arrow_schema(), self.batches())
        return reader.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<Rows ({', '.join(f'{field.name} {field.type}' for field in self.fields)})>"

    def _repr_html_(self) -> str | None:
        """Computes only the first rows, and keeps them for whoever reads next."""
        from warre.dbapi.notebook import SHOWN_ROWS, html_table

        if not self.fields:
            return ""
        if self._whole is not None:
            return html_table(self._whole.head(SHOWN_ROWS + 1), self._result)
        if self._streamed or self._closed:
            return None
        return html_table(self._read_ahead(SHOWN_ROWS + 1), self._result)

    def close(self) -> None:
        self._closed = True
        if not forks.is_inherited(self._result):
            self._result.close()

    def _arrow_schema(self) -> pa.Schema:
        return self._schema.to_frame().to_arrow().rename_columns(self.names).schema

    def _read_ahead(self, count: int) -> pl.DataFrame:
        self._streamed = True  # and stays so after a failure, or the rows so far would pass for all
        while sum(map(len, self._shown)) < count and (frame := self._next_frame()) is not None:
            self._shown.append(self._public(frame))
        self._streamed = False
        return pl.concat([self._schema.to_frame(), *self._shown]).head(count)

    def _next_frame(self) -> pl.DataFrame | None:
        if self._closed:
            raise InterfaceError("these rows were closed before they were read")
        with self._guard():
            return next(self._source, None)

    def _public(self, frame: pl.DataFrame) -> pl.DataFrame:
        if frame.dtypes == self._schema.dtypes():
            frame = frame.clone()
            frame.columns = self._schema.names()
            return frame
        columns = zip(frame.iter_columns(), self._schema.items(), strict=True)
        return pl.DataFrame([_convert(column, *target) for column, target in columns])


def _convert(column: pl.Series, name: str, target: pl.DataType) -> pl.Series:
    try:
        return column.cast(target).alias(name)
    except pl.exceptions.InvalidOperationError:
        raise DataError(
            f"column {name!r} holds a map with a NULL key, which Arrow and Polars do not allow; "
            "select its map_keys() and map_values()"
        ) from None


def _public_type(data_type: DataType, zone: str, *, has_nulls: bool = True) -> pl.DataType:
    """The Polars type that users get: native maps and nulls, and instants in the session's zone."""
    public = partial(_public_type, zone=zone, has_nulls=has_nulls)
    match data_type:
        case Primitive.INSTANT:
            return pl.Datetime("us", polars_zone(zone))
        case ArrayType(element):
            return pl.List(public(element))
        case MapType(key, value):
            # Polars cannot cast to its Null type any deeper inside a map.
            values = public(value, has_nulls=has_nulls and value is VOID)
            return pl.Map(pl.String() if key is VOID else public(key), values)
        case StructType(fields):
            return pl.Struct({field.name: public(field.type) for field in fields})
    return pl.Null() if data_type is VOID and has_nulls else polars_type(data_type)
