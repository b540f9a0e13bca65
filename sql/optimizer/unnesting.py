"""Turns every subquery in an expression into a join.

WHERE [NOT] EXISTS (q)  ->  a semi or anti join with q
WHERE x IN (q)          ->  a semi join with q on x
any other use           ->  a left join that brings the answer in as a column
JOIN LATERAL (q)        ->  a join of the same kind with q
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.errors import DataError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import BOOLEAN, polars_type
from warre.sql.expr.builder import aggregate_call, conjunction, disjunction, operator
from warre.sql.expr.nodes import (
    FALSE,
    TRUE,
    AggregateCall,
    Call,
    Column,
    Expr,
    Literal,
    Subquery,
    SubqueryKind,
    arguments_of,
    columns_in,
    conjuncts,
    is_harmless,
    rewrite,
    substitute,
    walk,
    with_arguments,
)
from warre.sql.expr.picks import any_value
from warre.sql.optimizer.decorrelation import (
    Carried,
    Lifted,
    lift,
    lift_above_aggregate,
    outer_joined,
    over_domain,
    reads_any,
)
from warre.sql.optimizer.extremes import with_deciding_rows
from warre.sql.optimizer.filter_pushdown import filtered
from warre.sql.optimizer.simplification import simplify
from warre.sql.plan.nodes import (
    Aggregate,
    Filter,
    Join,
    JoinKind,
    Lateral,
    Limit,
    Plan,
    Project,
    Scan,
    Shared,
    Sort,
    Unary,
    Values,
)
from warre.sql.plan.traversal import (
    expressions_of,
    keep_only,
    map_expressions,
    widened,
    with_fresh_columns,
)
from warre.udfs.binding import Guarding, Scalar

_UNKNOWN = Literal(None, BOOLEAN)
_REACHED = Column("reached", BOOLEAN)
"""An extra parameter: true on the outer rows for which CASE, AND or OR evaluates the subquery."""
_STOPS_AT = {Guarding.UNTIL_FALSE: FALSE, Guarding.UNTIL_TRUE: TRUE, Guarding.BRANCHES: TRUE}


def unnest_subqueries(plan: Plan) -> Plan:
    sources: dict[Plan, Plan] = {}

    def visit(node: Plan) -> Plan:
        if isinstance(node, Shared):
            if node.source not in sources:
                sources[node.source] = visit(node.source)
            return replace(node, source=sources[node.source])
        if isinstance(node, Scan | Values) or not any(e.has_subquery for e in expressions_of(node)):
            return node.map_inputs(visit)
        # Outermost first, so that a nested subquery is unnested after its parent is decorrelated.
        return keep_only(visit(_unnest(node)), node.columns)

    return visit(plan)


def _unnest(node: Plan) -> Plan:
    match node:
        case Filter(child, predicate):
            return _unnest_filter(child, conjuncts(predicate))
        case Join(JoinKind.INNER, left, right, condition):
            return Filter(Join(JoinKind.INNER, left, right), condition)
        case Join(kind, left, right, condition):
            sides = _OuterQuery(left), _OuterQuery(right)
            condition = rewrite(condition, partial(_unnest_in_a_side, sides))
            return Join(kind, sides[0].plan, sides[1].plan, condition)
        case Lateral(child):
            return _OuterQuery(child).joined_to(node)
    assert isinstance(node, Unary)
    outer = _OuterQuery(node.input)
    return map_expressions(node, outer.unnested).with_inputs(outer.plan)


def _unnest_filter(child: Plan, terms: Sequence[Expr]) -> Plan:
    first = [term for term in terms if not term.has_subquery and is_harmless(simplify(term))]
    outer = _OuterQuery(filtered(child, first))
    for term in terms:
        match term:
            case Subquery(SubqueryKind.EXISTS | SubqueryKind.IN):
                outer.keep(JoinKind.SEMI, term)
            case Call("not", (Subquery(SubqueryKind.EXISTS) as subquery,)):
                outer.keep(JoinKind.ANTI, subquery)
            case Call("not", (Subquery(SubqueryKind.IN) as subquery,)):
                subquery = outer.reusable(subquery)
                outer.keep(JoinKind.ANTI, subquery)
                outer.filter(operator("not", _is_unknown(subquery)))
            case _ if term not in first:
                outer.filter(term)
    return outer.plan


def _unnest_in_a_side(sides: Sequence[_OuterQuery], expr: Expr) -> Expr | None:
    if not isinstance(expr, Subquery):
        return None
    for side in sides:
        if columns_in(expr) <= set(side.plan.columns):
            return side.unnested(expr)
    raise Unsupported("a subquery that reads both sides of an outer or semi join, in its ON")


class _OuterQuery:
    """The outer query's rows, which gain columns as subqueries are joined to them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._answers: dict[Subquery, Expr] = {}

    def unnested(self, expr: Expr, reached: Expr = TRUE) -> Expr:
        """The expression with each subquery replaced by columns, which are joined to `plan`.

        `reached` is true on the rows for which CASE, AND and OR would evaluate the expression. If
        an argument of a subquery may fail, it is computed only on those rows.
        """

        def answer(node: Expr) -> Expr | None:
            if isinstance(node, Subquery):
                return self._answer(self._only_where(reached, node))
            if isinstance(node, Call) and _guards_a_subquery(node):
                return with_arguments(node, self._guarded_operands(node, reached))
            return None

        return rewrite(expr, answer)

    def filter(self, term: Expr) -> None:
        term = self.unnested(term)
        self.plan = filtered(self.plan, [term])

    def keep(self, kind: JoinKind, subquery: Subquery) -> None:
        """Keep the rows for which the subquery has a matching row (SEMI), or has none (ANTI)."""
        subquery = self._prepared(with_deciding_rows(subquery))
        rows = _matching_rows(subquery)
        lifted = lift(rows, set(subquery.parameters)) or self._for_each_value(rows, subquery)
        self._join(kind, lifted if lifted.terms else Lifted(Limit(lifted.plan, 1)), subquery)

    def joined_to(self, lateral: Lateral) -> Plan:
        subquery = self._prepared(lateral.rows)
        named = Project(
            subquery.plan, dict(zip(lateral.fields, subquery.plan.columns, strict=True))
        )
        keeps_all = lateral.kind is JoinKind.LEFT and lateral.condition == TRUE
        if (keeps_all or lateral.kind is JoinKind.INNER) and _has_no_from(named):
            return filtered(self._with_values(named, _arguments(subquery)), [lateral.condition])
        rows = lift(named, set(subquery.parameters)) or self._for_each_value(named, subquery)
        self._join(lateral.kind, Lifted(rows.plan, [*rows.terms, lateral.condition]), subquery)
        return self.plan

    def _with_values(self, row: Plan, arguments: Mapping[Column, Column]) -> Plan:
        """A subquery with no FROM needs no join: its values are computed beside each outer row."""
        if not isinstance(row, Project):
            return self.plan
        items = {column: substitute(value, arguments) for column, value in row.items.items()}
        kept: dict[Column, Expr] = {column: column for column in self.plan.columns}
        return Project(self._with_values(row.input, arguments), kept | items)

    def reusable(self, subquery: Subquery) -> Subquery:
        """The subquery, with its operand and its rows computed once for the two joins of an IN."""
        subquery = self._prepared(with_deciding_rows(subquery))
        plan = subquery.plan
        if reads_any(plan, set(subquery.parameters)):
            return subquery
        return replace(subquery, plan=Shared(plan, {column: column for column in plan.columns}))

    def _only_where(self, reached: Expr, subquery: Subquery) -> Subquery:
        """The subquery, changed so that it cannot fail or call a user's code unless `reached`."""
        arguments = (_or_null(reached, self.unnested(a, reached)) for a in subquery.arguments)
        subquery = replace(subquery, arguments=tuple(arguments))
        if reached == TRUE or not _has_effects_for_each_row(subquery):
            return subquery
        parameters = (*subquery.parameters, _REACHED)
        return replace(subquery, parameters=parameters, arguments=(*subquery.arguments, reached))

    def _guarded_operands(self, call: Call, reached: Expr) -> Iterator[Expr]:
        """Unnest the operands of a CASE, AND, OR or COALESCE, each for the rows that reach it.

        Each condition becomes a column, since both the call and the later operands read it.
        """
        guarding = call.implementation.guarding
        *earlier, last = call.arguments
        pending = iter(earlier)
        for argument in pending:
            value = _or_null(reached, self.unnested(argument, reached))
            self.plan, (test,) = widened(self.plan, [value])
            yield test
            if guarding is Guarding.BRANCHES:
                yield self.unnested(next(pending), conjunction([reached, test]))
            stop = _STOPS_AT.get(guarding)
            stopped = operator("<=>", test, stop) if stop else operator("isnotnull", test)
            reached = conjunction([reached, operator("not", stopped)])
        yield self.unnested(last, reached)

    def _answer(self, subquery: Subquery) -> Expr:
        """Join the subquery to the outer rows, once, and return the expression for its value."""
        if subquery not in self._answers:
            if subquery.kind is SubqueryKind.IN:
                rows = self.reusable(subquery)
                found = self._exists(self._prepared(rows))
                unknown = self.unnested(_is_unknown(rows))
                answer = operator("case", found, TRUE, unknown, _UNKNOWN, FALSE)
            elif subquery.kind is SubqueryKind.EXISTS:
                answer = self._exists(self._prepared(subquery))
            else:
                answer = self._scalar(self._prepared(subquery))
            self._answers[subquery] = answer
        return self._answers[subquery]

    def _exists(self, subquery: Subquery) -> Expr:
        count = aggregate_call("count")
        (found,) = self._join_aggregates(_matching_rows(subquery), [count], subquery)
        return operator(">", found, Literal(0, count.type))

    def _scalar(self, subquery: Subquery) -> Expr:
        """The value of a scalar subquery, checked to have at most one row if it could have more."""
        plan, parameters = subquery.plan, set(subquery.parameters)
        is_correlated = reads_any(plan, parameters)
        match plan:
            case Project(Aggregate(rows, (), calls), items) if is_correlated:
                values = self._join_aggregates(rows, list(calls.values()), subquery)
                known = {**dict(zip(calls, values, strict=True)), **_arguments(subquery)}
                return self.unnested(substitute(items[plan.columns[0]], known))
            case Project(Aggregate(keys=())):
                self.plan = Join(JoinKind.INNER, self.plan, plan)
                return plan.columns[0]
        counted = any_value(plan.columns[0]), aggregate_call("count")
        calls = {Column(call.name, call.type): call for call in counted}
        if is_correlated:
            return _only_value(*self._join_aggregates(plan, counted, subquery))
        answer = Column(plan.columns[0].name, subquery.type)
        one_row = Project(Aggregate(plan, (), calls), {answer: _only_value(*calls)})
        self.plan = Join(JoinKind.INNER, self.plan, one_row)
        return answer

    def _join_aggregates(
        self, rows: Plan, calls: Sequence[AggregateCall], subquery: Subquery
    ) -> list[Expr]:
        """Join each outer row to the aggregates of its subquery rows, and give their values."""
        parameters = set(subquery.parameters)
        named, values = outer_joined(calls)
        lifted = lift(rows, parameters)
        groups = None
        values_read = [argument for call in calls for argument in call.arguments]
        is_volatile = any(value.is_volatile for value in values_read)
        if lifted and not is_volatile and parameters.isdisjoint(columns_in(*values_read)):
            groups = lift_above_aggregate(lifted, parameters, (), named)
        if groups is None:
            groups = self._for_each_value(Aggregate(rows, (), named), subquery)
        self._join(JoinKind.LEFT, groups, subquery)
        return values

    def _for_each_value(self, rows: Plan, subquery: Subquery) -> Lifted:
        """The fallback: run `rows` for all the distinct values of the parameters at once."""
        source, arguments = self.plan, _arguments(subquery)
        self.plan = Shared(source, {column: column for column in source.columns})

        def domain() -> tuple[Plan, Carried]:
            carried = {parameter: parameter.fresh() for parameter in arguments}
            values = Shared(source, {carried[p]: argument for p, argument in arguments.items()})
            wanted = filtered(values, [carried[_REACHED]] if _REACHED in carried else [])
            return Aggregate(wanted, values.columns, {}), carried

        plan, carried = over_domain(rows, set(arguments), domain)
        return Lifted(plan, [operator("<=>", p, column) for p, column in carried.items()])

    def _join(self, kind: JoinKind, rows: Lifted, subquery: Subquery) -> None:
        guards = [_REACHED] if _REACHED in subquery.parameters else []
        condition = substitute(conjunction([*guards, *rows.terms]), _arguments(subquery))
        self.plan = Join(kind, self.plan, rows.plan, condition)

    def _prepared(self, subquery: Subquery) -> Subquery:
        """A copy with fresh columns, whose arguments are now plain columns of the outer plan."""
        values = [self.unnested(argument) for argument in subquery.arguments]
        self.plan, arguments = widened(self.plan, values)
        plan, fresh = with_fresh_columns(subquery.plan)
        return replace(
            subquery, plan=plan, test=substitute(subquery.test, fresh), arguments=arguments
        )


