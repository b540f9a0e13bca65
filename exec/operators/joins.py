"""Hash joins on equal keys, which the other kinds of join build on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

import polars as pl

from warre.exec.physical_nodes import HashJoin
from warre.sql.expr.builder import operator
from warre.sql.expr.lowering import Lowering
from warre.sql.expr.nodes import TRUE, Column, Expr
from warre.sql.plan.nodes import JoinKind

Matches = Callable[[pl.LazyFrame, Expr], pl.LazyFrame]
"""Keeps the pairs for which a condition is true."""


class Pairing(Protocol):
    """Finds a join's pairs in less time than hashing its keys, or trying every pair, would."""

    def pairs(
        self, left: pl.LazyFrame, right: pl.LazyFrame, keep: Matches
    ) -> pl.LazyFrame | None: ...


def join_on_keys(
    left: pl.LazyFrame, right: pl.LazyFrame, node: HashJoin, kind: JoinKind
) -> pl.LazyFrame:
    """Takes no account of the node's condition. The result may have temporary columns."""
    if not node.left_keys:
        return left.join(right, how="cross", suffix=f"_{id(node)}")
    build_side: Literal["force_left", "force_right"]
    build_side = "force_left" if node.builds_left else "force_right"
    left, left_on = _with_keys(left, node.left_keys, node.null_safe)
    right, right_on = _with_keys(right, node.right_keys, node.null_safe)
    return left.join(
        right,
        left_on=left_on,
        right_on=right_on,
        how=kind.value,
        nulls_equal=all(node.null_safe),
        coalesce=False,
        build_side=build_side,
    )


def filter_for_one_row(node: HashJoin) -> Expr | None:
    """Which probe rows the join gives if its build side has one row, where a filter can say."""
    if node.left_keys or (node.builds_left and node.kind is not JoinKind.INNER):
        return None
    if node.kind is JoinKind.ANTI:
        return operator("not", operator("<=>", node.condition, TRUE))
    return node.condition if node.kind in (JoinKind.INNER, JoinKind.SEMI) else None


def beside_each_row(rows: pl.LazyFrame, one_row: pl.DataFrame) -> pl.LazyFrame:
    """A cross join with one row, as of a scalar subquery. Its values are not copied for each."""
    return rows.with_columns(pl.lit(value).first() for value in one_row)


def with_computed(rows: pl.LazyFrame, computed: Mapping[Column, Expr]) -> pl.DataFrame:
    lowering = Lowering(rows)
    values = {column.key: lowering.column(value) for column, value in computed.items()}
    return lowering.frame().select(*rows.collect_schema(), **values).collect()


def _with_keys(
    frame: pl.LazyFrame, keys: Sequence[Column], null_safe: Sequence[bool]
) -> tuple[pl.LazyFrame, list[str]]:
    """Add the join's key columns, wrapping null-safe ones in structs.

    Polars has one NULL rule for all keys, but a struct that holds NULL is not NULL, so it matches.
    """
    names = [key.key for key in keys]
    if all(null_safe):
        return frame, names
    for at, key in enumerate(keys):
        if null_safe[at]:
            names[at] = f"{key.key}_wrapped"
            frame = frame.with_columns(pl.struct(value=key.key).alias(names[at]))
    return frame, names
