"""The views of another catalog: Hive's and Spark's as text, Athena's and Trino's in base64."""

from __future__ import annotations

import base64
import json
import re

from warre.attached.client import ColumnRecord, TableRecord
from warre.attached.columns import table_columns, trino_type
from warre.catalog.model import TableColumn, TableName, ViewDefinition
from warre.core.dialects import HIVE, TRINO
from warre.core.errors import Unsupported

_ENCODED = re.compile(r"\s*/\* Presto (Materialized )?View: (.*?)\s*\*/\s*", re.DOTALL)
_SPARK_DATABASE = ("view.catalogAndNamespace.part.1", "view.default.database")


def view_of(name: TableName, record: TableRecord) -> tuple[ViewDefinition, tuple[TableColumn, ...]]:
    """Its definition, and its columns other than those that it is partitioned on."""
    if encoded := _ENCODED.fullmatch(record.view_text):
        if encoded[1]:
            raise Unsupported("it is a materialized view of Trino")
        return _trino_view(name, encoded[2])
    if not (text := record.expanded_view_text or record.view_text):
        raise Unsupported("the catalog has no text for this view")
    said = (record.properties.get(key) for key in _SPARK_DATABASE)
    database = next(filter(None, said), name.own_database).lower()
    definition = ViewDefinition(text, f"{name.catalog}.{database}", {}, dialect=HIVE)
    return definition, table_columns(record.storage.columns)


def _trino_view(name: TableName, encoded: str) -> tuple[ViewDefinition, tuple[TableColumn, ...]]:
    try:
        document = json.loads(base64.b64decode(encoded))
        text, database = document["originalSql"].strip(), document.get("schema")
        records = [
            ColumnRecord(str(column["name"]), str(column["type"]), column.get("comment"))
            for column in document["columns"]
        ]
        definition = ViewDefinition(
            text,
            f"{name.catalog}.{(database or name.own_database).lower()}",
            {},
            dialect=TRINO,
            catalog_alias=(document.get("catalog") or "").lower(),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unsupported("its definition is not that of a view of Athena or Trino") from None
    return definition, table_columns(records, type_of=trino_type)
