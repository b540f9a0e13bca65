"""Expressions, with Hive's precedence.

Operators and functions alike become `Anonymous` calls under their names in the registry, so no
call is rewritten. A `Literal` node holds our typed constant, and a `Cast` our type.
"""

from __future__ import annotations

import re
from enum import IntEnum, auto

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.types import data_types
from warre.sql.expr.nodes import FALSE, TRUE, Literal
from warre.sql.parser.data_types import parse_data_type
from warre.sql.parser.grammar import literals
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import CAST_FUNCTIONS, call_node, constant_node
from warre.sql.parser.grammar.constants import ConstantGrammar
from warre.sql.parser.tokens import NAMES


class Level(IntEnum):
    """Operator precedence, from lowest to highest."""

    OR = auto()
    AND = auto()
    NOT = auto()
    EQUALITY = auto()
    COMPARISON = auto()
    IS_NULL = auto()
    BIT_OR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    CONCATENATION = auto()
    SUM = auto()
    PRODUCT = auto()
    BIT_XOR = auto()
    SIGN = auto()


_INFIX = {
    TokenType.OR: (Level.OR, "or"),
    TokenType.AND: (Level.AND, "and"),
    TokenType.EQ: (Level.EQUALITY, "="),
    TokenType.NEQ: (Level.EQUALITY, "<>"),
    TokenType.NULLSAFE_EQ: (Level.EQUALITY, "<=>"),
    TokenType.LT: (Level.COMPARISON, "<"),
    TokenType.LTE: (Level.COMPARISON, "<="),
    TokenType.GT: (Level.COMPARISON, ">"),
    TokenType.GTE: (Level.COMPARISON, ">="),
    TokenType.PIPE: (Level.BIT_OR, "|"),
    TokenType.AMP: (Level.BIT_AND, "&"),
    TokenType.DPIPE: (Level.CONCATENATION, "concat"),
    TokenType.PLUS: (Level.SUM, "+"),
    TokenType.DASH: (Level.SUM, "-"),
    TokenType.STAR: (Level.PRODUCT, "*"),
    TokenType.SLASH: (Level.PRODUCT, "/"),
    TokenType.MOD: (Level.PRODUCT, "%"),
    TokenType.CARET: (Level.BIT_XOR, "^"),
}
_SHIFTS = {"<<": "shiftleft", ">>>": "shiftrightunsigned", ">>": "shiftright"}
_SHIFT = re.compile(f"(?:{'|'.join(_SHIFTS)})(?![=>])")
_FLAT = frozenset({"or", "and", "concat"})
_PREFIX = {
    TokenType.NOT: (Level.NOT, "not"),
    TokenType.DASH: (Level.SIGN, "negative"),
    TokenType.PLUS: (Level.SIGN, "positive"),
    TokenType.TILDE: (Level.SIGN, "~"),
}
_NEGATABLE = (TokenType.IN, TokenType.BETWEEN, TokenType.LIKE, TokenType.RLIKE)
_KEYWORD_FUNCTIONS = (TokenType.LEFT, TokenType.RIGHT, TokenType.LIKE, TokenType.RLIKE)
_CONSTANTS = {
    TokenType.TRUE: TRUE,
    TokenType.FALSE: FALSE,
    TokenType.NULL: Literal(None, data_types.VOID),
}
_INSTANT_WORDS = ("TIMESTAMPLOCALTZ", "TIMESTAMPTZ", "TIMESTAMP_LTZ")
_BARE_FUNCTIONS = ("CURRENT_DATE", "CURRENT_TIMESTAMP")
_ENCODED_STRING = re.compile(r"_([\w.:-]+)\s+0x([0-9a-f]+)\b", re.IGNORECASE)

QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.FROM, TokenType.VALUES)


