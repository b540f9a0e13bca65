"""Reads GROUP BY, with its GROUPING SETS, ROLLUP and CUBE, as a list of keys and sets of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from warre.core.errors import SemanticError, Unsupported
from warre.sql.analyzer.context import Context

KeySet = tuple[exp.Expr, ...]

MAX_KEYS = 64
MAX_SETS = 4096


def keys_and_sets(
    clause: exp.Group, context: Context
) -> tuple[list[exp.Expr], list[KeySet] | None]:
    """The keys, in the order of GROUPING__ID's bits, and the sets, or None for a plain GROUP BY."""
    if clause.args.get("all"):
        return [], None
    nodes, listed_sets, rollup, cube = context.parts(
        clause, "expressions", "grouping_sets", "rollup", "cube"
    )
    keys = [key for node in nodes for key in _keys(node)]
    is_plain = not any(isinstance(n, exp.Rollup | exp.Cube | exp.GroupingSets) for n in nodes)
    with context.errors_at(clause):
        if bool(listed_sets) + bool(rollup or cube) + (not is_plain) > 1:
            raise SemanticError("GROUPING SETS or WITH can follow only a plain list of keys")
        if listed_sets:
            return keys or list(dict.fromkeys(_keys(listed_sets))), _sets(listed_sets)
        if rollup or cube:
            return keys, _limited((_rollup if rollup else _cube)([(key,) for key in keys]))
        if is_plain:
            return keys, None
        combinations = itertools.product(*map(_sets, nodes))
        sets = _limited(map(_joined, combinations))
        if clause.meta.get("keeps_repeats") and len(set(map(frozenset, sets))) < len(sets):
            raise Unsupported("a grouping set that repeats is not supported; use GROUP BY DISTINCT")
        return list(dict.fromkeys(keys)), sets


def set_id(is_left_out: Sequence[bool]) -> int:
    """GROUPING__ID, a BIGINT in which the first key has the highest bit."""
    bits = sum(left_out << at for at, left_out in enumerate(reversed(is_left_out)))
    return bits - (1 << MAX_KEYS) if bits >> (MAX_KEYS - 1) else bits


def _keys(node: exp.Expr) -> KeySet:
    if isinstance(node, exp.Tuple | exp.Rollup | exp.Cube | exp.GroupingSets):
        return _joined(map(_keys, node.expressions))
    return (node,)


def _sets(node: exp.Expr) -> list[KeySet]:
    match node:
        case exp.Rollup():
            return _limited(_rollup([_keys(unit) for unit in node.expressions]))
        case exp.Cube():
            return _limited(_cube([_keys(unit) for unit in node.expressions]))
        case exp.GroupingSets():
            return _limited(each for member in node.expressions for each in _sets(member))
    return [_keys(node)]


def _rollup(units: Sequence[KeySet]) -> Iterator[KeySet]:
    return (_joined(units[:length]) for length in range(len(units), -1, -1))


def _cube(units: Sequence[KeySet]) -> Iterator[KeySet]:
    return map(_joined, itertools.product(*((unit, ()) for unit in units)))


def _joined(sets: Iterable[KeySet]) -> KeySet:
    return tuple(itertools.chain.from_iterable(sets))


def _limited(sets: Iterable[KeySet]) -> list[KeySet]:
    first = list(itertools.islice(sets, MAX_SETS + 1))
    if len(first) > MAX_SETS:
        raise SemanticError(f"GROUP BY may have at most {MAX_SETS:,} grouping sets")
    return first
