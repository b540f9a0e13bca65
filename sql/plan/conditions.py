"""What a scan's predicate says of every wanted row, in terms by which a source can skip data."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from warre.catalog.model import TableColumn
from warre.sql.expr.nodes import Call, Column, EscapedText, Expr, Literal, conjuncts, operands
from warre.sql.plan.periods import period_bounds
from warre.storage.interface.scans import AnyOf, Bound, Condition, Containing

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_ALTERNATIVES = 100  # testing more takes as long as reading the column
_LIKE_SPECIAL = re.compile(r"[%_\\]")
_PLAIN_REGEX = re.compile(r"""[\w /:=@,;"'-]+""", re.ASCII)
_GIVE_A_PART: tuple[str, ...] = ("substr", "substring_index", "regexp_extract")
_GIVE_A_PART += ("trino:substr", "trino:regexp_extract", "trino:split_part")


def conditions_of(predicate: Expr, fields: Mapping[Column, TableColumn]) -> tuple[Condition, ...]:
    """A row that passes the predicate meets them all. The reverse need not hold."""
    return _Conditions(fields).of(predicate)


@dataclass(frozen=True)
class _Conditions:
    fields: Mapping[Column, TableColumn]

    def of(self, predicate: Expr) -> tuple[Condition, ...]:
        return tuple(found for term in conjuncts(predicate) for found in self._of_term(term))

    def _of_term(self, term: Expr) -> Iterator[Condition]:
        match term:
            case Call("or"):
                yield from _any_of([self.of(each) for each in operands("or", term)])
            case Call("in", (subject, *items)):
                yield from _any_of([tuple(self._compared(subject, "=", item)) for item in items])
            case Call("like", (Column() as column, Literal(str(pattern)))):
                parts = _LIKE_SPECIAL.split(pattern)
                for at, part in enumerate(parts):
                    yield Containing(self.fields[column], part, at == 0, at == len(parts) - 1)
            case Call(
                "rlike" | "trino:regexp_like", (Column() as column, Literal(str(pattern)) as regex)
            ):
                if _PLAIN_REGEX.fullmatch(pattern) and not isinstance(regex, EscapedText):
                    yield Containing(self.fields[column], pattern)
            case Call(name, (left, right)) if name in _MIRRORED:
                yield from self._compared(left, name, right)
                yield from self._compared(right, _MIRRORED[name], left)

    def _compared(self, subject: Expr, operator: str, other: Expr) -> Iterator[Condition]:
        if not isinstance(other, Literal) or (value := other.value) is None:
            return
        match subject:
            case Column():
                yield Bound(self.fields[subject], operator, value)  # type: ignore[arg-type]
            case Call(name, (Column() as column, *_)) if name in _GIVE_A_PART and operator == "=":
                if isinstance(value, str):
                    yield Containing(self.fields[column], value)
            case Call("instr" | "trino:strpos", (Column() as column, Literal(str(text)))) | Call(
                "locate", (Literal(str(text)), Column() as column)
            ) if (operator, value) in ((">", 0), (">=", 1), ("=", 1)):
                yield Containing(self.fields[column], text)
            case Call():
                for column, side, limit in period_bounds(subject, operator, value):
                    yield Bound(self.fields[column], side, limit)


def _any_of(alternatives: list[tuple[Condition, ...]]) -> Iterator[AnyOf]:
    if all(alternatives) and len(alternatives) <= _MOST_ALTERNATIVES:
        yield AnyOf(tuple(alternatives))
