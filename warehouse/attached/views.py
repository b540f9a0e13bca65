"""The views of another catalog: Hive's and Spark's as text, Athena's and Trino's in base64."""

from __future__ import annotations

import base64
import json
import re

from warre.attached.client import ColumnRecord, TableRecord, ViewRecord
from warre.attached.columns import table_columns, trino_type
from warre.catalog.model import TableColumn, TableName, ViewDefinition
from warre.core.dialects import HIVE, TRINO
from warre.core.errors import Unsupported

_ENCODED = re.compile(r"\s*/\* Presto (Materialized )?View: (.*?)\s*\*/\s*", re.DOTALL)
_SPARK_DATABASE = ("view.catalogAndNamespace.part.1", "view.default.database")


def hive_view(original: str, expanded: str) -> ViewRecord:
    """Hive's expanded text has each name in full, and `*` as it was then. Trino's has nothing."""
    return ViewRecord(original if _ENCODED.fullmatch(original) else expanded or original)


def view_of(name: TableName, record: TableRecord) -> tuple[ViewDefinition, tuple[TableColumn, ...]]:
    """Its definition, and its columns other than those that it is partitioned on."""
    view = record.view
    if not view.text:
        raise Unsupported("the catalog has no text for it in the SQL of Hive, Spark or Trino")
    if encoded := _ENCODED.fullmatch(view.text):
        if encoded[1]:
            raise Unsupported("it is a materialized view of Trino")
        view, records = _decoded(encoded[2])
        columns = table_columns(records, type_of=trino_type)
    else:
        columns = table_columns(record.storage.columns)
    said = view.database, *map(record.properties.get, _SPARK_DATABASE)
    database = next(filter(None, said), name.own_database).lower()
    definition = ViewDefinition(
        view.text,
        f"{name.catalog}.{database}",
        sources={},
        dialect=TRINO if view.is_trino else HIVE,
        catalog_alias=view.catalog.lower(),
    )
    return definition, columns


def _decoded(encoded: str) -> tuple[ViewRecord, list[ColumnRecord]]:
    try:
        document = json.loads(base64.b64decode(encoded))
        database, catalog = (str(document.get(key) or "") for key in ("schema", "catalog"))
        view = ViewRecord(document["originalSql"].strip(), True, database, catalog)
        return view, [
            ColumnRecord(str(column["name"]), str(column["type"]), column.get("comment"))
            for column in document["columns"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unsupported("its definition is not that of a view of Athena or Trino") from None
