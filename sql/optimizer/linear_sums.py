"""Computes the sums and means of one integer, shifted or scaled by constants, from a single sum.

sum(x + 1), sum(x + 2)  ->  sum(x) + 1 * count(x), sum(x) + 2 * count(x)

If a row would overflow, so does the least or the greatest `x`, on which the arithmetic still runs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.types.data_types import BIGINT, INTEGERS
from warre.core.values.decimals import wide
from warre.sql.expr.builder import aggregate_call
from warre.sql.expr.nodes import AggregateCall, Call, Column, Expr, Literal, with_arguments
from warre.sql.optimizer.partial_states import UNITS, one_state
from warre.sql.plan.nodes import Aggregate, Plan, Project
from warre.sql.plan.traversal import bottom_up, map_parts
from warre.udfs.binding import Fold, Scalar

_FEWEST_SUMS = 2


@dataclass(frozen=True)
class _Line:
    """The `call` of `slope * x + offset`, which its argument computes."""

    call: AggregateCall
    x: Expr
    slope: int
    offset: int

    def at(self, x: Expr) -> Expr:
        (argument,) = self.call.arguments
        assert isinstance(argument, Call)
        return with_arguments(argument, (x if a is self.x else a for a in argument.arguments))


def share_linear_sums(plan: Plan) -> Plan:
    return map_parts(plan, lambda part: bottom_up(part, _share))


def _share(node: Plan) -> Plan:
    if not isinstance(node, Aggregate):
        return node
    families: dict[Expr, dict[Column, _Line]] = defaultdict(dict)
    for column, call in node.calls.items():
        if line := _as_line(call):
            families[line.x][column] = line
    calls, items = dict(node.calls), dict[Column, Expr]()
    for x, lines in families.items():
        if len(lines) < _FEWEST_SUMS:
            continue
        of_x = replace(next(iter(lines.values())).call, arguments=(x,))
        shared = [one_state(of_x, 0, BIGINT), one_state(of_x, 1, UNITS)]
        shared += [aggregate_call(name, x) for name in ("min", "max")]
        rows, total, *ends = columns = [Column(call.name, call.type) for call in shared]
        calls = {c: call for c, call in calls.items() if c not in lines}
        calls.update(zip(columns, shared, strict=True))
        checks = [line.at(end) for line in _outermost([*lines.values()]) for end in ends]
        checked = _after_checks(total, checks)
        items.update({column: _result(line, rows, checked) for column, line in lines.items()})
    if not items:
        return node
    return Project(replace(node, calls=calls), {c: items.get(c, c) for c in node.columns})


def _as_line(call: AggregateCall) -> _Line | None:
    """Arithmetic that wraps in place of failing is not linear."""
    is_sum = call.name in ("sum", "avg") and call.implementation.fold is Fold.SUM
    if not is_sum or call.distinct or len(call.arguments) > 1:  # as when it merges states
        return None
    (argument,) = call.arguments
    is_exact = isinstance(argument, Call) and argument.implementation.may_fail
    if not is_exact or argument.type not in INTEGERS or argument.is_volatile:
        return None
    match argument:
        case Call("+", (x, Literal(int(c))) | (Literal(int(c)), x)):
            return _Line(call, x, 1, c)
        case Call("-", (x, Literal(int(c)))):
            return _Line(call, x, 1, -c)
        case Call("-", (Literal(int(c)), x)):
            return _Line(call, x, -1, c)
        case Call("*", (x, Literal(int(c))) | (Literal(int(c)), x)):
            return _Line(call, x, c, 0)
    return None


def _outermost(lines: Sequence[_Line]) -> Iterator[_Line]:
    """Of parallel lines, the lowest and the highest overflow first."""
    for slope in dict.fromkeys(line.slope for line in lines):
        parallel = [line for line in lines if line.slope == slope]
        yield from (pick(parallel, key=lambda line: line.offset) for pick in (min, max))


def _after_checks(total: Column, checks: Sequence[Expr]) -> Call:
    def lower(value: pl.Expr, *checked: pl.Expr) -> pl.Expr:
        return pl.when(pl.all_horizontal(each.is_not_null() for each in checked)).then(value)

    arguments = (total, *dict.fromkeys(checks))
    implementation = Scalar(tuple(each.type for each in arguments), UNITS, lower)
    return Call("checked", arguments, UNITS, implementation)


def _result(line: _Line, rows: Column, total: Expr) -> Call:
    def lower(count: pl.Expr, units: pl.Expr) -> pl.Expr:
        own = units.to_physical() * wide(line.slope) + count * wide(line.offset)
        return line.call.implementation.final(count, own)

    name = f"linear_{line.call.name}[{line.slope}x{line.offset:+}]"  # calls compare by name
    implementation = Scalar((BIGINT, UNITS), line.call.type, lower, may_fail=True)
    return Call(name, (rows, total), line.call.type, implementation)
