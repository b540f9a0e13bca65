"""ANALYZE TABLE and ALTER TABLE UPDATE STATISTICS."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from warre.catalog.model import Table, TableColumn, TableKind
from warre.catalog.statistics import Figures, Statistics, column_key
from warre.core.errors import SemanticError, unknown_name
from warre.core.types import data_types
from warre.ddl.constraints import find_columns
from warre.ddl.partition_specs import chosen_partitions, find_partition
from warre.ddl.statistics import column_measures, current_statistics, measure
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements.alterations import AnalyzeTable, UpdateStatistics
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import SaveStatistics

_NUMBER = re.compile(r"-?[0-9]{1,19}")
_FRACTION = re.compile(r"[0-9]+(\.[0-9]+)?")


@handler
def analyze_table(statement: AnalyzeTable, engine: Engine, catalog: SessionCatalog) -> Result:
    """The files are listed before the scan, so a write in between makes the figures stale."""
    catalog.refuse_attached(statement.table)
    table, choice = catalog.find_relation(statement.table), statement.partitions
    if table.kind is TableKind.VIEW:
        raise SemanticError(f"{table.name} is a view, which has no files to analyze")
    columns = () if statement.columns is None else _measurable(table, statement.columns)
    partitions = chosen_partitions(table, catalog.partitions(table), choice)
    statistics = current_statistics(table, partitions, catalog)
    if statement.scan:
        measured = measure(table, choice.spec, columns, engine)
        for values, known in statistics.items():
            statistics[values] = _updated(known, *measured.get(values, ({"numRows": "0"}, {})))
    catalog.commit(SaveStatistics(table, statistics))
    return Result()


@handler
def update_statistics(statement: UpdateStatistics, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    partitions = catalog.partitions(table)
    partition = find_partition(table, partitions, statement.partition)
    known = current_statistics(table, [partition], catalog)[partition.values]
    if statement.column is None:
        updated = _updated(known, _checked(statement.figures, ("numRows", "rawDataSize")), {})
    else:
        (column,) = _measurable(table, [statement.column.text])
        key, figures = column_key(column), _checked(statement.figures, column_measures(column))
        updated = _updated(known, {}, {key: {**known.columns.get(key, {}), **figures}})
    catalog.commit(SaveStatistics(table, {partition.values: updated}))
    return Result()


def _updated(known: Statistics, figures: Figures, columns: Mapping[str, Figures]) -> Statistics:
    return replace(
        known, figures={**known.figures, **figures}, columns={**known.columns, **columns}
    )


def _measurable(table: Table, names: Sequence[str]) -> list[TableColumn]:
    """The columns named, or else all that can have statistics."""
    if not names:
        return [column for column in table.columns if not data_types.is_complex(column.type)]
    columns = find_columns(table.all_columns, list(dict.fromkeys(names)))
    for column in columns:
        if data_types.is_complex(column.type) or column in table.partition_columns:
            raise SemanticError(
                f"{column.name!r} has no statistics: only data columns of primitive types do"
            )
    return columns


def _checked(figures: Figures, allowed: Collection[str]) -> Figures:
    spellings = {name.lower(): name for name in allowed}
    for name, value in figures.items():
        if name.lower() not in spellings:
            raise unknown_name("statistic", name, allowed)
        pattern = _FRACTION if name.lower() == "avgcollen" else _NUMBER
        if not name.lower().endswith("value") and not pattern.fullmatch(value):
            raise SemanticError(f"{name} must be a number, not {value!r}")
    return {spellings[name.lower()]: value for name, value in figures.items()}
