"""The short commands. Each is declared once, for running, help and completion."""

from __future__ import annotations

import inspect
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from rich.table import Table

from warre.command.programs import run_as_hive_does, run_as_typed
from warre.core.errors import ParseError, unknown_name
from warre.credentials import holds_credential
from warre.display.style import FORMATS
from warre.follow.defaults import CHARTS
from warre.query.named_files import find_source
from warre.result import Result
from warre.shell.editor import edit_file, edit_text
from warre.shell.shell import Shell
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.quoting import quoted_name, quoted_text
from warre.sql.statements.nodes import DescribeTable
from warre.user_paths import absolute_path

_Action = Callable[[Shell, str], None]
_SWITCH = ("on", "off")
_HISTORY_SHOWN = 20
_KEYS = {
    "!command": "Run a program.",
    "Tab": "Complete a keyword, a name or a path.",
    "Right": "Take the grey suggestion.",
    "Up, Ctrl-R": "Recall or search earlier statements.",
    "Alt-Enter": "Start a new line, even after a semicolon.",
    "Ctrl-C": "Cancel the statement, or drop what is typed.",
}


class Argument(Enum):
    PATH = auto()
    TABLE = auto()


@dataclass(frozen=True)
class Command:
    """`argument` is what completion offers: a kind of name, or the choices."""

    name: str
    usage: str
    help: str
    argument: Argument | tuple[str, ...]
    run: _Action


COMMANDS: list[Command] = []


def find_command(start: str) -> Command | None:
    """The first command whose name starts with this text."""
    name = "quit" if start.lower() == "exit" else start.lower()
    return next((each for each in COMMANDS if name and each.name.startswith(name)), None)


def run_command(shell: Shell, text: str) -> None:
    name, argument = [*text.lstrip(".\\!").split(maxsplit=1), "", ""][:2]
    names = [each.name for each in COMMANDS]
    is_beeline = name in (*names, "q", "exit") and not shutil.which(name)  # such as !quit
    if text.startswith("!") and not is_beeline:
        run_program = run_as_hive_does if shell.is_in_script else run_as_typed
        run_program(text[1:], shell.session, shell.interrupts)
    elif command := find_command(name):
        if argument and command.usage == f".{command.name}":
            raise ParseError(f".{command.name} takes no argument")
        command.run(shell, argument)
    else:
        error = unknown_name("command", f".{name}", (f".{each}" for each in names))
        raise ParseError(f"{error.message} (.help lists them)")


def _command(usage: str, argument: Argument | tuple[str, ...] = ()) -> Callable[[_Action], _Action]:
    def declare(run: _Action) -> _Action:
        name = usage.split()[0].removeprefix(".")
        COMMANDS.append(Command(name, usage, inspect.getdoc(run) or "", argument, run))
        return run

    return declare


@_command(".help [FUNCTION]")
def _help(shell: Shell, function: str) -> None:
    """Show this list, or explain a function."""
    if function and f".{function.lstrip('.')}" not in (f".{each.name}" for each in COMMANDS):
        statement = f"DESCRIBE FUNCTION EXTENDED {quoted_name(function.removesuffix('()'))}"
        for frame in shell.session.execute(statement).frames():
            shell.say("\n".join(frame.to_series()))
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    for usage, text in (*((each.usage, each.help) for each in COMMANDS), ("", ""), *_KEYS.items()):
        table.add_row(usage, text)
    shell.screen.console.print(table)


@_command(".tables [PATTERN]")
def _tables(shell: Shell, pattern: str) -> None:
    """List tables and views, as in .tables log*"""
    like = f" LIKE {quoted_text(_unquoted(pattern))}" if pattern else ""
    shell.screen.run(f"SHOW TABLES{like}")


@_command(".describe TABLE", Argument.TABLE)
def _describe(shell: Shell, name: str) -> None:
    """List a table's columns."""
    if not name:
        _tables(shell, "")
        return
    statement = parse_statement(shell.session.variables.substitute(f"DESCRIBE {name}"))
    if not isinstance(statement, DescribeTable):
        raise ParseError("expected a table's name after .describe")
    table = find_source(statement.table, shell.session.engine)
    rows = [
        [
            column.name,
            str(column.type),
            column.comment or ("partition column" if column in table.partition_columns else ""),
        ]
        for column in table.all_columns
    ]
    shell.screen.show(Result.of_text(["column", "type", "comment"], rows))


@_command(".databases")
def _databases(shell: Shell, _: str) -> None:
    """List the databases."""
    shell.screen.run("SHOW DATABASES")


