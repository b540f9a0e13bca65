"""Which columns of a Parquet file may hold times that do not read as they are stored."""

from __future__ import annotations

import json
from typing import Any

from warre.core.values.datetimes import LAST_DAY, MICROS_PER_DAY
from warre.storage.formats.schema.calendars import FIRST_GREGORIAN_DAY, Calendar

_UNITS_PER_DAY = {"milliseconds": MICROS_PER_DAY // 1000, "microseconds": MICROS_PER_DAY}


def calendars_of(metadata: Any, names: list[str]) -> dict[str, Calendar]:
    """The calendar of each column that may hold a year before 1583 or after 9999."""
    found: dict[str, Calendar] = {}
    for place, leaf in enumerate(map(metadata.schema.column, range(metadata.num_columns))):
        is_int96 = leaf.physical_type == "INT96"
        if is_int96 or _may_be_remote(metadata, place, _units_per_day(leaf.logical_type)):
            owners = (name for name in names if f"{leaf.path}.".startswith(f"{name}."))
            found |= dict.fromkeys(owners, _declared_calendar(metadata, is_int96))
    return found


def _units_per_day(logical_type: Any) -> int | None:
    if logical_type.type == "TIMESTAMP":
        return _UNITS_PER_DAY.get(json.loads(logical_type.to_json())["timeUnit"])
    return 1 if logical_type.type == "DATE" else None


def _may_be_remote(metadata: Any, leaf: int, day: int | None) -> bool:
    if day is None:
        return False
    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(leaf)
        known = chunk.statistics
        if known is not None and known.has_min_max:
            if known.min_raw // day < FIRST_GREGORIAN_DAY or known.max_raw // day > LAST_DAY:
                return True
        elif known is None or known.null_count != chunk.num_values:
            return True
    return False


def _declared_calendar(metadata: Any, is_int96: bool) -> Calendar:
    """Spark and Hive say which they used. Before that, Hive and Java's INT96 were hybrid."""
    notes = metadata.metadata or {}
    if spark := notes.get(b"org.apache.spark.version"):
        mark = b"legacyINT96" if is_int96 else b"legacyDateTime"
        earlier = (b"2.", b"3.0.") if is_int96 else (b"2.",)
        is_hybrid = b"org.apache.spark." + mark in notes or spark.startswith(earlier)
    elif is_proleptic := notes.get(b"writer.date.proleptic"):
        is_hybrid = is_proleptic == b"false" and not is_int96
    else:
        by_java = (metadata.created_by or "").startswith("parquet-mr version")
        is_hybrid = by_java and (is_int96 or " hive_schema {" in str(metadata.schema))
    return Calendar.HYBRID if is_hybrid else Calendar.PROLEPTIC
