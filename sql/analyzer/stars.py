"""The columns for which a star stands: `*`, `t.*` or `struct.*`, with EXCEPT, REPLACE, RENAME."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.types.data_types import STRING, StructType
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Qualifier, Scope, ScopeColumn
from warre.sql.expr.nodes import Expr, Literal

Bind = Callable[[exp.Expr], Expr]


def star_columns(node: exp.Star, scope: Scope, bind: Bind, context: Context) -> list[ScopeColumn]:
    _, left_out, replaced, renamed = context.parts(node, "this", "except_", "replace", "rename")
    whole = Scope(tuple(_all_columns(node, scope, bind, context)))
    changes: dict[ScopeColumn, ScopeColumn | None] = {}
    for item in replaced or ():
        value = bind(item.this)
        changes |= {e: replace(e, value=value) for e in _named(item.args["alias"], whole, context)}
    for item in renamed or ():
        for entry in _named(item.this, whole, context):
            changes[entry] = replace(changes.get(entry) or entry, name=item.alias)
    for name in left_out or ():
        column, fields = _column_and_fields(name, whole)
        for entry in _named(column, whole, context):
            if fields and (current := changes.get(entry, entry)):
                with context.errors_at(name):
                    changes[entry] = replace(
                        current, value=_without(current.value, fields, context)
                    )
            else:
                changes[entry] = None
    if not changes:
        return list(whole.entries)
    kept = [changed for entry in whole.entries if (changed := changes.get(entry, entry))]
    if not kept:
        raise context.error(node, "this leaves out every column")
    return kept


def qualifier_of(node: exp.Expr) -> Qualifier | None:
    """The names in `a`, `a.b` or `a.b.c`, which could name a table. None for any other node."""
    names: Qualifier = ()
    while isinstance(node, exp.Dot) and len(names) < 2:
        names, node = (node.name, *names), node.this
    return (node.name, *names) if isinstance(node, exp.Column) else None


def _all_columns(node: exp.Star, scope: Scope, bind: Bind, context: Context) -> list[ScopeColumn]:
    owner = node.this
    qualifier = qualifier_of(owner) if owner else ()
    if qualifier is not None and (entries := scope.star(qualifier)):
        return [replace(entry, hidden=False) if entry.hidden else entry for entry in entries]
    if not owner:
        raise context.error(node, "* needs a FROM clause")
    if isinstance(owner, exp.Column) and not scope.candidates(owner.name):
        raise scope.unknown_table(owner.name).at(context.syntax.position(owner))
    value = bind(owner)
    if not isinstance(value.type, StructType):
        raise context.error(node, f"a table or a struct must come before .*, not {value.type}")
    return [
        ScopeColumn(
            (), field.name.lower(), context.builder.call(".", (value, Literal(field.name, STRING)))
        )
        for field in value.type.fields
    ]


def _column_and_fields(node: exp.Expr, columns: Scope) -> tuple[exp.Expr, list[str]]:
    """Split `t.s.a` into the column `t.s` and the path to one of its fields."""
    path = qualifier_of(node)
    if isinstance(node, exp.Dot) and not (path and columns.star(path[:-1])):
        column, fields = _column_and_fields(node.this, columns)
        return column, [*fields, node.name]
    return node, []


def _without(struct: Expr, path: Sequence[str], context: Context) -> Expr:
    call = context.builder.call
    call(".", (struct, Literal(path[0], STRING)))  # fails if there is no such field
    if not isinstance(struct.type, StructType):
        raise SemanticError(f"only a struct's field can be left out, and this is {struct.type}")
    arguments: list[Expr] = []
    for field in struct.type.fields:
        name = Literal(field.name, STRING)
        if field.name != path[0]:
            arguments += [name, call(".", (struct, name))]
        elif path[1:]:
            arguments += [name, _without(call(".", (struct, name)), path[1:], context)]
    if not arguments:
        raise SemanticError("this leaves out every field; leave out the struct itself")
    smaller = call("named_struct", arguments)
    return call("case", (call("isnotnull", [struct]), smaller, Literal(None, smaller.type)))


def _named(node: exp.Expr, columns: Scope, context: Context) -> list[ScopeColumn]:
    path = (node.name,) if isinstance(node, exp.Identifier) else qualifier_of(node)
    if path is None:
        raise context.error(node, "expected the name of a column")
    if found := columns.candidates(path[-1], path[:-1]):
        return found
    raise columns.unknown_column(".".join(path)).at(context.syntax.position(node))
