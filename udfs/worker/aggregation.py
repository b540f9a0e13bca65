"""Runs the methods of a user's aggregate, in a worker process."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from warre.core.errors import UserCodeError
from warre.udfs.python.callee import Callee
from warre.udfs.python.python_types import TypeMismatch
from warre.udfs.worker.row_calls import Calls, Results, column_of, raised


@dataclass(frozen=True)
class Rows:
    """The arguments of each row, or None for a row that the aggregate skips."""

    values: Sequence[tuple[Any, ...] | None]
    calls: Calls


class Aggregation:
    """One user's aggregate. Its states are pickled instances of the user's class.

    In an input frame, `_0` is NULL on the rows to skip, and `_1`... are the arguments.
    """

    def __init__(self, name: str, callee: Callee) -> None:
        from warre.udfs.worker.instances import InstancePickler

        self._name = name
        self._callee = callee
        self._pickler = InstancePickler(callee.function)

    def updated(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The partial step: an `instance` for each run of equal `group`, with its first `row`."""
        rows, runs = self.rows_of(frame), _runs(frame["group"])
        instances = []
        for run in runs:
            instance = self.new()
            self.update(instance, rows, run)
            instances.append(self.pack(instance))
        return _beside_runs(frame["row"], runs, instances)

    def merged(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The merge step: one `instance` for each run of equal `group`."""
        pickles, runs = frame["instance"].to_list(), _runs(frame["group"])
        instances = [self.pack(self.merge_all(pickles[run.start : run.stop])) for run in runs]
        return _beside_runs(frame["group"], runs, instances)

    def results(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The final step: the result of each list of instances."""
        return self.result_column(map(self.merge_all, frame["instance"].to_list()))

    def rows_of(self, frame: pl.DataFrame) -> Rows:
        counted, *arguments = frame.select(r"^_\d+$").get_columns()
        calls = Calls(f"{self._name}.update", self._callee, arguments, frame.height)
        return Rows(calls.admitted_rows(counted.is_not_null()), calls)

    def new(self) -> Any:
        try:
            return self._callee.function()
        except BaseException as error:  # sys.exit() is a failure like any other
            raise raised(f"{self._name}.__init__()", error) from None

    def update(self, instance: Any, rows: Rows, numbers: Iterable[int]) -> None:
        update, values, number = instance.update, rows.values, 0
        try:
            for number in numbers:
                if (row := values[number]) is not None:
                    update(*row)
        except BaseException as error:
            raise raised(rows.calls.describe_call(number), error) from None

    def merge_all(self, pickles: Sequence[bytes]) -> Any:
        instance = pickle.loads(pickles[0]) if pickles else self.new()
        for other in pickles[1:]:
            self.merge_into(instance, other)
        return instance

    def merge_into(self, instance: Any, other: bytes) -> None:
        try:
            returned = instance.merge(pickle.loads(other))
        except BaseException as error:
            raise raised(f"{self._name}.merge(other)", error) from None
        if returned is not instance and isinstance(returned, type(instance)):
            raise UserCodeError(
                f"{self._name}.merge(other) returned another instance, but it must change self"
            )

    def pack(self, instance: Any) -> bytes:
        try:
            return self._pickler.dumps(instance)
        except Exception as error:  # a __reduce__ may raise anything
            raise UserCodeError(
                f"the state of aggregate {self._name} cannot be sent between processes: {error}. "
                "Keep that object in a global variable, not in an attribute"
            ) from None

    def result_column(self, instances: Iterable[Any]) -> pl.DataFrame:
        result = self._callee.result
        results = Results(result, lambda _: f"{self._name}.result()")
        values = map(self._result, instances)
        if result.native:
            return results.column(list(values)).to_frame()
        cells = []
        for value in values:  # convert each now, since it may alias a state that is updated later
            try:
                cells.append(None if value is None else result.to_cell(value))
            except TypeMismatch as mismatch:
                raise results.wrong(len(cells), value, mismatch) from None
        return column_of(cells, result).to_frame()

    def _result(self, instance: Any) -> Any:
        try:
            return instance.result()
        except BaseException as error:
            raise raised(f"{self._name}.result()", error) from None


def _runs(groups: pl.Series) -> list[range]:
    ends = groups.rle().struct.field("len").cum_sum().to_list()
    return list(map(range, [0, *ends], ends))


def _beside_runs(labels: pl.Series, runs: Sequence[range], instances: list[bytes]) -> pl.DataFrame:
    firsts = labels.gather([run.start for run in runs])
    return pl.DataFrame([firsts, pl.Series("instance", instances, pl.Binary)])
