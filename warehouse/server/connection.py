"""A client's session on the server, which runs its queries one after another."""

from __future__ import annotations

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass

from warre.audit.actor import Actor
from warre.audit.log import AuditLog, Effect
from warre.core.context import MemoryBudget
from warre.core.errors import Cancelled, Internal, WarreError
from warre.core.settings import MEMORY
from warre.follow.follower import Follower
from warre.result import Result
from warre.server.admission import Admission
from warre.server.errors import Gone, Refused
from warre.server.limits import Limits
from warre.server.live_rows import LiveRows
from warre.server.query import Query
from warre.server.script_progress import Outcome
from warre.server.spool import Spool
from warre.session import Session
from warre.sql.parser.script import ScriptStatement, split_script
from warre.state.faults import Faults

OpenSession = Callable[[str, str | None, Callable[[str], None]], Session]

_SHOW_REJECTS = "SHOW REJECTS"
# Clients send these as they connect, so they pass the queue.
_NEEDS_NO_MEMORY = re.compile(r"\s*(use|set|reset)\b[^;]*+;?\s*+", re.IGNORECASE)


@dataclass(frozen=True)
class Commons:
    """What all the connections of a server share."""

    limits: Limits
    admission: Admission
    result_memory: MemoryBudget
    open_session: OpenSession
    record: Callable[[Query], None]
    audit: AuditLog


