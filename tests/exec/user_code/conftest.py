import threading
import time

import psutil
import pytest

from warre.core.context import MemoryBudget, TaskContext


@pytest.fixture
def context(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    return TaskContext(MemoryBudget(1 << 30), 64 << 20, scratch)


def _wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class PidFile:
    """A file to which the code under test writes the id of a process that it has started."""

    def __init__(self, path):
        self.path = path

    def wait_for_start(self):
        _wait_until(lambda: self.path.exists() and self.path.read_text())

    def cancel_once_started(self, cancellation):
        threading.Thread(target=lambda: (self.wait_for_start(), cancellation.cancel())).start()

    def wait_for_end(self):
        _wait_until(self._has_ended)

    def _has_ended(self):
        try:
            return psutil.Process(int(self.path.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True


@pytest.fixture
def pid_file(tmp_path):
    return PidFile(tmp_path / "pid")
