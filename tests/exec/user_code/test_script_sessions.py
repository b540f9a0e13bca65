"""Scripts as a whole session runs them."""

import shutil
import signal
import subprocess
import sys
import tarfile

import pytest

import warre


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_unpacked_beside_the_script(con, tmp_path, kind):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/greet.py").write_text("print('hello')")
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path / "tools")
    con.sql(f"ADD ARCHIVE '{archive}#kit'")
    greeting = "SELECT TRANSFORM (1) USING 'python kit/greet.py' AS word"
    assert con.sql(greeting).fetchall() == [("hello",)]
    assert con.sql("LIST ARCHIVES").fetchall() == [(archive,)]
    with pytest.raises(warre.Error, match="greet"):
        con.sql(f"DELETE ARCHIVE; {greeting}")


def test_an_archive_cannot_reach_outside_its_folder(con, tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    with pytest.raises(warre.Error, match="cannot unpack"):
        con.sql(f"ADD ARCHIVE '{tmp_path}/bad.tar'")
    assert not list(tmp_path.rglob("outside"))


def test_settings_but_no_credentials_reach_the_environment(con):
    con.sql("SET my.own-key=3; SET fs.s3a.secret.key=dummy")
    rows = con.sql("SELECT TRANSFORM (1) USING 'env' AS line").fetchall()
    assert ("my_own_key=3",) in rows
    assert ("fs_s3a_secret_key=dummy",) not in rows


def test_counters_are_shown(con):
    con.sql("SELECT TRANSFORM ('reporter:counter:g,n,2') USING 'cat >&2'").fetchall()
    assert con.sql("SHOW COUNTERS").fetchall() == [("g.n", 2)]


def test_ctrl_c_ends_the_command_and_its_script(tmp_path, pid_file):
    query = f"SELECT TRANSFORM (1) USING 'sleep 600 & echo $! > {pid_file.path}; wait'"
    command = [sys.executable, "-c", "from warre.cli import main; raise SystemExit(main())"]
    with subprocess.Popen([*command, "--warehouse", tmp_path / "w", "-e", query]) as process:
        pid_file.wait_for_start()
        process.send_signal(signal.SIGINT)
    assert process.returncode != 0
    pid_file.wait_for_end()
