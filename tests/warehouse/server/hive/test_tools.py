"""What JDBC tools, dbt and Superset count on. JDBC runs every statement asynchronously."""

import struct

import pytest
from pyhive.exc import OperationalError
from TCLIService import ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from support.running_server import connect, rows
from warre.core.context import Cancellation

MISTAKES = [
    "SELEC 1",
    "SELECT oops",
    "INSERT INTO nowhere VALUES (1)",
    "CREATE TABLE t AS SELECT a",
]


@pytest.mark.parametrize("statement", [*MISTAKES, "DESCRIBE nowhere", "ADD FILE a.py"])
def test_a_statement_that_does_not_compile_fails_at_execute(client, statement):
    with client.cursor() as cursor, pytest.raises(OperationalError, match="sqlState='42"):
        cursor.execute(statement, async_=True)


def test_it_does_so_while_the_queue_is_full(serve):
    service, port = serve(running_queries=1)
    with connect(port) as client, client.cursor() as cursor:
        with service.admission.turn(Cancellation()):
            for statement in MISTAKES:
                with pytest.raises(OperationalError, match="sqlState='42"):
                    cursor.execute(statement, async_=True)
            cursor.execute("SELECT 1", async_=True)
            assert cursor.poll().operationState == ttypes.TOperationState.PENDING_STATE
        while cursor.poll().operationState != ttypes.TOperationState.FINISHED_STATE:
            pass
        assert cursor.fetchall() == [(1,)]


def test_a_failure_while_running_is_in_the_status(client):
    with client.cursor() as cursor:
        cursor.execute("SELECT 2147483647 + n FROM (SELECT explode(array(1)) n) t", async_=True)
        while (polled := cursor.poll()).operationState != ttypes.TOperationState.ERROR_STATE:
            assert polled.operationCompleted is None
    assert polled.sqlState == "22000"


def text(value):
    return struct.pack(">I", len(value)) + value


def newer_call(client, method, handle, more=b""):
    """The bytes of the response, written and read without the server's own structs."""
    body = TMemoryBuffer()
    handle.write(TBinaryProtocol(body))
    member = b"\x0c\x00\x01"
    request = member + member + body.getvalue() + more + b"\0\0"
    client._transport.write(b"\x80\x01\x00\x01" + text(method) + bytes(4) + request)
    client._transport.flush()
    return client._transport.read(1 << 16).partition(method + bytes(4) + b"\x0c\0\0")[2]


def test_client_info_and_the_query_id_are_served(serve, audit_log):
    service, port = serve()
    with connect(port) as client, client.cursor() as cursor:
        names = b"\x0d\x00\x02\x0b\x0b\0\0\0\x01" + text(b"ApplicationName") + text(b"DBeaver")
        answer = newer_call(client, b"SetClientInfo", client.sessionHandle, names)
        assert answer == b"\x0c\x00\x01\x08\x00\x01" + bytes(7)  # SUCCESS_STATUS
        cursor.execute("SELECT 1")
        handle, query_id = cursor._operationHandle, service.queries("ada")[0].id
        answer = newer_call(client, b"GetQueryId", handle)
        assert answer == b"\x0b\x00\x01" + text(query_id.encode()) + b"\0\0"
        cursor.close()
        assert newer_call(client, b"GetQueryId", handle) == b"\x0b\x00\x01" + bytes(6)
        assert rows(client, "SELECT 2") == [(2,)]
    assert audit_log("application", f"query_id = '{query_id}'") == [("DBeaver",)]


@pytest.mark.parametrize(
    ("statement", "headings"),
    [
        ("SHOW TABLES", ["tab_name"]),
        ("SHOW VIEWS", ["tab_name"]),
        ("SHOW FUNCTIONS", ["tab_name"]),
        ("DESCRIBE FORMATTED information_schema.tables", ["col_name", "data_type", "comment"]),
    ],
)
def test_dbt_and_superset_find_the_headings_that_they_ask_for(client, statement, headings):
    with client.cursor() as cursor:
        cursor.execute(statement)
        assert [column[0] for column in cursor.description] == headings


def test_dbt_can_tell_that_a_table_is_missing(client):
    with pytest.raises(OperationalError) as failure:
        rows(client, "DESCRIBE FORMATTED default.nowhere")
    assert failure.value.args[0].status.errorMessage.endswith("Table not found default.nowhere")
