"""Table functions in FROM and in LATERAL VIEW."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from warre.core.errors import WarreError, unknown_name
from warre.core.types.data_types import BIGINT, ArrayType, Field, StructType
from warre.core.types.trino_types import has_field_names
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.sources.series import SERIES, plan_series
from warre.sql.expr.nodes import Column, Expr
from warre.sql.plan.nodes import Generate, Plan
from warre.udfs.binding import Tabular
from warre.udfs.python.kinds import UserTable
from warre.udfs.registry import TableFunction


def with_lateral_views(left: Relation, views: Sequence[exp.Lateral], context: Context) -> Relation:
    for view in views:
        call, outer, alias = context.parts(view, "this", "outer", "alias")
        if not is_table_function(call, context):
            raise _not_a_table_function(call, "LATERAL VIEW", context)
        arguments = function_arguments(call, left.scope, "LATERAL VIEW", context)
        names = alias.args.get("columns") or ()
        node = generate(left.plan, call.name, arguments, names, call, context, outer=bool(outer))
        left = _beside(left, node, alias.this, context)
    return left


def with_function_rows(
    left: Relation, node: exp.TableFromRows, context: Context, *, outer: bool = False
) -> Relation:
    """Each left row beside the rows of a table function in FROM."""
    call, alias, ordinality = context.parts(node, "this", "alias", "ordinality")
    is_own = call.name in context.environment.user_functions
    is_series = call.name in SERIES and not is_own
    if not (is_series or is_table_function(call, context)):
        raise _not_a_table_function(call, "FROM", context)
    arguments = function_arguments(call, left.scope, "FROM", context)
    names = (alias and alias.args.get("columns")) or ()
    if is_series:
        with context.errors_at(call):
            plan, fields = plan_series(left.plan, call.name, arguments, context.builder)
        fields = fields if ordinality else fields[:1]
    else:
        count = len(names) - ordinality
        name = call.name if is_own else _by_names(call.name, arguments, count)
        plan = generate(left.plan, name, arguments, (), call, context, outer=outer)
        plan = _with_ordinality(plan, call, context) if ordinality else plan
        fields = plan.fields
    made = Relation(plan, Scope.of(fields))
    labels = [each.name for each in names]
    if alias and not names and fields[0].name in ("unnest", "generate_series"):
        labels = [alias.name]  # as in `UNNEST(tags) AS tag`
    with context.errors_at(node):
        labels += [field.name for field in fields[len(labels) :]]
        made = made.named((alias.name,) if alias else (), labels)
        entries = made.scope.entries
        if is_series and call.name == "range" and not names:  # DuckDB's name for Spark's `id`
            entries += (replace(entries[0], name="range", virtual=True),)
        scope = left.scope.beside(Scope(entries), may_share_names=context.dialect.trino_grammar)
        return Relation(plan, scope)


def with_lateral_values(left: Relation, table: exp.Subquery, context: Context) -> Relation:
    """Plan LATERAL TABLE(VALUES ...) as `inline` of an array of structs, as Hive does."""
    values, alias = context.parts(table, "this", "alias")
    if not alias:
        raise context.error(table, "LATERAL TABLE needs an alias, as in TABLE(VALUES ...) t (a, b)")
    binder, call = Binder(context, left.scope, "VALUES"), context.builder.call
    (rows,) = context.parts(values, "expressions")
    with context.errors_at(values):
        structs = call("array", [binder.bind(row) for row in rows])
    names = alias.args.get("columns") or ()
    node = generate(left.plan, "inline", [structs], names, values, context)
    return _beside(left, node, alias.this, context)


def function_arguments(call: exp.Expr, scope: Scope, clause: str, context: Context) -> list[Expr]:
    _, nodes = context.parts(call, "this", "expressions")
    return Binder(context, scope, clause).arguments(nodes)


def _by_names(function: str, arguments: Sequence[Expr], name_count: int) -> str:
    """The function to use. UNNEST of structs is `inline` with several column names.

    With one name it gives a column of structs, also in Trino's dialect, as it does in Athena.
    """
    match [argument.type for argument in arguments]:
        case [ArrayType(StructType())] if function == "unnest" and name_count > 1:
            return "inline"
        case [ArrayType(StructType() as row)] if function == "unnest" and name_count == 1:
            return "explode" if row.fields[1:] or has_field_names(row) else function
    return function


def _with_ordinality(node: Generate, call: exp.Expr, context: Context) -> Generate:
    plain = node.function
    if not isinstance(plain, Tabular) or plain.one_row:
        raise context.unsupported(call, f"WITH ORDINALITY after {call.name}")

    def lower(*arguments: pl.Expr) -> list[pl.Expr]:
        lists = plain.lower(*arguments)
        return [*lists, pl.int_ranges(1, lists[0].list.len() + 1, dtype=pl.Int64)]

    function = replace(plain, fields=(*plain.fields, Field("ordinality", BIGINT)), lower=lower)
    return replace(node, function=function, fields=(*node.fields, Column("ordinality", BIGINT)))


def is_table_function(node: exp.Expr, context: Context) -> bool:
    if not isinstance(node, exp.Anonymous):
        return False
    name = node.name
    function = context.environment.user_functions.get(name) or context.builder.functions.get(name)
    return isinstance(function, TableFunction | UserTable)


def _bound(
    name: str, arguments: Sequence[Expr], place: exp.Expr, context: Context
) -> tuple[Tabular | UserTable, tuple[Expr, ...]]:
    function = context.environment.user_functions.get(name)
    with context.errors_at(place):
        if isinstance(function, UserTable) and isinstance(place, exp.Anonymous):
            return context.builder.user(function, arguments)
        return context.builder.tabular(name, arguments)


def _not_a_table_function(node: exp.Expr, clause: str, context: Context) -> WarreError:
    built_ins = context.builder.functions
    known = [name for name, each in built_ins.items() if isinstance(each, TableFunction)]
    known = sorted([*known, *SERIES] if clause == "FROM" else known)
    is_defined = node.name in built_ins or node.name in context.environment.user_functions
    if isinstance(node, exp.Anonymous) and not is_defined:
        return unknown_name("table function", node.name, known).at(context.syntax.position(node))
    choices = f"{', '.join(known)}, or a Python generator"
    return context.error(node, f"{clause} needs a table function: {choices}")


def generate(
    plan: Plan,
    name: str,
    arguments: Sequence[Expr],
    aliases: Sequence[exp.Identifier],
    place: exp.Expr,
    context: Context,
    *,
    outer: bool = False,
) -> Generate:
    function, arguments = _bound(name, arguments, place, context)
    own = [field.name for field in function.fields]
    names = [alias.name for alias in aliases] or own
    if len(names) != len(own):
        message = f"{len(names)} names are given for the columns ({', '.join(own)})"
        raise context.error(aliases[0], message)
    if len(set(names)) < len(names):
        raise context.error(place, f"two columns are called {max(names, key=names.count)!r}")
    fields = tuple(map(Column, names, (field.type for field in function.fields)))
    return Generate(plan, plan.columns, name, function, arguments, fields, outer)


def _beside(
    left: Relation, node: Generate, alias: exp.Identifier | None, context: Context
) -> Relation:
    if not alias:
        return Relation(node, left.scope.beside(Scope.of(node.fields)))
    if any(qualifier[-1] == alias.name for qualifier in left.scope.qualifiers):
        message = f"two tables are called {alias.name!r}; give one of them another alias"
        raise context.error(alias, message)
    return Relation(node, left.scope.beside(Scope.of(node.fields, (alias.name,))))
