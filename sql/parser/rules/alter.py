"""ALTER TABLE, ALTER DATABASE and ANALYZE."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from warre.core.errors import ParseError, SemanticError
from warre.sql.parser import clauses, table_clauses
from warre.sql.parser.clauses import parse_database_name
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.data_types import parse_data_type
from warre.sql.parser.row_formats import parse_file_format
from warre.sql.parser.rules import partitions, table_formats
from warre.sql.statements import alterations
from warre.sql.statements.alterations import ColumnChange, DefinitionChange, PartitionChoice
from warre.sql.statements.base import Statement
from warre.sql.statements.grants import SetOwner
from warre.sql.statements.names import Name, PartitionSpec, PartitionTerm, QualifiedName
from warre.sql.statements.nodes import ColumnDefinition

T = TypeVar("T")
_Action = Callable[[Cursor, QualifiedName, PartitionChoice], Statement]

_UNSUPPORTED = ("UPDATE COLUMNS", "SET SKEWED LOCATION", "ARCHIVE", "UNARCHIVE")


def _alter_table(cursor: Cursor) -> Statement:
    """name [PARTITION (...)] action"""
    table, choice = clauses.parse_qualified_name(cursor), _partition_choice(cursor)
    cursor.refuse(*_UNSUPPORTED, within="ALTER TABLE ...")
    if phrase := cursor.take(*_SHARED_ACTIONS):
        return _SHARED_ACTIONS[phrase](cursor, table, choice)
    if not choice and (phrase := cursor.take(*_DEFINITION_CHANGES)):
        return alterations.AlterDefinition(table, (), _DEFINITION_CHANGES[phrase](cursor))
    if not choice and (phrase := cursor.take(*_TABLE_ACTIONS)):
        return _TABLE_ACTIONS[phrase](cursor, table)
    raise cursor.error("a change such as ADD, DROP, CHANGE, RENAME TO or SET")


def _truncate(cursor: Cursor) -> Statement:
    """[TABLE] name [PARTITION (column [= constant], ...)]"""
    cursor.take("TABLE")
    table = clauses.parse_qualified_name(cursor)
    choice = _partition_choice(cursor)
    cursor.refuse("COLUMNS", within="TRUNCATE of")
    return alterations.TruncateTable(table, choice)


def _partition_choice(cursor: Cursor) -> PartitionChoice:
    """[PARTITION (column [= constant], ...)]"""
    if not cursor.at("PARTITION ("):
        return PartitionChoice()
    cursor.expect("PARTITION")
    items = cursor.parenthesized(_term_or_column)
    return PartitionChoice(
        tuple(item for item in items if isinstance(item, PartitionTerm)),
        tuple(item for item in items if isinstance(item, Name)),
    )


def _term_or_column(cursor: Cursor) -> PartitionTerm | Name:
    column = cursor.name("a partition column")
    if cursor.take("="):
        return PartitionTerm(column, "=", clauses.parse_partition_value(cursor))
    return column


def _closed(choice: PartitionChoice) -> PartitionSpec:
    if choice.open_columns:
        column = choice.open_columns[0]
        raise ParseError(f"expected a value for {column.text!r}", column.position)
    return choice.spec


def _columns(
    rule: Callable[[Cursor], ColumnChange],
    cursor: Cursor,
    table: QualifiedName,
    choice: PartitionChoice,
) -> Statement:
    """change [CASCADE | RESTRICT]"""
    change = rule(cursor)
    reach = cursor.take("CASCADE", "RESTRICT")
    return alterations.AlterColumns(table, choice, change, reach == "CASCADE", reach == "RESTRICT")


def _add_columns(cursor: Cursor) -> ColumnChange:
    return alterations.AddColumns(_listed(cursor, table_clauses.parse_column))


def _listed(cursor: Cursor, rule: Callable[[Cursor], T]) -> tuple[T, ...]:
    return cursor.parenthesized(rule) if cursor.next_is("(") else cursor.separated(rule)


def _add_column(cursor: Cursor, table: QualifiedName) -> Statement:
    """[IF NOT EXISTS] name type, ..."""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    columns = _listed(cursor, table_clauses.parse_column)
    return alterations.EditColumns(table, alterations.AddColumns(columns, if_not_exists))


def _rename_column(cursor: Cursor, table: QualifiedName) -> Statement:
    """old TO new"""
    old_name = cursor.name("a column name")
    cursor.expect("TO")
    change = alterations.RenameColumn(old_name, cursor.name("a column name"))
    return alterations.EditColumns(table, change)


def _drop_columns(cursor: Cursor, table: QualifiedName) -> Statement:
    """[IF EXISTS] name, ..."""
    if_exists = bool(cursor.take("IF EXISTS"))
    names = _listed(cursor, lambda cursor: cursor.name("a column name"))
    return alterations.EditColumns(table, alterations.DropColumns(names, if_exists))


def _replace_columns(cursor: Cursor) -> ColumnChange:
    return alterations.ReplaceColumns(cursor.parenthesized(table_clauses.parse_column))


def _change_column(cursor: Cursor) -> ColumnChange:
    """[COLUMN] old new type [constraint] [COMMENT 'text'] [FIRST | AFTER column]"""
    cursor.take("COLUMN")
    old_name, column = cursor.name("a column name"), table_clauses.parse_column(cursor)
    place = cursor.take("FIRST", "AFTER")
    after = cursor.name("a column name") if place == "AFTER" else None
    return alterations.ChangeColumn(old_name, column, place == "FIRST", after)


def _change_type(cursor: Cursor) -> ColumnChange:
    """name [SET DATA] TYPE type"""
    name = cursor.name("a column name")
    cursor.expect("TYPE", "SET DATA TYPE")
    return alterations.ChangeColumn(name, ColumnDefinition(name, parse_data_type(cursor)))


def _partition_column(cursor: Cursor, table: QualifiedName) -> Statement:
    """(name type [COMMENT 'text'])"""
    cursor.expect("(")
    column = table_clauses.parse_column(cursor)
    cursor.expect(")")
    return alterations.AlterPartitionColumn(table, column)


def _set_file_format(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    """format | INPUTFORMAT 'class' OUTPUTFORMAT 'class' SERDE 'class'"""
    files = parse_file_format(cursor)
    return alterations.AlterFormat(table, choice, files, cursor.string_after("SERDE", "a class"))


def _set_serde(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    """'class' [WITH SERDEPROPERTIES (...)]"""
    serde = cursor.string("a SerDe's class name")
    properties = clauses.parse_properties(cursor) if cursor.take("WITH SERDEPROPERTIES") else {}
    return alterations.AlterFormat(table, choice, serde=serde, properties=properties)


def _set_serde_properties(
    cursor: Cursor, table: QualifiedName, choice: PartitionChoice
) -> Statement:
    return alterations.AlterFormat(table, choice, properties=clauses.parse_properties(cursor))


def _set_location(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    return alterations.SetLocation(table, _closed(choice), clauses.parse_location(cursor))


def _rename(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    """name | PARTITION (...)"""
    if not choice:
        return alterations.RenameTable(table, clauses.parse_qualified_name(cursor))
    cursor.expect("PARTITION")
    return alterations.RenamePartition(table, _closed(choice), clauses.parse_partition_spec(cursor))


def _exchange(cursor: Cursor, table: QualifiedName) -> Statement:
    """(column = constant, ...) WITH TABLE source"""
    spec = clauses.parse_partition_spec(cursor)
    cursor.expect("WITH TABLE")
    return alterations.ExchangePartitions(table, spec, clauses.parse_qualified_name(cursor))


def _compact(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    """'major' | 'minor' [AND WAIT] [WITH OVERWRITE TBLPROPERTIES (...)]"""
    position = cursor.position
    if cursor.string("major or minor").lower() not in ("major", "minor"):
        raise SemanticError("a compaction is 'major' or 'minor'", position)
    cursor.take("AND WAIT")
    if cursor.take("WITH OVERWRITE TBLPROPERTIES"):
        clauses.parse_properties(cursor)  # they tune Hive's compactor
    return alterations.CompactTable(table, _closed(choice))


def _concatenate(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    return alterations.CompactTable(table, _closed(choice), concatenate=True)


def _update_statistics(cursor: Cursor, table: QualifiedName, choice: PartitionChoice) -> Statement:
    """[FOR COLUMN name] SET ('key' = 'value', ...)"""
    column = cursor.name("a column name") if cursor.take("FOR COLUMN", "FOR") else None
    cursor.expect("SET")
    figures = clauses.parse_properties(cursor)
    return alterations.UpdateStatistics(table, _closed(choice), column, figures)


def _definition(
    rule: Callable[[Cursor], DefinitionChange],
    cursor: Cursor,
    table: QualifiedName,
    choice: PartitionChoice,
) -> Statement:
    return alterations.AlterDefinition(table, _closed(choice), rule(cursor))


def _clustered_by(cursor: Cursor) -> DefinitionChange:
    return alterations.SetBucketing(table_clauses.parse_bucketing(cursor))


def _into_buckets(cursor: Cursor) -> DefinitionChange:
    return alterations.SetBucketCount(table_clauses.parse_bucket_count(cursor))


def _touch(cursor: Cursor, table: QualifiedName) -> Statement:
    partition = clauses.parse_optional_partition(cursor)
    return alterations.AlterDefinition(table, partition, alterations.Touch())


def _unset_properties(cursor: Cursor) -> DefinitionChange:
    """[IF EXISTS] ('key', ...)"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return alterations.UnsetProperties(cursor.parenthesized(lambda c: c.string("a key")), if_exists)


