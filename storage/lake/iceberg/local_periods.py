"""Keeps an overwrite of one local day from taking part of the next.

Iceberg cuts instants into the hours, days, months and years of UTC. In any other zone, one
partition holds the end of one such period and the start of another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from pyiceberg.manifest import DataFile
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import TimeTransform
from pyiceberg.types import NestedField, TimestampType, TimestamptzType

from warre.catalog.model import Table
from warre.core.errors import SemanticError
from warre.storage.lake.iceberg.pruning import bounds_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def check_local_periods(
    table: Table,
    metadata: TableMetadata,
    zone: tzinfo,
    replaced: Sequence[DataFile],
    added: Sequence[DataFile],
) -> None:
    """Raise if a replaced file has rows of a local period for which the statement gave none."""
    for field in metadata.spec().fields:
        if not isinstance(field.transform, TimeTransform):
            continue
        column = metadata.schema().find_field(field.source_id)
        if not isinstance(column.field_type, TimestamptzType):
            continue
        period_of: Callable[[datetime], int | None] = field.transform.transform(TimestampType())
        written = set(map(period_of, _outermost_clocks(added, column, zone)))
        removed = set(map(period_of, _outermost_clocks(replaced, column, zone)))
        if written and not removed <= written:
            raise SemanticError(
                f"{table.name} is partitioned by {field.transform}({column.name}) in UTC, so this "
                f"overwrite would also delete rows of another {field.transform} in {zone}; use "
                "DELETE and then INSERT, or SET TIME ZONE 'UTC' to replace whole partitions"
            )


def _outermost_clocks(
    files: Sequence[DataFile], column: NestedField, zone: tzinfo
) -> Iterator[datetime]:
    for file in files:
        for micros in bounds_of(file, column) or ():
            with suppress(OverflowError):  # at the very ends of the calendar
                instant = _EPOCH + timedelta(microseconds=micros)
                yield instant.astimezone(zone).replace(tzinfo=None)
