"""What the parser makes of a statement. Names are in lower case; nothing is looked up yet."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warre.sql.parser.syntax import Syntax


@dataclass(frozen=True)
class Statement:
    """The base of all statements. Each kind has one handler."""


@dataclass(frozen=True)
class Query(Statement):
    """A SELECT or an INSERT, in any of their spellings."""

    syntax: Syntax


@dataclass(frozen=True)
class Summarize(Statement):
    query: Syntax


@dataclass(frozen=True)
class Explain(Statement):
    statement: Statement
    analyze: bool = False
    graphviz: bool = False
