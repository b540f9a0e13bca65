"""Tells from a plan's shape that no two of its rows agree in some columns."""

from __future__ import annotations

from collections.abc import Set

from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Aggregate, Filter, Join, JoinKind, Limit, Plan, Project


def is_unique_on(plan: Plan, columns: Set[Column]) -> bool:
    match plan:
        case Aggregate(_, keys):
            return columns >= set(keys)
        case Project(child, items):
            copied = (items[column] for column in columns)
            return is_unique_on(child, {each for each in copied if isinstance(each, Column)})
        case Filter(child) | Limit(child) | Join(JoinKind.SEMI | JoinKind.ANTI, child):
            return is_unique_on(child, columns)
    return False
