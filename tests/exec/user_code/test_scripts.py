import itertools
import sys
from dataclasses import replace

import polars as pl
import pytest

from warre.core.errors import Cancelled, DataError, StorageError, UserCodeError
from warre.core.types.data_types import STRING
from warre.exec.scripts.transform import run_script
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Script, Transform, Values
from warre.storage.formats.registry import TEXT


@pytest.fixture
def start(context):
    def start(command, frames, inputs=2, resources=(), properties=()):
        pipe = replace(TEXT, properties={"field.delim": "\t", **dict(properties)})
        arguments = tuple(Column(name, STRING) for name in "ab"[:inputs])
        script = Script(command, pipe, pipe, False, tuple(map(str, resources)), {})
        fields = (Column("x", STRING), Column("y", STRING))
        transform = Transform(Values(arguments, ()), arguments, script, fields)
        return run_script(transform, iter(frames), context)

    return start


@pytest.fixture
def run(start):
    def run(command, rows=(("a.b", "c"),), **options):
        frame = pl.DataFrame(list(rows), orient="row")
        frames = start(command, [frame], frame.width, **options)
        return [row for frame in frames for row in frame.rows()]

    return run


def endless_rows():
    return itertools.repeat(pl.DataFrame({"a": ["x" * 100] * 1000, "b": "y"}))


@pytest.mark.parametrize(
    ("command", "first_field"),
    [
        (r"tr \t _", "a.b_c"),
        ("tr \t _", "a.b_c"),
        (r"tr \t |", "a.b|c"),
        (r"sed s/\./;/", "a;b"),
        (r"sed -E s/(a|b)/X/g", "X.X"),
        ('awk "{print $2}"', "c"),
        ("awk '{print $2}' | tr c C", "C"),
        (r"tr \t _ | sort", "a.b_c"),
        ("cut -f2|rev", "c"),
        ("cat >/dev/null; echo done", "done"),
        ("V=1 printenv V", "1"),
        ('while read a b; do echo "$b"; done', "c"),
        ("yes | head -1", "y"),
        ("printf unfinished", "unfinished"),
    ],
)
def test_commands_as_hive_and_as_a_shell_read_them(run, command, first_field):
    assert [row[0] for row in run(command)] == [first_field]


def test_python_is_our_interpreter(run):
    assert run("python3 -c 'import sys; print(sys.prefix)'") == [(sys.prefix, None)]


@pytest.mark.parametrize("first_line", ["", "#!/usr/bin/env python\n", "#!/usr/bin/env python\r\n"])
def test_added_files_are_private_copies_that_can_be_run(run, context, tmp_path, first_line):
    script, data = tmp_path / "s.py", tmp_path / "data"
    script.write_text(first_line + "print(open('data/word').read()); open('data/word', 'w')")
    data.mkdir()
    (data / "word").write_text("hello")
    assert run("s.py", resources=[script, data]) == [("hello", None)]
    assert (data / "word").read_text() == "hello"
    assert not list(context.scratch.iterdir())


def test_an_added_file_that_has_gone_is_named(run, tmp_path):
    with pytest.raises(StorageError, match=r"gone\.py"):
        run("cat", resources=[tmp_path / "gone.py"])


def test_a_file_that_was_not_added_gets_a_hint(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.py").touch()
    with pytest.raises(UserCodeError, match=r"ADD FILE s\.py"):
        run("python s.py")


def test_all_three_pipes_may_be_full_at_once(start):
    frames = start("head -c 3000000 /dev/zero >&2; cat", itertools.islice(endless_rows(), 100))
    assert sum(frame.height for frame in frames) == 100_000


def test_a_script_may_stop_reading(start):
    assert sum(frame.height for frame in start("head -3", endless_rows())) == 3


def test_no_rows_start_no_script(start):
    assert list(start("exit 1", [pl.DataFrame(schema={"a": pl.String, "b": pl.String})])) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cat; exec >&- 2>&-; sleep 0.1; exit 3", "exited with status 3"),
        ("seq 100000 >&2; echo why >&2; exit 1", "100000\nwhy"),
        ("false | sort", "exited with status 1"),
        ("sleep 600 & exit 2", "exited with status 2"),
        ("kill -9 $$", "killed by signal 9"),
        ("no-such-program", "not found"),
        ("cat /dev/zero", "longer than the limit"),
    ],
)
def test_failures(run, command, message):
    with pytest.raises(UserCodeError, match=message) as failure:
        run(command)
    assert len(str(failure.value)) < 5000


def test_counters(run, context):
    lines = r"reporter:counter:g,n,2\nreporter:counter:g,n,x\nreporter:counter:g, n, 3"
    run(f"printf '{lines}' >&2")
    assert context.counters.of_user["g.n"] == 5


@pytest.mark.parametrize("value", ["p\tq", "p\nq", "p\rq"])
def test_a_value_that_would_shift_fields_is_refused(run, value):
    with pytest.raises(DataError, match=r"column b.*regexp_replace"):
        run("cat", [("fine", "fine"), ("fine", value)])


def test_tabs_that_shift_nothing_pass(run):
    assert run("cat", [("p\tq",)]) == [("p", "q")]
    assert run("cat", [("p\tq", "r")], properties={"escape.delim": "\\"}) == [("p\tq", "r")]


def test_closing_early_kills_all_that_the_script_started(start, pid_file):
    frames = start(f"sleep 600 & echo $! > {pid_file.path}; cat", endless_rows())
    assert next(frames).height > 0
    frames.close()
    pid_file.wait_for_end()


def test_cancelling_kills_a_silent_script(run, context, pid_file):
    pid_file.cancel_once_started(context.cancellation)
    with pytest.raises(Cancelled):
        run(f"sleep 600 & echo $! > {pid_file.path}; wait")
    pid_file.wait_for_end()
