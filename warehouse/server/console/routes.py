"""The console's URLs. Whatever may take a while runs off the event loop."""

from __future__ import annotations

import json
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

from tornado.iostream import StreamClosedError
from tornado.web import Application, StaticFileHandler

from warre.catalog.model import TableName
from warre.display.formats import styled_chunks
from warre.display.style import Style
from warre.server.console import documents
from warre.server.console.cursor import statement_at
from warre.server.console.guards import Guarded, Problem
from warre.server.console.logins import Logins, Tickets
from warre.server.console.saved_texts import SavedTexts
from warre.server.passwords import Passwords
from warre.server.query import Query
from warre.server.service import QueryService
from warre.sql.parser.script import statement_spans

T = TypeVar("T")

_PAGE = Path(__file__).with_name("page")
_PAGE_FILE = r"/((?:uplot/)?\w+(?:\.\w+)+|)"
_CSV = Style("csv2", header=True, null="")
_LONGEST_USER = 256
_SECONDS_FOR_A_QUICK_QUERY = 0.2


@dataclass(frozen=True)
class _Shared:
    service: QueryService
    logins: Logins
    tickets: Tickets


def application(
    service: QueryService, passwords: Passwords, host_names: Sequence[str]
) -> Application:
    return Application(
        [
            (r"/api/login", _Login),
            (r"/api/logout", _Logout),
            (r"/api/catalog", _Catalog),
            (r"/api/attached", _Attached),
            (r"/api/columns", _Columns),
            (r"/api/names", _Names),
            (r"/api/schedules", _Schedules),
            (r"/api/texts", _Texts),
            (r"/api/draft", _Draft),
            (r"/api/saved", _Save),
            (r"/api/saved/delete", _DeleteSaved),
            (r"/api/statement", _StatementAtCursor),
            (r"/api/queries", _Queries),
            (r"/api/follow", _Follow),
            (r"/api/explain", _Explain),
            (r"/api/queries/(\w+)", _Query),
            (r"/api/queries/(\w+)/rows", _Rows),
            (r"/api/queries/(\w+)/rejects", _Rejects),
            (r"/api/queries/(\w+)/cancel", _Cancel),
            (r"/api/queries/(\w+)/ticket", _Ticket),
            (r"/downloads/([\w-]+)", _Download),
            (_PAGE_FILE, _Page, {"path": str(_PAGE), "default_filename": "index.html"}),
        ],
        default_handler_class=_Missing,
        log_function=lambda _: None,
        host_names=host_names,
        shared=_Shared(service, Logins(service, passwords), Tickets()),
    )


class _Page(Guarded, StaticFileHandler):
    pass


class _Missing(Guarded):
    def prepare(self) -> None:
        super().prepare()
        raise Problem(HTTPStatus.NOT_FOUND, "There is no such page.")


class _Call(Guarded):
    @property
    def shared(self) -> _Shared:
        shared: _Shared = self.settings["shared"]
        return shared

    def field(self, name: str, kind: type[T]) -> T:
        """A field of the JSON body. Requiring JSON stops other sites from forging the request."""
        if self.request.headers.get("Content-Type") != "application/json":
            raise Problem(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "The body must be application/json.")
        try:
            value: Any = json.loads(self.request.body)[name]
            str(value).encode()  # JSON can spell half a character
        except (ValueError, TypeError, KeyError, RecursionError):
            value = None
        if not isinstance(value, kind):
            text = f"The body must be an object with a valid {kind.__name__} as {name!r}."
            raise Problem(HTTPStatus.BAD_REQUEST, text)
        return value


class _Login(_Call):
    async def post(self) -> None:
        user, password = self.field("user", str), self.field("password", str)
        is_name = 0 < len(user) <= _LONGEST_USER and user.isprintable()
        token = is_name and await self.shared.logins.sign_in(user, password, self.request.remote_ip)
        if not token:
            raise Problem(HTTPStatus.UNAUTHORIZED, "The user or the password is wrong.")
        self.write({"token": token})


class _SignedIn(_Call):
    def prepare(self) -> None:
        super().prepare()
        token = self.request.headers.get("Authorization", "").removeprefix("Bearer ")
        connection = self.shared.logins.connection(token)
        if connection is None:
            raise Problem(HTTPStatus.UNAUTHORIZED, "Your session has ended. Sign in again.")
        connection.touch()
        self.connection = connection

    def query(self, query_id: str) -> Query:
        return self.shared.service.query(query_id, self.connection.user)

    def query_with_rows(self, query_id: str) -> Query:
        """A query whose rows are ready, so that reading them never blocks a thread."""
        query = self.query(query_id)
        if not (query.fields and query.is_readable):
            raise Problem(HTTPStatus.CONFLICT, "The query has given no rows.")
        return query

    async def submit(self, text: str) -> None:
        query = self.connection.submit(text)
        await to_thread(query.wait, _SECONDS_FOR_A_QUICK_QUERY)
        self.write(await to_thread(documents.details, query))


