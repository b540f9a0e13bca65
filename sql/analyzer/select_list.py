"""The select list: its stars expanded, its columns named, and the positions that refer to it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.settings import QUOTED_IDENTIFIERS
from warre.core.types.data_types import INT
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.likely_mistakes import check_alias
from warre.sql.analyzer.scope import Scope, ScopeColumn, readable
from warre.sql.expr.nodes import Column, Expr


@dataclass(frozen=True)
class Item:
    name: str
    value: Expr


def select_items(nodes: Sequence[exp.Expr], binder: Binder) -> list[Item]:
    """Bind the select list. An item may use an earlier alias, if no column has that name.

    As in Hive, an expression with no alias is named for its position: `_c0`, `_c1`...
    """
    items: list[Item] = []
    binder = replace(binder, alias_fallback=partial(value_named, items))
    for node in nodes:
        if entries := _expansion(node, binder):
            names = node.meta.get("names") or [entry.name for entry in entries]
            if len(names) != len(entries):
                raise binder.context.error(node, f"{len(names)} names for {len(entries)} columns")
            items.extend(map(Item, names, (entry.value for entry in entries)))
        elif isinstance(node, exp.Alias):
            value, alias = binder.context.parts(node, "this", "alias")
            check_alias(node, binder.scope, binder.context)
            items.append(Item(alias.name, binder.bind(value)))
        else:
            unnamed = f"{binder.context.dialect.unnamed_column}{len(items)}"
            name = node.name if isinstance(node, exp.Column | exp.Dot) else unnamed
            items.append(Item(name, binder.bind(node)))
    return items


def value_named(items: Sequence[Item], name: str) -> Expr | None:
    named = Scope(tuple(ScopeColumn((), name, item.value) for item in items if item.name == name))
    return entry.value if (entry := named.find(name)) else None


def seeing_aliases(binder: Binder, nodes: Sequence[exp.Expr]) -> Binder:
    """A binder for WHERE that binds a select alias on demand, since the list is bound later."""

    def value(name: str) -> Expr | None:
        places = [at for at, n in enumerate(nodes) if isinstance(n, exp.Alias) and n.alias == name]
        if len(places) != 1:
            return None
        if name not in values:
            values[name] = None  # in its own expression, it is not an alias
            values[name] = seeing.bind(nodes[places[0]].this)
        if (found := values[name]) and found.is_volatile:
            raise SemanticError(
                f"{name!r} may have another value each time that it is computed; "
                "select it in a subquery, and filter that"
            )
        return found

    values: dict[str, Expr | None] = {}
    seeing = replace(binder, alias_fallback=value)
    return seeing


def with_casts_named(
    items: Sequence[Item], nodes: Sequence[exp.Expr], binder: Binder
) -> list[Item]:
    """Name each CAST of a column after that column, unless the name is taken.

    Hive does so in a plain SELECT from one table.
    """
    taken = {item.name for item in items}
    names: dict[int, str] = {}
    position = 0
    for node in nodes:
        column = _cast_column(node, binder)
        if column and column.name not in taken:
            names[position] = column.name
            taken.add(column.name)
        position += len(_expansion(node, binder) or [node])
    return [Item(names.get(at, item.name), item.value) for at, item in enumerate(items)]


def listed(nodes: Sequence[exp.Expr]) -> Iterator[exp.Expr]:
    """The keys of a clause, without the parentheses that Hive allows: `GROUP BY (a, b)`."""
    for node in nodes:
        yield from node.expressions if isinstance(node, exp.Tuple) else (node,)


def is_position(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and node.this.type is INT


def item_at(node: exp.Expr, items: Sequence[Item], context: Context) -> Item:
    position: int = node.this.value
    if not 1 <= position <= len(items):
        message = f"position {position} is not in the select list, which has 1 to {len(items)}"
        raise context.error(node, message)
    return items[position - 1]


def _cast_column(node: exp.Expr, binder: Binder) -> Column | None:
    if not isinstance(node, exp.Cast) or not isinstance(node.this, exp.Column | exp.Dot):
        return None
    if binder.context.dialect.trino_grammar:
        return None
    if isinstance(node.this, exp.Column) and not binder.scope.candidates(node.this.name):
        return None  # an alias
    value = binder.bind(node.this)
    return value if isinstance(value, Column) else None


def _expansion(node: exp.Expr, binder: Binder) -> list[ScopeColumn] | None:
    """The columns that a star or a backticked regex expands to, or None for any other item."""
    if isinstance(node, exp.Star):
        return binder.star(node)
    if not isinstance(node, exp.Column | exp.Dot) or binder.context.settings[QUOTED_IDENTIFIERS]:
        return None
    is_qualified = isinstance(node, exp.Dot)
    if not (node.expression if is_qualified else node.this).quoted:
        return None
    try:
        pattern = re.compile(node.name)
    except re.error as error:
        raise binder.context.error(node, f"bad pattern for column names: {error}") from None
    candidates = binder.scope.star((node.this.name,) if is_qualified else ())
    return readable([entry for entry in candidates if pattern.fullmatch(entry.name)])
