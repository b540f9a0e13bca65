"""The error for an unknown function, with a hint only if following it would work."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from warre.core.errors import SemanticError, WarreError, unknown_name
from warre.core.near_names import near_names
from warre.udfs.missing import our_spelling, refuse_if_missing
from warre.udfs.registry import AnalyticFunction, TableFunction, built_ins

if TYPE_CHECKING:
    from warre.sql.analyzer.binder import Binder


def unknown_function(node: exp.Anonymous, binder: Binder) -> WarreError:
    refuse_if_missing(node.name)
    if ours := our_spelling(node.name):
        return SemanticError(f"unknown function {node.name!r}; here that is written {ours}")
    environment = binder.context.environment
    near = near_names(node.name, (*environment.user_functions, *environment.macros, *built_ins()))
    return unknown_name("function", node.name, [name for name in near if _fits(name, node, binder)])


def _fits(name: str, node: exp.Anonymous, binder: Binder) -> bool:
    if isinstance(built_ins().get(name), AnalyticFunction):
        return isinstance(node.parent, exp.Window)
    if isinstance(built_ins().get(name), TableFunction):
        return bool(node.expressions)
    try:
        replace(binder, calls={}).bind(exp.Anonymous(**{**node.args, "this": name}))
    except WarreError:
        return False
    return True
