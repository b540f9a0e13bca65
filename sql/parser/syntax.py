"""Parses queries and the statements that hold them, with our subclass of sqlglot's parser.

The subclass is built up in layers in `grammar/`, from `base` to `writes`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.core.dialects import WARRE, Dialect
from warre.core.errors import ParseError, Position
from warre.sql.expr.nodes import Literal
from warre.sql.parser.grammar.writes import WriteGrammar
from warre.sql.parser.limits import reserve_stack


@dataclass(frozen=True, eq=False)
class Syntax:
    """A statement's tree, and the text in which its nodes have their places."""

    tree: exp.Expr
    text: str
    first_line: int
    dialect: Dialect

    def position(self, node: exp.Expr) -> Position:
        """The place of the node, or of the nearest one around it that has a place."""
        while "start" not in node.meta and node.parent:
            node = node.parent
        return Position(self.text, node.meta.get("start", 0), self.first_line)

    def alias_spellings(self) -> dict[str, str]:
        """The letter case of each column alias, by its name. The outermost query's is taken."""
        aliases = [node.args["alias"] for node in self.tree.find_all(exp.Alias)]
        return {alias.name: spelling_of(alias) for alias in reversed(aliases)}


def parse_query(
    text: str,
    first_line: int = 1,
    start: int = 0,
    dialect: Dialect = WARRE,
    values: Sequence[Literal] = (),
) -> Syntax:
    """Parse from character `start` to the end, keeping positions in the whole text."""
    reserve_stack()

    def parse(text: str) -> exp.Expr:
        return _grammar(dialect)(text, first_line, start, dialect, values).statement()

    try:
        return Syntax(parse(text), text, first_line, dialect)
    except ParseError as error:
        from warre.sql.parser.misspellings import misspelt_keyword

        raise misspelt_keyword(error, parse) or error from None


def parse_expression(text: str, first_line: int, start: int, dialect: Dialect) -> Syntax:
    """Like `parse_query`, for one expression."""
    reserve_stack()
    tree = _grammar(dialect)(text, first_line, start, dialect).whole_expression()
    return Syntax(tree, text, first_line, dialect)


def spelling_of(node: exp.Expr) -> str:
    """A name, a column or a field, in the letter case in which it was written."""
    if isinstance(node, exp.Column | exp.Dot):
        node = node.expression if isinstance(node, exp.Dot) else node.this
    spelling: str = node.meta.get("spelling", node.name)
    return spelling


def _grammar(dialect: Dialect) -> type[WriteGrammar]:
    if not dialect.trino_grammar:
        return WriteGrammar
    from warre.sql.parser.trino.queries import TrinoGrammar

    return TrinoGrammar
