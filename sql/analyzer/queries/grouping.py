"""GROUP BY, aggregates, and the rule that all else must be computed from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.settings import BOTH_BY_POSITION, GROUP_BY_POSITION
from warre.core.types.data_types import BIGINT
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.grouping_sets import MAX_KEYS, KeySet, keys_and_sets, set_id
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.select_list import Item, is_position, item_at, value_named
from warre.sql.expr.builder import aggregate_call, operator
from warre.sql.expr.nodes import (
    AggregateCall,
    Column,
    Expr,
    Literal,
    columns_in,
    is_constant,
    rewrite,
    walk,
)
from warre.sql.plan.nodes import Aggregate, GroupingSets, Plan
from warre.sql.plan.traversal import widened


class Grouping:
    """The grouping of one SELECT. Binding its clauses fills `calls`; `plan` is called after."""

    def __init__(self, clause: exp.Group | None, source: Relation, context: Context) -> None:
        self.calls: dict[AggregateCall, Column] = {}
        self.groupings: dict[tuple[Expr, ...], Column] | None = {} if clause else None
        self.key_nodes, self._set_nodes = keys_and_sets(clause, context) if clause else ([], None)
        self._clause = clause
        self._source = source
        self._context = context
        self._input = source.plan
        self._keys: dict[Expr, Column] = {}
        self._shown: dict[Expr, Expr] = {}
        self.keys: list[Expr] = []
        self._sets: GroupingSets | None = None

    @property
    def applies(self) -> bool:
        return self._clause is not None or bool(self.calls)

    def settled_names(self) -> Scope | None:
        """The names that GROUP BY disambiguates.

        After `GROUP BY a.k`, Hive reads a bare `k` as that key, even if other tables have a `k`.
        """
        scope = self._source.scope
        entries = [
            entry
            for node in self.key_nodes
            if isinstance(node, exp.Dot) and len(scope.candidates(node.name)) > 1
            for entry in scope.candidates(node.name, (node.this.name,))
        ]
        return Scope(tuple(entries)) if entries else None

    def bind_keys(self, items: Sequence[Item], aliases: Scope) -> None:
        """Bind the keys. A name means a column if there is one, and otherwise a select alias."""
        binder = Binder(
            self._context,
            self._source.scope,
            "GROUP BY",
            alias_fallback=partial(value_named, items),
        )
        keys = [self._key(node, items, binder) for node in self.key_nodes]
        selected = [item.value for item in items]
        replace(binder, aliases=aliases).check_keys(
            [node for node, key in zip(self.key_nodes, keys, strict=True) if key not in selected]
        )
        if self._clause and self._clause.args.get("all"):
            of_rows = set(self._source.plan.columns)
            keys = [value for value in selected if columns_in(value) <= of_rows]
        compared = list(map(self._context.builder.equality_key, keys))
        self._input, columns = widened(self._source.plan, compared)
        self._keys = dict(zip(keys, columns, strict=True))
        self.keys = keys
        if self._set_nodes is not None:
            self._bind_sets(self._set_nodes, lambda node: self._key(node, items, binder))
        pairs = zip(keys, compared, strict=True)
        self._shown = {key: self._one_of_group(key) for key, form in pairs if form is not key}

    def _one_of_group(self, key: Expr) -> Expr:
        """One of a group's values of a key that is compared in another form."""
        builder = self._context.builder
        call = aggregate_call("any_value", key)
        value = self.calls.setdefault(call, builder.column("key", key.type, [key]))
        is_known = operator("isnotnull", self._keys[key])  # a grouping set may leave the key out
        return operator("case", is_known, value, Literal(None, key.type)) if self._sets else value

    def is_key(self, expr: Expr) -> bool:
        return expr in self._keys

    def plan(self) -> Plan:
        calls = {column: call for call, column in self.calls.items()}
        if self._sets:
            return replace(self._sets, calls=calls)
        return Aggregate(self._input, tuple(self._keys.values()), calls)

    def over_groups(
        self,
        exprs: Sequence[Expr],
        mentions: Mapping[Expr, exp.Expr],
        selected: Callable[[Expr], Expr | None] | None = None,
    ) -> list[Expr]:
        """Rewrite expressions to read the aggregate's output. An ungrouped column is an error.

        `selected` finds an output column that already holds a subexpression.
        """
        outputs: dict[Expr, Expr] = {**self._keys, **self._shown}
        keys = {k: c for k, c in outputs.items() if not is_constant(k)}
        keys |= {column: self._grouping(of) for of, column in (self.groupings or {}).items()}
        ungrouped = set(self._source.plan.columns)

        def replacement(expr: Expr) -> Expr | None:
            found = (selected(expr) if selected else None) or keys.get(expr)
            if not found and expr in ungrouped:
                raise self._not_grouped(expr, mentions)
            return found

        # A constant key is NULL in the sets that omit it, but only where it is a whole expression.
        nullable = {k: c for k, c in outputs.items() if self._sets and is_constant(k)}
        return [nullable.get(expr) or rewrite(expr, replacement) for expr in exprs]

    def _bind_sets(self, sets: Sequence[KeySet], bind: Callable[[exp.Expr], Expr]) -> None:
        """Bind the grouping sets. As in Hive, a set that is listed twice gives its rows once."""
        if len(self.keys) > MAX_KEYS:
            raise self._error(f"GROUP BY with grouping sets may have at most {MAX_KEYS} keys")
        if not any(sets):
            raise self._error("at least one grouping set must have a key")
        bound = dict(zip(self.key_nodes, self.keys, strict=True))
        for node in (node for nodes in sets for node in nodes if node not in bound):
            bound[node] = bind(node)
            if bound[node] not in self._keys:
                raise self._context.error(node, "a key of a grouping set must be in GROUP BY")
        sources, self._keys = self._keys, {key: c.fresh() for key, c in self._keys.items()}
        by_id = {}
        for kept in ({bound[node] for node in nodes} for nodes in sets):
            own = tuple(column for key, column in self._keys.items() if key in kept)
            by_id[set_id([key not in kept for key in self.keys])] = own
        keys = {self._keys[key]: source for key, source in sources.items()}
        self._sets = GroupingSets(self._input, keys, {}, Column("grouping__id", BIGINT), by_id)

    def _grouping(self, keys: Sequence[Expr]) -> Expr:
        """The value of grouping() for these keys or, with none, of GROUPING__ID."""
        if not all(map(self.is_key, keys)):
            raise self._error("each argument of grouping must be a key of GROUP BY")
        if not (self._sets or keys):
            raise self._error("GROUPING__ID needs GROUPING SETS, ROLLUP or CUBE")
        if not self._sets:
            return Literal(0, BIGINT)
        if not keys:
            return self._sets.set_id
        bits = (set_id([key == other for other in self.keys]) for key in keys)
        masks = (Literal(bit, BIGINT) for bit in bits)
        return self._context.builder.call("grouping", (self._sets.set_id, *masks))

    def _error(self, message: str) -> SemanticError:
        assert self._clause
        return self._context.error(self._clause, message)

    def _not_grouped(self, column: Expr, mentions: Mapping[Expr, exp.Expr]) -> SemanticError:
        value = column if column in mentions else next(v for v in mentions if column in walk(v))
        names = {entry.value: entry.name for entry in reversed(self._source.scope.entries)}
        name = next(names[part] for part in walk(value) if part in names)
        message = f"column {name!r} must be in GROUP BY or inside an aggregate"
        if any(map(is_position, self.key_nodes)) and not self._takes_positions():
            message += (
                f"; a number in GROUP BY is a position after SET {GROUP_BY_POSITION.key}=true"
            )
        return self._context.error(mentions[value], message)

    def _key(self, node: exp.Expr, items: Sequence[Item], binder: Binder) -> Expr:
        is_number = is_position(node) and self._takes_positions()
        value = item_at(node, items, self._context).value if is_number else binder.bind(node)
        if columns_in(value) & {*self.calls.values(), *(self.groupings or {}).values()}:
            raise self._context.error(node, "GROUP BY cannot refer to an aggregate")
        return value

    def _takes_positions(self) -> bool:
        settings = self._context.settings
        return settings[GROUP_BY_POSITION] or settings[BOTH_BY_POSITION]
