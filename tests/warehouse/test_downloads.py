"""A web address in place of a table."""

import gzip
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

import warre
from warre.core.errors import WarreError
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.session import Session

BODY = gzip.compress(b"item,jars\nhoney,40\nwax,2\n")


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Content-Length", str(len(BODY) + 9 * ("short" in self.path)))
        self.end_headers()
        self.wfile.write(BODY)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_on_the_web(con, site):
    assert con.sql("SELECT sum(jars) FROM ?", [f"{site}/stock.csv.gz?v=1"]).fetchall() == [(42,)]


@pytest.mark.parametrize(("name", "message"), [("missing", "404"), ("short", "cut short")])
def test_a_failed_download_does_not_show_the_query_string(con, site, name, message):
    with pytest.raises(warre.OperationalError, match=message) as caught:
        con.sql("SELECT * FROM ?", [f"{site}/{name}.csv?token=hush"])
    assert "hush" not in str(caught.value).splitlines()[0]


def test_a_confined_session_downloads_nothing(tmp_path, site):
    session = Session(tmp_path / "warehouse", Settings(), print, Confinement())
    with closing(session), pytest.raises(WarreError, match=r"--allow-path|not supported"):
        session.execute(f"SELECT * FROM '{site}/stock.csv'")
