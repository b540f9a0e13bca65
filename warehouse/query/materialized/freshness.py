"""Tells whether a materialized view is behind its tables, from a listing of their files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from warre.catalog.model import Table
from warre.core.errors import Cancelled, WarreError
from warre.query.materialized.view_query import ViewQuery
from warre.sql.analyzer.environment import Environment
from warre.sql.analyzer.permissions import UNRESTRICTED
from warre.storage.file_source import FileSource


@dataclass(frozen=True)
class Freshness:
    """`rebuilt` is in seconds from 1970. `query` is set if the view is fresh."""

    state: Literal["fresh", "stale", "unknown"]
    reason: str | None = None
    rebuilt: float | None = None
    query: ViewQuery | None = None


class FreshnessCheck:
    """Serves one statement. Its listings give no warnings, and do not count as the statement's."""

    def __init__(self, environment: Environment, source: FileSource) -> None:
        self._permissions = environment.permissions
        self._environment = replace(environment, permissions=UNRESTRICTED)  # it reads no rows
        self._source = replace(source, warn=lambda _: None, listed=[])
        self._known: dict[str, Freshness] = {}

    def of(self, view: Table) -> Freshness:
        if view.id not in self._known:
            self._known[view.id] = Freshness("unknown", "it is defined in terms of itself")
            try:
                self._known[view.id] = self._checked(
                    ViewQuery(view, self._environment, self._source)
                )
            except Cancelled:
                raise
            except WarreError as error:
                self._known[view.id] = Freshness("stale", error.message)
        found = self._known[view.id]
        if found.reason and not self._permissions.controls(view):  # it names the view's tables
            return replace(found, reason="what it reads has changed")
        return found

    def query_of(self, view: Table) -> ViewQuery | None:
        """None if its query no longer works."""
        try:
            return ViewQuery(view, self._environment, self._source)
        except Cancelled:
            raise
        except WarreError:
            return None

    def warnings(self, tables: Iterable[Table]) -> Iterator[str]:
        for view in {table.id: table for table in tables if table.is_materialized_view}.values():
            if (found := self.of(view)).state != "fresh":
                sources = view.view.sources if view.view else ()
                read = filter(None, map(self._source.store.metastore.table, sources))
                cascade = " CASCADE" * any(table.is_materialized_view for table in read)
                yield (
                    f"materialized view {view.name} {'is' if found.state == 'stale' else 'may be'} "
                    f"stale, since {found.reason}; "
                    f"run ALTER MATERIALIZED VIEW {view.name} REBUILD{cascade}"
                )

    def _checked(self, query: ViewQuery) -> Freshness:
        if (progress := query.progress) is None:
            return Freshness("unknown", "there is no record of what it has read")
        if progress.meaning != query.meaning or len(progress.stamps) != len(query.stamps):
            return Freshness("stale", "a view that it reads was redefined", progress.rebuilt)
        for scan, then, now in zip(query.scans, progress.stamps, query.stamps, strict=True):
            if then != now:
                return Freshness("stale", f"{scan.table.name} has changed", progress.rebuilt)
            if scan.table.is_materialized_view and self.of(scan.table).state != "fresh":
                return Freshness("stale", f"{scan.table.name} is not fresh", progress.rebuilt)
        if query.outside_input and progress.plan != query.plan_digest:
            return Freshness("stale", query.irregularity, progress.rebuilt)
        return Freshness("fresh", None, progress.rebuilt, query)
