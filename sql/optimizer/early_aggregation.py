"""Aggregates a join's large side before the join, where that leaves far fewer rows to join.

Aggregate(Join(sales, items), sum(price) BY kind)
  ->  Aggregate(Join(Aggregate(sales, states of sum BY item), items), merge of those BY kind)

This is right because a group's rows all have the same join keys, so the join repeats or drops the
group's one row exactly as it would each of them.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

import polars as pl

from warre.core.types.data_types import (
    BIGINT,
    DOUBLE,
    FLOATS,
    DataType,
    is_complex,
    is_text,
    polars_type,
)
from warre.sql.expr.builder import operator
from warre.sql.expr.nodes import (
    AggregateCall,
    Call,
    Column,
    Expr,
    columns_in,
    is_harmless,
    substitute,
)
from warre.sql.optimizer.partial_states import UNITS, one_state
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.nodes import Aggregate, GroupingSets, Hinted, Join, JoinKind, Plan, Project
from warre.sql.plan.traversal import bottom_up, map_parts
from warre.udfs.binding import Fold

Calls = Mapping[Column, AggregateCall]

_FEWEST_ROWS = 200_000
_LEAST_REDUCTION = 8
_LEAST_REDUCTION_FOR_WIDE_KEYS = 2  # a row costs far more to group by many texts
_TEXTS_OF_A_WIDE_KEY = 3
_MOST_DROPPED_LATER = 4
_FEW_GROUPS = 4_000
_MOST_ROWS_OF_A_SMALL_SIDE = 200_000
_MOST_GROUPS_IN_CACHE = 50_000
_STATE_TYPES: dict[object, DataType] = {pl.Int64: BIGINT, pl.Float64: DOUBLE, pl.Int128: UNITS}


def aggregate_early(plan: Plan) -> Plan:
    estimator = Estimator()

    def visit(node: Plan) -> Plan:
        if not isinstance(node, Aggregate | GroupingSets) or not _reads_a_join(node):
            return node
        if estimator.rows(node.input) * _MOST_DROPPED_LATER < _FEWEST_ROWS:
            return node
        if not all(map(_can_be_split, node.calls.values())):
            return node
        most_groups = _MOST_GROUPS_IN_CACHE if _is_cheap_late(node, estimator) else inf
        keys = node.keys if isinstance(node, Aggregate) else node.keys.values()
        is_wide = sum(is_text(key.type) for key in keys) >= _TEXTS_OF_A_WIDE_KEY
        reduction = _LEAST_REDUCTION_FOR_WIDE_KEYS if is_wide else _LEAST_REDUCTION
        for defers_case in False, True:
            splitter = _CallSplitter(defers_case)
            late = {column: splitter.late(call) for column, call in node.calls.items()}
            needed = columns_in(*keys, *_arguments(late)) - set(splitter.early)
            placer = _Placer(estimator, estimator.rows(node.input), most_groups, reduction)
            if rows := placer.placed(node.input, needed, splitter.early):
                return replace(node, input=rows, calls=late)
        return node

    return map_parts(plan, lambda part: bottom_up(part, visit))


def _reads_a_join(node: Aggregate | GroupingSets) -> bool:
    below = node.input
    while isinstance(below, Project):
        below = below.input
    return isinstance(below, Join)


def _is_cheap_late(node: Aggregate | GroupingSets, estimator: Estimator) -> bool:
    """Whether it has one join to a small side, and then few groups with keys of a fixed width.

    A row then costs less to join and count than to find among very many early groups.
    """
    join, *others = (each for each in node.walk() if isinstance(each, Join))
    return (
        not others
        and isinstance(node, Aggregate)
        and not any(is_text(key.type) or is_complex(key.type) for key in node.keys)
        and estimator.rows(node) <= _FEW_GROUPS
        and min(map(estimator.rows, join.inputs)) <= _MOST_ROWS_OF_A_SMALL_SIDE
    )


def _can_be_split(call: AggregateCall) -> bool:
    """Whether the call can be split into an early aggregate and a late one that merges it.

    A sum with a third state, which detects overflow, cannot: no SQL type holds that state.
    """
    fold = call.implementation.fold
    if call.distinct or fold is None or not all(map(is_harmless, call.arguments)):
        return False
    return fold is not Fold.SUM or len(_states(call)) <= 2


def _states(call: AggregateCall) -> list[pl.Expr]:
    return list(call.implementation.partial(*map(pl.nth, range(len(call.arguments)))))


def _arguments(calls: Calls) -> list[Expr]:
    return [argument for call in calls.values() for argument in call.arguments]


@dataclass(frozen=True)
class _CallSplitter:
    """Splits calls in two, and collects in `early` the halves that run below the join.

    With `defers_case`, `sum(CASE WHEN c THEN x ELSE y END)` sums x and y early, and tests c after
    the join. So c may read the other side.
    """

    defers_case: bool
    early: dict[Column, AggregateCall] = field(default_factory=dict)

    def late(self, call: AggregateCall) -> AggregateCall:
        """The half of the call that runs above the join, and merges the early results."""
        whole = call.implementation
        if whole.fold is not Fold.SUM:
            return replace(call, arguments=(self._column(call),))

        def merge(*states: pl.Expr) -> list[pl.Expr]:
            return list(whole.merge(*(state.to_physical() for state in states)))

        states = self._state_values(call)
        types = tuple(state.type for state in states)
        return replace(
            call, arguments=states, implementation=replace(whole, parameters=types, partial=merge)
        )

    def _state_values(self, call: AggregateCall) -> tuple[Expr, ...]:
        """An expression for each partial state of the call, over columns of `early`."""
        match call.arguments:
            case (Call("case" | "if", (test, *branches)),) if (
                self.defers_case and len(branches) == 2
            ):
                taken, other = (self._state_values(replace(call, arguments=(b,))) for b in branches)
                return tuple(map(partial(operator, "case", test), taken, other))
        schema = {str(at): polars_type(argument.type) for at, argument in enumerate(call.arguments)}
        named = {str(at): state for at, state in enumerate(_states(call))}
        dtypes = pl.LazyFrame(schema=schema).select(**named).collect_schema().dtypes()
        return tuple(
            self._column(one_state(call, at, _STATE_TYPES[dtype.base_type()]))
            for at, dtype in enumerate(dtypes)
        )

    def _column(self, call: AggregateCall) -> Column:
        column = next((own for own, known in self.early.items() if known == call), None)
        self.early[column := column or Column(call.name, call.type)] = call
        return column


@dataclass(frozen=True)
class _Placer:
    """Chooses where in a tree of joins the early aggregate goes."""

    estimator: Estimator
    rows_at_top: float
    most_groups: float
    least_reduction: float

    def placed(self, plan: Plan, needed: Set[Column], calls: Calls) -> Plan | None:
        """The plan with the calls computed below the deepest join where that is worthwhile.

        `needed` are the other columns that the nodes above read. None if no join qualifies.
        """
        match plan:
            case Project(child, items) if all(map(is_harmless, items.values())):
                kept = {column: item for column, item in items.items() if column in needed}
                below = {
                    column: replace(c, arguments=tuple(substitute(a, items) for a in c.arguments))
                    for column, c in calls.items()
                }
                rows = self.placed(child, columns_in(*kept.values()), below)
                return rows and Project(rows, kept | {column: column for column in calls})
            case Join(JoinKind.INNER, condition=condition) if is_harmless(condition):
                large = max(plan.inputs, key=self.estimator.rows)
                wanted = needed | columns_in(condition)
                keys = tuple(column for column in large.columns if column in wanted)
                if columns_in(*_arguments(calls)) <= set(large.columns):
                    rows = self.placed(large, set(keys), calls) or self._grouped_if_smaller(
                        large, keys, calls
                    )
                    return rows and plan.map_inputs(lambda side: rows if side is large else side)
        return None

    def _grouped_if_smaller(
        self, plan: Plan, keys: tuple[Column, ...], calls: Calls
    ) -> Plan | None:
        """The plan grouped by the keys, if that is estimated to remove most of its rows."""
        rows, grouped = self.estimator.rows(plan), Aggregate(plan, keys, calls)
        if not keys or any(key.type in FLOATS or is_complex(key.type) for key in keys):
            return None
        if not _FEWEST_ROWS <= rows <= self.rows_at_top * _MOST_DROPPED_LATER:
            return None
        if any(isinstance(node, Hinted) for node in plan.walk()):
            return None
        most_groups = min(rows / self.least_reduction, self.most_groups)
        return grouped if self.estimator.rows(grouped) <= most_groups else None
