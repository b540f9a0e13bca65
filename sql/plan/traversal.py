"""Ways to visit and rebuild plans that work for every kind of node."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from graphlib import TopologicalSorter
from typing import Any, TypeVar

from warre.sql.expr.nodes import AggregateCall, Column, Expr, Literal, columns_in, substitute
from warre.sql.expr.window_calls import WindowCall
from warre.sql.plan.nodes import Plan, Project, Reread, Scan, Shared, SortKey
from warre.storage.interface.source import Snapshot

Node = TypeVar("Node", bound=Plan)

_HOLDERS_OF_EXPRESSIONS = (AggregateCall, WindowCall, SortKey)


def bottom_up(plan: Plan, change: Callable[[Plan], Plan]) -> Plan:
    return change(plan.map_inputs(lambda child: bottom_up(child, change)))


def map_expressions(node: Node, change: Callable[[Expr], Expr]) -> Node:
    """The node with `change` applied to each of its expressions and each column that it defines."""

    def visit(part: Any) -> Any:
        if isinstance(part, Expr):
            return change(part)
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if isinstance(part, dict):
            return {visit(key): visit(value) for key, value in part.items()}
        return rebuild(part) if isinstance(part, _HOLDERS_OF_EXPRESSIONS) else part

    def rebuild(holder: Any) -> Any:
        return replace(holder, **{f.name: visit(getattr(holder, f.name)) for f in fields(holder)})

    changed: Node = rebuild(node)
    return changed


def expressions_of(node: Plan) -> list[Expr]:
    found: list[Expr] = []

    def visit(part: Any) -> None:
        if isinstance(part, Expr):
            found.append(part)
        elif isinstance(part, tuple | dict):
            for item in (*part, *part.values()) if isinstance(part, dict) else part:
                visit(item)
        elif part is node or isinstance(part, _HOLDERS_OF_EXPRESSIONS):
            visit(tuple(getattr(part, name) for name in part.__dataclass_fields__))

    visit(node)
    return found


def map_calls(node: Node, change: Callable[[Expr], Expr]) -> Node:
    """Like `map_expressions` but faster, since it skips bare columns and literals."""
    if isinstance(node, Scan):  # spares a visit to each of a wide table's columns
        return replace(node, predicate=change(node.predicate))
    return map_expressions(node, lambda e: e if isinstance(e, Column | Literal) else change(e))


def with_fresh_columns(plan: Plan) -> tuple[Plan, dict[Column, Column]]:
    """A copy of the plan with new column identities, and the map from old columns to new."""
    fresh = {column: column.fresh() for node in plan.walk() for column in node.columns}

    def rename(node: Plan) -> Plan:
        if isinstance(node, Shared):  # its source is not copied
            return Shared(node.source, {fresh[own]: origin for own, origin in node.fields.items()})
        return map_expressions(node, lambda expr: substitute(expr, fresh))

    return bottom_up(plan, rename), fresh


def keep_only(plan: Plan, columns: Sequence[Column]) -> Plan:
    if plan.columns == tuple(columns):
        return plan
    return Project(plan, {column: column for column in columns})


def widened(plan: Plan, exprs: Sequence[Expr]) -> tuple[Plan, tuple[Column, ...]]:
    """The plan with each computed expression added as a column, and the column for each of them."""
    computed = {
        expr: Column(f"_k{position}", expr.type)
        for position, expr in enumerate(exprs)
        if not isinstance(expr, Column)
    }
    if computed:
        kept: dict[Column, Expr] = {column: column for column in plan.columns}
        plan = Project(plan, kept | {column: expr for expr, column in computed.items()})
    return plan, tuple(expr if isinstance(expr, Column) else computed[expr] for expr in exprs)


def columns_read(node: Plan) -> set[Column]:
    return columns_in(*expressions_of(node))


def parts_of(plan: Plan) -> list[Plan]:
    """The plan and every subplan that it shares through `Shared`, consumers before producers."""
    uses: dict[Plan, list[Plan]] = {}
    pending = [plan]
    while pending:
        if (part := pending.pop()) not in uses:
            uses[part] = [node.source for node in part.walk() if isinstance(node, Shared)]
            pending.extend(uses[part])
    return [*TopologicalSorter(uses).static_order()][::-1] if uses[plan] else [plan]


def all_nodes(plan: Plan) -> Iterator[Plan]:
    return (node for part in parts_of(plan) for node in part.walk())


def snapshot_of(reread: Reread) -> Snapshot:
    """The snapshot of the table whose files the node reads again. The plan must be bound."""
    scans = (node for node in all_nodes(reread) if isinstance(node, Scan))
    snapshot = next(scan.snapshot for scan in scans if reread.origin in scan.fields)
    assert snapshot is not None
    return snapshot


def bottom_up_in_parts(plan: Plan, change: Callable[[Plan], Plan]) -> Plan:
    """`bottom_up` in every part, producers first. `change` may make a shared plan of its inputs."""
    changed: dict[Plan, Plan] = {}

    def visit(node: Plan) -> Plan:
        if isinstance(node, Shared) and changed[node.source] is not node.source:
            node = replace(node, source=changed[node.source])
        return change(node)

    for part in reversed(parts_of(plan)):
        changed[part] = bottom_up(part, visit)
    return changed[plan]


def map_parts(plan: Plan, change: Callable[[Plan], Plan]) -> Plan:
    """Apply `change` once to each of `parts_of(plan)`, and point `Shared` nodes at the results."""
    parts = parts_of(plan)
    changed = {part: change(part) for part in parts}
    if len(parts) == 1:
        return changed[plan]

    def relink(node: Plan) -> Plan:
        if isinstance(node, Shared) and node.source in changed:
            return replace(node, source=linked[node.source])
        return node

    linked: dict[Plan, Plan] = {}
    for part in reversed(parts):
        linked[part] = bottom_up(changed[part], relink)
    return linked[plan]
