"""A materialized view's query, over its tables as they are now."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import polars as pl
from xxhash import xxh3_128_hexdigest

from warre.catalog.model import Table
from warre.core import settings as keys
from warre.core.errors import SemanticError
from warre.sql.analyzer.analyze import analyze_view
from warre.sql.analyzer.environment import Environment
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.incremental.deltas import NotIncremental, check_repeatable, scans_of
from warre.sql.incremental.rollups import Rollup, rollups_of
from warre.sql.optimizer.pipeline import with_early_rules
from warre.sql.optimizer.snapshot_binding import bind_snapshots, take_snapshots
from warre.sql.plan.nodes import Barrier, Plan, Scan
from warre.sql.plan.text import node_text
from warre.sql.plan.traversal import all_nodes
from warre.sql.statements.names import QualifiedName
from warre.storage.file_source import FileSource
from warre.storage.formats.serdes.python import is_python
from warre.storage.increments.progress import Progress, ProgressFolder
from warre.storage.interface.source import Snapshot
from warre.storage.tables.files import TableFiles

KEEPS_HISTORY = "warre.keep.history"

_MEANINGFUL: tuple[keys.Setting[Any], ...] = (
    *(keys.BAD_FILES, keys.OVERFLOW_FAILS, keys.INTEGERS_ARE_SECONDS, keys.REWRITES_VALUES),
    *(keys.GROUP_BY_POSITION, keys.ORDER_BY_POSITION, keys.BOTH_BY_POSITION),
    keys.QUOTED_IDENTIFIERS,
)


class ViewQuery:
    """`unbound` is its plan with no snapshots, and `plan` the same with them."""

    def __init__(self, view: Table, environment: Environment, source: FileSource) -> None:
        self.view = view
        self.source = source
        self.folder = ProgressFolder(source.store.state, view.id)
        self.outside_input: str | None = None  # what it reads besides its tables
        self._texts: list[str] = [view.view.text] if view.view else []
        selection = analyze_view(view, self._watched(environment))
        for column, field in zip(view.all_columns, selection.fields, strict=True):
            if column.type != field.type:
                raise SemanticError(
                    f"column {column.name!r} of {view.name} is {column.type}, but its query now "
                    f"gives {field.type}; drop the materialized view and create it again"
                )
        self.unbound = with_early_rules(selection.plan)

    @cached_property
    def plan(self) -> Plan:
        return bind_snapshots(self.unbound, take_snapshots(self.unbound, self.source))

    @cached_property
    def scans(self) -> list[Scan]:
        return scans_of(self.plan)

    @cached_property
    def stamps(self) -> list[str]:
        return [snapshot_in(scan).stamp() for scan in self.scans]

    @cached_property
    def own_files(self) -> TableFiles:
        with self.source.store.reading([self.view]) as listing:
            return listing.files(self.view, lambda partitions: partitions, lambda _: None)

    @cached_property
    def progress(self) -> Progress | None:
        return None if self.own_files.lost else self.folder.load(self.own_files.paths)

    @cached_property
    def meaning(self) -> str:
        return _digest(self._texts, [str(scan.table.name) for scan in scans_of(self.unbound)])

    @cached_property
    def settings(self) -> str:
        settings = self.source.settings
        return _digest(settings.for_files(), [settings[each] for each in _MEANINGFUL])

    @cached_property
    def plan_digest(self) -> str:
        """A sketch's hashes are those of one version of Polars. Barriers depend on who asks."""
        nodes = (node for node in all_nodes(self.unbound) if not isinstance(node, Barrier))
        return _digest(pl.__version__, [*map(node_text, nodes)])

    @cached_property
    def irregularity(self) -> str | None:
        """Why the same rows in its tables may give another result."""
        if self.outside_input:
            return f"it reads {self.outside_input}"
        if any(is_python(scan.table.format) for scan in scans_of(self.unbound)):
            return "it reads a table through a user's parser"
        try:
            check_repeatable(self.unbound)
        except NotIncremental as reason:
            return str(reason)
        return None

    @cached_property
    def rollups(self) -> list[Rollup]:
        with suppress(NotIncremental):
            return self.checked_rollups()
        return []

    def checked_rollups(self) -> list[Rollup]:
        """History is lost if they change, so then they must not depend on the tables' sizes."""
        return rollups_of(self.plan, may_reread=not self.keeps_history)

    @property
    def keeps_history(self) -> bool:
        return self.view.properties.get(KEEPS_HISTORY, "").lower() == "true"

    def _watched(self, environment: Environment) -> Environment:
        def find_source(name: QualifiedName) -> Table:
            source = environment.find_table(name)
            if source.temporary:  # its rows would be stored for every session to read
                raise SemanticError(f"a temporary table hides {source.name}; drop it first")
            if source.view and not source.is_materialized_view:
                self._texts.append(source.view.text)
            return source

        def noting(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
            self.outside_input = what
            return function(*arguments)

        context = environment.builder.function_context
        context = replace(
            context,
            note_clock_read=partial(noting, "the current time", context.note_clock_read),
            check_file=partial(noting, "a file that is in no table", context.check_file),
        )
        return replace(
            environment,
            builder=ExpressionBuilder(context),
            find_table=find_source,
            schema_rows=partial(noting, "information_schema", environment.schema_rows),
        )


def snapshot_in(scan: Scan) -> Snapshot:
    assert scan.snapshot is not None
    return scan.snapshot


def _digest(*parts: object) -> str:
    return xxh3_128_hexdigest(repr(parts).encode())
