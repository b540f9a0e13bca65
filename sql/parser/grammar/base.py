"""The base of our query grammar: sqlglot's parser, made strict and given our errors."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import sqlglot.parser
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.dialects import Dialect
from warre.core.errors import ParseError, Position
from warre.sql.expr.nodes import Literal
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.limits import MAX_NESTING, too_deep
from warre.sql.parser.long_lists import without_long_lists
from warre.sql.parser.tokens import DIALECT, NAMES, tokenize_query

T = TypeVar("T")
Node = TypeVar("Node", bound=exp.Expr)

_MOST_DIGITS = 18
# These words can be names, but not aliases without AS, since they may start a clause there.
_NOT_ALIASES = ("BY", "GROUP", "LIMIT", "MAP", "ORDER", "PARTITION", "REDUCE", "SET", "TABLE")
_OPERAND_STARTS = {
    *NAMES,
    *(TokenType.STRING, TokenType.NUMBER, TokenType.NULL, TokenType.L_PAREN),
    *(TokenType.CASE, TokenType.NOT, TokenType.ALL),
}
_LIST_ENDS = (
    *(TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.FROM, TokenType.HAVING, TokenType.WINDOW),
    *(TokenType.ORDER_BY, TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT),
    TokenType.R_BRACE,
)


def _subclassable_parser() -> Any:
    """sqlglot's Parser, loaded from source if it is compiled and so cannot be subclassed."""
    loaded = Path(sqlglot.parser.__file__)
    source = loaded.with_name("parser.py")
    if loaded == source:
        return sqlglot.parser.Parser
    spec = importlib.util.spec_from_file_location(f"{__name__}.sqlglot_parser", source)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Parser


if TYPE_CHECKING:
    from sqlglot.parser import Parser
else:
    Parser = _subclassable_parser()


def placed(node: Node, token: Token) -> Node:
    """The node, marked with the place that errors about it point at."""
    node.meta["start"] = token.start
    return node


