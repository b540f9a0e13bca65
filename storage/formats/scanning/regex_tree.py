"""Reads a pattern in the syntax of Polars' engine as a tree over bytes.

Polars itself is asked which ASCII characters a class holds, so the two cannot disagree.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

ASCII = (1 << 0x80) - 1
BEYOND_ASCII = ASCII << 0x80
UNLIMITED = 1 << 30

_CHARACTERS = [*map(chr, range(0x80)), "\N{SNOWMAN}"]
_ESCAPE = r"\\(?:[xuUpP]\{[^}]*\}|x..|u.{4}|U.{8}|[pP].|.)"
_SPEAKS_OF_UNICODE = re.compile(r"[^\0-\x7f]|\\(?:x[^0-7]|[uUpPdDwWsS])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a"}


class TooIntricate(Exception):
    """The kernel cannot run the pattern."""


@dataclass(frozen=True)
class Characters:
    """A character class. Bit b of `inside` is set if byte b is certainly in it.

    On a byte in `unsure`, the kernel leaves the record to the exact parser.
    """

    inside: int
    unsure: int = 0


@dataclass(frozen=True)
class Literal:
    text: bytes


@dataclass(frozen=True)
class Save:
    """Records the offset `back` bytes ago in a capture slot. A group has a slot for each end."""

    slot: int
    back: int = 0


@dataclass(frozen=True)
class Anchor:
    letter: str  # A, z or b


@dataclass(frozen=True)
class Choice:
    branches: tuple[Nodes, ...]


@dataclass(frozen=True)
class Repeat:
    body: Nodes
    least: int = 0
    most: int = UNLIMITED
    is_lazy: bool = False


Node = Characters | Literal | Save | Anchor | Choice | Repeat
Nodes = tuple[Node, ...]


def parse_pattern(source: str, groups: Sequence[str]) -> Nodes:
    """Parse a pattern that Polars accepts. Only the named `groups` capture."""
    parser = _Parser(source, groups)
    return parser.choice(frozenset())


class _Parser:
    def __init__(self, source: str, groups: Sequence[str]) -> None:
        self._source, self._groups, self._at = source, groups, 0

    def _take(self, expected: str) -> re.Match[str] | None:
        found = re.compile(expected, re.DOTALL).match(self._source, self._at)
        self._at = found.end() if found else self._at
        return found

    def choice(self, flags: frozenset[str]) -> Nodes:
        branches: list[Nodes] = [()]
        while not self._take(r"\)|\Z"):
            if self._take(r"\|"):
                branches.append(())
            elif found := self._take(r"\(\?([is]+)\)"):
                flags |= set(found[1])
            else:
                branches[-1] += self._repeated(self._atom(flags))
        return branches[0] if len(branches) == 1 else (Choice(tuple(branches)),)

    def _repeated(self, body: Nodes) -> Nodes:
        if not (found := self._take(r"(?:([?*+])|\{(\d+)(,?)(\d*)\})(\??)")):
            return body
        sign, least, comma, most, lazy = found.groups()
        if sign:
            counts = int(sign == "+"), 1 if sign == "?" else UNLIMITED
        else:
            counts = int(least), int(most or (UNLIMITED if comma else least))
        return (Repeat(body, *counts, bool(lazy)),)

    def _atom(self, flags: frozenset[str]) -> Nodes:
        if found := self._take(r"\((?:\?P?<(\w+)>|\?([is]*):|(?!\?))"):
            body = self.choice(flags | set(found[2] or ""))
            if found[1] not in self._groups:
                return body
            slot = 2 * self._groups.index(found[1])
            return (Save(slot), *body, Save(slot + 1))
        if found := self._take(r"\\([Az]|b(?!\{))|[$^]"):
            return (Anchor(found[1] or {"^": "A", "$": "z"}[found[0]]),)
        if self._source.startswith("[", self._at):
            return (_characters(self._bracketed(), flags),)
        if found := self._take(r"\.|\\[dDwWsS]|\\[pP](?:\{[^}]*\}|.)"):
            return (_characters(found[0], flags),)
        if not (found := self._take(rf"{_ESCAPE}|[^(?*+{{]")):
            raise TooIntricate
        character = _character(found[0])
        if "i" in flags and character.swapcase() != character:
            return (_characters(found[0], flags),)
        return (Literal(character.encode()),)

    def _bracketed(self) -> str:
        start, depth = self._at, 0
        while found := self._take(rf"\[\^?\]?|{_ESCAPE}|."):
            depth += found[0].startswith("[") - (found[0] == "]")
            if depth == 0:
                break
        return self._source[start : self._at]


def _character(written: str) -> str:
    if len(written) == 1:
        return written
    if written[1] in "xuU":
        return chr(int(written[2:].strip("{}"), 16))
    if written[1] in _CONTROLS:
        return _CONTROLS[written[1]]
    if written[1].isalnum() or written[1] in "<>":
        raise TooIntricate
    return written[1]


@lru_cache(maxsize=1024)
def _characters(written: str, flags: frozenset[str]) -> Characters:
    *holds, holds_others = pl.Series(_CHARACTERS).str.contains(f"(?{''.join(flags)}:{written})")
    inside = sum(1 << byte for byte, is_held in enumerate(holds) if is_held)
    if "i" in flags or _SPEAKS_OF_UNICODE.search(written):
        return Characters(inside, BEYOND_ASCII)
    return Characters(inside | BEYOND_ASCII * holds_others)
