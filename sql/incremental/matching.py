"""Finds the parts of a query that a materialized view's rows or states can answer.

Aggregate(Filter(logs, status = 404), count(*) BY day), and a view of count(*) BY day, status
  ->  the view's states with status = 404, merged BY day
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from warre.sql.expr.builder import conjunction
from warre.sql.expr.nodes import (
    AggregateCall,
    Column,
    Expr,
    Literal,
    conjuncts,
    rewrite,
    substitute,
)
from warre.sql.incremental.rollups import Rollup
from warre.sql.plan.nodes import Aggregate, Filter, Join, JoinKind, Plan, Project, Scan, Sort
from warre.sql.plan.traversal import with_fresh_columns

Value = TypeVar("Value")


class _NoMatch(Exception):
    pass


@dataclass(frozen=True)
class _Shape:
    """Filters, projections and inner joins, as expressions over their tables' columns."""

    tables: frozenset[str]
    terms: Sequence[Expr]
    values: Mapping[Column, Expr]

    def of(self, expr: Expr) -> Expr:
        if expr.is_volatile:
            raise _NoMatch
        return substitute(expr, self.values)

    def of_call(self, call: AggregateCall) -> AggregateCall:
        arguments = tuple(map(self.of, call.arguments))
        counts_rows = (call.name, call.distinct) == ("count", False) and all(
            isinstance(each, Literal) and each.value is not None for each in arguments
        )
        return replace(call, arguments=() if counts_rows else arguments)


@dataclass
class ViewMatcher:
    """`plan` is the view's query. `rows` reads the view, and `states` those of its one aggregate.

    `exact` has the positions of the columns that read back from the view as they were computed.
    """

    plan: Plan
    rows: Plan
    exact: Sequence[int]
    states: tuple[Rollup, Plan] | None = None
    _table_columns: dict[Hashable, Column] = field(default_factory=dict)

    def rewritten(self, query: Plan) -> Plan:
        if isinstance(query, Project | Aggregate):
            ways: Sequence[Callable[[Project | Aggregate], Plan]] = (
                self._from_rows,
                self._from_groups,
                self._from_states,
            )
            for way in ways:
                try:
                    return way(query)
                except _NoMatch:
                    continue
        return query.map_inputs(self.rewritten)

    def _from_rows(self, query: Project | Aggregate) -> Plan:
        """The view only filters, projects and joins."""
        view, wanted = self._shape(self.plan), self._shape(query.input)
        rows = with_fresh_columns(self.rows)[0]
        known = {view.values[self.plan.columns[at]]: rows.columns[at] for at in self.exact}
        rows = _narrowed(rows, view, wanted, known)
        if isinstance(query, Project):
            return Project(rows, {c: _over(wanted.of(e), known) for c, e in query.items.items()})
        read = {c for call in query.calls.values() for a in call.arguments for c in a.reads}
        needed = [c for c in query.input.columns if c in read or c in query.keys]
        items = {column: _over(wanted.of(column), known) for column in needed}
        return replace(query, input=Project(rows, items or {c: c for c in rows.columns}))

    def _from_groups(self, query: Project | Aggregate) -> Plan:
        """The view has the very groups that are asked for."""
        top, outputs = self.plan, list[Expr](self.plan.columns)
        while isinstance(top, Project | Sort):
            if isinstance(top, Project):
                outputs = [substitute(output, top.items) for output in outputs]
            top = top.input
        if not (isinstance(top, Aggregate) and isinstance(query, Aggregate)):
            raise _NoMatch
        view, wanted = self._shape(top.input), self._shape(query.input)
        if {*map(view.of, top.keys)} != {*map(wanted.of, query.keys)}:
            raise _NoMatch
        rows = with_fresh_columns(self.rows)[0]
        stored = {outputs[at]: rows.columns[at] for at in self.exact}
        known = {view.of(key): stored[key] for key in top.keys if key in stored}
        calls = {view.of_call(call): stored[c] for c, call in top.calls.items() if c in stored}
        if not query.keys and {*wanted.terms} != {*view.terms}:  # its one row must stay
            raise _NoMatch
        items = {key: _over(wanted.of(key), known) for key in query.keys}
        items |= {c: _found(calls, wanted.of_call(call)) for c, call in query.calls.items()}
        return Project(_narrowed(rows, view, wanted, known), items)

    def _from_states(self, query: Project | Aggregate) -> Plan:
        """The query rolls the view's groups up further."""
        if not (self.states and isinstance(query, Aggregate)):
            raise _NoMatch
        rollup, rows = self.states[0], with_fresh_columns(self.states[1])[0]
        view, wanted = self._shape(rollup.rows), self._shape(query.input)
        if query.keys and not rollup.keys:  # it has a state even for no rows
            raise _NoMatch
        known = dict(zip(map(view.of, rollup.keys), rows.columns, strict=False))
        states = rows.columns[len(rollup.keys) :]
        own = map(view.of_call, rollup.node.calls.values())
        merges = dict(zip(own, rollup.merging_calls(states, finishes=True), strict=True))
        calls = {c: _found(merges, wanted.of_call(call)) for c, call in query.calls.items()}
        items = {key: _over(wanted.of(key), known) for key in query.keys}
        rows = _narrowed(rows, view, wanted, known)
        return Aggregate(Project(rows, items | {c: c for c in states}), query.keys, calls)

    def _shape(self, plan: Plan) -> _Shape:
        match plan:
            case Scan(table, fields, predicate, None):
                values = {
                    own: self._table_columns.setdefault((table.id, each.id), own.fresh())
                    for own, each in fields.items()
                }
                return _with_terms(_Shape(frozenset([table.id]), (), values), predicate)
            case Filter(child, predicate):
                return _with_terms(self._shape(child), predicate)
            case Project(child, items):
                below = self._shape(child)
                return replace(below, values={c: below.of(item) for c, item in items.items()})
            case Join(JoinKind.INNER, left, right, condition):
                one, other = self._shape(left), self._shape(right)
                if not one.tables & other.tables:
                    terms, both = [*one.terms, *other.terms], {**one.values, **other.values}
                    return _with_terms(_Shape(one.tables | other.tables, terms, both), condition)
        raise _NoMatch


def _with_terms(shape: _Shape, predicate: Expr) -> _Shape:
    return replace(shape, terms=[*shape.terms, *map(shape.of, conjuncts(predicate))])


def _narrowed(rows: Plan, view: _Shape, wanted: _Shape, known: Mapping[Expr, Column]) -> Plan:
    """The view's rows that pass the query's further conditions."""
    if view.tables != wanted.tables or not {*view.terms} <= {*wanted.terms}:
        raise _NoMatch
    further = [_over(term, known) for term in wanted.terms if term not in view.terms]
    return Filter(rows, conjunction(further)) if further else rows


def _over(expr: Expr, known: Mapping[Expr, Column]) -> Expr:
    """The expression over the view's columns."""
    found = rewrite(expr, known.get)
    if not found.reads <= {*known.values()}:
        raise _NoMatch
    return found


def _found(known: Mapping[AggregateCall, Value], call: AggregateCall) -> Value:
    if call not in known or call.implementation.user or call.implementation.is_order_sensitive:
        raise _NoMatch
    return known[call]