class _Logout(_SignedIn):
    async def post(self) -> None:
        await to_thread(self.connection.close)
        self.write({})


class _Catalog(_SignedIn):
    async def get(self) -> None:
        catalog = await to_thread(documents.catalog, self.connection.session)
        self.write({"user": self.connection.user, **catalog})


class _Attached(_SignedIn):
    async def get(self) -> None:
        name = self.get_argument("name")
        self.write(await to_thread(documents.attached, self.connection.session, name))


class _Columns(_SignedIn):
    async def get(self) -> None:
        name = TableName(self.get_argument("database"), self.get_argument("table", strip=False))
        self.write(await to_thread(documents.columns, self.connection.session, name))


class _Names(_SignedIn):
    async def get(self) -> None:
        self.write(await to_thread(documents.names, self.connection.session))


class _Schedules(_SignedIn):
    async def get(self) -> None:
        self.write(await to_thread(documents.schedules, self.connection.session))


class _OfTexts(_SignedIn):
    @property
    def texts(self) -> SavedTexts:
        return SavedTexts(self.connection.session.catalog.metastore, self.connection.user)


class _Texts(_OfTexts):
    async def get(self) -> None:
        self.write(await to_thread(self.texts.document))


class _Draft(_OfTexts):
    async def post(self) -> None:
        await to_thread(self.texts.keep_draft, self.field("text", str))
        self.write({})


class _Save(_OfTexts):
    async def post(self) -> None:
        await to_thread(self.texts.save, self.field("name", str), self.field("text", str))
        self.write(await to_thread(self.texts.document))


class _DeleteSaved(_OfTexts):
    async def post(self) -> None:
        await to_thread(self.texts.delete, self.field("name", str))
        self.write(await to_thread(self.texts.document))


class _StatementAtCursor(_SignedIn):
    async def post(self) -> None:
        script, cursor = self.field("script", str), self.field("cursor", int)
        start, end = await to_thread(statement_at, script, cursor)
        self.write({"start": start, "end": end})


class _Queries(_SignedIn):
    def get(self) -> None:
        queries = self.shared.service.queries(self.connection.user)
        self.write({"queries": list(map(documents.summary, queries))})

    async def post(self) -> None:
        await self.submit(self.field("text", str))


class _Follow(_SignedIn):
    async def post(self) -> None:
        query = self.connection.follow(self.field("text", str))
        self.write(await to_thread(documents.details, query))


class _Explain(_SignedIn):
    async def post(self) -> None:
        text = f"EXPLAIN {self.field('text', str).strip()}"
        if (count := len(await to_thread(list, statement_spans(text)))) > 1:  # the others would run
            advice = f"Explain takes one statement, and {count} are selected. None was run."
            raise Problem(HTTPStatus.BAD_REQUEST, advice)
        await self.submit(text)


class _Query(_SignedIn):
    async def get(self, query_id: str) -> None:
        query = self.query(query_id)
        if query.live:
            query.live.note_watching()
        self.write(await to_thread(documents.details, query))


class _Rows(_SignedIn):
    async def get(self, query_id: str) -> None:
        if (live := self.query(query_id).live) and live.latest.rows.width:
            self.write(await to_thread(documents.live_rows, live))
        else:
            self.write(await to_thread(documents.first_rows, self.query_with_rows(query_id)))


class _Rejects(_SignedIn):
    async def post(self, query_id: str) -> None:
        if (faults := self.query(query_id).faults) is None:
            raise Problem(HTTPStatus.CONFLICT, "The server knows no rejects of this query.")
        self.write(await to_thread(documents.details, self.connection.list_rejects(faults)))


class _Cancel(_SignedIn):
    def post(self, query_id: str) -> None:
        self.query(query_id).cancel()
        self.write({})


class _Ticket(_SignedIn):
    async def post(self, query_id: str) -> None:
        query = self.query_with_rows(query_id)
        if not query.has_ended:
            raise Problem(HTTPStatus.CONFLICT, "The query is still running.")
        await to_thread(query.page, 0, 1)  # the page can show an error, and a download cannot
        self.write({"url": f"downloads/{self.shared.tickets.issue(query)}"})


class _Download(_Call):
    async def get(self, ticket: str) -> None:
        query = self.shared.tickets.redeem(ticket)
        if query is None:
            raise Problem(HTTPStatus.FORBIDDEN, "This link has been used, or has expired.")
        self.set_header("Content-Type", "text/csv; charset=utf-8")
        self.set_header("Content-Disposition", f'attachment; filename="query-{query.id[:8]}.csv"')
        chunks = styled_chunks(query.result(), _CSV, lambda message: query.note(message, "WARN"))
        try:
            while (chunk := await to_thread(next, chunks, None)) is not None:
                self.write(chunk)
                await self.flush()
        except StreamClosedError:
            return
        except BaseException:
            self.detach().close()  # a proper end would pass a part of the rows off as all
            raise
