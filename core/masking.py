"""Hides the passwords and keys in a statement or a message, for whatever shows or stores one.

A mask covers one value and never the code around it, so that nobody can keep a statement out of
the audit log by making it look secret.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from heapq import merge

from warre.core.secrets import SECRET_WORD

MASK = "***"

Span = tuple[int, int]

_SHORTEST_REPEAT = 3  # a shorter secret would be found in words that do not come from it
_MOST_REPEATS = 100
_FLAGS = re.IGNORECASE | re.VERBOSE | re.DOTALL

_SECRET = rf"""(?: {SECRET_WORD} | passphrase | pwd | (?<![a-z])pass(?![a-z]) | authorization
                 | (?:encryption|aes|hmac|signing)[._-]?key )"""
_SECRET_NAME = re.compile(rf"{_SECRET} | \b(?:fs|warre) \. [\w.-]{{0,200}} \.key\b", _FLAGS)
_SECRET_VARIABLE = re.compile(rf"{_SECRET} | (?<![a-z]) key (?![a-z])", _FLAGS)
_KEYED_FUNCTION = re.compile(r"aes_(?:en|de)crypt | hmac_\w+", _FLAGS)

_WORD = r"""(?: (?!/\*|\*/) [^\s'"`;&()\\] )++"""
_STRETCH = r"""(?: (?!\*/|\$\$|://) [^\n'"`\\] | \\['"\\] | '' )"""  # within a string or comment
# Each has one group, which is the secret. They hold in any text, also where a quote is missing.
_SHAPES = re.compile(
    rf"""
      :// [^\s/:'"`]{{0,200}}+ : (?!\d{{1,5}}[/?\s]) ( {_STRETCH}{{1,500}}? )
      @ (?! (?:(?!/){_STRETCH}){{0,200}} @ )
    | {_SECRET} [\w.-]{{0,200}}+
      (?: = ( {_WORD} )
        | \\?['"] \s*+ [=:] \s*+ \\?['"] ( {_WORD} )
        | : [ ]*+ (?:basic|bearer) [ ]++ ( {_WORD} ) )
    | \bset \s++ [\w.:-]{{0,200}}? {_SECRET} [\w.-]{{0,200}}+ \s*+ = [ ]*+ ( {_WORD} )
    | [?&] (?: sig | key | [\w-]{{0,20}}signature ) = ( {_WORD} )
    | --{_SECRET} [\w-]{{0,200}}+ [ ]++ ( {_WORD} )
    | \s (?: -u | --user ) [ ]*+ [^\s:]{{1,200}}+ : ( {_WORD} )
    | \bbearer [ ]++ (?=\S{{8}}) ( {_WORD} )
    | \bmysql\w*+ [ ] [^\n]{{0,200}} (?<=[ ]) -p ( {_WORD} )
    | (?-i: \b ( A[KS]IA[0-9A-Z]{{16}} ) | PRIVATE\ KEY----- ( (?:[\w\s+/=]|\\n)++ ) )
    """,
    _FLAGS,
)
_COMMENT = r"--[^\n]*+ | /\*.*?(?:\*/|\Z)"
_ASSIGNMENT = re.compile(rf"(?:\s|{_COMMENT})*+ set \s++ ([^\s=]++) \s*+ = \s*+ (.+)", _FLAGS)
_TOKEN = re.compile(
    rf"""
      (?P<comment> {_COMMENT} )
    | (?P<string> ' (?:[^'\\]++|\\.?|'')*+ '? | " (?:[^"\\]++|\\.?|"")*+ "? )
    | (?P<number> \d++ \b )
    | (?P<name> [\w.]++ | `[^`]*+`? )
    | [=:<>!]++ | \S
    """,
    _FLAGS,
)
_PIN = re.compile(rf".* {_SECRET} = \d{{4,}}", _FLAGS)  # and not `token_count = 5`
_PAIRED_FUNCTIONS = ("map", "named_struct")
# What may stand between a name and its value. Where a quote was lost, the sign is in quotes.
_LINKS = {"'='", "=", "==", "<=>", "<>", "!=", ":", "=>", ":=", "like", "by", "x", "r"}
_CLUES = (
    *("pass", "pwd", "secret", "token", "credential", "key", "authorization", "identified"),
    *("://", "sig", "crypt", "hmac", "bearer", "mysql", "akia", "asia", "-u"),
)


def masked(statement: str, known: Iterable[str] = ()) -> str:
    """One statement, with a mask for each secret. `known` secrets are masked wherever they are."""
    return _with_masks(statement, _secret_spans(statement, known))


def masked_constants(statement: str, known: Iterable[str]) -> str:
    """Like `masked`, but `known` secrets are left where they are keywords or names."""
    if _ASSIGNMENT.match(statement):
        return masked(statement, known)
    known = list(known)

    def hide(token: re.Match[str]) -> str:
        is_code = token.lastgroup in ("name", None)
        return token[0] if is_code else _with_masks(token[0], list(_repeats(token[0], known)))

    return masked(_TOKEN.sub(hide, statement))


def masked_at(statement: str, offset: int, known: Iterable[str] = ()) -> tuple[str, int]:
    """The masked statement, and the place in it that was `offset`."""
    spans = _secret_spans(statement, known)
    offset = next((start for start, end in spans if start <= offset < end), offset)
    shift = sum(len(_mask(statement[a:b])) - (b - a) for a, b in spans if b <= offset)
    return _with_masks(statement, spans), offset + shift


def masked_message(message: str, known: Iterable[str] = ()) -> str:
    """Prose, in which an apostrophe opens no string. `known` are the secrets that it may quote."""
    shapes = _shapes(message) if _has_clue(message) else ()
    return _with_masks(message, _joined(merge(shapes, _repeats(message, known))))


def secrets_of(statement: str) -> list[str]:
    return [statement[start:end] for start, end in _secret_spans(statement, ())]


def is_secret_variable(name: str) -> bool:
    """Whether the value of this variable or setting is masked."""
    return _SECRET_VARIABLE.search(name) is not None


def _secret_spans(statement: str, known: Iterable[str]) -> list[Span]:
    repeats = _repeats(statement, known)
    if not _has_clue(statement):
        return _joined(repeats)
    assignment = _ASSIGNMENT.match(statement)
    if assignment and is_secret_variable(assignment[1]):
        return [assignment.span(2)]
    return _joined(merge(repeats, _shapes(statement), _constants(statement)))


def _has_clue(text: str) -> bool:
    """Most text has none, and is spared the patterns, which are a hundred times slower."""
    lowered = text.lower()
    return any(clue in lowered for clue in _CLUES)


def _shapes(text: str) -> Iterator[Span]:
    return (found.span(found.lastindex or 0) for found in _SHAPES.finditer(text))


def _repeats(text: str, known: Iterable[str]) -> Iterator[Span]:
    secrets = list(dict.fromkeys(secret.strip("'\" ") for secret in known))[:_MOST_REPEATS]
    secrets = sorted((s for s in secrets if len(s) >= _SHORTEST_REPEAT), key=len, reverse=True)
    if secrets:
        pattern = "|".join(map(re.escape, secrets))
        yield from (found.span() for found in re.finditer(pattern, text, re.IGNORECASE))


def _constants(statement: str) -> Iterator[Span]:
    """Those that are given for a secret's name, and the strings in the key of a cipher."""
    calls: list[str] = []  # the word before each parenthesis that is open
    name = previous = ""  # a secret's name, while its value may follow
    key_depth = 0
    for token in _TOKEN.finditer(statement):
        kind, text = token.lastgroup, token[0].lower()
        call = calls[-1] if calls else ""
        is_link = text in _LINKS or (text == "," and call in _PAIRED_FUNCTIONS)
        if kind == "comment" or (name and is_link and not key_depth):
            continue
        if (kind == "string" and (name or key_depth)) or _PIN.fullmatch(f"{name}={text}"):
            yield _value(token)
            name = "" if call in _PAIRED_FUNCTIONS else name  # elsewhere 'a' 'b' is one string
            continue
        name = _secret_name(text) if kind in ("name", "string") else ""
        if text == "(":
            calls.append(previous)
        elif text == ")" and calls:
            calls.pop()
            key_depth = key_depth if key_depth <= len(calls) else 0
        elif text == "," and _KEYED_FUNCTION.fullmatch(call):
            key_depth = key_depth or len(calls)
        previous = text.strip("`")


def _value(token: re.Match[str]) -> Span:
    """A constant without its quotes."""
    if token.lastgroup != "string":
        return token.span()
    is_closed = len(token[0]) > 1 and token[0][-1] == token[0][0]
    return token.start() + 1, token.end() - is_closed


def _secret_name(token: str) -> str:
    """The name without its quotes if it is a secret's, and otherwise nothing."""
    name = token.strip("'\"`")
    is_name = re.fullmatch(r"[\w.:-]{1,300}", name) is not None
    return name if name == "identified" or (is_name and _SECRET_NAME.search(name)) else ""


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif start < end:
            joined.append((start, end))
    return joined


def _with_masks(text: str, spans: list[Span]) -> str:
    pieces, done = list[str](), 0
    for start, end in spans:
        pieces += text[done:start], _mask(text[start:end])
        done = end
    return "".join(pieces) + text[done:]


def _mask(secret: str) -> str:
    """It keeps the line breaks, so that the lines after it keep their numbers."""
    return MASK + "\n" * secret.count("\n")
