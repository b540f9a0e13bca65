"""The shell's loop: greet the user, and then prompt until they leave."""

from __future__ import annotations

import signal
from contextlib import suppress
from pathlib import Path

from warre.control_characters import visible
from warre.display.screen import Screen
from warre.display.style import Style
from warre.display.terminal import Interrupts
from warre.session import Session
from warre.shell.commands import run_command
from warre.shell.greeting import greet
from warre.shell.prompt import make_prompt
from warre.shell.shell import Shell

_INIT_FILES = ("~/.warrerc", "~/.hiverc")


def run_shell(
    session: Session, interrupts: Interrupts, style: Style | None = None, read_init: bool = True
) -> None:
    shell = Shell(session, interrupts, Screen(session, interrupts, style), run_command)
    with suppress(EOFError):
        if read_init and (found := [f for f in _INIT_FILES if Path(f).expanduser().exists()]):
            shell.enter(f"SOURCE {found[0]}")
        greet(shell.screen.console, session)
        prompt = make_prompt(session, shell.history)
        while interrupts.resume() != signal.SIGTERM:
            with suppress(KeyboardInterrupt):
                draft, shell.draft = shell.draft, ""
                message = f"{visible(session.catalog.database)}> "
                # Its own handling of the signal would displace Polars' and ours.
                text = prompt.prompt(message, default=draft, handle_sigint=False)
                if duration := shell.enter(text):
                    shell.durations[len(shell.history.get_strings()) - 1] = duration
