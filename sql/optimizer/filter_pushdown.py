"""Moves each filter as near to the scans as it can go.

Filter(Join(a, b), a.k = b.k AND a.x > 1)  ->  Join(Scan(a, x > 1), b, a.k = b.k)

A term is one operand of a predicate's AND. One that may fail, or that calls a user's function,
stays where it was written, so it is never evaluated on a row that the query excludes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from warre.sql.expr.builder import conjunction, disjunction
from warre.sql.expr.nodes import (
    TRUE,
    Call,
    Column,
    Expr,
    Literal,
    columns_in,
    conjuncts,
    is_harmless,
    operands,
    substitute,
)
from warre.sql.optimizer.cast_screens import screens
from warre.sql.optimizer.simplification import simplify
from warre.sql.plan.join_keys import as_key
from warre.sql.plan.nodes import (
    Aggregate,
    Barrier,
    Distribute,
    Filter,
    Generate,
    GroupingSets,
    Hinted,
    Join,
    JoinKind,
    Plan,
    Project,
    Scan,
    Shared,
    Sort,
    Union,
    Window,
)
from warre.sql.plan.traversal import map_parts
from warre.udfs.registry import without_overlay

_NULL_IN_NULL_OUT = {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "cast", "like", "not"}


def push_filters(plan: Plan) -> Plan:
    """Push down all filters.

    A shared plan gets only predicates that every one of its uses implies.
    """
    asked: dict[Plan, list[list[Expr]]] = defaultdict(list)

    def push_part(part: Plan) -> Plan:
        pushed = push(part, _asked_by_all(asked[part]))
        tests = {node.input: node.predicate for node in pushed.walk() if isinstance(node, Filter)}
        for use in pushed.walk():
            if isinstance(use, Shared):
                terms = filter(is_harmless, conjuncts(tests.get(use, TRUE)))
                asked[use.source].append([substitute(term, use.fields) for term in terms])
        return pushed

    return map_parts(plan, push_part)


def push(plan: Plan, terms: Sequence[Expr]) -> Plan:
    """The plan filtered by `terms`, each pushed as far down as it can go. All must be harmless."""
    match plan:
        case Filter(child, predicate):
            own = conjuncts(predicate)
            early = screens(_on_partitions(own, child) if isinstance(child, Scan) else own)
            below = push(child, [*filter(is_harmless, own), *terms, *early])
            return filtered(below, [term for term in own if not is_harmless(term)])
        case Scan(predicate=predicate):
            return replace(plan, predicate=conjunction(_unique([*conjuncts(predicate), *terms])))
        case Project(child, items):
            moved = {term: substitute(term, items) for term in terms}
            movable = [simplify(term) for term in moved.values() if is_harmless(term)]
            movable += screens(moved.values())
            below = push(child, [part for term in movable for part in conjuncts(term)])
            kept = [term for term in terms if not is_harmless(moved[term])]
            return filtered(plan.with_inputs(below), kept)
        case Aggregate(child, keys) | Window(child, keys) if keys:
            on_keys, others = _split_by_columns(terms, set(keys))
            return filtered(plan.with_inputs(push(child, on_keys)), others)
        case GroupingSets(child, sources, sets=sets):
            on_keys, others = _split_by_columns(terms, set(sources).intersection(*sets.values()))
            if all(sets.values()):  # the empty set has a row even where no input row passes
                below = push(child, [substitute(term, sources) for term in on_keys])
                return filtered(plan.with_inputs(below), others)
        case Sort(child) | Distribute(child) | Hinted(child) | Barrier(child):
            return plan.with_inputs(push(child, terms))
        case Generate(child, passed):
            on_input, others = _split_by_columns(terms, set(passed))
            return filtered(plan.with_inputs(push(child, on_input)), others)
        case Union(fields=fields):
            return plan.map_inputs(lambda branch: _push_into_branch(branch, fields, terms))
        case Join():
            return _push_into_join(plan, terms)
    return filtered(plan.map_inputs(lambda child: push(child, [])), terms)


def _on_partitions(terms: Sequence[Expr], scan: Scan) -> list[Expr]:
    """Right above a scan, only a screen that prunes partitions saves any work."""
    keys = {column for column, own in scan.fields.items() if own in scan.table.partition_columns}
    return [term for term in terms if term.reads <= keys]


def filtered(plan: Plan, terms: Sequence[Expr]) -> Plan:
    if not terms:
        return plan
    if isinstance(plan, Filter):
        return Filter(plan.input, conjunction([*conjuncts(plan.predicate), *terms]))
    return Filter(plan, conjunction(terms))


def _asked_by_all(uses: Sequence[Sequence[Expr]]) -> list[Expr]:
    """For each column that every use filters, the OR of those filters."""
    terms = []
    for column in sorted(columns_in(*uses[0]), key=lambda c: c.id) if uses else ():
        own = [_split_by_columns(use, {column})[0] for use in uses]
        if all(own):
            terms += conjuncts(simplify(disjunction(_unique(map(conjunction, own)))))
    return terms


def _push_into_branch(branch: Plan, fields: Sequence[Column], terms: Sequence[Expr]) -> Plan:
    own = dict(zip(fields, branch.columns, strict=True))
    return push(branch, [substitute(term, own) for term in terms])


def _push_into_join(join: Join, above: Sequence[Expr]) -> Plan:
    left, right = set(join.left.columns), set(join.right.columns)
    kind = _tightest_kind(join.kind, above, left, right)
    own = conjuncts(join.condition)
    on = [term for term in own if is_harmless(term)]
    if kind is JoinKind.INNER:
        on, above = _unique([*on, *above]), []

    # A WHERE term may move into a side that is never padded with NULLs.
    # An ON term may move into a side whose unmatched rows are dropped.
    to_left: list[Expr] = []
    to_right: list[Expr] = []
    if kind in (JoinKind.LEFT, JoinKind.SEMI, JoinKind.ANTI):
        to_left, above = _split_by_columns(above, left)
    if kind is JoinKind.RIGHT:
        to_right, above = _split_by_columns(above, right)
    facts = [*on, *to_left, *to_right]  # true of every pair of rows that is matched and kept
    if kind in (JoinKind.INNER, JoinKind.RIGHT, JoinKind.SEMI):
        only_left, on = _split_by_columns(on, left)
        to_left += only_left + _implied(facts, left)
    if kind not in (JoinKind.RIGHT, JoinKind.FULL):
        only_right, on = _split_by_columns(on, right)
        to_right += only_right + _implied(facts, right)

    condition = conjunction([*on, *(term for term in own if not is_harmless(term))])
    sides = push(join.left, _unique(to_left)), push(join.right, _unique(to_right))
    return filtered(Join(kind, *sides, condition), above)


def _tightest_kind(
    kind: JoinKind, above: Sequence[Expr], left: Set[Column], right: Set[Column]
) -> JoinKind:
    """Simplify an outer join whose NULL-padded rows the filter above it would reject anyway."""
    if kind not in (JoinKind.LEFT, JoinKind.RIGHT, JoinKind.FULL):
        return kind
    pads_left = kind is not JoinKind.LEFT and not any(_rejects_nulls(t, left) for t in above)
    pads_right = kind is not JoinKind.RIGHT and not any(_rejects_nulls(t, right) for t in above)
    if pads_left:
        return JoinKind.FULL if pads_right else JoinKind.RIGHT
    return JoinKind.LEFT if pads_right else JoinKind.INNER


def _rejects_nulls(term: Expr, columns: Set[Column]) -> bool:
    """Whether the term cannot be true when all these columns are NULL."""
    match term:
        case Call("and", terms):
            return any(_rejects_nulls(part, columns) for part in terms)
        case Call("or", terms):
            return all(_rejects_nulls(part, columns) for part in terms)
        case Call("isnotnull" | "in", (tested, *_)):
            return _is_null_with(tested, columns)
    return _is_null_with(term, columns)


def _is_null_with(expr: Expr, columns: Set[Column]) -> bool:
    if isinstance(expr, Call) and without_overlay(expr.name) in _NULL_IN_NULL_OUT:
        return any(_is_null_with(argument, columns) for argument in expr.arguments)
    return isinstance(expr, Column) and expr in columns


def _implied(facts: Sequence[Expr], side: Set[Column]) -> list[Expr]:
    """Predicates on one side of a join that follow from predicates on both.

    a.k = b.k AND b.k > 5 gives a.k > 5, and (a.x AND b.y) OR (a.z AND b.w) gives a.x OR a.z.
    """
    others = columns_in(*facts) - side
    twins = {
        key.left: key.right
        for fact in facts
        if (key := as_key(fact, others, side))
        and isinstance(key.left, Column)
        and isinstance(key.right, Column)
        and key.left.type == key.right.type
    }
    implied: list[Expr] = []
    for fact in facts:
        match fact:
            case Call("=" | "<" | "<=" | ">" | ">=" | "in", (Column() as tested, *values)):
                if tested in twins and all(isinstance(value, Literal) for value in values):
                    implied.append(substitute(fact, twins))
            case Call("or") if not columns_in(fact) <= side:
                parts = [_split_by_columns(conjuncts(t), side)[0] for t in operands("or", fact)]
                if all(parts):
                    implied.append(disjunction(map(conjunction, parts)))
    return implied


def _split_by_columns(terms: Iterable[Expr], columns: Set[Column]) -> tuple[list[Expr], list[Expr]]:
    """The terms that read only these columns, and the others."""
    inside: list[Expr] = []
    outside: list[Expr] = []
    for term in terms:
        (inside if columns_in(term) <= columns else outside).append(term)
    return inside, outside


def _unique(terms: Iterable[Expr]) -> list[Expr]:
    return list(dict.fromkeys(terms))