def _has_no_from(plan: Plan) -> bool:
    while isinstance(plan, Project):
        plan = plan.input
    return isinstance(plan, Values) and plan.rows == ((),)


def _guards_a_subquery(call: Call) -> bool:
    """Whether the call short-circuits around a subquery that may fail or has side effects."""
    if not call.has_subquery or call.implementation.guarding is Guarding.NONE:
        return False
    later = (node for argument in call.arguments[1:] for node in walk(argument))
    subqueries = (node for node in later if isinstance(node, Subquery))
    return any(not is_harmless(each) or _has_effects_for_each_row(each) for each in subqueries)


def _has_effects_for_each_row(subquery: Subquery) -> bool:
    return _is_volatile(subquery.plan) and reads_any(subquery.plan, set(subquery.parameters))


def _is_volatile(plan: Plan) -> bool:
    parts = (part for node in plan.walk() for e in expressions_of(node) for part in walk(e))
    return any(p.is_volatile or (isinstance(p, Subquery) and _is_volatile(p.plan)) for p in parts)


def _or_null(reached: Expr, value: Expr) -> Expr:
    if reached == TRUE or is_harmless(value):
        return value
    return operator("case", reached, value, Literal(None, value.type))


def _arguments(subquery: Subquery) -> dict[Column, Column]:
    pairs = zip(subquery.parameters, subquery.arguments, strict=True)
    return {parameter: value for parameter, value in pairs if isinstance(value, Column)}


