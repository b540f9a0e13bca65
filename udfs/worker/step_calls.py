"""Calls a user's mapper, reducer or partitioner over a stream of frames."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter
from types import GeneratorType
from typing import Any

import polars as pl

from warre.core.errors import UserCodeError, WarreError
from warre.udfs.python.python_types import PythonType
from warre.udfs.python.steps import Role
from warre.udfs.worker.row_calls import brief, raised
from warre.udfs.worker.step_inference import RowPacker
from warre.udfs.worker.step_rows import RowMaker, python_columns, rows_in
from warre.udfs.worker.step_types import TypedStep, check_arity

_MOST_ROWS_IN_BATCH = 32_768
_BATCH_BYTES = 2 << 20
_BATCH_SECONDS = 0.2  # a slow function's rows still arrive, so that a LIMIT can stop it

Arguments = tuple[Any, ...]


class StepCalls:
    """One task's calls. The first `key_count` columns of the frames are the key."""

    def __init__(
        self, role: Role, name: str, typed: TypedStep, key_count: int, reducers: int | None
    ) -> None:
        self._role = role
        self._who = f"{role} {name}"
        self._reducers = reducers or 1
        self._reads = typed.reads
        self._key_count = key_count
        self._maker = RowMaker(self._who, typed.writes) if typed.writes else RowPacker(self._who)
        self._arguments: Arguments = ()
        function: Any = typed.function
        is_class = inspect.isclass(typed.function)
        self._function: Callable[..., Any] = function() if is_class else function
        check_arity(self._who, role, self._function, len(typed.reads))

    def output(self, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Batches start with one row, and grow for as long as they are small and quick."""
        rows, height = self._rows(frames), 1
        while True:
            due = time.monotonic() + _BATCH_SECONDS
            if not (batch := self._take(rows, height)):
                return
            frame = self._maker.frame(batch)
            if frame.estimated_size() > _BATCH_BYTES or time.monotonic() > due:
                height = max(height // 2, 1)
            else:
                height = min(height * 2, _MOST_ROWS_IN_BATCH)
            yield frame

    def _take(self, rows: Iterator[Sequence[Any]], count: int) -> list[Sequence[Any]]:
        try:
            return list(islice(rows, count))
        except WarreError:
            raise
        except BaseException as error:  # sys.exit() is a failure like any other
            raise raised(self._current_call(), error) from None

    def _rows(self, frames: Iterator[pl.DataFrame]) -> Iterator[Sequence[Any]]:
        """The hot loop."""
        function = self._partition if self._role is Role.PARTITIONER else self._function
        width, checked = self._maker.plain_width, self._maker.row
        for arguments in self._calls(frames):
            self._arguments = arguments
            result = function(*arguments)
            for row in result if type(result) is GeneratorType else rows_in(result):
                yield row if type(row) is tuple and len(row) == width else checked(row)

    def _calls(self, frames: Iterator[pl.DataFrame]) -> Iterable[Arguments]:
        if self._key_count:
            return _groups(frames, self._reads, self._key_count)
        columns = (python_columns(frame, self._reads) for frame in frames)
        return chain.from_iterable(zip(*values, strict=True) for values in columns)

    def _partition(self, key: Any, value: Any) -> Arguments:
        reducers = self._reducers
        number = self._function(key, reducers)
        if not (hasattr(number, "__index__") and 0 <= number < reducers):
            raise UserCodeError(
                f"{self._current_call()} returned {brief(number)}, "
                f"but must return an int from 0 to {reducers - 1}"
            )
        return key, value, number

    def _current_call(self) -> str:
        if self._role is Role.MAPPER:
            return f"{self._who}({', '.join(map(brief, self._arguments))})"
        return f"{self._who}({', '.join([*map(brief, self._arguments[:1]), '...'])})"


def _groups(
    frames: Iterator[pl.DataFrame], types: Sequence[PythonType], key_count: int
) -> Iterator[Arguments]:
    """Each key, with an iterator that fetches its rows a frame at a time."""
    for _, runs in groupby(_runs(frames, types, key_count), itemgetter(0)):
        _, key, values = next(runs)
        yield key, chain(values, chain.from_iterable(map(itemgetter(2), runs)))  # noqa: B031


def _runs(
    frames: Iterator[pl.DataFrame], types: Sequence[PythonType], key_count: int
) -> Iterator[tuple[int, Any, list[Any]]]:
    """Each run of equal keys in each frame, as a group number, the key and the values.

    A group that spans frames keeps its number. Keys are compared as in SQL.
    """
    number, last_key = -1, None
    for frame in frames:
        keys, values = frame[:, :key_count], frame[:, key_count:]
        joined = keys if last_key is None else pl.concat([last_key, keys])
        run_ids = joined.select(pl.struct(pl.all()).rle_id()).to_series().tail(frame.height)
        starts = run_ids.arg_unique()
        number += last_key is None or run_ids[0]
        distinct = _records(keys[starts], types[:key_count], len(starts))
        rows = _records(values, types[key_count:], frame.height)
        for at, (start, end) in enumerate(pairwise([*starts.to_list(), frame.height])):
            yield number + at, distinct[at], rows[start:end]
        number, last_key = number + len(starts) - 1, keys.tail(1)


def _records(frame: pl.DataFrame, types: Sequence[PythonType], height: int) -> list[Any]:
    """The frame's rows: bare values if it has one column, and otherwise tuples."""
    columns = python_columns(frame, types)
    if len(columns) == 1:
        return columns[0]
    return list(zip(*columns, strict=True)) if columns else [()] * height
