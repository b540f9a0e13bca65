"""`${name}` in a statement, and the places where that shape has a meaning of its own."""

from __future__ import annotations

import getpass
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from warre.core.errors import Position, SemanticError, WarreError
from warre.core.settings import KNOWN, SUBSTITUTE_VARIABLES, Settings
from warre.locations import public_variable
from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED
from warre.state.run_variables import is_left_for_a_run

if TYPE_CHECKING:
    from warre.guards.guard import Guard

MAX_DEPTH = 40
MAX_SUBSTITUTED_CHARACTERS = 4_000_000

_REFERENCE = re.compile(r"\$\{([^}$\s]++)\}")
# What people search logs for, as in LIKE '%${jndi:ldap://%}%'. No variable is named so.
_NOT_A_NAME = re.compile(r"%|(?!(?:hivevar|hiveconf|env|system):)\w+:.*[%/]")
_TEMPLATE = rf"""['"]storage\.location\.template['"]\s*+=\s*+(?:{QUOTED})"""
_LOG_FORMAT = rf"""['"]log\.format['"]\s*+=\s*+(?:{QUOTED})"""
_PIECE = re.compile(
    rf"(?P<inert>{COMMENT}|{CODE})|(?P<template>{_TEMPLATE})|(?P<log>{_LOG_FORMAT})|{QUOTED}",
    re.DOTALL | re.IGNORECASE,
)
_PROJECTED_COLUMN = re.compile(r"""['"]projection\.(\w+)\.type['"]""", re.IGNORECASE)
_NAMED_GROUP = re.compile(r"\(\?<(\w+)>")
_ASSIGNMENT = re.compile(rf"(?:\s|{COMMENT})*+set\s++(?:hiveconf:)?([^\s=$]++)\s*+=", re.I | re.S)
_SYSTEM_PROPERTIES: dict[str, Callable[[], str]] = {
    "user.name": getpass.getuser,
    "user.dir": os.getcwd,
    "user.home": lambda: os.path.expanduser("~"),
    "java.io.tmpdir": tempfile.gettempdir,
}


