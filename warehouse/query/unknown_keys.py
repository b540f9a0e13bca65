"""The keys that a query met in a table's files, and that none of its columns reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from warre.catalog.model import Table
from warre.core.context import UnknownKey
from warre.exec.job import Job

_DECIDED = "text.ignore.extra.fields"
_KEYS_NAMED = 5
_LONGEST_KEY = 60


def unknown_keys_of(job: Job, table: Table) -> list[UnknownKey]:
    """Sorted. Some writers keep a partition's value in its files too, and that is not lost."""
    in_folders = {column.name for column in table.partition_columns}
    met = {key for report in job.reports for key in report.counters.unknown_keys}
    return sorted(k for k in met if k.table == str(table.name) and k.key.lower() not in in_folders)


def unknown_key_warnings(job: Job, tables: Iterable[Table]) -> Iterator[str]:
    for table in {table.id: table for table in tables}.values():
        is_decided = _DECIDED in {**table.format.properties, **table.properties}
        if not is_decided and (keys := unknown_keys_of(job, table)):
            refresh = f"ALTER TABLE {table.name} REFRESH COLUMNS"
            remedy = refresh if table.is_declared else "a table that lists its columns"
            yield (
                f"{table.name} has no column for {named(keys)}, as in {keys[0].path}; {remedy} "
                f"adds what it lacks, and the table property '{_DECIDED}' = 'true' "
                "ends this warning"
            )


def named(keys: Sequence[UnknownKey]) -> str:
    names = sorted({each.key for each in keys})
    shown = ", ".join(repr(name[:_LONGEST_KEY]) for name in names[:_KEYS_NAMED])
    more = " and others" * (len(names) > _KEYS_NAMED)
    return f"the field{'s' * (len(names) > 1)} {shown}{more}"
