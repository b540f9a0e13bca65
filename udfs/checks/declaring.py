"""Decorators with which a function's declaration rejects bad constant arguments.

    @scalar("sha2", ...)
    @checks_integer(1, one_of((224, 256, 384, 512), "the sizes"))
    def sha2(call): ...

A check gives what is wrong with a value and what would work, or None if the value is sound. It
never sees NULL or a value that varies by row, and runs only in a dialect that `checks_constants`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, Protocol, TypeVar

from warre.core.types.data_types import BIGINT, INTEGERS, STRING, DataType, is_text
from warre.udfs.binding import Invocation
from warre.udfs.registry import Binder, Implementation

Value = TypeVar("Value")
Check = Callable[[Value], str | None]


class _Decorator(Protocol):
    def __call__(self, bind: Binder[Implementation], /) -> Binder[Implementation]: ...


def checks_text(at: int | slice, check: Check[str]) -> _Decorator:
    """Check the arguments at these positions, where they are constant text."""
    return _before_binding(lambda call: check_text(call, at, check))


def checks_integer(at: int | slice, check: Check[int]) -> _Decorator:
    """Check the arguments at these positions, where they are constant integers."""
    return _before_binding(lambda call: check_integer(call, at, check))


def check_text(call: Invocation, at: int | slice, check: Check[str]) -> None:
    """Check a text argument from inside a binder, when the check depends on other arguments."""
    _check(call, at, check, STRING)


def check_integer(call: Invocation, at: int | slice, check: Check[int]) -> None:
    _check(call, at, check, BIGINT)


def one_of(choices: Collection[object], plural: str) -> Check[object]:
    """A check that the value is one of `choices`. Text may be in any case; list it in capitals."""
    listed = f"{plural} are {', '.join(map(str, choices))}"
    return lambda v: None if (v.upper() if isinstance(v, str) else v) in choices else listed


def at_least(least: int, fault: str) -> Check[int]:
    return lambda number: fault if number < least else None


def not_empty(fault: str) -> Check[str]:
    return lambda text: None if text else fault


def _check(call: Invocation, at: int | slice, check: Check[Any], read_as: DataType) -> None:
    if not call.dialect.checks_constants:
        return
    for argument in call.arguments[slice(at, at + 1) if isinstance(at, int) else at]:
        applies = is_text(argument.type) if read_as is STRING else argument.type in INTEGERS
        value = argument.constant(read_as) if applies and argument.constant else None
        if value is not None and (fault := check(value)):
            raise call.refusal(value, fault)


def _before_binding(check: Callable[[Invocation], None]) -> _Decorator:
    def decorate(bind: Binder[Implementation]) -> Binder[Implementation]:
        @wraps(bind)
        def checked(call: Invocation) -> Implementation:
            check(call)
            return bind(call)

        return checked

    return decorate
