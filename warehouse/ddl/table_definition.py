"""Checks a CREATE TABLE and makes the `Table` that it describes, without saving it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from uuid import uuid4

from warre.catalog.model import Format, LocationKind, Owner, Table, TableColumn, TableKind
from warre.core.errors import Position, SemanticError, unknown_name
from warre.core.settings import DEFAULT_FILE_FORMAT, MANAGED_FILE_FORMAT, Settings
from warre.core.types import data_types
from warre.core.types.data_types import DataType, Field
from warre.ddl.constraints import find_columns, with_constraints
from warre.ddl.lake_definition import existing_table, refuse_foreign_clauses, unused_location
from warre.ddl.python_serdes import parser_fields, with_parser_located
from warre.query.engine import Engine
from warre.sql.parser.row_formats import combined_format
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition, CreateTable
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.storage.formats.registry import (
    LOG,
    PARQUET,
    TEXT,
    check_format,
    inference_for,
    is_of_format,
    schema_columns,
    stored_as,
)
from warre.storage.table_formats import lake_kind
from warre.storage.tables.inference import files_at, folder_columns, storable
from warre.storage.tables.lake_folders import lake_format_at
from warre.storage.tables.projection import TEMPLATE
from warre.user_paths import path_or_url, table_location

MAX_NAME_LENGTH = 128

_NAME = re.compile(r"[\w/]+", re.ASCII)
_FILE_PROPERTIES = ("avro.", "orc.", "parquet.", "serialization.", "bucketing_version")
_DELETING_PROPERTIES = ("external.table.purge", "partition.retention.period")
UNSTORABLE = (data_types.VOID, data_types.INTERVAL_YEAR_MONTH, data_types.INTERVAL_DAY_TIME)


def define_table(
    statement: CreateTable, engine: Engine, fields: Sequence[Field] | None = None
) -> Table:
    """`fields` are the columns of the query, for CREATE TABLE AS SELECT."""
    check_name("table", statement.name.name, statement.name.position)
    name = engine.catalog.table_name(statement.name)
    if statement.like:
        statement = _spelled_out(statement, engine.catalog.find_relation(statement.like))
    if statement.file_format and (lake := lake_kind(statement.file_format)):
        refuse_foreign_clauses(statement, lake)
        return _define_lake_table(statement, engine, fields)
    if fields is not None and statement.partition_names:
        fields, keys = partitioned_fields(fields, statement.partition_names)
        statement = replace(statement, partition_columns=_of_fields(keys))
    properties = dict(statement.properties)
    comment = properties.pop("comment", statement.comment)
    if properties.get(TEMPLATE):
        properties[TEMPLATE] = path_or_url(properties[TEMPLATE])
    external = properties.pop("EXTERNAL", "").lower() == "true" or statement.external
    location, location_kind = _location(statement, engine.catalog)
    external = external or location_kind is not LocationKind.FOLDER
    format = with_parser_located(_format(statement, external, engine.settings), engine.user_code)
    if statement.location is not None and not statement.columns and fields is None:
        statement, format = _inferred(statement, format, location, location_kind)
    elif format.serde == LOG.serde and statement.location is not None:
        _, format = _inferred(statement, format, location, location_kind)
    declared = statement.columns or _of_fields(fields or parser_fields(format, engine.user_code))
    if dictated := schema_columns(format, properties):
        if fields and [f.type for f in fields] != [column.type for column in dictated]:
            wanted = ", ".join(str(column.type) for column in dictated)
            raise SemanticError(f"the Avro schema needs a query whose columns are {wanted}")
        declared = _definitions(dictated)
    columns = numbered_columns(declared, statement.partition_columns, statement.name.position)
    table = Table(
        id=uuid4().hex,
        name=name,
        kind=TableKind.EXTERNAL if external else TableKind.MANAGED,
        columns=columns[: len(declared)],
        partition_columns=columns[len(declared) :],
        location=location,
        location_kind=location_kind,
        format=format,
        properties=properties,
        comment=comment,
        bucketing=statement.bucketing,
        skew=statement.skew,
        owner=_owner(statement, engine.catalog),
        temporary=statement.temporary,
    )
    check_table(table)
    if format.serde == LOG.serde and statement.location is not None:
        _say_log_format(table, engine.activity)
    inline = [c for d in (*declared, *statement.partition_columns) for c in d.constraints]
    return with_constraints(table, (*inline, *statement.constraints), engine)


def _define_lake_table(
    statement: CreateTable, engine: Engine, fields: Sequence[Field] | None
) -> Table:
    """One that exists already is returned opened. A new one has no version yet."""
    assert statement.file_format is not None
    location, location_kind = _location(statement, engine.catalog)
    properties = dict(statement.properties)
    comment = properties.pop("comment", statement.comment)
    external = properties.pop("EXTERNAL", "").lower() == "true" or statement.external
    table = Table(
        id=uuid4().hex,
        name=engine.catalog.table_name(statement.name),
        kind=TableKind.EXTERNAL if external else TableKind.MANAGED,
        columns=(),
        partition_columns=(),
        location=location if statement.location is not None else unused_location(location),
        location_kind=location_kind,
        format=statement.file_format,
        properties=properties,
        comment=comment,
        owner=_owner(statement, engine.catalog),
    )
    if statement.location and (found := existing_table(table, statement, engine.catalog)):
        return found
    declared = (*(statement.columns or _of_fields(fields or ())), *statement.partition_columns)
    columns = numbered_columns(declared, (), statement.name.position)
    find_columns(columns, list({field.column for field in statement.partitioning}))
    table = replace(table, columns=columns, partitioning=statement.partitioning)
    return with_constraints(table, [c for each in declared for c in each.constraints], engine)


def _owner(statement: CreateTable, catalog: SessionCatalog) -> Owner | None:
    """A table that replaces another has its owner, as it has its grants."""
    old = catalog.metastore.table(catalog.table_name(statement.name), statement.temporary)
    return old.owner if old else catalog.owner


def _say_log_format(table: Table, activity: Activity) -> None:
    from warre.storage.formats.logs.formats import RECOGNIZED
    from warre.storage.formats.logs.recognition import choice_of

    if RECOGNIZED in table.format.properties:
        activity.inform(f"Reading {table.name.table} as {choice_of(table.format.properties)}.")


def check_table(table: Table) -> None:
    """Raise if the parts of a definition do not fit together."""
    if table.temporary and table.partition_columns:
        raise SemanticError("a temporary table cannot have partition columns")
    check_format(table.format, table.columns, table.properties)
    is_transactional = table.properties.get("transactional", "").lower() == "true"
    if is_transactional and table.kind is TableKind.EXTERNAL:
        raise SemanticError("an external table cannot be transactional")
    if table.kind is TableKind.MANAGED and table.location_kind is not LocationKind.FOLDER:
        raise SemanticError(f"a table over a {table.location_kind.value} must be external")
    if table.bucketing:
        find_columns(table.columns, table.bucketing.columns)
        find_columns(table.columns, [column.name for column in table.bucketing.sorted_by])
    if table.skew:
        find_columns(table.columns, table.skew.columns)


def _location(statement: CreateTable, catalog: SessionCatalog) -> tuple[str, LocationKind]:
    if statement.location is not None:
        return table_location(statement.location)
    if statement.temporary:
        return catalog.store.temporary_location(), LocationKind.FOLDER
    usual = catalog.store.table_location(catalog.table_name(statement.name))
    is_taken = lake_format_at(usual, LocationKind.FOLDER)  # as by a renamed Iceberg table
    return unused_location(usual) if is_taken else usual, LocationKind.FOLDER


def _inferred(
    statement: CreateTable, format: Format, location: str, kind: LocationKind
) -> tuple[CreateTable, Format]:
    """The definition with columns inferred from the files, and partition columns from folders."""
    files = files_at(location, kind)
    keys = statement.partition_columns or _of_fields(folder_columns(location, kind, files))
    statement = replace(statement, partition_columns=keys)
    infer = inference_for(format)
    if infer is None or schema_columns(format, statement.properties):
        return statement, format
    found = infer(files, {**format.properties, **statement.properties})
    if not (files or found.columns or statement.columns):
        what = "is empty" if kind is LocationKind.FILE else "has no files, or only empty ones"
        raise SemanticError(f"{location} {what}, so it gives no columns; list the columns")
    # Some writers keep a partition column in the files too.
    taken = {key.name.text for key in keys}
    columns = tuple(c for c in _of_fields(storable(found.columns)) if c.name.text not in taken)
    properties = {**format.properties, **found.properties}
    return replace(statement, columns=columns), replace(format, properties=properties)


def _of_fields(fields: Sequence[Field]) -> tuple[ColumnDefinition, ...]:
    return tuple(ColumnDefinition(Name(field.name.lower()), field.type) for field in fields)


def partitioned_fields(
    fields: Sequence[Field], names: Sequence[Name]
) -> tuple[list[Field], list[Field]]:
    """A query's fields, as those that go into files and those that the names pick for folders."""
    data, keys = list(fields), list[Field]()
    for name in names:
        if any(key.name.lower() == name.text for key in keys):
            raise SemanticError(f"{name.text!r} is named twice", name.position)
        known = [field.name.lower() for field in data]
        if name.text not in known:
            raise unknown_name("column", name.text, known).at(name.position)
        keys.append(data.pop(known.index(name.text)))
    if not data:
        raise SemanticError("at least one column must stay out of the partitions")
    return data, keys


