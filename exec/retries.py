"""Runs a task again after a transient error. Only the attempt that succeeds has any output."""

from __future__ import annotations

from collections.abc import Callable

from warre.core.context import Cancellation
from warre.core.errors import TransientError
from warre.exec.outlet import Outlet
from warre.exec.task.runner import TaskOutput, Written

_PAUSES = (0.05, 0.1, 0.2, 0.4)


def with_retries(
    attempt: Callable[[], TaskOutput[Written]],
    cancellation: Cancellation,
    outlet: Outlet | None = None,
) -> TaskOutput[Written]:
    """A task that has used its outlet is not run again, which would repeat those rows."""
    failures = 0
    while True:
        try:
            output = attempt()
        except TransientError as fault:
            if outlet and outlet.is_used:
                fault.message += "; run the statement again"
                raise
            if failures == len(_PAUSES):
                fault.message += f"; the task failed {failures + 1} times"
                raise
            cancellation.sleep(_PAUSES[failures])
            failures += 1
        else:
            if failures:
                output.counters.add("attempts failed", failures)
            return output
