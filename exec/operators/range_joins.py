"""Finds the pairs of a join on inequalities without trying every pair.

Polars joins on a range by sorting, but only if the bounds are bare columns and there is no key. So
the bounds are computed before the join, and a key that repeats a lot is folded into them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.errors import DataError
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import is_numeric
from warre.exec.operators.joins import Matches, join_on_keys, with_computed
from warre.exec.physical_nodes import HashJoin
from warre.exec.shuffle.blocks import Blocks
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import Call, Column, Expr, conjuncts, with_arguments
from warre.sql.plan.nodes import JoinKind

_ROWS_TO_A_KEY_WORTH_A_SORT = 64
_KEY_SLOTS = 1 << 20
_LEAST_WIDTH = 1e-300


@dataclass(frozen=True)
class _Bound:
    """A term that compares a column of the left side with one of the right."""

    term: Expr
    left: Column
    right: Column
    left_is_less: bool

    @property
    def is_numeric(self) -> bool:
        """Whether both columns are stored as numbers, in the same unit."""
        kind = self.left.type
        return kind == self.right.type and (is_numeric(kind) or kind in MOMENTS)


@dataclass(frozen=True)
class RangeJoin:
    """`computed` has the columns that each side lacks, and `rest` the condition's other terms."""

    node: HashJoin
    bounds: Sequence[_Bound]
    computed: tuple[Mapping[Column, Expr], Mapping[Column, Expr]]
    rest: Sequence[Expr]

    @classmethod
    def of(cls, node: HashJoin, built: Blocks) -> RangeJoin | None:
        """None if the join gains nothing, given the rows of its build side."""
        sides = [set(side.columns) for side in node.inputs]
        named: tuple[dict[Expr, Column], dict[Expr, Column]] = {}, {}

        def column(side: int, value: Expr) -> Column:
            if isinstance(value, Column):
                return value
            return named[side].setdefault(value, Column.working("bound", value.type))

        bounds, rest = [], []
        for term in conjuncts(node.condition):
            if not (step := _direction(term, *sides)):
                rest.append(term)
                continue
            assert isinstance(term, Call)
            left, right = map(column, range(2), term.arguments[::step])
            bare = with_arguments(term, (left, right)[::step])
            bounds.append(_Bound(bare, left, right, term.name.startswith("<") == (step == 1)))
        lefts, rights = ({own: value for value, own in side.items()} for side in named)
        join = cls(node, bounds, (lefts, rights), rest)
        if join._opposed() is None:
            return None
        gains = _keys_repeat(node, built) if node.left_keys else lefts or rights
        return join if gains else None

    def pairs(self, left: pl.LazyFrame, right: pl.LazyFrame, keep: Matches) -> pl.LazyFrame | None:
        """None if a bound fails on some row. The plain join then says if that row counts."""
        try:
            sides = list(map(with_computed, (left, right), self.computed))
        except DataError:
            return None
        node, terms = self.node, [*(bound.term for bound in self.bounds), *self.rest]
        if not node.left_keys:
            pairs = join_on_keys(sides[0].lazy(), sides[1].lazy(), node, JoinKind.INNER)
            return keep(pairs, conjunction(terms))
        keys = zip(node.null_safe, node.left_keys, node.right_keys, strict=True)
        equalities = [operator("<=>" if null_safe else "=", a, b) for null_safe, a, b in keys]
        return keep(self._candidates(*sides), conjunction([*equalities, *terms]))

    def _opposed(self) -> tuple[_Bound, _Bound] | None:
        """A bound by which the left side is the less, and one by which it is the greater."""
        usable = [bound for bound in self.bounds if bound.is_numeric or not self.node.left_keys]
        by_direction = {bound.left_is_less: bound for bound in reversed(usable)}
        return (by_direction[True], by_direction[False]) if len(by_direction) == 2 else None

    def _candidates(self, left: pl.DataFrame, right: pl.DataFrame) -> pl.LazyFrame:
        """All the pairs that match, and a few more.

        Each bound becomes a fraction that keeps its order, added to a number for the row's key.
        Two such sums can be both no less and no greater only if the keys' numbers are equal.
        """
        opposed = self._opposed()
        assert opposed is not None
        lefts, rights = [bound.left for bound in opposed], [bound.right for bound in opposed]
        (least, greatest), (other_least, other_greatest) = _ends(left, lefts), _ends(right, rights)
        start, end = max(least, other_least), min(greatest, other_greatest)
        scale = 0.25 / max(end / 2 - start / 2, _LEAST_WIDTH)  # halved, so that nothing overflows

        def placed(rows: pl.DataFrame, keys: Sequence[Column], ends: list[Column]) -> pl.LazyFrame:
            slots = rows.select(key.key for key in keys).hash_rows() % _KEY_SLOTS
            fractions = {c: ((_number(c) * 0.5 - start / 2) * scale).clip(-0.25, 0.5) for c in ends}
            places = {_place(c): slots + each.fill_nan(0.5) for c, each in fractions.items()}
            return rows.with_columns(**places).lazy()

        node, (below, above) = self.node, opposed
        pairs = join_on_keys(
            placed(left, node.left_keys, lefts),
            placed(right, node.right_keys, rights),
            replace(node, left_keys=()),
            JoinKind.INNER,
        ).filter(
            pl.col(_place(below.left)) <= pl.col(_place(below.right)),
            pl.col(_place(above.left)) >= pl.col(_place(above.right)),
        )
        # Polars must not see the test of the keys that follows, or it would hash on them after all.
        return pairs.map_batches(
            lambda batch: batch, streamable=True, predicate_pushdown=False, projection_pushdown=True
        )


def _direction(term: Expr, left: set[Column], right: set[Column]) -> int:
    """1 if the term compares the left side with the right, -1 for the reverse, and else 0."""
    match term:
        case Call("<" | "<=" | ">" | ">=", (a, b)) if a.reads and b.reads and not term.is_volatile:
            return (a.reads <= left and b.reads <= right) - (a.reads <= right and b.reads <= left)
    return 0


def _keys_repeat(node: HashJoin, built: Blocks) -> bool:
    """Whether a row of the build side shares its key with many, so that hashing pairs too many."""
    keys = node.left_keys if node.builds_left else node.right_keys
    if built.rows <= _ROWS_TO_A_KEY_WORTH_A_SORT:
        return False
    some = next(built.frames()).select(key.key for key in keys)
    counts = some.group_by(pl.all()).len()["len"].cast(pl.Float64)
    return bool((counts * counts).sum() > counts.sum() * _ROWS_TO_A_KEY_WORTH_A_SORT)


def _ends(rows: pl.DataFrame, columns: Sequence[Column]) -> tuple[float, float]:
    """The least and the greatest finite value in the columns."""
    values = pl.concat(rows.select(_number(column)).to_series() for column in columns)
    ends = values.to_frame("v").filter(pl.col("v").is_finite())
    least, greatest = ends.select(least=pl.min("v"), greatest=pl.max("v")).row(0)
    return (0, 0) if least is None else (least, greatest)


def _number(column: Column) -> pl.Expr:
    return pl.col(column.key).to_physical().cast(pl.Float64)


def _place(column: Column) -> str:
    return f"{column.key}_place"
