"""Calls a user's function once for many rows, with a column for each argument."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from warre.core.errors import UserCodeError
from warre.core.types.data_types import DataType, is_complex, polars_type
from warre.udfs.python.batches import BatchKind, batch_of
from warre.udfs.python.callee import Callee, Parameter
from warre.udfs.python.python_types import python_type
from warre.udfs.worker.row_calls import Calls, Results, brief, on_admitted_rows, raised

_VALUES_SHOWN = 5


def call_batch(
    name: str, callee: Callee, arguments: Sequence[pl.Series], types: Sequence[DataType]
) -> pl.Series:
    """The function's result for each row. It is not given rows with a NULL that it cannot take."""
    given = (replace(callee.parameter(at), type=python_type(sql)) for at, sql in enumerate(types))
    bound = replace(callee, function=callee.ready, parameters=tuple(given))
    return on_admitted_rows(bound, arguments, lambda kept: _BatchCall(name, bound, kept).run())


class _BatchCall(Calls):
    def __init__(self, name: str, callee: Callee, arguments: Sequence[pl.Series]) -> None:
        super().__init__(name, callee, arguments, len(arguments[0]))

    def run(self) -> pl.Series:
        if not self._height:
            return pl.Series(dtype=polars_type(self._callee.result.sql))
        columns = list(map(self._column, self._arguments, self._callee.parameters))
        try:
            returned = self._callee.function(*columns)
        except BaseException as error:
            raise raised(self._describe_batch(), error) from None
        self._check_shape(returned)
        fitted = _fitted(returned, self._callee.result.sql)
        if fitted is not None:
            return fitted
        return Results(self._callee.result, self.describe_call).column(_values_of(returned))

    def _column(self, argument: pl.Series, parameter: Parameter) -> Any:
        argument = argument.alias(parameter.name)
        # Plain integers in numpy would turn to floats at the first NULL, and lose digits.
        is_nullable = parameter.admits_none and argument.dtype.is_integer()
        match parameter.batch:
            case BatchKind.POLARS:
                return argument
            case BatchKind.ARROW:
                return argument.to_arrow(compat_level=pl.CompatLevel.oldest())
            case _ if is_complex(parameter.type.sql):
                return self._objects(argument, parameter)
            case BatchKind.NUMPY if is_nullable:
                import numpy as np

                values = argument.fill_null(0).to_numpy(writable=True)
                return np.ma.array(values, mask=argument.is_null().to_numpy())
            case BatchKind.NUMPY:
                return argument.to_numpy(writable=True)
            case _:
                return argument.to_pandas(use_pyarrow_extension_array=is_nullable).copy()

    def _objects(self, argument: pl.Series, parameter: Parameter) -> Any:
        """Lists and dicts, as a function of single values would get them."""
        import numpy as np

        objects = np.fromiter(self._python_values(argument, parameter), object, self._height)
        if parameter.batch is BatchKind.NUMPY:
            return objects
        import pandas as pd

        return pd.Series(objects, name=parameter.name)

    def _check_shape(self, returned: Any) -> None:
        is_column = isinstance(returned, list) or batch_of(type(returned))
        if not is_column or getattr(returned, "ndim", 1) == 0:
            raise UserCodeError(
                f"{self._describe_batch()} returned {brief(returned)}, which is of type "
                f"{type(returned).__name__}, but it is declared to return a column "
                f"of SQL {self._callee.result.sql}"
            )
        if len(returned) != self._height:
            raise UserCodeError(
                f"{self._describe_batch()} returned {len(returned):,} values "
                f"for {self._height:,} rows; it must return one for each row"
            )

    def _describe_batch(self) -> str:
        more = f", ... {self._height:,} in all" if self._height > _VALUES_SHOWN else ""
        shown = []
        for argument, parameter in zip(self._arguments, self._callee.parameters, strict=True):
            values = self._python_values(argument.head(_VALUES_SHOWN), parameter)
            shown.append(f"{parameter.name}=[{', '.join(map(brief, values))}{more}]")
        return f"{self._name}({', '.join(shown)})"


def _fitted(returned: Any, sql: DataType) -> pl.Series | None:
    """The returned column as the SQL type, or None if each value must be checked in Python."""
    if "char(" in str(sql).lower():  # at any depth, text must be cut to its length
        return None
    wanted = polars_type(sql)
    with suppress(TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        column = _as_series(returned)
        if column is None or column.dtype == wanted:
            return column
        if column.dtype.is_integer() and wanted.is_integer():
            return column.cast(wanted)
        if column.dtype.is_numeric() and wanted.is_float():
            return column.cast(wanted)
        if column.dtype == pl.Datetime and wanted == pl.Date:  # pandas holds dates as midnights
            dates = column.dt.date()
            return dates if (dates.cast(column.dtype) == column).all() else None
    return None


def _as_series(returned: Any) -> pl.Series | None:
    """The column as a Series. None if it holds Python objects, whose type Polars would guess."""
    if getattr(getattr(returned, "dtype", None), "name", "") == "object":
        return None
    match batch_of(type(returned)):
        case BatchKind.POLARS | BatchKind.ARROW:
            return pl.Series(returned)
        case BatchKind.NUMPY if not hasattr(returned, "mask"):
            return pl.Series(returned)
        case BatchKind.PANDAS:
            import pyarrow as pa

            return pl.Series(pa.array(returned, from_pandas=True))
    return None


def _values_of(returned: Any) -> list[Any]:
    match batch_of(type(returned)):
        case BatchKind.POLARS:
            return list(returned.to_list())
        case BatchKind.ARROW:
            return list(returned.to_pylist(maps_as_pydicts="lossy"))
        case BatchKind.NUMPY:  # in nanoseconds, a time would come out as an integer
            dtype = str(returned.dtype)
            in_micros = returned.astype(dtype.replace("[ns]", "[us]")) if "[ns]" in dtype else None
            return list((returned if in_micros is None else in_micros).tolist())
        case BatchKind.PANDAS:
            pairs = zip(returned.tolist(), returned.isna(), strict=True)
            return [None if is_missing else value for value, is_missing in pairs]
    return list(returned)
