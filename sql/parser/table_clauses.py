"""The parts of a table's definition: columns, constraints, buckets and skew."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from warre.catalog.model import Bucketing, ConstraintKind, Skew, SortColumn
from warre.core.errors import ParseError, SemanticError
from warre.core.types.data_types import DataType
from warre.sql.parser.clauses import parse_dialect, parse_partition_value, parse_qualified_name
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.data_types import parse_data_type
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition, ConstraintDefinition

MAX_BUCKETS = 100_000

_TABLE_CONSTRAINTS = ("PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK (", "CONSTRAINT")
_SWITCHES = ("ENABLE", "DISABLE", "ENFORCED", "NOT ENFORCED")
_AFTER_EXPRESSION = (
    *_SWITCHES, ",", ")", "RELY", "NORELY", "COMMENT", "CONSTRAINT", "NOT NULL", "CHECK",
    "DEFAULT", "PRIMARY KEY", "UNIQUE", "REFERENCES", "FIRST", "AFTER", "CASCADE", "RESTRICT",
    "IN DIALECT",
)  # fmt: skip
_DEFAULT_CALLS = (
    "CAST", "CURRENT_USER", "CURRENT_DATE", "CURRENT_TIMESTAMP", "DECIMAL", "CHAR", "VARCHAR",
)  # fmt: skip
_COUNT = re.compile(r"[0-9]{1,9}")


def parse_column_names(cursor: Cursor) -> tuple[str, ...]:
    """(column, ...)"""
    return cursor.parenthesized(lambda cursor: cursor.name("a column name").text)


def parse_table_elements(
    cursor: Cursor,
) -> tuple[tuple[ColumnDefinition, ...], tuple[ConstraintDefinition, ...]]:
    """(column | constraint, ...)"""
    elements = cursor.parenthesized(_table_element)
    return (
        tuple(element for element in elements if isinstance(element, ColumnDefinition)),
        tuple(element for element in elements if isinstance(element, ConstraintDefinition)),
    )


def _table_element(cursor: Cursor) -> ColumnDefinition | ConstraintDefinition:
    if any(map(cursor.at, _TABLE_CONSTRAINTS)):
        return parse_table_constraint(cursor)
    return parse_column(cursor)


def parse_column(
    cursor: Cursor, parse_type: Callable[[Cursor], DataType] = parse_data_type
) -> ColumnDefinition:
    """name type [constraint]... [COMMENT 'text']"""
    name = cursor.name("a column name")
    data_type = parse_type(cursor)
    constraints = []
    while constraint := _column_constraint(cursor, name):
        constraints.append(constraint)
    comment = cursor.string_after("COMMENT", "a comment")
    return ColumnDefinition(name, data_type, comment, tuple(constraints))


def _column_constraint(cursor: Cursor, column: Name) -> ConstraintDefinition | None:
    """[CONSTRAINT name] NOT NULL | DEFAULT x | CHECK x | PRIMARY KEY | UNIQUE | REFERENCES ..."""
    position, name = cursor.position, _constraint_name(cursor)
    phrases = ("NOT NULL", "DEFAULT", "CHECK", "PRIMARY KEY", "UNIQUE", "REFERENCES")
    phrase = cursor.expect(*phrases) if name else cursor.take(*phrases)
    if phrase is None:
        return None
    kind = ConstraintKind.FOREIGN_KEY if phrase == "REFERENCES" else ConstraintKind(phrase)
    return _rest(cursor, ConstraintDefinition(name, kind, (column.text,), position=position))


def parse_table_constraint(cursor: Cursor) -> ConstraintDefinition:
    """[CONSTRAINT name] PRIMARY KEY (...) | UNIQUE (...) | FOREIGN KEY (...) ... | CHECK x"""
    position, name = cursor.position, _constraint_name(cursor)
    kind = ConstraintKind(cursor.expect("PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK"))
    columns = () if kind is ConstraintKind.CHECK else parse_column_names(cursor)
    if kind is ConstraintKind.FOREIGN_KEY:
        cursor.expect("REFERENCES")
    return _rest(cursor, ConstraintDefinition(name, kind, columns, position=position))


def _constraint_name(cursor: Cursor) -> str | None:
    return cursor.name("a constraint name").text if cursor.take("CONSTRAINT") else None


def _rest(cursor: Cursor, start: ConstraintDefinition) -> ConstraintDefinition:
    """[expression [IN DIALECT 'name'] | table (column, ...)] [ENABLE | DISABLE] [[NO]RELY]"""
    if start.kind is ConstraintKind.FOREIGN_KEY:
        parent = parse_qualified_name(cursor)
        start = replace(start, parent=parent, parent_columns=parse_column_names(cursor))
    elif start.kind in (ConstraintKind.DEFAULT, ConstraintKind.CHECK):
        expression = _expression_text(cursor, start.kind)
        dialect = parse_dialect(cursor) if cursor.take("IN DIALECT") else cursor.dialect
        start = replace(start, expression=expression, dialect=dialect)
    enabled = cursor.take(*_SWITCHES) not in ("DISABLE", "NOT ENFORCED")
    if cursor.take("VALIDATE", "NOVALIDATE") == "VALIDATE":
        message = "the rows that a table already has are never validated; write NOVALIDATE"
        raise SemanticError(message, start.position)
    rely = cursor.take("RELY", "NORELY")
    return replace(start, enabled=enabled, rely=rely == "RELY" if rely else enabled)


def _expression_text(cursor: Cursor, kind: ConstraintKind) -> str:
    """The tokens up to the next clause, which are analyzed once the table's columns are known."""
    first, depth, previous = cursor.index, 0, ""
    while cursor.index < len(cursor.tokens):
        may_end = depth == 0 and cursor.index > first and previous != "IS"
        if may_end and any(map(cursor.at, _AFTER_EXPRESSION)):
            break
        if cursor.at("SELECT"):
            raise SemanticError(f"{kind.value} cannot hold a subquery", cursor.position)
        if kind is ConstraintKind.DEFAULT and cursor.at("(") and _is_other_call(previous):
            raise SemanticError(
                "DEFAULT takes a constant, CURRENT_DATE, CURRENT_TIMESTAMP or CURRENT_USER(),"
                " or a CAST of one",
                cursor.position,
            )
        depth += cursor.at("(") - cursor.at(")")
        previous = cursor.tokens[cursor.index].text.upper()
        cursor.index += 1
    if cursor.index == first or depth:
        raise ParseError(f"expected an expression after {kind.value}", cursor.position)
    return cursor.text[cursor.tokens[first].start : cursor.tokens[cursor.index - 1].end + 1]


