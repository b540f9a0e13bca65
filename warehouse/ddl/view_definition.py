"""Checks a CREATE VIEW and makes the record that it describes, without saving it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from warre.catalog.model import NO_FORMAT, Table, TableColumn, TableKind, TableName, ViewDefinition
from warre.core.errors import SemanticError
from warre.core.types.data_types import Field, is_complex
from warre.ddl.table_definition import check_name
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.sql.analyzer.analyze import Selection, analyze
from warre.sql.parser.syntax import Syntax
from warre.sql.statements.names import Name, NamedFiles, QualifiedName
from warre.sql.statements.views import CreateView, ViewColumn


def define_view(statement: CreateView, engine: Engine) -> Table:
    check_name("view", statement.name.name, statement.name.position)
    name = engine.catalog.table_name(statement.name)
    selection, definition = analyze_definition(
        name, statement.query, statement.text, engine, statement.temporary
    )
    columns = _columns(statement, selection.fields)
    count = len(columns) - len(statement.partitioned_on)
    _check_partitioning(columns, statement.partitioned_on)
    properties = dict(statement.properties)
    return Table(
        id=uuid4().hex,
        name=name,
        kind=TableKind.VIEW,
        columns=columns[:count],
        partition_columns=columns[count:],
        location="",
        format=NO_FORMAT,
        comment=properties.pop("comment", statement.comment),
        properties=properties,
        owner=engine.catalog.owner,
        view=definition,
        temporary=statement.temporary,
    )


def analyze_definition(
    name: TableName, query: Syntax, text: str, engine: Engine, temporary: bool = False
) -> tuple[Selection, ViewDefinition]:
    """The query of a view or a materialized view, and a record of what its names mean now."""
    environment = environment_of(engine)
    sources: dict[TableName, tuple[str, ...]] = {}

    def find_source(source_name: QualifiedName) -> Table:
        source = environment.find_table(source_name)
        if source.name == name:
            raise SemanticError(f"view {name} would be defined in terms of itself")
        if source.temporary and not temporary:
            noun = "temporary view" if source.view else source.noun
            raise SemanticError(f"a view cannot read {source.name}, which is a {noun}")
        sources[source.name] = tuple(column.name for column in source.all_columns)
        return source

    def find_files(files: NamedFiles, folder: str) -> Table:
        source = environment.find_files(files, folder)
        if source.temporary and not temporary:
            raise SemanticError(f"a view cannot read {source.name}; save it with CREATE TABLE AS")
        sources[source.name] = tuple(column.name for column in source.all_columns)
        return source

    selection = analyze(query, replace(environment, find_table=find_source, find_files=find_files))
    if not isinstance(selection, Selection):
        raise SemanticError("a view is defined by a query, not by a statement that writes")
    return selection, ViewDefinition(
        text,
        engine.catalog.database,
        sources,
        temporary_functions=tuple(engine.user_code.functions),
        dialect=query.dialect,
        folder="" if all(source.database for source in sources) else os.getcwd(),
    )


def _columns(statement: CreateView, fields: Sequence[Field]) -> tuple[TableColumn, ...]:
    at = statement.name.position
    declared = statement.columns or [ViewColumn(Name(f.name.lower(), at)) for f in fields]
    if len(declared) != len(fields):
        message = f"the view names {len(declared)} columns, but its query gives {len(fields)}"
        raise SemanticError(message, at)
    columns: dict[str, TableColumn] = {}
    for number, (column, field) in enumerate(zip(declared, fields, strict=True), start=1):
        name = column.name.text
        if name in columns:
            message = f"two columns are named {name!r}; give one an alias"
            raise SemanticError(message, column.name.position)
        columns[name] = TableColumn(number, name, field.type, column.comment)
    return tuple(columns.values())


def _check_partitioning(columns: Sequence[TableColumn], names: Sequence[Name]) -> None:
    if not names:
        return
    if len(names) >= len(columns):
        message = "a view needs at least one column that is not in PARTITIONED ON"
        raise SemanticError(message, names[0].position)
    last = columns[-len(names) :]
    for name, column in zip(names, last, strict=True):
        if name.text != column.name:
            expected = ", ".join(each.name for each in last)
            message = f"PARTITIONED ON must name the view's last columns, in order: {expected}"
            raise SemanticError(message, name.position)
        if is_complex(column.type):
            message = f"a partition column must have a primitive type, not {column.type}"
            raise SemanticError(message, name.position)
