"""Warre's own files are closed to other users, even under a umask that closes nothing."""

import os
import stat
from pathlib import Path

import pytest

import warre
from support import storage_kit as kit
from warre.shell.history import open_history


@pytest.fixture(autouse=True)
def permissive_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    """The files that another user can reach from a folder."""
    for path in folder.iterdir():
        if mode(path) & 0o077:
            yield from open_to_others(path) if path.is_dir() else [path]


def test_nothing_but_live_data_is_open(tmp_path):
    secret = kit.lay_out(tmp_path / "secret", {"a.txt": "secret\n" * 300_000})
    secret.chmod(0o700)
    with warre.connect(tmp_path / "warehouse") as con:
        con.execute(f"CREATE EXTERNAL TABLE e (s STRING) LOCATION '{secret}'")
        con.sql(
            "CREATE TEMPORARY TABLE scratch AS SELECT * FROM e; SELECT max(s) FROM e"
        ).fetchall()
        con.sql("CREATE TABLE t AS SELECT max(s) AS s FROM e; DROP TABLE t")
        state = tmp_path / "warehouse/.warre"
        assert all(any((state / name).iterdir()) for name in ("trash", "work"))
        assert list(open_to_others(tmp_path)) == []


def test_a_state_folder_that_was_unpacked_open_is_closed(tmp_path):
    (tmp_path / ".warre").mkdir(0o777)
    warre.connect(tmp_path).close()
    assert mode(tmp_path / ".warre") == 0o700


@pytest.mark.parametrize("closed", ["t", "t/p=1"])
def test_a_restored_folder_is_as_closed_as_it_was(con, tmp_path, closed):
    root = tmp_path / "warehouse"
    con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1)")
    (root / "t").chmod(0o750)
    (root / closed).chmod(0o700)
    con.sql("DROP TABLE t; RESTORE TABLE t AS u; RESTORE TABLE t")
    assert mode(root / closed) == mode(root / closed.replace("t", "u")) == 0o700
    assert con.execute("SELECT * FROM t UNION ALL SELECT * FROM u").fetchall() == [(1, 1)] * 2


def test_history_is_closed_even_if_it_was_open(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    path = Path(open_history().filename)
    assert (mode(path.parent), mode(path)) == (0o700, 0o600)
    path.chmod(0o666)
    open_history()
    assert mode(path) == 0o600