class ExpressionGrammar(ConstantGrammar):
    def _query(self, first: exp.Expr | None = None) -> exp.Expr:
        """A query, or the rest of one whose first term has been read."""
        raise NotImplementedError

    def _parse_disjunction(self) -> exp.Expr:
        return self._expression()

    def _parse_bitwise(self) -> exp.Expr:
        return self._expression(Level.BIT_OR)

    def _expression(self, loosest: int = Level.OR) -> exp.Expr:
        """An expression whose operators bind at least as tightly as `loosest`."""
        self._descend()
        left = self._operand()
        while (longer := self._operation(left, loosest)) is not None:
            left = longer
        self._nesting -= 1
        return left

    def _operand(self) -> exp.Expr:
        token = self._curr
        if token.token_type not in _PREFIX:
            return self._accessors(self._atom())
        self._advance()
        if token.token_type is TokenType.DASH and self._at_number():
            return self._accessors(self._number(token))
        level, name = _PREFIX[token.token_type]
        return call_node(name, token, self._expression(level))

    def _operation(self, left: exp.Expr, loosest: int) -> exp.Expr | None:
        token = self._curr
        kind = token.token_type
        if kind in (TokenType.LT, TokenType.GT) and (shift := _SHIFT.match(self.sql, token.start)):
            if loosest > Level.SHIFT:
                return None
            self._advance(len(shift[0]))
            return call_node(_SHIFTS[shift[0]], token, left, self._expression(Level.SHIFT + 1))
        if infix := _INFIX.get(kind):
            return self._infix(left, *infix) if infix[0] >= loosest else None
        if kind is TokenType.VAR and token.text.upper() == "DIV" and loosest <= Level.PRODUCT:
            return self._infix(left, Level.PRODUCT, "div")
        if kind is TokenType.IS:
            return self._is(left, loosest)
        negated = kind is TokenType.NOT
        if (self._next if negated else token).token_type in _NEGATABLE or self._at_ilike():
            if loosest > Level.COMPARISON:
                return None
            self._match(TokenType.NOT)
            predicate = self._predicate(left)
            return call_node("not", token, predicate) if negated else predicate
        return None

    def _at_ilike(self) -> bool:
        if self._at(TokenType.NOT):
            return self._source(self._next).upper() == "ILIKE"
        return self._at_word("ILIKE") and self._operand_follows()

    def _infix(self, left: exp.Expr, level: Level, name: str) -> exp.Expr:
        token = self._curr
        self._advance()
        operands = [left, self._expression(level + 1)]
        while name in _FLAT and self._match(token.token_type):
            operands.append(self._expression(level + 1))
        return call_node(name, token, *operands)

    def _is(self, left: exp.Expr, loosest: int) -> exp.Expr | None:
        token, start = self._curr, self._index
        self._advance()
        negated = self._match(TokenType.NOT)
        if loosest > (Level.IS_NULL if self._at(TokenType.NULL) else Level.EQUALITY):
            self._retreat(start)
            return None
        if self._match_pair(TokenType.DISTINCT, TokenType.FROM):
            same = call_node("<=>", token, left, self._expression(Level.COMPARISON))
            return same if negated else call_node("not", token, same)
        if not self._match_texts(("NULL", "TRUE", "FALSE", "UNKNOWN")):
            self._expected("NULL, TRUE, FALSE or DISTINCT FROM")
        what = self._prev.text.lower().replace("unknown", "null")
        return call_node(f"isnot{what}" if negated else f"is{what}", token, left)

    def _predicate(self, left: exp.Expr) -> exp.Expr:
        token = self._curr
        self._advance()
        if token.token_type is TokenType.IN:
            items = self._parse_wrapped(self._list_or_query)
            if isinstance(items, list):
                self._refuse_lost_comma(items)
                return call_node("in", token, left, *items)
            return placed(exp.In(this=left, query=items), token)
        if token.token_type is TokenType.BETWEEN:
            low = self._expression(Level.BIT_OR)
            self._expect(TokenType.AND, "AND")
            high = self._expression(Level.BIT_OR)
            return placed(exp.Between(this=left, low=low, high=high), token)
        if token.token_type is TokenType.RLIKE:
            return call_node("rlike", token, left, self._expression(Level.IS_NULL))
        name, patterns = self._like_patterns()
        operands = [left, *patterns]
        if token.token_type is not TokenType.LIKE:  # ILIKE
            operands = [call_node("lower", token, operand) for operand in operands]
        return call_node(name, token, *operands)

    def _like_patterns(self) -> tuple[str, list[exp.Expr]]:
        """The function for what follows LIKE, and its arguments after the first."""
        if self._at_quantifier():
            name = "likeall" if self._at(TokenType.ALL) else "likeany"
            self._advance()
            return name, self._parse_wrapped_csv(self._expression)
        pattern = self._expression(Level.IS_NULL)
        if self._at_word("ESCAPE") and self._next.token_type is TokenType.STRING:
            self._advance()
            return "like_escape", [pattern, self._atom()]
        return "like", [pattern]

    def _refuse_lost_comma(self, items: list[exp.Expr]) -> None:
        for item in items if self._rules.rejects_likely_mistakes else ():
            if second := item.meta.get("second_piece"):
                message = "these strings would be joined; put a comma between them, or ||"
                self.raise_error(message, self._tokens[second])

    def _at_quantifier(self) -> bool:
        is_quantifier = self._at(TokenType.ALL) or self._at_word("ANY", "SOME")
        return is_quantifier and self._next.token_type is TokenType.L_PAREN

    def _list_or_query(self) -> list[exp.Expr] | exp.Expr:
        if self._at(*QUERY_STARTS):
            return self._query()
        items = self._listed(self._expression)
        if len(items) == 1 and isinstance(items[0], exp.Subquery):
            return self._query(items[0])
        return items

    def _accessors(self, node: exp.Expr) -> exp.Expr:
        """Fields and indexes, as in `a.b[0].c`, the star of `t.*`, `::` and AT TIME ZONE."""
        while True:
            token = self._curr
            if token.token_type is TokenType.L_BRACKET:
                self._advance()
                node = call_node("index", token, node, self._expression())
                self._expect(TokenType.R_BRACKET, "']'")
            elif self._match(TokenType.DCOLON):
                node = self._cast(exp.Cast, node, token)
            elif token.token_type is TokenType.VAR and self._match_text_seq("AT", "TIME", "ZONE"):
                node = call_node("timezone", token, self._atom(), node)
            elif token.token_type is not TokenType.DOT:
                return node
            elif self._match_pair(TokenType.DOT, TokenType.STAR):
                return self._star(node, token)
            else:
                self._advance()
                name = self._word() if self._source(self._curr).isalpha() else self._name()
                node = placed(exp.Dot(this=node, expression=name), self._prev)

    def _cast(self, kind: type[exp.Cast], value: exp.Expr, token: Token) -> exp.Expr:
        """Parse the type that comes next, and cast the value to it."""
        is_text = isinstance(value, exp.Literal) and value.this.type is data_types.STRING
        if is_text and self._match_text_seq("INTERVAL"):
            return self._spelt_interval(value.this.value, token)
        start = self._index
        cast = placed(kind(this=value, to=self._shared_with_ddl(parse_data_type)), token)
        if isinstance(cast.args["to"], data_types.DecimalType) and self._index == start + 1:
            cast.meta["unsized_after"] = token.token_type
        return cast

    def _star(self, table: exp.Expr | None, token: Token) -> exp.Star:
        """Parse a star's EXCEPT, REPLACE and RENAME. EXCEPT before a query is not one."""
        star = placed(exp.Star(this=table), token)
        ahead = [each.token_type for each in self._tokens[self._index + 1 : self._index + 3]]
        lists_names = len(ahead) == 2 and ahead[0] is TokenType.L_PAREN and ahead[1] in NAMES
        if (lists_names and self._match(TokenType.EXCEPT)) or self._match_text_seq("EXCLUDE"):
            star.set("except_", self._one_or_wrapped(self._operand))
        if self._match_text_seq("REPLACE"):
            star.set("replace", self._one_or_wrapped(self._aliased_expression))
        if self._match_text_seq("RENAME"):
            star.set("rename", self._one_or_wrapped(self._aliased_expression))
        return star

    def _aliased_expression(self) -> exp.Alias:
        value = self._expression()
        self._expect(TokenType.ALIAS, "AS")
        return exp.Alias(this=value, alias=self._name("a column name"))

    def _array(self, token: Token) -> exp.Expr:
        self._expect(TokenType.L_BRACKET, "'['")
        items = [] if self._at(TokenType.R_BRACKET) else self._listed(self._expression)
        self._expect(TokenType.R_BRACKET, "']'")
        if all(
            isinstance(item, exp.Literal) and item.this.type is data_types.VOID for item in items
        ):
            # It takes the type of any array that it meets, where Hive's `array()` holds strings.
            nulls = Literal((None,) * len(items), data_types.ArrayType(data_types.VOID))
            return constant_node(nulls, token)
        has_keyword = token.token_type is TokenType.VAR
        return placed(exp.Array(expressions=items, bracket_notation=not has_keyword), token)

    def _atom(self) -> exp.Expr:
        token = self._curr
        kind = token.token_type
        if kind is TokenType.STRING:
            is_name = self._at_double_quoted_name()
            return placed(exp.Column(this=self._name()), token) if is_name else self._text()
        if self._at_number():
            return self._number(None)
        if kind in NAMES or kind in _KEYWORD_FUNCTIONS:
            return self._named()
        if kind is TokenType.L_PAREN:
            return self._parenthesized()
        if kind is TokenType.L_BRACKET:
            return self._array(token)
        if self._match_set(_CONSTANTS):
            return constant_node(_CONSTANTS[kind], token)
        if self._match(TokenType.CASE):
            return placed(self._parse_case(), token)
        if kind is TokenType.PLACEHOLDER and (value := self._given_value()):
            return value
        if kind is TokenType.EXISTS and self._at_call_with_lambda():
            return self._function("")
        self._expect(TokenType.EXISTS, "an expression")
        return placed(exp.Exists(this=self._parse_wrapped(self._query)), token)

    def _parenthesized(self) -> exp.Expr:
        token, start = self._curr, self._index
        self._advance()
        inside = self._list_or_query()
        self._match_r_paren()
        if not isinstance(inside, list):
            return placed(exp.Subquery(this=inside), token)
        if len(inside) > 1:
            return placed(exp.Tuple(expressions=inside), token)
        inside[0].meta["parenthesized"] = True
        if isinstance(inside[0], exp.Literal) and self._index == start + 3:
            return self._bare_interval(self._tokens[start + 1].text, token) or inside[0]
        return inside[0]

    def _named(self) -> exp.Expr:
        """What starts with a word: a typed literal, a call or a column."""
        token, following = self._curr, self._next.token_type
        word = token.text.upper() if token.token_type is TokenType.VAR else ""
        if word == "INTERVAL" and self._at_interval_amount():
            self._advance()
            return self._interval(token)
        if following is TokenType.L_PAREN:
            return self._function(word)
        if following is TokenType.L_BRACKET and word == "ARRAY":
            self._advance()
            return self._array(token)
        if self._at_qualified_call():
            return self._qualified_function()
        if following is TokenType.STRING and word in ("DATE", "TIMESTAMP", "TIMESTAMP_NTZ"):
            self._advance()
            text, data_type = (
                self._string("a date"),
                CAST_FUNCTIONS[word.lower().removesuffix("_ntz")],
            )
            return self._checked(token, literals.date_or_timestamp, text, data_type)
        if word == "TIMESTAMP" and self._match_text_seq("TIMESTAMP", "WITH", "TIME", "ZONE"):
            return placed(exp.Cast(this=self._text(), to=data_types.INSTANT), token)
        if following is TokenType.STRING and word in _INSTANT_WORDS:
            self._advance()
            return placed(exp.Cast(this=self._atom(), to=data_types.INSTANT), token)
        if following is TokenType.STRING and word == "X" and self._next.start == token.end + 1:
            self._advance()
            return call_node("unhex", token, self._hexadecimal())
        if word in _BARE_FUNCTIONS:
            return call_node(self._name().name, token)
        if word.startswith("_") and (match := _ENCODED_STRING.match(self.sql, token.start)):
            while self._curr and self._curr.start < match.end():
                self._advance()
            return self._checked(token, literals.encoded_string, *match.groups())
        return placed(exp.Column(this=self._name("an expression")), token)

    def _parse_case(self) -> exp.Expr:
        subject = None if self._at(TokenType.WHEN) else self._expression()
        arms = []
        while self._match(TokenType.WHEN):
            condition = self._expression()
            self._expect(TokenType.THEN, "THEN")
            arms.append(exp.If(this=condition, true=self._expression()))
        if not arms:
            self._expected("WHEN")
        default = self._expression() if self._match(TokenType.ELSE) else None
        self._expect(TokenType.END, "END")
        return exp.Case(this=subject, ifs=arms, default=default)

    def _parse_partition_and_order(self) -> tuple[list[exp.Expr], exp.Expr | None]:
        """In a window, Hive also takes DISTRIBUTE BY, SORT BY and CLUSTER BY."""
        spellings = (TokenType.PARTITION_BY, TokenType.DISTRIBUTE_BY, TokenType.CLUSTER_BY)
        keys = self._parse_csv(self._expression) if self._match_set(spellings) else []
        has_order = self._match_set((TokenType.ORDER_BY, TokenType.SORT_BY))
        return keys, exp.Order(expressions=self._sort_keys()) if has_order else None

    def _sort_keys(self) -> list[exp.Ordered]:
        """Hive allows parentheses around the whole list: `SORT BY (a, b DESC)`."""
        if self._at_wrapped_keys():
            return self._parse_wrapped_csv(self._parse_ordered)
        return [key for key in self._listed(self._parse_ordered) if key]

    def _at_wrapped_keys(self) -> bool:
        """Whether the parenthesis here wraps a list of sort keys, and not just an expression."""
        if not self._at(TokenType.L_PAREN) or self._next.token_type in QUERY_STARTS:
            return False
        depth = 0
        for index in range(self._index, len(self._tokens)):
            token = self._tokens[index]
            depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
            if depth == 0:
                break
            if depth == 1 and self._source(token).upper() in (",", "ASC", "DESC", "NULLS"):
                return True
        return False
