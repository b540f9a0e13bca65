"""What every request must pass, and the headers that every answer has."""

from __future__ import annotations

from collections.abc import Sequence
from http import HTTPStatus
from types import TracebackType
from typing import Any

from tornado.httputil import split_host_and_port
from tornado.web import HTTPError, RequestHandler

from warre.core.errors import WarreError
from warre.server.errors import Gone, Refused

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser refuses to turn any string into markup
    "trusted-types 'none'",
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Server": "Warre",
    "X-Content-Type-Options": "nosniff",
}


class Problem(HTTPError):
    """A refusal, with a sentence for the page to show."""

    def __init__(self, status: HTTPStatus, text: str) -> None:
        super().__init__(status)
        self.text = text


class Guarded(RequestHandler):
    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        # Another site can point its own name at this address, and is then of the same origin.
        if not _is_one_of(self.request.headers.get("Host", ""), self.settings["host_names"]):
            text = "The console answers only to its address and the names in its certificate."
            raise Problem(HTTPStatus.FORBIDDEN, text)
        if self._is_from_another_site() and not self._follows_a_link_to_the_page():
            raise Problem(HTTPStatus.FORBIDDEN, "The console takes no requests from other sites.")

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        match kwargs.get("exc_info", (None, None))[1]:
            case Problem(text=text):
                pass
            case Gone(message=text):
                self.set_status(HTTPStatus.GONE)
            case Refused(message=text):
                self.set_status(HTTPStatus.TOO_MANY_REQUESTS)
            case WarreError(message=text):
                self.set_status(HTTPStatus.UNPROCESSABLE_ENTITY)
            case _:
                text = HTTPStatus(status_code).phrase
        self.finish({"problem": text})

    def log_exception(
        self,
        typ: type[BaseException] | None,
        value: BaseException | None,
        tb: TracebackType | None,
    ) -> None:
        """A client's mistake goes to the client, and not to the operator's terminal."""
        if not isinstance(value, HTTPError | WarreError):
            super().log_exception(typ, value, tb)

    def _is_from_another_site(self) -> bool:
        headers, ours = self.request.headers, f"{self.request.protocol}://{self.request.host}"
        site = headers.get("Sec-Fetch-Site", "none")
        return headers.get("Origin", ours) != ours or site not in ("same-origin", "none")

    def _follows_a_link_to_the_page(self) -> bool:
        destination = self.request.headers.get("Sec-Fetch-Dest")
        return (self.request.method, self.request.path, destination) == ("GET", "/", "document")


def _is_one_of(host: str, names: Sequence[str]) -> bool:
    """Whether a Host header matches an allowed name, where `*` stands for one label.

    The port is ignored, so that tunnels work.
    """
    name = split_host_and_port(host.lower())[0].removeprefix("[").removesuffix("]")
    return not {name, f"*.{name.partition('.')[2]}"}.isdisjoint(map(str.lower, names))
