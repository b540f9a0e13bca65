"""Reorders inner joins so that the smallest intermediate results come first.

Join(Join(sales, stores), days of one week)  ->  Join(Join(sales, days of one week), stores)

It is greedy: of the pairs that a key connects, it always joins the one that should give the
fewest rows. Two columns that equal a third count as connected.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, takewhile

from warre.core.types.data_types import DataType
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import Call, Column, Expr, columns_in, conjuncts, is_harmless
from warre.sql.optimizer.filter_pushdown import filtered
from warre.sql.plan.estimates import Estimator, are_weak_keys, matching_pairs
from warre.sql.plan.join_keys import as_key, key_candidates
from warre.sql.plan.nodes import Filter, Join, JoinKind, Plan
from warre.sql.plan.traversal import keep_only, map_parts

_LEAST_SAVING = 4


def order_joins(plan: Plan) -> Plan:
    estimator = Estimator()

    def visit(node: Plan) -> Plan:
        node = _with_early_semi_join(node, estimator)
        below, terms = node, []
        if isinstance(node, Filter):
            below, terms = node.input, conjuncts(node.predicate)
        if not _is_inner_join(below):
            return node.map_inputs(visit)
        inputs, conditions = _flatten(below)
        graph = _JoinGraph([visit(child) for child in inputs], conditions + terms, estimator)
        return keep_only(graph.joined(), node.columns)

    return map_parts(plan, visit)


def _with_early_semi_join(node: Plan, estimator: Estimator) -> Plan:
    """A semi join that tests one small input of some inner joins moves down to that input."""
    if not (isinstance(node, Join) and node.kind is JoinKind.SEMI and is_harmless(node.condition)):
        return node
    tested = columns_in(node.condition) - set(node.right.columns)
    most_rows = estimator.rows(node.left) / _LEAST_SAVING

    def moved(plan: Plan) -> Plan | None:
        if not _is_inner_join(plan):
            return replace(node, left=plan) if estimator.rows(plan) <= most_rows else None
        side = next((each for each in plan.inputs if tested <= set(each.columns)), None)
        early = side and moved(side)
        return early and plan.map_inputs(lambda each: early if each is side else each)

    return (moved(node.left) if tested and _is_inner_join(node.left) else None) or node


def _narrows_pairs(join: Join, term: Expr) -> bool:
    """Whether the join may find its pairs by the term: a bound, or a choice of keys."""
    is_usable = isinstance(term, Call) and term.name in ("<", "<=", ">", ">=", "or", "in")
    reads_both = not any(term.reads.isdisjoint(side.columns) for side in join.inputs)
    return is_usable and reads_both and not term.is_volatile


def _is_inner_join(plan: Plan) -> bool:
    return isinstance(plan, Join) and plan.kind is JoinKind.INNER


def _flatten(plan: Plan) -> tuple[list[Plan], list[Expr]]:
    if not (isinstance(plan, Join) and _is_inner_join(plan)):
        return [plan], []
    (left, left_terms), (right, right_terms) = _flatten(plan.left), _flatten(plan.right)
    return left + right, left_terms + right_terms + conjuncts(plan.condition)


@dataclass(frozen=True, eq=False)
class _Group:
    """A subtree of the join order so far: one input, or several that are already joined."""

    plan: Plan
    columns: frozenset[Column]
    rows: float


@dataclass(frozen=True)
class _Candidate:
    """A way to join two groups. It is `is_cross` when no key connects them."""

    left: _Group
    right: _Group
    equal_columns: list[tuple[Column, Column]]
    terms: list[Expr]
    is_cross: bool
    rows: float

    @property
    def is_volatile(self) -> bool:
        """Volatile joins go last, so a user's function sees no row that another join would drop."""
        return any(term.is_volatile for term in self.terms)