class ClientConnection:
    """One client's session and queries.

    Any thread may use it, and may read the catalog through `session`.
    """

    def __init__(self, actor: Actor, account: str, commons: Commons) -> None:
        """`actor` has the name that was typed, and `account` is whose password it was."""
        self.id = secrets.token_hex(16)
        self.actor = actor
        self.user = account
        self.is_closed = False
        self.last_used = self._last_asked = time.monotonic()
        self._commons = commons
        self._queries: list[Query] = []
        self._running: Query | None = None
        self._lock = threading.RLock()
        self._thread = ThreadPoolExecutor(1, "warre-connection")
        self.session = commons.open_session(account, actor.user, self._warn)
        self.session.activity.inform = self._warn  # which clients show, unlike the rest of the log

    def submit(self, text: str, overlay: Mapping[str, str] | None = None) -> Query:
        """Returns at once. The text may hold several statements, and `overlay` their settings."""
        with self._lock:
            query = self._new_query(text)
            self._commons.record(query)
            self._thread.submit(self._run, query, text, overlay or {})
        return query

    def follow(self, text: str) -> Query:
        """Follow one query until it is cancelled, another is submitted, or nobody watches it."""
        with self._lock:
            query = self._new_query(text)
            query.live = LiveRows()
            self._commons.record(query)
            self._thread.submit(self._follow, query, query.live, text)
        return query

    def list_rejects(self, faults: Faults) -> Query:
        """Submit a SHOW REJECTS for these faults, whichever query the session ran last."""
        activity = self.session.activity
        with self._lock:
            query = self._new_query(_SHOW_REJECTS)
            self._commons.record(query)

            def run() -> None:
                own, activity.faults = activity.faults, faults
                self._run(query, _SHOW_REJECTS, {})
                activity.faults = own

            self._thread.submit(run)
        return query

    def hold(self, result: Result) -> Query:
        """Wrap ready rows, such as a listing, as a finished query that no history shows."""
        with self._lock:
            query = self._new_query("")
            try:
                query.keep(result, self._new_spool())
            except WarreError as error:
                query.end(error)
            query.end(None)
        return query

    def touch(self) -> None:
        """Mark the connection as used, so that it is not closed for being idle."""
        if self.is_closed:
            raise Gone("the connection has been closed; connect again")
        self.last_used = time.monotonic()

    def free_idle_results(self) -> None:
        oldest = time.monotonic() - self._commons.limits.idle_result_seconds
        for query in self._queries.copy():
            if query.has_ended and query.is_open and query.last_used < oldest:
                query.close()

    @property
    def is_busy(self) -> bool:
        return not all(query.has_ended for query in self._queries.copy())

    @property
    def last_queried(self) -> float:
        """When it last sent a query or read rows, or else when it was opened."""
        return max([self._last_asked, *(query.last_used for query in self._queries.copy())])

    @property
    def is_idle(self) -> bool:
        last_used = max(self.last_used, self.last_queried)
        is_old = time.monotonic() - last_used > self._commons.limits.idle_connection_seconds
        return is_old and not self.is_busy

    def close_unless_busy(self) -> bool:
        with self._lock:
            if self.is_busy:
                return False
            self.close()
        return True

    def close(self) -> None:
        """Stops its queries, waits for them, and drops its temporary objects."""
        with self._lock:
            if self.is_closed:
                return
            self.is_closed = True
        for query in self._queries:
            query.close()
        self._thread.shutdown()
        self.session.close()

    def _new_query(self, text: str) -> Query:
        """At the limit of open queries, the finished one that was used least recently is closed."""
        self.touch()
        self._last_asked = self.last_used
        new = Query(text, self.user, self.actor.client)
        for query in self._queries:
            if query.live and not query.has_ended:  # it would keep the others waiting for ever
                query.cancel()
        self._queries = [query for query in self._queries if query.is_open]
        if len(self._queries) >= (most := self._commons.limits.open_queries):
            if not (ended := [query for query in self._queries if query.has_ended]):
                refusal = Refused(
                    f"this connection has {most} queries waiting; let some of them end"
                )
                self._commons.audit.not_run(self.actor, new.id, new.text, refusal)
                raise refusal
            min(ended, key=lambda query: query.last_used).close()
        self._queries.append(new)
        return new

    def _run(self, query: Query, text: str, overlay: Mapping[str, str]) -> None:
        with self._ending(query), ExitStack() as stack:
            with self._before_running(query):
                stack.enter_context(self._overlaid(overlay))
                memory = stack.enter_context(self._turn(query, text))
                query.start(self.session)
                self._running, spool = query, self._new_spool()  # nothing may fail after a write
            self._run_script(query, text, memory, spool)

    def _follow(self, query: Query, live: LiveRows, text: str) -> None:
        """It takes a turn for each look, and none between them."""
        with self._ending(query), self._audited(query, text), self.session.masking_secrets(text):
            query.start(self.session)
            self._running = query
            with suppress(Cancelled):
                follower = Follower(self.session, text, live.stopping)
                live.is_stream = follower.is_stream
                while live.is_watched and not follower.has_ended:
                    with self._commons.admission.turn(live.stopping) as memory:
                        self.session.settings.set(MEMORY.key, str(memory))
                        for result in follower.look():
                            live.add(result)
                    for job in () if self.session.activity.is_confidential else follower.jobs:
                        query.note_rejects(job, None)
                    follower.wait()
            if not live.latest.number:
                live.stopping.check()
            query.keep(live.latest.result(), self._new_spool())

    @contextmanager
    def _ending(self, query: Query) -> Iterator[None]:
        """End the query with the block, however that ends."""
        try:
            yield
        except WarreError as error:
            query.end(error)
        except BaseException as error:  # a panic of Polars is no Exception, and clients wait
            query.end(Internal(f"{type(error).__name__}: {error}"))
        else:
            query.end(None)
        finally:
            self._running = self.session.activity.job = None

    @contextmanager
    def _before_running(self, query: Query) -> Iterator[None]:
        try:
            yield
        except WarreError as error:
            self._commons.audit.not_run(self.actor, query.id, query.text, error)
            raise

    def _audited(self, query: Query, text: str) -> AbstractContextManager[Effect]:
        return self._commons.audit.statement(self.actor, query.id, text, self.session)

    def _turn(self, query: Query, text: str) -> AbstractContextManager[int]:
        if _NEEDS_NO_MEMORY.fullmatch(text):
            return nullcontext(self._commons.limits.least_share)
        if self._commons.admission.is_full:  # a mistake is reported at once, and not after the wait
            if first := next(split_script(text, self.session.dialect), None):
                self.session.check(first.text, first.first_line, query.cancellation)
            query.is_compiled = True
        return self._commons.admission.turn(query.cancellation)

    @contextmanager
    def _overlaid(self, overlay: Mapping[str, str]) -> Iterator[None]:
        """Apply these settings for the block. Other keys that the statements set stay set."""
        texts = self.session.settings.texts
        before = dict(texts)
        try:
            try:
                for key, value in overlay.items():
                    self.session.variables.set(key, value)
            finally:
                changed = {key for key, _ in texts.items() - before.items()}
            yield
        finally:
            for key in changed:
                texts.pop(key, None)
            texts.update({key: before[key] for key in changed & before.keys()})

    def _run_script(self, query: Query, text: str, memory: int, spool: Spool) -> None:
        """Only the last statement's rows are kept."""
        session = self.session
        statements = split_script(text, session.dialect)
        statement = next(statements, None)
        try:
            while statement:
                session.settings.set(MEMORY.key, str(memory))  # each time, since RESET undoes it
                start = statement.text, statement.first_line, query.cancellation
                with self._audited(query, statement.text) as effect:
                    query.cancellation.check()
                    with self._step(query, statement), closing(session.execute(*start)) as result:
                        if statement := next(statements, None):
                            rows = sum(frame.height for frame in result.frames())
                        else:
                            query.keep(result, spool)
                            rows = query.row_count
                    effect.rows = rows if result.fields else result.rows_affected
                if statement:
                    session.activity.statement.stop_script_if_asked()
        except BaseException:
            query.script.total = sum(1 for _ in split_script(text, session.dialect))
            raise

    @contextmanager
    def _step(self, query: Query, statement: ScriptStatement) -> Iterator[None]:
        """Note in the query how the statement inside ends, and what it cannot read."""
        activity = self.session.activity
        earlier_faults = activity.faults
        outcome: Outcome = "stopped"
        try:
            yield
            outcome = "finished"
        finally:
            is_committed = activity.statement.has_taken_effect
            query.script.add(statement, "committed" if is_committed else outcome)
            if activity.job and not activity.is_confidential:
                is_new = activity.faults is not earlier_faults
                query.note_rejects(activity.job, activity.faults if is_new else None)

    def _new_spool(self) -> Spool:
        scratch = self.session.store.scratch_folder()
        return Spool(self._commons.result_memory, scratch, self._commons.limits.result_size)

    def _warn(self, message: str) -> None:
        if query := self._running:
            query.note(message, "WARN")
