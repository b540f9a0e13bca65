"""SHOW REJECTS."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from itertools import chain

import polars as pl

from warre.catalog.model import Table
from warre.control_characters import ESCAPES
from warre.core.context import MemoryBudget, TaskContext
from warre.core.settings import Settings
from warre.core.types.data_types import BIGINT, STRING, Field
from warre.exec.python.serdes import PythonSerDes
from warre.exec.resources import Resources
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import ShowRejects
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.faults import Faults, FaultyScan
from warre.state.user_code import UserCode
from warre.storage.file_source import FileSource
from warre.storage.interface.scans import ScanRequest
from warre.storage.interface.source import SnapshotRequest
from warre.storage.read.rejects import list_rejects

_FIELDS = (
    Field("file", STRING),
    Field("line", BIGINT),
    Field("text", STRING),
    Field("reason", STRING),
)


@handler
def show_rejects(
    statement: ShowRejects,
    catalog: SessionCatalog,
    settings: Settings,
    user_code: UserCode,
    activity: Activity,
) -> Result:
    if statement.table is None:
        return Result(
            _FIELDS, _rows(activity.faults or Faults(), catalog, settings, user_code, activity)
        )
    return Result(
        _FIELDS,
        _rows_of_table(catalog.find_table(statement.table), catalog, settings, user_code, activity),
    )


def _rows_of_table(
    table: Table,
    catalog: SessionCatalog,
    settings: Settings,
    user_code: UserCode,
    activity: Activity,
) -> Generator[pl.DataFrame]:
    request = ScanRequest(table, {column.name: column for column in table.columns})
    with catalog.store.pinned():
        source = FileSource(catalog.store, settings, activity.cancellation, activity.warn)
        (snapshot,) = source.snapshots([SnapshotRequest(table)])
        yield from _rows(
            Faults([FaultyScan(request, snapshot.files)]), catalog, settings, user_code, activity
        )


def _rows(
    faults: Faults,
    catalog: SessionCatalog,
    settings: Settings,
    user_code: UserCode,
    activity: Activity,
) -> Generator[pl.DataFrame]:
    """Control characters are escaped, so that a tab in a rejected line does not start a column."""
    memory = Resources.of(settings).task_memory
    scratch = catalog.store.scratch_folder()
    load = partial(PythonSerDes(user_code.workers).load, activity.cancellation)
    context = TaskContext(
        MemoryBudget(memory), memory, scratch, activity.cancellation, load_serde=load
    )
    spelled_out = pl.col(pl.String).str.replace_many({chr(c): t for c, t in ESCAPES.items()})
    of_scans = (list_rejects(scan.request, scan.files, context) for scan in faults.scans)
    for frame in chain(*of_scans, faults.script_lines):
        yield frame.with_columns(spelled_out)
