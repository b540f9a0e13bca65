"""SHOW REJECTS."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from itertools import chain

import polars as pl

from warre.catalog.model import Table
from warre.core.context import MemoryBudget, TaskContext
from warre.core.types.data_types import BIGINT, STRING, Field
from warre.display.terminal import ESCAPES
from warre.exec.python.serdes import PythonSerDes
from warre.exec.resources import Resources
from warre.handlers.dispatch import handle
from warre.query.rejects import Faults, FaultyScan
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import ShowRejects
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


@handle.register
def show_rejects(statement: ShowRejects, session: Session) -> Result:
    if statement.table is None:
        return Result(_FIELDS, _rows(session.faults or Faults(), session))
    return Result(_FIELDS, _rows_of_table(session.find_table(statement.table), session))


def _rows_of_table(table: Table, session: Session) -> Generator[pl.DataFrame]:
    request = ScanRequest(table, {column.name: column for column in table.columns})
    with session.store.pinned():
        source = FileSource(session.store, session.settings, session.cancellation, session.warn)
        (snapshot,) = source.snapshots([SnapshotRequest(table)])
        yield from _rows(Faults([FaultyScan(request, snapshot.files)]), session)


def _rows(faults: Faults, session: Session) -> Generator[pl.DataFrame]:
    """Control characters are spelled out, so that a line's own tabs divide no columns."""
    memory = Resources.of(session.settings).task_memory
    scratch = session.store.scratch_folder()
    load = partial(PythonSerDes(session.python_workers).load, session.cancellation)
    context = TaskContext(
        MemoryBudget(memory), memory, scratch, session.cancellation, load_serde=load
    )
    spelled_out = pl.col(pl.String).str.replace_many({chr(c): t for c, t in ESCAPES.items()})
    of_scans = (list_rejects(scan.request, scan.files, context) for scan in faults.scans)
    for frame in chain(*of_scans, faults.script_lines):
        yield frame.with_columns(spelled_out)
