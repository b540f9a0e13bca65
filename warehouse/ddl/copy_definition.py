"""Checks a COPY, and makes the table that describes its files. No catalog holds that table."""

from __future__ import annotations

import os
from dataclasses import replace
from hashlib import sha256

import polars as pl

from warre.catalog.model import NO_DATABASE, Format, LocationKind, Table, TableKind, TableName
from warre.core.errors import SemanticError, unknown_name
from warre.core.names import unique_names
from warre.core.settings import COMPRESS_OUTPUT
from warre.core.types import data_types
from warre.core.types.data_types import STRING, DataType, Field
from warre.core.values.formulas import FormulaEscaper
from warre.ddl.table_definition import UNSTORABLE, numbered_fields, partitioned_fields
from warre.sql.analyzer.analyze import Selection
from warre.sql.parser.syntax import Syntax
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import all_nodes
from warre.sql.statements.nodes import CopyTo
from warre.storage.formats.csv.serde import HEADER_LINES, QUOTES_ALL, SEPARATOR
from warre.storage.formats.registry import CSV, JSON, PARQUET, check_format
from warre.storage.formats.text.compression import has_compressed_name
from warre.storage.fs.filesystem import real_path
from warre.user_paths import path_or_url

_FORMATS = {
    "parquet": PARQUET,
    "csv": replace(CSV, properties={QUOTES_ALL: "false"}),
    "tsv": replace(CSV, properties={QUOTES_ALL: "false", SEPARATOR: "\t"}),
    **dict.fromkeys(("json", "jsonl", "ndjson"), JSON),
}


def define_copy(
    statement: CopyTo, selection: Selection, escaper: FormulaEscaper
) -> tuple[Table, list[int]]:
    """The table, and for each of its columns the place of the query's field that fills it.

    The id is a hash of the path, so a later statement knows an earlier one's files.
    """
    if statement.path in ("-", "/dev/stdout"):
        raise SemanticError("COPY writes files; to print rows, use SELECT with --outputformat")
    if statement.path.endswith("/") and not statement.partition_by:
        raise SemanticError(f"{statement.path!r} is a folder; name a file, or use PARTITION_BY")
    location = real_path(path_or_url(statement.path))
    format = _format(statement)
    fields, spellings = selection.fields, _spellings(statement.query, selection.plan)
    names = unique_names([field.name for field in fields])
    types = (_written_type(field.type, format) for field in fields)
    own = list(map(Field, names, types, (spellings.get(name, "") for name in names)))
    data, keys = partitioned_fields(own, statement.partition_by)
    places = [own.index(field) for field in (*data, *keys)]
    headings = pl.DataFrame({"name": data_types.spelt_names(data)})
    if escapes_formulas(statement, format):
        headings = escaper.escaped(headings, [0])
    columns = numbered_fields(data, keys)
    named = zip(columns, unique_names(list(headings["name"])), strict=False)
    columns = (*(replace(column, name=name) for column, name in named), *columns[len(data) :])
    check_format(format, columns[: len(data)], {})
    table = Table(
        id=sha256(os.fsencode(location)).hexdigest(),
        name=TableName(NO_DATABASE, statement.path),
        kind=TableKind.EXTERNAL,
        columns=columns[: len(data)],
        partition_columns=columns[len(data) :],
        location=location,
        location_kind=LocationKind.FOLDER if keys else LocationKind.FILE,
        format=format,
    )
    return table, places


def _spellings(query: Syntax, plan: Plan) -> dict[str, str]:
    """How the query's aliases, or else the files that it reads, write each name."""
    tables = (node.table for node in all_nodes(plan) if isinstance(node, Scan))
    in_files = {c.name: c.spelling for table in tables for c in table.columns if c.spelling}
    return in_files | query.alias_spellings()


def escapes_formulas(statement: CopyTo, format: Format) -> bool:
    return statement.escapes_formulas and format.serde == CSV.serde


def file_suffix(statement: CopyTo, table: Table) -> str:
    """The extension of the files that a partitioned COPY writes."""
    is_compressed = table.format.properties.get(COMPRESS_OUTPUT.key) == "true"
    return f".{_format_name(statement)}" + ".gz" * is_compressed


def _format_name(statement: CopyTo) -> str:
    if statement.format is not None:
        if statement.format not in _FORMATS:
            raise unknown_name("format", statement.format, _FORMATS)
        return statement.format
    _, *suffixes = os.path.basename(statement.path.rstrip("/")).lower().split(".")
    if named := [suffix for suffix in suffixes[-2:] if suffix in _FORMATS]:
        return named[-1]
    if statement.partition_by:
        return "parquet"
    raise SemanticError(
        f"the name {statement.path!r} shows no format; end it with .parquet, .csv, .tsv or .json, "
        "or add (FORMAT csv)"
    )


def _format(statement: CopyTo) -> Format:
    format = _FORMATS[_format_name(statement)]
    properties = {**format.properties, **_compression(statement, format)}
    if format.serde != CSV.serde and (statement.header, statement.delimiter) != (None, None):
        raise SemanticError("HEADER and DELIMITER are options of CSV")
    if statement.header is False:
        properties[HEADER_LINES] = "0"
    if statement.delimiter:
        properties[SEPARATOR] = statement.delimiter
    return replace(format, properties=properties)


def _compression(statement: CopyTo, format: Format) -> dict[str, str]:
    chosen, path = statement.compression, statement.path
    if format == PARQUET:
        if has_compressed_name(path):
            raise SemanticError("Parquet is compressed inside the file; use (COMPRESSION zstd)")
        return {"parquet.compression": chosen} if chosen else {}
    is_gzip = chosen == "gzip" or (chosen is None and path.endswith(".gz"))
    is_misnamed = has_compressed_name(path) and not (is_gzip and path.endswith(".gz"))
    if is_misnamed or chosen not in (None, "gzip", "none", "uncompressed"):
        raise SemanticError("CSV and JSON are compressed only by gzip, whose suffix is .gz")
    return {COMPRESS_OUTPUT.key: str(is_gzip).lower()}


def _written_type(data_type: DataType, format: Format) -> DataType:
    """The type in which a column is written: STRING where the format lacks its own."""
    if format.serde == CSV.serde and data_types.is_complex(data_type):
        return STRING
    for unstorable in UNSTORABLE:
        data_type = data_types.replacing(data_type, unstorable, STRING)
    return data_types.as_spelt(data_type)
