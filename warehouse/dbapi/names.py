"""Tables' names as Python callers give them: `[[catalog.]database.]table`."""

from __future__ import annotations

import re

from warre.dbapi.exceptions import ProgrammingError
from warre.sql.quoting import quoted_name
from warre.sql.statements.names import QualifiedName

_TABLE_NAME = re.compile(r"\s*((?:(?:\w+|`\w+`)\.){0,2}(?:\w+|`\w+`))\s*")


def table_name(text: str) -> QualifiedName:
    if not (match := isinstance(text, str) and _TABLE_NAME.fullmatch(text)):
        raise ProgrammingError(f"{text!r} is not a table's name")
    database, _, name = match[1].replace("`", "").lower().rpartition(".")
    return QualifiedName(database or None, name)


def is_table_name(text: str) -> bool:
    return bool(_TABLE_NAME.fullmatch(text))


def quoted_table(name: QualifiedName) -> str:
    return ".".join(quoted_name(part) for part in (name.database, name.name) if part)


def query_of(source: str) -> str:
    """The query for a source of rows, which may be given as a table's name or as a query."""
    if not isinstance(source, str):
        raise ProgrammingError(f"a source is a table's name or a SELECT, not {source!r}")
    if is_table_name(source):
        return f"SELECT * FROM {quoted_table(table_name(source))}"
    return source.strip().removesuffix(";")
