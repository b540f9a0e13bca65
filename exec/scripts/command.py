"""Turns the text after USING into a program to run, in a folder that holds the added files."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import stat
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from warre.core.errors import StorageError
from warre.locations import METASTORE_VARIABLE

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_SHELL_SYNTAX = re.compile(r"(?:^| )(?:(?:[|&;]|\d?[<>]).*\S|\$[\w({$?]|`)|;\s")
_TIGHT_PIPE = re.compile(r"[|;&]\s*([\w.-]+)(?: |$)")
_ESCAPE_FOR_PROGRAM = re.compile(rf"({_QUOTED.pattern})|\\(\w)|\\.")
_BROKEN_PIPE = 141  # how a shell reports the writer in `sort | head`


@dataclass(frozen=True)
class Launch:
    """How to start a script, and the exit statuses that mean that it succeeded."""

    arguments: list[str]
    folder: Path
    environment: dict[str, str]
    successes: tuple[int, ...]


def prepare_launch(
    command: str, resources: Sequence[str], variables: Mapping[str, str], root: Path
) -> Launch:
    """Fill the empty folder `root` with what the command needs."""
    folder, interpreters = root / "work", root / "bin"
    folder.mkdir()
    for resource in resources:
        _copy_resource(Path(resource), folder)
    _write_interpreters(interpreters)
    path = os.pathsep.join([str(interpreters), str(folder), os.environ.get("PATH", os.defpath)])
    environment = {**os.environ, **variables, "PATH": path, "PYTHONIOENCODING": "utf-8"}
    environment.pop(METASTORE_VARIABLE, None)  # it may hold a password
    environment.pop("PYTHONUNBUFFERED", None)  # meant for logs; here, a system call for each row
    if words := _plain_words(command, folder, path):
        # Through sh, so that a script with no #! line runs as it would for Hive.
        return Launch(["/bin/sh", "-c", 'exec "$@"', "sh", *words], folder, environment, (0,))
    in_shell = ["bash", "-o", "pipefail", "-c", _ESCAPE_FOR_PROGRAM.sub(_keep_escape, command)]
    return Launch(in_shell, folder, environment, (0, _BROKEN_PIPE))


def _plain_words(command: str, folder: Path, path: str) -> list[str] | None:
    """The words of a lone program and its arguments, or None for a command that needs a shell.

    Hive uses no shell: it splits at spaces outside quotes, so `sed s/(a|b)//` is one program.
    """
    unquoted = _QUOTED.sub("_", command)
    if _SHELL_SYNTAX.search(unquoted):
        return None
    if any(shutil.which(word, path=path) for word in _TIGHT_PIPE.findall(unquoted)):
        return None
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace, lexer.whitespace_split, lexer.escape, lexer.commenters = " \n", True, "", ""
    try:
        program, *arguments = lexer
    except ValueError:  # no words or an open quote, which the shell explains
        return None
    if _is_bare_python(folder / program):
        return ["python", program, *arguments]
    is_program = shutil.which(folder / program if "/" in program else program, path=path)
    return [program, *arguments] if is_program else None


def _keep_escape(match: re.Match[str]) -> str:
    r"""Protect a backslash from the shell, which would turn `tr \t _` into `tr t _`."""
    return rf"\\{match[2]}" if match[2] else match[0]


def _is_bare_python(program: Path) -> bool:
    """Whether it is a Python file with no #! line that the system can use."""
    if program.suffix != ".py" or not os.path.isfile(program):
        return False
    with program.open("rb") as file:
        first_line = file.readline()
    return not first_line.startswith(b"#!") or first_line.endswith(b"\r\n")


def _copy_resource(resource: Path, folder: Path) -> None:
    """A copy, not a link: it must be executable, and the script may write to it."""
    copy = folder / resource.name

    def our_state(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name == ".warre" or Path(parent, name) == folder.parent]

    try:
        if resource.is_dir():
            shutil.copytree(resource, copy, ignore=our_state)
        else:
            shutil.copyfile(resource, copy)
            copy.chmod(stat.S_IRWXU)
    except OSError as error:
        raise StorageError(
            f"cannot copy the added file {resource}: {error.strerror or error}; "
            "restore it, or take it off the list with DELETE FILE"
        ) from None


def _write_interpreters(folder: Path) -> None:
    """Scripts, not links: through a link Python would not find its virtual environment."""
    folder.mkdir()
    for name in ("python", "python3"):
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (folder / name).chmod(stat.S_IRWXU)
