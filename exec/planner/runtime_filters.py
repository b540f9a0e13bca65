"""Runtime filters: the keys of a join's build side, pushed into the scans of its probe side.

A row whose key the build side lacks cannot match, so a scan may skip it, with its row group
or its whole partition, before any join or aggregate in between has worked on it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast
from weakref import WeakSet

import polars as pl

from warre.catalog.model import PartitionValues
from warre.core.types.data_types import BOOLEAN, DATE, INTEGERS, STRING
from warre.exec.shuffle.shares import Share
from warre.exec.stages import StageOutput
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.long_lists import membership
from warre.sql.expr.nodes import FALSE, Call, Column, Expr, Literal, conjuncts
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.join_keys import split_condition
from warre.sql.plan.nodes import (
    Aggregate,
    Barrier,
    Filter,
    Hinted,
    Join,
    JoinKind,
    Plan,
    Project,
    Scan,
    Union,
    Window,
)
from warre.storage.interface.partitions import partition_frame

_ORDINAL_TYPES = (*INTEGERS, DATE)
_KEY_TYPES = (*_ORDINAL_TYPES, STRING)
_MOST_KEYS = 1_000_000
_MOST_TEXTS = 100_000  # a set is hashed on one core, and a join on all
_LARGEST_READ_BACK = 128 << 20
_ROWS_WORTH_A_KEY = 1.5  # hashing a key costs more than joining a row
_SMALLEST_SCAN = 30_000
_MOST_ROWS_PASSED = 0.5
_WIDEST_USEFUL_RANGE = 0.8
_OUTER_JOINS = (JoinKind.LEFT, JoinKind.RIGHT, JoinKind.FULL)


@dataclass(frozen=True, eq=False)
class BuildKeys:
    """The values of one key of a build side that has run, without NULL."""

    rows: Share
    column: Column

    @classmethod
    def of(cls, built: StageOutput, column: Column) -> BuildKeys | None:
        rows = built.whole
        most = _MOST_KEYS if column.type in _ORDINAL_TYPES else _MOST_TEXTS
        is_usable = built.has_run and rows.rows <= most and column.type in _KEY_TYPES
        is_cheap_to_read = rows.is_in_memory or rows.size <= _LARGEST_READ_BACK
        return cls(rows, column) if is_usable and is_cheap_to_read else None

    @cached_property
    def values(self) -> pl.Series:
        """The distinct keys. If they strictly rise, as ids often do, they need no hashing."""
        keys = self._present
        may_rise = self.column.type in _ORDINAL_TYPES
        return keys if may_rise and (keys[1:] > keys[:-1]).all() else keys.unique()

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def has_duplicates(self) -> bool:
        return len(self.values) < len(self._present)

    def test(self, column: Column) -> Expr:
        return conjunction(_tests(column, self.values, span=0))

    @cached_property
    def _present(self) -> pl.Series:
        keys = self.rows.column(self.column.key)
        return keys.drop_nulls() if keys.has_nulls() else keys


class RuntimeFilters:
    """Holds the keys that joins `add` until the planner reaches the scans that they filter."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._pending: dict[Scan, dict[Column, list[BuildKeys]]] = {}
        self._applied: dict[Column, WeakSet[BuildKeys]] = {}

    def add(self, keys: BuildKeys, probe: Plan, probe_key: Column) -> None:
        """Record that only rows of `probe` whose key is in the set are wanted."""
        least_rows = max(_SMALLEST_SCAN, 2 * keys.rows.rows)
        for scan, column in _origins(probe, probe_key):
            if _is_partition(scan, column) or self._estimator.table_rows(scan) >= least_rows:
                key_sets = self._pending.setdefault(scan, {}).setdefault(column, [])
                if not key_sets:
                    self._estimator.narrow(scan, self._selectivity(scan, column, [keys]))
                key_sets.append(keys)

    def narrows(self, scan: Scan) -> bool:
        return scan in self._pending

    def apply_to(self, scan: Scan) -> Scan:
        """The scan with those of its filters that repay their cost, the most selective first."""
        if not (pending := self._pending.pop(scan, None)):
            return scan
        shares = {column: self._selectivity(scan, column, sets) for column, sets in pending.items()}
        narrowed, tests = scan, conjuncts(scan.predicate)
        rows_left = self._estimator.table_rows(scan)
        for column in sorted(pending, key=shares.__getitem__):
            key_sets = pending[column]
            is_cheap = min(keys.count for keys in key_sets) < rows_left / _ROWS_WORTH_A_KEY
            if _is_partition(scan, column):
                narrowed = _in_partitions(narrowed, column, _intersection(key_sets))
            elif is_cheap and shares[column] <= _MOST_ROWS_PASSED:
                tests += _tests(column, _intersection(key_sets), self._estimator.span(scan, column))
            else:
                continue
            rows_left *= shares[column]
            self._applied[column] = WeakSet(key_sets)
        return replace(narrowed, predicate=conjunction(tests))

    def were_applied(self, keys: BuildKeys, probe: Plan, probe_key: Column) -> bool:
        """Whether the scan that defines the key has already dropped every row outside the set.

        An outer join above that scan could bring such rows back, with NULL keys.
        """
        return keys in self._applied.get(probe_key, ()) and not any(
            isinstance(node, Join) and node.kind in _OUTER_JOINS for node in probe.walk()
        )

    def _selectivity(self, scan: Scan, column: Column, key_sets: Sequence[BuildKeys]) -> float:
        return min(1.0, min(keys.count for keys in key_sets) / self._estimator.domain(scan, column))


