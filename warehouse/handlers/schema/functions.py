"""CREATE and DROP FUNCTION."""

from __future__ import annotations

from collections.abc import Sequence
from uuid import uuid4

from warre.catalog.functions import StoredFunction
from warre.core.errors import SemanticError, UserCodeError, unknown_name
from warre.core.settings import Settings
from warre.ddl.missing_objects import report_missing
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import CreateFunction, DropFunction, ReloadFunctions
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode, check_function_name
from warre.storage.commit.changes import databases as database_changes
from warre.udfs.python.functions import UserFunction
from warre.udfs.python.inline import inline_module
from warre.udfs.registry import built_ins
from warre.udfs.reserved import is_reserved
from warre.user_paths import absolute_path


@handler
def create_declared_function(
    statement: CreateFunction, catalog: SessionCatalog, user_code: UserCode
) -> Result:
    check_function_name(statement.name.name, statement.name.position)
    if statement.temporary:
        _create_temporary(statement, user_code)
    else:
        _create_permanent(statement, catalog, user_code)
    return Result()


@handler
def drop_function(
    statement: DropFunction, catalog: SessionCatalog, settings: Settings, user_code: UserCode
) -> Result:
    name, position = statement.name.name, statement.name.position
    is_bare = statement.name.database is None
    stored = catalog.metastore.functions.find(statement.name.database or catalog.database, name)
    is_temporary = is_bare and name in user_code.functions
    if is_temporary and statement.temporary:
        del user_code.functions[name]
    elif stored and not statement.temporary:
        catalog.commit(database_changes.DropFunction(stored))
    elif statement.if_exists and (stored or is_temporary):
        pass
    elif stored:
        raise SemanticError(f"{stored.full_name} is permanent; use DROP FUNCTION", position)
    elif is_temporary:
        raise SemanticError(f"{name} is temporary; use DROP TEMPORARY FUNCTION", position)
    elif is_bare and name in built_ins() and not statement.if_exists:
        raise SemanticError(f"{name} is built in, and cannot be dropped", position)
    elif not statement.if_exists:
        error = unknown_name("function", name, user_code.visible_functions()).at(position)
        report_missing(error, settings, catalog.warn)
    return Result()


@handler
def reload_functions(statement: ReloadFunctions) -> Result:
    """There is nothing to do, since each statement looks in the catalog."""
    return Result()


def _create_temporary(statement: CreateFunction, user_code: UserCode) -> None:
    name = statement.name.name
    if statement.name.database is not None:
        raise SemanticError("a temporary function belongs to no database", statement.name.position)
    if not (statement.if_not_exists and name in user_code.functions):
        resources = user_code.with_files(statement.files)
        user_code.functions[name] = _loaded(name, statement, resources, user_code)
        user_code.resources[:] = resources


def _create_permanent(
    statement: CreateFunction, catalog: SessionCatalog, user_code: UserCode
) -> None:
    """Store a function and its source files in the catalog.

    The function is loaded again from just the files to be stored, to prove that they suffice.
    """
    from warre.udfs.python.bundles import bundle

    name, position = statement.name.name, statement.name.position
    database = catalog.find_database(Name(statement.name.database or catalog.database, position))
    full_name = f"{database.name}.{name}"
    if not statement.or_replace and catalog.metastore.functions.find(database.name, name):
        if statement.if_not_exists:
            return
        message = f"function {full_name} already exists; use CREATE OR REPLACE FUNCTION"
        raise SemanticError(message, position)
    code = _loaded(full_name, statement, user_code.with_files(statement.files), user_code).code
    target, files = str(code.target), bundle(code, list(map(absolute_path, statement.files)))
    try:
        function = user_code.load_from_files(full_name, target, files)
    except (UserCodeError, SemanticError) as error:
        raise UserCodeError(
            f"function {full_name} would not work from the warehouse alone; "
            f"name all that it reads in USING FILE\n{error.message}"
        ) from None
    stored = StoredFunction(
        uuid4().hex, database.name, name, target, function.signature, function.help
    )
    catalog.commit(database_changes.CreateFunction(stored, files, statement.or_replace))
    user_code.loaded[stored.id] = function
    if is_reserved(name) or name in user_code.functions or name in user_code.macros:
        catalog.warn(f"{name} alone means another function, so call this as {full_name}")


def _loaded(
    name: str, statement: CreateFunction, resources: Sequence[str], user_code: UserCode
) -> UserFunction:
    from warre.udfs.python.loading import named_code, written_code

    if isinstance(statement.code, str):
        code = named_code(statement.code, resources)
    else:
        code = written_code(name, *inline_module(statement.name.name, statement.code), resources)
    return user_code.load(name, code)
