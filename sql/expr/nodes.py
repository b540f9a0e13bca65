"""Typed expressions. Every implicit cast of Hive's is explicit in them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from warre.core.dialects import Dialect
from warre.core.types.data_types import BOOLEAN, DataType
from warre.udfs.binding import Aggregator, Scalar
from warre.udfs.python.functions import UserFunction

_column_ids = itertools.count()
_working_ids = itertools.count(-1, -1)


class _Node:
    """Properties of a whole expression tree, computed once since planning reads them often."""

    reads: frozenset[Column] = frozenset()
    may_fail = False
    is_volatile = False  # evaluating it again on the same row may give another value
    has_subquery = False

    def _inherit(self, arguments: tuple[Expr, ...], may_fail: bool, is_volatile: bool) -> None:
        vars(self).update(
            reads=frozenset().union(*(argument.reads for argument in arguments)),
            may_fail=may_fail or any(argument.may_fail for argument in arguments),
            is_volatile=is_volatile or any(argument.is_volatile for argument in arguments),
            has_subquery=self.has_subquery or any(a.has_subquery for a in arguments),
        )


@dataclass(frozen=True, eq=False)
class Column(_Node):
    """A column of a plan. Columns compare by identity; the name is only for display."""

    name: str
    type: DataType
    id: int = field(default_factory=_column_ids.__next__)

    @property
    def reads(self) -> frozenset[Column]:  # type: ignore[override]
        return frozenset((self,))

    @property
    def key(self) -> str:
        """Its name in a Polars frame, where users' names could clash or read as patterns."""
        return f"c{self.id}"

    def fresh(self) -> Column:
        return Column(self.name, self.type)

    @classmethod
    def working(cls, name: str, type: DataType) -> Column:
        """A temporary column for an operator. Its id is negative, so no plan's column has it."""
        return cls(name, type, next(_working_ids))


@dataclass(frozen=True, eq=False)
class Literal(_Node):
    """`value` is the Python object that Polars gives for a cell of `polars_type(type)`."""

    value: Any
    type: DataType

    @cached_property
    def _identity(self) -> tuple[str, DataType]:
        return repr(self.value), self.type  # tells -0.0 from 0.0, and lists cannot be hashed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


@dataclass(frozen=True, eq=False)
class EscapedText(Literal):
    r"""A string literal with unknown escapes, such as '\d'.

    `value` drops those backslashes, as Hive does. `regex` keeps them, for use as a pattern.
    """

    regex: str


@dataclass(frozen=True)
class Call(_Node):
    """A built-in function or operator. A cast is a call too, named `cast`.

    `other_dialect` is set if the call is from a view or macro in another dialect than the
    session's. Its result may then differ, so it must not compare equal to the session's own call.
    """

    name: str
    arguments: tuple[Expr, ...]
    type: DataType
    implementation: Scalar = field(compare=False, repr=False)
    other_dialect: Dialect | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self._inherit(self.arguments, self.implementation.may_fail, self.implementation.volatile)

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, self.arguments))

    def __hash__(self) -> int:
        return self._hash


@dataclass(frozen=True)
class UserCall(_Node):
    function: UserFunction
    arguments: tuple[Expr, ...]

    def __post_init__(self) -> None:
        self._inherit(self.arguments, may_fail=True, is_volatile=True)

    @property
    def type(self) -> DataType:
        return self.function.result


@dataclass(frozen=True, eq=False)
class Plan:
    """The base of the nodes in `sql.plan.nodes`. It is here because a `Subquery` holds one.

    Nodes compare by identity. No column is defined twice in one plan.
    """

    @property
    def columns(self) -> tuple[Column, ...]:
        raise NotImplementedError

    @property
    def inputs(self) -> tuple[Plan, ...]:
        return ()

    def with_inputs(self, *inputs: Plan) -> Plan:
        return self

    def map_inputs(self, change: Callable[[Plan], Plan]) -> Plan:
        inputs = self.inputs
        changed = tuple(map(change, inputs))
        return self if changed == inputs else self.with_inputs(*changed)

    def walk(self) -> Iterator[Plan]:
        """Each node before its inputs, from left to right."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.inputs[::-1]


class SubqueryKind(Enum):
    SCALAR = auto()
    EXISTS = auto()
    IN = auto()  # whether `test` is true of a row, with the NULL logic of IN
    ROWS = auto()  # no value: a `Lateral` node joins its rows


@dataclass(frozen=True)
class Subquery(_Node):
    """A subquery in an expression. The optimizer's first rule turns every one into a join.

    If it is correlated, `plan` and `test` read the columns `parameters`, whose values are the outer
    row's `arguments`.
    """

    kind: SubqueryKind
    plan: Plan
    test: Expr
    parameters: tuple[Column, ...]
    arguments: tuple[Expr, ...]

    has_subquery = True

    def __post_init__(self) -> None:
        self._inherit(self.arguments, may_fail=False, is_volatile=False)

    @property
    def type(self) -> DataType:
        return self.plan.columns[0].type if self.kind is SubqueryKind.SCALAR else BOOLEAN


Expr = Column | Literal | Call | UserCall | Subquery

TRUE = Literal(True, BOOLEAN)
FALSE = Literal(False, BOOLEAN)


@dataclass(frozen=True)
class AggregateCall:
    """`count(*)` has no arguments."""

    name: str
    arguments: tuple[Expr, ...]
    distinct: bool
    implementation: Aggregator = field(compare=False, repr=False)
    other_dialect: Dialect | None = field(default=None, repr=False)

    @property
    def type(self) -> DataType:
        return self.implementation.result


def arguments_of(expr: Expr) -> tuple[Expr, ...]:
    return () if isinstance(expr, Column | Literal) else expr.arguments


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node of the expression; one that is shared comes once."""
    pending, seen = [expr], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            pending.extend(arguments_of(node))


def columns_in(*exprs: Expr) -> set[Column]:
    return set().union(*(expr.reads for expr in exprs))


def is_harmless(expr: Expr) -> bool:
    """Whether it can neither fail nor vary, so that it is safe to evaluate early or twice."""
    return not (expr.may_fail or expr.is_volatile)


def is_constant(expr: Expr) -> bool:
    return not (expr.reads or expr.is_volatile or expr.has_subquery)


def with_arguments(expr: Expr, arguments: Iterable[Expr]) -> Expr:
    """The same call on other arguments of the same types."""
    changed = tuple(arguments)
    if isinstance(expr, Column | Literal) or all(
        old is new for old, new in zip(expr.arguments, changed, strict=True)
    ):
        return expr
    return replace(expr, arguments=changed)


def rewrite(expr: Expr, replacement: Callable[[Expr], Expr | None]) -> Expr:
    """Replace the outermost nodes for which `replacement` gives an expression."""
    if isinstance(expr, Column):
        return replacement(expr) or expr
    done: dict[int, Expr] = {}

    def visit(node: Expr) -> Expr:
        if id(node) not in done:
            found = replacement(node)
            done[id(node)] = found or with_arguments(node, map(visit, arguments_of(node)))
        return done[id(node)]

    return visit(expr)


def substitute(expr: Expr, definitions: Mapping[Column, Expr]) -> Expr:
    return rewrite(expr, lambda node: definitions.get(node) if isinstance(node, Column) else None)


def operands(name: str, expr: Expr) -> list[Expr]:
    """The terms of nested `and` or `or` calls, from left to right."""
    if isinstance(expr, Call) and expr.name == name:
        return [term for argument in expr.arguments for term in operands(name, argument)]
    return [expr]


def conjuncts(predicate: Expr) -> list[Expr]:
    return [term for term in operands("and", predicate) if term != TRUE]
