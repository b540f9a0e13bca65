"""Ends a child that a user's function has forked, as soon as it leaves the user's code.

It would otherwise go on as a second worker: call the function on the other rows, and answer too.
"""

from __future__ import annotations

import os
import sys
import traceback
from types import FrameType
from typing import Any


def exit_after_users_code() -> None:
    """Make a child forked by user code exit when it returns to Warre's code.

    This is an `os.register_at_fork` hook. It traces only the child, so other calls pay nothing.
    """
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    caller = next(filter(_is_ours, frames), None)
    if caller is None:  # one of the user's threads forked, and the child ends with it
        return

    def trace(frame: FrameType, event: str, detail: Any) -> None:
        if caller in (frame, frame.f_back):
            os._exit(_exit_status(detail[1]) if event == "exception" else 0)

    caller.f_trace = trace
    sys.settrace(trace)


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("warre.")


def _exit_status(error: BaseException) -> int:
    if isinstance(error, SystemExit) and isinstance(error.code, int | None):
        return error.code or 0
    traceback.print_exception(error)
    return 1
