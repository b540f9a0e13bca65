"""Parses the standard's JSON path language, as in `lax $.items[*] ? (@.price > 5).name`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NoReturn

from warre.core.errors import SemanticError, Unsupported
from warre.udfs.kernels.json_documents import Number

_TOKEN = re.compile(
    r'"(?:[^"]|"")*"|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|\$?\w+|\.\.|[=!<>]=|<>|&&|\|\||\S'
)
_METHODS = ("abs", "ceiling", "double", "floor", "keyvalue", "size", "type")
_CONSTANTS = {"true": True, "false": False, "null": None}
_LEVELS = (("||",), ("&&",), ("==", "<>", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_MOST_TOKENS = 200


@dataclass(frozen=True)
class Step:
    """An operator, such as `+` or `member`, with its operands and perhaps a constant."""

    operator: str
    operands: tuple[Step, ...] = ()
    constant: Any = None


@dataclass(frozen=True)
class JsonPath:
    is_lax: bool
    root: Step


def parse_path(text: str) -> JsonPath:
    parser = _Parser(text)
    mode = parser.take("lax", "strict") or parser.fail("lax or strict")
    root = parser.expression()
    if parser.tokens:
        parser.fail("its end")
    return JsonPath(mode == "lax", root)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self.tokens: list[str] = _TOKEN.findall(text)
        if len(self.tokens) > _MOST_TOKENS:
            raise SemanticError(f"a JSON path may have at most {_MOST_TOKENS} words and signs")

    def take(self, *choices: str) -> str | None:
        return self.tokens.pop(0).lower() if self._next.lower() in choices else None

    def fail(self, expected: str) -> NoReturn:
        found = repr(self._next) if self.tokens else "nothing"
        raise SemanticError(f"the JSON path {self._text!r} has {found} in place of {expected}")

    def expression(self, level: int = 0) -> Step:
        if level == len(_LEVELS):
            return self._unary()
        left = self.expression(level + 1)
        while operator := self.take(*_LEVELS[level]):
            left = Step(operator, (left, self.expression(level + 1)))
        return left

    @property
    def _next(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def _expect(self, token: str) -> None:
        if not self.take(token):
            self.fail(token)

    def _unary(self) -> Step:
        if sign := self.take("+", "-", "!"):
            return Step(f"unary {sign}", (self._unary(),))
        step = self._primary()
        while accessor := self.take(".", "..", "[", "?"):
            step = self._accessor(step, accessor)
        if self.take("starts"):
            self._expect("with")
            return Step("starts with", (step, self._primary()))
        if self.take("is"):
            self._expect("unknown")
            return Step("is unknown", (step,))
        if self.take("like_regex"):
            raise Unsupported("like_regex in a JSON path is not supported")
        return step

    def _primary(self) -> Step:
        token = self._next
        if token == "(":
            return self._wrapped()
        if self.take("exists"):
            return Step("exists", (self._wrapped(),))
        if word := self.take("$", "@", "last"):
            return Step(word)
        if word := self.take(*_CONSTANTS):
            return Step("constant", constant=_CONSTANTS[word])
        if token.startswith("$"):
            return Step("variable", constant=self.tokens.pop(0)[1:])
        if token[:1].isdigit():
            return Step("constant", constant=Number(self.tokens.pop(0)))
        return Step("constant", constant=self._name()) if token[:1] == '"' else self.fail("a value")

    def _wrapped(self) -> Step:
        self._expect("(")
        inside = self.expression()
        self._expect(")")
        return inside

    def _accessor(self, subject: Step, accessor: str) -> Step:
        if accessor == "?":
            return Step("filter", (subject, self._wrapped()))
        if accessor == "[":
            step = Step("items", (subject,)) if self.take("*") else self._subscripts(subject)
            self._expect("]")
            return step
        if accessor == "." and self.take("*"):
            return Step("members", (subject,))
        name = self._name()
        if accessor == ".." or not self.take("("):
            return Step("member" if accessor == "." else "descendants", (subject,), name)
        self._expect(")")
        if name.lower() not in _METHODS:
            raise Unsupported(f"the method {name}() in a JSON path is not supported")
        return Step("method", (subject,), name.lower())

    def _subscripts(self, subject: Step) -> Step:
        """The operands after the subject are the first and the last position of each range."""
        ends: list[Step] = []
        while not ends or self.take(","):
            first = self.expression()
            ends += [first, self.expression() if self.take("to") else first]
        return Step("subscripts", (subject, *ends))

    def _name(self) -> str:
        if len(self._next) > 1 and self._next[0] == '"':
            return self.tokens.pop(0)[1:-1].replace('""', '"')
        return self.tokens.pop(0) if self._next.isidentifier() else self.fail("a key")
