"""Any query: its WITH clause, then a SELECT, a set operation, VALUES or one in parentheses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.types.data_types import STRING, VOID, DataType, StructType
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.ordering import ORDERING_PARTS, Ordering
from warre.sql.analyzer.queries.recursion import plan_recursion, references
from warre.sql.analyzer.queries.select import plan_select
from warre.sql.analyzer.queries.set_operations import (
    plan_set_operation,
    types_of_rows,
    widened_types,
)
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.sources.tables import aliased
from warre.sql.expr.nodes import Expr, Literal
from warre.sql.parser.limits import MAX_NESTING, too_deep
from warre.sql.plan.nodes import Values

_AROUND_ANY_QUERY = ("with_", *ORDERING_PARTS)


def plan_query(query: exp.Expr, context: Context) -> Relation:
    if context.depth > MAX_NESTING:
        raise too_deep(context.syntax.position(query))
    context = with_ctes(query, replace(context, depth=context.depth + 1))
    match query:
        case exp.Select():
            return plan_select(query, context)
        case exp.Union() | exp.Intersect() | exp.Except():
            branches, distinct, *_ = context.parts(
                query, "expressions", "distinct", "by_name", *_AROUND_ANY_QUERY
            )
            output = plan_set_operation(query, branches, distinct, context)
        case exp.Values():
            rows, *_ = context.parts(query, "expressions", *_AROUND_ANY_QUERY)
            output = _values(rows, context)
        case exp.Subquery():
            inner, *_ = context.parts(query, "this", *_AROUND_ANY_QUERY)
            output = plan_query(inner, context)
        case _:
            raise context.unsupported(query)
    return Ordering(query, context).over_output(output)


def with_ctes(statement: exp.Expr, context: Context) -> Context:
    """The context in which the statement's WITH queries can be named, by one another too.

    In Trino, each can name only those before it.
    """
    if not (clause := statement.args.get("with_")):
        return context
    ctes = dict(context.ctes)
    inside, names = replace(context, ctes=ctes), set()
    nodes, may_recur = context.parts(clause, "expressions", "recursive")
    for node in nodes:
        name = node.args["alias"].this
        if name.name in names:
            raise context.error(name, f"WITH defines {name.name!r} twice")
        names.add(name.name)
        sees = replace(context, ctes=dict(ctes)) if context.dialect.trino_grammar else inside
        ctes[name.name] = _Cte(node, sees, context, bool(may_recur)).use
    return inside


class _Cte:
    """A WITH query, which is planned when it is first used, as in Hive.

    Inside it, its own name means the outer table or CTE of that name, unless it `may_recur`.
    """

    def __init__(self, node: exp.CTE, inside: Context, outside: Context, may_recur: bool) -> None:
        self._query, self._alias, self._limit = inside.parts(node, "this", "alias", "limit")
        self._inside = inside
        self._outside = outside
        self._may_recur = may_recur
        self._is_planning = False
        self._relation: Relation | None = None

    def use(self, user: Context) -> Relation:
        if self._relation is None:
            self._relation = self._plan(user.depth)
        return self._relation.shared()

    def _plan(self, depth: int) -> Relation:
        name = self._alias.name
        if self._is_planning:
            raise self._inside.error(self._alias.this, f"{name!r} is defined in terms of itself")
        self._is_planning = True
        siblings = {other: use for other, use in self._inside.ctes.items() if other != name}
        ctes = {**self._outside.ctes, **siblings}
        context = replace(self._inside, ctes=ctes, depth=depth, outer=None)
        if self._may_recur and references(self._query, name):
            inside = with_ctes(self._query, context)
            return plan_recursion(self._query, self._alias, self._limit, inside)
        try:
            return aliased(plan_query(self._query, context), self._alias, context)
        except SemanticError as error:
            is_union = isinstance(self._query, exp.Union)
            places = [context.syntax.position(each) for each in references(self._query, name)]
            if is_union and error.position in places:
                message = f"{name!r} can read its own rows only after WITH RECURSIVE"
                raise SemanticError(message, error.position) from None
            raise


def _values(nodes: Sequence[exp.Tuple], context: Context) -> Relation:
    binder = Binder(context, Scope(), "VALUES")
    rows = [_cells(node, binder) for node in nodes]
    types: list[DataType] = [VOID] * len(rows[0])
    for node, given in zip(nodes, types_of_rows(rows, context), strict=True):
        types = widened_types(types, given, "row", node, context)
    prefix, first = ("_col", 0) if context.dialect.trino_grammar else ("col", 1)
    fields = tuple(
        context.builder.column(f"{prefix}{first + at}", each, (row[at] for row in rows))
        for at, each in enumerate(types)
    )
    cast = context.builder.cast
    return Relation.of(Values(fields, tuple(tuple(map(cast, row, types)) for row in rows)))


def _cells(row: exp.Tuple, binder: Binder) -> list[Expr]:
    """In Trino, a row that is one value of a row type has a cell for each field."""
    cells = [binder.bind(cell) for cell in row.expressions]
    if not (row.meta.get("may_be_row") and isinstance(whole := cells[0].type, StructType)):
        return cells
    names = (Literal(field.name, STRING) for field in whole.fields)
    return [binder.context.builder.call(".", (cells[0], name)) for name in names]
