"""Finds the equalities in a join's condition on which rows can be hashed."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from warre.core.types.coercion import comparison_type
from warre.core.types.data_types import polars_type
from warre.sql.expr.builder import cast_to, conjunction, operator
from warre.sql.expr.nodes import (
    Call,
    Column,
    Expr,
    Literal,
    columns_in,
    conjuncts,
    is_harmless,
)
from warre.sql.plan.nodes import Join


@dataclass(frozen=True)
class JoinKey:
    """Two expressions of one Polars type. With `null_safe`, NULL matches NULL."""

    left: Expr
    right: Expr
    null_safe: bool


_splits: WeakKeyDictionary[Join, tuple[list[JoinKey], list[Expr]]] = WeakKeyDictionary()


def as_key(term: Expr, left: Set[Column], right: Set[Column]) -> JoinKey | None:
    """The term as a hash key, if it equates an expression of each side. Otherwise None."""
    match term:
        case Call("or", (Call("=") as equal, nulls) | (nulls, Call("=") as equal)):
            key = as_key(equal, left, right) if _tests_for_nulls(nulls, equal.arguments) else None
            return key and replace(key, null_safe=True)
    if not (isinstance(term, Call) and term.name in ("=", "<=>")):
        return None
    for one, other in (term.arguments, term.arguments[::-1]):
        reads_one, reads_other = columns_in(one), columns_in(other)
        if reads_one and reads_other and reads_one <= left and reads_other <= right:
            if polars_type(one.type) != polars_type(other.type):
                common = comparison_type(one.type, other.type) or one.type
                one, other = cast_to(one, common), cast_to(other, common)
            return JoinKey(one, other, null_safe=term.name == "<=>")
    return None


def _tests_for_nulls(term: Expr, values: Sequence[Expr]) -> bool:
    """Whether it is `a IS NULL AND b IS NULL`, which programs add to `a = b` to mean `<=>`."""
    match term:
        case Call("and", (Call("isnull", (one,)), Call("isnull", (other,)))):
            return {one, other} == set(values) and not term.is_volatile
    return False


def key_candidates(terms: Sequence[Expr]) -> list[Expr]:
    """The terms that may become hash keys, which are computed on every row of a side.

    A volatile term, such as a user's function, qualifies only if every term before it is harmless.
    Otherwise an earlier term may be guarding it.
    """
    first = next((term for term in terms if not is_harmless(term)), None)
    return [term for term in terms if term is first or not term.is_volatile]


def split_condition(join: Join) -> tuple[list[JoinKey], list[Expr]]:
    """The keys, and the terms left to test on each pair of rows whose keys are equal.

    A key is computed on every row of its side, so one that may fail is used only as a last resort.
    """
    if join not in _splits:
        _splits[join] = _split(join, takes_all=False)
    return _splits[join]


def split_at_every_key(join: Join) -> tuple[list[JoinKey], list[Expr]]:
    """The same, with the keys that may fail too."""
    keys, others = split_condition(join)
    return _split(join, takes_all=True) if any(term.may_fail for term in others) else (keys, others)


def _split(join: Join, takes_all: bool) -> tuple[list[JoinKey], list[Expr]]:
    left, right = set(join.left.columns), set(join.right.columns)
    terms = conjuncts(join.condition)
    keys = {term: key for term in key_candidates(terms) if (key := as_key(term, left, right))}
    if harmless := {term: key for term, key in keys.items() if is_harmless(term)}:
        keys = {t: key for t, key in keys.items() if not t.is_volatile} if takes_all else harmless
    others = [term for term in terms if term not in keys]
    guarded = [
        JoinKey(_guarded(key.left, others, left), _guarded(key.right, others, right), key.null_safe)
        for key in keys.values()
    ]
    return guarded, others


def _guarded(key: Expr, terms: Sequence[Expr], side: Set[Column]) -> Expr:
    """Make a key that may fail NULL on the rows that a predicate on its own side rejects."""
    guards = [term for term in terms if is_harmless(term) and columns_in(term) <= side]
    if is_harmless(key) or not guards:
        return key
    return operator("case", conjunction(guards), key, Literal(None, key.type))
