"""What may stand at the cursor, judged from the text alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto

from warre.shell.completion import keywords
from warre.shell.completion.outline import (
    CURSOR,
    Group,
    Item,
    Level,
    clauses,
    levels_at_cursor,
    name_at,
    path_ending,
    word_at,
)
from warre.shell.entries import entry_spans
from warre.shell.lexing import RAW_COMMAND, Kind, Token, lex
from warre.sql.parser.lookahead import expected_after


class Want(Flag):
    NOTHING = 0
    COLUMN = auto()
    FUNCTION = auto()
    TABLE = auto()
    DATABASE = auto()
    CATALOG = auto()
    FILE_FORMAT = auto()
    SETTING = auto()
    SETTING_VALUE = auto()
    VARIABLE = auto()
    PATH = auto()
    COMMAND = auto()
    COMMAND_ARGUMENT = auto()


@dataclass(frozen=True)
class Context:
    """`typed` is the text that a completion replaces.

    `qualifier` is the `a.b` of `a.b.c`, the key of a setting's value or the command of an argument.
    `quoting` is the quote around a path, or a backslash where that is what protects a space.
    """

    wants: Want = Want.NOTHING
    keywords: Sequence[str] = ()
    typed: str = ""
    qualifier: tuple[str, ...] = ()
    levels: Sequence[Level] = ()
    quoting: str = ""


_RELATION = Want.TABLE | Want.DATABASE
_BY_EXPECTATION = {
    "table": _RELATION,
    "view": _RELATION,
    "database": Want.DATABASE,
    "catalog's name": Want.CATALOG,
    "column": Want.COLUMN,
    "function": Want.FUNCTION,
    "format": Want.FILE_FORMAT,
}
_BEFORE_PATH = ("LOCATION", "INPATH", "DIRECTORY", "FILE", "JAR", "ARCHIVE")
_QUERY_OPENINGS = ("SELECT", "WITH", "FROM", "INSERT", "UPDATE", "DELETE", "MERGE", "VALUES", "(")
_OPERAND_ENDS = ("END", "NULL", "TRUE", "FALSE", "(", "[", "")
_OPEN_VARIABLE = re.compile(r"\$\{([\w.:-]*)\Z")
_LAST_SHELL_WORD = re.compile(r"(?:\\.|[^\s\\])*+\Z")


def context_at(text: str, cursor: int) -> Context:
    spans = (span for span in entry_spans(text) if span.start <= cursor <= span.end)
    start, end, is_short = next(spans, (cursor, cursor, False))
    before = text[start:cursor]
    if variable := _OPEN_VARIABLE.search(before):
        return Context(Want.VARIABLE, typed=variable[1])
    if is_short and before.startswith((".", "\\", "!")):
        return _in_short_command(before)
    if (command := RAW_COMMAND.match(before)) and command.end() < len(before):
        return _in_raw_command(command[0].upper(), before[command.end() :].lstrip())
    if start == end and _ends_in_comment(text[:cursor]):
        return Context()
    return _in_sql(text, list(lex(text, start, end)), cursor)


def called_function(context: Context) -> str:
    """The name before the nearest open parenthesis that has one."""
    for level in reversed(context.levels[:-1]):
        inner = level.group.items[level.index]
        if isinstance(inner, Group) and inner.is_query:
            break
        path, _ = path_ending(level.before)
        if path and word_at(level.group.items, level.index) == "(":
            return ".".join(path)
    return ""


def _ends_in_comment(text: str) -> bool:
    tokens = list(lex(text, 0, len(text)))
    return bool(tokens) and tokens[-1].kind is Kind.COMMENT and tokens[-1].end == len(text)


def _in_short_command(before: str) -> Context:
    if before.startswith("!"):
        return _in_shell_words(before[1:])
    name, space, argument = before[1:].partition(" ")
    if not space:
        return Context(Want.COMMAND, typed=name)
    return Context(Want.COMMAND_ARGUMENT, typed=argument.lstrip(), qualifier=(name,))


def _in_raw_command(command: str, rest: str) -> Context:
    if command == "SOURCE":
        return Context(Want.PATH, typed=rest)
    if command not in ("SET", "RESET"):
        return _in_shell_words(rest)
    key, equals, value = rest.partition("=")
    if equals:
        return Context(Want.SETTING_VALUE, typed=value.lstrip(), qualifier=(key.strip(),))
    return Context(Want.SETTING, typed=key.rpartition(" ")[2])


def _in_shell_words(text: str) -> Context:
    word = _LAST_SHELL_WORD.search(text)
    return Context(Want.PATH, typed=word[0] if word else "", quoting="\\")


def _in_sql(text: str, tokens: list[Token], cursor: int) -> Context:
    before = [token for token in tokens if token.start < cursor]
    after, typed = tokens[len(before) :], ""
    current = before[-1] if before and before[-1].end >= cursor else None
    if current and current.kind is not Kind.SYMBOL:
        typed = text[before.pop().start : cursor]
    code = (token for token in (*before, CURSOR, *after) if token.kind is not Kind.COMMENT)
    levels = levels_at_cursor(code)
    items = levels[-1].before
    if current and current.kind is Kind.STRING:
        return replace(_in_string(typed, items), levels=levels)
    if current and typed and not current.name and typed != "`":
        return Context(levels=levels)

    qualifier: tuple[str, ...] = ()
    end = len(items)
    if word_at(items, end - 1) == ".":
        qualifier, end = path_ending(items[:-1])
        if not qualifier:
            return Context(levels=levels)
    if _is_query(levels):
        context = _in_query(items[:end], levels)
    else:
        first = items[end] if qualifier else None
        stop = first.start if isinstance(first, Token) else cursor - len(typed)
        context = _in_definition(text[tokens[0].start : stop] if tokens else "")
    return replace(context, typed=typed, qualifier=qualifier, levels=levels)


def _in_string(typed: str, before: Sequence[Item]) -> Context:
    quote, inside = typed[0], typed[1:]
    if inside.endswith(quote) and not inside.endswith("\\" + quote):
        return Context()
    if word_at(before, len(before) - 1) in _BEFORE_PATH or inside.startswith(("/", "./", "~/")):
        return Context(Want.PATH, typed=inside, quoting=quote)
    return Context()


def _is_query(levels: Sequence[Level]) -> bool:
    outer = levels[0].before
    words = [word_at(outer, index) for index in range(len(outer))]
    opening = next((word for word in words if word not in ("EXPLAIN", "EXTENDED", "ANALYZE")), "")
    is_nested = any(level.group.is_query for level in levels[1:])
    return opening in _QUERY_OPENINGS or "SELECT" in words or is_nested


def _in_definition(text: str) -> Context:
    """The parser of these statements knows what it would take next."""
    words, wants = [], Want.NOTHING
    for expected in expected_after(text):
        if expected.isupper():
            words.append(expected)
        elif "in quotes" not in expected:
            nouns = (want for noun, want in _BY_EXPECTATION.items() if noun in expected)
            wants |= next(nouns, Want.NOTHING)
    said = text.upper().split()
    if said[:1] == ["CREATE"] and said[-1] != "LIKE":  # the names are new ones
        wants &= Want.FILE_FORMAT
    if not said:
        words += keywords.SHELL_OPENINGS
    return Context(wants, words)


def _in_query(before: Sequence[Item], levels: Sequence[Level]) -> Context:
    previous, group = word_at(before, len(before) - 1), levels[-1].group
    outer = levels[-2].before if len(levels) > 1 else []
    opener = word_at(outer, len(outer) - 1)
    clause, body = list(clauses(before))[-1]
    if not group.is_query:
        clause = "OVER" if opener == "OVER" else "("

    if not before and opener in ("FROM", "JOIN", "AS", "EXISTS"):
        return Context(keywords=("SELECT", "WITH", "VALUES"))
    if not before and opener == "OVER":
        return Context(keywords=keywords.AFTER_OPERAND["OVER"])
    if clause in ("INSERT", "MERGE") and previous in ("INTO", "TABLE"):
        return Context(_RELATION, ("TABLE",) if previous == "INTO" else ())
    if clause in ("FROM", "JOIN", "UPDATE", "USING") and (not body or previous == ","):
        return Context(_RELATION)
    if clause == "LATERAL" and previous in ("VIEW", "OUTER"):
        return Context(Want.FUNCTION, ("OUTER",) if previous == "VIEW" else ())
    if previous == "AS":
        return Context(keywords=keywords.types() if opener == "CAST" else ())
    if previous in keywords.AFTER_WORD:
        return Context(keywords=keywords.AFTER_WORD[previous])
    if previous == "NOT" and _ends_operand(before[:-1]):
        return Context(keywords=("IN", "LIKE", "RLIKE", "BETWEEN"))
    if previous == "NOT" and word_at(before, len(before) - 2) == "IS":
        return Context(keywords=("NULL", "TRUE", "FALSE", "DISTINCT FROM"))
    if _ends_operand(before):
        return Context(keywords=keywords.AFTER_OPERAND.get(clause, keywords.OPERATORS))
    if clause in ("LIMIT", "WITH", "LATERAL"):
        return Context()
    return Context(Want.COLUMN | Want.FUNCTION, keywords.BEFORE_OPERAND)


def _ends_operand(items: Sequence[Item]) -> bool:
    last = len(items) - 1
    word = word_at(items, last)
    if word == "*":
        return word_at(items, last - 1) in ("SELECT", "DISTINCT", ",", ".") or not last
    if last < 0 or word in ("BY", "SET", "LIMIT"):
        return False
    return word in _OPERAND_ENDS or bool(name_at(items, last))
