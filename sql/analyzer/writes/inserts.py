"""INSERT: which table and partition, and the query's columns in the table's order and types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.catalog.model import Format, PartitionValues, Table, TableColumn
from warre.catalog.privileges import Privilege
from warre.core.types.data_types import INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH, STRING, VOID
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.likely_mistakes import check_column_order
from warre.sql.analyzer.queries.query import plan_query, with_ctes
from warre.sql.analyzer.queries.select import plan_select
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.sources.tables import find_table, plan_from
from warre.sql.analyzer.writes.store_assignment import (
    check_count,
    check_names,
    default_of,
    is_default,
    name_at,
    stored,
)
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Plan, Project, Values
from warre.storage.interface.partition_names import stored_partition_value


@dataclass(frozen=True)
class InsertTarget:
    """One table that an INSERT writes. `plan` gives its data and dynamic partition columns.

    With `is_directory`, the table is not in the catalog, and only describes a folder's files.
    """

    table: Table
    static_values: PartitionValues
    overwrite: bool
    if_not_exists: bool
    plan: Plan
    is_directory: bool = False


@dataclass(frozen=True)
class DirectoryTarget:
    """An INSERT OVERWRITE DIRECTORY. `path` is as written, and not yet resolved."""

    path: str
    format: Format
    plan: Plan


def plan_inserts(
    statement: exp.MultitableInserts, context: Context
) -> tuple[InsertTarget | DirectoryTarget, ...]:
    from_, inserts, _ = context.parts(statement, "source", "expressions", "with_")
    context = with_ctes(statement, context)
    source = plan_from(from_, context) if from_ else None
    tables: list[InsertTarget] = []
    directories: list[DirectoryTarget] = []
    for insert in inserts:
        use = source.shared() if source and inserts[1:] else source
        if insert.args.get("directory"):
            directories.append(_directory(insert, use, context))
            continue
        target = _target(insert, use, context)
        if any(_collide(target, earlier) for earlier in tables):
            message = f"{target.table.name} is written twice, and once with OVERWRITE"
            raise context.error(insert, message)
        tables.append(target)
    return (*tables, *directories)


def _directory(insert: exp.Insert, source: Relation | None, context: Context) -> DirectoryTarget:
    """Plan a write to a directory. Types that no file format has are cast to STRING."""
    directory, query, _ = context.parts(insert, "directory", "expression", "overwrite")
    path, format = context.parts(directory, "this", "format")
    rows = _selected(query, source, context).plan
    as_text = (VOID, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME)
    values = (context.builder.cast(c, STRING) if c.type in as_text else c for c in rows.columns)
    items = {Column(f"_col{place}", value.type): value for place, value in enumerate(values)}
    return DirectoryTarget(path, format, Project(rows, items))


def _selected(query: exp.Select, source: Relation | None, context: Context) -> Relation:
    return plan_select(query, context, source) if source else plan_query(query, context)


def _collide(one: InsertTarget, other: InsertTarget) -> bool:
    return (
        (one.overwrite or other.overwrite)
        and one.table.id == other.table.id
        and one.static_values == other.static_values
    )


def _target(insert: exp.Insert, source: Relation | None, context: Context) -> InsertTarget:
    name, partition, names, by_name, overwrite, if_not_exists, query = context.parts(
        insert, "this", "partition", "columns", "by_name", "overwrite", "exists", "expression"
    )
    table, selected = find_table(name, context), None
    is_values = isinstance(query, exp.Values) and len(query.args) == 1
    if by_name:
        if is_values:
            raise context.error(query, "VALUES has no names; list the columns instead of BY NAME")
        selected = _selected(query, source, context)
        names = [name_at(entry.name, query, context) for entry in selected.scope.entries]
    _check_privileges(
        name, table, [*names, *(partition or ())] if names else (), overwrite, context
    )
    if partition and table.partitioning:
        names_in_clause = [(t.this if isinstance(t, exp.EQ) else t).name for t in partition]
        with context.errors_at(partition[0]):
            table = table.partitioned_by(names_in_clause)
    static_values = _static_values(table, partition, context) if partition else ()
    dynamic = table.partition_columns[len(static_values) :]
    if if_not_exists and (dynamic or not static_values):
        raise context.error(name, "IF NOT EXISTS needs a value for every partition column")
    written = table.columns + dynamic
    given = _listed_columns(names, written, table, context) if names else written

    if is_values:
        rows = _rows(query, table, given, context)
    else:
        rows = (selected or _selected(query, source, context)).plan
    check_count(len(rows.columns), given, query, context)
    if not names:
        check_column_order(rows, given, table, query, context)
    values = {
        c.name: stored(v, c, query, context) for c, v in zip(given, rows.columns, strict=True)
    }
    items = {
        Column(c.name, c.type): values.get(c.name) or default_of(table, c, context.environment)
        for c in written
    }
    return InsertTarget(table, static_values, overwrite, bool(if_not_exists), Project(rows, items))


def _check_privileges(
    name: exp.Table, table: Table, columns: Sequence[exp.Expr], overwrite: bool, context: Context
) -> None:
    permissions = context.environment.permissions
    names = [(node.this if isinstance(node, exp.EQ) else node).name for node in columns]
    with context.errors_at(name):
        permissions.check_write(table, Privilege.INSERT, names)
        if overwrite:
            permissions.check_write(table, Privilege.DELETE)


def _static_values(table: Table, terms: Sequence[exp.Expr], context: Context) -> PartitionValues:
    """The static partition values, named in any order. No dynamic column may be above one."""
    by_name = _partition_terms(table, terms, context)
    values: list[str | None] = []
    dynamic: list[str] = []
    for column in table.partition_columns:
        if (term := by_name.get(column.name)) is None:
            raise context.error(terms[0], f"PARTITION must also name the column {column.name!r}")
        if not isinstance(term, exp.EQ):
            dynamic.append(column.name)
        elif dynamic:
            message = f"{column.name!r} cannot have a value, since {dynamic[0]!r} above it has none"
            raise context.error(term.this, message)
        else:
            with context.errors_at(term.this):
                text = term.args["expression"]
                values.append(stored_partition_value(text, column, context.dialect))
    if dynamic != [name for name in by_name if name in dynamic]:
        message = f"dynamic partition columns must be in the table's order: {', '.join(dynamic)}"
        raise context.error(by_name[dynamic[0]], message)
    return tuple(values)


def _partition_terms(
    table: Table, terms: Sequence[exp.Expr], context: Context
) -> dict[str, exp.Expr]:
    if not table.partition_columns:
        raise context.error(terms[0], f"{table.name} has no partitions; leave out PARTITION")
    names = [term.this if isinstance(term, exp.EQ) else term for term in terms]
    check_names(names, table.partition_columns, "partition column", context)
    return {name.name: term for name, term in zip(names, terms, strict=True)}


def _listed_columns(
    names: Sequence[exp.Identifier], written: Sequence[TableColumn], table: Table, context: Context
) -> tuple[TableColumn, ...]:
    by_name = {column.name: column for column in written}
    check_names(names, table.all_columns, "column", context)
    for name in names:
        if name.name not in by_name:
            raise context.error(name, f"{name.name!r} already has its value in PARTITION")
    return tuple(by_name[name.name] for name in names)


def _rows(
    values: exp.Values, table: Table, columns: Sequence[TableColumn], context: Context
) -> Plan:
    """Plan VALUES. Cells of mixed types are each cast to the column's type, not to a common one."""
    binder = Binder(context, Scope(), "VALUES")
    for row in values.expressions:
        check_count(len(row.expressions), columns, row, context)
    fields, cells_by_column = [], []
    for at, column in enumerate(columns):
        nodes = [row.expressions[at] for row in values.expressions]
        default = default_of(table, column, context.environment)
        cells = [default if is_default(n) else binder.bind(n) for n in nodes]
        if len({cell.type for cell in cells}) > 1:
            cells = [stored(c, column, n, context) for c, n in zip(cells, nodes, strict=True)]
        fields.append(Column(column.name, cells[0].type))
        cells_by_column.append(cells)
    return Values(tuple(fields), tuple(zip(*cells_by_column, strict=True)))
