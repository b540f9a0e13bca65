"""What a query could not read: its warnings, and what SHOW REJECTS needs to find it again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from warre.core.context import Reject
from warre.core.settings import BAD_FILES
from warre.exec.job import Job
from warre.exec.physical_nodes import ReadSplit
from warre.query.unknown_keys import unknown_key_warnings
from warre.state.faults import Faults, FaultyScan
from warre.storage.interface.scans import FILE_NAME, ScanRequest
from warre.storage.read.rejects import only_files
from warre.storage.tables.files import TableFiles

_SKIPPED_FILES_NAMED = 10


def faults_in(job: Job, listings: Sequence[TableFiles]) -> Faults:
    lines = [frame for report in job.reports for frame in report.counters.rejected_output]
    return Faults(list(_faulty_scans(job, listings)), sorted(lines, key=lambda f: f.row(0)))


def rejects_of(job: Job) -> list[Reject]:
    """The job's rejected lines, sorted. Those of a table that was scanned twice appear once."""
    rejects = {reject for report in job.reports for reject in report.counters.rejects}
    return sorted(rejects, key=attrgetter("table", "path", "line"))


def _requests_of(job: Job) -> list[ScanRequest]:
    nodes = (node for report in job.reports for node in report.fragment.walk())
    return [node.request for node in nodes if isinstance(node, ReadSplit)]


def _faulty_scans(job: Job, listings: Sequence[TableFiles]) -> Iterator[FaultyScan]:
    rejects = rejects_of(job)
    requests = _requests_of(job)
    for table in {files.table.id: files.table for files in listings}.values():
        paths = {reject.path for reject in rejects if reject.table == str(table.name)}
        files = _together([files for files in listings if files.table.id == table.id])
        if paths or files.skipped:
            read = (c for r in requests if r.table.id == table.id for c in r.columns.values())
            columns = {column.name: column for column in read if column in table.columns}
            columns = columns or {FILE_NAME.name: FILE_NAME}  # a scan of nothing reads nothing
            yield FaultyScan(ScanRequest(table, columns), only_files(files, paths))


def _together(listings: Sequence[TableFiles]) -> TableFiles:
    partitions = {p.partition.values: p for files in listings for p in files.partitions}
    skipped = dict.fromkeys(file for files in listings for file in files.skipped)
    return replace(listings[0], partitions=tuple(partitions.values()), skipped=tuple(skipped))


def warnings_of(job: Job, scans: Sequence[FaultyScan]) -> Iterator[str]:
    yield from unknown_key_warnings(job, (request.table for request in _requests_of(job)))
    if skipped := [file for scan in scans for file in scan.files.skipped]:
        what = "1 file was" if len(skipped) == 1 else f"{len(skipped):,} files were"
        lines = [f"  {file.reason}" for file in skipped[:_SKIPPED_FILES_NAMED]]
        if more := len(skipped) - len(lines):
            lines.append(f"  and {more:,} more, which SHOW REJECTS lists")
        yield "\n".join([f"{what} skipped, since {BAD_FILES.key} is skip:", *lines])
    if lineless := next((reject for reject in rejects_of(job) if not reject.line), None):
        yield f"in {lineless.path}, {lineless.reason}, and such values read as NULL"
    if rejects := [reject for reject in rejects_of(job) if reject.line]:
        first, count = rejects[0], sum(reject.count for reject in rejects)
        tables = " and ".join(dict.fromkeys(reject.table for reject in rejects))
        what = "line or cell" if count == 1 else "lines or cells"
        yield (
            f"{count:,} {what} of {tables} could not be read and became NULL (see SHOW REJECTS); "
            f"the first is at {first.path}, line {first.line:,}: {first.reason}"
        )
