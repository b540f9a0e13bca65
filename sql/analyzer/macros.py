"""Macros: named expressions, which are expanded at each call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from warre.core.errors import SemanticError
from warre.core.types.coercion import converts_implicitly
from warre.core.types.data_types import Field
from warre.sql.analyzer.scope import Scope, ScopeColumn
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.nodes import Expr
from warre.sql.parser.syntax import Syntax


@dataclass(frozen=True)
class Macro:
    """A macro. `earlier` are the macros that existed at its CREATE, which its body can call."""

    name: str
    parameters: tuple[Field, ...]
    body: Syntax
    earlier: Mapping[str, Macro]

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'{p.name} {p.type}' for p in self.parameters)})"

    def scope(self, arguments: Sequence[Expr], builder: ExpressionBuilder) -> Scope:
        """The names that the body sees: each parameter, standing for its argument."""
        return Scope(
            tuple(
                ScopeColumn((), parameter.name, builder.cast(argument, parameter.type))
                for parameter, argument in zip(self.parameters, arguments, strict=True)
            )
        )

    def check_arguments(self, arguments: Sequence[Expr]) -> None:
        if len(arguments) != len(self.parameters) or not all(
            converts_implicitly(argument.type, parameter.type)
            for argument, parameter in zip(arguments, self.parameters, strict=True)
        ):
            given = ", ".join(str(argument.type) for argument in arguments)
            raise SemanticError(f"the macro {self.signature} cannot take ({given})")
