"""Runs a write again when another statement changed the rows that it had read."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from warre.core.errors import StaleRead
from warre.result import Result
from warre.sql.expr.nodes import UserCall, walk
from warre.sql.plan.nodes import Aggregate, Generate, Plan, PythonStep, Transform, Window
from warre.sql.plan.traversal import all_nodes, expressions_of
from warre.state.activity import Activity
from warre.storage.store import Store
from warre.udfs.binding import Aggregator
from warre.udfs.python.kinds import UserTable

RETRIES = 10


def retrying_stale_reads(attempt: Callable[[], Result], store: Store, activity: Activity) -> Result:
    """Run a statement, and retry it if another commit changed what it read.

    The outcome is as if it had begun after that commit. Retries on one table run one at a time, or
    they would conflict with each other again.
    """
    try:
        return attempt()
    except StaleRead as conflict:
        if activity.statement.has_taken_effect or _ran_user_code(activity):
            raise
        table_id = conflict.table_id
    with store.turn(table_id, activity.cancellation):
        for _ in range(RETRIES - 1):
            with suppress(StaleRead):
                return attempt()
        return attempt()


def _ran_user_code(activity: Activity) -> bool:
    """Whether the plan has a script or Python function, whose effects must not repeat."""
    return activity.plan is not None and any(map(_is_user_code, all_nodes(activity.plan)))


def _is_user_code(node: Plan) -> bool:
    match node:
        case Transform() | PythonStep() | Generate(function=UserTable()):
            return True
        case Aggregate() | Window():
            steps = (call.implementation for call in node.calls.values())
            if any(isinstance(each, Aggregator) and each.user for each in steps):
                return True
    return any(isinstance(part, UserCall) for expr in expressions_of(node) for part in walk(expr))
