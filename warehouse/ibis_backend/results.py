"""Warre's rows in the Arrow and pandas types that Ibis expects of an expression."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta

import ibis
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from ibis.formats.pandas import PandasData

from warre.dbapi.rows import Rows


def conformed_batches(rows: Rows, table: ibis.Table, most_rows: int) -> Iterator[pa.RecordBatch]:
    """Holding the expression keeps the tables of its frames while they are read."""
    schema = table.schema().to_pyarrow()
    with closing(rows):
        for batch in rows.batches():
            columns = list(map(_conformed, batch.columns, schema.types))
            whole = pa.RecordBatch.from_arrays(columns, schema=schema)
            for start in range(0, len(whole), most_rows):
                yield whole.slice(start, most_rows)


def pandas_frame(rows: pa.Table, schema: ibis.Schema) -> pd.DataFrame:
    columns = map(_pandas_column, rows.columns, schema.types)
    return PandasData.convert_table(pd.DataFrame(dict(zip(schema, columns, strict=True))), schema)


def _pandas_column(column: pa.ChunkedArray, dtype: ibis.DataType) -> pd.Series:
    if dtype.is_nested():  # numpy would make floats of integers among NULLs
        return pd.Series(column.to_pylist(maps_as_pydicts="strict"), dtype=object)
    if dtype.is_interval() and dtype.unit.short in "DW":
        return pd.Series(pd.to_timedelta([span and span.days for span in column.to_pylist()], "D"))
    return column.to_pandas()


def _conformed(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(column.type) and pa.types.is_decimal(wanted):
        column = pc.round(column, wanted.scale, round_mode="half_towards_infinity")
    if pa.types.is_timestamp(column.type) and pa.types.is_timestamp(wanted) and not wanted.tz:
        column = pc.local_timestamp(column)  # Arrow's cast would take the clock of UTC
    if pa.types.is_duration(wanted):  # Ibis counts the time between two others in whole seconds
        return column.cast(wanted, safe=False)
    if pa.types.is_interval(wanted):
        return pa.array(map(_calendar_interval, column.to_pylist()), wanted)
    renamed = _with_field_names(column.type, wanted)
    return (column if renamed == column.type else column.view(renamed)).cast(wanted)


def _calendar_interval(span: timedelta | int | None) -> tuple[int, int, int] | None:
    """Months, days and nanoseconds, of which Arrow builds no column but from Python's values."""
    if span is None:
        return None
    return (0, span.days, 0) if isinstance(span, timedelta) else (span, 0, 0)


def _with_field_names(held: pa.DataType, wanted: pa.DataType) -> pa.DataType:
    """Our structs' fields are in lower case or unnamed, and Arrow's cast pairs them by name."""
    match held, wanted:
        case pa.StructType(), pa.StructType():
            pairs = zip(held, wanted, strict=True)
            return pa.struct([(w.name, _with_field_names(h.type, w.type)) for h, w in pairs])
        case pa.MapType(), pa.MapType():
            return pa.map_(held.key_type, _with_field_names(held.item_type, wanted.item_type))
        case pa.LargeListType(), pa.ListType():
            return pa.large_list(_with_field_names(held.value_type, wanted.value_type))
    return held
