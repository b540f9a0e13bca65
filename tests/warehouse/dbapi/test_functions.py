"""Python functions as users register and run them: by the command, the shell and a connection."""

import functools
import linecache
import os
import subprocess
from pathlib import Path

import pytest

import warre

NOISY = '''
import os
from helper import SUFFIX
with open(os.environ["IMPORTS"], "a") as log:
    log.write("imported ")
def tag(text: str) -> str:
    """Adds a suffix."""
    print("noise")
    os.system("echo more noise")
    return text + SUFFIX
'''


@pytest.fixture
def run(command):
    def run(script):
        done = subprocess.run([command, "-e", script], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def con(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warre.connect(tmp_path / "warehouse") as connection:
        yield connection


def test_a_permanent_function_outlives_its_process_and_its_files(run, tmp_path, monkeypatch):
    imports = tmp_path / "imports"
    monkeypatch.setenv("IMPORTS", str(imports))
    Path("noisy.py").write_text(NOISY)
    Path("helper.py").write_text("SUFFIX = '!'")
    run("CREATE FUNCTION tag AS 'noisy.tag' USING FILE 'noisy.py'")
    for path in ("noisy.py", "helper.py", imports):
        os.remove(path)

    listed = run("SHOW FUNCTIONS LIKE '*.tag'; DESCRIBE FUNCTION tag")
    assert listed == "default.tag\ndefault.tag(string) -> string - Adds a suffix.\n"
    assert not imports.exists()
    assert run("SELECT tag('a')") == "a!\n"


def test_another_connection_sees_a_function_replaced_and_dropped(con, tmp_path):
    source = Path("versions.py")
    with warre.connect(tmp_path / "warehouse") as other:
        for version in (1, 2):
            source.write_text(f"def version() -> int: return {version}")
            con.sql("CREATE OR REPLACE FUNCTION v AS 'versions.version'")
            assert other.sql("SELECT v()").fetchall() == [(version,)]
        con.sql("DROP FUNCTION v")
        with pytest.raises(warre.ProgrammingError, match="unknown function"):
            other.sql("SELECT v()")


def test_inline_code_keeps_its_question_marks(con):
    code = "# it's ?\nreturn s + '?'"
    con.sql(f"CREATE FUNCTION ask(s STRING) RETURNS STRING LANGUAGE PYTHON AS $${code}$$", [])
    assert con.sql("SELECT ask(?)", ["$$"]).fetchall() == [("$$?",)]


def test_a_notebook_cell_shows_its_source_in_a_traceback(con, monkeypatch):
    cell = "total = 12\ndef share(n: int) -> float:\n    return total / n\n"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (0, None, cell.splitlines(True), "<cell 1>"))
    notebook = {"__name__": "__main__"}
    exec(compile(cell, "<cell 1>", "exec"), notebook)
    con.create_function("share", notebook["share"])
    assert con.sql("SELECT share(3)").fetchall() == [(4.0,)]
    shown = r'(?s)share\(n=0\) raised .*"<cell 1>", line 3, in share\n +return total / n'
    with pytest.raises(warre.Error, match=shown):
        con.sql("SELECT share(0)")


def test_a_cached_function_goes_to_the_workers(con):
    @functools.cache
    def fibonacci(n: int) -> int:
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    con.create_function("fibonacci", fibonacci)
    assert con.sql("SELECT fibonacci(80)").fetchall() == [(fibonacci(80),)]


def test_options_may_be_given_at_registering(con):
    def same(n: int) -> int:
        return n

    con.create_function("small", same, returns="tinyint")
    assert (
        con.sql("DESCRIBE FUNCTION small").fetchall()[0][0].startswith("small(bigint) -> tinyint")
    )
    with pytest.raises(warre.ProgrammingError, match="is a cast"):
        con.create_function("Double", same)


def test_a_class_is_set_up_once_in_each_worker(con, tmp_path):
    log = tmp_path / "set-ups"

    class Lookup:
        def __init__(self):
            with log.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, n: int) -> int:
            return n

    con.create_function("lookup", Lookup)
    query = "SELECT sum(lookup(n)) FROM (SELECT posexplode(split(space(19999), ' ')) AS (n, s)) t"
    for _ in range(2):
        assert con.sql(query).fetchall() == [(sum(range(20_000)),)]
    processes = log.read_text().split()
    assert len(processes) == len(set(processes)) > 0


def test_a_crash_commits_nothing_and_the_connection_goes_on(con):
    def fragile(n: int) -> int:
        return n if n < 3 else os._exit(7)

    con.create_function("fragile", fragile)
    con.sql("CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS n")
    with pytest.raises(warre.Error, match="function fragile exited with status 7"):
        con.sql("INSERT OVERWRITE TABLE t SELECT fragile(n) FROM t")
    assert con.sql("SELECT count(*), fragile(2) FROM t").fetchall() == [(3, 2)]
