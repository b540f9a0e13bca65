"""Runs scripts for the command: results on stdout, and all else on stderr."""

from __future__ import annotations

import select
import sys
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, field

from warre.command.programs import run_as_hive_does
from warre.command.script_files import read_script, reading, sourced_path
from warre.core.errors import WarreError
from warre.core.settings import IGNORE_ERRORS
from warre.display.formats import text_chunks
from warre.display.numbers import describe_run
from warre.display.progress import live_progress
from warre.display.style import Style
from warre.display.terminal import Interrupts, report_failure, write
from warre.session import Session
from warre.sql.parser.script import is_complete, split_script

_STANDARD_INPUT = "standard input"


def is_quit(statement: str) -> bool:
    return statement.strip().lower() in ("quit", "exit", "!quit", "!exit", "!q")


@dataclass
class BatchRun:
    session: Session
    interrupts: Interrupts
    force: bool
    silent: bool
    style: Style = field(default_factory=Style)
    failed: bool = False
    stopped: bool = False

    def run_file(self, path: str) -> None:
        self.run_text(read_script(path), source=path)

    def run_standard_input(self) -> None:
        """Statements run as they arrive, so that a program can hold a dialogue over pipes."""
        pending: list[str] = []
        lines_run = 0
        for line in _standard_input_lines():
            pending.append(line)
            if not line.rstrip().endswith(";"):
                continue
            if is_complete(text := "".join(pending), self.session.dialect):
                self.run_text(text, _STANDARD_INPUT, lines_run)
                if self.stopped:
                    return
                lines_run += len(pending)
                pending.clear()
                if _may_wait_for_input():
                    self.interrupts.stop_if_asked()
        self.run_text("".join(pending), _STANDARD_INPUT, lines_run)

    def run_text(
        self,
        text: str,
        source: str | None = None,
        lines_before: int = 0,
        callers: tuple[str, ...] = (),
    ) -> None:
        for statement in split_script(text, self.session.dialect):
            self.stopped = self.stopped or is_quit(statement.text)
            if self.stopped:
                return
            self.interrupts.stop_if_asked()
            line = lines_before + statement.first_line
            try:
                if (stripped := statement.text.lstrip()).startswith("!"):
                    run_as_hive_does(stripped[1:], self.session, self.interrupts)
                elif path := sourced_path(statement.text, self.session, callers):
                    self.run_text(read_script(path), path, callers=(*callers, path))
                else:
                    self._run_statement(statement.text, line)
            except WarreError as error:
                report_failure(error, _place(error, source, line))
                self.failed = True
                self.stopped = not (self.force or self.session.settings[IGNORE_ERRORS])

    def _run_statement(self, text: str, line: int) -> None:
        started, is_watched = time.perf_counter(), not self.silent and sys.stderr.isatty()
        with (
            self.interrupts.running(self.session) as cancellation,
            live_progress(self.session) if is_watched and not _is_piped() else nullcontext(),
            closing(self.session.execute(text, line, cancellation)) as result,
        ):
            for chunk in text_chunks(result, self.session, self.style):
                write(sys.stdout, chunk)
        if result.fields and is_watched:
            write(sys.stderr, describe_run(result.rows_given, time.perf_counter() - started) + "\n")


def _is_piped() -> bool:
    """Whether stdout is a pipe, whose reader may be drawing on the same terminal as we do."""
    return not (sys.stdout.isatty() or sys.stdout.seekable())


def _may_wait_for_input() -> bool:
    """Whether reading stdin can block, which it cannot on a file or on a closed pipe."""
    watcher = select.poll()
    watcher.register(sys.stdin, select.POLLHUP)
    return not (sys.stdin.seekable() or watcher.poll(0))


def _place(error: WarreError, source: str | None, line: int) -> str:
    if source is None:
        return ""
    return f"{source}, " if error.position else f"{source}, line {line}: "


def _standard_input_lines() -> Iterator[str]:
    with (
        reading(_STANDARD_INPUT),
        open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as lines,
    ):
        yield from lines
