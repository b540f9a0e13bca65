"""Keeps warnings and errors from quoting the rows that a view or a column's grant hides."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from warre.catalog.model import Table
from warre.core.errors import StorageError, WarreError
from warre.query.engine import Engine
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import all_nodes
from warre.storage.file_source import FileSource

HIDDEN_FAULTS = (
    "a table that you may read only in part has files or lines that could not be read; "
    "its owner can see which"
)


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
    with without_details(StorageError, engine):
        yield


@contextmanager
def without_details(kind: type[WarreError], engine: Engine) -> Iterator[None]:
    try:
        yield
    except kind as error:
        if engine.activity.is_confidential:
            error.message = "a table that you may read only in part failed; its owner can see why"
            error.args = (error.message,)
        raise


def _is_hidden(table: Table, engine: Engine) -> bool:
    """The files of a LOAD DATA are scanned as a table that is in no catalog."""
    catalog = engine.catalog
    if catalog.may_read(table):
        return False
    return table.is_attached or catalog.metastore.table_with_id(table.id) is not None
