"""Adds to a table the names that rotation gives its files.

A log gets its last lines just before it is renamed, or just after, and they must not be lost.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from warre.catalog.model import NO_DATABASE, UNDECLARED_ID, LocationKind, Table, TableName
from warre.core.errors import WarreError
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import bottom_up
from warre.storage.fs.globs import escaped
from warre.storage.fs.urls import is_url

if TYPE_CHECKING:
    from warre.guards.guard import Guard

_ROTATED_ENDINGS = "{,.[0-9]*,-[0-9]*}"  # access.log.1, access.log.2.gz, access.log-20240301


def with_rotated_files(plan: Plan, logs: Collection[str], guard: Guard | None) -> Plan:
    """`logs` are the locations of the tables to widen."""

    def widened(node: Plan) -> Plan:
        if isinstance(node, Scan) and node.table.location in logs:
            return replace(node, table=_with_rotated(node.table, guard))
        return node

    return bottom_up(plan, widened)


def _with_rotated(table: Table, guard: Guard | None) -> Table:
    kind, location = table.location_kind, table.location
    if kind is LocationKind.FOLDER or is_url(location) or table.partition_columns:
        return table
    pattern = (escaped(location) if kind is LocationKind.FILE else location) + _ROTATED_ENDINGS
    try:
        if guard:
            guard.check_reading(pattern)
    except WarreError:  # the client may read the file, but not those beside it
        return table
    if table.is_declared:  # the catalog knows no table with this location
        name = TableName(NO_DATABASE, str(table.name))
        table = replace(table, id=UNDECLARED_ID + table.id, name=name)
    return replace(table, location=pattern, location_kind=LocationKind.GLOB)
