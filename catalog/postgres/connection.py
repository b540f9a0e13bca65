"""One connection to PostgreSQL. It sends statements in batches, and raises only Warre's errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from warre.catalog.postgres.dialect import bound, translated
from warre.catalog.postgres.url import DatabaseUrl
from warre.core import forks
from warre.core.errors import (
    Conflict,
    ConnectionLost,
    DamagedMetastore,
    SemanticError,
    StorageError,
)

try:
    import psycopg
    from psycopg import errors, pq
except ImportError:
    raise StorageError(
        "a metastore in PostgreSQL needs psycopg; install it with: pip install 'warre[postgres]'"
    ) from None

SCHEMA = "warre"

# Each end learns within half a minute that the other's machine has vanished.
_CLIENT_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SERVER_SETTINGS = {
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "search_path": SCHEMA,
    "default_transaction_isolation": "read committed",
    "statement_timeout": "0",  # a lock is waited for as long as its holder lives
    "lock_timeout": "0",
    "enable_seqscan": "off",  # a plan made for an empty table is kept while a commit fills it
    "jit": "off",
}
# Files are moved once a commit is reported, so it must be on disk by then.
_DURABLE_COMMITS = (
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
_END_EARLIER_CONNECTIONS = (
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    " WHERE application_name = ? AND pid <> pg_backend_pid() AND usename = session_user"
)


class Request(NamedTuple):
    statement: str
    parameters: Sequence[object] = ()


class Answer(NamedTuple):
    rows: list[Any]
    changed: int


class Connection:
    """For one thread at a time."""

    def __init__(self, url: DatabaseUrl, client: str, replaces_another: bool = False) -> None:
        """`client` names it to the server, which may not have noticed that an earlier one broke."""
        self._name = url.public
        name = f"warre {client}"
        try:
            options: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url.public)
            options = _CLIENT_DEFAULTS | options | url.secrets
            # A standby has locks of its own, which would exclude nobody.
            options |= {"target_session_attrs": "primary"}
            options |= {"application_name": name, "client_encoding": "UTF8"}
            self._psycopg = psycopg.connect(
                **options,
                autocommit=True,
                cursor_factory=psycopg.RawCursor,
            )
        except psycopg.Error as error:
            raise ConnectionLost(
                f"cannot connect to the metastore {self._name}: {_first_line(error)}"
            ) from None
        forks.close_in_children(self)
        forks.finalize(self, self._psycopg.close)
        settings = ", ".join(["set_config(?, ?, false)"] * len(_SERVER_SETTINGS))
        values = [text for setting in _SERVER_SETTINGS.items() for text in setting]
        ending = [Request(_END_EARLIER_CONNECTIONS, [name])] if replaces_another else []
        self.send([Request(f"SELECT {settings}", values), Request(_DURABLE_COMMITS), *ending])

    @property
    def is_open(self) -> bool:
        return not self._psycopg.closed

    def fileno(self) -> int:
        if not self.is_open:
            raise ValueError("the connection is closed")
        return self._psycopg.fileno()

    def close(self) -> None:
        self._psycopg.close()

    def send(self, requests: Sequence[Request]) -> list[Answer]:
        """Run statements in order, in one round trip. An error stops those that follow it."""
        with self._translating_errors():
            if len(requests) == 1:
                cursors = [self._execute(requests[0])]
            else:
                cursors = self._execute_in_pipeline(requests)
            return [Answer(_rows(cursor), cursor.rowcount) for cursor in cursors]

    def roll_back(self) -> None:
        if self.is_open and self._psycopg.pgconn.transaction_status != pq.TransactionStatus.IDLE:
            self.send([Request("ROLLBACK")])

    def _execute(self, request: Request) -> psycopg.Cursor[Any]:
        statement, parameters = request
        return self._psycopg.execute(translated(statement), list(map(bound, parameters)))

    def _execute_in_pipeline(self, requests: Sequence[Request]) -> list[psycopg.Cursor[Any]]:
        """An error is held back until the pipeline has ended, or psycopg would log a warning."""
        failures = []
        try:
            with self._psycopg.pipeline():
                try:
                    return list(map(self._execute, requests))
                except psycopg.Error as error:
                    failures.append(error)
        except psycopg.Error as error:
            failures.append(error)
        raise failures[0]

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise SemanticError(f"{error.object!r} is not valid UTF-8 text") from None
        except psycopg.Error as error:
            cause = _first_line(error)
            if not self.is_open:
                message = f"the connection to the metastore {self._name} was lost ({cause})"
                raise ConnectionLost(message) from None
            match error:
                case errors.LockNotAvailable():
                    message = f"another process has held the metastore {self._name} for too long"
                    raise Conflict(message) from None
                case errors.UndefinedTable() | errors.UndefinedColumn() | errors.DataCorrupted():
                    raise DamagedMetastore(cause) from None
            raise StorageError(f"cannot use the metastore {self._name}: {cause}") from None
        except KeyboardInterrupt:  # it may come between a request and its answer
            state = self._psycopg.pgconn
            if state.transaction_status == pq.TransactionStatus.ACTIVE or state.pipeline_status:
                self.close()
            raise


def _rows(cursor: psycopg.Cursor[Any]) -> list[Any]:
    return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def _first_line(error: psycopg.Error) -> str:
    return " ".join(str(error).strip().partition("\n")[0].split())
