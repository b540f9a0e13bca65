"""CREATE and DROP of functions and macros."""

from __future__ import annotations

from functools import partial

from warre.core.errors import ParseError
from warre.core.types.data_types import DataType, Field, StructType
from warre.sql.parser.clauses import parse_location, parse_qualified_name
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.data_types import parse_data_type
from warre.sql.parser.syntax import parse_expression
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import (
    CreateFunction,
    CreateMacro,
    DropFunction,
    DropMacro,
    ReloadFunctions,
)
from warre.udfs.python.inline import InlineCode


def _create_function(cursor: Cursor, or_replace: bool, temporary: bool) -> CreateFunction:
    """[IF NOT EXISTS] name {AS 'module.function' | inline code} [USING FILE 'path', ...]"""
    if_not_exists = not or_replace and bool(cursor.take("IF NOT EXISTS"))
    name = parse_qualified_name(cursor, "a function name")
    code = cursor.string("module.function") if cursor.take("AS") else _inline_code(cursor)
    files = cursor.separated(_file) if cursor.take("USING") else ()
    return CreateFunction(name, code, files, or_replace, temporary, if_not_exists)


def _inline_code(cursor: Cursor) -> InlineCode:
    """([parameter type, ...]) RETURNS {type | TABLE (column type, ...)} trait... AS $$ code $$"""
    parameters = () if cursor.take("( )") else _fields(cursor)
    cursor.expect("RETURNS")
    gives_rows = bool(cursor.take("TABLE"))
    result = StructType(_fields(cursor)) if gives_rows else parse_data_type(cursor)
    traits = set(iter(lambda: _trait(cursor), None))
    if "LANGUAGE" not in traits:
        raise cursor.error()
    cursor.expect("AS")
    text, position = cursor.code("Python code")
    pure, called_on_null = "DETERMINISTIC" in traits, "CALLED ON NULL INPUT" in traits
    return InlineCode(parameters, result, text, position, gives_rows, pure, called_on_null)


def _trait(cursor: Cursor) -> str | None:
    """LANGUAGE PYTHON | [NOT] DETERMINISTIC | {CALLED | RETURNS NULL} ON NULL INPUT"""
    trait = cursor.take(
        "LANGUAGE",
        "DETERMINISTIC",
        "NOT DETERMINISTIC",
        "CALLED ON NULL INPUT",
        "RETURNS NULL ON NULL INPUT",
    )
    if trait == "LANGUAGE":
        cursor.refuse("JAVA", "JAVASCRIPT", "SCALA", "SQL", within="LANGUAGE")
        cursor.expect("PYTHON")
    return trait


def _fields(cursor: Cursor) -> tuple[Field, ...]:
    """(name type, ...)"""
    fields: dict[str, Field] = {}
    for name, data_type in cursor.parenthesized(_parameter):
        if name.text in fields:
            raise ParseError(f"the name {name.text!r} is given twice", name.position)
        fields[name.text] = Field(name.text, data_type)
    return tuple(fields.values())


def _file(cursor: Cursor) -> str:
    cursor.refuse("JAR", "ARCHIVE", within="USING")
    cursor.expect("FILE")
    return parse_location(cursor)


def _drop_function(cursor: Cursor, temporary: bool) -> DropFunction:
    """[IF EXISTS] name"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return DropFunction(parse_qualified_name(cursor, "a function name"), temporary, if_exists)


def _create_macro(cursor: Cursor) -> CreateMacro:
    """name ([parameter type, ...]) expression"""
    name = cursor.name("a macro name")
    parameters = () if cursor.take("( )") else cursor.parenthesized(_parameter)
    start, cursor.index = cursor.position, len(cursor.tokens)
    return CreateMacro(
        name,
        parameters,
        parse_expression(start.text, start.first_line, start.offset, cursor.dialect),
    )


def _parameter(cursor: Cursor) -> tuple[Name, DataType]:
    return cursor.name("a parameter name"), parse_data_type(cursor)


def _drop_macro(cursor: Cursor) -> DropMacro:
    """[IF EXISTS] name"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return DropMacro(cursor.name("a macro name"), if_exists)


RULES: dict[str, Rule] = {
    "CREATE TEMPORARY MACRO": _create_macro,
    "DROP TEMPORARY MACRO": _drop_macro,
    "CREATE FUNCTION": partial(_create_function, or_replace=False, temporary=False),
    "CREATE OR REPLACE FUNCTION": partial(_create_function, or_replace=True, temporary=False),
    "CREATE TEMPORARY FUNCTION": partial(_create_function, or_replace=False, temporary=True),
    "CREATE OR REPLACE TEMPORARY FUNCTION": partial(
        _create_function, or_replace=True, temporary=True
    ),
    "RELOAD FUNCTION": lambda _: ReloadFunctions(),
    "RELOAD FUNCTIONS": lambda _: ReloadFunctions(),
    "DROP TEMPORARY FUNCTION": partial(_drop_function, temporary=True),
    "DROP FUNCTION": partial(_drop_function, temporary=False),
}
