"""Finds the segments in which no row can meet a query's conditions.

A segment is skipped only if the rejects of all the query's columns in it are known, so that
the warning is the same as if it had been read.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.types.data_types import STRING, polars_type
from warre.storage.cache.records import Miss
from warre.storage.cache.segments import FileEntry, Segment
from warre.storage.cache.space import mark_used
from warre.storage.cache.summaries import RANGED_TYPES, BatchFaults, Summary, filter_name
from warre.storage.cache.word_filters import SoughtText, WordFilter
from warre.storage.interface.scans import AnyOf, Bound, Condition, Containing, ScanRequest

_SECONDS_BETWEEN_MARKS = 60  # marking a filter as used costs more than probing it


@dataclass
class _Evidence:
    """The summaries of one segment, and those of its word filters that are open."""

    entry: FileEntry
    segment: Segment
    summaries: Mapping[int, Summary]
    filters: dict[int, WordFilter | None] = field(default_factory=dict)
    descriptors: list[int] = field(default_factory=list)

    def close(self) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)

    def may_hold(self, position: int, sought: SoughtText) -> bool:
        name = filter_name(self.segment, self.summaries[position].digest, position)
        path = f"{self.entry.folder}/{name}"
        try:
            if position not in self.filters:
                descriptor = os.open(path, os.O_RDONLY)
                self.descriptors.append(descriptor)
                if os.fstat(descriptor).st_mtime < time.time() - _SECONDS_BETWEEN_MARKS:
                    mark_used(path)
                self.filters[position] = WordFilter(descriptor)
            words = self.filters[position]
            return words is None or words.may_hold(sought)
        except (OSError, Miss):
            self.filters[position] = None
            with suppress(OSError):
                os.unlink(path)  # so that the task builds it anew
            return True


_Test = Callable[[_Evidence], bool]


class Skipping:
    """Tests segments against one scan's conditions, for files that have these columns.

    `positions` are the columns that the scan reads, and `searched` those that need a word filter.
    """

    def __init__(self, request: ScanRequest, columns: Sequence[TableColumn]) -> None:
        wanted = {column.id for column in request.columns.values()}
        self._places = {(c.id, c.type): at for at, c in enumerate(columns) if c.id in wanted}
        self.positions = sorted(self._places.values())
        self.searched: set[int] = set()
        self._tests = self._tests_of(request.conditions)

    def __bool__(self) -> bool:
        return bool(self._tests)

    def excludes(self, entry: FileEntry, segment: Segment, known: Mapping[int, Summary]) -> bool:
        with closing(_Evidence(entry, segment, known)) as evidence:
            return not all(test(evidence) for test in self._tests)

    def _tests_of(self, conditions: Sequence[Condition]) -> list[_Test]:
        return [test for condition in conditions for test in self._tests_of_one(condition)]

    def _tests_of_one(self, condition: Condition) -> Iterator[_Test]:
        if isinstance(condition, AnyOf):
            choices = list(map(self._tests_of, condition.alternatives))
            if all(choices):
                yield lambda seen: any(all(test(seen) for test in each) for each in choices)
            return
        column = condition.column
        position = self._places.get((column.id, column.type))
        if position is None or column.type not in RANGED_TYPES:
            return
        if isinstance(condition, Bound):
            yield _range_test(position, condition)
            if condition.operator != "=":
                return
            condition = Containing(column, condition.value, is_start=True, is_end=True)
        if column.type == STRING:
            sought = SoughtText(condition.text, condition.is_start, condition.is_end)
            if sought.grams:
                self.searched.add(position)
                yield lambda seen: seen.may_hold(position, sought)


def _range_test(position: int, bound: Bound) -> _Test:
    value: Any = bound.value
    if not isinstance(value, int | str):
        value = pl.Series([value], dtype=polars_type(bound.column.type)).to_physical().item()

    def test(seen: _Evidence) -> bool:
        ends = seen.summaries[position].ends
        return ends is None or (bool(ends) and bound.may_hold(ends[0], ends[1], value))

    return test


def rejects_in(summaries: Collection[Summary]) -> list[tuple[int, int, str]] | None:
    """For each batch with faults in these columns: the number of bad lines, and the first fault.

    None if the summaries do not have enough detail.
    """
    batches: dict[int, list[BatchFaults]] = {}
    for summary in summaries:
        if summary.faults is None:
            return None
        for faults in summary.faults:
            batches.setdefault(faults[0], []).append(faults)
    if batches and len({summary.block_size for summary in summaries}) > 1:
        return None
    found = []
    for columns in batches.values():
        _, bad_lines, _, line, reason = min(columns, key=itemgetter(3))
        bad_cells = {cell for _, _, cells, _, _ in columns for cell in cells}
        found.append((bad_lines + len(bad_cells), line, reason))
    return found
