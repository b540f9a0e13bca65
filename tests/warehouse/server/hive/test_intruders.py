"""What a client without the password, or with bad bytes, gets from HiveServer2's port."""

import socket
import struct
from contextlib import ExitStack, suppress

import pytest
from pyhive.exc import OperationalError
from TCLIService import ttypes
from thrift.transport.TTransport import TTransportException

from support.running_server import PASSWORD, connect, rows
from warre.server.hive import listener, wire


def sasl(status, payload):
    return struct.pack(">BI", status, len(payload)) + payload


def frame(message):
    return struct.pack(">I", len(message)) + message


def call(method, arguments):
    return b"\x80\x01\x00\x01" + frame(method) + bytes(4) + arguments


PLAIN = sasl(1, b"PLAIN")
LOGIN = PLAIN + sasl(2, f"\0ada\0{PASSWORD}".encode())
WELCOME = sasl(5, b"")
REQUEST = b"\x0c\x00\x01"
OPEN_SESSION = call(b"OpenSession", REQUEST + b"\x08\x00\x01\x00\x00\x00\x05\0\0")


def answer_to(port, sent):
    """All that the server says before it hangs up."""
    received = b""
    with socket.create_connection(("127.0.0.1", port), timeout=30) as raw:
        raw.sendall(sent)
        with suppress(ConnectionResetError):
            while chunk := raw.recv(4096):
                received += chunk
    return received


@pytest.mark.parametrize(
    "sent",
    [
        OPEN_SESSION,
        frame(OPEN_SESSION),
        PLAIN + frame(OPEN_SESSION),
        b"GET / HTTP/1.1\r\n\r\n",
        sasl(1, b"ANONYMOUS") + sasl(5, b""),
        PLAIN + sasl(5, b""),
        PLAIN + sasl(5, b"\0ada\0"),
        PLAIN + sasl(5, b"\0\xff\0\xff"),
        b"\x01\xff\xff\xff\xff",
        PLAIN + struct.pack(">BI", 2, wire.MOST_LOGIN_BYTES + 1),
    ],
    ids=range(10),
)
def test_nothing_is_served_before_a_login(port, client, sent):
    assert answer_to(port, sent)[:1] in (b"\x03", b"")
    assert rows(client, "SET x=1", "SET x") == [("x=1",)]


def test_a_wrong_password_is_refused(port):
    with pytest.raises(TTransportException, match="wrong password"):
        connect(port, password=PASSWORD[:-1])


@pytest.mark.parametrize(
    "sent",
    [
        struct.pack(">I", wire.MOST_MESSAGE_BYTES + 1),
        frame(b""),
        frame(b"\xde\xad\xbe\xef" * 9),
        frame(OPEN_SESSION[:-4]),
        frame(call(b"OpenSession", b"\0")),
        frame(call(b"CloseSession", REQUEST + REQUEST + b"\0\0\0")),
        frame(call(b"OpenSession", REQUEST + b"\x0b\x00\x02\x7f\xff\xff\xff")),
        frame(call(b"OpenSession", REQUEST + b"\x0d\x00\x04\x0b\x0b\x7f\xff\xff\xff")),
        frame(call(b"OpenSession", REQUEST + b"\x0c\x00\x63" * 30_000)),
    ],
    ids=["long", "empty", "noise", "cut", "no request", "no id", "string", "map", "deep"],
)
def test_a_bad_message_closes_that_connection_alone(port, client, sent, caplog):
    assert answer_to(port, LOGIN + sent) == WELCOME
    assert "closed a connection" in caplog.text
    assert rows(client, "SET x=1", "SET x") == [("x=1",)]


def test_a_login_that_never_ends_is_dropped(port, monkeypatch):
    monkeypatch.setattr(wire, "LOGIN_SECONDS", 0.1)
    assert answer_to(port, PLAIN) == b""


def test_silent_sockets_keep_no_user_out(serve, monkeypatch):
    monkeypatch.setattr(listener, "_SPARE_SOCKETS", 2)
    _, port = serve(connections=1)
    with ExitStack() as stack:
        address = "127.0.0.1", port
        silent = [stack.enter_context(socket.create_connection(address, 5)) for _ in range(6)]
        with connect(port) as client:
            assert rows(client, "SELECT 1") == [(1,)]
        assert silent[0].recv(1) == b""


def test_a_handle_is_of_use_to_its_own_user_alone(client, port):
    with client.cursor() as cursor, connect(port, "eve") as eve, connect(port, "ada") as ada:
        cursor.execute("SELECT 'secret'")
        fetch = ttypes.TFetchResultsReq(cursor._operationHandle, maxRows=1)
        execute = ttypes.TExecuteStatementReq(client.sessionHandle, "SELECT 1")
        assert eve.client.FetchResults(fetch).status.sqlState == "HY010"
        assert eve.client.ExecuteStatement(execute).status.sqlState == "HY010"
        assert ada.client.FetchResults(fetch).results.columns[0].stringVal.values == ["secret"]


@pytest.mark.parametrize("statement", ["!echo hello", "SOURCE script.sql", "dfs -ls ."])
def test_the_shell_s_own_commands_do_not_run(client, statement):
    with pytest.raises(OperationalError, match=r"ParseError|Forbidden|Unsupported"):
        rows(client, statement)


def test_acting_for_another_user_is_refused_and_not_ignored(port):
    with pytest.raises(OperationalError, match="log in as 'bo' instead"):
        connect(port, configuration={"hive.server2.proxy.user": "bo"})
