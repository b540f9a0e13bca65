"""On macOS, only F_FULLFSYNC makes a write survive a power cut."""

import errno
import fcntl
import os

import pytest

from warre.storage.fs import disk

FULL_SYNC = 51


@pytest.fixture
def calls(monkeypatch):
    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    return calls


def failing_with(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_write_flushes_the_drives_cache(con, calls):
    con.execute("CREATE TABLE t AS SELECT 1 AS n")
    assert set(calls) == {FULL_SYNC}


def test_only_a_disk_that_does_not_offer_it_gets_a_plain_sync(tmp_path, calls, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", failing_with(errno.ENOTSUP))
    disk.sync(str(tmp_path))
    monkeypatch.setattr(fcntl, "fcntl", failing_with(errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        disk.sync(str(tmp_path))
    assert calls == ["fsync"]


def test_the_metastore_flushes_it_too(session):
    assert session.store.metastore.backend.run("PRAGMA fullfsync") == [(1,)]
