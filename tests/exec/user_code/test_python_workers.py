import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import polars as pl
import psutil
import pytest

from warre.core.context import Cancellation
from warre.core.errors import Cancelled, SemanticError, Unsupported, UserCodeError
from warre.core.types.data_types import BIGINT, INT, DecimalType
from warre.exec.python.pool import PythonWorkers
from warre.udfs.python.loading import named_code, pickled_code


@pytest.fixture(scope="module")
def workers():
    pool = PythonWorkers(2)
    yield pool
    pool.close()


@pytest.fixture
def register(workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def register(target, *resources, name="f"):
        if isinstance(target, str):
            return workers.load(name, named_code(target, map(str, resources)), Cancellation())
        return workers.load(name, pickled_code(name, target, ()), Cancellation())

    return register


@pytest.fixture
def call(workers, context):
    return lambda function, values: workers.call(
        function, pl.DataFrame({"n": values}), context
    ).to_list()


def double(n: int) -> int:
    return 2 * n


def test_a_batch_is_shared_between_workers_and_keeps_its_order(register, call):
    def where(n: int) -> list[int]:
        return [n, os.getpid()]

    numbers, pids = zip(*call(register(where), range(10_000)), strict=True)
    assert numbers == tuple(range(10_000))
    assert len(set(pids) - {os.getpid()}) == 2


def test_threads_share_the_workers(register, call):
    function = register(double)
    with ThreadPoolExecutor(6) as threads:
        results = list(threads.map(lambda n: call(function, range(n)), range(30)))
    assert results == [list(range(0, 2 * n, 2)) for n in range(30)]


def test_a_closure_with_no_arguments_runs_once_a_row(register, call):
    answer = 42

    def constant() -> int:
        return answer

    assert call(register(constant), [None, None]) == [42, 42]


def test_a_call_may_use_defaults_varargs_and_its_own_decimal_type(register):
    def total(price: Decimal, count: int = 1, *extras: int) -> Decimal:
        return price * count + sum(extras)

    function, price = register(total), DecimalType(38, 0)
    assert function.for_arguments([price]).parameters == (price,)
    assert function.for_arguments([INT] * 4).parameters == (DecimalType(38, 18), *[BIGINT] * 3)
    with pytest.raises(SemanticError, match=r"f takes \(decimal\(38,18\), \[bigint\], "):
        function.for_arguments([])


def test_an_edit_takes_effect_only_on_registering_again(register, call, workers, tmp_path):
    (tmp_path / "rates.py").write_text("RATE = 2")
    (tmp_path / "scale.py").write_text("import rates\ndef f(n: int) -> int: return n * rates.RATE")
    before = register("scale.f", name="before")
    (tmp_path / "rates.py").write_text("RATE = 3")
    after = register("scale.f", name="after")
    assert call(after, [1]) == [3]
    workers.close()
    assert call(before, [1]) == [2]
    assert call(register("scale.f", name="before"), [1]) == [3]
    assert not (tmp_path / "__pycache__").exists()


def test_an_added_file_wins_over_the_working_folder(register, call, tmp_path):
    (tmp_path / "added").mkdir()
    (tmp_path / "m.py").write_text("def f(n: int) -> int: return 1")
    (tmp_path / "added/m.py").write_text("def f(n: int) -> int: return 2")
    assert call(register("m.f", tmp_path / "added/m.py"), [0]) == [2]


@pytest.mark.parametrize(
    ("source", "target", "kind", "message"),
    [
        ("", "com.example.udf.Lower", Unsupported, "Java class"),
        ("", "lower", SemanticError, "'module.function'"),
        ("", "absent.f", SemanticError, "ADD FILE /path/to/absent.py"),
        ("def lower(): ...", "m.lowr", SemanticError, "did you mean 'lower'"),
        ("f = 1", "m.f", SemanticError, "not a value of type int"),
        ("import absent", "m.f", UserCodeError, r'm.py", line 1(?s:.*)No module named .absent'),
        ("def f(:", "m.f", UserCodeError, r'^[^\n]*\n  File ".*m.py", line 1(?s:.*)SyntaxError'),
        ("raise SystemExit", "m.f", UserCodeError, "SystemExit"),
    ],
)
def test_code_that_cannot_be_loaded(register, tmp_path, source, target, kind, message):
    (tmp_path / "m.py").write_text(source)
    with pytest.raises(kind, match=message):
        register(target)


def test_a_closure_that_cannot_be_pickled(register):
    lock = threading.Lock()

    def locked(n: int) -> bool:
        return lock.locked()

    with pytest.raises(SemanticError, match="cannot be sent to a worker"):
        register(locked)


def test_a_crash_fails_the_call_and_not_the_pool(register, call):
    def crash(n: int) -> int:
        os.kill(os.getpid(), 9)

    with pytest.raises(UserCodeError, match="running function f was killed by signal 9"):
        call(register(crash), [1])
    assert call(register(double), [1]) == [2]


def test_a_segfault_shows_only_the_users_frames(register, call):
    def crash(n: int) -> int:
        os.kill(os.getpid(), 11)

    with pytest.raises(UserCodeError, match=r'fault\)\n  File "[^\n]*", line \d+ in crash$'):
        call(register(crash), [1])


def test_cancelling_ends_an_endless_function_and_its_children(register, call, context, pid_file):
    path = pid_file.path

    def endless(n: int) -> int:
        path.write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(600)

    function = register(endless)
    pid_file.cancel_once_started(context.cancellation)
    with pytest.raises(Cancelled):
        call(function, [1])
    pid_file.wait_for_end()


UNGUARDED_PROGRAM = """
import os, pathlib, sys, warre

def chatty(n: int) -> int:
    print("from the function")
    return n + 1

def endless(n: int) -> int:
    pathlib.Path("pid").write_text(str(os.getpid()))
    while True: pass

con = warre.connect("warehouse")
con.create_function("chatty", chatty)
con.create_function("endless", endless)
print(con.sql("SELECT chatty(1)").to_polars().item(), flush=True)
con.sql("SELECT endless(1)").to_polars()
"""


def test_a_script_needs_no_guard_and_its_workers_die_with_it(tmp_path, pid_file):
    (tmp_path / "program.py").write_text(UNGUARDED_PROGRAM)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, "program.py"], cwd=tmp_path, **pipes) as program:
        try:
            pid_file.wait_for_start()
        finally:
            program.kill()
        assert program.communicate() == ("2\n", "from the function\n")
    pid_file.wait_for_end()
