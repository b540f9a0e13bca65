"""Lets a long loop notice a cancellation without being passed the statement's flag."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_CHECKS: ContextVar[list[Callable[[], None]]] = ContextVar("checks")


@contextmanager
def cancelled_by(check: Callable[[], None]) -> Iterator[None]:
    """Until the block ends, this thread's cancel points call `check`, which raises to stop."""
    token = _CHECKS.set(checks := [check])
    try:
        yield
    finally:
        checks.clear()  # a function wrapped by `with_cancel_points` may outlive the block
        _CHECKS.reset(token)


def cancel_point() -> None:
    for check in _CHECKS.get(()):
        check()


def with_cancel_points(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Wrap a function so that it obeys this thread's cancellation on whichever thread it runs."""
    checks = _CHECKS.get([])

    def run(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        token = _CHECKS.set(checks)
        try:
            cancel_point()
            return function(*arguments, **named)
        finally:
            _CHECKS.reset(token)

    return run
