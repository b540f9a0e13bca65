"""The real command, in a pseudo-terminal."""

import os
import re
import stat
import time
from pathlib import Path

import pexpect
import pytest

READY = "\x1b[?2004h"  # the editor turns on bracketed paste as it starts
ENTERED = "\x1b[?2004l"


@pytest.fixture
def terminal(command, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    monkeypatch.setenv("PAGER", "cat")
    for name in ("COLUMNS", "LINES", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    started = []

    def start(*arguments):
        options = {"encoding": "utf-8", "timeout": 120, "dimensions": (50, 100)}
        started.append(pexpect.spawn(command, list(arguments), env=os.environ, **options))
        return started[-1]

    yield start
    for child in started:
        child.close()


def until_ready(shell):
    """What was printed before the next prompt, less its colours."""
    shell.expect_exact(READY)
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", shell.before)


def enter(shell, keys):
    shell.send(keys + "\r")
    shell.expect_exact(ENTERED)
    return until_ready(shell)


def complete(shell, keys, shown):
    shell.send(keys + "\t")
    shell.expect_exact(shown)


def interrupt(shell, statement, sign_of_life):
    shell.send(statement + "\r")
    while not Path(sign_of_life).exists():
        assert shell.isalive()
        time.sleep(0.02)
    shell.sendintr()
    return until_ready(shell)


def test_typing(terminal):
    shell = terminal()
    assert "STORED AS LOG" in until_ready(shell)
    enter(shell, "CREATE TABLE hives AS\rSELECT named_struct('queen_age', 6 * 7) AS colony;")

    complete(shell, "SELECT * FROM hi", "ves")
    assert "queen_age" in enter(shell, ";")
    complete(shell, "SELECT colony. FROM hives" + "\x02" * len(" FROM hives") + "q", "ueen_age")
    assert " 42 " in enter(shell, "\x05;")
    shell.send("SELECT col")
    shell.expect_exact("ony.queen_age FROM hives;")  # suggested
    assert " 42 " in enter(shell, "\x1b[C")
    shell.send("\x12* from h\r")
    assert "queen_age" in enter(shell, "")

    script = "-- it's; here\r\nSELECT\thex('a;\tb') AS x; /* ; */ SELECT\t100 + 11;"
    for paste in (f"\x1b[200~{script}\x1b[201~", script.partition("\n")[2]):
        assert re.search(" 613B0962 .* 111 ", enter(shell, paste), re.DOTALL)

    shell.setwinsize(50, 30)
    until_ready(shell)  # it draws the prompt again
    rows = enter(shell, "SELECT 'worker bee' AS caste, 'forty days' AS life, 'pollen' AS food;")
    assert "worker bee" in rows
    assert max(map(len, rows.splitlines())) <= 30
    *_, line, caret = enter(shell, "SELECT 1, 2, 3, 4, 5, 6, 7, colny FROM hives;").splitlines()
    assert len(line) <= 30
    assert caret.index("^") == line.index("colny")

    enter(shell, "SET fs.s3a.secret.key=hunter2;")
    listed = enter(shell, ".history")
    assert "hunter2" not in listed
    assert re.search(r"AS colony;  -- \d+\.\d\d s", listed)
    assert "colny FROM hives;  -- failed" in listed
    shell.send("quit\r")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0
    [history] = Path().rglob("history")
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "+CREATE TABLE hives AS\n+SELECT" in history.read_text()
    assert "hunter2" not in history.read_text()


def test_short_commands(terminal, monkeypatch):
    monkeypatch.setenv("EDITOR", "perl -pi -e s/6/7/")
    Path(".warrerc").write_text("CREATE TABLE bees (wings INT);\n.timing off\n")
    Path("more.hql").write_text("SELECT 6 * 9;\nSELECT nope;\nSELECT 100 + 11;")
    shell = terminal("--hivevar", "word=a; touch injected")
    assert "STORED AS LOG" not in until_ready(shell)
    assert ".describe" in enter(shell, "help")
    assert "upper(" in enter(shell, ".help upper")
    assert "bees" in enter(shell, ".tables b*")
    assert re.search("wings.*int", enter(shell, ".d bees"))
    assert "did you mean '.tables'" in enter(shell, ".tabels")
    assert "expected a number" in enter(shell, ".rows many")

    os.write(shell.child_fd, b"SELECT '\xff';")
    assert "not UTF-8" in enter(shell, "")

    sourced = enter(shell, "source more.hql;")
    assert " 54 " in sourced
    assert "more.hql, line 2, column 8" in sourced
    assert " 111 " not in sourced
    assert "a; touch injected" in enter(shell, "!echo ${word};")
    assert not Path("injected").exists()

    enter(shell, "SELECT 6 * 8 AS n;")
    enter(shell, ".edit")
    assert " 56 " in enter(shell, "")
    assert "56" in enter(shell, ".bar")
    for keys in (".format csv2", ".output out.txt", "SELECT 1 AS a, 2 AS b;", ".output"):
        enter(shell, keys)
    assert Path("out.txt").read_text().endswith("1,2\n")
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


def test_ctrl_c_cancels_and_keeps_the_shell(terminal, endless_query):
    Path(".hiverc").write_text("!echo Hive's (own);")
    shell = terminal()
    assert "Hive's (own)" in until_ready(shell)
    assert "FAILED: Cancelled" in interrupt(shell, endless_query, "started")
    assert "FAILED: Cancelled" in interrupt(shell, "!touch ran && sleep 600", "ran")
    shell.send("SELECT 'dropped\x03")
    until_ready(shell)
    enter(
        shell,
        "CREATE TEMPORARY FUNCTION spin(n INT) RETURNS INT LANGUAGE PYTHON AS $$\r"
        "import os;\rwhile n == 0:\r\tos.path.exists('spun') or os.mkdir('spun')\r"
        "return n * 7\r$$;",
    )
    assert "FAILED: Cancelled" in interrupt(shell, "SELECT spin(0);", "spun")
    assert " 42 " in enter(shell, "SELECT spin(6);")


def test_a_terminal_is_shown_control_characters_in_rows_and_messages(terminal):
    output = terminal("-e", "SELECT 'a\x1b[2J', 1; SET warre.workers\x1b[2J=1").read()
    assert "a\\x1b[2J\t1" in output
    assert "FAILED" in output
    assert "\x1b" not in output


def test_follow_redraws_the_last_query_until_ctrl_c(terminal, tmp_path):
    log = tmp_path / "visits.csv"
    log.write_text("name,pages\nann,30\n")
    shell = terminal()
    until_ready(shell)
    enter(shell, f"SELECT name, sum(pages) FROM '{log}' GROUP BY name;")
    shell.send(".follow bar\r")
    shell.expect_exact("Ctrl-C stops following")
    with log.open("a") as file:
        file.write("ann,747\n")
    shell.expect(r"\x1b\[1A.*777.*█")
    shell.sendintr()
    assert "Cancelled" not in until_ready(shell)
