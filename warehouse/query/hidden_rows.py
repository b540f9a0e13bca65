"""Keeps warnings and errors from quoting the rows that a view or a column's grant hides."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from warre.catalog.model import Table
from warre.core.errors import DataError, Internal, StorageError, UserCodeError, WarreError
from warre.query.engine import Engine
from warre.sql.expr.nodes import is_harmless
from warre.sql.plan.nodes import (
    Barrier,
    Filter,
    Join,
    Limit,
    Plan,
    Project,
    Scan,
    Shared,
    Sort,
    Union,
)
from warre.sql.plan.traversal import all_nodes, expressions_of
from warre.storage.file_source import FileSource

HIDDEN_FAULTS = (
    "a table that you may read only in part has files or lines that could not be read; "
    "its owner can see which"
)
_PASSING_VALUES_ON = (Scan, Shared, Filter, Project, Join, Union, Sort, Limit, Barrier)


@contextmanager
def discreetly(plan: Plan, source: FileSource, engine: Engine) -> Iterator[None]:
    """Surround a plan's run. The statement is confidential if it scans what the user may not."""
    activity = engine.activity
    if engine.catalog.account and not activity.is_confidential:
        tables = (node.table for node in all_nodes(plan) if isinstance(node, Scan))
        activity.is_confidential = any(_is_hidden(table, engine) for table in tables)
    if activity.is_confidential:
        warn = cache(partial(source.warn, HIDDEN_FAULTS))
        source.warn = lambda _: warn()
    with without_details((StorageError, Internal), engine), _without_values_of_views(plan, engine):
        yield


@contextmanager
def without_details(
    kind: type[WarreError] | tuple[type[WarreError], ...], engine: Engine
) -> Iterator[None]:
    try:
        yield
    except kind as error:
        if engine.activity.is_confidential:
            _reword(error, "a table that you may read only in part failed; its owner can see why")
        raise


@contextmanager
def _without_values_of_views(plan: Plan, engine: Engine) -> Iterator[None]:
    """An error does not say whose expression failed, so any may be a view's if one of them can."""
    try:
        yield
    except (DataError, UserCodeError) as error:
        barriers = (node for node in all_nodes(plan) if isinstance(node, Barrier))
        failing = next((each.view for each in barriers if any(map(_may_fail, all_nodes(each)))), "")
        if failing and engine.activity.is_confidential:
            _reword(
                error,
                f"a value could not be computed, as in an overflow, in view {failing} or in your "
                "query; the details are withheld, since they could show what that view hides",
            )
        raise


def _may_fail(node: Plan) -> bool:
    return not (
        isinstance(node, _PASSING_VALUES_ON) and all(map(is_harmless, expressions_of(node)))
    )


def _reword(error: WarreError, message: str) -> None:
    error.message, error.args = message, (message,)


def _is_hidden(table: Table, engine: Engine) -> bool:
    """The files of a LOAD DATA are scanned as a table that is in no catalog."""
    catalog = engine.catalog
    if catalog.may_read(table):
        return False
    return table.is_attached or catalog.metastore.table_with_id(table.id) is not None
