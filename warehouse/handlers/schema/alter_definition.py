"""The kinds of ALTER TABLE that touch no file: properties, buckets, skew, constraints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from warre.catalog.model import Bucketing, Table, TableKind
from warre.core.errors import SemanticError, unknown_name
from warre.ddl.constraints import with_constraints
from warre.ddl.partition_specs import find_partition
from warre.ddl.refreshing import check_awaiting_refresh
from warre.ddl.table_definition import (
    all_properties,
    following_schema,
    warn_of_idle_properties,
)
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements import alterations
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import AlterTable

_COUNTS = ("numRows", "rawDataSize")


@handler
def alter_definition(
    statement: alterations.AlterDefinition, engine: Engine, catalog: SessionCatalog
) -> Result:
    table = catalog.find_table(statement.table)
    new = following_schema(_changed(table, statement.change, engine), catalog)
    check_awaiting_refresh(new, engine.activity)
    if statement.partition:
        find_partition(table, catalog.partitions(table), statement.partition)
    else:
        catalog.commit(AlterTable(table, new))
    return Result()


def _changed(table: Table, change: alterations.DefinitionChange, engine: Engine) -> Table:
    match change:
        case alterations.SetProperties(properties):
            warn_of_idle_properties(properties, engine.activity)
            return _with_properties(table, {**all_properties(table), **properties})
        case alterations.UnsetProperties(keys, if_exists):
            return _with_properties(table, _without(all_properties(table), keys, if_exists))
        case alterations.SetBucketing(bucketing):
            return replace(table, bucketing=bucketing)
        case alterations.SetBucketCount(count):
            return replace(table, bucketing=replace(_bucketing(table), count=count))
        case alterations.NotSorted():
            unsorted = replace(table.bucketing, sorted_by=()) if table.bucketing else None
            return replace(table, bucketing=unsorted)
        case alterations.SetSkew(skew):
            return replace(table, skew=skew)
        case alterations.NotStoredAsDirectories():
            if table.skew is None:
                raise SemanticError(f"table {table.name} is not skewed")
            return replace(table, skew=replace(table.skew, as_directories=False))
        case alterations.AddConstraint(constraint):
            return with_constraints(table, [constraint], engine)
        case alterations.DropConstraint(name):
            kept = tuple(c for c in table.constraints if c.name != name.text)
            if kept == table.constraints:
                known = (constraint.name for constraint in kept)
                raise unknown_name("constraint", name.text, known).at(name.position)
            return replace(table, constraints=kept)
        case alterations.Touch():
            return table


def _with_properties(table: Table, given: Mapping[str, str]) -> Table:
    properties = dict(given)
    for key in _COUNTS:
        if not properties.get(key, "0").removeprefix("-").isdecimal():
            raise SemanticError(f"{key} must be a whole number, not {properties[key]!r}")
    comment = properties.pop("comment", None)
    is_external = properties.pop("EXTERNAL", "").lower() == "true"
    if is_external and any(constraint.enabled for constraint in table.constraints):
        raise SemanticError("an external table cannot enforce constraints; drop them first")
    kind = TableKind.EXTERNAL if is_external else TableKind.MANAGED
    return replace(table, properties=properties, comment=comment, kind=kind)


def _without(
    properties: Mapping[str, str], keys: tuple[str, ...], if_exists: bool
) -> Mapping[str, str]:
    for key in keys:
        if key not in properties and not if_exists:
            raise unknown_name("property", key, properties)
    return {key: value for key, value in properties.items() if key not in keys}


def _bucketing(table: Table) -> Bucketing:
    if table.bucketing is None:
        raise SemanticError(f"table {table.name} has no buckets; give it CLUSTERED BY")
    return table.bucketing
