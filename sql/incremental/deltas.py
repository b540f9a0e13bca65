"""The rows that a plan gains when its tables gain some.

Project(Join(logs, hosts)), with new rows in logs  ->  Project(Join(the new rows, hosts))
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from warre.sql.optimizer.pipeline import with_early_rules
from warre.sql.optimizer.snapshot_binding import bind_snapshots, take_snapshots
from warre.sql.plan import nodes
from warre.sql.plan.nodes import Join, JoinKind, Plan, Scan, Union
from warre.sql.plan.traversal import all_nodes, bottom_up, expressions_of, map_parts
from warre.storage.interface.scans import POSITIONS
from warre.storage.interface.source import Snapshot, TableSource
from warre.udfs.binding import Tabular

_ROW_BY_ROW = (
    nodes.Filter,
    nodes.Project,
    nodes.Generate,
    nodes.Hinted,
    nodes.Barrier,
    nodes.Distribute,
)
_CLAUSES: dict[type[Plan], str] = {
    nodes.Aggregate: "an aggregate inside the query",
    nodes.GroupingSets: "GROUPING SETS, ROLLUP or CUBE",
    nodes.Sort: "ORDER BY",
    nodes.Limit: "LIMIT",
    nodes.Window: "a window function",
    nodes.Sample: "TABLESAMPLE",
    nodes.Recursion: "a recursive query",
    nodes.Shared: "a subquery that is used twice",
}


class NotIncremental(Exception):
    """Its text says why all the rows must be read again."""


def bound(plan: Plan, source: TableSource) -> Plan:
    """An analyzed plan as this package takes it: with no subqueries, and with snapshots."""
    plan = with_early_rules(plan)
    return bind_snapshots(plan, take_snapshots(plan, source))


def scans_of(plan: Plan) -> list[Scan]:
    """In an order that is the same each time that a query is planned."""
    return [node for node in all_nodes(plan) if isinstance(node, Scan)]


def check_repeatable(plan: Plan) -> None:
    """Raise unless the same rows in the tables always give the same result."""
    for node in all_nodes(plan):
        runs_code = isinstance(node, nodes.Transform | nodes.PythonStep) or (
            isinstance(node, nodes.Generate) and not isinstance(node.function, Tabular)
        )
        if runs_code or any(expr.is_volatile for expr in expressions_of(node)):
            raise NotIncremental("it calls a script, a user's function or a random one")


def growing_scans(plan: Plan) -> list[Scan]:
    """Scans that may all gain rows at once. Of an inner join's sides, it picks the larger."""
    match plan:
        case Scan(fields=fields):
            return [] if any(field in POSITIONS for field in fields.values()) else [plan]
        case Join():
            sides = [scans for side in _growing_sides(plan) if (scans := growing_scans(side))]
            return max(sides, key=size_of, default=[])
        case _ if isinstance(plan, (Union, *_ROW_BY_ROW)):
            return [scan for child in plan.inputs for scan in growing_scans(child)]
    return []


def reading(plan: Plan, snapshots: Mapping[Scan, Snapshot]) -> Plan:
    """The whole plan, with other snapshots in some scans."""
    swapped: dict[Plan, Plan] = {s: replace(s, snapshot=new) for s, new in snapshots.items()}
    return map_parts(plan, lambda part: bottom_up(part, lambda node: swapped.get(node, node)))


def delta(plan: Plan, added: Mapping[Scan, Snapshot]) -> Plan | None:
    """The plan of the rows gained, or None if no scan of it is among those that have `added` rows.

    Raises NotIncremental if the new rows could change or remove earlier ones.
    """
    if not (grown := [scan for scan in scans_of(plan) if scan in added]):
        return None
    name = grown[0].table.name
    match plan:
        case Scan():
            if not growing_scans(plan):
                raise NotIncremental(f"it reads the positions of rows in {name}")
            return replace(plan, snapshot=added[plan])
        case Union(branches):
            gains = (delta(branch, added) for branch in branches)
            return replace(plan, branches=tuple(filter(None, gains)))
        case Join(kind, left, right):
            new_left, new_right = delta(left, added), delta(right, added)
            if new_left and new_right:
                raise NotIncremental("both sides of a join have new rows")
            if (left if new_left else right) not in _growing_sides(plan):
                raise NotIncremental(
                    f"new rows in {name} can change earlier rows of its {kind.value} join"
                )
            return plan.with_inputs(new_left or left, new_right or right)
        case _ if isinstance(plan, _ROW_BY_ROW):
            return plan.map_inputs(lambda child: delta(child, added) or child)
    clause = _CLAUSES.get(type(plan), "a script")
    raise NotIncremental(f"{clause} needs all the rows of {name}")


def _growing_sides(join: Join) -> tuple[Plan, ...]:
    match join.kind:
        case JoinKind.INNER:
            return join.inputs
        case JoinKind.FULL:
            return ()
    return (join.right if join.kind is JoinKind.RIGHT else join.left,)


def size_of(scans: list[Scan]) -> int:
    return sum(scan.snapshot.size for scan in scans if scan.snapshot)
