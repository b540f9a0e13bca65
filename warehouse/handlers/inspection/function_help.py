"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from warre.core.errors import unknown_name
from warre.handlers.dispatch import handle
from warre.handlers.inspection.show import names_like
from warre.query.permanent_functions import VisibleFunctions
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import DescribeFunction, ShowFunctions
from warre.udfs.reference import description
from warre.udfs.registry import built_ins


@handle.register
def show_functions(statement: ShowFunctions, session: Session) -> Result:
    """A permanent function is listed with its database, and matches with or without it."""
    known = function_names(session)
    bare = {name: name.rpartition(".")[2] or name for name in known}
    matches = set(names_like([*known, *bare.values()], statement.pattern))
    names = [name for name in known if name in matches or bare[name] in matches]
    return Result.of_text(["tab_name"], [[name] for name in names])


@handle.register
def describe_function(statement: DescribeFunction, session: Session) -> Result:
    """As in Hive, an unknown name is an answer and not an error."""
    name = ".".join(filter(None, (statement.name.database, statement.name.name)))
    if function := session.user_functions.get(name):
        lines = _described(name + function.signature, function.help or "A temporary function.")
    elif stored := VisibleFunctions.of(session).stored(name):
        lines = _described(stored.full_name + stored.signature, stored.help or "A function.")
        if statement.extended:
            files = session.store.metastore.functions.file_names(stored)
            lines += [f"Function: {stored.target}", *(f"File: {path}" for path in files)]
    elif macro := session.macros.get(name):
        lines = [f"{macro.signature} - A temporary macro."]
    elif name in built_ins():
        lines = description(built_ins()[name], name, extended=statement.extended)
    else:
        session.warn(unknown_name("function", name, function_names(session)).message)
        lines = [f"Function '{name}' does not exist."]
    return Result.of_text(["tab_name"], [[line] for line in lines])


def _described(signature: str, help_text: str) -> list[str]:
    return f"{signature} - {help_text}".splitlines()


def function_names(session: Session) -> list[str]:
    permanent = session.store.metastore.functions.names()
    return sorted({*built_ins(), *session.user_functions, *session.macros, *permanent})
