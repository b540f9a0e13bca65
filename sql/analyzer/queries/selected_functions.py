"""Table functions in the select list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.core.types.data_types import ArrayType
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope, ScopeColumn
from warre.sql.analyzer.sources.laterals import function_arguments, generate, is_table_function
from warre.sql.expr.nodes import Expr, columns_in, is_constant
from warre.sql.plan.nodes import Generate, Project
from warre.sql.plan.traversal import keep_only

_SELECTED = "selected function"


@dataclass(frozen=True)
class SelectedFunction:
    """A table function that is the whole select list, and the names after its AS."""

    call: exp.Anonymous
    names: Sequence[exp.Identifier]

    def plan(self, rows: Project, context: Context) -> Relation:
        """Plan the function over `rows`, whose columns are its arguments. Constants stay inline."""
        arguments = [item if is_constant(item) else column for column, item in rows.items.items()]
        node = generate(rows, self.call.name, arguments, self.names, self.call, context)
        return Relation.of(keep_only(node, node.fields))


def selected_function(select: exp.Select, context: Context) -> SelectedFunction | None:
    for item in select.expressions:
        if function := _as_function(item, context):
            if _is_beside_columns(select, context):
                return None
            _check_alone(function.call, select, context)
            return function
    return None


def with_selected_rows(
    source: Relation, select: exp.Select, context: Context
) -> tuple[Relation, list[exp.Expr], exp.Expr | None]:
    """Turn a table function that is selected with other items into a lateral view.

    Returns the new source, the select list with the view's columns in place of the function, and
    the function's call if there is one.
    """
    if not context.dialect.standard_results or selected_function(select, context):
        return source, select.expressions, None
    source, items, call = _with_unnested(source, select.expressions, context)
    nodes: list[exp.Expr] = []
    for item in items:
        if not (function := _as_function(item, context)):
            nodes.append(item)
            continue
        call = function.call
        arguments = function_arguments(call, source.scope, "a table function", context)
        node = generate(source.plan, call.name, arguments, function.names, call, context)
        source, references = _with_hidden_columns(source, node)
        nodes += references
    return source, nodes, call


def check_grouped(call: exp.Expr, scope: Scope, keys: Iterable[Expr], context: Context) -> None:
    """A selected function runs before GROUP BY, as in PostgreSQL, so its columns must be keys."""
    made = {e.value for e in scope.entries if "".join(e.qualifier).startswith(_SELECTED)}
    if not made <= columns_in(*keys):
        raise context.error(
            call,
            f"{call.name} cannot be selected with an aggregate unless its alias is in GROUP BY; "
            "use LATERAL VIEW",
        )


def _with_unnested(
    source: Relation, items: list[exp.Expr], context: Context
) -> tuple[Relation, list[exp.Expr], exp.Expr | None]:
    """Plan the UNNEST calls in a select list.

    As in DuckDB, a call may be inside an expression, and several calls are zipped together.
    """
    calls = [call for item in items for call in _unnest_calls(item, context)]
    if not calls:
        return source, items, None
    arrays = [function_arguments(call, source.scope, "UNNEST", context)[0] for call in calls]
    if not all(isinstance(array.type, ArrayType) for array in arrays):
        return source, items, None
    node = generate(source.plan, "unnest", arrays, (), calls[0], context)
    source, references = _with_hidden_columns(source, node)
    columns = iter(references)

    def changed(item: exp.Expr) -> exp.Expr:
        if not any(_unnest_calls(item, context)):
            return item
        holder = exp.Alias(this=item.copy(), alias=exp.Identifier(this="unnest"))
        holder.parent = item.parent
        for call in list(_unnest_calls(holder, context)):
            call.replace(next(columns))
        return holder if item in calls else holder.this

    return source, list(map(changed, items)), calls[0]


def _unnest_calls(item: exp.Expr, context: Context) -> Iterator[exp.Expr]:
    def is_call(node: exp.Expr) -> bool:
        is_named = isinstance(node, exp.Anonymous) and node.name == "unnest"
        return is_named and len(node.expressions) == 1 and not node.expressions[0].is_star

    if "unnest" in context.environment.user_functions:
        return iter(())
    ends = exp.Query | exp.Aliases
    return filter(is_call, item.dfs(prune=lambda node: isinstance(node, ends) or is_call(node)))


def _with_hidden_columns(source: Relation, node: Generate) -> tuple[Relation, list[exp.Expr]]:
    """The function's columns, which only the given references can reach."""
    table = f"{_SELECTED} {len(source.scope.entries)}"
    made = (ScopeColumn((table,), c.name, c, hidden=True) for c in node.fields)
    references: list[exp.Expr] = [
        exp.Dot(this=exp.column(table), expression=exp.Identifier(this=column.name))
        for column in node.fields
    ]
    return Relation(node, Scope((*source.scope.entries, *made))), references


def _is_beside_columns(select: exp.Select, context: Context) -> bool:
    has_more = len(select.expressions) > 1 or bool(select.args.get("distinct"))
    return has_more and context.dialect.standard_results


def _as_function(item: exp.Expr, context: Context) -> SelectedFunction | None:
    call = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
    if isinstance(call, exp.Anonymous) and is_table_function(call, context):
        names = [item.args["alias"]] if isinstance(item, exp.Alias) else item.expressions
        return SelectedFunction(call, () if item is call else names)
    if isinstance(item, exp.Aliases):
        raise context.error(item, "only a table function takes a list of names after AS")
    return None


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
