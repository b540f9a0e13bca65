"""No text makes a kernel read or write outside its buffers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

OVERRUN = """
import numpy as np
from warre.core.scanning.machine_code import run_kernel
run_kernel("lines", np.zeros(9, np.uint8), np.zeros(99, np.int32), np.zeros(0, np.uint8))
"""


def with_bounds_checks(*arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )


def test_damaged_text_keeps_within_bounds(long):
    done = with_bounds_checks("-m", "support.fuzz_kernels", "40" if long else "3")
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 1000  # records that the kernels took


def test_the_checks_stop_an_overrun():
    assert -with_bounds_checks("-c", OVERRUN).returncode in (signal.SIGILL, signal.SIGTRAP)