def _add_constraint(cursor: Cursor) -> DefinitionChange:
    cursor.index -= 1  # the rule reads the word CONSTRAINT itself
    return alterations.AddConstraint(table_clauses.parse_table_constraint(cursor))


def _set_owner(cursor: Cursor, name: QualifiedName | Name) -> Statement:
    return SetOwner(name, clauses.parse_principal(cursor))


def _alter_database(cursor: Cursor) -> Statement:
    """name SET DBPROPERTIES (...) | SET OWNER ... | SET LOCATION 'path'"""
    name = parse_database_name(cursor)
    match cursor.expect("SET DBPROPERTIES", "SET LOCATION", *clauses.OWNER_PHRASES):
        case "SET DBPROPERTIES":
            return alterations.AlterDatabase(name, properties=clauses.parse_properties(cursor))
        case "SET LOCATION":
            return alterations.AlterDatabase(name, location=clauses.parse_location(cursor))
        case _:
            return _set_owner(cursor, name)


def _analyze(cursor: Cursor) -> Statement:
    """name [PARTITION (...)] COMPUTE STATISTICS [NOSCAN | FOR COLUMNS [column, ...]]"""
    table, choice = clauses.parse_qualified_name(cursor), _partition_choice(cursor)
    cursor.refuse("CACHE METADATA", within="ANALYZE TABLE ...")
    cursor.expect("COMPUTE STATISTICS")
    if not cursor.take("FOR COLUMNS"):
        return alterations.AnalyzeTable(table, choice, scan=not cursor.take("NOSCAN"))
    has_list = cursor.index < len(cursor.tokens)
    columns = cursor.separated(lambda c: c.name("a column name").text) if has_list else ()
    return alterations.AnalyzeTable(table, choice, columns)