def numbered_fields(data: Sequence[Field], keys: Sequence[Field]) -> tuple[TableColumn, ...]:
    return numbered_columns(_of_fields(data), _of_fields(keys), None)


def following_schema(table: Table, catalog: SessionCatalog) -> Table:
    """The table with the columns of its Avro schema, if it has one. Known names keep their ids."""
    dictated = schema_columns(table.format, table.properties)
    if dictated is None:
        return table
    numbered_columns(_definitions(dictated), _definitions(table.partition_columns), None)
    known = {column.name: column for column in table.columns}
    new_ids = count(catalog.metastore.next_column_id(table))
    columns = (
        replace(known[column.name], type=column.type, comment=column.comment)
        if column.name in known
        else replace(column, id=next(new_ids))
        for column in dictated
    )
    return replace(table, columns=tuple(columns))


def _definitions(columns: Sequence[TableColumn]) -> tuple[ColumnDefinition, ...]:
    return tuple(ColumnDefinition(Name(c.name), c.type, c.comment) for c in columns)


def _spelled_out(statement: CreateTable, model: Table) -> CreateTable:
    """Expand LIKE, which copies columns and storage, but no other property or constraint."""
    inherited = {k: v for k, v in model.properties.items() if k.startswith(_FILE_PROPERTIES)}
    statement = replace(
        statement,
        columns=_definitions(model.columns),
        partition_columns=_definitions(model.partition_columns),
        bucketing=model.bucketing,
        skew=model.skew,
        partitioning=model.partitioning,
    )
    if statement.row_format or statement.file_format:
        return statement
    if model.format.implicit:
        return replace(statement, file_format=PARQUET) if _holds_parquet(statement) else statement
    properties = {**inherited, **statement.properties}
    return replace(statement, file_format=model.format, properties=properties)