class Variables:
    """A session's `hivevar:` values, and all else that `${name}` can stand for."""

    def __init__(self, settings: Settings, home: str, guard: Guard | None) -> None:
        self._settings = settings
        self._home = home
        self._guard = guard
        self.values: dict[str, str] = {}

    def set(self, key: str, value: str) -> None:
        """What SET does, to a setting or to a `hivevar:`."""
        if key.startswith("env:"):
            raise SemanticError("an env: variable cannot be set; use hivevar: for your own")
        if key.startswith("hivevar:"):
            self.values[key.removeprefix("hivevar:")] = value
            return
        key = key.removeprefix("hiveconf:")
        if self._guard:
            self._guard.check_setting(key)
        self._settings.set(key, value)

    def substitute(self, statement: str, first_line: int = 1) -> str:
        """Expand the variables in SQL. An unset one is an error, except in a variable's value."""
        statement = self.expand(statement)
        if self._must_be_whole(statement):
            assignment = _ASSIGNMENT.match(statement)
            if not assignment or assignment[1].lower() in KNOWN:
                _refuse_unset(next(_unset_in(statement), None), first_line)
        return statement

    def substitute_in_words(self, text: str) -> str:
        """Expand the variables in a path or a command line, which has no comments or templates."""
        text = self.expand(text)
        if self._must_be_whole(text):
            _refuse_unset(_REFERENCE.search(text))
        return text

    def without_secrets(self, statement: str) -> tuple[str, list[str]]:
        """The statement with all but its secret variables expanded, and the values of those."""
        if "${" not in statement:
            return statement, []
        from warre.core.masking import is_secret_variable

        secrets: list[str] = []

        def unless_secret(name: str) -> str | None:
            value = self.look_up(name)
            if value is None or not is_secret_variable(name):
                return value
            secrets.append(self.expand(value))
            return None

        with suppress(WarreError):  # the statement itself fails in the same way
            statement = self.expand(statement, unless_secret)
        return statement, secrets

    def expand(self, text: str, look_up: Callable[[str], str | None] | None = None) -> str:
        """Replace each variable that has a value. They may nest, as in `${path_${stage}}`."""
        if "${" not in text or not self._settings[SUBSTITUTE_VARIABLES]:
            return text
        room = MAX_SUBSTITUTED_CHARACTERS
        columns = {name.lower() for name in _PROJECTED_COLUMN.findall(text)}
        templates: list[tuple[int, int]] = []

        def replace(reference: re.Match[str]) -> str:
            nonlocal room
            if is_left_for_a_run(reference):
                return reference[0]
            if reference[1].lower() in columns and any(
                a < reference.start() < b for a, b in templates
            ):
                return reference[0]
            value = (look_up or self.look_up)(reference[1])
            room -= len(value or "")
            if room < 0:
                raise SemanticError(
                    f"variables expand to more than {MAX_SUBSTITUTED_CHARACTERS:,} characters;"
                    f" does {reference[0]} refer to itself?"
                )
            return reference[0] if value is None else value

        for _ in range(MAX_DEPTH + 1):
            if columns:
                templates = [piece.span() for piece in _PIECE.finditer(text) if piece["template"]]
            before, text = text, _REFERENCE.sub(replace, text)
            if text == before:
                return text
        raise SemanticError(f"variables nest more than {MAX_DEPTH} deep; does one refer to itself?")

    def look_up(self, name: str) -> str | None:
        """The value of `namespace:key`. A bare key is a hivevar, or else a setting."""
        namespace, _, key = name.partition(":")
        match namespace if key else None:
            case "hivevar":
                return self.values.get(key)
            case "hiveconf":
                return self._setting(key)
            case "env":
                self._check_environment(name)
                return public_variable(key)
            case "system" if key in _SYSTEM_PROPERTIES:
                if given := self._setting(name):
                    return given
                self._check_environment(name)
                return _SYSTEM_PROPERTIES[key]()
        return self.values[name] if name in self.values else self._setting(name)

    def _must_be_whole(self, text: str) -> bool:
        settings = self._settings
        return (
            "${" in text and settings[SUBSTITUTE_VARIABLES] and settings.dialect.requires_variables
        )

    def _check_environment(self, name: str) -> None:
        if self._guard:
            self._guard.check_environment(name)

    def _setting(self, key: str) -> str | None:
        if key == "hive.metastore.warehouse.dir":
            return self._home
        if self._guard:
            self._guard.check_reading_setting(key)
        return self._settings.text_of(key)


def _unset_in(statement: str) -> Iterator[re.Match[str]]:
    """The unexpanded references, except those of a location template, a log format or a regex."""
    groups = set(_NAMED_GROUP.findall(statement))
    pieces = _PIECE.finditer(statement)
    piece = next(pieces, None)
    for reference in _REFERENCE.finditer(statement):
        while piece and piece.end() <= reference.start():
            piece = next(pieces, None)
        kind = piece.lastgroup if piece and piece.start() <= reference.start() else None
        has_own_meaning = kind is not None or reference[1] in groups
        is_text = kind == "inert" or _NOT_A_NAME.match(reference[1]) or is_left_for_a_run(reference)
        if not is_text and (":" in reference[1] or not has_own_meaning):
            yield reference


def _refuse_unset(reference: re.Match[str] | None, first_line: int = 1) -> None:
    if reference is None:
        return
    name = reference[1].removeprefix("hivevar:")
    namespace, _, key = name.partition(":")
    remedy = {
        "env": f"export {key} before Warre starts",
        "hiveconf": f"give it with --hiveconf {key}=VALUE or SET {key}=VALUE",
        "system": f"give it with SET system:{key}=VALUE",
    }.get(key and namespace, f"give it with --hivevar {name}=VALUE or SET hivevar:{name}=VALUE")
    raise SemanticError(
        f"the variable {reference[0]} is not set; {remedy},"
        f" or SET {SUBSTITUTE_VARIABLES.key}=false to keep the text as it is",
        Position(reference.string, reference.start(), first_line),
    )
