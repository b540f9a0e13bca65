"""The command with --metastore, and what becomes of its password."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import warre
from support.postgres_server import PASSWORD
from warre.catalog.postgres.url import DatabaseUrl
from warre.core.errors import SemanticError

WARRE = str(Path(sys.executable).with_name("warre"))


def run(*arguments, **variables):
    done = subprocess.run(
        [WARRE, *map(str, arguments)], capture_output=True, text=True, env=os.environ | variables
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def url(new_database):
    return new_database(user="guarded").replace("@", f":{PASSWORD}@")


def test_every_command_takes_it_and_none_keeps_its_password(url, tmp_path):
    root = tmp_path / "warehouse"
    with warre.connect(root) as con:
        con.execute("CREATE TABLE t AS SELECT 7 AS n")
    named = "--warehouse", root, "--metastore", url
    results = [
        run(*named, "migrate"),
        run("backup", tmp_path / "backup", *named),
        run("scheduler", "--once", "--warehouse", root, WARRE_METASTORE=url),
        run("check", "--warehouse", root, PGPASSWORD=PASSWORD),
        run(*named, "-e", "SET env:WARRE_METASTORE; SELECT TRANSFORM (n) USING 'env' FROM t"),
    ]
    assert [code for code, _ in results] == [0] * 5, results
    assert PASSWORD not in str(results)
    files = filter(Path.is_file, tmp_path.parent.glob(f"{tmp_path.name}*/**/*"))
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="it reads Linux's process list")
def test_the_process_list_does_not_show_the_password(url, tmp_path):
    command, pipe = [WARRE, "--warehouse", tmp_path, f"--metastore={url}"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        print("SELECT 1;", file=process.stdin, flush=True)
        assert process.stdout.readline() == "1\n"
        assert PASSWORD not in Path(f"/proc/{process.pid}/cmdline").read_text()


def test_no_failure_shows_the_password(url, tmp_path):
    code, said = run("--metastor", url, "-e", "SELECT 1")
    assert (code, PASSWORD in said) == (2, False)
    for wrong in (url.replace(PASSWORD, f"{PASSWORD}x"), f"{url}x", f"{url}?no_such=option"):
        with pytest.raises(warre.Error, match="cannot connect to the metastore") as failure:
            warre.connect(tmp_path, metastore=wrong)
        assert PASSWORD not in str(failure.value)


@pytest.mark.parametrize(
    ("text", "public", "secrets"),
    [
        ("postgres://a:p%40ss@h:1/d", "postgresql://a@h:1/d", {"password": "p@ss"}),
        (
            "postgresql://h/d?password=p&sslmode=require",
            "postgresql://h/d?sslmode=require",
            {"password": "p"},
        ),
        ("postgresql+psycopg://a@[::1]:1,h:2/d", "postgresql://a@[::1]:1,h:2/d", {}),
        ("jdbc:postgresql://h/d?user=a&password=p", "postgresql://h/d?user=a", {"password": "p"}),
        ("postgresql:///d?host=/run/pg", "postgresql:///d?host=/run/pg", {}),
    ],
)
def test_a_url_is_parted_from_its_secrets(text, public, secrets):
    url = DatabaseUrl.parse(text)
    assert (url.public, url.secrets, repr(url)) == (public, secrets, f"DatabaseUrl({public=})")


@pytest.mark.parametrize(
    "text",
    [
        *(f"postgresql://a:hid{mark}den@h/d" for mark in "@/?"),
        "postgresql://a:hidden/d",
        "postgresql://h/d?password=hid&den",
        "mysql://a:hidden@h/d",
        "host=h password=hidden",
    ],
)
def test_a_mistyped_url_is_refused_and_not_repeated(text):
    with pytest.raises(SemanticError, match="must be like postgresql://") as failure:
        DatabaseUrl.parse(text)
    assert "hid" not in str(failure.value)
