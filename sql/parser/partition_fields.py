"""The grammar of PARTITIONED BY, whose keys are columns or, for Iceberg, transforms of them."""

from __future__ import annotations

import re

from warre.catalog.model import PartitionField
from warre.core.errors import SemanticError, unknown_name
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.table_clauses import parse_column
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition

PartitionKey = ColumnDefinition | Name | PartitionField

_NUMBER = re.compile(r"[0-9]{1,9}")
_TIMES = ("year", "month", "day", "hour")
_SIZED = ("bucket", "truncate")
_TRANSFORMS = {
    **{name: name for name in ("identity", *_TIMES, *_SIZED)},
    **{f"{name}s": name for name in _TIMES},
    "date": "day",
    "date_hour": "hour",
}


def parse_partition_keys(cursor: Cursor) -> tuple[PartitionKey, ...]:
    """[SPEC] (column type | column | transform, ...)"""
    cursor.take("SPEC")
    return cursor.parenthesized(parse_partition_key)


def parse_partition_key(cursor: Cursor) -> PartitionKey:
    following = [token.text for token in cursor.tokens[cursor.index + 1 : cursor.index + 2]]
    if following == ["("]:
        return _transform(cursor)
    is_bare = not following or following[0].upper() in (",", ")", "WITH")
    return cursor.name("a column name") if is_bare else parse_column(cursor)


def partition_field(key: PartitionKey) -> PartitionField:
    if isinstance(key, PartitionField):
        return key
    return PartitionField(key.text if isinstance(key, Name) else key.name.text)


def _transform(cursor: Cursor) -> PartitionField:
    """day(column) | bucket(16, column) | bucket(column, 16)"""
    name = cursor.name("a transform")
    if name.text not in _TRANSFORMS:
        raise unknown_name("partition transform", name.text, _TRANSFORMS).at(name.position)
    transform = _TRANSFORMS[name.text]
    arguments = cursor.parenthesized(_argument)
    columns = [each.text for each in arguments if isinstance(each, Name)]
    sizes = [each for each in arguments if isinstance(each, int)]
    if len(columns) != 1 or len(sizes) != (transform in _SIZED) or 0 in sizes:
        wanted = "a positive number and a column" if transform in _SIZED else "one column"
        raise SemanticError(f"{name.text} takes {wanted}", name.position)
    return PartitionField(columns[0], transform, *sizes)


def _argument(cursor: Cursor) -> Name | int:
    return cursor.take_name("a column name") or int(cursor.matching(_NUMBER, "a number")[0])
