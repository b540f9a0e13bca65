"""A session: one user's database, settings and temporary objects over an open warehouse."""

from __future__ import annotations

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from warre.catalog.model import DEFAULT_DATABASE, INFORMATION_SCHEMA, Table, TableName
from warre.core.context import Cancellation
from warre.core.errors import Internal, SemanticError, WarreError, unknown_name
from warre.core.settings import WORKERS, Settings
from warre.exec.cluster.link import ClusterLink
from warre.exec.job import Job
from warre.exec.python.pool import PythonWorkers
from warre.exec.stage_graph import StageGraph, stage_graph
from warre.handlers.dispatch import handle, load_handler
from warre.query.information_schema import schema_view, schema_view_names
from warre.query.rejects import Faults
from warre.query.variables import substitute_variables
from warre.result import Result
from warre.sql.analyzer.macros import Macro
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.statements.nodes import QualifiedName
from warre.storage.commit.statement import TOO_LATE, RunningStatement
from warre.storage.store import Store
from warre.udfs.python.functions import UserFunction

if TYPE_CHECKING:
    from warre.guards.confinement import Confinement
    from warre.guards.guard import Guard


class Session:
    """Runs one statement at a time. `cancel` and `progress` may be called from any thread."""

    def __init__(
        self,
        warehouse: Path,
        settings: Settings,
        warn: Callable[[str], None],
        confinement: Confinement | None = None,
        user: str | None = None,
    ) -> None:
        self.store = Store(warehouse, settings)
        self.settings = settings
        self.warn = warn
        # Tells what a statement did. Python shows it by default, and never raises it.
        self.inform: Callable[[str], None] = logging.getLogger("warre").warning
        self.user = user  # who logged in to a server
        self.guard: Guard | None = None  # of a server's client
        if confinement:
            from warre.guards import guard

            self.guard = guard.Guard(confinement, self.store, settings)
        self.database = DEFAULT_DATABASE
        self.variables: dict[str, str] = {}
        self.user_functions: dict[str, UserFunction] = {}
        self.loaded_functions: dict[str, UserFunction] = {}  # permanent ones, by their ids
        self.macros: dict[str, Macro] = {}
        self.resources: list[str] = []
        self.archives: dict[str, str] = {}  # the resources that are unpacked, and from where
        self.counters: dict[str, int] = {}  # of the last job that had any
        self.python_workers = PythonWorkers(settings[WORKERS])
        self.cluster_link = ClusterLink()
        self.faults: Faults | None = None  # of the last query that had any
        self.statement = RunningStatement(warn)  # or else the one that ran last
        self.job: Job | None = None  # the latest of the latest statement

    @property
    def cancellation(self) -> Cancellation:
        return self.statement.cancellation

    def execute(
        self, text: str, first_line: int = 1, cancellation: Cancellation | None = None
    ) -> Result:
        """Run one statement up to its first rows. The rest are computed as they are read.

        Unlike `cancel`, a `cancellation` also stops a statement that has yet to begin.
        """
        result = Result()
        with self.new_statement(cancellation), self.one_commit():
            text = substitute_variables(text, self, first_line)
            statement = parse_statement(text, first_line, self.settings.dialect)
            if self.guard:
                from warre.guards.statements import check_statement

                check_statement(statement, self.guard, self)
            load_handler(statement)
            result = handle(statement, self)
        frames = _started(result)
        next(frames)
        return Result(result.fields, frames, result.zone, result.rows_affected, result.dialect)

    @contextmanager
    def new_statement(self, cancellation: Cancellation | None = None) -> Iterator[None]:
        self.statement = RunningStatement(self.warn, cancellation or Cancellation())
        self.job = None
        self.python_workers.count = self.settings[WORKERS]
        with _only_our_errors():
            yield

    @contextmanager
    def one_commit(self) -> Iterator[None]:
        """For a statement that commits at most once, and so has succeeded when it has."""
        statement = self.statement
        with statement.succeeding_once_committed(), self.store.running(statement):
            yield
        if statement.was_stopped_too_late:
            self.inform(TOO_LATE)

    def set(self, key: str, value: str) -> None:
        """What SET does, to a setting or to a `hivevar:`."""
        if key.startswith("env:"):
            raise SemanticError("an env: variable cannot be set; use hivevar: for your own")
        if key.startswith("hivevar:"):
            self.variables[key.removeprefix("hivevar:")] = value
            return
        key = key.removeprefix("hiveconf:")
        if self.guard:
            self.guard.check_setting(key)
        self.settings.set(key, value)

    def cancel(self) -> None:
        self.cancellation.cancel()

    def progress(self) -> StageGraph:
        """The stages of the statement that is running, or else of the one that ran last."""
        job = self.job
        return stage_graph(job) if job else ()

    def close(self) -> None:
        self.cluster_link.close()
        self.python_workers.close()
        self.store.close()

    def table_name(self, name: QualifiedName) -> TableName:
        return TableName(name.database or self.database, name.name)

    def find_table(self, name: QualifiedName) -> Table:
        """For statements that a view of either kind cannot serve."""
        table = self.find_relation(name)
        if table.view:
            raise SemanticError(f"{table.name} is a {table.noun}, not a table", name.position)
        return table

    def find_relation(self, name: QualifiedName) -> Table:
        """A table, a view or a materialized view."""
        metastore, full_name = self.store.metastore, self.table_name(name)
        if full_name.database == INFORMATION_SCHEMA:
            if name.name not in schema_view_names():
                raise unknown_name("table", name.name, schema_view_names()).at(name.position)
            return schema_view(name.name)
        if table := metastore.table(full_name):
            return table
        if metastore.database(full_name.database) is None:
            databases = (database.name for database in metastore.databases())
            raise unknown_name("database", full_name.database, databases).at(name.position)
        tables = metastore.table_names(full_name.database)
        raise unknown_name("table", name.name, tables).at(name.position)


def _started(result: Result) -> Generator[pl.DataFrame]:
    """An empty frame once the first rows are ready, and then the result's frames."""
    with _only_our_errors(), closing(result):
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
    except WarreError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise Internal(f"{type(error).__name__}: {error}") from error
