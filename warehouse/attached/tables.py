"""Turns another catalog's record of a table into a `Table`, and says why one cannot be read."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from xxhash import xxh3_128_hexdigest

from warre.attached.client import StorageRecord, TableRecord
from warre.attached.columns import table_columns
from warre.attached.views import view_of
from warre.catalog.model import (
    NO_FORMAT,
    UNDECLARED_ID,
    Format,
    Table,
    TableColumn,
    TableKind,
    TableName,
    ViewDefinition,
)
from warre.core.errors import Forbidden, SemanticError, Unsupported
from warre.core.secrets import is_store_credential
from warre.storage.formats.avro.schema import SCHEMA_URL, schema_place
from warre.storage.formats.registry import (
    TEXT,
    check_format,
    is_positional,
    is_textual,
    schema_columns,
)
from warre.storage.formats.serdes.python import is_python
from warre.storage.fs.filesystem import recorded_path
from warre.storage.lake.iceberg.versions import METADATA_LOCATION
from warre.storage.table_formats import ICEBERG, LakeKind, lake_kind_named
from warre.storage.tables.projection import TEMPLATE

CheckPath = Callable[[str], None]


_VIEW = TableKind.VIEW.value
_HANDLER = "storage_handler"
_SPARK_PROVIDER = "spark.sql.sources.provider"
_SPARK_PLACEHOLDER = "-__PLACEHOLDER__"
_PASSWORD_KEY = re.compile(r"(password|secret)$", re.IGNORECASE)
# Others, such as Hudi's and Hive's own for symlinks, read other files than those in the folder.
_COLUMNAR_INPUT = re.compile(
    r"(|.*\.(Mapred|Deprecated)Parquet|.*\.Orc|.*\.AvroContainer|.*\.Text)"
)


def outline_of(name: TableName, record: TableRecord) -> Table:
    """What can be said of any table: its name, kind and properties, but no columns."""
    properties = _without_secrets(record.properties)
    properties.pop("EXTERNAL", None)
    is_view = record.type == _VIEW
    return Table(
        id="",
        name=name,
        kind=TableKind.VIEW if is_view else TableKind.EXTERNAL,
        columns=(),
        partition_columns=(),
        location="",
        format=NO_FORMAT,
        comment=properties.pop("comment", None) or record.comment or None,
        properties=properties,
        view=ViewDefinition(record.view.text, name.database, {}) if is_view else None,
    )


def table_of(name: TableName, record: TableRecord, check_path: CheckPath) -> Table:
    """`check_path` may refuse any file that must be opened to find the table's columns."""
    table = outline_of(name, record)
    with unreadable(table):
        if table.view:
            view, columns = view_of(name, record)
            table = replace(table, view=view, columns=columns)
        elif kind := _lake_kind(record):
            table = _in_lake_format(table, record, kind)
            check_path(table.location)
            check_path(table.properties.get(METADATA_LOCATION, table.location))
            return _identified(table)
        else:
            table = _in_files(table, record.storage, check_path)
        keys = table_columns(record.partition_columns, len(table.columns) + 1)
        return _identified(_with_keys(table, keys))


@contextmanager
def unreadable(table: Table) -> Iterator[None]:
    """Put the table's name before a reason why it cannot be read."""
    try:
        yield
    except (Unsupported, SemanticError, Forbidden) as error:
        kind = Forbidden if isinstance(error, Forbidden) else Unsupported
        raise kind(f"cannot read {table.noun} {table.name}: {error.message}") from None


def check_definition(format: Format, properties: Mapping[str, str], check_path: CheckPath) -> None:
    """Raise for what may not even be described, since CREATE TABLE LIKE would copy it."""
    if is_python(format):
        raise Unsupported("another system's catalog may not name a Python SerDe to run")
    for key, text in (*format.properties.items(), *properties.items()):
        if key.lower() == SCHEMA_URL and text != "none":
            check_path(schema_place(text))


def check_readable(table: Table) -> None:
    """Raise for a table that can be described, but whose rows Warre cannot tell."""
    properties = {key.lower(): text for key, text in table.properties.items()}
    if properties.get("transactional", "").lower() == "true":
        raise Unsupported(
            "it is transactional (ACID), so only Hive can tell its live rows; "
            "in Hive, copy it to an external table"
        )
    if handler := properties.get(_HANDLER):
        raise Unsupported(f"its rows are kept by the storage handler {handler}")
    if not table.location:
        raise Unsupported("the catalog gives no location for it")
    check_readable_format(table.format, table.columns, table.properties)


