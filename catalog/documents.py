"""Definitions as JSON. This is a stored format: keys may be added, and none may change meaning.

Each key is spelled out, so that renaming an attribute in the model cannot change what is stored.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from warre.catalog.credentials import storable
from warre.catalog.model import (
    Bucketing,
    Constraint,
    ConstraintKind,
    Database,
    Format,
    LocationKind,
    Owner,
    Skew,
    SortColumn,
    Table,
    TableColumn,
    TableKind,
    TableName,
    ViewDefinition,
)
from warre.catalog.statistics import Statistics
from warre.core.dialects import FORMAT_1, STORED_DIALECTS, Dialect
from warre.core.types.data_types import ArrayType, DataType, Field, MapType, StructType
from warre.core.types.names import parse_type

Document = dict[str, Any]
Layout = tuple[Format, tuple[TableColumn, ...]]
"""How a folder's files were written. Most of a table's partitions share one."""


def database_document(database: Database) -> Document:
    return {
        "comment": database.comment,
        "properties": storable(database.properties),
        "owner": _owner_document(database.owner),
    }


def read_database(name: str, location: str, document: Document) -> Database:
    owner = _read_owner(document.get("owner"))
    return Database(name, location, document["comment"], document["properties"], owner)


def table_document(table: Table) -> Document:
    return {
        "kind": table.kind.value,
        "layout": layout_document(table.format, table.columns),
        "partition_columns": _columns_document(table.partition_columns),
        "properties": storable(table.properties),
        "comment": table.comment,
        "bucketing": table.bucketing and _bucketing_document(table.bucketing),
        "skew": table.skew and _skew_document(table.skew),
        "constraints": list(map(_constraint_document, table.constraints)),
        "owner": _owner_document(table.owner),
        "view": table.view and _view_document(table.view),
        "temporary": table.temporary,
        "location_kind": table.location_kind.value,
    }


def read_table(table_id: str, name: TableName, location: str, document: Document) -> Table:
    file_format, columns = read_layout(document["layout"])
    return Table(
        id=table_id,
        name=name,
        kind=TableKind(document["kind"]),
        columns=columns,
        partition_columns=_read_columns(document["partition_columns"]),
        location=location,
        format=file_format,
        properties=document["properties"],
        comment=document["comment"],
        bucketing=_read_bucketing(document.get("bucketing")),
        skew=_read_skew(document.get("skew")),
        constraints=tuple(map(_read_constraint, document.get("constraints", ()))),
        owner=_read_owner(document.get("owner")),
        view=_read_view(document.get("view")),
        temporary=document.get("temporary", False),
        location_kind=LocationKind(document.get("location_kind", "folder")),
    )


def layout_document(file_format: Format, columns: Iterable[TableColumn]) -> Document:
    return {
        "serde": file_format.serde,
        "input_format": file_format.input_format,
        "output_format": file_format.output_format,
        "serde_properties": storable(file_format.properties),
        "implicit": file_format.implicit,
        "columns": _columns_document(columns),
    }


def read_layout(document: Document) -> Layout:
    file_format = Format(
        serde=document["serde"],
        input_format=document["input_format"],
        output_format=document["output_format"],
        properties=document["serde_properties"],
        implicit=document["implicit"],
    )
    return file_format, _read_columns(document["columns"])


def _view_document(view: ViewDefinition) -> Document:
    return {
        "text": view.text,
        "database": view.database,
        "sources": [
            {"database": name.database, "name": name.table, "columns": columns}
            for name, columns in view.sources.items()
        ],
        "partitions": view.partitions,
        "rewrite_enabled": view.rewrite_enabled,
        "temporary_functions": view.temporary_functions,
        "dialect": view.dialect.name,
        "folder": view.folder,
    }


def _read_view(document: Document | None) -> ViewDefinition | None:
    if document is None:
        return None
    sources = document["sources"]
    return ViewDefinition(
        text=document["text"],
        database=document["database"],
        sources={TableName(d["database"], d["name"]): tuple(d["columns"]) for d in sources},
        partitions=tuple(map(tuple, document["partitions"])),
        rewrite_enabled=document["rewrite_enabled"],
        temporary_functions=tuple(document["temporary_functions"]),
        folder=document.get("folder", ""),
        dialect=_read_dialect(document),
    )


def _read_dialect(document: Document) -> Dialect:
    return STORED_DIALECTS[document.get("dialect", FORMAT_1.name)]


def statistics_document(statistics: Statistics) -> Document:
    return {"files": statistics.files, "figures": statistics.figures, "columns": statistics.columns}


def read_statistics(document: Document) -> Statistics:
    return Statistics(document["files"], document["figures"], document["columns"])


def _owner_document(owner: Owner | None) -> Document | None:
    return {"kind": owner.kind, "name": owner.name} if owner else None


def _read_owner(document: Document | None) -> Owner | None:
    return Owner(document["kind"], document["name"]) if document else None


def _bucketing_document(bucketing: Bucketing) -> Document:
    sorted_by = [{"name": c.name, "descending": c.descending} for c in bucketing.sorted_by]
    return {"columns": bucketing.columns, "count": bucketing.count, "sorted_by": sorted_by}


def _read_bucketing(document: Document | None) -> Bucketing | None:
    if document is None:
        return None
    sorted_by = tuple(SortColumn(d["name"], d["descending"]) for d in document["sorted_by"])
    return Bucketing(tuple(document["columns"]), document["count"], sorted_by)


def _skew_document(skew: Skew) -> Document:
    return {"columns": skew.columns, "values": skew.values, "as_directories": skew.as_directories}


def _read_skew(document: Document | None) -> Skew | None:
    if document is None:
        return None
    values = tuple(map(tuple, document["values"]))
    return Skew(tuple(document["columns"]), values, document["as_directories"])


def _constraint_document(constraint: Constraint) -> Document:
    return {
        "name": constraint.name,
        "kind": constraint.kind.value,
        "columns": constraint.columns,
        "enabled": constraint.enabled,
        "rely": constraint.rely,
        "expression": constraint.expression,
        "parent_id": constraint.parent_id,
        "parent_column_ids": constraint.parent_column_ids,
        "dialect": constraint.dialect.name,
    }


def _read_constraint(document: Document) -> Constraint:
    return Constraint(
        name=document["name"],
        kind=ConstraintKind(document["kind"]),
        columns=tuple(document["columns"]),
        enabled=document["enabled"],
        rely=document["rely"],
        expression=document["expression"],
        parent_id=document["parent_id"],
        parent_column_ids=tuple(document["parent_column_ids"]),
        dialect=_read_dialect(document),
    )


def _columns_document(columns: Iterable[TableColumn]) -> list[Document]:
    return [
        {"id": c.id, "name": c.name, "type": _type_document(c.type), "comment": c.comment}
        | ({"former_names": c.former_names} if c.former_names else {})
        | ({"is_added": True} if c.is_added else {})
        for c in columns
    ]


def _read_columns(documents: list[Document]) -> tuple[TableColumn, ...]:
    return tuple(
        TableColumn(
            d["id"],
            d["name"],
            _read_type(d["type"]),
            d["comment"],
            tuple(d.get("former_names", ())),
            d.get("is_added", False),
        )
        for d in documents
    )


def _type_document(data_type: DataType) -> Document | str:
    """Complex types are trees, not text, since a field's name may hold any character."""
    match data_type:
        case ArrayType(element):
            return {"array": _type_document(element)}
        case MapType(key, value):
            return {"map": [_type_document(key), _type_document(value)]}
        case StructType(fields):
            return {"struct": [{"name": f.name, "type": _type_document(f.type)} for f in fields]}
    return str(data_type)


def _read_type(document: Any) -> DataType:
    match document:
        case {"array": element}:
            return ArrayType(_read_type(element))
        case {"map": [key, value]}:
            return MapType(_read_type(key), _read_type(value))
        case {"struct": fields}:
            return StructType(tuple(Field(f["name"], _read_type(f["type"])) for f in fields))
    return parse_type(document)