def _is_other_call(word: str) -> bool:
    return word.isidentifier() and word not in _DEFAULT_CALLS


def parse_bucketing(cursor: Cursor) -> Bucketing:
    """What follows CLUSTERED BY: (column, ...) [SORTED BY (column [DESC], ...)] INTO n BUCKETS"""
    columns = parse_column_names(cursor)
    sorted_by = cursor.parenthesized(_sort_column) if cursor.take("SORTED BY") else ()
    cursor.expect("INTO")
    return Bucketing(columns, parse_bucket_count(cursor), sorted_by)


def parse_bucket_count(cursor: Cursor) -> int:
    """n BUCKETS"""
    position = cursor.position
    count = int(cursor.matching(_COUNT, "a number of buckets")[0])
    if not 1 <= count <= MAX_BUCKETS:
        raise SemanticError(f"a table has from 1 to {MAX_BUCKETS:,} buckets", position)
    cursor.expect("BUCKETS")
    return count


def _sort_column(cursor: Cursor) -> SortColumn:
    name = cursor.name("a column name")
    descending = cursor.take("ASC", "DESC") == "DESC"
    nulls = cursor.take("NULLS FIRST", "NULLS LAST")
    if nulls == ("NULLS FIRST" if descending else "NULLS LAST"):
        message = "a bucket is sorted ASC NULLS FIRST or DESC NULLS LAST"
        raise SemanticError(message, name.position)
    return SortColumn(name.text, descending)


def parse_skew(cursor: Cursor) -> Skew:
    """What follows SKEWED BY: (column, ...) ON (value | (value, ...), ...) [STORED AS ...]"""
    columns = parse_column_names(cursor)
    cursor.expect("ON")
    position = cursor.position
    values = cursor.parenthesized(_skewed_value)
    if any(len(value) != len(columns) for value in values):
        message = f"each skewed value needs {len(columns)} part(s), one for each column"
        raise SemanticError(message, position)
    return Skew(columns, values, as_directories=bool(cursor.take("STORED AS DIRECTORIES")))


def _skewed_value(cursor: Cursor) -> tuple[str | None, ...]:
    if cursor.at("("):
        return cursor.parenthesized(parse_partition_value)
    return (parse_partition_value(cursor),)
