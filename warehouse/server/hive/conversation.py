"""Answers the calls that come over one socket, once its user has logged in."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import polars as pl
from TCLIService import ttypes
from TCLIService.ttypes import TFetchOrientation, TGetInfoType, TOperationType, TProtocolVersion

from warre import __version__
from warre.core.errors import Internal, Unsupported, WarreError
from warre.core.types.data_types import STRING, Field
from warre.server.errors import Gone
from warre.server.hive.messages import Struct, read_call, reply, unknown_method
from warre.server.hive.metadata import LISTINGS
from warre.server.hive.newer_calls import struct_named
from warre.server.hive.operations import Handles, HiveSession, Operation
from warre.server.hive.row_sets import row_set, table_schema
from warre.server.hive.statuses import SUCCESS, failure
from warre.server.hive.wire import Wire
from warre.server.query import Query, State
from warre.server.service import QueryService
from warre.session import Session
from warre.sql.quoting import quoted_name

_log = logging.getLogger(__name__)

HIVE = "hive"

_COLUMNAR_VERSION = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6
_LATE_RESULT_SET_VERSION = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V9
_LATEST_VERSION = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10
_SECONDS_TO_COMPILE = 5  # after which the client gets its handle, and so can cancel
_POLL_SECONDS = 0.25
_MOST_ROWS_FETCHED = 100_000
_PROXY_USER = "hive.server2.proxy.user"
_FETCH_LOG = 1
_ADVICE = {"hive.server2.thrift.resultset.default.fetch.size": "10000"}
_ODBC_KEYWORDS = 10006  # newer than the bindings; beeline 3 asks as it connects
_INFO = {
    TGetInfoType.CLI_SERVER_NAME: "Warre",
    TGetInfoType.CLI_DBMS_NAME: "Warre",
    TGetInfoType.CLI_DBMS_VER: __version__,
    TGetInfoType.CLI_IDENTIFIER_QUOTE_CHAR: "`",
    TGetInfoType.CLI_SEARCH_PATTERN_ESCAPE: "\\",
    _ODBC_KEYWORDS: "",
}
_REQUIRED_EVEN_IN_FAILURE: dict[str, dict[str, object]] = {
    "GetInfo": {"infoValue": ttypes.TGetInfoValue("")},
    "GetLog": {"log": ""},
}

_Members = dict[str, object]  # of a response, but for its status


class Conversation:
    """The requests and answers on one socket. The sessions that it opens are closed with it."""

    def __init__(
        self, wire: Wire, user: str, address: str, service: QueryService, handles: Handles
    ) -> None:
        self._wire = wire
        self._user = user
        self._address = address
        self._service = service
        self._handles = handles
        self._sessions: list[HiveSession] = []

    def run(self) -> None:
        """Answer requests until the client leaves, or is silent too long with no session."""
        try:
            while True:
                message = self._wire.receive(self._service.limits.idle_connection_seconds)
                self._forget_closed_sessions()
                if message is not None:
                    self._wire.send(self._answer(message))
                elif not self._sessions:
                    return
        finally:
            for session in self._sessions:
                self._handles.close_session(session)

    def _answer(self, message: bytes) -> bytes:
        call = read_call(message, _KNOWN_METHODS)
        if call.request is None:
            return unknown_method(call)
        response = struct_named(f"T{call.method}Resp")
        if call.method == "GetQueryId":  # the one answer that has no status
            return reply(call, response(self._query_id(call.request)))
        try:
            return reply(call, response(SUCCESS, **_METHODS[call.method](self, call.request)))
        except WarreError as error:
            status = failure(error)
        except (Exception, pl.exceptions.PanicException) as error:
            _log.exception("%s failed", call.method)
            status = failure(Internal(f"{type(error).__name__}: {error}"))
        return reply(call, response(status, **_REQUIRED_EVEN_IN_FAILURE.get(call.method, {})))

    def _forget_closed_sessions(self) -> None:
        for session in [each for each in self._sessions if each.connection.is_closed]:
            self._handles.close_session(session)
            self._sessions.remove(session)

    def open_session(self, request: Struct) -> _Members:
        """The user is the one who logged in, whoever the request names."""
        if request.client_protocol < _COLUMNAR_VERSION:
            raise Unsupported("this client's protocol is too old; use one for Hive 0.13 or later")
        for key, value in (request.configuration or {}).items():
            if key.endswith(_PROXY_USER) and value != self._user:  # or it would get our rights
                raise Unsupported(f"{_PROXY_USER} is not supported; log in as {value!r} instead")
        connection = self._service.connect(self._user, HIVE, self._address)
        session = HiveSession(connection, min(request.client_protocol, _LATEST_VERSION))
        try:
            _configure(connection.session, request.configuration or {})
        except BaseException:
            connection.close()
            raise
        self._sessions.append(session)
        return {
            "serverProtocolVersion": session.version,
            "sessionHandle": ttypes.TSessionHandle(self._handles.add_session(session)),
            "configuration": _ADVICE,
        }

    def close_session(self, request: Struct) -> _Members:
        self._handles.close_session(self._session(request))
        return {}

    def get_info(self, request: Struct) -> _Members:
        self._session(request)
        known = {**_INFO, TGetInfoType.CLI_USER_NAME: self._user}
        if request.infoType not in known:
            raise Unsupported(f"GetInfo is not supported for type {request.infoType}")
        return {"infoValue": ttypes.TGetInfoValue(known[request.infoType])}

    def set_client_info(self, request: Struct) -> _Members:
        connection = self._session(request).connection
        if name := (request.configuration or {}).get("ApplicationName"):
            connection.actor = replace(connection.actor, application=name)
        return {}

    def execute_statement(self, request: Struct) -> _Members:
        session = self._session(request)
        is_behind_another = session.connection.is_busy
        query = session.connection.submit(request.statement, request.confOverlay)
        operation = Operation(session, query, request.queryTimeout)
        if request.runAsync:
            if not is_behind_another and (error := query.wait_until_compiled(_SECONDS_TO_COMPILE)):
                operation.close()
                raise error.with_traceback(None)
            # Newer clients learn it from the status. Older ones cope with a result of no columns.
            has_rows = session.version < _LATE_RESULT_SET_VERSION
            return self._opened(operation, TOperationType.EXECUTE_STATEMENT, has_rows)
        try:
            self._wait_for_rows(query)
        except WarreError:
            operation.close()
            raise
        return self._opened(operation, TOperationType.EXECUTE_STATEMENT, bool(query.fields))

    def list_catalog(self, request: Struct, method: str) -> _Members:
        session = self._session(request)
        query = session.connection.hold(LISTINGS[method](request, session.connection.session))
        name = re.sub(r"\B(?=[A-Z])", "_", method).upper()
        kind = getattr(TOperationType, name, TOperationType.UNKNOWN)
        return self._opened(Operation(session, query), kind, has_rows=True)

    def get_operation_status(self, request: Struct) -> _Members:
        """Waits briefly before it answers, since JDBC polls with no pause of its own."""
        operation = self._operation(request)
        query = operation.query
        query.wait_until_readable(_POLL_SECONDS)
        members: _Members = {"operationState": operation.state()}
        members["operationStarted"] = int(query.submitted * 1000)
        members["operationCompleted"] = query.ended and int(query.ended * 1000)
        members["hasResultSet"] = bool(query.fields) if query.is_readable else None
        if query.error:
            status = failure(query.error)
            members |= {key: vars(status)[key] for key in ("sqlState", "errorCode", "errorMessage")}
        return members

    def cancel_operation(self, request: Struct) -> _Members:
        self._operation(request).query.cancel()
        return {}

    def close_operation(self, request: Struct) -> _Members:
        self._handles.close_operation(request.operationHandle, self._user)
        return {}

    def get_result_set_metadata(self, request: Struct) -> _Members:
        operation = self._operation(request)
        self._wait_for_rows(operation.query)
        return {"schema": table_schema(operation.query.fields, operation.session.version)}

    def fetch_results(self, request: Struct) -> _Members:
        operation = self._operation(request)
        if request.orientation not in (TFetchOrientation.FETCH_NEXT, TFetchOrientation.FETCH_FIRST):
            raise Unsupported("rows can be fetched only from the first or from the next")
        rewinds = request.orientation == TFetchOrientation.FETCH_FIRST
        count = min(max(request.maxRows, 1), _MOST_ROWS_FETCHED)
        if request.fetchType == _FETCH_LOG:
            return _fetch_log(operation, count, rewinds)
        query, offset = operation.query, 0 if rewinds else operation.next_row
        self._wait_for_rows(query, offset + count)
        frame = query.page(offset, count)
        operation.next_row = offset + frame.height
        is_last = query.state is State.FINISHED and operation.next_row >= query.row_count
        rows = row_set(frame, query.fields, query.zone, offset)
        return {"hasMoreRows": not is_last, "results": rows}

    def get_log(self, request: Struct) -> _Members:
        return {"log": "\n".join(self._operation(request).new_log_lines())}

    def _query_id(self, request: Struct) -> str:
        """Empty for a closed operation, as in Hive."""
        try:
            return self._operation(request).query.id
        except Gone:
            return ""

    def _wait_for_rows(self, query: Query, rows: int = 0) -> None:
        while not query.wait_until_readable(_POLL_SECONDS, rows):
            if self._wire.has_stopped_waiting():
                query.cancel()
        if query.error:
            raise query.error.with_traceback(None)

    def _opened(self, operation: Operation, kind: int, has_rows: bool) -> _Members:
        identifier, count = self._handles.add_operation(operation), operation.query.rows_affected
        return {"operationHandle": ttypes.TOperationHandle(identifier, kind, has_rows, count)}

    def _session(self, request: Struct) -> HiveSession:
        return self._handles.session(request.sessionHandle, self._user)

    def _operation(self, request: Struct) -> Operation:
        return self._handles.operation(request.operationHandle, self._user)


def _configure(session: Session, configuration: Mapping[str, str]) -> None:
    for key, value in configuration.items():
        if key == "use:database":
            session.execute(f"USE {quoted_name(value)}")
        else:
            session.variables.set(key.removeprefix("set:"), value)


def _fetch_log(operation: Operation, count: int, rewinds: bool) -> _Members:
    offset = operation.next_log_line = 0 if rewinds else operation.next_log_line
    lines = pl.Series(operation.new_log_lines(count), dtype=pl.String).to_frame()
    return {"hasMoreRows": False, "results": row_set(lines, [Field("log", STRING)], "UTC", offset)}


_METHODS: dict[str, Callable[[Conversation, Struct], _Members]] = {
    "OpenSession": Conversation.open_session,
    "CloseSession": Conversation.close_session,
    "GetInfo": Conversation.get_info,
    "SetClientInfo": Conversation.set_client_info,
    "ExecuteStatement": Conversation.execute_statement,
    "GetOperationStatus": Conversation.get_operation_status,
    "CancelOperation": Conversation.cancel_operation,
    "CloseOperation": Conversation.close_operation,
    "GetResultSetMetadata": Conversation.get_result_set_metadata,
    "FetchResults": Conversation.fetch_results,
    "GetLog": Conversation.get_log,
    **{method: partial(Conversation.list_catalog, method=method) for method in LISTINGS},
}
_KNOWN_METHODS = {*_METHODS, "GetQueryId"}
