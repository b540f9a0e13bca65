"""What happens to a value on its way into a table: its cast, its DEFAULT, its constraints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from warre.catalog.model import Constraint, ConstraintKind, PartitionValues, Table, TableColumn
from warre.core.errors import ConstraintBroken, WarreError, unknown_name
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import BOOLEAN, STRING
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.environment import Environment
from warre.sql.analyzer.queries.query import plan_query
from warre.sql.analyzer.scope import Scope, ScopeColumn
from warre.sql.expr.builder import cast_to, operator
from warre.sql.expr.nodes import Call, Column, Expr, Literal
from warre.sql.parser.syntax import parse_query
from warre.sql.plan.nodes import Plan, Project
from warre.udfs.binding import Scalar


def stored(value: Expr, column: TableColumn, node: exp.Expr, context: Context) -> Expr:
    with context.errors_at(node):
        return context.builder.store(value, column)


def is_default(cell: exp.Expr) -> bool:
    return isinstance(cell, exp.Column) and cell.name == "default" and not cell.this.quoted


def default_of(table: Table, column: TableColumn, environment: Environment) -> Expr:
    for constraint in _enabled(table, ConstraintKind.DEFAULT):
        if constraint.columns == (column.name,):
            builder = environment.in_dialect(constraint.dialect).builder
            return builder.store(_bound(constraint, Scope(), environment), column)
    return Literal(None, column.type)


def name_at(name: str, node: exp.Expr, context: Context) -> exp.Identifier:
    """An identifier for a name that is not written in the statement, positioned at the node."""
    identifier = exp.Identifier(this=name, quoted=True)
    identifier.meta["start"] = context.syntax.position(node).offset
    return identifier


def check_names(
    names: Sequence[exp.Expr], columns: Sequence[TableColumn], what: str, context: Context
) -> None:
    known, seen = {column.name for column in columns}, set()
    for name in names:
        if name.name not in known:
            raise unknown_name(what, name.name, known).at(context.syntax.position(name))
        if name.name in seen:
            raise context.error(name, f"{what} {name.name!r} is named twice")
        seen.add(name.name)


def check_count(
    count: int, columns: Sequence[TableColumn], node: exp.Expr, context: Context
) -> None:
    if count != len(columns):
        names = ", ".join(column.name for column in columns)
        message = f"the INSERT takes {len(columns)} columns ({names}), but is given {count}"
        raise context.error(node, message)


def checks_rows(table: Table) -> bool:
    return bool(_enabled(table, ConstraintKind.NOT_NULL) or _enabled(table, ConstraintKind.CHECK))


def enforced(
    table: Table, static_values: PartitionValues, rows: Plan, environment: Environment
) -> Plan:
    """The rows, with a check that fails the query if one breaks a NOT NULL or a CHECK."""
    if not checks_rows(table):
        return rows
    static = (
        cast_to(Literal(text, STRING), column.type)
        for text, column in zip(static_values, table.partition_columns, strict=False)
    )
    width, qualifier = len(table.columns), (table.name.database, table.name.table)
    values = (*rows.columns[:width], *static, *rows.columns[width:])
    entries = (
        ScopeColumn(qualifier, c.name, v) for c, v in zip(table.all_columns, values, strict=True)
    )
    first, *rest = rows.columns
    checked = guarded(first, dict(_rules(table, Scope(tuple(entries)), environment)))
    items: dict[Column, Expr] = {first.fresh(): checked}
    return Project(rows, items | {column: column for column in rest})


def guarded(value: Expr, rules: dict[str, Expr]) -> Expr:
    """The value, with a check that fails with a rule's message if that rule is false."""

    def kernel(_rows: pl.Series, *outcomes: pl.Series) -> pl.Series:
        for message, outcome in zip(rules, outcomes, strict=True):
            if not outcome.all():
                raise ConstraintBroken(message)
        return outcomes[0].fill_null(True)

    def lower(value: pl.Expr, *outcomes_then_rows: pl.Expr) -> pl.Expr:
        *outcomes, rows = outcomes_then_rows
        return pl.when(over_batches(kernel, [rows, *outcomes], pl.Boolean())).then(value)

    # As a volatile call it runs on each row that exists, and is never folded, moved or copied.
    parameters = (value.type, *(BOOLEAN for _ in rules))
    scalar = Scalar(parameters, value.type, lower, may_fail=True, volatile=True)
    return Call("enforce", (value, *rules.values()), value.type, scalar)


def _rules(table: Table, scope: Scope, environment: Environment) -> Iterator[tuple[str, Expr]]:
    values = {entry.name: entry.value for entry in scope.entries}
    for constraint in _enabled(table, ConstraintKind.NOT_NULL):
        for name in constraint.columns:
            message = f"column {name!r} of {table.name} is NOT NULL, and a row gives it NULL"
            yield message, operator("isnotnull", values[name])
    for constraint in _enabled(table, ConstraintKind.CHECK):
        message = f"a row for {table.name} fails {constraint.name}: CHECK {constraint.expression}"
        yield message, cast_to(_bound(constraint, scope, environment), BOOLEAN)


def _enabled(table: Table, kind: ConstraintKind) -> list[Constraint]:
    return [each for each in table.constraints if each.kind is kind and each.enabled]


def _bound(constraint: Constraint, scope: Scope, environment: Environment) -> Expr:
    """Bind a constraint's expression. Users' functions are hidden, since they vary by session."""
    try:
        syntax = parse_query(
            f"SELECT 1 WHERE ({constraint.expression})", dialect=constraint.dialect
        )
        inside = replace(environment.in_dialect(constraint.dialect), user_functions={})
        context = Context(inside, syntax, plan_query)
        return Binder(context, scope, constraint.kind.value).bind(syntax.tree.args["where"].this)
    except WarreError as error:
        raise type(error)(f"in the constraint {constraint.name}: {error.message}") from None