def _intersection(key_sets: Sequence[BuildKeys]) -> pl.Series:
    values, *others = sorted((keys.values for keys in key_sets), key=len)
    for other in others:
        values = values.filter(values.is_in(other.implode()))
    return values


def _is_partition(scan: Scan, column: Column) -> bool:
    return scan.fields[column] in scan.table.partition_columns


def _origins(plan: Plan, column: Column) -> Iterator[tuple[Scan, Column]]:
    """Scans in which a row with an unwanted value can only lead to unwanted rows of the plan."""
    match plan:
        case Scan():
            yield plan, column
        case Project(child, items) if isinstance(source := items[column], Column):
            yield from _origins(child, source)
        case Filter(child) | Hinted(child) | Barrier(child):
            yield from _origins(child, column)
        case Aggregate(child, keys) | Window(child, keys) if column in keys:
            yield from _origins(child, column)
        case Union(branches, fields):
            for branch in branches:
                yield from _origins(branch, branch.columns[fields.index(column)])
        case Join():
            yield from _join_origins(plan, column)


def _join_origins(join: Join, column: Column) -> Iterator[tuple[Scan, Column]]:
    is_left = column in join.left.columns
    own, other = (join.left, join.right) if is_left else (join.right, join.left)
    yield from _origins(own, column)
    for key in split_condition(join)[0]:
        mine, twin = (key.left, key.right) if is_left else (key.right, key.left)
        if mine == column and isinstance(twin, Column):
            yield from _origins(other, twin)


def _in_partitions(scan: Scan, column: Column, keys: pl.Series) -> Scan:
    def is_member(partitions: Sequence[PartitionValues]) -> Sequence[PartitionValues]:
        values = partition_frame(scan.table.partition_columns, partitions)
        kept = values[scan.fields[column].name].is_in(keys.implode()).arg_true()
        return [partitions[at] for at in kept]

    assert scan.snapshot is not None
    return replace(scan, snapshot=scan.snapshot.in_partitions(is_member))


def _tests(column: Column, keys: pl.Series, span: float) -> list[Expr]:
    """Predicates that pass exactly these keys. `span` is the width of the column's whole range.

    Keys with no gaps need only their least and greatest value. Others need a membership test,
    plus the range if it is narrow enough to let the scan skip row groups.
    """
    is_member = Call("runtime_filter", (column,), BOOLEAN, membership(column.type, keys))
    if keys.is_empty():
        return [FALSE]
    if column.type not in _ORDINAL_TYPES:
        return [is_member]
    least, most = cast(Any, keys.min()), cast(Any, keys.max())
    width = (most - least).days if column.type is DATE else most - least
    if width >= max(len(keys), span * _WIDEST_USEFUL_RANGE):
        return [is_member]
    ends = [
        operator(">=", column, Literal(least, column.type)),
        operator("<=", column, Literal(most, column.type)),
    ]
    return ends if width < len(keys) else [*ends, is_member]
