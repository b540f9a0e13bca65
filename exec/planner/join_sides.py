"""The two sides of a join, and what its kind allows each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from warre.sql.expr.builder import conjunction
from warre.sql.expr.nodes import Column, Expr
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.nodes import Hinted, Join, JoinKind, Plan, Project, row_source


@dataclass(frozen=True)
class JoinSide:
    """One input of a join.

    `may_replicate`: it can be copied to several tasks, because its rows reach the result only in
    matched pairs. Otherwise each copy could emit the same row.

    `drops_unmatched`: a row with no match never reaches the result, so it can be filtered out
    early.
    """

    plan: Plan
    keys: tuple[Column, ...]
    may_replicate: bool
    drops_unmatched: bool

    @property
    def hint(self) -> bool | None:
        """True if a hint asks to broadcast this side, False if to stream it, else None."""
        plan = row_source(self.plan)
        return plan.broadcast if isinstance(plan, Hinted) else None


@dataclass(frozen=True)
class JoinSides:
    """The build side is hashed, and the probe side streams past it.

    Rows match where their keys are equal and `condition` is true.
    """

    join: Join
    build: JoinSide
    probe: JoinSide
    builds_left: bool
    null_safe: tuple[bool, ...]
    condition: Expr

    @classmethod
    def of(cls, join: Join, estimator: Estimator) -> JoinSides:
        keys, other_terms = estimator.keys_of(join)
        left_is_paired = join.kind in (JoinKind.INNER, JoinKind.RIGHT)
        right_is_paired = join.kind not in (JoinKind.RIGHT, JoinKind.FULL)
        left = JoinSide(
            *_with_key_columns(join.left, [key.left for key in keys]),
            may_replicate=left_is_paired,
            drops_unmatched=left_is_paired or join.kind is JoinKind.SEMI,
        )
        right = JoinSide(
            *_with_key_columns(join.right, [key.right for key in keys]),
            may_replicate=right_is_paired,
            drops_unmatched=right_is_paired,
        )

        def cost(side: JoinSide) -> tuple[int, float]:
            # A broadcast hint makes a side the build side, and a stream hint the probe side.
            return {True: 0, None: 1, False: 2}[side.hint], estimator.size(side.plan)

        builds_left = cost(left) < cost(right)
        build, probe = (left, right) if builds_left else (right, left)
        null_safe = tuple(key.null_safe for key in keys)
        return cls(join, build, probe, builds_left, null_safe, conjunction(other_terms))


def _with_key_columns(side: Plan, keys: Sequence[Expr]) -> tuple[Plan, tuple[Column, ...]]:
    """The side, with a separate column for each key."""
    items: dict[Column, Expr] = {column: column for column in side.columns}
    columns: list[Column] = []
    for key in keys:
        column = key if isinstance(key, Column) and key not in columns else Column("key", key.type)
        items[column] = key
        columns.append(column)
    return side if len(items) == len(side.columns) else Project(side, items), tuple(columns)
