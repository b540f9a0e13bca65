"""CREATE and DROP FUNCTION, and functions that a Python program hands over."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from warre.catalog.functions import StoredFunction
from warre.core.errors import Position, SemanticError, UserCodeError, unknown_name
from warre.core.settings import DROP_IGNORES_MISSING
from warre.core.types.data_types import Primitive
from warre.handlers.dispatch import handle
from warre.handlers.schema.databases import find_database
from warre.handlers.session.resources import with_files
from warre.query.permanent_functions import VisibleFunctions, load_from_files
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import CreateFunction, DropFunction, Name, ReloadFunctions
from warre.udfs.python.functions import UserFunction
from warre.udfs.python.inline import inline_module
from warre.udfs.registry import built_ins
from warre.user_paths import absolute_path


@handle.register
def create_declared_function(statement: CreateFunction, session: Session) -> Result:
    _check_name(statement.name.name, statement.name.position)
    (_create_temporary if statement.temporary else _create_permanent)(statement, session)
    return Result()


@handle.register
def drop_function(statement: DropFunction, session: Session) -> Result:
    name, position = statement.name.name, statement.name.position
    is_bare = statement.name.database is None
    stored = session.store.metastore.functions.find(
        statement.name.database or session.database, name
    )
    is_temporary = is_bare and name in session.user_functions
    if is_temporary and statement.temporary:
        del session.user_functions[name]
    elif stored and not statement.temporary:
        with session.store.transaction(session.warn) as transaction:
            transaction.drop_function(stored)
    elif statement.if_exists and (stored or is_temporary):
        pass
    elif stored:
        raise SemanticError(f"{stored.full_name} is permanent; use DROP FUNCTION", position)
    elif is_temporary:
        raise SemanticError(f"{name} is temporary; use DROP TEMPORARY FUNCTION", position)
    elif is_bare and name in built_ins() and not statement.if_exists:
        raise SemanticError(f"{name} is built in, and cannot be dropped", position)
    elif not (statement.if_exists or session.settings[DROP_IGNORES_MISSING]):
        raise unknown_name("function", name, VisibleFunctions.of(session)).at(position)
    return Result()


@handle.register
def reload_functions(statement: ReloadFunctions, session: Session) -> Result:
    """There is nothing to do, since each statement looks in the catalog."""
    return Result()


def create_function(
    session: Session, name: str, function: Callable[..., Any], pure: bool, returns: str | None
) -> None:
    """Make a live function, which may be a closure, a temporary function of the session."""
    from warre.udfs.python.callee import options_of
    from warre.udfs.python.definitions import read_definition
    from warre.udfs.python.loading import pickled_code

    _check_name(name)
    name, marked = name.lower(), options_of(function)
    options = replace(marked, pure=pure or marked.pure, returns=returns or marked.returns)
    callee = read_definition(name, function, options)
    code = pickled_code(name, callee, session.resources, [function])
    with session.new_statement():
        session.user_functions[name] = session.python_workers.load(name, code, session.cancellation)


def _check_name(name: str, position: Position | None = None) -> None:
    if not re.fullmatch(r"\w+", name):
        message = f"a function's name has only letters, digits and _, unlike {name!r}"
        raise SemanticError(message, position)
    if name.lower() in map(str, Primitive):
        raise SemanticError(f"{name}(x) is a cast; choose another name", position)


def _create_temporary(statement: CreateFunction, session: Session) -> None:
    name = statement.name.name
    if statement.name.database is not None:
        raise SemanticError("a temporary function belongs to no database", statement.name.position)
    if not (statement.if_not_exists and name in session.user_functions):
        resources = with_files(statement.files, session)
        session.user_functions[name] = _loaded(name, statement, resources, session)
        session.resources[:] = resources


def _create_permanent(statement: CreateFunction, session: Session) -> None:
    """It is loaded again from the files to be kept, which proves that they are enough."""
    from warre.udfs.python.bundles import bundle

    name, position = statement.name.name, statement.name.position
    database = find_database(Name(statement.name.database or session.database, position), session)
    full_name = f"{database.name}.{name}"
    if not statement.or_replace and session.store.metastore.functions.find(database.name, name):
        if statement.if_not_exists:
            return
        message = f"function {full_name} already exists; use CREATE OR REPLACE FUNCTION"
        raise SemanticError(message, position)
    code = _loaded(full_name, statement, with_files(statement.files, session), session).code
    target, files = str(code.target), bundle(code, list(map(absolute_path, statement.files)))
    try:
        function = load_from_files(full_name, target, files, session)
    except (UserCodeError, SemanticError) as error:
        raise UserCodeError(
            f"function {full_name} would not work from the warehouse alone; "
            f"name all that it reads in USING FILE\n{error.message}"
        ) from None
    stored = StoredFunction(
        uuid4().hex, database.name, name, target, function.signature, function.help
    )
    with session.store.transaction(session.warn) as transaction:
        transaction.create_function(stored, files, statement.or_replace)
    session.loaded_functions[stored.id] = function
    if name in built_ins() or name in session.user_functions or name in session.macros:
        session.warn(f"{name} alone means another function, so call this as {full_name}")


def _loaded(
    name: str, statement: CreateFunction, resources: Sequence[str], session: Session
) -> UserFunction:
    from warre.udfs.python.loading import named_code, written_code

    if isinstance(statement.code, str):
        code = named_code(statement.code, resources)
    else:
        code = written_code(name, *inline_module(statement.name.name, statement.code), resources)
    return session.python_workers.load(name, code, session.cancellation)
