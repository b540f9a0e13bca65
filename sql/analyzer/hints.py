"""The error for an unknown function, with a hint only if following it would work."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from sqlglot import exp

from warre.core.errors import SemanticError, WarreError, unknown_name
from warre.core.near_names import near_names
from warre.sql.analyzer.environment import Environment
from warre.udfs.missing import our_spelling, refuse_if_missing
from warre.udfs.registry import AnalyticFunction, BuiltIn, TableFunction

Bind = Callable[[exp.Expr], object]


def unknown_function(node: exp.Anonymous, environment: Environment, bind: Bind) -> WarreError:
    refuse_if_missing(node.name, environment.builder.dialect)
    built_ins = environment.builder.functions
    if (ours := our_spelling(node.name)) and not environment.builder.dialect.overlay:
        return SemanticError(f"unknown function {node.name!r}; here that is written {ours}")
    near = near_names(node.name, (*environment.user_functions, *environment.macros, *built_ins))
    fitting = [name for name in near if _fits(name, node, bind, built_ins)]
    return unknown_name("function", node.name, fitting)


def _fits(name: str, node: exp.Anonymous, bind: Bind, built_ins: Mapping[str, BuiltIn]) -> bool:
    if isinstance(built_ins.get(name), AnalyticFunction):
        return isinstance(node.parent, exp.Window)
    if isinstance(built_ins.get(name), TableFunction):
        return bool(node.expressions)
    try:
        bind(exp.Anonymous(**{**node.args, "this": name}))
    except WarreError:
        return False
    return True
