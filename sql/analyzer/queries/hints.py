"""Join hints, such as /*+ MAPJOIN(small) */. As in Hive, others are only comments."""

from __future__ import annotations

import re
from collections.abc import Set

from sqlglot import exp

from warre.sql.analyzer.scope import Relation
from warre.sql.expr.nodes import Column, columns_in
from warre.sql.plan.nodes import Hinted, Join, Plan

_JOIN_HINT = re.compile(r"\b(mapjoin|broadcast|streamtable)\s*\(([^)]*)\)")


def with_hints(hint: exp.Hint | None, source: Relation) -> Relation:
    plan = source.plan
    for name, aliases in _JOIN_HINT.findall(hint.name.lower() if hint else ""):
        for alias in re.findall(r"\w+", aliases):
            if columns := columns_in(*(entry.value for entry in source.scope.star((alias,)))):
                plan = _marked(plan, columns, broadcast=name != "streamtable")
    return Relation(plan, source.scope)


def _marked(plan: Plan, columns: Set[Column], *, broadcast: bool) -> Plan:
    """The plan, with a hint on the input of its joins that gives the columns."""
    if not columns <= set(plan.columns):
        return plan
    if isinstance(plan, Join):
        return plan.map_inputs(lambda side: _marked(side, columns, broadcast=broadcast))
    return Hinted(plan, broadcast)
