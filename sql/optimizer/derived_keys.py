"""Groups without the keys that follow from the other keys, and computes those once for a group.

Aggregate(Project(t, a, b := a + 1), BY a, b)  ->  Project(Aggregate(t, BY a), a, b := a + 1)
"""

from __future__ import annotations

from dataclasses import replace

from warre.core.types.data_types import FLOATS, is_complex
from warre.sql.expr.nodes import Column, Expr, columns_in, substitute
from warre.sql.plan.nodes import Aggregate, Plan, Project
from warre.sql.plan.traversal import bottom_up, map_parts


def defer_derived_keys(plan: Plan) -> Plan:
    return map_parts(plan, lambda part: bottom_up(part, _defer))


def _defer(node: Plan) -> Plan:
    if not (isinstance(node, Aggregate) and isinstance(below := node.input, Project)):
        return node
    key_of: dict[Column, Expr] = {
        source: key
        for key in node.keys
        if isinstance(source := below.items[key], Column) and _equal_means_same(source)
    }
    read = columns_in(*(argument for call in node.calls.values() for argument in call.arguments))
    derived = {
        key: substitute(value, key_of)
        for key in node.keys
        if not isinstance(value := below.items[key], Column)
        and key not in read
        and not value.is_volatile
        and value.reads <= key_of.keys()
    }
    keys = tuple(key for key in node.keys if key not in derived)
    if not derived or not keys:  # with no key, there would be a group even for no rows
        return node
    rows = replace(below, items={c: item for c, item in below.items.items() if c not in derived})
    grouped = replace(node, input=rows, keys=keys)
    return Project(grouped, {column: derived.get(column, column) for column in node.columns})


def _equal_means_same(column: Column) -> bool:
    """0.0 and -0.0 are one group, but a function can tell them apart."""
    return column.type not in FLOATS and not is_complex(column.type)
