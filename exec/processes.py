"""Child processes that cannot outlive their use, or us."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from warre.core import forks

POLL_SECONDS = 0.05
"""How long a wait for a child may go without a look at the cancellation flag."""

# Its input ends when our process does, even by SIGKILL, and it then kills its own group.
_WATCHDOG = ("/bin/sh", "-c", "read _; kill -s KILL 0")


class ProcessGroup:
    """A process and all that it starts, out of the reach of the terminal's Ctrl-C."""

    def __init__(self, command: Sequence[str], **popen_options: Any) -> None:
        watchdog = subprocess.Popen(
            _WATCHDOG, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
        )
        members = [watchdog]
        self.kill = forks.finalize(self, partial(_kill_group, members))
        try:
            self.process = subprocess.Popen(command, process_group=watchdog.pid, **popen_options)
        except BaseException:
            self.kill()
            raise
        members.append(self.process)
        for pipe in filter(None, (member.stdin for member in members)):
            forks.close_in_children(pipe)

    def wait(self, seconds: float) -> int | None:
        """The exit status, or None if the process is still running after that long."""
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(seconds)
        return None

    def resident_size(self) -> int:
        import psutil

        with suppress(psutil.Error):  # it has ended
            return int(psutil.Process(self.process.pid).memory_info().rss)
        return 0


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def _kill_group(members: list[subprocess.Popen[bytes]]) -> None:
    with suppress(ProcessLookupError, PermissionError):  # the group has only dead members
        os.killpg(members[0].pid, signal.SIGKILL)
    for process in members:
        with process:  # closes its pipes and reaps it
            process.kill()  # it may have left the group
