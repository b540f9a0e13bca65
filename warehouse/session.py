"""A session: one user's database, settings and temporary objects over an open warehouse."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from warre.core.context import Cancellation
from warre.core.dialects import Dialect
from warre.core.errors import Internal, WarreError
from warre.core.settings import WORKERS, Settings
from warre.exec.cluster.link import ClusterLink
from warre.exec.python.pool import PythonWorkers
from warre.exec.stage_graph import StageGraph, stage_graph
from warre.handlers.dispatch import SessionParts, handle
from warre.query.conflicts import retrying_stale_reads
from warre.query.dialect_hint import suggesting_trino
from warre.query.engine import Engine
from warre.query.planning import analyze_query
from warre.result import Result
from warre.sql.expr.nodes import Literal
from warre.sql.statements.base import Query, Statement
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode
from warre.state.variables import Variables
from warre.storage.address import Address
from warre.storage.commit.statement import TOO_LATE, RunningStatement
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.tables import LakeTables
from warre.storage.store import Store

if TYPE_CHECKING:
    from warre.guards.confinement import Confinement


class Session:
    """Runs one statement at a time. `cancel` and `progress` may be called from any thread."""

    def __init__(
        self,
        warehouse: Address | Path,
        settings: Settings,
        warn: Callable[[str], None],
        confinement: Confinement | None = None,
        user: str | None = None,
        login: str | None = None,
    ) -> None:
        self.store = Store(warehouse, settings)
        self.settings = settings
        guard = None
        if confinement:
            from warre.guards.guard import Guard

            guard = Guard(confinement, self.store, settings, user)
        lakes = LakeTables(LakeAccess(settings, warn, guard.check_reading if guard else None))
        self.catalog = SessionCatalog(self.store, warn, lakes, guard.account if guard else None)
        self.variables = Variables(settings, self.store.home, guard)
        self.activity = Activity(warn)
        self.user_code = UserCode(self.catalog, self.activity, PythonWorkers(settings[WORKERS]))
        self.engine = Engine(
            self.catalog,
            settings,
            self.user_code,
            self.activity,
            ClusterLink(),
            guard,
            user,
            login or user,
        )
        self._parts = SessionParts(
            self.catalog,
            settings,
            self.variables,
            self.user_code,
            self.activity,
            guard,
            self.engine,
        )

    def execute(
        self,
        text: str,
        first_line: int = 1,
        cancellation: Cancellation | None = None,
        values: Sequence[Literal] = (),
    ) -> Result:
        """Run one statement up to its first rows. The rest are computed as they are read.

        Unlike `cancel`, a `cancellation` also stops a statement that has yet to begin.
        Each `?` in a query takes one of the `values`.
        """
        result = Result()
        masking = partial(self.masking_secrets, text)
        with masking(), self.new_statement(cancellation), self.one_commit():
            text = self.variables.substitute(text, first_line)
            with suggesting_trino(text, self.engine):
                attempt = partial(handle, self.parse(text, first_line, values), self._parts)
                result = retrying_stale_reads(attempt, self.store, self.activity)
        frames = _started(result, masking())
        with self.store.metastore.backend.recent_reads():
            next(frames)
        return Result(result.fields, frames, result.zone, result.rows_affected, result.dialect)

    def check(self, text: str, first_line: int, cancellation: Cancellation) -> None:
        """Raise what parsing the statement and analyzing its query would, but run nothing."""
        from warre.sql.statements.nodes import CreateTable

        with self.masking_secrets(text), self.new_statement(cancellation):
            text = self.variables.substitute(text, first_line)
            with suggesting_trino(text, self.engine):
                match self.parse(text, first_line):
                    case Query(syntax) | CreateTable(query=syntax, if_not_exists=False) if syntax:
                        analyze_query(syntax, self.engine)

    def parse(self, text: str, first_line: int, values: Sequence[Literal] = ()) -> Statement:
        """A statement that this session may run. Its variables have been substituted."""
        statement = self.engine.plans.parse(text, first_line, self.dialect(), values)
        if guard := self.engine.guard:
            from warre.guards.statements import check_statement

            self.catalog.check_rights(statement)
            check_statement(statement, guard, self.catalog.find_table)
        return statement

    def dialect(self) -> Dialect:
        return self.settings.dialect

    @contextmanager
    def new_statement(self, cancellation: Cancellation | None = None) -> Iterator[None]:
        self.activity.statement = RunningStatement(
            self.activity.warn, cancellation or Cancellation(), self.activity.within_commit
        )
        self.activity.job = self.activity.plan = None
        self.activity.is_confidential = False
        self.user_code.workers.count = self.settings[WORKERS]
        with _only_our_errors():
            yield

    @contextmanager
    def one_commit(self) -> Iterator[None]:
        """Surround work that commits at most once. After the commit, a cancel cannot fail it."""
        statement = self.activity.statement
        with statement.succeeding_once_committed(), self.store.running(statement):
            yield
        if statement.was_stopped_too_late:
            self.activity.inform(TOO_LATE)

    def cancel(self) -> None:
        self.activity.cancellation.cancel()

    def progress(self) -> StageGraph:
        """The stages of the statement that is running, or else of the one that ran last."""
        job = self.activity.job
        return stage_graph(job) if job and not self.activity.is_confidential else ()

    def close(self) -> None:
        self.engine.cluster_link.close()
        self.user_code.workers.close()
        self.store.close()

    @contextmanager
    def masking_secrets(self, text: str) -> Iterator[None]:
        try:
            yield
        except WarreError as error:
            error.mask_secrets(*self.variables.without_secrets(text))
            raise


def _started(result: Result, masking: AbstractContextManager[None]) -> Generator[pl.DataFrame]:
    """The result's frames, after an empty one that is yielded once the first rows are ready.

    `execute` takes the empty frame, so that a query that fails at once raises there.
    """
    with masking, _only_our_errors(), closing(result):
        frames = result.frames()
        first = next(frames, None)
        yield pl.DataFrame()
        if first is not None:
            yield first
            yield from frames


@contextmanager
def _only_our_errors() -> Iterator[None]:
    try:
        yield
    except GeneratorExit:  # as Python exits, the names below may be gone
        raise
    except WarreError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise Internal(f"{type(error).__name__}: {error}") from error
