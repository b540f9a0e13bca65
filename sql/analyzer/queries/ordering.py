"""ORDER, SORT, DISTRIBUTE and CLUSTER BY, and LIMIT: the clauses that end any query."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.core.settings import BOTH_BY_POSITION, ORDER_BY_POSITION
from warre.core.types.data_types import BIGINT
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation
from warre.sql.analyzer.select_list import Item, is_position, item_at, listed
from warre.sql.expr.builder import operator
from warre.sql.expr.nodes import Column, Expr, Literal
from warre.sql.plan.nodes import Distribute, Filter, Limit, Plan, Sort, SortKey
from warre.sql.plan.numbering import numbered
from warre.sql.plan.traversal import keep_only, widened

ORDERING_PARTS = ("order", "cluster", "distribute", "sort", "limit")

_ALL_ROWS = 10**18
_EXCLUSIVE = (
    ("order", "cluster"),
    ("order", "sort"),
    ("cluster", "distribute"),
    ("cluster", "sort"),
)


@dataclass(frozen=True)
class _Key:
    node: exp.Expr
    descending: bool = False
    nulls_last: bool = False


class Ordering:
    """A query's ORDERING_PARTS. `bind` binds their keys, and `apply` then adds the plan nodes."""

    def __init__(self, query: exp.Expr, context: Context) -> None:
        clauses = {key: query.args.get(key) for key in ORDERING_PARTS}
        for one, other in _EXCLUSIVE:
            if clauses[one] and (clause := clauses[other]):
                message = f"{one.upper()} BY and {other.upper()} BY cannot be used together"
                raise context.error(clause, message)
        self._context = context
        self._is_total = bool(clauses["order"])
        self._is_clustered = bool(clauses["cluster"])
        self._spread = self._keys(clauses["distribute"] or clauses["cluster"])
        self._order = self._keys(clauses["order"] or clauses["sort"] or clauses["cluster"])
        self._limit = clauses["limit"]

    @property
    def nodes(self) -> list[exp.Expr]:
        return [key.node for key in self._spread + self._order]

    def bind(self, items: Sequence[Item], binder: Binder) -> list[Expr]:
        """One expression for each of `nodes`.

        A number in DISTRIBUTE BY is a constant and not a position: it is Hive's idiom for one task.
        """
        if not self.nodes:
            return []
        if self._order and isinstance(self._order[0].node, exp.All):
            self._order = [self._order[0]] * len(items)
            return [*(binder.bind(key.node) for key in self._spread), *(i.value for i in items)]
        settings = self._context.settings
        takes_positions = (self._is_total or settings.dialect.standard_results) and (
            settings[ORDER_BY_POSITION] or settings[BOTH_BY_POSITION]
        )
        order = [
            item_at(key.node, items, self._context).value
            if takes_positions and is_position(key.node)
            else binder.bind(key.node)
            for key in self._order
        ]
        spread = order if self._is_clustered else [binder.bind(key.node) for key in self._spread]
        binder.check_keys(self.nodes)
        return spread + order

    def apply(self, plan: Plan, keys: Sequence[Expr], distinct_on: Sequence[Expr] = ()) -> Plan:
        """Order and limit a plan from whose columns the keys can be computed.

        Of the rows that are equal in `distinct_on`, only the first in that order is kept.
        """
        plan, columns = widened(plan, keys)
        spread = tuple(dict.fromkeys(columns[: len(self._spread)]))
        order: dict[Column, SortKey] = {}
        for column, key in zip(columns[len(self._spread) :], self._order, strict=True):
            order.setdefault(column, SortKey(column, key.descending, key.nulls_last))
        if distinct_on:
            plan, equal = widened(plan, distinct_on)
            plan = _first_rows(1, *numbered(plan, equal, tuple(order.values())))
        count, offset, with_ties = self._row_counts()
        if with_ties and count:
            ranked = numbered(plan, (), tuple(order.values()), "rank")
            plan, count = _first_rows(offset + count, *ranked), None
        if self._is_total:
            plan = Sort(plan, tuple(order.values()))
        elif columns:
            plan = Distribute(plan, spread, tuple(order.values()))
        if count is not None or offset:
            plan = Limit(plan, _ALL_ROWS if count is None else count, offset)
        return plan

    def _row_counts(self) -> tuple[int | None, int, bool]:
        if not self._limit:
            return None, 0, False
        count, offset, ties = self._context.parts(self._limit, "expression", "offset", "with_ties")
        if ties and not self._is_total:
            raise self._context.error(self._limit, "WITH TIES needs ORDER BY")
        return count, offset, ties

    def over_output(self, output: Relation) -> Relation:
        """Apply the clauses where only the output can be named, as after UNION or a script."""
        items = [Item(entry.name, entry.value) for entry in output.scope.entries]
        keys = self.bind(items, Binder(self._context, output.scope, "ORDER BY"))
        return Relation(keep_only(self.apply(output.plan, keys), output.plan.columns), output.scope)

    def _keys(self, clause: exp.Expr | None) -> list[_Key]:
        keys = []
        for node in listed(*self._context.parts(clause, "expressions")) if clause else ():
            if isinstance(node, exp.Ordered):
                value, descending, first = self._context.parts(node, "this", "desc", "nulls_first")
                keys.append(_Key(value, bool(descending), not first))
            else:
                keys.append(_Key(node))
        return keys


def _first_rows(count: int, plan: Plan, number: Column) -> Plan:
    return Filter(plan, operator("<=", number, Literal(count, BIGINT)))
