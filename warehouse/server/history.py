"""Each user's queries. The metastore has a copy, less the rows and stages, for after a restart."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from warre.catalog.metastore import Metastore
from warre.core.context import Reject
from warre.core.errors import WarreError
from warre.core.types.data_types import STRING, Field
from warre.server.query import Query, State
from warre.server.script_progress import Step

_PLAIN_FIELDS = ("id", "text", "is_text_whole", "submitted", "row_count", "rows_affected")
_LOG_LINES_STORED = 50
_UNKNOWN_END = "the server stopped before it saw this end; any of its statements may be committed"


class History:
    """Safe to use from any thread. It keeps `size` past queries of each user."""

    def __init__(self, metastore: Metastore, size: int) -> None:
        self._metastore = metastore
        self._size = size
        self._by_user: dict[str, dict[str, Query]] = {}
        self._unended: dict[Query, bool] = {}  # end not stored yet; True once its start is
        self._lock = threading.Lock()

    def add(self, query: Query) -> None:
        with self._lock:
            queries = self._of(query.user)
            queries[query.id] = query
            self._unended[query] = False
            past = [each for each in queries.values() if not each.is_open]
            for each in past[: max(0, len(past) - self._size)]:
                del queries[each.id]

    def find(self, query_id: str, user: str) -> Query | None:
        with self._lock:
            return self._of(user).get(query_id)

    def of(self, user: str) -> list[Query]:
        """Newest first."""
        with self._lock:
            return list(reversed(self._of(user).values()))

    def all(self) -> list[Query]:
        with self._lock:
            return [query for queries in self._by_user.values() for query in queries.values()]

    def store(self) -> None:
        """Write what has begun or ended since the last time, in one transaction."""
        with self._lock:
            ended = {query for query in self._unended if query.has_ended}
            news = [q for q, is_stored in self._unended.items() if q in ended or not is_stored]
            self._unended = {query: True for query in self._unended if query not in ended}
        if not news:
            return
        texts = self._metastore.user_texts
        with self._metastore.backend.transaction():
            for query in news:
                texts.add_past_query(query.user, _document(query))
            for user in {query.user for query in news}:
                texts.keep_latest_queries(user, self._size)

    def _of(self, user: str) -> dict[str, Query]:
        if user not in self._by_user:
            documents = self._metastore.user_texts.past_queries(user)
            with self._metastore.backend.decoding("a past query"):
                self._by_user[user] = {each["id"]: _query(each, user) for each in documents}
        return self._by_user[user]


class _PastError(WarreError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self._kind = kind

    @property
    def kind(self) -> str:
        return self._kind


def _document(query: Query) -> dict[str, Any]:
    document = {name: getattr(query, name) for name in (*_PLAIN_FIELDS, "client")}
    if not query.has_ended:
        return document
    error, script = query.error, query.script
    return document | {
        "state": query.state,
        "ended": query.ended,
        "error": error and [error.kind, str(error)],
        "columns": [field.name for field in query.fields],
        "log": query.log[:_LOG_LINES_STORED],
        "rejects": list(map(astuple, query.rejects)),
        "script": [list(script.steps), script.committed, script.total] if error else None,
    }


def _query(document: Mapping[str, Any], user: str) -> Query:
    query = Query("", user, document["client"])
    for name in _PLAIN_FIELDS:
        setattr(query, name, document[name])
    query.is_closed = True
    query.state = State(document.get("state", State.FAILED))
    query.ended = document.get("ended", query.submitted)
    if error := document.get("error", ("Interrupted", _UNKNOWN_END)):
        query.error = _PastError(*error)
    query.fields = tuple(Field(name, STRING) for name in document.get("columns", ()))
    query.log = document.get("log", [])
    query.rejects = [Reject(*reject) for reject in document.get("rejects", ())]
    if script := document.get("script"):
        steps, query.script.committed, query.script.total = script
        query.script.steps.extend(Step(*step) for step in steps)
    return query
