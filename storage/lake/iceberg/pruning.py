"""Which manifests and files may hold a wanted row, by their partitions and columns' bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pyiceberg import types as iceberg
from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import DataFile, ManifestFile
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.transforms import BucketTransform, IdentityTransform, VoidTransform
from pyiceberg.utils.datetime import date_to_days, datetime_to_micros

from warre.storage.interface.scans import AnyOf, Bound, Condition

_INCLUSIVE: dict[str, Any] = {"<": "<=", ">": ">="}
_INT_RANGE = range(-(1 << 31), 1 << 31)
_LONG_RANGE = range(-(1 << 63), 1 << 63)


class Pruner:
    """`columns` has the type of each column by its id."""

    def __init__(
        self,
        conditions: Sequence[Condition],
        columns: Mapping[int, iceberg.NestedField],
        specs: Mapping[int, PartitionSpec],
    ) -> None:
        self._conditions, self._columns, self._specs = conditions, columns, specs
        self._projected: dict[tuple[int, int], list[tuple[int, Any, Bound]]] = {}

    def may_match_manifest(self, manifest: ManifestFile) -> bool:
        def holds(bound: Bound) -> bool:
            for place, stored, projected in self._on_partition(bound, manifest.partition_spec_id):
                summary = (manifest.partitions or ())[place]
                ends = _decoded(stored, summary.lower_bound, summary.upper_bound)
                if ends and not projected.may_hold(*ends, projected.value):
                    return False
            return True

        return not manifest.partitions or _all_hold(self._conditions, holds)

    def may_match_file(self, file: DataFile) -> bool:
        def holds(bound: Bound) -> bool:
            for place, _, projected in self._on_partition(bound, file.spec_id):
                value = file.partition[place]
                if value is None or not projected.may_hold(value, value, projected.value):
                    return False
            stored = self._columns[bound.column.id].field_type
            if (value := _as_stored(bound.value, stored)) is None:
                return True
            ends = bounds_of(file, self._columns[bound.column.id])
            return bound.may_hold(*ends, value) if ends else not is_all_null(file, bound.column.id)

        return _all_hold(self._conditions, holds)

    def _on_partition(self, bound: Bound, spec_id: int) -> list[tuple[int, Any, Bound]]:
        """What a bound says of partition fields: the place of each, its type, and a bound on it."""
        if (key := (id(bound), spec_id)) not in self._projected:
            stored = self._columns[bound.column.id].field_type
            value, found = _as_stored(bound.value, stored), []
            for place, field in enumerate(self._specs[spec_id].fields):
                transform = field.transform
                is_hashed = isinstance(transform, BucketTransform) and bound.operator == "="
                is_usable = is_hashed or transform.preserves_order
                if field.source_id != bound.column.id or value is None or not is_usable:
                    continue
                if isinstance(transform, VoidTransform) or not transform.can_transform(stored):
                    continue
                projected = replace(bound, value=transform.transform(stored)(value))
                if not isinstance(transform, IdentityTransform):
                    operator = _INCLUSIVE.get(bound.operator, bound.operator)
                    projected = replace(projected, operator=operator)
                found.append((place, transform.result_type(stored), projected))
            self._projected[key] = found
        return self._projected[key]


def bounds_of(file: DataFile, column: iceberg.NestedField) -> tuple[Any, Any] | None:
    """As Iceberg stores values: dates are days, and times microseconds."""
    lower, upper = file.lower_bounds or {}, file.upper_bounds or {}
    return _decoded(column.field_type, lower.get(column.field_id), upper.get(column.field_id))


def is_all_null(file: DataFile, column_id: int) -> bool:
    return (file.null_value_counts or {}).get(column_id) == file.record_count


def _decoded(stored: Any, lower: bytes | None, upper: bytes | None) -> tuple[Any, Any] | None:
    if lower is None or upper is None:
        return None
    is_time = isinstance(stored, iceberg.TimestampType | iceberg.TimestamptzType)
    if is_time and len(lower) != 8:  # written while the column was a date
        return None
    try:
        return from_bytes(stored, lower), from_bytes(stored, upper)
    except UnicodeDecodeError:  # cut inside a character
        return None


def _all_hold(conditions: Iterable[Condition], holds: Callable[[Bound], bool]) -> bool:
    return all(
        any(_all_hold(each, holds) for each in condition.alternatives)
        if isinstance(condition, AnyOf)
        else not isinstance(condition, Bound) or holds(condition)
        for condition in conditions
    )


def _as_stored(value: Any, stored: iceberg.IcebergType) -> Any:
    """None if it cannot be compared with bounds. A float cannot, since they leave out NaN."""
    match stored, value:
        case iceberg.TimestampType() | iceberg.TimestamptzType(), datetime():
            return datetime_to_micros(value)
        case iceberg.DateType(), date() if not isinstance(value, datetime):
            return date_to_days(value)
        case iceberg.DecimalType(scale=scale), Decimal() if value.as_tuple().exponent == -scale:
            return value
        case iceberg.IntegerType(), int() if value in _INT_RANGE:
            return value
        case iceberg.LongType(), int() if value in _LONG_RANGE:
            return value
        case (iceberg.StringType(), str()) | (iceberg.BooleanType(), bool()):
            return value
    return None
