"""Stands between a client and the test's S3 server, to record requests and to refuse some."""

import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote

_CODES = {403: "AccessDenied", 404: "NoSuchKey", 500: "InternalError", 503: "SlowDown"}


class Request(NamedTuple):
    method: str
    target: str
    is_copy: bool
    authorization: str


class Relay(ThreadingHTTPServer):
    """`intercept` sees each request first, and may give the status with which to refuse it."""

    request_queue_size = 128

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = endpoint.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.intercept = lambda request: None
        self.page_size = 1000
        self.requests = []
        self.sizes_fetched = []

    def listed_prefixes(self):
        lists = (r.target.partition("prefix=") for r in self.requests if "list-type" in r.target)
        return [prefix.partition("&")[0] for _, _, prefix in lists]


@contextmanager
def relay_to(endpoint):
    with Relay(endpoint) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self._body()
        is_copy = "x-amz-copy-source" in self.headers
        request = Request(self.command, unquote(self.path), is_copy, self.headers["Authorization"])
        self.server.requests.append(request)
        if status := self.server.intercept(request):
            quoted = self.headers["Authorization"]  # as real servers may
            text = f"<Error><Code>{_CODES[status]}</Code><Message>{quoted}</Message></Error>"
            return self._answer(status, [("Content-Length", len(text))], text.encode())
        with closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
            dropped = ("expect", "transfer-encoding", "content-length")
            headers = {k: v for k, v in self.headers.items() if k.lower() not in dropped}
            path = self.path.removeprefix(f"http://{self.server.upstream}")  # as a proxy gets it
            path = path.replace("max-keys=1000", f"max-keys={self.server.page_size}")
            upstream.request(self.command, path, body, headers)
            response = upstream.getresponse()
            data = response.read()
        if "Range" in self.headers:
            self.server.sizes_fetched.append(len(data))
        return self._answer(response.status, response.getheaders(), data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        parts = []
        while not parts or parts[-1]:
            parts.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(parts)

    def _answer(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)
