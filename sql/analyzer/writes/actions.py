"""The clauses of UPDATE and MERGE: which rows each is for, and what it puts in each column."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from sqlglot import exp

from warre.catalog.model import Table
from warre.catalog.privileges import Privilege
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Scope
from warre.sql.analyzer.writes.store_assignment import check_count, check_names, name_at


class Side(Enum):
    BOTH = "WHEN MATCHED"
    SOURCE_ONLY = "WHEN NOT MATCHED"
    TARGET_ONLY = "WHEN NOT MATCHED BY SOURCE"


def side_of(when: exp.When) -> Side:
    if when.args["matched"]:
        return Side.BOTH
    return Side.TARGET_ONLY if when.args["source"] else Side.SOURCE_ONLY


def check_clauses(whens: Sequence[exp.When], context: Context) -> None:
    for before, when in pairwise(whens):
        if side_of(when) is Side.BOTH and side_of(before) is not Side.BOTH:
            raise context.error(when, "WHEN MATCHED must come before WHEN NOT MATCHED")
    for side in Side:
        for when in [when for when in whens if side_of(when) is side][:-1]:
            if not when.args["condition"]:
                name = side.value
                message = f"the first of two {name} clauses needs a condition: {name} AND"
                raise context.error(when, message)


def check_privileges(statement: exp.Expr, table: Table, context: Context) -> None:
    permissions, whens = context.environment.permissions, statement.args.get("whens")
    for action in [when.args["then"] for when in whens] if whens else [statement]:
        if isinstance(action, exp.Update):
            names = [assignment.this for assignment in action.expressions]
        else:
            names = action.args.get("columns") or []
        permissions.check_write(table, Privilege(action.key.upper()), (n.name for n in names))


def cells_of(
    action: exp.Expr, table: Table, target: Scope, visible: Scope, context: Context
) -> dict[str, exp.Expr]:
    """The expression for each column that an UPDATE or an INSERT fills, by the column's name."""
    if action.args.get("star"):
        return _from_source(action, table, visible, context)
    if isinstance(action, exp.Update):
        return _assignments(action, table, target, context)
    return _inserted_cells(action, table, target, context)


def _from_source(
    action: exp.Expr, table: Table, source: Scope, context: Context
) -> dict[str, exp.Expr]:
    names = [column.name for column in table.all_columns]
    if missing := [name for name in names if not source.find(name)]:
        message = f"* needs each column of {table.name}, and the source has no {missing[0]!r}"
        raise context.error(action, message)
    return {name: exp.Column(this=name_at(name, action, context)) for name in names}


def _assignments(
    update: exp.Expr, table: Table, target: Scope, context: Context
) -> dict[str, exp.Expr]:
    names = [assignment.this for assignment in update.expressions]
    _check_targets(names, table, target, context)
    placing = dict.fromkeys(table.bucketing.columns if table.bucketing else (), "bucket")
    placing |= {column.name: "partition" for column in table.partition_columns}
    for name in names:
        if what := placing.get(name.name):
            message = f"the {what} column {name.name!r} cannot be updated; DELETE, then INSERT"
            raise context.error(name, message)
    return {assignment.this.name: assignment.expression for assignment in update.expressions}


def _inserted_cells(
    insert: exp.Expr, table: Table, target: Scope, context: Context
) -> dict[str, exp.Expr]:
    names, values = context.parts(insert, "columns", "expression")
    _check_targets(names or (), table, target, context)
    by_name = {column.name: column for column in table.all_columns}
    columns = [by_name[name.name] for name in names] if names else table.all_columns
    row, *others = values.expressions
    if others:
        raise context.error(others[0], "the INSERT of a MERGE takes one row of VALUES")
    check_count(len(row.expressions), columns, row, context)
    return {column.name: cell for column, cell in zip(columns, row.expressions, strict=True)}


def _check_targets(
    names: Sequence[exp.Column], table: Table, target: Scope, context: Context
) -> None:
    own = min(target.qualifiers)[-1]
    for name in names:
        if name.table not in ("", own):
            message = (
                f"only whole columns of {own!r} can be set, and {name.table!r} is not that table"
            )
            raise context.error(name, message)
    check_names(names, table.all_columns, "column", context)
