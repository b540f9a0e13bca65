"""The tables and columns that the cursor can see, in a statement too unfinished to analyze."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from warre.core.types.data_types import ArrayType, DataType, MapType, StructType
from warre.shell.completion.outline import (
    CURSOR,
    SET_OPERATORS,
    Group,
    Item,
    Level,
    clauses,
    name_at,
    path_ending,
    split_at,
    word_at,
)

Columns = Mapping[str, DataType | None]
"""The type is None where only the analyzer could tell it."""

_DEEPEST = 32
_BEFORE_TARGET = ("TABLE", "INTO", "VIEW", "DESCRIBE", "DESC", "FORMATTED", "EXTENDED")
_SEES_OUTPUT = ("ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "HAVING")


@dataclass(frozen=True)
class Scope:
    """`sources` are the tables of FROM by their aliases, and `named` the queries of WITH."""

    find_table: Callable[[Sequence[str]], Columns]
    sources: Sequence[tuple[str, Columns]] = ()
    named: Mapping[str, Columns] = field(default_factory=dict)
    depth: int = 0

    def at(self, levels: Sequence[Level]) -> Scope:
        """The scope of the innermost level, whose own sources come first."""
        scope = self
        for level in levels[:_DEEPEST]:
            if level.group.is_query:
                branch = len(split_at(level.before, *SET_OPERATORS)) - 1
                items = split_at(level.group.items, *SET_OPERATORS)[branch]
                scope = scope._with_named(level.group.items)
                clause, body = list(clauses(level.before))[-1]
                if level is levels[-1] or clause not in ("WITH", "FROM", "JOIN") or body[1:]:
                    scope = scope._within(items, clause)
        return scope

    def members(self, path: Sequence[str]) -> Columns:
        """What may follow `path.`: a table's columns, or a struct's fields."""
        for alias, columns in self.sources:
            if (alias,) == tuple(path):
                return columns
        return _fields(self._type_of(path))

    def _within(self, items: Sequence[Item], clause: str) -> Scope:
        own = self._own_sources(items) or self._target(items)
        if clause == "INSERT":
            own = self._target(items)
        scope = replace(self, sources=[*own, *self.sources])
        if clause in _SEES_OUTPUT:
            return replace(scope, sources=[*scope.sources, ("", self._output(items))])
        return scope

    def _with_named(self, items: Sequence[Item]) -> Scope:
        scope = self
        for body in (body for clause, body in clauses(items) if clause == "WITH"):
            for definition in split_at(body, ","):
                if (name := name_at(definition, 0)) and isinstance(query := definition[-1], Group):
                    columns = _listed(definition[1:-1]) or scope._output(query.items)
                    scope = replace(scope, named={**scope.named, name: columns})
        return scope

    def _own_sources(self, items: Sequence[Item]) -> list[tuple[str, Columns]]:
        sources: list[tuple[str, Columns]] = []
        for clause, body in clauses(items):
            if clause == "LATERAL":
                sources.append(replace(self, sources=sources)._lateral_view(body))
            elif clause in ("FROM", "JOIN", "UPDATE", "MERGE", "USING"):
                parts = split_at(body[1:] if clause == "MERGE" else body, ",")
                sources += [self._source(part) for part in parts if part]
        return sources

    def _target(self, items: Sequence[Item]) -> list[tuple[str, Columns]]:
        """The table that an INSERT, ALTER or DESCRIBE is about."""
        for index in range(len(items)):
            is_before = word_at(items, index) in _BEFORE_TARGET
            if is_before and (columns := self.find_table(_table_path(items[index + 1 :]))):
                return [("", columns)]
        return []

    def _source(self, items: Sequence[Item]) -> tuple[str, Columns]:
        """(query) | table, then [TABLESAMPLE (...)] [[AS] alias [(column, ...)]]"""
        path = _table_path(items)
        end = 2 * len(path) - 1
        if isinstance(items[0], Group):
            columns = self._output(items[0].items)
        elif end == 1 and path[0] in self.named:
            columns = self.named[path[0]]
        else:
            columns = self.find_table(path)
        end += 2 * (word_at(items, end) == "TABLESAMPLE")
        end += word_at(items, end) == "AS"
        if alias := name_at(items, end):
            return alias, _listed(items[end + 1 : end + 2]) or columns
        return path[-1], columns

    def _lateral_view(self, items: Sequence[Item]) -> tuple[str, Columns]:
        """VIEW [OUTER] function(argument) alias AS column, ..."""
        call = next((i for i, item in enumerate(items) if isinstance(item, Group)), 0)
        names = [name_at(part, 0) for part in split_at(items[call + 3 :], ",")]
        types: list[DataType | None] = []
        if items and isinstance(argument := items[call], Group):
            match name_at(items, call - 1), self._type_of(path_ending(argument.items)[0]):
                case "explode", ArrayType(element):
                    types = [element]
                case "explode", MapType(key, value):
                    types = [key, value]
                case "posexplode", ArrayType(element):
                    types = [None, element]
                case "inline", ArrayType(element) if not any(names):
                    return name_at(items, call + 1), _fields(element)
        columns = dict.fromkeys(filter(None, names)) | dict(zip(names, types, strict=False))
        return name_at(items, call + 1), columns

    def _output(self, query: Sequence[Item]) -> Columns:
        """The columns that a query gives."""
        if self.depth > _DEEPEST:
            return {}
        items = split_at(query, *SET_OPERATORS)[0]
        scope = replace(self, depth=self.depth + 1)._with_named(items)
        scope = replace(scope, sources=scope._own_sources(items))
        select_list = next((body for clause, body in clauses(items) if clause == "SELECT"), [])
        return dict(pair for part in split_at(select_list, ",") for pair in scope._selected(part))

    def _selected(self, items: Sequence[Item]) -> Iterator[tuple[str, DataType | None]]:
        last = len(items) - 1
        if word_at(items, last) == "*":
            only = name_at(items, last - 2)
            for alias, columns in self.sources:
                yield from columns.items() if only in ("", alias) else ()
        elif (name := name_at(items, last)) and items[last] is not CURSOR:
            value = items[:-2] if word_at(items, last - 1) == "AS" else items
            path, start = path_ending(value)
            yield name, None if start else self._type_of(path)

    def _type_of(self, path: Sequence[str]) -> DataType | None:
        for alias, columns in self.sources:
            steps = path[1:] if path[1:] and path[0] == alias else path
            if steps and steps[0] in columns:
                found = columns[steps[0]]
                for step in steps[1:]:
                    found = _element(found) if step == "[" else _fields(found).get(step)
                return found
        return None


def _table_path(items: Sequence[Item]) -> list[str]:
    path = [name_at(items, 0)]
    while word_at(items, 2 * len(path) - 1) == ".":
        path.append(name_at(items, 2 * len(path)))
    return path


def _listed(items: Sequence[Item]) -> Columns:
    """The names of a `(a, b)` that the items start with."""
    if not items or not isinstance(items[0], Group):
        return {}
    return dict.fromkeys(name_at(part, 0) for part in split_at(items[0].items, ","))


def _fields(data_type: DataType | None) -> Columns:
    match data_type:
        case StructType(fields):
            return {member.name.lower(): member.type for member in fields}
        case ArrayType(StructType(fields)):  # as in Hive, a field of each element
            return {member.name.lower(): ArrayType(member.type) for member in fields}
    return {}


def _element(data_type: DataType | None) -> DataType | None:
    match data_type:
        case ArrayType(element) | MapType(_, element):
            return element
    return None
