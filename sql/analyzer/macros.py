"""Macros: named expressions, which are bound anew in the place of each call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from warre.core.errors import SemanticError, WarreError
from warre.core.types.coercion import converts_implicitly
from warre.core.types.data_types import Field
from warre.sql.analyzer.scope import Scope, ScopeColumn
from warre.sql.expr.nodes import Expr
from warre.sql.parser.syntax import Syntax

if TYPE_CHECKING:
    from warre.sql.analyzer.binder import Binder


@dataclass(frozen=True)
class Macro:
    """`earlier` are the macros that the body can call, as they were at CREATE."""

    name: str
    parameters: tuple[Field, ...]
    body: Syntax
    earlier: Mapping[str, Macro]

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'{p.name} {p.type}' for p in self.parameters)})"


def expand(macro: Macro, arguments: Sequence[Expr], caller: Binder) -> Expr:
    if len(arguments) != len(macro.parameters) or not all(
        converts_implicitly(argument.type, parameter.type)
        for argument, parameter in zip(arguments, macro.parameters, strict=True)
    ):
        given = ", ".join(str(argument.type) for argument in arguments)
        raise SemanticError(f"the macro {macro.signature} cannot take ({given})")
    try:
        return bind_body(macro, arguments, caller)
    except WarreError as error:
        raise type(error)(f"in the macro {macro.name}: {error.message}") from None


def bind_body(macro: Macro, arguments: Sequence[Expr], caller: Binder) -> Expr:
    context = caller.context
    scope = Scope(
        tuple(
            ScopeColumn((), parameter.name, context.builder.cast(argument, parameter.type))
            for parameter, argument in zip(macro.parameters, arguments, strict=True)
        )
    )
    environment = replace(context.environment.in_dialect(macro.body.dialect), macros=macro.earlier)
    inside = replace(context, environment=environment, syntax=macro.body, outer=None)
    return type(caller)(inside, scope, "a macro", depth=caller.depth).bind(macro.body.tree)
