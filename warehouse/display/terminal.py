"""What the command and the shell share: messages and a status on stderr, and Ctrl-C."""

from __future__ import annotations

import io
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, TextIO

from warre.control_characters import visible
from warre.core.errors import Cancelled, WarreError

if TYPE_CHECKING:
    from warre.core.context import Cancellation
    from warre.session import Session

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_ERASE_BELOW, _WRAP_OFF, _WRAP_ON = "\r\x1b[J", "\x1b[?7l", "\x1b[?7h"
_drawing = threading.RLock()
_status_is_shown = threading.Event()


def prepare_stdout() -> None:
    """Make stdout UTF-8 and buffered. An unbuffered write to a full disk loses data silently."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
        if isinstance(sys.stdout.buffer, io.FileIO):
            sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False)  # noqa: SIM115


def write(stream: TextIO, text: str) -> None:
    if not stream.isatty():
        _send(stream, text)
        return
    with _drawing:
        clear_status()
        _send(stream, visible(text))


def show_status(lines: Sequence[str]) -> None:
    """Draw lines below the cursor. The next write erases them, and starts where the cursor is."""
    below = "".join(f"\n{line}" for line in lines)
    with _drawing:
        _status_is_shown.set()
        _send(sys.stderr, f"{_ERASE_BELOW}{_WRAP_OFF}{below}{_WRAP_ON}\x1b[{len(lines)}A\r")


def clear_status() -> None:
    with _drawing:
        if _status_is_shown.is_set():
            _status_is_shown.clear()
            _send(sys.stderr, _ERASE_BELOW)


def _send(stream: TextIO, text: str) -> None:
    stream.write(text)
    stream.flush()


def report_warning(message: str) -> None:
    """Control characters are escaped even in a pipe, since messages quote users' data."""
    write(sys.stderr, "".join(f"WARNING: {line}\n" for line in visible(message).splitlines()))


def report_failure(error: WarreError, place: str = "") -> None:
    write(sys.stderr, visible(f"FAILED: {error.kind}: {place}{error}\n"))


def report_note(message: str) -> None:
    write(sys.stderr, visible(f"{message}\n"))


def ignore_stop_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class Interrupts:
    """Turns Ctrl-C into a request that the running statement stop, so that it can clean up.

    From a write's commit point until `resume`, Ctrl-C and SIGTERM are held back. They can no longer
    stop the write, and must not make it look as if it had failed.
    """

    def __init__(self) -> None:
        self._cancel: Callable[[], None] | None = None
        self._is_too_late: Callable[[], bool] = lambda: False
        self._held: int | None = None
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        # Polars stops its kernels with a handler that it puts in front of the one it finds, so it
        # comes second. It also makes blocked reads resume after the signal, which we undo.
        import_module("polars")
        signal.siginterrupt(signal.SIGINT, True)

    @contextmanager
    def calling(self, cancel: Callable[[], None]) -> Iterator[None]:
        """The first Ctrl-C calls `cancel`, and KeyboardInterrupt waits for the block's end."""
        self._cancel = cancel
        try:
            yield
        finally:
            pressed, self._cancel = self._cancel is None, None
            if pressed:
                raise KeyboardInterrupt

    @contextmanager
    def running(self, session: Session) -> Iterator[Cancellation]:
        """Surround one statement, which must be run with the cancellation that this yields."""
        from warre.core.context import Cancellation
        from warre.storage.commit.statement import TOO_LATE

        self.stop_if_asked()
        cancellation = Cancellation()
        self._is_too_late = lambda: (
            session.activity.cancellation is cancellation
            and session.activity.statement.is_committing
        )
        with self.calling(cancellation.cancel):
            yield cancellation
        if self._held and not session.activity.statement.was_interrupted:
            session.activity.inform(TOO_LATE)

    def resume(self) -> int | None:
        """Let signals act again, and give the one that was held back, if any."""
        self._is_too_late = lambda: False
        held, self._held = self._held, None
        return held

    def stop_if_asked(self) -> None:
        """Call before more work: if a signal was held back during a commit, act on it now."""
        from warre.storage.commit.statement import REST_NOT_RUN

        match self.resume():
            case signal.SIGINT:
                raise KeyboardInterrupt(REST_NOT_RUN)
            case signal.SIGTERM:
                report_failure(Cancelled(REST_NOT_RUN))
                sys.exit(128 + signal.SIGTERM)

    def hold_until_exit(self) -> None:
        """After a commit, ignore stop signals, so that none makes the exit code a failure."""
        if self._is_too_late():
            ignore_stop_signals()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._is_too_late():
            is_repeated, self._held = self._held == number == signal.SIGINT, number
            if is_repeated and self._cancel:  # leaves the file moves to the table's next use
                raise KeyboardInterrupt
            return
        if number == signal.SIGTERM:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        cancel, self._cancel = self._cancel, None
        if cancel is None:
            raise KeyboardInterrupt
        cancel()
