"""The names that a clause can see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from warre.core.errors import Forbidden, SemanticError, unknown_name
from warre.sql.expr.nodes import Column, Expr, Literal, substitute
from warre.sql.plan.nodes import Plan, Shared

Qualifier = tuple[str, ...]
"""A table's alias, or else its catalog, database and name. A reference may be an end of it."""


@dataclass(frozen=True, eq=False)
class Withheld(Literal):
    """In place of a column that may not be read. It is a NULL, so that no oversight can show it."""

    refusal: str


@dataclass(frozen=True)
class ScopeColumn:
    """A name that a clause can see, and its value.

    A `hidden` one needs its qualifier, as each side's key does after JOIN ... USING. `*` leaves out
    a `virtual` one. As the argument of a scalar function, `*` also leaves out partition columns.
    """

    qualifier: Qualifier
    name: str
    value: Expr
    hidden: bool = False
    virtual: bool = False
    is_partition: bool = False

    @property
    def is_withheld(self) -> bool:
        return isinstance(self.value, Withheld)

    def is_in(self, qualifier: Qualifier) -> bool:
        if len(qualifier) == 2:  # a client that knows no catalogs quotes `lake.sales` as one name
            qualifier = (*qualifier[0].split(".", 1), qualifier[1])
        return self.qualifier[-len(qualifier) :] == qualifier if qualifier else not self.hidden

    def __str__(self) -> str:
        return ".".join((*self.qualifier[-1:], self.name))


def readable(entries: list[ScopeColumn]) -> list[ScopeColumn]:
    """The same entries, unless one of them is withheld."""
    for entry in entries:
        if isinstance(entry.value, Withheld):
            raise Forbidden(entry.value.refusal)
    return entries


@dataclass(frozen=True)
class Scope:
    entries: tuple[ScopeColumn, ...] = ()

    @staticmethod
    def of(columns: Iterable[Column], qualifier: Qualifier = ()) -> Scope:
        return Scope(tuple(ScopeColumn(qualifier, column.name, column) for column in columns))

    @cached_property
    def qualifiers(self) -> set[Qualifier]:
        return {entry.qualifier for entry in self.entries if entry.qualifier}

    @cached_property
    def _by_name(self) -> Mapping[str, list[ScopeColumn]]:
        by_name = defaultdict(list)
        for entry in self.entries:
            by_name[entry.name].append(entry)
        return by_name

    def beside(self, other: Scope, *, may_share_names: bool = False) -> Scope:
        """The scope of a join. Two tables may share a name if their databases differ."""
        for qualifier in () if may_share_names else other.qualifiers:
            if qualifier in self.qualifiers:
                message = f"two tables are called {qualifier[-1]!r}; give one of them another alias"
                raise SemanticError(message)
        return Scope(self.entries + other.entries)

    def over(self, old: Sequence[Column], new: Sequence[Column]) -> Scope:
        """The same names, for other columns that hold the same values."""
        copies = dict(zip(old, new, strict=True))
        return Scope(tuple(replace(e, value=substitute(e.value, copies)) for e in self.entries))

    def candidates(self, name: str, qualifier: Qualifier = ()) -> list[ScopeColumn]:
        return [entry for entry in self._by_name.get(name, ()) if entry.is_in(qualifier)]

    def find(self, name: str, qualifier: Qualifier = ()) -> ScopeColumn | None:
        found = readable(self.candidates(name, qualifier))
        if any(entry.value != found[0].value for entry in found[1:]):
            spellings = list(dict.fromkeys(map(str, found)))
            remedy = f"write {' or '.join(spellings)}" if spellings[1:] else "two have that name"
            raise SemanticError(f"column {name!r} is ambiguous: {remedy}")
        return found[0] if found else None

    def star(self, qualifier: Qualifier = ()) -> list[ScopeColumn]:
        return [entry for entry in self.entries if entry.is_in(qualifier) and not entry.virtual]

    def unknown_column(self, name: str, qualifier: Qualifier = ()) -> SemanticError:
        known = (entry.name for entry in self.star(qualifier) if not entry.is_withheld)
        return unknown_name("column", name, known)

    def unknown_table(self, name: str) -> SemanticError:
        return unknown_name("table or alias", name, (each[-1] for each in self.qualifiers))


@dataclass(frozen=True)
class Relation:
    """A plan, and the names of its columns. A query's scope lists its columns in order."""

    plan: Plan
    scope: Scope

    @staticmethod
    def of(plan: Plan) -> Relation:
        return Relation(plan, Scope.of(plan.columns))

    def shared(self) -> Relation:
        """Another reference to the same plan, with fresh columns."""
        columns = self.plan.columns
        use = Shared(self.plan, {column.fresh(): column for column in columns})
        return Relation(use, self.scope.over(columns, use.columns))

    def named(self, qualifier: Qualifier, names: Sequence[str] | None = None) -> Relation:
        """The same rows under an alias, and under other column names if any are given."""
        entries = self.scope.entries
        names = names or [entry.name for entry in entries]
        if len(names) != len(entries):
            raise SemanticError(f"{len(names)} names are given for {len(entries)} columns")
        renamed = (
            ScopeColumn(qualifier, name, e.value, is_partition=e.is_partition)
            for name, e in zip(names, entries, strict=True)
        )
        return Relation(self.plan, Scope(tuple(renamed)))
