"""Finds the pairs of a join on `a = x OR b = y` by a hash join for each alternative."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.errors import DataError
from warre.exec.operators.joins import Matches, join_on_keys, with_computed
from warre.exec.physical_nodes import HashJoin
from warre.exec.shuffle.blocks import Blocks
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import TRUE, Call, Column, Expr, conjuncts, operands
from warre.sql.plan.join_keys import JoinKey, as_key
from warre.sql.plan.nodes import JoinKind

_MOST_ALTERNATIVES = 16
_ROWS_WORTH_A_HASH = 4  # for each alternative; with fewer, trying every pair is quicker


@dataclass(frozen=True)
class OrJoin:
    """`keys` has each alternative of one of the condition's terms, with its keys."""

    node: HashJoin
    keys: dict[Expr, list[JoinKey]]

    @classmethod
    def of(cls, node: HashJoin, built: Blocks) -> OrJoin | None:
        """None unless the join has no key, but an OR of which every alternative has one."""
        if node.left_keys or node.condition.is_volatile:
            return None
        left, right = (set(side.columns) for side in node.inputs)
        most = min(_MOST_ALTERNATIVES, built.rows // _ROWS_WORTH_A_HASH)
        for term in conjuncts(node.condition):
            keys = {
                each: [key for part in conjuncts(each) if (key := as_key(part, left, right))]
                for each in _alternatives(term)
            }
            if 1 < len(keys) <= most and all(keys.values()):
                return cls(node, keys)
        return None

    def pairs(self, left: pl.LazyFrame, right: pl.LazyFrame, keep: Matches) -> pl.LazyFrame | None:
        """None if a key fails on some row. The plain join then says if that row counts."""
        names = [*left.collect_schema(), *right.collect_schema()]
        found, not_yet = [], list[Expr]()
        for alternative, keys in self.keys.items():
            try:
                pairs = self._joined(left, right, keys)
            except DataError:
                return None
            matches = keep(pairs, conjunction([*not_yet, alternative, self.node.condition]))
            found.append(matches.select(names))
            not_yet.append(operator("not", operator("<=>", alternative, TRUE)))
        return pl.concat(found)

    def _joined(
        self, left: pl.LazyFrame, right: pl.LazyFrame, keys: Sequence[JoinKey]
    ) -> pl.LazyFrame:
        lefts = {Column.working("key", key.left.type): key.left for key in keys}
        rights = {Column.working("key", key.right.type): key.right for key in keys}
        node = replace(
            self.node,
            left_keys=tuple(lefts),
            right_keys=tuple(rights),
            null_safe=tuple(key.null_safe for key in keys),
        )
        sides = with_computed(left, lefts).lazy(), with_computed(right, rights).lazy()
        return join_on_keys(*sides, node, JoinKind.INNER)


def _alternatives(term: Expr) -> list[Expr]:
    match term:
        case Call("in", (subject, *items)) if len(items) <= _MOST_ALTERNATIVES:
            return [operator("=", subject, item) for item in items]
    return operands("or", term)
