"""Finds the handler of a statement by its class."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache, singledispatch
from typing import TYPE_CHECKING

from warre.core.errors import Internal
from warre.result import Result
from warre.sql.statements.nodes import Query, Statement

if TYPE_CHECKING:
    from warre.session import Session


@singledispatch
def handle(statement: object, session: Session) -> Result:
    raise Internal(f"{type(statement).__name__} has no handler")


def load_handler(statement: Statement) -> None:
    """Each module of this package registers its handlers. A query waits only for its own."""
    if isinstance(statement, Query):
        importlib.import_module("warre.handlers.data.queries")
    else:
        _load_all()


@cache
def _load_all() -> None:
    package = importlib.import_module("warre.handlers")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
