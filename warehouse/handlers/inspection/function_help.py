"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from warre.core.errors import unknown_name
from warre.core.settings import Settings
from warre.ddl.name_patterns import names_like
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import DescribeFunction, ShowFunctions
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode
from warre.udfs.reference import description
from warre.udfs.registry import built_ins


@handler
def show_functions(statement: ShowFunctions, user_code: UserCode, settings: Settings) -> Result:
    """A permanent function is listed with its database, and matches with or without it."""
    known = user_code.function_names(settings.dialect)
    bare = {name: name.rpartition(".")[2] or name for name in known}
    matches = set(names_like([*known, *bare.values()], statement.pattern))
    names = [name for name in known if name in matches or bare[name] in matches]
    return Result.of_text(["tab_name"], [[name] for name in names])


@handler
def describe_function(
    statement: DescribeFunction,
    catalog: SessionCatalog,
    user_code: UserCode,
    activity: Activity,
    settings: Settings,
) -> Result:
    """As in Hive, an unknown name is an answer and not an error."""
    name = ".".join(filter(None, (statement.name.database, statement.name.name)))
    if function := user_code.functions.get(name):
        lines = _described(name + function.signature, function.help or "A temporary function.")
    elif stored := user_code.visible_functions().stored(name):
        lines = _described(stored.full_name + stored.signature, stored.help or "A function.")
        if statement.extended:
            files = catalog.metastore.functions.file_names(stored)
            lines += [f"Function: {stored.target}", *(f"File: {path}" for path in files)]
    elif macro := user_code.macros.get(name):
        lines = [f"{macro.signature} - A temporary macro."]
    elif built_in := built_ins(settings.dialect).get(name):
        lines = description(built_in, name, extended=statement.extended)
    else:
        known = user_code.function_names(settings.dialect)
        activity.warn(unknown_name("function", name, known).message)
        lines = [f"Function '{name}' does not exist."]
    return Result.of_text(["tab_name"], [[line] for line in lines])


def _described(signature: str, help_text: str) -> list[str]:
    return f"{signature} - {help_text}".splitlines()
