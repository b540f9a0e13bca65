"""Expressions as SQL text, for EXPLAIN and for error messages."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from warre.core.types.data_types import DATE, INSTANT, TIMESTAMP
from warre.sql.expr.nodes import (
    TRUE,
    AggregateCall,
    Call,
    Column,
    Expr,
    Literal,
    Subquery,
    UserCall,
)
from warre.udfs.registry import without_overlay

_CAST = re.compile(r"(?:trino:)?cast\b|store$")
_INFIX_WORDS = ("and", "or", "div", "like", "rlike")
_POSTFIX = {"isnull": "IS NULL", "isnotnull": "IS NOT NULL"}
_MOST_ARGUMENTS = 12
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Phrase(Literal):
    """SQL among a call's arguments that is no value, such as a lambda. It prints as it is."""

    meaning: Hashable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and self.meaning == other.meaning

    def __hash__(self) -> int:
        return hash(self.meaning)


def expression_text(expr: Expr | AggregateCall, levels: int = _MOST_LEVELS) -> str:
    """Long argument lists, and calls nested deeper than `levels`, are cut short."""
    match expr:
        case Column(name):
            return name
        case Phrase(text):
            return str(text)
        case Literal():
            return _literal_text(expr)
        case _ if levels == 0:
            return "..."
        case Call(name, (operand,)) if _CAST.match(name):
            return f"CAST({expression_text(operand, levels - 1)} AS {expr.type})"
        case Call(name, arguments):
            return call_text(name, arguments, levels)
        case UserCall(function, arguments):
            return call_text(function.name, arguments, levels)
        case Subquery():
            return "(SELECT ...)"
        case AggregateCall(name, arguments, distinct):
            if expr.implementation.user:
                return user_aggregate_text(name, arguments, distinct)
            listed = ", ".join(expression_text(argument, levels - 1) for argument in arguments)
            return f"{name}({'DISTINCT ' * distinct}{listed or '*'})"


def user_aggregate_text(name: str, arguments: Sequence[Expr], distinct: bool) -> str:
    """Hides the first argument, which the analyzer added to mark the rows to aggregate."""
    counted, *given = arguments
    text = f"{name}({'DISTINCT ' * distinct}{', '.join(map(expression_text, given))})"
    return text if counted == TRUE else f"{text} FILTER (WHERE {expression_text(counted)})"


def call_text(name: str, arguments: Sequence[Expr], levels: int = _MOST_LEVELS) -> str:
    name = _as_operator(name)
    shown = arguments[:_MOST_ARGUMENTS]
    texts = [expression_text(argument, levels - 1) for argument in shown]
    operands = [
        f"({text})"
        if isinstance(argument, Call) and _is_infix(_as_operator(argument.name))
        else text
        for argument, text in zip(shown, texts, strict=True)
    ]
    more = [f"... {len(arguments) - len(shown)} more"] * (len(arguments) > len(shown))
    match name, arguments:
        case ".", (_, Literal(field)):
            return f"{operands[0]}.{field}"
        case "index", (_, _):
            return f"{operands[0]}[{texts[1]}]"
        case "in", (_, _, *_):
            return f"{operands[0]} IN ({', '.join(texts[1:] + more)})"
        case _, (_,) if name in _POSTFIX:
            return f"{operands[0]} {_POSTFIX[name]}"
        case _, (_, _, *_) if _is_infix(name):
            return f" {name.upper()} ".join(operands + more)
    return f"{name}({', '.join(texts + more)})"


def _as_operator(name: str) -> str:
    """An overlay's operator prints as it is written. Its functions keep their prefix."""
    bare = without_overlay(name)
    return bare if bare == "index" or _is_infix(bare) else name


def _is_infix(name: str) -> bool:
    return name in _INFIX_WORDS or not (name[0].isalpha() or name[0] in "._")


def _literal_text(literal: Literal) -> str:
    match literal.value:
        case None:
            return "NULL"
        case bool(value):
            return str(value).upper()
        case str(value):
            return repr(value)
        case value if literal.type is INSTANT:
            return f"TIMESTAMP '{value}'"
        case value if literal.type in (DATE, TIMESTAMP):
            return f"{str(literal.type).upper()} '{value}'"
        case value:
            return str(value)
