"""Cardinality estimates. A wrong estimate costs time, and never changes an answer."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

from warre.core.types.data_types import (
    BINARY,
    DATE,
    INTEGERS,
    DataType,
    DecimalType,
    is_complex,
    is_text,
)
from warre.sql.expr.nodes import Call, Column, Expr, Literal, columns_in, conjuncts
from warre.sql.plan.join_keys import JoinKey, split_at_every_key, split_condition
from warre.sql.plan.nodes import (
    Aggregate,
    EarlierRows,
    Filter,
    Generate,
    GroupingSets,
    Join,
    JoinKind,
    Limit,
    Plan,
    Project,
    Recursion,
    Reread,
    Sample,
    SampleUnit,
    Scan,
    Shared,
    Union,
    Values,
)
from warre.sql.plan.traversal import snapshot_of
from warre.storage.interface.source import ValueCounts
from warre.udfs.binding import Tabular

_RECURSION_ROUNDS = 10
_FEW_PAIRS = 5_000_000
_PAIRS_FOR_A_ROW = 4
_EQUALITY_SELECTIVITY = 0.1
_DEFAULT_SELECTIVITY = 0.3


@dataclass(frozen=True)
class Estimate:
    """A row count and, where known, the scan and column that each column is copied from."""

    rows: float
    origins: Mapping[Column, tuple[Scan, Column]] = field(default_factory=dict)


class Estimator:
    def __init__(self) -> None:
        self._estimates: dict[Plan, Estimate] = {}
        self._known_leaves: dict[Plan, frozenset[Plan]] = {}
        self._table_rows: dict[Scan, float] = {}
        self._domains: dict[Column, float] = {}
        self._known_counts: dict[Column, ValueCounts | None] = {}
        self._spans: dict[Column, tuple[float, float] | None] = {}

    def rows(self, plan: Plan) -> float:
        return self._of(plan).rows

    def size(self, plan: Plan) -> float:
        """The estimated bytes of the plan's rows in memory."""
        return self.rows(plan) * _row_width(plan)

    def table_size(self, scan: Scan) -> float:
        """The estimated bytes of the scan's rows in memory, before its predicate."""
        return self.table_rows(scan) * _row_width(scan)

    def domain(self, plan: Plan, expr: Expr) -> float:
        """The estimated number of distinct values of the expression, before any filter."""
        estimate = self._of(plan)
        return math.prod(self._domain(estimate, column) for column in columns_in(expr))

    def span(self, plan: Plan, column: Column) -> float:
        """The column's greatest value minus its least, or infinity if they are not known."""
        ends = self._span(self._of(plan), column)
        return ends[1] - ends[0] if ends else math.inf

    def table_rows(self, scan: Scan) -> float:
        """The rows that the scan reads, before its predicate."""
        self._of(scan)
        return self._table_rows[scan]

    def keys_of(self, join: Join) -> tuple[list[JoinKey], list[Expr]]:
        """As `split_condition`, but with the keys that may fail where the others are too weak."""
        keys, others = split_condition(join)
        needs_more = any(term.may_fail for term in others) and self.has_weak_keys(join)
        return split_at_every_key(join) if needs_more else (keys, others)

    def has_weak_keys(self, join: Join) -> bool:
        domains = [(key.left.type, self._key_domain(join, key)) for key in split_condition(join)[0]]
        return are_weak_keys(self.rows(join.left), self.rows(join.right), domains)

    def narrow(self, scan: Scan, share: float) -> None:
        """Record that a runtime filter will keep only this share of the scan's rows."""
        estimate = self._of(scan)
        self._estimates = {p: e for p, e in self._estimates.items() if scan not in self._leaves(p)}
        self._estimates[scan] = replace(estimate, rows=max(1.0, estimate.rows * share))

    def _leaves(self, plan: Plan) -> frozenset[Plan]:
        if plan not in self._known_leaves:
            below = frozenset().union(*map(self._leaves, plan.inputs))
            self._known_leaves[plan] = below or frozenset([plan])
        return self._known_leaves[plan]

    def _of(self, plan: Plan) -> Estimate:
        if plan not in self._estimates:
            estimate = self._estimate(plan)
            self._estimates[plan] = Estimate(max(1.0, estimate.rows), estimate.origins)
        return self._estimates[plan]

    def _estimate(self, plan: Plan) -> Estimate:
        match plan:
            case Scan(snapshot=snapshot, predicate=predicate):
                self._table_rows[plan] = snapshot.estimate_rows() if snapshot else 0
                origins = {column: (plan, column) for column in plan.fields}
                return self._filtered(Estimate(self._table_rows[plan], origins), predicate)
            case Reread():
                return Estimate(snapshot_of(plan).estimate_rows())
            case Values(rows=rows):
                return Estimate(len(rows))
            case EarlierRows(expected_rows=count):
                return Estimate(count)
            case Recursion(anchor, step):
                return Estimate(self.rows(anchor) + self.rows(step) * _RECURSION_ROUNDS)
            case Shared(source, fields):
                return self._renamed(self._of(source), fields)
            case Project(child, items):
                return self._renamed(self._of(child), items)
            case Filter(child, predicate):
                return self._filtered(self._of(child), predicate)
            case Aggregate(child, keys):
                return replace(self._of(child), rows=self._groups(child, keys))
            case GroupingSets(child, sources, sets=sets):
                total = sum(self._groups(child, [sources[k] for k in s]) for s in sets.values())
                return replace(self._renamed(self._of(child), sources), rows=total)
            case Join():
                return self._joined(plan)
            case Union(branches):
                largest = max(branches, key=self.rows)  # its statistics stand for all the branches
                renamed = dict(zip(plan.columns, largest.columns, strict=True))
                total = sum(map(self.rows, branches))
                return replace(self._renamed(self._of(largest), renamed), rows=total)
            case Limit(child, count):
                return replace(self._of(child), rows=min(count, self.rows(child)))
            case Generate(child, function=function) if not function.one_row:
                each = getattr(function, "expected_rows", Tabular.expected_rows)
                return replace(self._of(child), rows=self.rows(child) * each)
            case Sample(child) if (taken := rows_in_sample(plan)) is not None:
                return replace(self._of(child), rows=min(taken, self.rows(child)))
        return self._of(plan.inputs[0])

    def _groups(self, plan: Plan, keys: Iterable[Column]) -> float:
        """The number of groups. Keys from one scan have no more combinations than it has rows."""
        estimate = self._of(plan)
        combinations: dict[Plan, float] = defaultdict(lambda: 1.0)
        for key in keys:
            source = estimate.origins[key][0] if key in estimate.origins else plan
            combined = combinations[source] * self._values_left(estimate, key)
            combinations[source] = min(combined, self.rows(source))
        return min(estimate.rows, math.prod(combinations.values()))

    def _values_left(self, estimate: Estimate, column: Column) -> float:
        """The column's domain, less the values that its scan's tests of it alone rule out."""
        domain = self._domain(estimate, column)
        if column not in estimate.origins:
            return domain
        scan, origin = estimate.origins[column]
        tests = [term for term in conjuncts(scan.predicate) if term.reads == origin.reads]
        return max(1.0, domain * self._selectivity_of_all(self._of(scan), tests))

    def _renamed(self, estimate: Estimate, items: Mapping[Column, Expr]) -> Estimate:
        origins = {
            column: estimate.origins[expr]
            for column, expr in items.items()
            if isinstance(expr, Column) and expr in estimate.origins
        }
        return Estimate(estimate.rows, origins)

    def _joined(self, join: Join) -> Estimate:
        left, right = self._of(join.left), self._of(join.right)
        keys, others = self.keys_of(join)
        pairs = matching_pairs(left.rows, right.rows, (self._key_domain(join, key) for key in keys))
        pairs *= _DEFAULT_SELECTIVITY ** bool(others)
        rows = {
            JoinKind.INNER: pairs,
            JoinKind.LEFT: max(pairs, left.rows),
            JoinKind.RIGHT: max(pairs, right.rows),
            JoinKind.FULL: max(pairs, left.rows + right.rows),
            JoinKind.SEMI: min(pairs, left.rows),
            JoinKind.ANTI: max(left.rows - pairs, left.rows * _DEFAULT_SELECTIVITY),
        }[join.kind]
        return Estimate(rows, {**left.origins, **right.origins})

    def _key_domain(self, join: Join, key: JoinKey) -> float:
        return min(self.domain(join.left, key.left), self.domain(join.right, key.right))

    def _filtered(self, estimate: Estimate, predicate: Expr) -> Estimate:
        return replace(estimate, rows=estimate.rows * self._selectivity(estimate, predicate))

    def _selectivity(self, estimate: Estimate, test: Expr) -> float:
        match test:
            case Literal(value):
                return float(bool(value))
            case Call("and"):
                return self._selectivity_of_all(estimate, conjuncts(test))
            case Call("or", terms):
                return min(1.0, sum(self._selectivity(estimate, term) for term in terms))
            case Call("not", (term,)):
                return max(_EQUALITY_SELECTIVITY, 1 - self._selectivity(estimate, term))
            case Call("isnull" | "isnotnull" as name, (Column() as column,)) if (
                counts := self._counts(estimate, column)
            ):
                return counts.null_share if name == "isnull" else 1 - counts.null_share
            case Call("isnotnull" | "<>"):
                return 1 - _EQUALITY_SELECTIVITY
            case Call("=" | "in", (Column() as column, *values)):
                span = self._span(estimate, column)
                each = 1 / (span[1] - span[0] + 1) if span else _EQUALITY_SELECTIVITY
                if counts := self._counts(estimate, column):
                    each = (1 - counts.null_share) / counts.distinct
                return min(1.0, each * len(values))
            case Call("<" | "<=" | ">" | ">=" as name, (Column() as column, Literal(value))):
                span, point = self._span(estimate, column), _as_number(value)
                if span and point is not None:
                    below = min(1.0, max(0.0, (point - span[0] + 0.5) / (span[1] - span[0] + 1)))
                    return below if name.startswith("<") else 1 - below
        return _DEFAULT_SELECTIVITY

    def _selectivity_of_all(self, estimate: Estimate, terms: Iterable[Expr]) -> float:
        """The selectivity of an AND. Terms count as independent, except two bounds on a column."""
        kept = 1.0
        sides: dict[Column, dict[str, float]] = defaultdict(dict)
        for term in terms:
            share = self._selectivity(estimate, term)
            match term:
                case Call("<" | "<=" | ">" | ">=" as name, (Column() as column, Literal())) if (
                    self._span(estimate, column)
                ):
                    sides[column][name[0]] = min(share, sides[column].get(name[0], 1.0))
                case _:
                    kept *= share
        for column, shares in sides.items():
            between = shares.get("<", 1.0) + shares.get(">", 1.0) - 1
            kept *= max(between, 1 / self._domain(estimate, column))
        return kept

    def _domain(self, estimate: Estimate, column: Column) -> float:
        if column not in estimate.origins:
            return estimate.rows
        scan, origin = estimate.origins[column]
        if origin not in self._domains:
            rows = max(1.0, self._table_rows[scan])
            span = self._span(estimate, column) if column.type in (*INTEGERS, DATE) else None
            most = span[1] - span[0] + 1 if span else rows
            counts = self._counts(estimate, column)
            self._domains[origin] = min(rows, counts.distinct if counts else most)
        return self._domains[origin]

    def _counts(self, estimate: Estimate, column: Column) -> ValueCounts | None:
        scan, origin = estimate.origins.get(column, (None, column))
        if scan is None or scan.snapshot is None:
            return None
        if origin not in self._known_counts:
            self._known_counts[origin] = scan.snapshot.estimate_counts(scan.fields[origin])
        return self._known_counts[origin]

    def _span(self, estimate: Estimate, column: Column) -> tuple[float, float] | None:
        scan, origin = estimate.origins.get(column, (None, column))
        if scan is None or scan.snapshot is None:
            return None
        if origin not in self._spans:
            ends = scan.snapshot.estimate_range(scan.fields[origin]) or (None, None)
            least, greatest = map(_as_number, ends)
            self._spans[origin] = None if least is None or greatest is None else (least, greatest)
        return self._spans[origin]