class _JoinGraph:
    def __init__(self, inputs: list[Plan], terms: list[Expr], estimator: Estimator) -> None:
        self._groups = [_Group(p, frozenset(p.columns), estimator.rows(p)) for p in inputs]
        self._estimator = estimator
        self._owners = {column: plan for plan in inputs for column in plan.columns}
        self._equivalences: list[list[Column]] = []  # columns that are all equal to each other
        self._terms = [term for term in terms if not self._absorb_equality(term)]
        self._equivalence_domains = [
            min(map(self._domain, members)) for members in self._equivalences
        ]

    def joined(self) -> Plan:
        candidates = [self._candidate(*pair) for pair in combinations(self._groups, 2)]
        while candidates:
            best = min(
                candidates,
                key=lambda s: (s.is_cross, s.is_volatile, s.rows, s.left.rows + s.right.rows),
            )
            group = self._take(best)
            gone = (best.left, best.right)
            self._groups = [other for other in self._groups if other not in gone]
            candidates = [
                candidate
                for candidate in candidates
                if candidate.left not in gone and candidate.right not in gone
            ]
            candidates += [self._candidate(group, other) for other in self._groups]
            self._groups.append(group)
        last = self._groups[0].plan
        assert isinstance(last, Join)
        # No later join excludes a pair of the last one, so it may test bounds that can fail.
        bounds = list(takewhile(partial(_narrows_pairs, last), self._terms))
        last = replace(last, condition=conjunction([*conjuncts(last.condition), *bounds]))
        return filtered(last, self._terms[len(bounds) :])

    def _absorb_equality(self, term: Expr) -> bool:
        """Add `a = b` to the equivalence classes, and return whether it was added.

        A class may hold only one column of each input, since a join could not equate two of them.
        """
        match term:
            case Call("=", (Column() as a, Column() as b)) if a.type == b.type:
                touched = [
                    members for members in self._equivalences if a in members or b in members
                ]
                merged = list(dict.fromkeys([*(c for members in touched for c in members), a, b]))
                if a != b and len({self._owners[column] for column in merged}) == len(merged):
                    self._equivalences = [c for c in self._equivalences if c not in touched] + [
                        merged
                    ]
                    return True
        return False

    def _candidate(self, left: _Group, right: _Group) -> _Candidate:
        equal_columns: list[tuple[Column, Column]] = []
        domains: list[tuple[DataType, float]] = []
        for members, domain in zip(self._equivalences, self._equivalence_domains, strict=True):
            a = next((column for column in members if column in left.columns), None)
            b = next((column for column in members if column in right.columns), None)
            if a and b:
                equal_columns.append((a, b))
                domains.append((a.type, domain))
        both = left.columns | right.columns
        terms = [term for term in self._terms if term.reads <= both and is_harmless(term)]
        keys = {
            term: (key.left.type, min(self._domain(key.left), self._domain(key.right)))
            for term in key_candidates(self._terms)
            if term.reads <= both and (key := as_key(term, left.columns, right.columns))
        }
        domains += [keys.pop(term) for term in terms if term in keys]
        if domains and keys:  # one that may fail is better only than none, or than weak ones
            is_weak = are_weak_keys(left.rows, right.rows, domains)
            keys = {term: key for term, key in keys.items() if is_weak and not term.is_volatile}
        domains += keys.values()
        rows = matching_pairs(left.rows, right.rows, (domain for _, domain in domains))
        return _Candidate(left, right, equal_columns, [*terms, *keys], not domains, rows)

    def _take(self, candidate: _Candidate) -> _Group:
        self._terms = [term for term in self._terms if term not in candidate.terms]
        equalities = [operator("=", a, b) for a, b in candidate.equal_columns]
        condition = conjunction([*equalities, *candidate.terms])
        join = Join(JoinKind.INNER, candidate.left.plan, candidate.right.plan, condition)
        return _Group(
            join, candidate.left.columns | candidate.right.columns, max(1.0, candidate.rows)
        )

    def _domain(self, expr: Expr) -> float:
        return max(self._estimator.domain(self._owners[c], c) for c in columns_in(expr))
