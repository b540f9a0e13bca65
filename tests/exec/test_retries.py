import errno
import os
import signal

import pytest

import warre
from warre.storage.formats import opening
from warre.storage.fs.local import LocalFileSystem

ROWS = [(n, n % 3) for n in range(30)]


@pytest.fixture
def con(con):
    con.sql("CREATE TABLE source (n INT, k INT)")
    con.sql("CREATE TABLE target (n INT) PARTITIONED BY (k INT)")
    con.sql("INSERT INTO source VALUES " + ", ".join(map(str, ROWS)))
    return con


def fail_calls(monkeypatch, module, name, number, calls):
    """The calls with these places fail. Gives the list of the faults that fired."""
    real, made, fired = getattr(module, name), [], []

    def faulty(*arguments):
        made.append(arguments)
        if len(made) in calls:
            fired.append(len(made))
            raise OSError(number, os.strerror(number))
        return real(*arguments)

    monkeypatch.setattr(module, name, faulty)
    return fired


def copy_rows(con, value="n"):
    con.sql(f"INSERT INTO target PARTITION (k) SELECT {value}, k FROM source")


def target_rows(con):
    return sorted(con.sql("SELECT * FROM target").fetchall())


def test_a_write_that_fails_halfway_doubles_no_row(con, monkeypatch):
    fired = fail_calls(monkeypatch, LocalFileSystem, "save_draft", errno.EIO, {2, 4})
    copy_rows(con)
    assert fired == [2, 4]
    assert target_rows(con) == ROWS


@pytest.mark.parametrize(("failures", "succeeds"), [(4, True), (5, False)])
def test_a_read_is_retried_four_times(con, monkeypatch, failures, succeeds):
    con.sql("SET warre.cache=off")
    query = "EXPLAIN ANALYZE SELECT n FROM source"
    con.sql(query)  # after which planning has no footer to read
    monkeypatch.setattr(opening, "_read_in_place", lambda _: None)  # as after any OSError
    fail_calls(monkeypatch, opening, "_find", errno.ESTALE, range(failures + 1))
    if succeeds:
        assert "attempts failed: 4" in str(con.sql(query).fetchall())
    else:
        with pytest.raises(warre.OperationalError, match=r"^StorageError: .*failed 5 times"):
            con.sql(query)


def test_a_full_disk_is_not_retried(con, monkeypatch):
    fail_calls(monkeypatch, LocalFileSystem, "save_draft", errno.ENOSPC, {1})
    with pytest.raises(warre.OperationalError, match="free some space"):
        copy_rows(con)
    assert target_rows(con) == []


def dies_once(mark, signal_number):
    def function(n: int) -> int:
        if n == 20 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal_number)
        return n

    return function


def test_a_killed_worker_costs_no_row(con, tmp_path):
    con.create_function("f", dies_once(tmp_path / "died", signal.SIGKILL))
    copy_rows(con, "f(n)")
    assert (tmp_path / "died").exists()
    assert target_rows(con) == ROWS


def test_a_crash_in_a_function_is_not_retried(con, tmp_path):
    con.create_function("f", dies_once(tmp_path / "died", signal.SIGSEGV))
    with pytest.raises(warre.OperationalError, match=r"^UserCodeError: .*signal 11"):
        copy_rows(con, "f(n)")
    assert target_rows(con) == []
