"""The connection of PEP 249."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self, get_args
from weakref import WeakSet

from warre.core import forks
from warre.core.context import Cancellation
from warre.core.settings import DIALECT, Settings
from warre.dbapi import exceptions
from warre.dbapi.cursor import Cursor
from warre.dbapi.exceptions import (
    InterfaceError,
    NotSupportedError,
    ProgrammingError,
    translated_errors,
)
from warre.dbapi.functions import create_function
from warre.dbapi.jobs import JobResult
from warre.dbapi.names import is_table_name, query_of, table_name
from warre.dbapi.parameters import BoundText, Parameters, bind_each, bind_parameters
from warre.dbapi.rows import Rows
from warre.follow.defaults import USUAL_TAIL
from warre.locations import warehouse_address
from warre.result import Result
from warre.session import Session
from warre.sql.parser.script import split_script

if TYPE_CHECKING:
    from warre.dbapi.following import Following
    from warre.dbapi.transfer.remote import Database

Mode = Literal["create", "append", "overwrite"]

_START_AFRESH = (
    'start processes with multiprocessing.get_context("spawn") or "forkserver", '
    "and call warre.connect in each"
)


def connect(
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    dialect: str | None = None,
    metastore: str | None = None,
) -> Connection:
    """Open the warehouse in a folder, making it if need be. The default is the command's.

    `metastore` is the URL of a PostgreSQL database, for a warehouse that machines share.
    """
    chosen = {} if dialect is None else {DIALECT.key: dialect}
    return Connection(path, {**(settings or {}), **chosen}, metastore)


class Connection:
    """A session on a warehouse. Each statement commits by itself."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        settings: Mapping[str, object],
        metastore: str | None = None,
    ) -> None:
        if forks.has_lost_polars_threads():
            raise InterfaceError(
                "this process was forked from one that had run a query or used Polars, "
                f"so its queries would hang; {_START_AFRESH}"
            )
        forks.own(self)
        self.closed = False
        self._accepted_commits = 0
        self._warnings: deque[str] = deque()
        self._open_rows: WeakSet[Rows] = WeakSet()
        with translated_errors():
            checked = Settings({key: str(value) for key, value in settings.items()})
            self.session = Session(
                warehouse_address(path, metastore), checked, self._warnings.append
            )

    def sql(self, text: str, parameters: Parameters | None = None) -> Rows:
        """Run statements, with a value for each `?` or `:name`, and give the last's rows."""
        result = Result()
        with self._working():
            text, values = self._bound(text, parameters, keeps_large=True)
            for number, statement in enumerate(split_script(text, self.session.dialect)):
                if number:
                    self.session.activity.statement.stop_script_if_asked()
                deque(result.frames(), maxlen=0)
                result = self.session.execute(statement.text, statement.first_line, values=values)
        rows = Rows(result, self._working)
        self._open_rows.add(rows)
        return rows

    def follow(
        self,
        query: str,
        parameters: Parameters | None = None,
        *,
        tail: int | None = USUAL_TAIL,
        timeout: float | None = None,
    ) -> Following:
        """Give a filter's new rows as they are written, or an aggregate's result as it changes.

        A filter starts with its last `tail` rows, or with all if that is None. Iteration ends when
        nothing has changed for `timeout` seconds.
        """
        from warre.dbapi.following import Following
        from warre.follow.follower import Follower

        if tail is not None and not (isinstance(tail, int) and tail >= 0):
            raise ProgrammingError(f"tail must be a number of rows or None, not {tail!r}")
        with self._working():
            text = self._bound(query, parameters).text
            return Following(
                Follower(self.session, text, Cancellation(), tail), timeout, self._working
            )

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Cursor:
        return self.cursor().executemany(operation, seq_of_parameters)

    def run_many(self, text: str, many: Iterable[Parameters]) -> int:
        """Check every row of parameters, run the text for each, and give the `rowcount`."""
        with self._working():
            statements = bind_each(
                self.session.variables.expand(text), many, self.session.dialect()
            )
        counts: list[int] = []
        for statement in statements:
            if counts:
                with translated_errors():
                    self.session.activity.statement.stop_script_if_asked()
            rows = self.sql(statement)
            deque(rows.frames(), maxlen=0)
            counts.append(rows.rowcount)
        return -1 if -1 in counts else sum(counts)

    def register(self, name: str, frame: object) -> None:
        """Copy a frame of pandas, Polars or Arrow to a temporary table, replacing any so named."""
        from warre.dbapi.frames import register_frame

        with self._working():
            register_frame(table_name(name), frame, self.session)

    def import_table(
        self, database: Database, source: str, into: str | None = None, *, mode: Mode = "create"
    ) -> int:
        """Copy a table or a query of a SQLAlchemy database in one commit, and count its rows."""
        with self._working():
            from warre.dbapi.transfer.importing import import_rows

            name = table_name(_destination(source, into, mode))
            return import_rows(database, source, name, mode, self.session)

    def export_table(
        self, source: str, database: Database, into: str | None = None, *, mode: Mode = "create"
    ) -> int:
        """Copy a table or a query to a SQLAlchemy database, and count its rows."""
        with self._working():
            from warre.dbapi.transfer.exporting import export_rows

            name = _destination(source, into, mode)
            return export_rows(query_of(source), database, name, mode, self.session)

    def create_function(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        pure: bool = False,
        returns: str | None = None,
    ) -> None:
        """Let this connection's SQL call a function, whose annotations give its types.

        `pure` and `returns` mean what they do in `@udf`.
        """
        with self._working():
            create_function(self.session, name, function, pure, returns)

    def map_reduce(
        self,
        source: str,
        mapper: Callable[..., Any],
        reducer: Callable[..., Any] | None = None,
        *,
        combiner: Callable[..., Any] | None = None,
        partitioner: Callable[[Any, int], int] | None = None,
        reducers: int | None = None,
    ) -> JobResult:
        """Run a classic job over a table or a query, and wait for its end."""
        from warre.dbapi.map_reduce import MapReduce, run_map_reduce

        with self._working():
            job = MapReduce(query_of(source), mapper, reducer, combiner, partitioner, reducers)
            result = JobResult(run_map_reduce(job, self.session), self.session, self._working)
        self._open_rows.add(result)
        return result

    def cancel(self) -> None:
        """Stop the running statement. Any thread may call this."""
        self.session.cancel()

    def commit(self) -> None:
        """Accept the writes so far, each of which has committed already."""
        self._check_open()
        self._accepted_commits = self.session.store.commits

    def rollback(self) -> None:
        """Fails if anything was written since the last `commit` or `rollback`, since it stays."""
        writes = self.session.store.commits - self._accepted_commits
        self.commit()
        if writes:
            stay = "1 write has" if writes == 1 else f"{writes} writes have"
            raise NotSupportedError(
                f"nothing was rolled back: each statement commits by itself, and {stay} taken "
                "effect; RESTORE TABLE undoes a table's last change"
            )

    def close(self) -> None:
        """Does nothing in a forked child, since the files and processes belong to the parent."""
        if not (self.closed or forks.is_inherited(self)):
            self.closed = True
            for rows in list(self._open_rows):
                rows.close()
            self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _bound(
        self, text: str, parameters: Parameters | None, keeps_large: bool = False
    ) -> BoundText:
        if parameters is None:
            return BoundText(text)
        # Variables go first: a quote in one changes which `?` are markers.
        expanded = self.session.variables.expand(text)
        return bind_parameters(expanded, parameters, self.session.dialect(), keeps_large)

    def _check_open(self) -> None:
        if self.closed:
            raise InterfaceError("the connection is closed")
        if forks.is_inherited(self):
            raise InterfaceError(
                f"the connection belongs to the parent of this forked process; {_START_AFRESH}"
            )

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Surround a statement's work. Warnings come after it, as a filter may raise them."""
        self._check_open()
        try:
            with translated_errors():
                yield
        finally:
            while self._warnings:
                warnings.warn(self._warnings.popleft(), exceptions.Warning, _callers_level())


def _destination(source: str, into: str | None, mode: Mode) -> str:
    """The name of the table that a copy fills."""
    if mode not in get_args(Mode):
        raise ProgrammingError(f"mode must be 'create', 'append' or 'overwrite', not {mode!r}")
    if not isinstance(source, str) or "://" in (source.partition(" ")[0] + (into or "")):
        raise ProgrammingError("the database is in the place of a table")
    if into is None and not is_table_name(source):
        raise ProgrammingError("name the table that gets these rows, with `into`")
    return into or table_name(source).name


def _callers_level() -> int:
    """The `stacklevel` of the nearest frame that is the user's."""
    for level, (frame, _) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if not frame.f_globals.get("__name__", "").startswith(("warre.", "contextlib")):
            return level
    return 1
