"""The statistics that still hold for a table's files, and the query that computes new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from warre.catalog.model import Partition, PartitionValues, Table, TableColumn
from warre.catalog.names import with_catalog
from warre.catalog.statistics import Figures, Statistics, column_key
from warre.core.types import data_types
from warre.ddl.partition_specs import spec_values
from warre.query.engine import Engine
from warre.query.planning import analyze_query, job_for
from warre.sql.analyzer.analyze import Selection
from warre.sql.parser.syntax import parse_query
from warre.sql.quoting import quoted_name, quoted_text
from warre.sql.statements.names import PartitionSpec
from warre.state.catalog import SessionCatalog
from warre.storage.interface.partition_names import canonical_partition_value
from warre.storage.read.analyzed import files_digest
from warre.storage.tables.files import PartitionFiles

_NULLS = {"numNulls": "count(*) - count({0})"}
_DISTINCT = {"numDVs": "count(DISTINCT {0})"}
_RANGE = {"lowValue": "min({0})", "highValue": "max({0})"}
_LENGTHS = {"avgColLen": "avg(length({0}))", "maxColLen": "max(length({0}))"}
_TRUTHS = {"numTrues": "count(if({0}, 1, NULL))", "numFalses": "count(if(NOT {0}, 1, NULL))"}


def column_measures(column: TableColumn) -> dict[str, str]:
    """The figures that a column of its type has, each with the aggregate that gives it."""
    if column.type is data_types.BOOLEAN:
        return _NULLS | _TRUTHS
    if column.type is data_types.BINARY:
        return _NULLS | _LENGTHS
    return _NULLS | _DISTINCT | (_LENGTHS if data_types.is_text(column.type) else _RANGE)


def current_statistics(
    table: Table, partitions: Sequence[Partition], catalog: SessionCatalog
) -> dict[PartitionValues, Statistics]:
    """Each partition's file count and size, plus its stored figures if its files are unchanged."""
    with catalog.store.reading([table]) as view:
        listed = view.files(table, lambda _: partitions, catalog.warn).partitions
    stored = catalog.metastore.statistics(table)
    return {p.partition.values: _still_true(p, stored.get(p.partition.values)) for p in listed}


def _still_true(listed: PartitionFiles, stored: Statistics | None) -> Statistics:
    digest, files = files_digest(listed), listed.files
    known = stored if stored and stored.files == digest else Statistics(digest)
    sizes = {"numFiles": str(len(files)), "totalSize": str(sum(f.size for f in files))}
    return replace(known, figures={**known.figures, **sizes})


def measure(
    table: Table, spec: PartitionSpec, columns: Sequence[TableColumn], engine: Engine
) -> dict[PartitionValues, tuple[Figures, dict[str, Figures]]]:
    """The figures of each partition that has rows, and of these columns in it, from one scan."""
    selection = analyze_query(parse_query(_query(table, spec, columns)), engine)
    assert isinstance(selection, Selection)
    with job_for(selection.plan, engine, may_skip=False) as (job, plan):
        rows = [row for frame in job.run(plan) for row in frame.iter_rows()]
    measured = {}
    for cells in map(iter, rows):
        key = tuple(canonical_partition_value(next(cells), c.type) for c in table.partition_columns)
        figures: Figures = {"numRows": next(cells)}
        by_column: dict[str, Figures] = {
            column_key(column): {
                name: cell for name in column_measures(column) if (cell := next(cells)) is not None
            }
            for column in columns
        }
        measured[key] = figures, by_column
    return measured


def _query(table: Table, spec: PartitionSpec, columns: Sequence[TableColumn]) -> str:
    keys = [quoted_name(column.name) for column in table.partition_columns]
    aggregates = [
        aggregate.format(quoted_name(column.name))
        for column in columns
        for aggregate in column_measures(column).values()
    ]
    cells = ", ".join(f"CAST({cell} AS STRING)" for cell in (*keys, "count(*)", *aggregates))
    tests = [
        f"{keys[place]} IS NULL"
        if value is None
        else f"{keys[place]} = CAST({quoted_text(value)} AS {table.partition_columns[place].type})"
        for place, value in spec_values(table, spec).items()
    ]
    where = f" WHERE {' AND '.join(tests)}" if tests else ""
    group_by = f" GROUP BY {', '.join(keys)}" if keys else ""
    name = f"{quoted_name(with_catalog(table.name.database))}.{quoted_name(table.name.table)}"
    return f"SELECT {cells} FROM {name}{where}{group_by}"
