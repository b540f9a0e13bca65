"""The columns that say where a table's row is stored, and how it is written there."""

from __future__ import annotations

from dataclasses import replace

from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope, ScopeColumn
from warre.sql.analyzer.sources.withheld_columns import readable_columns, with_only
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan
from warre.storage.interface.record_columns import RECORD_COLUMNS
from warre.storage.interface.scans import FILE_NAME, FILE_OFFSET

_VIRTUAL = (FILE_NAME, FILE_OFFSET, *RECORD_COLUMNS)


def with_virtual_columns(relation: Relation, context: Context) -> Relation:
    """Add to a scan the virtual columns whose names occur in the statement's text."""
    scan, scope = relation.plan, relation.scope
    if not isinstance(scan, Scan):
        return relation
    text = context.syntax.text.lower()
    names = {own.name: own for own in _VIRTUAL}
    if context.dialect.trino_grammar:
        names["$path"] = FILE_NAME
    named = (name for name in names if name in text and not scope.candidates(name))
    fields = {Column(name, names[name].type): names[name] for name in named}
    qualifier = scope.entries[0].qualifier
    entries = tuple(ScopeColumn(qualifier, column.name, column, virtual=True) for column in fields)
    if entries:  # they show whole lines, and partitions' values
        entries = with_only(readable_columns(scan.table, context), entries, scan.table, context)
    scan = replace(scan, fields={**scan.fields, **fields})
    return Relation(scan, Scope((*scope.entries, *entries)))
