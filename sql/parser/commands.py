"""SET, RESET and the resource commands, which take raw text and so are never tokenized."""

from __future__ import annotations

import re
import shlex
from typing import cast

from warre.core.errors import ParseError, Position, Unsupported
from warre.core.settings import TIME_ZONE
from warre.sql.parser.lexemes import QUOTED
from warre.sql.statements import nodes as statements
from warre.sql.statements.base import Statement
from warre.sql.statements.nodes import ResourceKind

_COMMAND = re.compile(
    r"!|(?:set|reset|dfs|source|compile)\b"
    r"|(?P<verb>add|list|delete)\s+(?P<kind>file|jar|archive)s?\b",
    re.IGNORECASE,
)
_COMMENT = re.compile(rf"({QUOTED})|--[^\n]*", re.DOTALL)
_TIME_ZONE = re.compile(r"time\s+zone\s+(['\"]?)(.+)\1", re.IGNORECASE)
_SET_ROLE = re.compile(r"set\s+role\s+[^=\s]", re.IGNORECASE)
_OTHER_SET = re.compile(r"(autocommit|transaction|session)\s+[^=\s]", re.IGNORECASE)


def parse_command(position: Position) -> Statement | None:
    """The command that starts at this position, or None if no command does."""
    found = _COMMAND.match(position.text, position.offset)
    if found is None or _SET_ROLE.match(position.text, position.offset):
        return None
    rest = _COMMENT.sub(r"\1", position.text[found.end() :]).replace(r"\;", ";").strip()
    if found["verb"]:
        kind = cast(ResourceKind, found["kind"].lower())
        return _resources(found["verb"].upper(), kind, _words(rest, position), position)
    match found[0].upper():
        case "SET":
            return _set(rest, position)
        case "RESET":
            return statements.Reset(tuple(key for key in rest.split() if key != "-d"))
        case "SOURCE":
            raise Unsupported("the SOURCE command is supported only by the warre command", position)
        case name:
            raise Unsupported(f"the {name} command is not supported", position)


def _set(text: str, position: Position) -> Statement:
    """SET [-v | key | key=value | TIME ZONE zone]"""
    if text in ("", "-v"):
        return statements.ShowSettings(with_defaults=bool(text))
    if zone := _TIME_ZONE.fullmatch(text):
        return statements.SetValue(TIME_ZONE.key, zone[2])
    if other := _OTHER_SET.match(text):
        raise Unsupported(f"SET {other[1].upper()} is not supported", position)
    key, equals, value = (part.strip() for part in text.partition("="))
    if len(key.split()) != 1:
        raise ParseError("expected SET key=value, or SET key to show its value", position)
    return statements.SetValue(key, value) if equals else statements.ShowValue(key)


def _resources(
    verb: str, kind: ResourceKind, paths: tuple[str, ...], position: Position
) -> Statement:
    if verb == "LIST":
        return statements.ListResources(kind, paths)
    if verb == "DELETE":
        return statements.DeleteResource(kind, paths)
    if not paths:
        raise ParseError(f"expected a path after ADD {kind.upper()}", position)
    return statements.AddResource(kind, paths)


def _words(text: str, position: Position) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        raise ParseError("a path has a quote or an escape that is not closed", position) from None