def rows_in_sample(sample: Sample) -> int | None:
    """How many rows to take, or None for all. As in Hive, a share of the bytes is approximate."""
    if sample.unit is SampleUnit.ROWS:
        return int(sample.amount)
    (snapshot,) = (node.snapshot for node in sample.walk() if isinstance(node, Scan))
    if snapshot is None:
        return None
    whole = 100 if sample.unit is SampleUnit.PERCENT else snapshot.size
    if sample.amount >= whole:
        return None
    return math.ceil(snapshot.estimate_rows() * sample.amount / whole)


def matching_pairs(left_rows: float, right_rows: float, key_domains: Iterable[float]) -> float:
    """The estimated rows of an inner join, given the number of distinct values of each key.

    Keys are rarely independent, so together they have no more values than the larger side has rows.
    """
    domains = list(key_domains) or [1.0]
    combined = max(*domains, min(math.prod(domains), max(left_rows, right_rows)))
    return left_rows * right_rows / combined


def are_weak_keys(
    left_rows: float, right_rows: float, keys: Iterable[tuple[DataType, float]]
) -> bool:
    """Whether keys of these types and domains may leave far too many pairs to test one by one.

    Only whole numbers and dates count, since the files' ranges say nothing of the rest.
    """
    domains = [domain for data_type, domain in keys if data_type in (*INTEGERS, DATE)]
    affordable = max(_FEW_PAIRS, _PAIRS_FOR_A_ROW * (left_rows + right_rows))
    return matching_pairs(left_rows, right_rows, domains) > affordable


def _as_number(value: Any) -> float | None:
    if isinstance(value, date):
        return value.toordinal()
    return float(value) if isinstance(value, int | Decimal) else None


def _row_width(plan: Plan) -> int:
    return sum(_width(column.type) for column in plan.columns)


@cache
def _width(data_type: DataType) -> int:
    if is_complex(data_type):
        return 128
    if is_text(data_type) or data_type is BINARY:
        return 32
    return 16 if isinstance(data_type, DecimalType) else 8
