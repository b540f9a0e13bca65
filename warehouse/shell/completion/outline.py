"""A statement's tokens, nested by their brackets. Brackets may still be open."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from warre.shell.lexing import Kind, Token
from warre.sql.parser.lookahead import is_reserved

CURSOR = Token(Kind.WORD, "\0", -1)
"""Stands for the name that is being typed."""

SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS")
_CLAUSES = {"SELECT", "FROM", "JOIN", "ON", "WHERE", "HAVING", "LIMIT", "WINDOW", "LATERAL"}
_CLAUSES |= {"WITH", "INSERT", "UPDATE", "SET", "MERGE", "USING", "VALUES", *SET_OPERATORS}
_BY_CLAUSES = ("GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "PARTITION")
_QUERY_OPENINGS = ("SELECT", "FROM", "WITH", "VALUES")


@dataclass
class Group:
    """What stands between a pair of brackets, or the whole statement."""

    opening: str = ""
    items: list[Item] = field(default_factory=list)

    @property
    def is_query(self) -> bool:
        return not self.opening or word_at(self.items, 0) in _QUERY_OPENINGS


Item = Token | Group


@dataclass(frozen=True)
class Level:
    """A group around the cursor, and the index of the item that is or holds the cursor."""

    group: Group
    index: int

    @property
    def before(self) -> list[Item]:
        return self.group.items[: self.index]


def levels_at_cursor(tokens: Iterable[Token]) -> list[Level]:
    """The bracket groups that enclose the cursor, outermost first."""
    stack, levels = [Group()], []
    for token in tokens:
        if token.text in ("(", "["):
            stack[-1].items.append(group := Group(token.text))
            stack.append(group)
        elif token.text in (")", "]") and len(stack) > 1:
            stack.pop()
        else:
            stack[-1].items.append(token)
        if token is CURSOR:
            levels = [Level(group, len(group.items) - 1) for group in stack]
    return levels


def word_at(items: Sequence[Item], index: int) -> str:
    """A word in upper case, a symbol or an opening bracket. Other items, and none, give ''."""
    if not 0 <= index < len(items):
        return ""
    if isinstance(item := items[index], Group):
        return item.opening
    return item.text.upper() if item.kind in (Kind.WORD, Kind.SYMBOL) else ""


def name_at(items: Sequence[Item], index: int) -> str:
    if not 0 <= index < len(items) or isinstance(item := items[index], Group):
        return ""
    return "" if is_reserved(item.text) else item.name


def clauses(items: Sequence[Item]) -> Iterator[tuple[str, list[Item]]]:
    """Each clause's first word, with the items that follow its opening words."""
    clause, start = "", 0
    for index in range(len(items)):
        word, previous = word_at(items, index), word_at(items, index - 1)
        if previous == "." or (previous, word) == ("DISTINCT", "FROM"):
            continue
        if word in _CLAUSES:
            yield clause, list(items[start:index])
            clause, start = word, index + 1
        elif word == "BY" and previous in _BY_CLAUSES:
            yield clause, list(items[start : index - 1])
            clause, start = previous, index + 1
    yield clause, list(items[start:])


def split_at(items: Sequence[Item], *separators: str) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for index, item in enumerate(items):
        if word_at(items, index) in separators:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def path_ending(items: Sequence[Item]) -> tuple[tuple[str, ...], int]:
    """The names of the `a.b[0].c` with which the items end, and its start. A subscript is `[`."""
    path: list[str] = []
    index = len(items) - 1
    while step := "[" if word_at(items, index) == "[" else name_at(items, index):
        path.append(step)
        if step != "[" and word_at(items, index - 1) != ".":
            return tuple(reversed(path)), index
        index -= 1 if step == "[" else 2
    return (), len(items)
