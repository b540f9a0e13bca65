import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pexpect
import pytest

from warre import __version__


@pytest.fixture
def warre(command):
    def run(*arguments, **options):
        options = {"input": "", "stdout": PIPE, "stderr": PIPE, **options}
        return subprocess.run([command, *arguments], encoding="utf-8", timeout=120, **options)

    return run


def test_options_set_up_the_session(warre):
    Path("init.hql").write_text("CREATE DATABASE shop;")
    first = warre(
        *("--warehouse", "other", "-i", "init.hql", "--hivevar", "x=a=b"),
        *("--hiveconf", "hive.cli.print.header=true"),
        *("-e", "SELECT '${x}' AS x, NULL AS y, array('é') AS z"),
    )
    assert (first.returncode, first.stdout) == (0, 'x\ty\tz\na=b\tNULL\t["é"]\n')
    assert first.stderr == f"Created a new, empty warehouse in {Path.cwd() / 'other'}.\n"
    second = warre("--warehouse", "other", "--database", "shop", input="SELECT current_database()")
    assert (second.stdout, second.stderr) == ("shop\n", "")
    assert not Path("warehouse").exists()


def test_piped_data_is_a_table_for_every_statement(warre):
    script = "SELECT sum(n) AS n FROM '-'; SELECT s, n FROM '/dev/stdin' WHERE n = 2"
    done = warre("--outputformat=csv", "-e", script, input="n;s\n1;a\n2;b,c\n")
    assert (done.stdout, done.stderr) == ('n\n3\ns,n\n"b,c",2\n', "")


def test_a_piped_script_is_not_its_own_data(warre):
    done = warre(input="SELECT * FROM '-';\nSELECT 1;")
    assert (done.returncode, done.stdout) == (1, "")
    assert "piped to the command" in done.stderr


def test_beelines_options_choose_the_output(warre):
    done = warre(
        *("--outputformat=csv2", "--showHeader=false", "--nullemptystring=true", "--silent=true"),
        *("--define", "x=a,b", "-e", "SELECT '${x}', NULL"),
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, '"a,b",\n', "")
    assert warre("--version").stdout == f"warre {__version__}\n"
    wrong = warre("--outputformat=xml")
    assert wrong.returncode == 2
    assert "jsonl" in wrong.stderr


def test_a_terminal_sees_the_stages_of_a_long_statement(command, endless_query, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    with pexpect.spawn(command, ["-e", endless_query], encoding="utf-8", timeout=60) as child:
        child.expect(r"transform.*0/1 tasks.*Ctrl-C cancels")
        child.sendintr()
        child.expect_exact("\x1b[JFAILED: Cancelled")  # the progress is erased first


def test_a_failure_stops_the_script_and_names_its_place(warre):
    Path("job.hql").write_bytes(b"\xef\xbb\xbfSELECT 1;\r\n\r\nSELECT 2; SELECT nope;\r\nSELECT 3;")
    done = warre("-f", "job.hql")
    assert (done.returncode, done.stdout) == (1, "1\n2\n")
    assert done.stderr.startswith("FAILED: SemanticError: job.hql, line 3, column 18: ")


def test_source_runs_another_script_in_its_place(warre):
    Path("inner.hql").write_text("SET hivevar:n=2;\nSELECT 1;")
    Path("loop.hql").write_text("SELECT ${n};\nsource ./loop.hql;\nSELECT 3;")
    done = warre("--hivevar", "name=inner", "-e", "SOURCE ${name}.hql; SOURCE loop.hql; SELECT 4")
    assert (done.returncode, done.stdout) == (1, "1\n2\n")
    assert "loop.hql, line 2: SOURCE of ./loop.hql leads back" in done.stderr


def test_a_script_runs_programs_as_hive_does(warre):
    script = "SELECT 1;\n!echo it's ${x} > a;\n!cat;\n!mkdir --parents made;\n!false;\n!nope;\n!;\n"
    done = warre("--force", "--hivevar", "x=(b;  c)", input=f"{script}SELECT 2;\n!quit")
    assert (done.returncode, done.stdout) == (1, "1\nit's (b; c) > a\n2\n")
    assert Path("made").is_dir()
    assert [line.partition(", ")[2] for line in done.stderr.splitlines()] == [
        "line 5: false ended with exit code 1",
        "line 6: cannot start nope: No such file or directory",
        "line 7: expected a program after !",
    ]


def test_the_warehouse_may_be_named_before_export(warre):
    done = warre("--warehouse", "other", "export", "SELECT 1 AS n", "sqlite:///a.db", "--into", "t")
    created = f"Created a new, empty warehouse in {Path.cwd() / 'other'}.\n"
    assert (done.returncode, done.stderr) == (0, f"{created}Exported 1 row\n")
    assert not Path("warehouse").exists()


def test_force_goes_on_until_quit_with_both_streams_in_order(warre):
    script = "SELECT 1;\nSET warre.workers=many;\nSELECT ';\n';\nquit;\nSELECT 4;"
    done = warre("--force", input=script, stderr=subprocess.STDOUT)
    first, failure, *rest = done.stdout.splitlines()
    assert (done.returncode, first, rest) == (1, "1", [";", ""])
    assert failure.startswith("FAILED: SemanticError: standard input, line 2")


def test_a_script_may_ask_to_go_on(warre):
    done = warre("-e", "SET hive.cli.errors.ignore=true; SELECT nope; SELECT 1")
    assert (done.returncode, done.stdout) == (1, "1\n")


def test_silence_keeps_warnings(warre):
    Path("numbers").mkdir()
    Path("numbers/a").write_text("one\n")
    table = f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{Path.cwd()}/numbers'"
    done = warre("-S", "-e", f"{table}; SELECT n FROM t")
    assert (done.returncode, done.stdout) == (0, "NULL\n")
    assert done.stderr.startswith("WARNING: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "gone.hql"], "StorageError: cannot read gone.hql: No such file"),
        (["--hiveconf", "warre.worker=2"], "SemanticError: unknown setting 'warre.worker'"),
    ],
)
def test_a_bad_start_gets_one_clear_line(warre, arguments, message):
    done = warre(*arguments)
    assert done.returncode == 1
    assert done.stderr.startswith(f"FAILED: {message}")
    assert done.stderr.count("\n") == 1


