"""Tells when two plans give the same rows, although each has its own columns."""

from __future__ import annotations

from collections.abc import Hashable

from warre.sql.expr.nodes import AggregateCall, Call, Column, Literal
from warre.sql.plan.nodes import Aggregate, Filter, Join, Plan, Project, Scan, Shared, Union


class _Unrepeatable(Exception):
    pass


def fingerprint(plan: Plan) -> Hashable | None:
    """A value that is equal for plans that give the same rows, column by column.

    None if the plan is not deterministic, or has a kind of node that is not compared.
    """
    numbers: dict[Column, int] = {}

    def key(part: object) -> Hashable:
        match part:
            case Column():
                return numbers.setdefault(part, len(numbers))
            case Literal():
                return part
            case tuple():
                return tuple(map(key, part))
            case dict():
                return key(tuple(part.items()))
            case Call(name, arguments, data_type) if not part.is_volatile:
                return name, data_type, part.other_dialect, key(arguments)
            case AggregateCall(name, arguments, distinct) if not part.implementation.user:
                return name, distinct, part.other_dialect, key(arguments)
            case Scan(_, fields, predicate, snapshot) if snapshot:
                columns = tuple((key(own), field.id) for own, field in fields.items())
                return snapshot.fingerprint(), columns, key(predicate)
            case Shared(source, fields):
                return source, tuple((key(own), origin) for own, origin in fields.items())
            case Filter(child, predicate):
                return Filter, key((child, predicate))
            case Project(child, items):
                return Project, key((child, items))
            case Aggregate(child, keys, calls):
                return Aggregate, key((child, keys, calls))
            case Join(kind, left, right, condition):
                return kind, key((left, right, condition))
            case Union(branches, fields):
                return Union, key((branches, fields))
        raise _Unrepeatable

    try:
        return key(plan)
    except _Unrepeatable:
        return None
