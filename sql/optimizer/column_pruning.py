"""Drops every column that nothing above reads, down to the scans.

Project(Scan(a, b, c), a)  ->  Project(Scan(a), a)

A left join goes with its columns, if it can repeat no row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TypeVar

from warre.sql.expr.nodes import Column, columns_in
from warre.sql.plan.join_keys import split_condition
from warre.sql.plan.nodes import (
    Aggregate,
    Generate,
    GroupingSets,
    Join,
    JoinKind,
    Plan,
    Project,
    Recursion,
    Reread,
    Scan,
    Shared,
    Union,
    Values,
    Window,
    Write,
)
from warre.sql.plan.traversal import columns_read, keep_only, map_parts
from warre.sql.plan.uniqueness import is_unique_on

T = TypeVar("T")


def prune_columns(plan: Plan) -> Plan:
    wanted_of: dict[Plan, set[Column]] = defaultdict(set, {plan: set(plan.columns)})

    def exactly(node: Plan, wanted: Set[Column]) -> Plan:
        """The pruned node, with a projection on top if it still has unwanted columns."""
        return keep_only(at_least(node, wanted), tuple(c for c in node.columns if c in wanted))

    def at_least(node: Plan, wanted: Set[Column]) -> Plan:
        """The pruned node. It may keep columns that it needs itself, such as a filter's."""
        match node:
            case Scan(fields=fields, predicate=predicate):
                return replace(node, fields=_only(fields, wanted | columns_in(predicate)))
            case Values(fields, rows):
                places = [at for at, column in enumerate(fields) if column in wanted]
                kept_rows = tuple(tuple(row[at] for at in places) for row in rows)
                return Values(tuple(fields[at] for at in places), kept_rows)
            case Shared(source, uses):
                wanted_of[source].update(_only(uses, wanted).values())
                return Shared(source, _only(uses, wanted))
            case Project(child, items):
                items = _only(items, wanted)
                return Project(at_least(child, columns_in(*items.values())), items)
            case Aggregate(child, keys, calls):
                calls = _only(calls, wanted)
                read = columns_in(*keys, *(a for call in calls.values() for a in call.arguments))
                return Aggregate(at_least(child, read), keys, calls)
            case GroupingSets(child, calls=calls):
                node = replace(node, calls=_only(calls, wanted))
                return node.with_inputs(at_least(child, columns_read(node)))
            case Window(child, calls=windowed):
                node = replace(node, calls=_only(windowed, wanted))
                if not node.calls:
                    return at_least(child, wanted)
            case Union(branches, columns):
                places = [at for at, column in enumerate(columns) if column in wanted]
                branches = tuple(exactly(b, {b.columns[at] for at in places}) for b in branches)
                return Union(branches, tuple(columns[at] for at in places))
            case Generate(child, kept, arguments=arguments):
                kept = tuple(column for column in kept if column in wanted)
                return replace(
                    node, input=at_least(child, columns_in(*kept, *arguments)), kept=kept
                )
            case Write() | Reread() | Recursion():
                return node.map_inputs(lambda child: exactly(child, set(child.columns)))
            case Join(JoinKind.LEFT, left, right) if wanted.isdisjoint(
                right.columns
            ) and _matches_once(node):
                return at_least(left, wanted)
            case Join(condition=condition):
                return node.map_inputs(lambda side: exactly(side, wanted | columns_in(condition)))
        return node.map_inputs(lambda child: exactly(child, wanted | columns_read(node)))

    return map_parts(plan, lambda part: exactly(part, wanted_of[part]))


def _matches_once(join: Join) -> bool:
    """Whether a left row matches at most one right row."""
    keys = {key.right for key in split_condition(join)[0] if isinstance(key.right, Column)}
    return is_unique_on(join.right, keys)


def _only(items: Mapping[Column, T], wanted: Set[Column]) -> Mapping[Column, T]:
    return {column: item for column, item in items.items() if column in wanted}
