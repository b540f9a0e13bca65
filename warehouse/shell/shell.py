"""Runs what the user enters, and holds what lasts from one entry to the next."""

from __future__ import annotations

import re
from collections.abc import Callable

from rich.console import Console

from warre.command.batch import is_quit
from warre.command.script_files import read_script, sourced_path
from warre.control_characters import visible
from warre.core.errors import Cancelled, Internal, ParseError, WarreError
from warre.core.settings import IGNORE_ERRORS
from warre.display.screen import Screen
from warre.display.terminal import Interrupts
from warre.session import Session
from warre.shell.entries import ShortCommand, entry_spans, split_entries
from warre.shell.failures import show_failure
from warre.shell.history import open_history
from warre.sql.parser.script import ScriptStatement

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class _Reported(Exception):
    """A failure has been shown, and ends the scripts that led to it."""


class Shell:
    """`draft` is the text that the next prompt starts with. EOFError means that the user left."""

    def __init__(
        self,
        session: Session,
        interrupts: Interrupts,
        screen: Screen,
        run_command: Callable[[Shell, str], None],
    ) -> None:
        self._run_command = run_command
        self.session = session
        self.interrupts = interrupts
        self.screen = screen
        self.history = open_history()
        self.durations: dict[int, str] = {}  # by the entry's place in the history
        self.draft = ""
        self.last_query = ""
        self._seconds = 0.0
        self._errors = Console(stderr=True)
        self._open_scripts: tuple[str, ...] = ()

    @property
    def is_in_script(self) -> bool:
        return bool(self._open_scripts)

    def enter(self, text: str) -> str:
        """Run the text, and say how long its statements took, or else why they did not end."""
        self._seconds = 0.0
        try:
            self._run_all(text)
            return f"{self._seconds:.2f} s" if self._seconds else ""
        except _Reported:
            pass
        except KeyboardInterrupt as interrupt:
            self._errors.print()  # the terminal has echoed ^C
            show_failure(self._errors, Cancelled(str(interrupt) or "interrupted"))
            return "cancelled"
        except (EOFError, OSError):
            raise
        except Exception as error:  # a bug of ours must not cost the user their temporary tables
            show_failure(self._errors, Internal(f"{type(error).__name__}: {error}"))
        return "failed"

    def source(self, statement: str) -> bool:
        """Run the script, if this is a SOURCE."""
        callers = self._open_scripts
        if path := sourced_path(statement, self.session, callers):
            self._open_scripts = (*callers, path)
            try:
                self._run_all(read_script(path), path)
            finally:
                self._open_scripts = callers
        return bool(path)

    def say(self, text: str) -> None:
        self.screen.console.print(visible(text).encode(errors="replace").decode(), soft_wrap=True)

    def last_sql(self) -> str:
        entries = reversed(self.history.get_strings())
        return next((e for e in entries if not all(s.is_short for s in entry_spans(e))), "")

    def _run_all(self, text: str, source: str = "") -> None:
        entries = split_entries(text, self.session.dialect)
        for entry in entries:
            try:
                self._run(entry)
            except WarreError as error:
                show_failure(self._errors, error, source, entry.first_line)
                if not self.session.settings[IGNORE_ERRORS]:
                    if next(entries, None):
                        self._errors.print("What follows it was not run.", style="dim")
                    raise _Reported from None

    def _run(self, entry: ScriptStatement | ShortCommand) -> None:
        self.interrupts.stop_if_asked()
        if _STRAY_BYTE.search(entry.text):
            raise ParseError("this is not UTF-8 text; set the terminal to UTF-8")
        if isinstance(entry, ShortCommand):
            self._run_command(self, entry.text)
        elif is_quit(entry.text):
            raise EOFError
        elif not self.source(entry.text):
            self._seconds += self.screen.run(entry.text, entry.first_line)
            self.last_query = entry.text
