"""Pumps bytes through a script's three pipes from one thread, so that none can block another."""

from __future__ import annotations

import fcntl
import os
import re
import selectors
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, cast

from warre.core.context import Counters, TaskContext
from warre.exec.processes import POLL_SECONDS, ProcessGroup, describe_exit
from warre.exec.scripts.command import Launch

_PIPE_BYTES = 1 << 20  # lets the script work on while we make its input or use its output
_READ_SECONDS = 0.2  # a slow script's rows still arrive, so that a LIMIT can stop it
_STDERR_BYTES = 4096
_COUNTER = re.compile(rb"reporter:counter:([^,]*),([^,]*),\s*([-+]?\d{1,19})\s*")


class ScriptFailure(Exception):
    """What went wrong with a script, in words that follow its name."""


class _ErrorLog:
    """The end of what a script wrote to stderr, less its `reporter:` lines."""

    def __init__(self, counters: Counters) -> None:
        self._counters = counters
        self._kept = b""
        self._open_line = b""

    def add(self, data: bytes) -> None:
        *lines, rest = (self._open_line + data).split(b"\n")
        self._open_line = rest[-_STDERR_BYTES:]
        messages = []
        for line in lines:
            if counter := _COUNTER.fullmatch(line):
                name = b".".join(map(bytes.strip, counter.group(1, 2)))
                self._counters.add_for_user({name.decode(errors="replace"): int(counter[3])})
            elif not line.startswith(b"reporter:status:"):
                messages.append(line + b"\n")
        self._kept = (self._kept + b"".join(messages))[-_STDERR_BYTES:]

    def finish(self) -> str:
        self.add(b"\n")
        return self._kept.decode(errors="replace").strip()


class ScriptPipes:
    """A script that is fed `blocks`. Leaving the `with` kills it and all that it started."""

    def __init__(self, launch: Launch, blocks: Iterator[bytes], context: TaskContext) -> None:
        self._successes = launch.successes
        self._cancellation = context.cancellation
        self._log = _ErrorLog(context.counters)
        self._blocks = blocks
        self._unsent = memoryview(b"")
        self._group = ProcessGroup(
            launch.arguments,
            cwd=launch.folder,
            env=launch.environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        process = self._group.process
        self._selector = selectors.DefaultSelector()
        self._stdin = self._watch(process.stdin, selectors.EVENT_WRITE)
        self._stdout = self._watch(process.stdout, selectors.EVENT_READ)
        self._stderr = self._watch(process.stderr, selectors.EVENT_READ)

    def __enter__(self) -> ScriptPipes:
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()
        self._group.kill()

    def read(self, size: int) -> bytes:
        """Feed the script until it has written about `size` bytes. Empty means that it is done."""
        output = bytearray()
        due = time.monotonic() + _READ_SECONDS
        while not self._has_ended():
            self._cancellation.check()
            self._pump(output)
            if len(output) >= size or (output and time.monotonic() >= due):
                break
        return bytes(output)

    def _watch(self, stream: IO[bytes] | None, event: int) -> IO[bytes]:
        pipe = cast(IO[bytes], stream)
        os.set_blocking(pipe.fileno(), False)
        if sys.platform == "linux":
            with suppress(PermissionError):  # past the system's limit it keeps its size
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._selector.register(pipe, event)
        return pipe

    def _pump(self, output: bytearray) -> None:
        if not self._selector.get_map():
            self._group.wait(POLL_SECONDS)
            return
        for key, _ in self._selector.select(POLL_SECONDS):
            if key.fileobj is self._stdin:
                self._feed()
            elif key.fileobj is self._stdout:
                output += self._read(self._stdout)
            else:
                self._log.add(self._read(self._stderr))

    def _feed(self) -> None:
        if not self._unsent:
            if (block := next(self._blocks, None)) is None:
                self._close(self._stdin)
                return
            self._unsent = memoryview(block)
        try:
            self._unsent = self._unsent[self._stdin.write(self._unsent) or 0 :]
        except BrokenPipeError:  # it has read all that it wants; its exit status decides
            self._close(self._stdin)

    def _read(self, pipe: IO[bytes]) -> bytes:
        data = None if pipe.closed else pipe.read(_PIPE_BYTES)
        if data == b"":
            self._close(pipe)
        return data or b""

    def _close(self, pipe: IO[bytes]) -> None:
        self._selector.unregister(pipe)
        pipe.close()

    def _has_ended(self) -> bool:
        """Raises if it failed, which it may do long after it has closed its output."""
        status = self._group.process.poll()
        if status is None or (status in self._successes and not self._stdout.closed):
            return False
        self._log.add(self._read(self._stderr))
        stderr = self._log.finish()
        if status not in self._successes:
            shown = f"; its stderr ends with:\n{stderr}" if stderr else ""
            raise ScriptFailure(describe_exit(status) + shown)
        return True
