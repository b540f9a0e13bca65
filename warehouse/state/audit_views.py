"""`information_schema.audit_log`: a view over the files that `warre.audit` writes."""

from __future__ import annotations

from pathlib import Path

from warre.catalog.model import (
    NO_DATABASE,
    UNDECLARED_ID,
    Table,
    TableColumn,
    TableKind,
    TableName,
)
from warre.core.errors import SemanticError
from warre.core.types.data_types import BIGINT, INSTANT, STRING, DataType
from warre.storage.formats.registry import JSON
from warre.storage.fs.paths import AUDIT_FOLDER

AUDIT_VIEW = "audit_log"
STARTED = "started"

_TYPES: dict[str, DataType] = {
    "start_time": INSTANT,
    "end_time": INSTANT,
    **dict.fromkeys(("event", "user_name", "address", "client", "application"), STRING),
    **dict.fromkeys(("database_name", "statement", "outcome", "error"), STRING),
    "row_count": BIGINT,
    "query_id": STRING,
    "id": STRING,
}
AUDIT_COLUMNS = tuple(TableColumn(n, *column) for n, column in enumerate(_TYPES.items(), start=1))
# A statement has a record of its start, and then one of its end, which repeats it.
AUDIT_QUERY = f"""
    SELECT * FROM 'records' WHERE outcome <> '{STARTED}'
    UNION ALL
    SELECT s.* FROM 'records' s
    LEFT ANTI JOIN (SELECT id FROM 'records' WHERE outcome <> '{STARTED}') e ON s.id = e.id
    WHERE s.outcome = '{STARTED}'
"""


def audit_records(warehouse: Path) -> Table:
    """What stands for 'records' in the view's query."""
    folder = warehouse / AUDIT_FOLDER
    if not folder.exists():
        raise SemanticError("this warehouse has no audit log; warre serve keeps one")
    return Table(
        id=f"{UNDECLARED_ID}audit",
        name=TableName(NO_DATABASE, AUDIT_VIEW),
        kind=TableKind.EXTERNAL,
        columns=AUDIT_COLUMNS,
        partition_columns=(),
        location=str(folder),
        format=JSON,
    )
