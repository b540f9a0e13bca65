"""Keeps a statement from the columns that it may not read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from warre.catalog.model import Table
from warre.core.errors import Forbidden
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import ScopeColumn, Withheld


def readable_columns(table: Table, context: Context) -> frozenset[str] | None:
    """None for all. It raises if there are none, unless the table is the one being changed."""
    columns = context.environment.permissions.readable_columns(table, context.views)
    if columns is not None and not columns and not context.is_target:
        raise Forbidden(_refusal(table, columns, context))
    return columns


def still_named(names: frozenset[str], earlier: Table, current: Table) -> frozenset[str]:
    """Those that meant the same column in an earlier version, and not one that has since gone."""
    ids = {column.name: column.id for column in current.all_columns}
    return names & {c.name for c in earlier.all_columns if ids.get(c.name) == c.id}


def with_only(
    readable: frozenset[str] | None,
    entries: tuple[ScopeColumn, ...],
    table: Table,
    context: Context,
) -> tuple[ScopeColumn, ...]:
    """The other columns keep their names, so that none is taken for an alias or an outer one."""
    if readable is None:
        return entries
    refusal = _refusal(table, readable, context)
    return tuple(
        e if e.name in readable else replace(e, value=Withheld(None, e.value.type, refusal))
        for e in entries
    )


def require_readable(names: Iterable[str], table: Table, context: Context) -> None:
    readable = readable_columns(table, context)
    if readable is not None and not readable.issuperset(names):
        raise Forbidden(_refusal(table, readable, context))


def _refusal(table: Table, readable: frozenset[str], context: Context) -> str:
    if context.views:
        return (
            f"view {context.views[0].name} reads what its owner may not pass on; "
            "that takes SELECT WITH GRANT OPTION"
        )
    if not readable:
        return f"you have no SELECT privilege on {table.noun} {table.name}"
    names = ", ".join(column.name for column in table.all_columns if column.name in readable)
    return f"you may read only these columns of {table.name}: {names}"
