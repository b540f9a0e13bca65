"""The CREATE statement that makes a database, a table or a view again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from warre.catalog.model import (
    Bucketing,
    Constraint,
    ConstraintKind,
    Database,
    Skew,
    Table,
    TableColumn,
    TableKind,
    TableName,
    ViewDefinition,
)
from warre.catalog.names import split_database
from warre.core.dialects import WARRE, Dialect
from warre.core.settings import Settings
from warre.ddl.constraints import KEY_KINDS, has_given_name, referenced
from warre.sql.quoting import quoted_name, quoted_text, type_text, without_variables
from warre.state.catalog import SessionCatalog
from warre.storage.table_formats import lake_kind


def database_text(database: Database, catalog: SessionCatalog) -> str:
    lines = [
        f"CREATE DATABASE {quoted_name(split_database(database.name)[1])}",
        *_comment(database.comment),
    ]
    if database.location and database.location != catalog.store.database_location(database.name):
        lines.append(f"LOCATION {quoted_text(database.location)}")
    return "\n".join([*lines, *_properties("WITH DBPROPERTIES", database.properties)])


def table_text(table: Table, name: str, catalog: SessionCatalog, settings: Settings) -> str:
    """`name` is quoted already, with or without its database."""
    if table.view is None:
        return "\n".join(_table(table, name, catalog, settings))
    write = _materialized_view if table.is_materialized_view else _view
    lines = [*write(table, table.view, name, catalog), *_dialect(table.view.dialect, settings)]
    return "\n".join([*lines, f"AS {_stored_sql(table.view.text, table.view.dialect)}"])


def constraint_text(
    constraint: Constraint, catalog: SessionCatalog, settings: Settings
) -> str | None:
    """None for a foreign key whose table or columns have been dropped."""
    words = [constraint.kind.value]
    if constraint.kind in KEY_KINDS:
        words.append(_names(constraint.columns))
    if constraint.kind is ConstraintKind.FOREIGN_KEY:
        if (reference := referenced(constraint, catalog.metastore)) is None:
            return None
        words += ["REFERENCES", _table_name(reference[0]), _names(reference[1])]
    if constraint.expression:
        words += [_stored_sql(constraint.expression, constraint.dialect)]
        words += _dialect(constraint.dialect, settings)
    words.append("ENABLE" if constraint.enabled else "DISABLE")
    words.append("RELY" if constraint.rely else "NORELY")
    return " ".join(words)


def _table(table: Table, name: str, catalog: SessionCatalog, settings: Settings) -> Iterator[str]:
    temporary = "TEMPORARY " if table.temporary else ""
    external = "EXTERNAL " if table.kind is TableKind.EXTERNAL else ""
    elements = [_column(table, column, catalog, settings) for column in table.columns]
    elements += _constraints(table, filter(_is_of_table, table.constraints), catalog, settings)
    yield _listing(f"CREATE {temporary}{external}TABLE {name}", elements)
    yield from _comment(table.comment)
    if table.partition_columns:
        yield _listing(
            "PARTITIONED BY",
            (_column(table, c, catalog, settings) for c in table.partition_columns),
        )
    if table.partitioning:
        keys = (str(replace(key, column=quoted_name(key.column))) for key in table.partitioning)
        yield _listing("PARTITIONED BY SPEC", keys)
    if table.bucketing:
        yield from _bucketing(table.bucketing)
    if table.skew:
        yield _skew(table.skew)
    yield from _storage(table, catalog)


def _view(table: Table, view: ViewDefinition, name: str, catalog: SessionCatalog) -> Iterator[str]:
    columns = (" ".join([quoted_name(c.name), *_comment(c.comment)]) for c in table.all_columns)
    yield _listing(f"CREATE {'TEMPORARY ' * table.temporary}VIEW {name}", columns)
    yield from _comment(table.comment)
    if table.partition_columns:
        yield f"PARTITIONED ON {_names(column.name for column in table.partition_columns)}"
    yield from _properties("TBLPROPERTIES", table.properties)


def _materialized_view(
    table: Table, view: ViewDefinition, name: str, catalog: SessionCatalog
) -> Iterator[str]:
    yield f"CREATE MATERIALIZED VIEW {name}{'' if view.rewrite_enabled else ' DISABLE REWRITE'}"
    yield from _comment(table.comment)
    if table.partition_columns:
        yield f"PARTITIONED ON {_names(column.name for column in table.partition_columns)}"
    yield from _storage(table, catalog)


def _storage(table: Table, catalog: SessionCatalog) -> Iterator[str]:
    """The storage clauses of SHOW CREATE TABLE.

    The usual location is left out, so that a copy under another name gets its own folder.
    """
    format = table.format
    usual = None if table.is_attached else catalog.store.table_location(table.name)
    is_at_home = table.location == usual or (
        table.temporary and table.location.startswith(f"{catalog.store.root}/.")
    )
    if kind := lake_kind(format):
        yield f"STORED BY {kind.name.upper()}"
    elif not (format.implicit and is_at_home and table.kind is TableKind.MANAGED):
        yield f"ROW FORMAT SERDE {quoted_text(format.serde)}"
        yield from _properties("WITH SERDEPROPERTIES", format.properties)
        yield f"STORED AS INPUTFORMAT {quoted_text(format.input_format)}"
        yield f"OUTPUTFORMAT {quoted_text(format.output_format)}"
    if not is_at_home:
        yield f"LOCATION {quoted_text(table.location)}"
    yield from _properties("TBLPROPERTIES", table.properties)


def _column(table: Table, column: TableColumn, catalog: SessionCatalog, settings: Settings) -> str:
    own = (c for c in table.constraints if c.columns == (column.name,) and not _is_of_table(c))
    words = [
        quoted_name(column.name),
        type_text(column.type),
        *_constraints(table, own, catalog, settings),
    ]
    return " ".join([*words, *_comment(column.comment)])


def _is_of_table(constraint: Constraint) -> bool:
    return constraint.kind in KEY_KINDS or not constraint.columns


def _constraints(
    table: Table, constraints: Iterable[Constraint], catalog: SessionCatalog, settings: Settings
) -> Iterator[str]:
    for constraint in constraints:
        if text := constraint_text(constraint, catalog, settings):
            is_named = has_given_name(table, constraint)
            yield f"CONSTRAINT {quoted_name(constraint.name)} {text}" if is_named else text


def _bucketing(bucketing: Bucketing) -> Iterator[str]:
    yield f"CLUSTERED BY {_names(bucketing.columns)}"
    keys = [
        f"{quoted_name(c.name)} {'DESC' if c.descending else 'ASC'}" for c in bucketing.sorted_by
    ]
    if keys:
        yield f"SORTED BY ({', '.join(keys)})"
    yield f"INTO {bucketing.count} BUCKETS"


def _skew(skew: Skew) -> str:
    values = ", ".join(
        f"({', '.join('NULL' if part is None else quoted_text(part) for part in value)})"
        for value in skew.values
    )
    directories = " STORED AS DIRECTORIES" if skew.as_directories else ""
    return f"SKEWED BY {_names(skew.columns)} ON ({values}){directories}"


def _stored_sql(text: str, dialect: Dialect) -> str:
    """Trino's strings have no escape that could hide a `${`."""
    return text if dialect.trino_grammar else without_variables(text)


def _dialect(dialect: Dialect, settings: Settings) -> list[str]:
    """The IN DIALECT clause, left out if the text and the session both use the default."""
    is_plain = dialect == settings.dialect == WARRE
    return [] if is_plain else [f"IN DIALECT {quoted_text(dialect.name)}"]


def _comment(comment: str | None) -> list[str]:
    return [] if comment is None else [f"COMMENT {quoted_text(comment)}"]


def _properties(opening: str, properties: Mapping[str, str]) -> list[str]:
    pairs = [f"{quoted_text(key)}={quoted_text(text)}" for key, text in sorted(properties.items())]
    return [_listing(opening, pairs)] if pairs else []


def _listing(opening: str, items: Iterable[str]) -> str:
    return f"{opening} (\n  " + ",\n  ".join(items) + ")"


def _names(names: Iterable[str]) -> str:
    return f"({', '.join(map(quoted_name, names))})"


def _table_name(name: TableName) -> str:
    return f"{quoted_name(name.database)}.{quoted_name(name.table)}"
