import json
import stat
from contextlib import closing, nullcontext

import pytest
from thrift.transport.TTransport import TTransportException

from support.running_server import connect, rows, running_server
from warre.audit.actor import Actor
from warre.audit.log import AuditLog
from warre.audit.rotating_files import RotatingFiles
from warre.core.context import Cancellation
from warre.core.errors import Forbidden
from warre.scheduler.loop import Scheduler
from warre.scheduler.runner import Runner
from warre.server.limits import Limits
from warre.server.service import QueryService

ENDLESS = """WITH n AS (SELECT posexplode(split(space(99999), ' ')) AS (i, s))
SELECT max(md5(concat(a.i, b.i))) FROM n a CROSS JOIN n b"""


@pytest.fixture
def service(tmp_path):
    with closing(QueryService(tmp_path / "warehouse", limits=Limits(running_queries=1))) as service:
        yield service


@pytest.fixture
def ada(service):
    return service.connect("ada", "test", "192.0.2.1")


@pytest.fixture
def run(ada):
    def run(text):
        (query := ada.submit(text)).wait()
        return query

    return run


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "warehouse/.warre/audit"


def stored(folder):
    return "".join(path.read_text() for path in sorted(folder.iterdir()))


def test_each_statement_is_there_with_how_it_ended(service, ada, run, audit_log):
    run("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2); SELECT * FROM t; SELEC 1; USE no")
    run("SELECT * FROM '../elsewhere.csv'")
    with service.admission.turn(Cancellation()):
        ada.submit("DROP TABLE t").cancel()
    run("SET hivevar:name=t; DROP TABLE ${name} PURGE")
    assert audit_log("statement, outcome, row_count, split(error, ':')[0]") == [
        ("CREATE TABLE t (n INT)", "finished", None, None),
        ("INSERT INTO t VALUES (1), (2)", "finished", 2, None),
        ("SELECT * FROM t", "finished", 2, None),
        ("SELEC 1", "failed", None, "ParseError"),
        ("SELECT * FROM '../elsewhere.csv'", "refused", None, "Forbidden"),
        ("DROP TABLE t", "cancelled", None, "Cancelled"),
        ("SET hivevar:name=t", "finished", None, None),
        ("DROP TABLE t PURGE", "finished", None, None),
    ]
    who = "user_name, address, client, end_time BETWEEN start_time AND current_timestamp"
    assert set(audit_log(who)) == {("ada", "192.0.2.1", "test", True)}


def test_logins_are_there_and_a_kill_leaves_a_trace(tmp_path, audit_log):
    with running_server(tmp_path / "warehouse") as server:
        with pytest.raises(TTransportException):
            connect(server.port, 'eve"}\n{"user_name": "bo', "guess")
        client = connect(server.port)
        assert rows(client, "SELECT 1") == [(1,)]
        client.cursor().execute(ENDLESS, async_=True)
        server.process.kill()
        client._transport.close()
    assert audit_log("user_name, address, outcome", "event = 'login'") == [
        ('eve"}\n{"user_name": "bo', "127.0.0.1", "refused"),
        ("ada", "127.0.0.1", "finished"),
    ]
    assert audit_log("statement, outcome", "end_time IS NULL") == [(ENDLESS, "started")]


def test_a_scheduled_run_is_there(service, run, audit_log):
    run("CREATE SCHEDULED QUERY tick EVERY 1 HOUR AS SELECT 1; ALTER SCHEDULED QUERY tick EXECUTE")
    runner = Runner(service.warehouse, {}, lambda _: nullcontext(1 << 28), audit=service.audit)
    with closing(Scheduler(runner)) as scheduler:
        scheduler.run_due()
    assert audit_log("user_name, application, statement, outcome", "client = 'scheduler'") == [
        ("ada", "tick", "SELECT 1", "finished")
    ]


def test_no_text_forges_a_record_or_hides_a_statement(run, audit_log, folder):
    forgery = """SELECT '\n{"user_name": "bo", "outcome": "finished"}\r\u2028\x1b[2J\ud800'"""
    run(forgery)
    padding = f"/* {'x' * 30_000} */"
    run(f"DROP {padding} TABLE IF EXISTS a {padding} PURGE")
    run("SET hivevar:password=DROP TABLE IF EXISTS b; ${password}")
    assert stored(folder).replace("\n", "").isprintable()
    assert {json.loads(line)["user_name"] for line in stored(folder).splitlines()} == {"ada"}
    assert [text for (text,) in audit_log("statement")] == [
        forgery.replace("\ud800", "?"),
        "DROP TABLE IF EXISTS a PURGE",
        "SET hivevar:password=***",
        "DROP TABLE IF EXISTS b",
    ]


def test_no_secret_is_stored(tmp_path, folder):
    with closing(QueryService(tmp_path / "warehouse")) as service:
        ada = service.connect("ada", "test")
        for text in [
            "SET fs.s3a.secret.key=hunter2",
            "SET hivevar:token=hunter2; SET x=${token}; SELECT '${token}' a; SELECT ${token}",
            "SELECT aes_encrypt('a', 'hunter2hunter2xx')",
            "CREATE TABLE t (n INT) LOCATION 's3://id:hunter2@bucket/x'",
            "CREATE TABLE u (n INT) TBLPROPERTIES ('password'='hunter2' oops)",
        ]:
            ada.submit(text).wait()
        ada.follow("SELECT ${token}").wait()
    assert "hunter2" not in stored(folder)
    assert b"hunter2" not in (folder.parent / "metastore.db").read_bytes()


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM information_schema.audit_log",
        "CREATE VIEW v AS SELECT * FROM information_schema.audit_log",
        "SELECT * FROM '{}'",
        "CREATE EXTERNAL TABLE t (line STRING) LOCATION '{}'",
        "COPY (SELECT 1) TO '{}/audit-00000009.jsonl'",
    ],
)
def test_a_client_can_neither_read_nor_change_it(run, folder, statement):
    assert isinstance(run(statement.format(folder)).error, Forbidden)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_two_writers_keep_the_latest_lines_within_the_bound(tmp_path):
    writers = [RotatingFiles(tmp_path, "log", 1000) for _ in range(2)]
    for number in range(500):
        writers[number % 3 == 0].append(b"%09d\n" % number)
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1000
    for writer in writers:
        writer.close()
    assert list(map(int, stored(tmp_path).split())) == list(range(400, 500))


def test_failed_logins_push_out_nothing_else(service, run, audit_log):
    run("SELECT 1")
    with closing(AuditLog(service.warehouse, 100_000)) as log:
        for _ in range(1000):
            log.login(Actor("eve", "test"), Forbidden("wrong password"))
    assert audit_log("statement", "user_name = 'ada'") == [("SELECT 1",)]


def test_a_record_that_cannot_be_written_goes_to_the_server_s_log(run, folder, caplog):
    folder.write_text("in the way")
    assert run("SELECT 'kept'").error is None
    assert "SELECT 'kept'" in caplog.text