def test_text_that_is_not_utf8_is_refused(warre):
    Path("old.hql").write_bytes(b"SELECT '\xe9'")
    assert "cannot read old.hql: a script must be UTF-8" in warre("-f", "old.hql").stderr
    assert "-e: expected UTF-8" in warre("-e", b"SELECT '\xe9'").stderr


def test_statements_run_as_they_arrive_and_a_reader_may_leave(command):
    with subprocess.Popen([command], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(b"SELECT 1;\n")
        assert process.stdout.readline() == b"1\n"
        process.stdout.close()
        process.stdin.write(b"SELECT 2;\n")
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_output_that_is_cut_short_is_a_failure(warre, monkeypatch):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with open("rows", "w") as rows:
        done = warre("-e", "SELECT space(1500000)", stdout=rows, preexec_fn=limit_files)
    assert done.returncode == 1
    assert "cannot write results" in done.stderr


def test_ctrl_c_stops_even_a_forced_script(command, endless_query):
    arguments = [command, "--force", "-e", f"{endless_query} SELECT 2"]
    with subprocess.Popen(arguments, stdout=PIPE, stderr=PIPE) as process:
        while not Path("started").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"FAILED: Cancelled: interrupted\n")
        assert process.returncode == 130


def test_ctrl_c_ends_the_wait_for_input(command):
    with subprocess.Popen([command], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(b"SELECT 1;\n")
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_start_up_is_lean_and_sizes_the_thread_pool(command):
    probe = """
import sys, warre.cli
warre.cli.main()
print(sys.modules['polars'].thread_pool_size())
heavy = 'pyarrow numpy pandas regex loky psutil rich prompt_toolkit'.split()
heavy += 'warre.shell warre.sql.statements.alterations warre.storage.formats.csv.serde'.split()
heavy += 'warre.storage.commit.transaction warre.exec.scripts.transform'.split()
print([name for name in heavy if name in sys.modules])"""
    arguments = [sys.executable, "-c", probe, "--hiveconf", "warre.workers=1", "-e", "SELECT 7"]
    assert subprocess.check_output(arguments, text=True) == "7\n1\n[]\n"


def test_the_help_lists_each_command(warre):
    listed = [line.split()[0] for line in warre("--help").stdout.split(":\n")[-1].splitlines()]
    assert {"demo", "serve", "import", "backup", "migrate"} < set(listed)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["sevre"], "did you mean serve?"),
        (["daily.hql"], "-f FILE"),
        (["-S", "backup"], "backup goes before the options"),
    ],
)
def test_a_word_that_is_no_command_gets_a_hint(warre, arguments, hint):
    done = warre(*arguments)
    assert done.returncode == 2
    assert hint in done.stderr


def test_the_tour_runs_and_leaves_nothing(warre, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = warre("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "dt=2025-03-03" in done.stdout
    assert "│ robot " in done.stdout
    assert list(tmp_path.iterdir()) == []
