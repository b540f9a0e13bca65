"""CREATE and DROP TEMPORARY MACRO."""

from __future__ import annotations

from warre.core.errors import SemanticError, unknown_name
from warre.core.settings import DROP_IGNORES_MISSING
from warre.core.types.data_types import Field
from warre.handlers.dispatch import handle
from warre.query.planning import environment_of
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import check_macro
from warre.sql.analyzer.macros import Macro
from warre.sql.statements.nodes import CreateMacro, DropMacro


@handle.register
def create_macro(statement: CreateMacro, session: Session) -> Result:
    """As in Hive, it replaces any macro or temporary function of the same name."""
    parameters: dict[str, Field] = {}
    for name, data_type in statement.parameters:
        if name.text in parameters:
            raise SemanticError(f"two parameters are named {name.text!r}", name.position)
        parameters[name.text] = Field(name.text, data_type)
    macro = Macro(
        statement.name.text, tuple(parameters.values()), statement.body, dict(session.macros)
    )
    check_macro(macro, environment_of(session))
    session.macros[macro.name] = macro
    session.user_functions.pop(macro.name, None)
    return Result()


@handle.register
def drop_macro(statement: DropMacro, session: Session) -> Result:
    name = statement.name
    may_be_missing = statement.if_exists or session.settings[DROP_IGNORES_MISSING]
    if not (session.macros.pop(name.text, None) or may_be_missing):
        raise unknown_name("macro", name.text, session.macros).at(name.position)
    return Result()