@_command(".format [NAME]", tuple(FORMATS))
def _format(shell: Shell, name: str) -> None:
    """Choose how rows are printed."""
    if name:
        shell.screen.set_format(name.lower())
    else:
        shell.say(f"The format is {shell.screen.format}. Formats: {', '.join(FORMATS)}.")


@_command(".output [FILE]", Argument.PATH)
def _output(shell: Shell, path: str) -> None:
    """Send rows to a file, or back to the terminal."""
    shell.screen.send_to(_path(shell, path) if path else None)
    shell.say(f"Rows go to {path}, until .output" if path else "Rows go to the terminal.")


@_command(".rows [N]")
def _rows(shell: Shell, count: str) -> None:
    """Show at most N rows of a result."""
    if not count:
        shell.say(f"At most {shell.screen.max_rows:,} rows are shown.")
    elif re.fullmatch(r"[1-9][0-9]{0,8}", count):
        shell.screen.max_rows = int(count)
    else:
        raise ParseError(f"expected a number from 1 to 999999999 after .rows, not {count!r}")


@_command(".more")
def _more(shell: Shell, _: str) -> None:
    """Browse the last result, uncut."""
    shell.screen.more()


@_command(".bar [COLUMN...]")
def _bar(shell: Shell, columns: str) -> None:
    """Draw the last result as bars."""
    shell.screen.chart("bar", columns.replace(",", " ").split())


@_command(".line [COLUMN...]")
def _line(shell: Shell, columns: str) -> None:
    """Draw the last result as lines."""
    shell.screen.chart("line", columns.replace(",", " ").split())


@_command(".follow [bar|line] [QUERY]", CHARTS)
def _follow(shell: Shell, argument: str) -> None:
    """Follow a query, or the last one, as its logs grow."""
    word, rest = [*argument.split(maxsplit=1), "", ""][:2]
    chart, query = (word.lower(), rest) if word.lower() in CHARTS else (None, argument)
    if not (query or shell.last_query):
        raise ParseError("there is nothing to follow yet; run a query, or put one after .follow")
    shell.last_query = query or shell.last_query
    shell.screen.follow(shell.last_query, chart)


@_command(".timing [on|off]", _SWITCH)
def _timing(shell: Shell, choice: str) -> None:
    """Show how long each statement took."""
    shell.screen.timing = _switched(shell, "Timing", shell.screen.timing, choice)


@_command(".pager [on|off]", _SWITCH)
def _pager(shell: Shell, choice: str) -> None:
    """Page results that overflow the window."""
    shell.screen.pager = _switched(shell, "The pager", shell.screen.pager, choice)


@_command(".source FILE", Argument.PATH)
def _source(shell: Shell, path: str) -> None:
    """Run a script."""
    shell.source(f"SOURCE {_unquoted(path)}")


@_command(".edit [FILE]", Argument.PATH)
def _edit(shell: Shell, path: str) -> None:
    """Open the last statement, or a file, in $EDITOR."""
    if path:
        edit_file(_path(shell, path), shell.interrupts)
        shell.draft = f".source {path}"
    else:
        shell.draft = edit_text(shell.last_sql(), shell.interrupts)


@_command(".history [TEXT]")
def _history(shell: Shell, text: str) -> None:
    """List the latest statements that hold the text, with times."""
    found = [
        (entry, shell.durations.get(place))
        for place, entry in enumerate(shell.history.get_strings())
        if text.lower() in entry.lower() and entry[:1] != "." and not holds_credential(entry)
    ]
    for entry, duration in found[-_HISTORY_SHOWN:]:
        shell.say(f"{entry.strip()}  -- {duration}" if duration else entry.strip())
    if len(found) > _HISTORY_SHOWN:
        shell.say(f"The latest {_HISTORY_SHOWN} of {len(found):,}. Ctrl-R searches them all.")
    elif not found:
        shell.say("No such statement is in the history.")


@_command(".quit")
def _quit(shell: Shell, _: str) -> None:
    """Leave, as quit, exit and Ctrl-D do."""
    raise EOFError


def _switched(shell: Shell, what: str, is_on: bool, choice: str) -> bool:
    if not choice:
        shell.say(f"{what} is {'off' if is_on else 'on'}.")
        return not is_on
    if choice.lower() not in _SWITCH:
        raise ParseError(f"expected on or off, not {choice!r}")
    return choice.lower() == "on"


def _path(shell: Shell, text: str) -> str:
    return absolute_path(shell.session.variables.substitute_in_words(_unquoted(text)))


def _unquoted(text: str) -> str:
    return text[1:-1] if text[1:] and text[0] == text[-1] and text[0] in "'\"" else text
