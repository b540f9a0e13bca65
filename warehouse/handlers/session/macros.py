"""CREATE and DROP TEMPORARY MACRO."""

from __future__ import annotations

from warre.core.errors import SemanticError, unknown_name
from warre.core.types.data_types import Field
from warre.ddl.missing_objects import report_missing
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.result import Result
from warre.sql.analyzer.analyze import check_macro
from warre.sql.analyzer.macros import Macro
from warre.sql.statements.nodes import CreateMacro, DropMacro


@handler
def create_macro(statement: CreateMacro, engine: Engine) -> Result:
    """As in Hive, it replaces any macro or temporary function of the same name."""
    parameters: dict[str, Field] = {}
    for name, data_type in statement.parameters:
        if name.text in parameters:
            raise SemanticError(f"two parameters are named {name.text!r}", name.position)
        parameters[name.text] = Field(name.text, data_type)
    macro = Macro(
        statement.name.text,
        tuple(parameters.values()),
        statement.body,
        dict(engine.user_code.macros),
    )
    check_macro(macro, environment_of(engine))
    engine.user_code.macros[macro.name] = macro
    engine.user_code.functions.pop(macro.name, None)
    return Result()


@handler
def drop_macro(statement: DropMacro, engine: Engine) -> Result:
    name, macros = statement.name, engine.user_code.macros
    if not (macros.pop(name.text, None) or statement.if_exists):
        error = unknown_name("macro", name.text, macros).at(name.position)
        report_missing(error, engine.settings, engine.activity.warn)
    return Result()
