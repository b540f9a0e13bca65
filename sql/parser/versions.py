"""The opening of a clause that reads a table as it once was."""

from __future__ import annotations

from warre.sql.parser.cursor import Cursor

_WORDS = {"VERSION": True, "SYSTEM_VERSION": True, "TIMESTAMP": False, "SYSTEM_TIME": False}


def take_as_of(cursor: Cursor) -> str | None:
    """[FOR] (VERSION | SYSTEM_VERSION | TIMESTAMP | SYSTEM_TIME) AS OF, as VERSION or TIMESTAMP"""
    for word, is_version in _WORDS.items():
        for phrase in (f"FOR {word} AS OF", f"{word} AS OF"):
            if cursor.at(phrase):
                cursor.take(phrase)
                return "VERSION" if is_version else "TIMESTAMP"
    return None
