"""The console's calls, and an attempt to get past each of its guards."""

import datetime
import http.client
import json
import socket
import ssl
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from warre.server.console import Console, listener, logins
from warre.server.errors import Gone
from warre.server.passwords import SharedPassword

CALLS = [
    ("GET", "/api/catalog"),
    ("GET", "/api/columns?database=default&table=visits"),
    ("GET", "/api/queries"),
    ("POST", "/api/queries"),
    ("POST", "/api/explain"),
    ("POST", "/api/statement"),
    ("POST", "/api/logout"),
]
QUERY_CALLS = [("GET", ""), ("GET", "/rows"), ("POST", "/cancel"), ("POST", "/ticket")]


@dataclass
class Client:
    port: int
    token: str = ""
    tls: ssl.SSLContext | None = None

    def send(self, method, path, body=None, headers=()):
        """A response, with its `text` read."""
        if self.tls:
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.port)
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(connection):
            connection.request(method, path, body, usual | dict(headers))
            with connection.getresponse() as response:
                response.text = response.read().decode()
        return response

    def call(self, path, body=None):
        response = self.send("GET" if body is None else "POST", f"/api/{path}", body)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def signed_in(self, user):
        token = self.call("login", {"user": user, "password": "secret"})["token"]
        return Client(self.port, token, self.tls)

    def run(self, text):
        query = self.call("queries", {"text": text})
        while query["is_active"]:
            time.sleep(0.05)
            query = self.call(f"queries/{query['id']}")
        return query

    def download_path(self, query):
        return "/" + self.call(f"queries/{query['id']}/ticket", {})["url"]


@pytest.fixture
def stranger(console):
    return Client(console.port)


@pytest.fixture(scope="module")
def ann(console):
    return Client(console.port).signed_in("ann")


def answer_to(port, data):
    """All that comes back until the server closes the socket."""
    with socket.create_connection(("127.0.0.1", port), timeout=20) as raw:
        with suppress(ConnectionError):
            raw.sendall(data)
            return b"".join(iter(lambda: raw.recv(4096), b""))
        return b""


@pytest.mark.parametrize(("user", "password"), [("ann", "Secret"), ("ann", ""), ("", "secret")])
def test_a_wrong_login_gets_no_token(stranger, user, password):
    response = stranger.send("POST", "/api/login", {"user": user, "password": password})
    assert (response.status, list(json.loads(response.text))) == (401, ["problem"])


def test_every_call_needs_a_token(console, service, ann):
    query = ann.run("SELECT 1")
    calls = CALLS + [(method, f"/api/queries/{query['id']}{end}") for method, end in QUERY_CALLS]
    for token in ("", "null", ann.token[:-1], service.connections()[-1].id):
        assert {Client(console.port, token).send(*call).status for call in calls} == {401}


def test_a_token_ends_with_its_session(stranger):
    client = stranger.signed_in("cy")
    client.call("logout", {})
    assert client.send("GET", "/api/catalog").status == 401


def test_a_user_cannot_reach_the_queries_of_another(stranger, ann):
    path, bob = f"/api/queries/{ann.run('SELECT 1')['id']}", stranger.signed_in("bob")
    assert {bob.send(method, path + end).status for method, end in QUERY_CALLS} == {410}
    assert bob.call("queries") == {"queries": []}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example:10002"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "other.example", "X-Forwarded-Host": "localhost"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_and_hosts_are_refused_even_with_a_token(ann, headers):
    for method, path in [*CALLS, ("POST", "/api/login"), ("GET", "/"), ("GET", "/main.js")]:
        assert ann.send(method, path, headers=headers).status == 403


def test_another_site_may_link_to_the_page_and_to_nothing_else(ann):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert ann.send("GET", "/", headers=link).status == 200
    assert ann.send("GET", "/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status == 403
    assert ann.send("GET", ann.download_path(ann.run("SELECT 1")), headers=link).status == 403


def test_a_form_cannot_post(ann):
    plain = {"Content-Type": "text/plain"}
    assert ann.send("POST", "/api/queries", {"text": "SELECT 1"}, plain).status == 415


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/catalog", "/no/such"])
def test_every_answer_has_the_policy(stranger, path):
    headers = stranger.send("GET", path).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("path", ["/../routes.py", "/%2e%2e%2froutes.py", "/routes.py"])
def test_only_the_files_of_the_page_are_served(stranger, path):
    assert stranger.send("GET", path).status == 404


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff", b"[]", b"{}", b'{"text": 1}', rb'{"text": "\ud800"}', b"[" * 100_000],
    ids=lambda body: repr(body[:20]),
)
def test_a_malformed_body_gets_a_clear_refusal(ann, body, caplog):
    response = ann.send("POST", "/api/queries", body)
    assert (response.status, "'text'" in response.text, caplog.text) == (400, True, "")


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 2000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n200000\r\n",
        b"Padding: " + b"x" * 100_000,
        b"\x00\xff\r\n\r\n",
    ],
    ids=["long body", "long chunk", "long header", "not HTTP"],
)
def test_a_bad_message_closes_its_socket_alone(ann, rest):
    answer = answer_to(ann.port, b"POST /api/login HTTP/1.1\r\nHost: localhost\r\n" + rest)
    assert answer == b"" or answer.startswith(b"HTTP/1.1 400")
    assert ann.run("SELECT 1")["state"] == "finished"


