"""Functions that a Python program hands to its connection."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from warre.session import Session
from warre.state.user_code import check_function_name


def create_function(
    session: Session, name: str, function: Callable[..., Any], pure: bool, returns: str | None
) -> None:
    """Make a live function, which may be a closure, a temporary function of the session."""
    from warre.udfs.python.callee import options_of
    from warre.udfs.python.definitions import read_definition
    from warre.udfs.python.loading import pickled_code

    check_function_name(name)
    name, marked = name.lower(), options_of(function)
    options = replace(marked, pure=pure or marked.pure, returns=returns or marked.returns)
    callee = read_definition(name, function, options)
    code = pickled_code(name, callee, session.user_code.resources, [function])
    with session.new_statement():
        session.user_code.functions[name] = session.user_code.load(name, code)
