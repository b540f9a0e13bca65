"""Clients share a server: its queue, its memory, and what it frees."""

import threading
import time
from contextlib import ExitStack

import polars as pl
import pytest
from pyhive.exc import OperationalError
from TCLIService import ttypes
from TCLIService.ttypes import TOperationState

from support.running_server import connect, rows
from warre.core.context import Cancellation, MemoryBudget
from warre.core.errors import DataError
from warre.core.types.data_types import BIGINT, Field
from warre.result import Result
from warre.server.admission import Admission
from warre.server.errors import Gone, Refused
from warre.server.limits import Limits
from warre.server.query import Query
from warre.server.spool import Spool

SLOW = "SELECT TRANSFORM(1) USING 'sleep 600'"


def numbers(count):
    return f"SELECT n FROM (SELECT posexplode(split(space({count - 1}), ' ')) AS (n, s)) t"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def reaches(cursor, state):
    wait_until(lambda: cursor.poll().operationState == state)


def test_queries_past_the_limit_wait_in_order_and_can_be_cancelled(serve):
    service, port = serve(running_queries=1)
    with connect(port) as one, one.cursor() as running:
        running.execute(SLOW, async_=True)
        reaches(running, TOperationState.RUNNING_STATE)
        with connect(port) as two, two.cursor() as dropped, two.cursor() as waiting:
            dropped.execute("CREATE TABLE never (n INT)", async_=True)
            waiting.execute("SHOW TABLES", async_=True)
            assert dropped.poll().operationState == TOperationState.PENDING_STATE
            dropped.cancel()
            assert dropped.poll().operationState == TOperationState.CANCELED_STATE
            running.cancel()
            assert waiting.fetchall() == []
            assert running.poll().sqlState == "HY008"
    states = [query.state for query in service.queries("ada") if "USE" not in query.text]
    assert states == ["finished", "cancelled", "cancelled"]


def test_a_query_gets_its_share_of_the_memory_and_cannot_take_more(serve):
    _, port = serve(memory=1000 << 20, running_queries=3)
    with connect(port) as client:
        assert rows(client, "SET warre.memory") == [(f"warre.memory={100 << 20}",)]
        alone = rows(client, "RESET; SELECT ${warre.memory}")
        assert alone == [(700 << 20,)]
        with pytest.raises(OperationalError, match="Forbidden"):
            rows(client, "SET warre.memory=1GB")
        overlaid = ttypes.TExecuteStatementReq(
            client.sessionHandle, "SELECT 1", {"warre.memory": "1GB"}
        )
        assert client.client.ExecuteStatement(overlaid).status.sqlState == "42501"
    with pytest.raises(OperationalError, match="Forbidden"):
        connect(port, configuration={"set:hiveconf:warre.memory": "1GB"})


def test_the_shares_of_running_queries_never_pass_the_budget():
    admission = Admission(Limits(memory=4000, running_queries=4))
    with ExitStack() as others:

        def admit():
            return others.enter_context(admission.turn(Cancellation()))

        with admission.turn(Cancellation()) as alone:
            assert [alone, admit(), admit(), admit()] == [2700, 300, 300, 300]
        assert admit() == 900


def test_a_timeout_keeps_no_thread_once_its_statement_has_ended(serve):
    with connect(serve()[1]) as client:
        before = set(threading.enumerate())
        request = ttypes.TExecuteStatementReq(client.sessionHandle, "SELECT 1", None, False, 600)
        assert client.client.ExecuteStatement(request).operationHandle.hasResultSet
        wait_until(lambda: set(threading.enumerate()) <= before)


def test_the_history_keeps_no_credential(serve):
    service, port = serve()
    with connect(port) as client:
        rows(client, "SELECT 1; SET fs.s3a.secret.key=hunter2")
    query = service.queries("ada")[0]
    assert (query.text, query.is_text_whole) == ("SELECT 1; SET fs.s3a.secret.key=***", False)


def test_a_statement_is_stopped_at_its_timeout(serve):
    with connect(serve()[1]) as client, client.cursor() as cursor:
        request = ttypes.TExecuteStatementReq(client.sessionHandle, SLOW, None, True, 1)
        cursor._operationHandle = client.client.ExecuteStatement(request).operationHandle
        cursor._state = cursor._STATE_RUNNING
        reaches(cursor, TOperationState.TIMEDOUT_STATE)


