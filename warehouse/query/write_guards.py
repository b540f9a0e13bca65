"""Hive's limits on dynamic partitions. None applies until a script sets it."""

from __future__ import annotations

from collections.abc import Sequence

from warre.core.errors import DataError, SemanticError
from warre.core.settings import (
    DYNAMIC_PARTITION_MODE,
    DYNAMIC_PARTITIONS,
    EMPTY_DYNAMIC_INSERT_FAILS,
    MAX_DYNAMIC_PARTITIONS,
    Settings,
)
from warre.sql.analyzer.analyze import InsertTarget
from warre.storage.interface.sink import StagedFile


def check_allowed(target: InsertTarget, settings: Settings) -> None:
    if not _is_dynamic(target):
        return
    if not settings[DYNAMIC_PARTITIONS]:
        raise SemanticError(
            f"each partition column of {target.table.name} needs a value in PARTITION, "
            f"since {DYNAMIC_PARTITIONS.key} is false"
        )
    if settings[DYNAMIC_PARTITION_MODE] == "strict" and not target.static_values:
        raise SemanticError(
            f"the first partition column of {target.table.name} needs a value in PARTITION, "
            f"since {DYNAMIC_PARTITION_MODE.key} is strict"
        )


def check_written(target: InsertTarget, files: Sequence[StagedFile], settings: Settings) -> None:
    if not _is_dynamic(target):
        return
    count, most = len({file.values for file in files}), settings[MAX_DYNAMIC_PARTITIONS]
    if most is not None and count > most:
        raise DataError(
            f"the statement writes {count:,} partitions of {target.table.name}, "
            f"and {MAX_DYNAMIC_PARTITIONS.key} is {most:,}"
        )
    if not count and settings[EMPTY_DYNAMIC_INSERT_FAILS]:
        raise DataError(
            f"the statement writes no partition of {target.table.name}, "
            f"and {EMPTY_DYNAMIC_INSERT_FAILS.key} is true"
        )


def _is_dynamic(target: InsertTarget) -> bool:
    return len(target.static_values) < len(target.table.partition_columns)
