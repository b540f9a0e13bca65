"""Which of a view's own files a rebuild replaces."""

from __future__ import annotations

import os
from collections.abc import Sequence

from warre.query.materialized.view_query import ViewQuery
from warre.rebuild.strategy import Strategy, own_partition_places
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Plan, Scan
from warre.storage.read.rejects import only_files
from warre.storage.read.snapshot import FileSnapshot

_SMALL_SIZE = 1 << 20
_MOST_SMALL_FILES = 32


def superseded_files(strategy: Strategy) -> list[str]:
    """Those whose rows are computed again."""
    old = strategy.query.own_files
    if strategy.rollups or not strategy.earlier:
        return old.paths
    paths = [path for path in old.paths if os.path.basename(path) in strategy.earlier.provisional]
    if strategy.reread and (places := own_partition_places(strategy.query, strategy.growing[0])):
        reread = {tuple(value or None for value in values) for values in strategy.reread}
        for each in old.partitions:
            if tuple(each.partition.values[at] for at in places) in reread:
                paths += (file.path for file in each.files)
    return paths


def small_files(strategy: Strategy) -> list[str]:
    """Those to merge with the new rows, or frequent rebuilds would leave ever more files."""
    if not any(each.added for each in strategy.changes.values()):
        return []
    superseded, crowded = set(superseded_files(strategy)), []
    for each in strategy.query.own_files.partitions:
        small = [f.path for f in each.files if f.size < _SMALL_SIZE and f.path not in superseded]
        crowded += small if len(small) > _MOST_SMALL_FILES else []
    return crowded


def rows_in(query: ViewQuery, paths: Sequence[str]) -> Plan:
    fields = {Column(field.name, field.type): field for field in query.view.all_columns}
    return Scan(query.view, fields, snapshot=FileSnapshot(only_files(query.own_files, {*paths})))