def test_a_client_that_vanishes_while_it_waits_leaves_nothing_behind(serve, tmp_path):
    service, port = serve()
    client = connect(port)
    rows(client, "CREATE TEMPORARY TABLE t AS SELECT 1 AS n")
    (table_file,) = tmp_path.rglob("*.parquet")
    client.client.send_ExecuteStatement(ttypes.TExecuteStatementReq(client.sessionHandle, SLOW))
    wait_until(lambda: service.queries("ada")[0].state == "running")
    client._transport.close()
    wait_until(lambda: not service.connections() and not table_file.exists())
    assert service.queries("ada")[0].state == "cancelled"


def test_a_client_that_vanishes_in_the_middle_of_a_result_stops_its_query(serve):
    def stalling(text, first_line, cancellation):
        def frames():
            yield pl.DataFrame({"n": range(100_000)})
            cancellation.sleep(600)

        return Result([Field("n", BIGINT)], frames())

    service, port = serve()
    client = connect(port)
    service.connections()[0].session.execute = stalling
    cursor = client.cursor()
    cursor.execute("SELECT n")
    fetch = ttypes.TFetchResultsReq(cursor._operationHandle, maxRows=60_000)
    assert client.client.FetchResults(fetch).hasMoreRows
    client.client.send_FetchResults(fetch)
    client._transport.close()
    wait_until(lambda: service.queries("ada")[0].state == "cancelled")


def test_unread_rows_wait_on_disk_hold_up_no_one_and_are_freed(serve, tmp_path):
    service, _ = serve(memory=1 << 20, running_queries=1)
    query = service.connect("ada", "test").submit(numbers(150_000))
    assert service.connect("bob", "test").submit("SELECT 1").page(0, 5).rows() == [(1,)]
    assert query.page(149_998, 5).rows() == [(149_998,), (149_999,)]
    assert [n for frame in query.result().frames() for n in frame[:, 0]] == list(range(150_000))
    assert list(tmp_path.rglob("*.arrow"))
    query.close()
    assert not list(tmp_path.rglob("*.arrow"))


def test_a_result_past_the_limit_fails(serve):
    with connect(serve(result_size=1000)[1]) as client, pytest.raises(OperationalError) as failure:
        rows(client, numbers(1000))
    assert failure.value.args[0].status.sqlState == "53000"


def test_an_abandoned_result_is_freed_and_is_not_taken_for_a_short_one(serve):
    service, port = serve(idle_result_seconds=0.1)
    with connect(port) as client, client.cursor() as cursor:
        cursor.execute("SELECT 1")
        wait_until(lambda: service.queries("ada")[0].is_closed)
        with pytest.raises(OperationalError, match="have been freed"):
            cursor.fetchall()


def test_an_idle_connection_is_closed_but_not_while_its_query_runs(serve):
    service, _ = serve(idle_connection_seconds=0.5)
    busy = service.connect("ada", "test")
    query = busy.submit(SLOW)
    idle = service.connect("ada", "test")
    wait_until(lambda: idle.is_closed)
    assert not busy.is_closed
    with pytest.raises(Gone):
        idle.submit("SELECT 1")
    query.cancel()
    wait_until(lambda: busy.is_closed)


def test_connections_open_results_and_the_history_are_bounded(serve):
    service, _ = serve(connections=1, open_queries=2, history=3)
    connection = service.connect("ada", "test")
    with pytest.raises(Refused, match="limit of 1 connections"):
        service.connect("bob", "test")
    for _ in range(10):
        connection.submit("SET x").wait()
    assert [query.is_open for query in service.queries("ada")] == [True] * 2 + [False] * 3
    connection.submit(SLOW), connection.submit(SLOW)
    with pytest.raises(Refused, match="2 queries waiting"):
        connection.submit(SLOW)
    connection.close()
    assert service.connect("bob", "test").user == "bob"


def test_a_long_result_is_read_while_it_runs_and_a_late_failure_is_not_its_end(tmp_path):
    def frames():
        yield pl.DataFrame({"n": range(100_000)})
        may_fail.wait(60)
        raise DataError("late")

    def run():
        with pytest.raises(DataError) as failure:
            query.keep(
                Result([Field("n", BIGINT)], frames()), Spool(MemoryBudget(0), tmp_path, 1e9)
            )
        query.end(failure.value)

    query, may_fail = Query("", "ada", "test"), threading.Event()
    threading.Thread(target=run).start()
    assert query.page(99_999, 1).rows() == [(99_999,)]
    assert query.is_readable
    assert not query.has_ended
    may_fail.set()
    with pytest.raises(DataError, match="late"):
        query.page(100_000, 1)
