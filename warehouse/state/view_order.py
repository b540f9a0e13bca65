"""The order in which materialized views that read one another are rebuilt."""

from __future__ import annotations

from warre.catalog.metastore import Metastore
from warre.catalog.model import Table


def views_read_by(view: Table, metastore: Metastore, seen: set[str] | None = None) -> list[Table]:
    """The materialized views that it reads, directly or not, each after those that it reads."""
    seen, ordered = seen or {view.id}, []
    for source in map(metastore.table, view.view.sources if view.view else ()):
        if source and source.id not in seen:
            seen.add(source.id)
            ordered += views_read_by(source, metastore, seen)
            ordered += [source] if source.is_materialized_view else []
    return ordered
