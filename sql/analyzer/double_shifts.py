"""Rejects `from_utc_timestamp` of a column that a subquery has already converted to local time."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from warre.core.errors import SemanticError
from warre.core.settings import TIME_ZONE, Settings
from warre.core.types.data_types import INSTANT, TIMESTAMP, is_numeric
from warre.core.values.time_zones import python_zone
from warre.sql.expr.builder import prints_instant
from warre.sql.expr.nodes import Call, Column, Expr, walk
from warre.sql.plan.nodes import Plan, Project, Shared
from warre.sql.plan.traversal import all_nodes, expressions_of

_SEASONS = (datetime(2025, 1, 1), datetime(2025, 7, 1))


def refuse_double_shifts(plan: Plan, settings: Settings) -> None:
    zone = python_zone(settings[TIME_ZONE])
    if not settings.dialect.times_are_instants or not any(map(zone.utcoffset, _SEASONS)):
        return
    definitions: dict[Column, Expr] = {}
    shifted: list[Column] = []
    for node in all_nodes(plan):
        if isinstance(node, Project | Shared):
            items = node.items if isinstance(node, Project) else node.fields
            definitions.update(item for item in items.items() if item[0] is not item[1])
        for expr in (part for whole in expressions_of(node) for part in walk(whole)):
            match expr:
                case Call("from_utc_timestamp", (Column() as column, _), other_dialect=None):
                    shifted.append(column)
    for column in shifted:
        if _is_session_clock(column, definitions):
            raise SemanticError(
                f"from_utc_timestamp would shift {column.name!r} twice, since it is already the "
                "session's local time; give it the number or the instant that it was made from"
            )


def _is_session_clock(expr: Expr, definitions: Mapping[Column, Expr]) -> bool:
    while isinstance(expr, Column) and expr in definitions:
        expr = definitions[expr]
    match expr:
        case Call("from_unixtime", other_dialect=None):
            return prints_instant(expr)
        case Call("cast", (operand,), other_dialect=None) if expr.type is TIMESTAMP:
            is_absolute = operand.type is INSTANT or is_numeric(operand.type)
            return is_absolute or _is_session_clock(operand, definitions)
    return False
