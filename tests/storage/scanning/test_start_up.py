"""Kernels are compiled once, kept wherever they can be, and loaded only for large inputs."""

import subprocess
import sys

import pytest

from warre.command.sample_log import write_sample_log
from warre.core.scanning import machine_code
from warre.core.scanning.kernels import building

COUNT_LINES = """
import sys, warre
con = warre.connect(sys.argv[1], {"warre.cache": "off"})
con.sql("CREATE EXTERNAL TABLE IF NOT EXISTS t STORED AS LOG LOCATION ?", [sys.argv[2]])
(row,) = con.sql("SELECT count(status) FROM t").fetchall()
print(*row, *{"llvmlite", "numba"} & {*sys.modules})
"""


@pytest.fixture
def compilations(monkeypatch):
    names = []
    monkeypatch.setattr(building, "object_file", lambda name, *_: names.append(name) or b"code")
    return names


def test_a_read_only_install_keeps_its_code_in_the_next_folder(tmp_path, compilations):
    (tmp_path / "install").touch()  # so that nothing can be made below it
    folders = [tmp_path / "install/code", tmp_path / "cache"]
    assert [machine_code.object_code("lines", folders) for _ in range(2)] == [b"code"] * 2
    assert compilations == ["lines"]
    assert machine_code.object_code("lines", folders[:1]) == b"code"


def test_damaged_code_is_compiled_again(tmp_path, compilations):
    machine_code.object_code("lines", [tmp_path])
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert machine_code.object_code("lines", [tmp_path]) == b"code"
    assert compilations == ["lines"] * 2


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_is_told_of_compiling(
    tmp_path, compilations, monkeypatch, capsys, is_terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    machine_code._announce_compiling.cache_clear()
    for name in ("lines", "texts"):
        machine_code.object_code(name, [tmp_path])
    assert capsys.readouterr().err.count("Compiling") == is_terminal


def test_a_small_log_loads_no_kernel_and_a_large_one_no_compiler(tmp_path):
    def output():
        command = [sys.executable, "-c", COUNT_LINES, tmp_path / "warehouse", tmp_path / "log"]
        return subprocess.check_output(command, text=True).split()

    write_sample_log(tmp_path / "log", 5000)
    assert output() == ["5000"]
    write_sample_log(tmp_path / "log", 200_000)
    output()  # which compiles, if nothing has yet
    assert output() == ["200000", "llvmlite"]


def test_the_tour_loads_no_kernel():
    probe = "import sys, warre.cli; warre.cli.main(); print('llvmlite' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", probe, "demo"], text=True)
    assert output.split()[-1] == "False"
