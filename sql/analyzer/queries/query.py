"""Any query: its WITH clause, then a SELECT, a set operation, VALUES or one in parentheses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from sqlglot import exp

from warre.core.types.coercion import common_type
from warre.core.types.data_types import VOID, DataType, is_text
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.ordering import ORDERING_PARTS, Ordering
from warre.sql.analyzer.queries.select import plan_select
from warre.sql.analyzer.queries.tables import aliased
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import Column, Expr
from warre.sql.parser.limits import MAX_NESTING, too_deep
from warre.sql.plan.nodes import Aggregate, Join, JoinKind, Plan, Project, Union, Values
from warre.sql.plan.numbering import numbered
from warre.sql.plan.traversal import keep_only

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
                query, "expressions", "distinct", *_AROUND_ANY_QUERY
            )
            output = _set_operation(query, branches, distinct, context)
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
    """The context in which the statement's WITH queries can be named, by one another too."""
    if not (clause := statement.args.get("with_")):
        return context
    ctes = dict(context.ctes)
    inside, names = replace(context, ctes=ctes), set()
    for node in context.parts(clause, "expressions")[0]:
        name = node.args["alias"].this
        if name.name in names:
            raise context.error(name, f"WITH defines {name.name!r} twice")
        names.add(name.name)
        ctes[name.name] = _Cte(node, inside, context).use
    return inside


class _Cte:
    """Planned when it is first used, as in Hive. In its own text, its name means what it hides."""

    def __init__(self, node: exp.CTE, inside: Context, outside: Context) -> None:
        self._query, self._alias = inside.parts(node, "this", "alias")
        self._inside = inside
        self._outside = outside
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
        return aliased(plan_query(self._query, context), self._alias, context)


def _set_operation(
    operation: exp.Expr, nodes: Sequence[exp.Expr], distinct: bool, context: Context
) -> Relation:
    branches = [plan_query(node, context) for node in nodes]
    names = [entry.name for entry in branches[0].scope.entries]
    types: list[DataType] = [VOID] * len(names)
    for node, branch in zip(nodes, branches, strict=True):
        given = [column.type for column in branch.plan.columns]
        types = _widened(types, given, f"branch of the {operation.key.upper()}", node, context)
    fields = tuple(map(Column, names, types))
    plans = [cast_columns(each.plan, fields, context) for each in branches]
    if isinstance(operation, exp.Union):
        union = Union(tuple(plans), fields)
        return Relation.of(Aggregate(union, fields, {}) if distinct else union)
    kind = JoinKind.SEMI if isinstance(operation, exp.Intersect) else JoinKind.ANTI
    kept = reduce(partial(_matched, kind, distinct), plans)
    return Relation.of(Project(kept, dict(zip(fields, kept.columns, strict=True))))


def _matched(kind: JoinKind, distinct: bool, left: Plan, right: Plan) -> Plan:
    """The left rows that have, or lack, an equal on the right. NULL equals NULL here.

    With ALL, the copies of a row are numbered, and so pair off one by one.
    """
    columns = left.columns
    if distinct:
        left = Aggregate(left, columns, {})
    else:
        (left, _), (right, _) = numbered(left, columns), numbered(right, right.columns)
    equal = conjunction(map(partial(operator, "<=>"), left.columns, right.columns))
    return keep_only(Join(kind, left, right, equal), columns)


def _values(nodes: Sequence[exp.Tuple], context: Context) -> Relation:
    binder = Binder(context, Scope(), "VALUES")
    rows = [[binder.bind(cell) for cell in node.expressions] for node in nodes]
    types: list[DataType] = [VOID] * len(rows[0])
    for node, row in zip(nodes, rows, strict=True):
        types = _widened(types, [cell.type for cell in row], "row", node, context)
    fields = tuple(Column(f"col{number}", each) for number, each in enumerate(types, 1))
    cast = context.builder.cast
    return Relation.of(Values(fields, tuple(tuple(map(cast, row, types)) for row in rows)))


def _widened(
    types: list[DataType], given: list[DataType], what: str, node: exp.Expr, context: Context
) -> list[DataType]:
    """Column types that hold one more row or branch too. Hive mixes text with nothing else."""
    if len(given) != len(types):
        message = f"this {what} has {len(given)} columns, but the first has {len(types)}"
        raise context.error(node, message)
    widened = []
    for number, (known, new) in enumerate(zip(types, given, strict=True), 1):
        common = common_type(known, new)
        if common is None or (is_text(known) != is_text(new) and VOID not in (known, new)):
            message = f"column {number} is {new} in this {what}, but {known} before it; CAST one"
            raise context.error(node, message)
        widened.append(common)
    return widened


def cast_columns(plan: Plan, fields: Sequence[Column], context: Context) -> Plan:
    """The plan, with its columns in the types of `fields`."""
    items: dict[Column, Expr] = {}
    for column, field in zip(plan.columns, fields, strict=True):
        is_right = column.type == field.type
        items[column if is_right else field.fresh()] = context.builder.cast(column, field.type)
    return plan if tuple(items) == plan.columns else Project(plan, items)
