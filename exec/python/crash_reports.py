"""Where in the user's code a worker process was when it crashed."""

from __future__ import annotations

import os
import tempfile
import weakref
from itertools import takewhile
from pathlib import Path

_FRAME = '  File "'
_OUR_FRAMES = tuple(f"{_FRAME}{Path(__file__).parents[2] / layer}/" for layer in ("exec", "udfs"))
_MOST_BYTES = 1 << 16


class CrashReport:
    """A file with no name, to which the worker's `faulthandler` writes its stack."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)

    def users_frames(self) -> list[str]:
        """The user's stack frames at the crash, outermost first, without Warre's own."""
        lines = os.pread(self.descriptor, _MOST_BYTES, 0).decode(errors="replace").splitlines()
        frames = (line for line in lines if line.startswith(_FRAME))
        return list(takewhile(lambda line: not line.startswith(_OUR_FRAMES), frames))[::-1]