def check_readable_format(
    format: Format, columns: Sequence[TableColumn], properties: Mapping[str, str]
) -> None:
    if not format.serde:
        raise Unsupported("the catalog gives no SerDe for it")
    if not is_textual(format) and not _COLUMNAR_INPUT.fullmatch(
        format.input_format.removesuffix("InputFormat")
    ):
        raise Unsupported(f"the input format {format.input_format}")
    check_format(format, columns, properties)


def format_of(storage: StorageRecord) -> Format:
    """Programs that register text through Glue's API often name only its SerDe."""
    format = replace(storage.format, properties=_without_secrets(storage.format.properties))
    is_bare = not format.input_format and is_textual(format)
    return replace(format, input_format=TEXT.input_format) if is_bare else format


def location_of(text: str) -> str:
    """Another system's relative path means nothing here."""
    if (path := recorded_path(text)) is None:
        raise Unsupported(f"its location {text!r} is neither a URL nor an absolute path")
    return path


def _in_files(table: Table, storage: StorageRecord, check_path: CheckPath) -> Table:
    properties = dict(table.properties)
    provider = properties.get(_SPARK_PROVIDER)
    if provider and (_is_placeholder(storage) or storage.location.endswith(_SPARK_PLACEHOLDER)):
        raise Unsupported(f"Spark keeps it in a form of its own (USING {provider})")
    if properties.get(TEMPLATE):
        properties[TEMPLATE] = location_of(properties[TEMPLATE])
    if storage.bucketing:
        properties.setdefault("bucketing_version", "1")  # Hive 2 had only that one
    table = replace(
        table,
        location=storage.location and location_of(storage.location),
        format=format_of(storage),
        properties=properties,
        bucketing=storage.bucketing,
    )
    check_definition(table.format, properties, check_path)
    columns = schema_columns(table.format, properties) or table_columns(storage.columns)
    return replace(table, columns=tuple(columns))


def _with_keys(table: Table, keys: tuple[TableColumn, ...]) -> Table:
    """Glue's crawlers list a partition column twice if the files have it too."""
    names = {key.name for key in keys}
    if not is_positional(table.format):
        table = replace(table, columns=tuple(c for c in table.columns if c.name not in names))
    if not table.columns:
        raise Unsupported("the catalog lists no columns for it")
    table = replace(table, partition_columns=keys)
    ((name, count),) = Counter(column.name for column in table.all_columns).most_common(1)
    if count > 1:
        raise Unsupported(f"two of its columns are named {name!r}")
    return table


def _lake_kind(record: TableRecord) -> LakeKind | None:
    marks = (record.properties.get(key, "") for key in ("table_type", _SPARK_PROVIDER, _HANDLER))
    return next(filter(None, map(lake_kind_named, marks)), None)


def _in_lake_format(table: Table, record: TableRecord, kind: LakeKind) -> Table:
    """The catalog's copy of its columns serves listings. A statement reads its own metadata."""
    storage, properties = record.storage, dict(table.properties)
    location = storage.format.properties.get("path") or storage.location  # Spark's is the true one
    if kind is ICEBERG and record.version is None:
        if not properties.get(METADATA_LOCATION):
            raise Unsupported(f"the catalog gives no {METADATA_LOCATION} for it")
        properties[METADATA_LOCATION] = location_of(properties[METADATA_LOCATION])
        location = location or os.path.dirname(os.path.dirname(properties[METADATA_LOCATION]))
    with suppress(Unsupported):
        records = () if _is_placeholder(storage) else (*storage.columns, *record.partition_columns)
        table = replace(table, columns=table_columns(records))
    return replace(
        table,
        location=location_of(location),
        format=kind.format,
        properties=properties,
        version=record.version,
    )


def _is_placeholder(storage: StorageRecord) -> bool:
    """Spark registers this for a table that Hive could not read."""
    return [column[:2] for column in storage.columns] == [("col", "array<string>")]


def _identified(table: Table) -> Table:
    """Another catalog gives no lasting ids, so a table with another layout counts as another."""
    identity = repr((table.name, table.location, table.format, table.all_columns))
    return replace(table, id=UNDECLARED_ID + xxh3_128_hexdigest(os.fsencode(identity)))


def _without_secrets(properties: Mapping[str, str]) -> dict[str, str]:
    """Sorted, since a server gives them in any order."""
    return {
        key: text
        for key, text in sorted(properties.items())
        if not (_PASSWORD_KEY.search(key) or is_store_credential(key, text))
    }
