"""The programs that `!` starts. They belong to the command: a session never runs one."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping

from warre.core.errors import ParseError, UserCodeError
from warre.display.terminal import Interrupts
from warre.session import Session

_VARIABLE = re.compile(r"\$\{[^}$\s]+\}")


def run_as_hive_does(command: str, session: Session, interrupts: Interrupts) -> None:
    """Run a script's `!command` as Hive does, with no shell and no standard input."""
    words = session.variables.substitute_in_words(command.replace(r"\;", ";")).split()
    if not words:
        raise ParseError("expected a program after !")
    _run(words, words[0], interrupts, {}, subprocess.DEVNULL)


def run_as_typed(command: str, session: Session, interrupts: Interrupts) -> None:
    """Variables reach `sh` through its environment, so a value is never taken for a command."""
    values: dict[str, str] = {}

    def exported(reference: re.Match[str]) -> str:
        value = session.variables.expand(reference[0])
        if value == reference[0]:
            return value
        values[name := f"WARRE_VALUE_{len(values)}"] = value
        return f"${{{name}}}"

    run_sh(_VARIABLE.sub(exported, command.replace(r"\;", ";")), "the command", interrupts, values)


def run_sh(command: str, what: str, interrupts: Interrupts, values: Mapping[str, str]) -> None:
    _run(["/bin/sh", "-c", command], what, interrupts, values)


def _run(
    words: list[str],
    what: str,
    interrupts: Interrupts,
    values: Mapping[str, str],
    stdin: int | None = None,
) -> None:
    try:
        with interrupts.calling(lambda: None):  # the terminal signals the program itself
            status = subprocess.call(words, stdin=stdin, env={**os.environ, **values})
    except OSError as error:
        raise UserCodeError(f"cannot start {what}: {error.strerror}") from None
    except ValueError as error:
        raise UserCodeError(f"cannot start {what}: {error}") from None
    if status:
        raise UserCodeError(f"{what} ended with exit code {status}")