def test_silent_sockets_make_way_and_are_closed(service, monkeypatch):
    monkeypatch.setattr(listener, "_MOST_SOCKETS", 1)
    monkeypatch.setattr(listener, "_SECONDS_TO_SEND", 2)
    with ExitStack() as stack:
        console = Console(service, SharedPassword("secret"), "127.0.0.1", 0)
        stack.callback(console.stop)
        silent = stack.enter_context(socket.create_connection(("127.0.0.1", console.port), 20))
        console.start()
        assert Client(console.port).send("GET", "/").status == 200
        assert silent.recv(1) == b""
        assert answer_to(console.port, b"") == b""


def test_a_csv_keeps_text_as_text_and_null_apart(ann):
    query = ann.run(
        """SELECT '=1+1' AS `=a1`, '@SUM(1)' b, -5 c, NULL d, '' e, 'NULL' f, 'x,"y"' g,
        9223372036854775807 h"""
    )
    response = ann.send("GET", ann.download_path(query))
    assert response.text.splitlines() == [
        "'=a1,b,c,d,e,f,g,h",
        '''\'=1+1,'@SUM(1),-5,,"",NULL,"x,""y""",9223372036854775807''',
    ]
    assert response.headers["Content-Disposition"].startswith("attachment")


def test_the_page_gets_the_first_rows_and_the_csv_all(ann):
    query = ann.run("SELECT n FROM numbers ORDER BY n")
    shown = ann.call(f"queries/{query['id']}/rows")
    assert (len(shown["rows"]), shown["is_whole"]) == (10_000, False)
    assert ann.send("GET", ann.download_path(query)).text.split() == ["n", *map(str, range(10**5))]


def test_a_download_that_loses_its_rows_does_not_look_whole(service, ann, monkeypatch):
    shown = ann.run("SELECT n FROM numbers")
    query = service.query(shown["id"], "ann")

    def first_page_only(offset, count, page=query.page):
        if offset:
            raise Gone("freed")
        return page(offset, count)

    monkeypatch.setattr(query, "page", first_page_only)
    with pytest.raises(http.client.IncompleteRead):
        ann.send("GET", ann.download_path(shown))


def test_a_download_link_works_once_and_briefly(ann, monkeypatch):
    query = ann.run("SELECT 1")
    path = ann.download_path(query)
    assert [ann.send("GET", path).status for _ in range(2)] == [200, 403]
    assert ann.send("GET", f"/downloads/{query['id']}").status == 403
    monkeypatch.setattr(logins, "_SECONDS_TO_USE_A_TICKET", 0)
    assert ann.send("GET", ann.download_path(query)).status == 403


def test_a_login_is_confined_like_any_client(ann, tmp_path):
    query = ann.run(f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}/out' SELECT 1")
    assert (query["state"], list(tmp_path.iterdir())) == ("failed", [])


def test_each_login_has_its_own_temporary_tables(stranger, ann):
    def nouns(client):
        return {t["name"]: t["noun"] for t in client.call("catalog")["databases"][0]["tables"]}

    other = stranger.signed_in("ann")
    other.run("CREATE TEMPORARY TABLE visits (a INT)")
    assert (nouns(other)["visits"], nouns(ann)["visits"]) == ("temporary", "table")


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=warre"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    path.write_bytes(certificate + key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    return path


def test_under_tls_it_answers_to_the_names_in_the_certificate(service, tmp_path, request):
    pem = self_signed(tmp_path / "server.pem")
    ours, theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    ours.load_cert_chain(pem)
    theirs.load_verify_locations(pem)
    theirs.check_hostname = False
    console = Console(service, SharedPassword("secret"), "127.0.0.1", 0, ours, ["*.team.example"])
    console.start()
    request.addfinalizer(console.stop)
    client = Client(console.port, tls=theirs).signed_in("dee")

    def status(host, scheme="https"):
        headers = {"Host": host, "Origin": f"{scheme}://{host}"}
        return client.send("GET", "/api/catalog", headers=headers).status

    assert console.url.startswith("https://")
    assert [status("sql.team.example"), status("[::1]:8443")] == [200, 200]
    assert [status("a.b.team.example"), status("sql.team.example", "http")] == [403, 403]
    assert b"HTTP" not in answer_to(console.port, b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
