"""Calls with OVER, and the WINDOW clause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from warre.core.errors import SemanticError, unknown_name
from warre.core.types.data_types import MapType
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.window_frames import bind_frame, counts_groups
from warre.sql.analyzer.select_list import listed
from warre.sql.expr.builder import analytic_call
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import FALSE, TRUE, Column, Expr, Literal, columns_in, is_constant
from warre.sql.expr.window_calls import Frame, WindowCall
from warre.sql.plan.nodes import Plan, SortKey, Window
from warre.sql.plan.traversal import widened
from warre.udfs.binding import Analytic
from warre.udfs.python.kinds import UserAggregate
from warre.udfs.registry import AggregateFunction, AnalyticFunction

_SHIFTS = ("lag", "lead")
_NEAREST = {"lag": ("last_value", Frame(None, -1)), "lead": ("first_value", Frame(1, None))}
_MOST_STEPS = 32
_SKIP_NULLS = ("first_value", "last_value")


@dataclass(frozen=True)
class _Key:
    value: Expr
    descending: bool
    nulls_last: bool


@dataclass(frozen=True)
class _Layout:
    """How a window partitions and orders the rows. Calls with equal layouts share one sort."""

    keys: tuple[Expr, ...]
    order: tuple[_Key, ...]

    @property
    def exprs(self) -> tuple[Expr, ...]:
        return (*self.keys, *(key.value for key in self.order))


class Windows:
    """Collects one SELECT's window calls. `bind` replaces each by a column that `plan` computes."""

    def __init__(self, definitions: Sequence[exp.Window] | None, context: Context) -> None:
        self._context = context
        self._calls: dict[tuple[_Layout, WindowCall], Column] = {}
        self._named: dict[str, exp.Window] = {}
        for definition in definitions or ():
            if self._named.setdefault(definition.name, definition) is not definition:
                raise context.error(definition, f"window {definition.name!r} is defined twice")

    @property
    def applies(self) -> bool:
        return bool(self._calls)

    def bind(self, node: exp.Expr, binder: Binder) -> Expr:
        if not isinstance(node, exp.Window):
            raise SemanticError(f"{node.name} needs an OVER clause")
        keys, order, frame_node = self._clauses(node)
        in_clauses = replace(binder, clause="OVER", windows=None)
        layout = self._layout(keys, order, in_clauses)
        if counts_groups(frame_node):
            layout = self._by_groups(layout)
        frame = bind_frame(frame_node, [key.value.type for key in layout.order], in_clauses)
        inner = replace(binder, windows=partial(self._nested, layout))
        with self._context.errors_at(node.this):
            if node.this.name in _SHIFTS and node.this.args.get("nulls") == "ignore":
                return self._shifted_past_nulls(layout, node.this, inner)
            return self._column(layout, self._call(node.this, frame, inner))

    def refuse_in(self, clause: str, exprs: Sequence[Expr], node: exp.Expr) -> None:
        """Fail if a clause refers to a window call, as it could through an alias or a position."""
        if not columns_in(*exprs).isdisjoint(self._calls.values()):
            raise self._context.error(node, f"{clause} cannot refer to a window function")

    def plan(self, plan: Plan, over_rows: Callable[[Sequence[Expr]], Sequence[Expr]]) -> Plan:
        """Add the `Window` nodes. `over_rows` rewrites expressions to read the plan's columns."""
        named: dict[Expr, Expr] = {}  # a key that several windows compute needs one shuffle
        for layout, calls in self._steps():
            values = over_rows(layout.exprs)
            plan, columns = widened(plan, [named.get(value, value) for value in values])
            named.update(zip(values, columns, strict=True))
            ordered = zip(columns[len(layout.keys) :], layout.order, strict=True)
            order = tuple(SortKey(c, key.descending, key.nulls_last) for c, key in ordered)
            calls = {
                c: replace(f, arguments=tuple(over_rows(f.arguments))) for c, f in calls.items()
            }
            plan = Window(plan, columns[: len(layout.keys)], order, calls)
        return plan

    def _steps(self) -> list[tuple[_Layout, dict[Column, WindowCall]]]:
        """The calls grouped by layout, in the order in which to compute them.

        A call comes after those that it reads. Then fewer partition keys come first, since a
        shuffle on those also serves a later window that partitions by more.
        """
        depths: dict[Column, int] = {}
        steps: dict[tuple[int, _Layout], dict[Column, WindowCall]] = defaultdict(dict)
        for (layout, call), column in self._calls.items():
            read = columns_in(*layout.exprs, *call.arguments)
            depths[column] = 1 + max((depths.get(each, 0) for each in read), default=0)
            steps[depths[column], layout][column] = call
        partitionings = [layout.keys for _, layout in steps]

        def turn(step: tuple[int, _Layout]) -> tuple[int, bool, int, int]:
            depth, keys = step[0], step[1].keys
            return depth, not keys, len(keys), partitionings.index(keys)

        return [(step[1], steps[step]) for step in sorted(steps, key=turn)]

    def _column(self, layout: _Layout, call: WindowCall) -> Column:
        return self._calls.setdefault((layout, call), Column(call.name, call.type))

    def _by_groups(self, layout: _Layout) -> _Layout:
        if not layout.order:
            raise SemanticError("a frame of GROUPS needs ORDER BY")
        number = self._column(layout, analytic_call("dense_rank"))
        return replace(layout, order=(_Key(number, descending=False, nulls_last=False),))

    def _shifted_past_nulls(self, layout: _Layout, node: exp.Expr, binder: Binder) -> Expr:
        """Compute lag or lead with IGNORE NULLS.

        An offset of n becomes n chained calls of last_value or first_value that skip NULLs.
        """
        builder = self._context.builder
        name, nodes, _ = self._context.parts(node, "this", "expressions", "nulls")
        value, *others = builder.analytic(name, binder.arguments(nodes)).arguments
        steps = evaluate(others[0]) if others else 1
        if steps > _MOST_STEPS:
            raise SemanticError(f"with IGNORE NULLS, {name} goes at most {_MOST_STEPS} values away")
        nearest, frame = _NEAREST[name]
        has_value, found = builder.call("isnotnull", [value]), value
        for _ in range(steps):
            of_values = builder.call("case", (has_value, found, Literal(None, value.type)))
            call = builder.analytic(nearest, [of_values, TRUE])
            found = self._column(layout, replace(call, frame=frame))
        return builder.call("coalesce", (found, others[1])) if steps and others[1:] else found

    def _nested(self, layout: _Layout, node: exp.Expr, binder: Binder) -> Column:
        """Bind lag or lead inside another window call. As in Hive, it uses that window."""
        if isinstance(node, exp.Window) or node.name not in _SHIFTS:
            raise SemanticError("a window function cannot be used in the argument of another")
        return self._column(layout, self._call(node, Frame(), binder))

    def _clauses(
        self, node: exp.Window, seen: tuple[str, ...] = ()
    ) -> tuple[list[exp.Expr], exp.Order | None, exp.WindowSpec | None]:
        """A window's PARTITION BY, ORDER BY and frame, each inherited from its base if left out."""
        keys, order, frame, base, *_ = self._context.parts(
            node, "partition_by", "order", "spec", "alias", "this", "over"
        )
        if not base:
            return keys or [], order, frame
        name = base.name.lower()
        if name not in self._named:
            raise unknown_name("window", name, self._named)
        if name in seen:
            raise SemanticError(f"window {name!r} is defined in terms of itself")
        base_keys, base_order, base_frame = self._clauses(self._named[name], (*seen, name))
        return keys or base_keys, order or base_order, frame or base_frame

    def _layout(self, keys: Sequence[exp.Expr], order: exp.Order | None, binder: Binder) -> _Layout:
        as_key = self._context.builder.equality_key
        values = dict.fromkeys(as_key(binder.bind(key)) for key in listed(keys))
        sort_keys = []
        for node in order.expressions if order else ():
            value, descending, first = self._context.parts(node, "this", "desc", "nulls_first")
            sort_keys.append(_Key(as_key(binder.bind(value)), bool(descending), not first))
        binder.check_keys(
            [*listed(keys), *(key.this for key in (order.expressions if order else ()))]
        )
        layout = _Layout(tuple(v for v in values if not is_constant(v)), tuple(sort_keys))
        if any(isinstance(value.type, MapType) for value in layout.exprs):
            raise SemanticError("a window cannot be partitioned or ordered by a map")
        return layout

    def _call(self, node: exp.Expr, frame: Frame, binder: Binder) -> WindowCall:
        name = node.name if isinstance(node, exp.Anonymous) else ""
        environment = self._context.environment
        function = environment.user_functions.get(name) or environment.builder.functions.get(name)
        if isinstance(function, AggregateFunction | UserAggregate):
            call = binder.aggregate_call(node, in_window=True)
            if call.implementation.user and any(frame.in_months):
                raise self._context.unsupported(node, "a Python aggregate over a frame of months")
            return WindowCall(call.name, call.arguments, call.implementation, call.distinct, frame)
        if not isinstance(function, AnalyticFunction):
            binder.bind(node)  # an unknown function has a better error of its own
            raise SemanticError("OVER is for window functions and aggregates, and this is neither")
        name, nodes, nulls = self._context.parts(node, "this", "expressions", "nulls")
        arguments = binder.arguments(nodes)
        if nulls and name in _SKIP_NULLS and len(arguments) == 1:
            arguments.append(TRUE if nulls == "ignore" else FALSE)
        elif nulls == "ignore":
            raise self._context.unsupported(node, f"IGNORE NULLS on this call of {name}")
        bound = self._context.builder.analytic(name, arguments)
        assert isinstance(bound.implementation, Analytic)
        return replace(bound, frame=frame) if bound.implementation.reads_frame else bound
