"""Calls a user's function once for each row of a frame."""

from __future__ import annotations

import reprlib
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from operator import length_hint
from typing import Any

import polars as pl

from warre.core.errors import DataError, UserCodeError
from warre.core.types.data_types import is_complex, polars_type
from warre.udfs.python.callee import Callee, Parameter
from warre.udfs.python.python_types import PythonType, TypeMismatch

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 300
_OUR_MODULES = ("warre.", "importlib", "functools")


def call_rows(name: str, callee: Callee, arguments: Sequence[pl.Series], height: int) -> pl.Series:
    """The function's result for each row. A NULL argument gives NULL, unless it accepts None."""

    def call(kept: Sequence[pl.Series]) -> pl.Series:
        return Calls(name, callee, kept, len(kept[0]) if kept else height).run()

    return on_admitted_rows(callee, arguments, call)


def on_admitted_rows(
    callee: Callee,
    arguments: Sequence[pl.Series],
    call: Callable[[Sequence[pl.Series]], pl.Series],
) -> pl.Series:
    """Run `call` on the rows whose NULLs the function accepts, and give NULL for the others."""
    reached = None
    for position, argument in enumerate(arguments):
        if argument.has_nulls() and not callee.parameter(position).admits_none:
            present = argument.is_not_null()
            reached = present if reached is None else reached & present
    if reached is None:
        return call(arguments)
    results = call([argument.filter(reached) for argument in arguments])
    return results.gather(pl.select(pl.when(reached).then(reached.cum_sum() - 1)).to_series())


def brief(value: object) -> str:
    return _BRIEF.repr(value)


def raised(call: str, error: BaseException) -> UserCodeError:
    summary = traceback.format_exception_only(error)[-1].strip().partition("\n")[0]
    return UserCodeError(f"{call} raised {summary}\n{user_traceback(error)}")


def user_traceback(error: BaseException) -> str:
    """Python's own report of an exception, less the frames through which we called the code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_OUR_MODULES):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


class Calls:
    """The calls for some rows, with the conversions before them and the checks after."""

    def __init__(
        self, name: str, callee: Callee, arguments: Sequence[pl.Series], height: int
    ) -> None:
        self._name = name
        self._callee = callee
        self._arguments = arguments
        self._height = height

    def run(self) -> pl.Series:
        columns = [
            iter(self._python_values(argument, self._callee.parameter(position)))
            for position, argument in enumerate(self._arguments)
        ]
        rows = columns[0] if columns else iter(range(self._height))
        function = self._callee.ready
        try:
            values = _apply(function, columns, rows)
        except BaseException as error:  # sys.exit() is a failure like any other
            call = self.describe_call(self._height - length_hint(rows) - 1)
            raise raised(call, error) from None
        return Results(self._callee.result, self.describe_call).column(values)

    def admitted_rows(self, reached: pl.Series) -> list[tuple[Any, ...] | None]:
        """The arguments of each row, or None if it is not `reached` or has an unaccepted NULL."""
        columns = []
        for position, argument in enumerate(self._arguments):
            parameter = self._callee.parameter(position)
            columns.append(self._python_values(argument, parameter))
            if not parameter.admits_none:
                reached = reached & argument.is_not_null()
        rows: list[tuple[Any, ...] | None]
        rows = list(zip(*columns, strict=True)) if columns else [()] * self._height
        for excluded in (~reached).arg_true():
            rows[excluded] = None
        return rows

    def _python_values(self, argument: pl.Series, parameter: Parameter) -> list[Any]:
        try:
            cells = argument.to_list()
        except (OverflowError, ValueError, pl.exceptions.PanicException) as error:
            raise DataError(
                f"Python cannot hold a value of argument {parameter.name} of {self._name}: {error}"
            ) from None
        read = parameter.type.from_cell
        return cells if read is None else [None if cell is None else read(cell) for cell in cells]

    def describe_call(self, row: int) -> str:
        """Reads the row again, since the function may have changed the values that it was given."""
        shown = []
        for position, argument in enumerate(self._arguments):
            parameter = self._callee.parameter(position)
            [value] = self._python_values(argument.slice(row, 1), parameter)
            shown.append(f"{parameter.name}={brief(value)}")
        return f"{self._name}({', '.join(shown)})"


class Results:
    """Checks the values that calls gave. `describe_call` takes the position of a value."""

    def __init__(
        self, declared: PythonType, describe_call: Callable[[int], str], verb: str = "return"
    ) -> None:
        self._declared = declared
        self._describe_call = describe_call
        self._verb = verb

    def column(self, values: list[Any]) -> pl.Series:
        result = self._declared
        if type(next((value for value in values if value is not None), None)) is result.native:
            # The slow path reports the bad value.
            with suppress(TypeError, ValueError, OverflowError):
                return column_of(values, result)
        remaining = iter(values)
        try:
            return column_of([None if v is None else result.to_cell(v) for v in remaining], result)
        except TypeMismatch as mismatch:
            row = len(values) - length_hint(remaining) - 1
            raise self.wrong(row, values[row], mismatch) from None
        except UnicodeEncodeError as error:
            text = ascii(error.object)
            row = next((at for at, value in enumerate(values) if text in ascii(value)), 0)
            raise UserCodeError(
                f"{self._describe_call(row)} {self._verb}ed {brief(error.object)}, "
                "which is not valid Unicode"
            ) from None

    def wrong(self, row: int, value: object, mismatch: TypeMismatch) -> UserCodeError:
        result = self._declared
        if mismatch.value is value:
            problem = f"which {mismatch.reason}"
        else:
            problem = f"whose member {brief(mismatch.value)} {mismatch.reason}"
        return UserCodeError(
            f"{self._describe_call(row)} {self._verb}ed {brief(value)}, {problem}, but it is "
            f"declared to {self._verb} {result.python_class.__name__} (SQL {result.sql})"
        )


def _apply(
    function: Callable[..., Any], columns: Sequence[Iterator[Any]], rows: Iterator[Any]
) -> list[Any]:
    """The hot loop. CPython inlines a call that names its arguments, but not map's or f(*row)."""
    match len(columns):
        case 0:
            return [function() for _ in rows]
        case 1:
            return [function(a) for a in rows]
        case 2:
            return [function(a, b) for a, b in zip(*columns, strict=True)]
        case 3:
            return [function(a, b, c) for a, b, c in zip(*columns, strict=True)]
        case _:
            return [function(*row) for row in zip(*columns, strict=True)]


def column_of(cells: list[Any], python_type: PythonType) -> pl.Series:
    dtype = polars_type(python_type.sql)
    if not is_complex(python_type.sql):
        return pl.Series(values=cells, dtype=dtype)
    import pyarrow as pa  # it builds nested values over ten times as fast as Polars

    return pl.Series(pa.array(cells, pl.Series(dtype=dtype).to_arrow().type))