# For a table or its partitions
_SHARED_ACTIONS: dict[str, _Action] = {
    "ADD COLUMNS": partial(_columns, _add_columns),
    "REPLACE COLUMNS": partial(_columns, _replace_columns),
    "CHANGE": partial(_columns, _change_column),
    "ALTER COLUMN": partial(_columns, _change_type),
    "SET FILEFORMAT": _set_file_format,
    "SET SERDE": _set_serde,
    "SET SERDEPROPERTIES": _set_serde_properties,
    "SET LOCATION": _set_location,
    "RENAME TO": _rename,
    "COMPACT": _compact,
    "CONCATENATE": _concatenate,
    "UPDATE STATISTICS": _update_statistics,
    "CLUSTERED BY": partial(_definition, _clustered_by),
    "INTO": partial(_definition, _into_buckets),
    "NOT CLUSTERED": partial(_definition, lambda _: alterations.SetBucketing(None)),
    "NOT SORTED": partial(_definition, lambda _: alterations.NotSorted()),
}

_DEFINITION_CHANGES: dict[str, Callable[[Cursor], DefinitionChange]] = {
    "SET TBLPROPERTIES": lambda cursor: alterations.SetProperties(clauses.parse_properties(cursor)),
    "UNSET TBLPROPERTIES": _unset_properties,
    "SKEWED BY": lambda cursor: alterations.SetSkew(table_clauses.parse_skew(cursor)),
    "NOT SKEWED": lambda _: alterations.SetSkew(None),
    "NOT STORED AS DIRECTORIES": lambda _: alterations.NotStoredAsDirectories(),
    "ADD CONSTRAINT": _add_constraint,
    "DROP CONSTRAINT": lambda cursor: alterations.DropConstraint(cursor.name("a constraint name")),
}

_TABLE_ACTIONS: dict[str, Callable[[Cursor, QualifiedName], Statement]] = {
    "PARTITION COLUMN": _partition_column,
    "REFRESH COLUMNS": lambda _, table: alterations.RefreshColumns(table),
    "EXCHANGE PARTITION": _exchange,
    "TOUCH": _touch,
    "ADD COLUMN": _add_column,
    "RENAME COLUMN": _rename_column,
    "DROP COLUMN": _drop_columns,
    "DROP COLUMNS": _drop_columns,
    **dict.fromkeys(clauses.OWNER_PHRASES, _set_owner),
    **table_formats.ALTER_ACTIONS,  # first, or DROP PARTITION would hide DROP PARTITION FIELD
    **partitions.ALTER_ACTIONS,
}

RULES: dict[str, Rule] = {
    "TRUNCATE": _truncate,
    "ALTER TABLE": _alter_table,
    "ALTER DATABASE": _alter_database,
    "ALTER SCHEMA": _alter_database,
    "ANALYZE TABLE": _analyze,
    **partitions.RULES,
    **table_formats.RULES,
}
