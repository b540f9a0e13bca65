"""Follows one query: looks at its tables again and again, and gives what has changed."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import lru_cache

from warre.core.context import Cancellation
from warre.core.errors import FileChanged, SemanticError, StorageError
from warre.exec.job import Job
from warre.follow.defaults import USUAL_TAIL
from warre.follow.look import Look
from warre.follow.query import FollowedQuery
from warre.follow.stream import NewRows, can_stream
from warre.follow.table import LiveTable
from warre.query.hidden_rows import discreetly
from warre.query.planning import pinned_source
from warre.query.selections import zone_of
from warre.result import Result
from warre.session import Session
from warre.sql.parser.script import split_script

_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_OF_SILENT_FAILURE = 2.0  # in the middle of a rotation, a log is missing for a moment
_WARNINGS_REMEMBERED = 100


class Follower:
    """If it `is_stream`, each result adds rows to the earlier ones. Otherwise it replaces them.

    A stream starts with the last `tail` rows that are there already, or with all if it is None.
    """

    def __init__(
        self,
        session: Session,
        text: str,
        cancellation: Cancellation,
        tail: int | None = USUAL_TAIL,
        first_line: int = 1,
    ) -> None:
        self._session, self._cancellation = session, cancellation
        self._warn = lru_cache(_WARNINGS_REMEMBERED)(session.activity.warn)
        with session.new_statement(cancellation):
            statements = list(split_script(text, session.dialect))
            if len(statements) != 1:
                raise SemanticError(f"one query can be followed, and {len(statements)} are given")
            first_line += statements[0].first_line - 1
            text = session.variables.substitute(statements[0].text, first_line)
            self._query = query = FollowedQuery(session.parse(text, first_line), session.engine)
            self.is_stream = can_stream(query.plan)
        self._rows = (
            NewRows(query, session.engine.guard, tail) if self.is_stream else LiveTable(query)
        )
        self.jobs: list[Job] = []  # those of the latest look
        self._last_success: float | None = None

    @property
    def has_ended(self) -> bool:
        """Only a stream with a LIMIT ends."""
        return self._rows.has_ended

    def __iter__(self) -> Iterator[Result]:
        yield from self.look()
        while not self.has_ended:
            self.wait()
            yield from self.look()

    def look(self) -> Iterator[Result]:
        """What has changed since the last look. The first gives a result, even an empty one."""
        engine, fields = self._session.engine, self._query.fields
        zone, has_given = zone_of(fields, engine.settings), False
        self.jobs = []
        try:
            with self._session.new_statement(self._cancellation), pinned_source(engine) as source:
                source.warn = self._warn
                self._query.check_rights()
                with discreetly(self._query.plan, source, engine):
                    for frames in self._rows.update(Look(source, engine, self.jobs)):
                        has_given = True
                        yield Result(fields, frames, zone, dialect=engine.settings.dialect)
        except StorageError as error:
            if has_given:  # another try would repeat rows
                raise
            if self._last_success is None:
                if not isinstance(error, FileChanged):
                    raise
            elif time.monotonic() - self._last_success > _SECONDS_OF_SILENT_FAILURE:
                self._warn(f"still following, but {error.message}")
        else:
            self._last_success = time.monotonic()

    def wait(self) -> None:
        with self._session.new_statement(self._cancellation):
            self._cancellation.sleep(max(_SECONDS_BETWEEN_LOOKS, self._rows.rest))
