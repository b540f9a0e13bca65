"""SHOW REJECTS."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from itertools import chain

import polars as pl

from warre.catalog.model import Table
from warre.control_characters import ESCAPES
from warre.core.context import MemoryBudget, TaskContext
from warre.core.types.data_types import BIGINT, STRING, Field
from warre.exec.python.serdes import PythonSerDes
from warre.exec.resources import Resources
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.named_files import FileFinder
from warre.query.planning import pinned_source
from warre.result import Result
from warre.sql.statements.names import NamedFiles
from warre.sql.statements.nodes import ShowRejects
from warre.state.faults import Faults, FaultyScan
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
def show_rejects(statement: ShowRejects, engine: Engine) -> Result:
    if statement.table is None:
        faults = engine.activity.faults or Faults()
        scans = [scan for scan in faults.scans if engine.catalog.may_read(scan.request.table)]
        return Result(_FIELDS, _rows(replace(faults, scans=scans), engine))
    if isinstance(statement.table, NamedFiles):
        table = FileFinder(engine)(statement.table)
    else:
        table = engine.catalog.find_any_table(statement.table)
    if table.version is not None:  # a table format has no text files
        return Result(_FIELDS, _rows(Faults(), engine))
    return Result(_FIELDS, _rows_of_table(table, engine))


def _rows_of_table(table: Table, engine: Engine) -> Generator[pl.DataFrame]:
    request = ScanRequest(table, {column.name: column for column in table.columns})
    with pinned_source(engine) as source:
        source.cache = None
        source.snapshots([SnapshotRequest(table)])
        yield from _rows(Faults([FaultyScan(request, source.listed[0])]), engine)


def _rows(faults: Faults, engine: Engine) -> Generator[pl.DataFrame]:
    """Control characters are escaped, so that a tab in a rejected line does not start a column."""
    memory = Resources.of(engine.settings).task_memory
    scratch = engine.catalog.store.scratch_folder()
    load = partial(PythonSerDes(engine.user_code.workers).load, engine.activity.cancellation)
    context = TaskContext(
        MemoryBudget(memory), memory, scratch, engine.activity.cancellation, load_serde=load
    )
    spelled_out = pl.col(pl.String).str.replace_many({chr(c): t for c, t in ESCAPES.items()})
    of_scans = (list_rejects(scan.request, scan.files, context) for scan in faults.scans)
    for frame in chain(*of_scans, faults.script_lines):
        yield frame.with_columns(spelled_out)
