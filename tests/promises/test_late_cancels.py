"""What is reported of a write is what happened, whenever a cancel or a fault comes."""

import signal
import subprocess
import sys
from contextlib import closing

import pexpect
import pytest

import warre
from warre.server.service import QueryService
from warre.storage.commit.changes.tables import DropTable
from warre.storage.commit.transaction import Transaction
from warre.storage.fs.local import LocalFileSystem
from warre.storage.store import Store

UPDATE = "UPDATE t SET n = n + 1"
BEFORE_COMMIT = Transaction, "_plan"
AFTER_COMMIT = [(LocalFileSystem, "apply"), (Transaction, "clean_up"), (Store, "_tidy")]

SIGNALLED_COMMAND = """
import pkgutil, signal, sys
from warre.cli import main
owner, name, number = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), int(sys.argv.pop(1))
method = getattr(owner, name)
setattr(owner, name, lambda *given: (signal.raise_signal(number), method(*given))[1])
sys.exit(main())
"""


@pytest.fixture
def value(con):
    con.execute("CREATE TABLE t AS SELECT 0 AS n")
    return lambda: con.execute("SELECT n FROM t").fetchone()[0]


@pytest.fixture
def once_before(monkeypatch):
    def arrange(owner, name, act):
        def patched(*given):
            monkeypatch.setattr(owner, name, method)
            act()
            return method(*given)

        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, patched)

    return arrange


@pytest.fixture
def signalled(tmp_path):
    def run(owner, name, number, *arguments, text=""):
        where = f"{owner.__module__}:{owner.__name__}", name, str(number.value)
        command = [sys.executable, "-c", SIGNALLED_COMMAND, *where, *arguments]
        command += "--warehouse", tmp_path / "warehouse"
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        return done.returncode, done.stderr

    return run


def interrupt():
    raise KeyboardInterrupt


def test_a_cancel_just_before_the_commit_point_stops_the_write(con, value, once_before):
    once_before(*BEFORE_COMMIT, con.cancel)
    with pytest.raises(warre.Error, match="cancelled"):
        con.execute(UPDATE)
    assert value() == 0


@pytest.mark.parametrize("moment", AFTER_COMMIT)
def test_a_late_cancel_or_interrupt_is_no_failure(con, value, once_before, caplog, moment):
    for count, act in enumerate([con.cancel, interrupt], 1):
        once_before(*moment, act)
        assert con.execute(UPDATE).rowcount == 1
        assert value() == count
    assert "already taken effect" in caplog.text


@pytest.mark.parametrize("moment", AFTER_COMMIT)
def test_a_late_fault_is_a_warning(con, value, once_before, moment):
    once_before(*moment, lambda: 1 / 0)
    with pytest.warns(warre.Warning, match="took effect.*division by zero"):
        con.execute(UPDATE)
    assert value() == 1


def test_a_late_interrupt_stops_what_follows(con, value, once_before):
    once_before(LocalFileSystem, "apply", interrupt)
    with pytest.raises(KeyboardInterrupt, match="what follows it was not run"):
        con.execute(f"{UPDATE}; {UPDATE}")
    assert value() == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_command_reports_what_happened(value, signalled, number):
    code, _ = signalled(*BEFORE_COMMIT, number, "-e", UPDATE)
    assert (code != 0, value()) == (True, 0)
    code, said = signalled(LocalFileSystem, "apply", number, text=f"{UPDATE};\n")
    assert (code, "already taken effect" in said, value()) == (0, True, 1)
    assert (signalled(Store, "close", number, "-e", UPDATE), value()) == ((0, ""), 2)
    code, said = signalled(LocalFileSystem, "apply", number, "-e", f"{UPDATE}; {UPDATE}")
    assert (code, "what follows it was not run" in said, value()) == (128 + number, True, 3)


def test_the_shell_reports_what_happened_and_goes_on(value, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    monkeypatch.setenv("HOME", str(tmp_path))
    where = "warre.storage.fs.local:LocalFileSystem", "apply", str(signal.SIGINT.value)
    arguments = ["-c", SIGNALLED_COMMAND, *where, "--warehouse", str(tmp_path / "warehouse")]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=120) as shell:
        shell.expect_exact("default>")
        shell.send(f"{UPDATE};\r")
        assert shell.expect_exact(["already taken effect", "FAILED"]) == 0
        shell.expect_exact("default>")
        shell.send("SELECT 41000 + n FROM t;\r")
        assert shell.expect_exact(["41001", "FAILED"]) == 0


def test_a_server_s_client_is_told_what_happened(value, once_before, tmp_path):
    with closing(QueryService(tmp_path / "warehouse")) as service:
        connection = service.connect("ada", "test")
        for text, state in (UPDATE, "finished"), (f"{UPDATE}; {UPDATE}", "cancelled"):
            once_before(LocalFileSystem, "apply", connection.session.cancel)
            query = connection.submit(text)
            query.wait()
            assert query.state == state
            assert "already taken effect" in query.log[0]
    assert value() == 2


def test_a_job_that_fails_after_its_first_step_fails(con, value):
    def mapper(n):
        yield n, 1

    with pytest.raises(warre.Error, match="ZeroDivisionError"):
        con.map_reduce("t", mapper, lambda key, values: [(key, 1 / 0)])


def test_an_import_outlasts_an_interrupt_of_its_clean_up(con, value, once_before, tmp_path):
    url = f"sqlite:///{tmp_path}/other.db"
    con.export_table("t", url)
    once_before(DropTable, "prepare", interrupt)
    assert con.import_table(url, "t", mode="append") == 1
    assert con.execute("SELECT count(*) FROM t").fetchall() == [(2,)]
