import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import warre

WARRE = Path(sys.executable).with_name("warre")


def create(log):
    return (
        "CREATE EXTERNAL TABLE log (n INT, k STRING) "
        f"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{log.folder}'"
    )


@pytest.fixture
def command(tmp_path, log):
    started = []

    def start(query, *options):
        arguments = ["--warehouse", tmp_path / "warehouse", "-e", f"{create(log)}; {query};"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([WARRE, "--follow", "-S", *arguments, *options], **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def lines(process, count):
    return [process.stdout.readline().rstrip("\n") for _ in range(count)]


def test_the_command_streams_rows_until_ctrl_c(command, log):
    log.write(3)
    process = command("SELECT * FROM log", "--tail", "1", "--outputformat", "csv")
    assert lines(process, 2) == ["n,k", "1002,a"]
    log.write()
    assert lines(process, 1) == ["1003,b"]
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60), process.returncode) == (("", ""), 130)


def test_into_a_pipe_an_aggregate_is_printed_again(command, log):
    log.write(3)
    process = command("SELECT count(*) FROM log")
    assert lines(process, 2) == ["3", ""]
    log.write()
    assert lines(process, 2) == ["4", ""]


def test_python_gets_what_is_written_after_the_call(con, log):
    con.sql(create(log))
    log.write(3)
    updates = con.follow("SELECT n FROM log WHERE k <> ?", ["a"], tail=0, timeout=0)
    log.write(3)
    assert updates.is_stream
    assert [rows.fetchall() for rows in updates] == [[], [(1003,), (1004,)]]


def test_another_thread_can_cancel(con, log):
    con.sql(create(log))
    updates = con.follow("SELECT count(*) FROM log")
    assert next(updates).fetchall() == [(0,)]
    threading.Timer(0.1, con.cancel).start()
    with pytest.raises(warre.OperationalError, match="cancelled"):
        next(updates)
