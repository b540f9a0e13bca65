"""How deep a query may be, and the room on the stack that such a query needs."""

from __future__ import annotations

import sys

from warre.core.errors import Position, SemanticError

MAX_NESTING = 256
"""Levels of parentheses, calls, operators or subqueries. AND, OR and UNION chains are flat."""

MAX_PLAN_DEPTH = 1_000
"""Operators from a table to the result, through all joins, subqueries and CTEs."""

_FRAMES_PER_LEVEL = 16


def too_deep(position: Position | None) -> SemanticError:
    return SemanticError(
        f"the query is nested more than {MAX_NESTING} levels deep; compute a part of it first",
        position,
    )


def reserve_stack() -> None:
    """Raise Python's recursion limit enough for any query that is within these limits."""
    needed = _FRAMES_PER_LEVEL * (MAX_NESTING + MAX_PLAN_DEPTH)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), needed))
