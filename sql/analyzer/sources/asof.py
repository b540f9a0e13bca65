"""ASOF JOIN: each left row, with the nearest right row before or after it.

The rows of both sides are unioned and sorted together. A window's `last_value` then copies each
right row to the left rows that follow it. So the join costs one sort, and spills as a window does.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from warre.core.errors import SemanticError
from warre.core.types.coercion import common_type
from warre.core.types.data_types import BOOLEAN, STRING
from warre.sql.expr.builder import ExpressionBuilder, conjunction
from warre.sql.expr.nodes import FALSE, TRUE, Call, Column, Expr, Literal, conjuncts
from warre.sql.expr.window_calls import Frame
from warre.sql.plan.nodes import Filter, Join, JoinKind, Plan, Project, SortKey, Union, Window

_FLIPPED = {"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EQUALITIES = ("=", "<=>")


@dataclass(frozen=True)
class _Comparison:
    """A comparison between the two sides of the join, with its operands cast to one type."""

    name: str
    left: Expr
    right: Expr


def nearest_rows(join: Join, builder: ExpressionBuilder) -> Plan:
    """Plan an ASOF JOIN: each left row is paired with its nearest matching right row."""
    if join.kind not in (JoinKind.INNER, JoinKind.LEFT):
        raise SemanticError("an ASOF JOIN is an inner or a left join")
    keys, nearness, right_tests = _terms(join, builder)
    compared = [*keys, nearness]
    right_tests += [builder.call("isnotnull", [c.right]) for c in compared if c.name != "<=>"]
    order_columns = [Column("key", each.left.type) for each in compared]
    is_left, right_columns = Column("is_left", BOOLEAN), [c.fresh() for c in join.right.columns]
    left_columns = [column.fresh() for column in join.left.columns]
    fields = (*order_columns, is_left, *left_columns, *right_columns)

    def branch(rows: Plan, *values: Expr) -> Plan:
        return Project(rows, {field.fresh(): v for field, v in zip(fields, values, strict=True)})

    lefts = branch(
        join.left, *(c.left for c in compared), TRUE, *join.left.columns, *_nulls(join.right)
    )
    rights = branch(
        Filter(join.right, conjunction(right_tests)),
        *(c.right for c in compared),
        FALSE,
        *_nulls(join.left),
        *join.right.columns,
    )
    is_right, found = builder.call("not", [is_left]), Column("found", BOOLEAN)
    # Wrap each value in a struct, so that `last_value` does not skip a right row's NULL.
    boxes = [builder.call("struct", [column]) for column in right_columns]
    carried = {Column("nearest", box.type): box for box in boxes}
    calls = {
        column: replace(
            builder.analytic(
                "last_value",
                [builder.call("case", (is_right, value, Literal(None, value.type))), TRUE],
            ),
            frame=Frame(None, 0),
        )
        for column, value in {**carried, found: TRUE}.items()
    }
    order = (
        SortKey(order_columns[-1], descending=nearness.name.startswith("<")),
        SortKey(is_left, descending=not nearness.name.endswith("=")),
    )
    window = Window(Union((lefts, rights), fields), tuple(order_columns[:-1]), order, calls)
    kept = conjunction([is_left, found]) if join.kind is JoinKind.INNER else is_left
    nearest = [builder.call(".", (box, Literal("col1", STRING))) for box in carried]
    outputs = [column.fresh() for column in join.columns]
    return Project(Filter(window, kept), dict(zip(outputs, [*left_columns, *nearest], strict=True)))


def _nulls(plan: Plan) -> list[Expr]:
    return [Literal(None, column.type) for column in plan.columns]


def _terms(
    join: Join, builder: ExpressionBuilder
) -> tuple[list[_Comparison], _Comparison, list[Expr]]:
    """The equalities, the one inequality, and the tests of the right side alone."""
    of_right = set(join.right.columns)
    terms = conjuncts(join.condition)
    found = [_comparison(term, join, builder) for term in terms if not term.reads <= of_right]
    comparisons = [each for each in found if each]
    inequalities = [each for each in comparisons if each.name not in _EQUALITIES]
    if len(comparisons) < len(found) or len(inequalities) != 1:
        raise SemanticError(
            "ASOF JOIN compares its sides by one inequality and any equalities, "
            "as in ON a.id = b.id AND a.ts >= b.ts; put other tests in WHERE"
        )
    keys = [each for each in comparisons if each.name in _EQUALITIES]
    return keys, inequalities[0], [term for term in terms if term.reads <= of_right]


def _comparison(term: Expr, join: Join, builder: ExpressionBuilder) -> _Comparison | None:
    if term.reads <= set(join.left.columns):
        return _Comparison("=", term, TRUE)
    if not isinstance(term, Call) or term.name not in _FLIPPED:
        return None
    name, (left, right) = term.name, term.arguments
    if left.reads <= set(join.right.columns):
        name, left, right = _FLIPPED[name], right, left
    common = common_type(left.type, right.type)
    if common and left.reads <= set(join.left.columns) and right.reads <= set(join.right.columns):
        return _Comparison(name, builder.cast(left, common), builder.cast(right, common))
    return None
