"""`warre serve` as the operator runs it."""

import ipaddress
import re
import socket
import ssl
import subprocess
import urllib.request
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pyhive import hive
from pyhive.exc import OperationalError
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TTransportException
from thrift_sasl import TSaslClientTransport

from support.running_server import PASSWORD, SERVE, connect, rows, running_server
from warre.core.errors import SemanticError, StorageError
from warre.server.network import endpoint
from warre.server.passwords import UsersFile, add_user


def serve_briefly(*options, typed=""):
    return subprocess.run(
        [*SERVE, *options], input=typed, capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def pem(tmp_path):
    """A certificate for 127.0.0.1, with its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, False).sign(key, hashes.SHA256())
    form, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(form, serialization.PrivateFormat.PKCS8, plain)
    (tmp_path / "server.pem").write_bytes(certificate.public_bytes(form) + private)
    return tmp_path / "server.pem"


def test_by_default_it_is_on_loopback_with_a_new_password_and_confines_clients(tmp_path):
    with running_server(tmp_path / "warehouse", password="") as server:
        sockets = psutil.Process(server.process.pid).net_connections()
        assert [each.laddr.ip for each in sockets] == ["127.0.0.1"] * 2
        with pytest.raises(TTransportException, match="wrong password"):
            connect(server.port, password="x")  # which PyHive sends when it has none
        client = connect(server.port, password=re.search(r"Password: +(\w{24})", server.banner)[1])
        for statement in [
            "SELECT TRANSFORM(1) USING 'cat'",
            "SET env:PATH",
            "SET name=env:PATH; SELECT '${${name}}'",
            "CREATE TEMPORARY FUNCTION f AS 'os.getcwd'",
            f"SELECT in_file('a', '{tmp_path}/file')",
            f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}/warehouse/../out' SELECT 1",
            f"CREATE EXTERNAL TABLE t (line STRING) LOCATION '{tmp_path}'",
        ]:
            with pytest.raises(OperationalError, match="Forbidden"):
                rows(client, statement)
        rows(client, "CREATE TABLE n AS SELECT explode(split(repeat('ab ', 3000), ' ')) AS s")
        endless = client.cursor()
        endless.execute("SELECT sum(hash(a.s, b.s, c.s)) FROM n a, n b, n c", async_=True)
        assert endless.poll().operationCompleted is None
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.process.stderr.read()
        client._transport.close()


def test_options_allow_more_but_never_the_password(tmp_path):
    (tmp_path / "data").mkdir()
    options = "--allow-code", "--allow-env", "--allow-path", tmp_path / "data", "--hiveconf", "k=v"
    with running_server(tmp_path / "warehouse", *options) as server, connect(server.port) as client:
        rows(client, f"CREATE EXTERNAL TABLE t (line STRING) LOCATION '{tmp_path / 'data'}'")
        seen = [
            rows(client, "SET both=${env:TZ} ${env:WARRE_PASSWORD}", "SET both"),
            rows(client, "SELECT TRANSFORM(1) USING 'env'"),
            psutil.Process(server.process.pid).environ(),
        ]
        assert all("Los_Angeles" in str(each) for each in seen)
        assert PASSWORD not in f"{seen} {server.banner}"
        assert rows(client, "SET k") == [("k=v",)]


def test_a_users_file_and_tls(tmp_path, pem):
    users, trust = tmp_path / "users", ssl.create_default_context(cafile=pem)
    assert serve_briefly("--users", users, "--add-user", "ada", typed="hers\n").returncode == 0
    assert "hers" not in users.read_text()
    assert users.stat().st_mode & 0o777 == 0o600

    def log_in(password):
        transport = TSaslClientTransport(
            lambda: hive.get_installed_sasl("127.0.0.1", "PLAIN", None, "ada", password),
            "PLAIN",
            TSSLSocket("127.0.0.1", server.port, ssl_context=trust),
        )
        return hive.connect(thrift_transport=transport)

    with running_server(tmp_path / "warehouse", "--users", users, "--tls-cert", pem) as server:
        with log_in("hers") as client:
            assert rows(client, "SELECT 1") == [(1,)]
        with pytest.raises(TTransportException, match="wrong password"):
            log_in(PASSWORD)
        with pytest.raises(TTransportException):
            connect(server.port, password="hers")  # with no TLS
        url = re.search(r"https://\S+", server.banner)[0]
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        with urllib.request.build_opener(*handlers).open(url) as page:
            assert page.status == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0", "192.0.2.1"])
def test_another_address_needs_tls(host, pem):
    """Nothing is bound here."""
    with pytest.raises(SemanticError, match="--tls-cert"):
        endpoint(host, None, None)
    assert endpoint(host, pem, None).names == ("127.0.0.1",)


def test_a_file_that_is_no_certificate_is_named(tmp_path):
    (tmp_path / "notes").write_text("hello")
    with pytest.raises(StorageError, match="notes for TLS: expected a certificate"):
        endpoint("127.0.0.1", tmp_path / "notes", None)


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        ended = serve_briefly("--warehouse", tmp_path, "--port", "0", "--web-port", port)
    assert ended.returncode == 1
    failure = f"FAILED: .*cannot listen on port {port} .*--web-port\n"
    assert re.fullmatch(f"Created a new, empty warehouse in .*\n{failure}", ended.stderr)


def test_a_users_file_cannot_be_where_clients_reach(tmp_path):
    options = "--warehouse", tmp_path / "w", "--allow-path", tmp_path, "--users", tmp_path / "users"
    assert "clients could reach" in serve_briefly(*options).stderr


def test_changes_to_a_users_file_count_at_once(tmp_path):
    path = tmp_path / "users"
    add_user(path, "ada", "old")
    users = UsersFile(path)
    add_user(path, "ada", "new")
    assert users.accepts("ada", "new")
    assert not users.accepts("ada", "old")
    assert not users.accepts("eve", "new")
    path.unlink()
    assert not users.accepts("ada", "new")


def test_some_other_file_is_not_made_a_users_file(tmp_path):
    (tmp_path / "notes").write_text("mine\n")
    with pytest.raises(StorageError, match="line 1"):
        add_user(tmp_path / "notes", "ada", "x")
    with pytest.raises(SemanticError):
        add_user(tmp_path / "users", "ada:x\neve", "x")
    assert (tmp_path / "notes").read_text() == "mine\n"
