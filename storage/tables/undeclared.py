"""The table that stands for files which a query names by their path. No catalog holds it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from xxhash import xxh3_128_hexdigest

from warre.catalog.model import (
    NO_DATABASE,
    UNDECLARED_ID,
    Format,
    LocationKind,
    Table,
    TableColumn,
    TableKind,
    TableName,
)
from warre.core.errors import SemanticError, StorageError
from warre.core.types.data_types import STRING, Field
from warre.storage.formats.base import Inferred
from warre.storage.formats.detection import detect_format
from warre.storage.formats.registry import REGEX_SERDE, TEXT, check_format, inference_for
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.table_formats import lake_kind
from warre.storage.tables.inference import files_at, folder_columns, storable
from warre.storage.tables.lake_folders import lake_format_at

_LINES = Inferred([Field("line", STRING)], {"input.regex": "(?s)(.*)"})


def undeclared_table(
    label: str,
    location: str,
    kind: LocationKind,
    format: Format | None,
    properties: Mapping[str, str],
    warn: Callable[[str], None],
) -> Table:
    """Messages call it `label`. With no `format`, the files show theirs."""
    if (format := format or lake_format_at(location, kind)) and lake_kind(format):
        return _table(label, location, kind, format, (), ())  # opening it gives its columns
    files = files_at(location, kind)
    if not files:
        if kind is not LocationKind.FILE:
            raise _nothing_to_read(location, kind)
        warn(f"{label} is empty, so it has no rows and only the column 'line'")
        format, properties = TEXT, {}
    format, fields = _inferred(files, format or detect_format(files, properties), properties)
    keys = folder_columns(location, kind, files) if kind is not LocationKind.FILE else []
    # Some writers keep a partition column in the files too.
    data = [field for field in fields if field.name.lower() not in {key.name for key in keys}]
    if not data:
        raise SemanticError(f"{label} has no columns")
    columns = tuple(
        TableColumn(number, field.name.lower(), field.type, spelling=field.spelt)
        for number, field in enumerate((*data, *keys), start=1)
    )
    check_format(format, columns[: len(data)], {})
    return _table(label, location, kind, format, columns[: len(data)], columns[len(data) :])


def _table(
    label: str,
    location: str,
    kind: LocationKind,
    format: Format,
    columns: tuple[TableColumn, ...],
    partition_columns: tuple[TableColumn, ...],
) -> Table:
    identity = repr((label, location, format, columns + partition_columns))
    return Table(
        id=UNDECLARED_ID + xxh3_128_hexdigest(os.fsencode(identity)),
        name=TableName(NO_DATABASE, label),
        kind=TableKind.EXTERNAL,
        columns=columns,
        partition_columns=partition_columns,
        location=location,
        location_kind=kind,
        format=format,
    )


def _inferred(
    files: Sequence[DataFile], format: Format, properties: Mapping[str, str]
) -> tuple[Format, list[Field]]:
    """Text that names no columns of its own is read as whole lines."""
    if infer := inference_for(format):
        found = infer(files, {**format.properties, **properties})
    else:
        format, found = replace(format, serde=REGEX_SERDE), _LINES
    format = replace(format, properties={**format.properties, **found.properties, **properties})
    return format, storable(found.columns)


def _nothing_to_read(location: str, kind: LocationKind) -> StorageError:
    if kind is LocationKind.FOLDER and not filesystem.exists(location):
        return StorageError(f"there is no file or folder {location}")
    verb = "matches" if kind is LocationKind.GLOB else "holds"
    return StorageError(f"{location} {verb} no files, or only empty ones")