def _matching_rows(subquery: Subquery) -> Plan:
    """A plan that has a row exactly when the EXISTS or IN is true."""
    plan = subquery.plan
    if subquery.kind is SubqueryKind.IN:
        return Filter(plan, subquery.test)
    while isinstance(plan, Project | Sort) or (
        isinstance(plan, Limit) and plan.count and not plan.offset
    ):
        plan = plan.input  # none of these decides whether there is a row
    return plan


def _is_unknown(subquery: Subquery) -> Expr:
    """For `x IN (q)` or `x > ANY (q)` where no row passes: whether the answer is NULL, not FALSE.

    It is if q has any rows, and either x or one of them is NULL.
    """
    match subquery.test:
        case Call("=" | "<>" | "<" | "<=" | ">" | ">=", (operand, member)):
            is_null = aggregate_call("max", operator("isnull", member))
            total = Aggregate(subquery.plan, (), {Column("has_null", BOOLEAN): is_null})
            plan = Project(total, {column: column for column in total.columns})
            has_null = replace(subquery, kind=SubqueryKind.SCALAR, plan=plan, test=TRUE)
            lacks_value = operator("isnull", substitute(operand, _arguments(subquery)))
            has_rows = operator("isnotnull", has_null)
            return conjunction([has_rows, disjunction([has_null, lacks_value])])
        case Call("and", tests) if all(map(_is_equality, tests)):
            # Of several columns. Only the few rows that have a NULL need to be paired.
            sides = zip(*map(arguments_of, tests), strict=True)
            nulls = (disjunction(operator("isnull", value) for value in side) for side in sides)
            return disjunction(_has_undecided_row(subquery, each) for each in nulls)
    return _has_undecided_row(subquery)


def _is_equality(test: Expr) -> bool:
    return isinstance(test, Call) and test.name == "="


def _has_undecided_row(subquery: Subquery, *tests: Expr) -> Subquery:
    undecided = Filter(subquery.plan, conjunction([*tests, operator("isnull", subquery.test)]))
    return replace(subquery, kind=SubqueryKind.EXISTS, plan=undecided, test=TRUE)


def _only_value(value: Expr, rows: Expr) -> Expr:
    def check(values: pl.Series, counts: pl.Series) -> pl.Series:
        if (counts > 1).any():
            raise DataError(
                "a subquery that is used as a value gave more than one row; "
                "aggregate its rows, or use IN or EXISTS"
            )
        return values

    def lower(*arguments: pl.Expr) -> pl.Expr:
        return over_batches(check, arguments, polars_type(value.type))

    implementation = Scalar((value.type, rows.type), value.type, lower, may_fail=True)
    return Call("only_value", (value, rows), value.type, implementation)
