"""A client's query: its state, log, progress and rows, for any thread to look at."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Iterator
from enum import StrEnum, auto

import polars as pl

from warre.core.context import Cancellation, Reject
from warre.core.errors import Cancelled, WarreError
from warre.core.masking import masked_message
from warre.core.types.data_types import Field, polars_type
from warre.credentials import masked_start
from warre.exec.job import Job
from warre.exec.stage_graph import StageGraph
from warre.query.rejects import rejects_of
from warre.result import Result
from warre.server.errors import Gone
from warre.server.live_rows import LiveRows
from warre.server.script_progress import ScriptProgress
from warre.server.spool import Spool
from warre.session import Session
from warre.state.faults import Faults

_PAGE_BYTES = 16 << 20
_MOST_LOG_LINES = 1000
_SECONDS_BETWEEN_LOOKS = 0.01
_MOST_REJECTS = 100
_CHARACTERS_REMEMBERED = 20_000
_ROWS_FOR_AN_EARLY_START = 100_000


class State(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    FINISHED = auto()
    FAILED = auto()
    CANCELLED = auto()


class Query:
    """One or more statements, with the rows of the last. Times are seconds since 1970.

    The methods from `start` on are for the thread that runs it.
    """

    def __init__(self, text: str, user: str, client: str) -> None:
        self.id = secrets.token_hex(16)
        self.text = masked_start(text, _CHARACTERS_REMEMBERED)
        self.is_text_whole = self.text == text
        self.user = user
        self.client = client
        self.state = State.QUEUED
        self.error: WarreError | None = None
        self.submitted = time.time()
        self.ended: float | None = None
        self.fields: tuple[Field, ...] = ()
        self.zone = "UTC"
        self.row_count = 0
        self.rows_affected: int | None = None
        self.log: list[str] = []
        self.rejects: list[Reject] = []
        self.faults: Faults | None = None  # where its rejects can be found again
        self.script = ScriptProgress()
        self.live: LiveRows | None = None  # if it is followed
        self.is_closed = False
        self.is_compiled = False  # its first statement is known to be sound
        self.cancellation = Cancellation()
        self.last_used = time.monotonic()
        self._session: Session | None = None
        self._stages: StageGraph = ()
        self._spool: Spool | None = None
        self._changed = threading.Condition()

    @property
    def has_ended(self) -> bool:
        return self.ended is not None

    @property
    def is_readable(self) -> bool:
        """Whether rows can be fetched. A long result can be read while it is being computed."""
        return self.has_ended or self.row_count >= _ROWS_FOR_AN_EARLY_START

    @property
    def is_open(self) -> bool:
        return not self.has_ended or self._spool is not None

    def wait(self, seconds: float | None = None) -> bool:
        """Wait at most `seconds` for the end, and say whether it came."""
        with self._changed:
            return self._changed.wait_for(lambda: self.has_ended, seconds)

    def wait_until_compiled(self, seconds: float) -> WarreError | None:
        """The error that kept it from starting to run, if one comes within `seconds`."""
        deadline = time.monotonic() + seconds
        while not self._has_compiled() and time.monotonic() < deadline:
            if self.wait(_SECONDS_BETWEEN_LOOKS):
                return None if self.is_compiled or self.state is State.CANCELLED else self.error
        return None

    def _has_compiled(self) -> bool:
        with self._changed:
            return self.is_compiled or bool(self._session and self._session.activity.job)

    def wait_until_readable(self, seconds: float | None = None, rows: int = 0) -> bool:
        """Wait at most `seconds` for the end or for `rows` readable rows. True if either came."""
        rows = max(rows, _ROWS_FOR_AN_EARLY_START)
        with self._changed:
            return self._changed.wait_for(lambda: self.has_ended or self.row_count >= rows, seconds)

    def progress(self) -> StageGraph:
        with self._changed:
            return self._session.progress() if self._session else self._stages

    def page(self, offset: int, count: int) -> pl.DataFrame:
        """Up to `count` rows, and fewer if they are wide. Only the end gives none.

        It waits for the rows, and raises the error of a query that has failed.
        """
        with self._changed:
            self._changed.wait_for(lambda: self.has_ended or self.row_count >= offset + count)
            spool, self.last_used = self._spool, time.monotonic()
        if self.error:
            raise self.error.with_traceback(None)
        if self.is_closed:
            raise Gone("the rows of this query have been freed; run it again")
        if spool and (frames := spool.page(offset, count, _PAGE_BYTES)):
            return pl.concat(frames)
        types = (polars_type(field.type) for field in self.fields)
        return pl.DataFrame(schema={str(at): dtype for at, dtype in enumerate(types)})

    def result(self, page_rows: int = 65_536) -> Result:
        """All the rows from the first. It can be called again for another pass."""

        def pages() -> Iterator[pl.DataFrame]:
            offset = 0
            while (frame := self.page(offset, page_rows)).height:
                offset += frame.height
                yield frame

        self.wait_until_readable()
        return Result(self.fields, pages(), self.zone, self.rows_affected)

    def cancel(self) -> None:
        """A query that is being followed finishes instead, and keeps its latest rows."""
        with self._changed:
            if self.live and self.state is State.RUNNING:
                self.live.stopping.cancel()
                return
            self.cancellation.cancel()
            if self.state is State.QUEUED:
                self.end(Cancelled("the statement was cancelled"))

    def close(self) -> None:
        """Stop the query and free its rows. Its text and outcome stay, for the history."""
        with self._changed:
            self.cancel()
            self.is_closed, self._spool = True, None
            if self.live:
                self.live.free()

    def start(self, session: Session) -> None:
        with self._changed:
            self.cancellation.check()
            session.activity.job = None
            self.state, self._session = State.RUNNING, session

    def note(self, message: str, level: str = "INFO") -> None:
        if len(self.log) < _MOST_LOG_LINES:
            self.log.append(f"{level:5} : {masked_message(message)}")

    def note_rejects(self, job: Job, faults: Faults | None) -> None:
        """Add what one of its statements could not read."""
        self.rejects = list(dict.fromkeys([*self.rejects, *rejects_of(job)]))[:_MOST_REJECTS]
        if faults:
            known = self.faults or Faults()
            scans = [*known.scans, *(scan for scan in faults.scans if scan not in known.scans)]
            self.faults = Faults(scans, [*known.script_lines, *faults.script_lines])

    def keep(self, result: Result, spool: Spool) -> None:
        with self._changed:
            self.fields, self.zone = result.fields, result.zone
            self.rows_affected = result.rows_affected
            self._spool = spool if result.fields and not self.is_closed else None
        for frame in result.frames():
            self.cancellation.check()
            spool.append(frame)
            with self._changed:
                self.row_count = spool.rows
                self._changed.notify_all()

    def end(self, error: WarreError | None) -> None:
        with self._changed:
            if self.has_ended:
                return
            if (session := self._session) and session.activity.job:
                self._stages, self.is_compiled = session.progress(), True
            if error is None:
                self.state = State.FINISHED
                if self.rows_affected is not None:
                    self.note(f"Rows affected: {self.rows_affected:,}")
                self.note(f"Finished in {time.time() - self.submitted:.3f} seconds")
            else:
                self.state = State.CANCELLED if isinstance(error, Cancelled) else State.FAILED
                self.error, self._spool = _without_frames(error), None
                if self.live:
                    self.live.free()
                if summary := self.script.summary():
                    self.note(summary)
            self._session, self.last_used, self.ended = None, time.monotonic(), time.time()
            self._changed.notify_all()


def _without_frames(error: WarreError) -> WarreError:
    """Strip an error's traceback, which would keep the failed job's rows in memory."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)