class Grammar(Parser):
    """Methods named `_parse_…` are sqlglot's or override them. Ours return a node or raise."""

    def __init__(
        self,
        text: str,
        first_line: int,
        start: int,
        dialect: Dialect,
        values: Sequence[Literal] = (),
    ) -> None:
        """Each `?` in the text takes one of the `values`."""
        super().__init__(dialect=DIALECT)
        self.sql = text
        self._first_line = first_line
        self._rules = dialect
        self._nesting = 0
        short, lists = (text, {}) if dialect.trino_grammar else without_long_lists(text, start)
        tokens = tokenize_query(short, first_line, start, dialect)
        marks = (t.start for t in tokens if t.token_type is TokenType.PLACEHOLDER)
        given = zip((at for at in marks if at not in lists), values, strict=False) if values else ()
        self._given: dict[int, Literal] = {**lists, **dict(given)}
        self._chunks = [tokens]
        self._advance_chunk()

    def raise_error(self, message: str, token: Token | None = None) -> NoReturn:
        raise ParseError(message, self._position(token or self._curr))

    def _position(self, token: Token) -> Position:
        offset = token.start if token else self._prev.end + 1
        return Position(self.sql, min(offset, len(self.sql)), self._first_line)

    def _source(self, token: Token) -> str:
        return self.sql[token.start : token.end + 1] if token else ""

    def _expected(self, what: str) -> NoReturn:
        found = f"found {self._source(self._curr)[:40]!r}" if self._curr else "the statement ends"
        self.raise_error(f"expected {what}, but {found}")

    def _expect(self, token_type: TokenType, what: str) -> None:
        if not self._match(token_type):
            self._expected(what)

    def _expect_words(self, *words: str) -> None:
        for word in words:
            if not self._match_text_seq(word):
                self._expected(word)

    def _at(self, *token_types: TokenType) -> bool:
        return self._curr.token_type in token_types

    def _at_word(self, *words: str) -> bool:
        return self._curr.token_type is TokenType.VAR and self._curr.text.upper() in words

    def _match_r_paren(self, expression: exp.Expr | None = None) -> None:
        self._expect(TokenType.R_PAREN, "')'")

    def _parse_wrapped(self, parse_method: Callable[[], T], optional: bool = False) -> T:
        self._expect(TokenType.L_PAREN, "'('")
        self._descend()
        inside = parse_method()
        self._nesting -= 1
        self._match_r_paren()
        return inside

    def _listed(self, rule: Callable[[], T]) -> list[T]:
        """Items with commas between them, and perhaps one after the last."""
        items = [rule()]
        while self._match(TokenType.COMMA):
            if not self._curr or self._at(*_LIST_ENDS) or self._at_clause():
                break
            items.append(rule())
        return items

    def _one_or_wrapped(self, rule: Callable[[], T]) -> list[T]:
        if self._at(TokenType.L_PAREN):
            return self._parse_wrapped(lambda: self._listed(rule))
        return [rule()]

    def _operand_follows(self) -> bool:
        """Whether an expression could start after the current word, which is then no alias."""
        following = self._next
        is_clause = following.token_type is TokenType.VAR and following.text.upper() == "LIMIT"
        return following.token_type in _OPERAND_STARTS and not is_clause

    def _at_clause(self) -> bool:
        """Whether a word that is a name elsewhere starts a clause here."""
        if self._at_word("LIMIT", "OFFSET"):
            return self._next.token_type in (TokenType.NUMBER, TokenType.ALL)
        if self._at_word("FETCH"):
            return self._source(self._next).upper() in ("FIRST", "NEXT")
        return self._at_word("QUALIFY") and self._operand_follows()

    def _descend(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise too_deep(self._position(self._curr))

    def _name(self, what: str = "a name") -> exp.Identifier:
        """A name, in lower case. Where only a name can stand, double quotes make one."""
        token = self._curr
        is_after_as = self._prev.token_type is TokenType.ALIAS
        is_string = self._is_double_quoted(token) or (is_after_as and self._at(TokenType.STRING))
        if token.token_type not in NAMES and not (is_string and token.text):
            is_keyword = self._source(token).isalpha()
            self._expected(f"{what} (a keyword needs `backticks`)" if is_keyword else what)
        self._advance()
        quoted = token.token_type is TokenType.IDENTIFIER
        name = placed(exp.Identifier(this=token.text.lower(), quoted=quoted), token)
        name.meta["spelling"] = token.text
        return name

    def _is_double_quoted(self, token: Token) -> bool:
        return token.token_type is TokenType.STRING and self.sql[token.start] == '"'

    @cached_property
    def _double_quoted_aliases(self) -> set[str]:
        """Each "name" that follows AS. It is a name throughout the statement."""
        return {
            name.text.lower()
            for (first, _), (second, name) in pairwise(pairwise(self._tokens))
            if second.token_type is TokenType.ALIAS
            and self._is_double_quoted(name)
            and first.text.upper() != "DEFINED"  # a row format's NULL DEFINED AS takes text
        }

    def _at_double_quoted_name(self) -> bool:
        if not (self._is_double_quoted(self._curr) and self._rules.standard_quotes):
            return False
        is_qualifier = self._next.token_type is TokenType.DOT
        return is_qualifier or self._curr.text.lower() in self._double_quoted_aliases

    def _names(self) -> list[exp.Identifier]:
        return self._parse_wrapped_csv(lambda: self._name("a column name"))

    def _alias(
        self, check: Callable[[list[Token], int], ParseError | None]
    ) -> exp.Identifier | None:
        """An optional alias. `check` may reject a word that has no AS before it."""
        if self._match(TokenType.ALIAS):
            return self._name("an alias")
        if self._curr.token_type in NAMES and not (
            self._at_word(*_NOT_ALIASES) or self._at_clause()
        ):
            if self._rules.checks_aliases and (error := check(self._tokens, self._index)):
                raise ParseError(
                    f"{error.message}; for an alias, write AS {self._curr.text}",
                    self._position(self._curr),
                    suggests_keyword=error.suggests_keyword,
                )
            return self._name()
        return None

    def _string(self, what: str) -> str:
        """Adjacent strings are one, as in `'a' "b"`."""
        if not self._at(TokenType.STRING):
            self._expected(f"{what} in quotes")
        pieces = []
        while self._match(TokenType.STRING):
            pieces.append(self._prev.text)
        return "".join(pieces)

    def _whole_number(self) -> int:
        text = self._curr.text
        if not (self._at(TokenType.NUMBER) and text.isdecimal()):
            self._expected("a whole number")
        if len(text.lstrip("0")) > _MOST_DIGITS:
            message = f"this number is too large; it may have at most {_MOST_DIGITS} digits"
            raise ParseError(message, self._position(self._curr))
        self._advance()
        return int(text[-_MOST_DIGITS:])

    def _shared_with_ddl(self, rule: Callable[[Cursor], T]) -> T:
        """Apply a rule of the DDL parser at the current token."""
        cursor = Cursor(self._tokens, self.sql, self._first_line, self._index, self._rules)
        result = rule(cursor)
        self._retreat(cursor.index)
        return result
