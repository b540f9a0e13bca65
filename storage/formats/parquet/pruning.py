"""Which row groups of a file may hold a wanted row, by their statistics and Bloom filters."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import BinaryIO

from warre.storage.formats.base import SMALL_FILE_SIZE
from warre.storage.formats.opening import open_listed
from warre.storage.formats.parquet.bloom_filters import KEY_TYPES, BloomFilters
from warre.storage.formats.parquet.bounds import is_read_as_stored, may_pass, value_ranges
from warre.storage.formats.parquet.footer import Footer
from warre.storage.formats.schema.file_columns import FileColumns
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.scans import AnyOf, Bound, Condition


def wanted_groups(
    file: DataFile, footer: Footer, known: FileColumns, conditions: Sequence[Condition]
) -> list[int]:
    with _Pruning(file, footer, known) as pruning:
        return sorted(pruning.passing(conditions, set(range(len(footer.row_counts)))))


def is_probed(file: DataFile) -> bool:
    """Whether many short reads of a file's indexes cost less than reading its columns."""
    return file.size > SMALL_FILE_SIZE and not isinstance(file, ObjectFile)


class _Pruning(ExitStack):
    def __init__(self, file: DataFile, footer: Footer, known: FileColumns) -> None:
        super().__init__()
        self._file, self._footer, self._known = file, footer, known

    def passing(self, conditions: Sequence[Condition], groups: set[int]) -> set[int]:
        for condition in conditions:
            if isinstance(condition, Bound) and groups:
                groups = self._within(condition, groups)
            elif isinstance(condition, AnyOf):
                failing = groups
                for alternative in condition.alternatives:
                    failing = failing - self.passing(alternative, failing)
                groups = groups - failing
        return groups

    def _within(self, bound: Bound, groups: set[int]) -> set[int]:
        footer, data_type = self._footer, bound.column.type
        if (name := self._known.stored_name(footer.layout, bound.column)) is None:
            return groups
        ranges = value_ranges(footer, name, data_type, self._known.zones)
        groups = set(may_pass(bound, ranges, groups))
        is_key = bound.operator == "=" and data_type in KEY_TYPES and name in footer.layout.leaves
        if groups and is_key and is_probed(self._file):
            filters = BloomFilters.of(footer, footer.layout.leaves[name])
            if filters and is_read_as_stored(footer, name, data_type):
                return groups - filters.lacking(bound.value, groups, self._stream, self._file)
        return groups

    @cached_property
    def _stream(self) -> BinaryIO:
        return self.enter_context(open_listed(self._file, verifies=False))
