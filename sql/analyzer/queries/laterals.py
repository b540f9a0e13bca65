"""Table functions: in LATERAL VIEW, as LATERAL TABLE(VALUES ...), and in the select list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.core.errors import SemanticError, unknown_name
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.expr.nodes import Column, Expr, is_constant
from warre.sql.plan.nodes import Filter, Generate, JoinKind, Plan, Project
from warre.sql.plan.traversal import keep_only
from warre.udfs.binding import Tabular
from warre.udfs.python.kinds import UserTable
from warre.udfs.registry import TableFunction, built_ins


@dataclass(frozen=True)
class SelectedFunction:
    """A table function that is the whole select list, and the names after its AS."""

    call: exp.Anonymous
    names: Sequence[exp.Identifier]

    def plan(self, rows: Project, context: Context) -> Relation:
        """`rows` has the arguments. The function must still see which are constants."""
        arguments = [item if is_constant(item) else column for column, item in rows.items.items()]
        node = _generate(rows, self.call.name, arguments, self.names, self.call, context)
        return Relation.of(keep_only(node, node.fields))


def selected_function(select: exp.Select, context: Context) -> SelectedFunction | None:
    for item in select.expressions:
        call = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
        if _is_table_function(call, context):
            _check_alone(call, select, context)
            names = [item.args["alias"]] if isinstance(item, exp.Alias) else item.expressions
            return SelectedFunction(call, () if item is call else names)
        if isinstance(item, exp.Aliases):
            raise context.error(item, "only a table function takes a list of names after AS")
    return None


def with_lateral_views(left: Relation, views: Sequence[exp.Lateral], context: Context) -> Relation:
    for view in views:
        call, outer, alias = context.parts(view, "this", "outer", "alias")
        if not _is_table_function(call, context):
            raise _not_a_table_function(call, context).at(context.syntax.position(call))
        _, nodes = context.parts(call, "this", "expressions")
        arguments = Binder(context, left.scope, "LATERAL VIEW").arguments(nodes)
        names = alias.args.get("columns") or ()
        node = _generate(left.plan, call.name, arguments, names, call, context, outer=bool(outer))
        left = _beside(left, node, alias.this, context)
    return left


def join_lateral_table(left: Relation, join: exp.Join, context: Context) -> Relation:
    """As in Hive, the rows of VALUES become an array of structs, which `inline` takes apart."""
    lateral, kind, on, views = context.parts(join, "this", "kind", "on", "laterals")
    table = lateral.this
    if kind is not JoinKind.INNER or not isinstance(table.this, exp.Values):
        raise context.unsupported(lateral, "LATERAL other than an inner join with TABLE(VALUES)")
    values, alias = context.parts(table, "this", "alias")
    if not alias:
        raise context.error(table, "LATERAL TABLE needs an alias, as in TABLE(VALUES ...) t (a, b)")
    binder, call = Binder(context, left.scope, "VALUES"), context.builder.call
    (rows,) = context.parts(values, "expressions")
    with context.blaming(values):
        structs = call("array", [binder.bind(row) for row in rows])
    names = alias.args.get("columns") or ()
    node = _generate(left.plan, "inline", [structs], names, values, context)
    joined = with_lateral_views(_beside(left, node, alias.this, context), views or (), context)
    if not on:
        return joined
    condition = Binder(context, joined.scope, "ON").condition(on)
    return Relation(Filter(joined.plan, condition), joined.scope)


def _is_table_function(node: exp.Expr, context: Context) -> bool:
    if not isinstance(node, exp.Anonymous):
        return False
    function = context.environment.user_functions.get(node.name) or built_ins().get(node.name)
    return isinstance(function, TableFunction | UserTable)


def _bound(
    name: str, arguments: Sequence[Expr], place: exp.Expr, context: Context
) -> tuple[Tabular | UserTable, tuple[Expr, ...]]:
    function = context.environment.user_functions.get(name)
    with context.blaming(place):
        if isinstance(function, UserTable) and isinstance(place, exp.Anonymous):
            return context.builder.user(function, arguments)
        return context.builder.tabular(name, arguments)


def _not_a_table_function(node: exp.Expr, context: Context) -> SemanticError:
    known = sorted(name for name, each in built_ins().items() if isinstance(each, TableFunction))
    is_defined = node.name in built_ins() or node.name in context.environment.user_functions
    if isinstance(node, exp.Anonymous) and not is_defined:
        return unknown_name("table function", node.name, known)
    choices = f"{', '.join(known)}, or a Python generator"
    return SemanticError(f"LATERAL VIEW needs a table function: {choices}")


def _check_alone(call: exp.Anonymous, select: exp.Select, context: Context) -> None:
    context.parts(call, "this", "expressions")
    others = {
        "other columns": select.expressions[1:],
        "GROUP BY": select.args.get("group"),
        "SORT BY": select.args.get("sort"),
        "DISTRIBUTE BY": select.args.get("distribute"),
        "CLUSTER BY": select.args.get("cluster"),
        "DISTINCT": select.args.get("distinct"),
    }
    for what, is_there in others.items():
        if is_there:
            message = f"{call.name} cannot be selected with {what}; use LATERAL VIEW"
            raise context.error(call, message)


def _generate(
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


def _beside(left: Relation, node: Generate, alias: exp.Identifier, context: Context) -> Relation:
    if any(qualifier[-1] == alias.name for qualifier in left.scope.qualifiers):
        message = f"two tables are called {alias.name!r}; give one of them another alias"
        raise context.error(alias, message)
    return Relation(node, Scope(left.scope.entries + Scope.of(node.fields, (alias.name,)).entries))
