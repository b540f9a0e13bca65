"""Columns, from the text in which another catalog keeps their types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from warre.attached.client import ColumnRecord
from warre.catalog.model import TableColumn
from warre.core.dialects import TRINO, WARRE, Dialect
from warre.core.errors import Unsupported, WarreError
from warre.core.types.data_types import VOID, DataType
from warre.core.types.trino_types import stored_type
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.data_types import parse_data_type
from warre.sql.parser.tokens import tokenize_query
from warre.sql.parser.trino.data_types import parse_type

# A metastore does not quote a field's name, whatever it holds: `struct<user-agent:string>`.
_BARE_FIELD_NAME = re.compile(r"(?<=[<,])\s*+([^<>,:`]++):")
_NO_COMMENT = (None, "", "from deserializer")
_LONGEST_SHOWN = 100


@lru_cache(maxsize=1024)
def hive_type(text: str) -> DataType:
    if text.lower() == "void":
        return VOID
    quoted = _BARE_FIELD_NAME.sub(lambda found: f"`{found[1].rstrip()}`:", text)
    return _parsed(quoted, parse_data_type, WARRE)


def trino_type(text: str) -> DataType:
    return stored_type(_parsed(text, parse_type, TRINO))


def table_columns(
    records: Iterable[ColumnRecord],
    first_id: int = 1,
    type_of: Callable[[str], DataType] = hive_type,
) -> tuple[TableColumn, ...]:
    columns = []
    for number, (name, text, comment) in enumerate(records, first_id):
        try:
            data_type = type_of(text)
        except WarreError:
            shown = text[:_LONGEST_SHOWN]
            raise Unsupported(f"its column {name!r} has the unknown type {shown!r}") from None
        own_comment = None if comment in _NO_COMMENT else comment
        columns.append(TableColumn(number, name.lower(), data_type, own_comment))
    return tuple(columns)


def _parsed(text: str, rule: Callable[[Cursor], DataType], dialect: Dialect) -> DataType:
    cursor = Cursor(tokenize_query(text, 1, 0, dialect), text, dialect=dialect)
    data_type = rule(cursor)
    cursor.expect_end()
    return data_type
