"""A scan's conditions, as the expression by which Glue filters partitions.

A condition that Glue might read in another way is left out, so it may give more, but never fewer.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from warre.catalog.model import TableColumn
from warre.core.types.data_types import DATE, INTEGERS, STRING
from warre.storage.interface.scans import AnyOf, Bound, Condition

_LONGEST = 2048
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_]*")
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9_ ./:=-]+")


def filter_expression(columns: Collection[TableColumn], conditions: Iterable[Condition]) -> str:
    """Empty if no condition on these partition columns can be sent."""
    expression = ""
    for term in filter(None, (_term(columns, condition) for condition in conditions)):
        longer = f"{expression} AND {term}" if expression else term
        expression = longer if len(longer) <= _LONGEST else expression
    return expression


def _term(columns: Collection[TableColumn], condition: Condition) -> str:
    match condition:
        case Bound(column, operator, value) if column in columns:
            if _PLAIN_NAME.fullmatch(column.name) and (literal := _literal(column, value)):
                return f"{column.name} {operator} {literal}"
        case AnyOf(alternatives):
            choices = [filter_expression(columns, each) for each in alternatives]
            if all(choices):
                return f"({' OR '.join(f'({choice})' for choice in choices)})"
    return ""


def _literal(column: TableColumn, value: object) -> str:
    if column.type in INTEGERS and isinstance(value, int):
        return str(value)
    if column.type in (STRING, DATE) and _PLAIN_TEXT.fullmatch(str(value)):
        return f"'{value}'"
    return ""
