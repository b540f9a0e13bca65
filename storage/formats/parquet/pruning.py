"""Which row groups of a file may hold a wanted row, by their statistics and Bloom filters."""

from __future__ import annotations

from collections.abc import Sequence

from warre.storage.formats.base import SMALL_FILE_SIZE
from warre.storage.formats.opening import open_listed
from warre.storage.formats.parquet.bloom_filters import BloomFilters
from warre.storage.formats.parquet.bounds import is_read_as_stored, may_pass, value_ranges
from warre.storage.formats.parquet.footer import Footer
from warre.storage.formats.schema.file_columns import FileColumns
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.scans import KEY_TYPES, AnyOf, Bound, Condition

_SMALL_OBJECT_SIZE = 1 << 20  # one request fetches it about as soon as a few of its bytes
_MOST_KEYS_FOR_AN_OBJECT = 8  # each takes a request for every row group


def wanted_groups(
    file: DataFile, footer: Footer, known: FileColumns, conditions: Sequence[Condition]
) -> list[int]:
    groups = list(range(len(footer.row_counts)))
    return _passing(file, footer, known, conditions, groups, is_probed(file, conditions))


def is_probed(file: DataFile, conditions: Sequence[Condition]) -> bool:
    """Whether many short reads of a file's indexes cost less than reading its columns."""
    if not isinstance(file, ObjectFile):
        return file.size > SMALL_FILE_SIZE
    return file.size > _SMALL_OBJECT_SIZE and _key_count(conditions) <= _MOST_KEYS_FOR_AN_OBJECT


def _key_count(conditions: Sequence[Condition]) -> int:
    return sum(
        sum(map(_key_count, each.alternatives))
        if isinstance(each, AnyOf)
        else isinstance(each, Bound) and each.operator == "="
        for each in conditions
    )


def _passing(
    file: DataFile,
    footer: Footer,
    known: FileColumns,
    conditions: Sequence[Condition],
    groups: list[int],
    probes: bool,
) -> list[int]:
    for condition in conditions:
        if isinstance(condition, Bound) and groups:
            groups = _within(file, footer, known, condition, groups, probes)
        elif isinstance(condition, AnyOf):
            passed: set[int] = set()
            for alternative in condition.alternatives:
                if others := [group for group in groups if group not in passed]:
                    passed.update(_passing(file, footer, known, alternative, others, probes))
            groups = sorted(passed)
    return groups


def _within(
    file: DataFile,
    footer: Footer,
    known: FileColumns,
    bound: Bound,
    groups: list[int],
    probes: bool,
) -> list[int]:
    data_type = bound.column.type
    if (name := known.stored_name(footer.layout, bound.column)) is None:
        return groups
    groups = may_pass(bound, value_ranges(footer, name, data_type, known.zones), groups)
    is_probe = probes and groups and bound.operator == "="
    if not (is_probe and data_type in KEY_TYPES and name in footer.layout.leaves):
        return groups
    filters = BloomFilters.of(footer, footer.layout.leaves[name])
    if not (filters and is_read_as_stored(footer, name, data_type)):
        return groups
    with open_listed(file, verifies=False) as stream:
        lacking = filters.lacking(bound.value, groups, stream, file)
    return [group for group in groups if group not in lacking]
