"""Estimates from the column statistics that ANALYZE stored for a few of a table's partitions."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from warre.catalog.metastore import Metastore
from warre.catalog.model import TableColumn
from warre.catalog.statistics import Statistics, column_key
from warre.core.types.data_types import DATE, INTEGERS
from warre.storage.interface.source import ValueCounts, ValueRange
from warre.storage.read.statistics import spread_sample
from warre.storage.tables.files import PartitionFiles, TableFiles

_SHARE_DISTINCT_IN_A_KEY = 0.5


def files_digest(listed: PartitionFiles) -> str:
    """Statistics hold while this stays the same."""
    files = sorted((os.path.basename(f.path), f.size, f.modified_ns) for f in listed.files)
    format = listed.partition.format
    described = (files, format.serde, sorted(format.properties.items()))
    return hashlib.sha256(ascii(described).encode()).hexdigest()


@dataclass(frozen=True)
class AnalyzedSample:
    """The sampled partitions' statistics that still hold, and their share of the table's bytes."""

    statistics: tuple[Statistics, ...] = ()
    share: float = 1

    @classmethod
    def of(cls, files: TableFiles, metastore: Metastore) -> AnalyzedSample:
        sample = {each.partition.values: each for each in spread_sample(files.partitions)}
        stored = metastore.statistics(files.table, list(sample))
        current = {key: s for key, s in stored.items() if s.files == files_digest(sample[key])}
        size = sum(file.size for key in current for file in sample[key].files)
        return cls(tuple(current.values()), size / files.size) if size else cls()

    def counts(self, column: TableColumn) -> ValueCounts | None:
        """A key's values are taken to be new in each partition, and others to recur in all."""
        figures = list(self._figures(column, int, "numRows", "numDVs", "numNulls"))
        if not figures:
            return None
        rows, distinct, nulls = zip(*figures, strict=True)
        total = max(1, sum(rows))
        is_key = sum(distinct) > total * _SHARE_DISTINCT_IN_A_KEY
        values = sum(distinct) / self.share if is_key else max(distinct)
        return ValueCounts(max(1, values), min(1.0, max(0.0, sum(nulls) / total)))

    def range(self, column: TableColumn) -> ValueRange | None:
        if column.type not in (*INTEGERS, DATE):
            return None
        parse = date.fromisoformat if column.type is DATE else int
        pairs = self._figures(column, parse, "lowValue", "highValue")
        ends = [end for pair in pairs for end in pair]
        return (min(ends), max(ends)) if ends else None

    def _figures(
        self, column: TableColumn, parse: Callable[[str], Any], *names: str
    ) -> Iterator[list[Any]]:
        """Those of each partition that has them all. UPDATE STATISTICS may have set any text."""
        for each in self.statistics:
            known = {**each.figures, **each.columns.get(column_key(column), {})}
            with suppress(KeyError, ValueError):
                yield [parse(known[name]) for name in names]
