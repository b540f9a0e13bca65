"""Finds the handler of a statement, and gives it the parts of the session that it asks for.

A handler is a function marked `@handler`. The annotation of its first parameter says which
statement it carries out. Each further parameter is named after a field of `SessionParts`:

    @handler
    def reset(statement: Reset, settings: Settings) -> Result: ...
"""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from functools import cache, singledispatch
from typing import TYPE_CHECKING, NamedTuple

from warre.core.cancel_points import cancelled_by
from warre.core.errors import Internal
from warre.core.settings import Settings
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements.base import Query, Statement
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode
from warre.state.variables import Variables

if TYPE_CHECKING:
    from warre.guards.guard import Guard


class SessionParts(NamedTuple):
    """What a handler may ask for. Only one that analyzes or runs a query needs `engine`."""

    catalog: SessionCatalog
    settings: Settings
    variables: Variables
    user_code: UserCode
    activity: Activity
    guard: Guard | None
    engine: Engine


@singledispatch
def _handlers(statement: object) -> Result:
    raise Internal(f"{type(statement).__name__} has no handler")


handler = _handlers.register


def handle(statement: Statement, parts: SessionParts) -> Result:
    with cancelled_by(parts.activity.cancellation.check), parts.catalog.lakes.at_one_moment():
        if isinstance(statement, Query):  # a query starts sooner if it imports only its own handler
            importlib.import_module("warre.handlers.data.queries")
        else:
            from warre.ddl.lake.routing import run_on_lake_table

            if (result := run_on_lake_table(statement, parts.engine)) is not None:
                return result
            _import_all_handlers()
        function = _handlers.dispatch(type(statement))
        return function(statement, *(getattr(parts, name) for name in _parts_wanted(function)))


@cache
def _parts_wanted(function: Callable[..., Result]) -> list[str]:
    return list(inspect.signature(function).parameters)[1:]


@cache
def _import_all_handlers() -> None:
    package = importlib.import_module("warre.handlers")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
