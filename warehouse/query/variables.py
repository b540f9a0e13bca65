"""`${name}` in a statement, and the places where that shape has a meaning of its own."""

from __future__ import annotations

import getpass
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from warre.core.errors import Position, SemanticError
from warre.core.settings import KNOWN, SUBSTITUTE_VARIABLES
from warre.sql.parser.script import CODE, COMMENT, QUOTED

if TYPE_CHECKING:
    from warre.session import Session

MAX_DEPTH = 40
MAX_SUBSTITUTED_CHARACTERS = 4_000_000

_REFERENCE = re.compile(r"\$\{([^}$\s]++)\}")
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


def substitute_variables(statement: str, session: Session, first_line: int = 1) -> str:
    """For SQL. What SET gives to a variable may name one that is set later."""
    statement = expand_variables(statement, session)
    if _must_be_whole(statement, session):
        assignment = _ASSIGNMENT.match(statement)
        if not assignment or assignment[1].lower() in KNOWN:
            _refuse_unset(next(_unset_in(statement), None), first_line)
    return statement


def substitute_in_words(text: str, session: Session) -> str:
    """For a path or a command line, which has no comments or templates."""
    text = expand_variables(text, session)
    if _must_be_whole(text, session):
        _refuse_unset(_REFERENCE.search(text))
    return text


def expand_variables(text: str, session: Session) -> str:
    """Leaves those that have no value. Values and names may hold others: `${path_${stage}}`."""
    if "${" not in text or not session.settings[SUBSTITUTE_VARIABLES]:
        return text
    room = MAX_SUBSTITUTED_CHARACTERS
    columns = {name.lower() for name in _PROJECTED_COLUMN.findall(text)}
    templates: list[tuple[int, int]] = []

    def replace(reference: re.Match[str]) -> str:
        nonlocal room
        if reference[1].lower() in columns and any(a < reference.start() < b for a, b in templates):
            return reference[0]
        value = look_up(reference[1], session)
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


def look_up(name: str, session: Session) -> str | None:
    """The value of `namespace:key`. A bare key is a hivevar, or else a setting."""
    namespace, _, key = name.partition(":")
    match namespace if key else None:
        case "hivevar":
            return session.variables.get(key)
        case "hiveconf":
            return _setting(key, session)
        case "env":
            _check_environment(name, session)
            return os.environ.get(key)
        case "system" if key in _SYSTEM_PROPERTIES:
            if given := _setting(name, session):
                return given
            _check_environment(name, session)
            return _SYSTEM_PROPERTIES[key]()
    return session.variables[name] if name in session.variables else _setting(name, session)


def _must_be_whole(text: str, session: Session) -> bool:
    settings = session.settings
    return "${" in text and settings[SUBSTITUTE_VARIABLES] and settings.dialect.requires_variables


def _unset_in(statement: str) -> Iterator[re.Match[str]]:
    """The references that are left, less those that a template, nginx or a regex gives a value."""
    groups = set(_NAMED_GROUP.findall(statement))
    pieces = _PIECE.finditer(statement)
    piece = next(pieces, None)
    for reference in _REFERENCE.finditer(statement):
        while piece and piece.end() <= reference.start():
            piece = next(pieces, None)
        kind = piece.lastgroup if piece and piece.start() <= reference.start() else None
        has_own_meaning = kind is not None or reference[1] in groups
        if kind != "inert" and (":" in reference[1] or not has_own_meaning):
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


def _check_environment(name: str, session: Session) -> None:
    if session.guard:
        session.guard.check_environment(name)


def _setting(key: str, session: Session) -> str | None:
    if key == "hive.metastore.warehouse.dir":
        return str(session.store.root)
    if session.guard:
        session.guard.check_reading_setting(key)
    return session.settings.text_of(key)