def all_properties(table: Table) -> Mapping[str, str]:
    """The properties with `EXTERNAL` and `comment`, which we keep apart and Hive does not."""
    external = {"EXTERNAL": "TRUE"} if table.kind is TableKind.EXTERNAL else {}
    comment = {} if table.comment is None else {"comment": table.comment}
    return {**table.properties, **external, **comment}


def _holds_parquet(statement: CreateTable) -> bool:
    """Whether LOCATION holds Parquet. If not, a table over it that names no format is text."""
    files = files_at(*table_location(statement.location)) if statement.location else []
    return bool(files) and is_of_format(files[0], PARQUET)


def warn_of_idle_properties(properties: Mapping[str, str], activity: Activity) -> None:
    for key in _DELETING_PROPERTIES:
        if properties.get(key, "false").lower() != "false":
            activity.warn(f"{key} is kept but not acted on, so it deletes no files")


def check_name(what: str, name: str, position: Position | None) -> None:
    if not _NAME.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        raise SemanticError(
            f"a {what} name is at most {MAX_NAME_LENGTH} of the characters a-z, 0-9, _ and /",
            position,
        )


def numbered_columns(
    data: Sequence[ColumnDefinition], partition: Sequence[ColumnDefinition], at: Position | None
) -> tuple[TableColumn, ...]:
    if not data:
        raise SemanticError(
            "a table needs a list of columns, or AS SELECT, or a LOCATION that is "
            "STORED AS LOG, CSV, JSONFILE, PARQUET, ORC or AVRO",
            at,
        )
    for column in partition:
        if data_types.is_complex(column.type):
            message = f"a partition column must have a primitive type, not {column.type}"
            raise SemanticError(message, column.name.position)
        if column.type is data_types.INSTANT:
            message = f"a partition's name holds no time zone, so use TIMESTAMP, not {column.type}"
            raise SemanticError(message, column.name.position)
    columns: dict[str, TableColumn] = {}
    for number, column in enumerate((*data, *partition), start=1):
        name = column.name.text
        if name in columns:
            both = columns[name].id <= len(data) < number
            why = "; a partition column is listed only in PARTITIONED BY" if both else ""
            raise SemanticError(f"two columns are named {name!r}{why}", column.name.position)
        _check_storable(column)
        columns[name] = TableColumn(number, name, column.type, column.comment)
    return tuple(columns.values())


def _check_storable(column: ColumnDefinition) -> None:
    if any(leaf in UNSTORABLE for leaf in _leaves(column.type)):
        raise SemanticError(
            f"column {column.name.text!r} has the type {column.type}, which no table can hold;"
            " CAST it to another"
        )


def _leaves(data_type: DataType) -> Iterator[DataType]:
    match data_type:
        case data_types.ArrayType(element):
            yield from _leaves(element)
        case data_types.MapType(key, value):
            yield from (*_leaves(key), *_leaves(value))
        case data_types.StructType(fields):
            yield from (leaf for field in fields for leaf in _leaves(field.type))
        case _:
            yield data_type


def _format(statement: CreateTable, external: bool, settings: Settings) -> Format:
    files = statement.file_format or _default_file_format(external, settings)
    rows = statement.row_format
    if rows is None:
        ours_alone = not external and statement.location is None
        return files or (replace(PARQUET, implicit=True) if ours_alone else TEXT)
    return combined_format(files, rows) if files else rows


def _default_file_format(external: bool, settings: Settings) -> Format | None:
    name = (None if external else settings[MANAGED_FILE_FORMAT]) or settings[DEFAULT_FILE_FORMAT]
    return stored_as(name) if name else None
