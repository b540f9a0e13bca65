"""What a query's analysis asked of its environment, to tell later whether its plan still holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypeVar

from warre.catalog.model import Table, ViewDefinition
from warre.catalog.privileges import Privilege
from warre.core.errors import WarreError
from warre.sql.analyzer.environment import Environment
from warre.sql.analyzer.permissions import Permissions
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.statements.names import QualifiedName
from warre.udfs.binding import FunctionContext
from warre.udfs.python.functions import UserFunction

Holder = TypeVar("Holder", Environment, FunctionContext)
Answer = TypeVar("Answer")


class Dependencies:
    """Analyze with the `watched` environment.

    Tables and rights are looked up again. Any other question, such as the time, a file or a user's
    function, makes the plan good for one run only.
    """

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._session_state = _session_state(environment)
        self._tables: list[tuple[QualifiedName, Table]] = []
        self._functions: list[_WatchedFunctions] = []
        self._reuse = _Reuse()
        self._permissions = _WatchedPermissions(environment.permissions)

    def hold_in(self, environment: Environment) -> bool:
        if not self._reuse.is_allowed or _session_state(environment) != self._session_state:
            return False
        try:
            return (
                all(environment.find_table(name) == table for name, table in self._tables)
                and not any(functions.has_any_asked(environment) for functions in self._functions)
                and self._permissions.agree_with(environment.permissions)
            )
        except WarreError:  # the next analysis reports it
            return False

    @property
    def watched(self) -> Environment:
        environment = self._environment
        context = self._with_watched_calls(environment.builder.function_context)
        return replace(
            self._with_watched_calls(environment),
            builder=ExpressionBuilder(context),
            find_table=self._find_table,
            permissions=self._permissions,
            user_functions=self._watched_functions(None),
            functions_for_view=self._watched_functions,
        )

    def _with_watched_calls(self, holder: Holder) -> Holder:
        """A copy of the dataclass, in which a call of any field limits the plan to one run."""
        values = {field.name: getattr(holder, field.name) for field in fields(holder)}
        calls: dict[str, Any] = {
            name: partial(self._reuse.forbid_and_call, value)
            for name, value in values.items()
            if callable(value)
        }
        return replace(holder, **calls)

    def _find_table(self, name: QualifiedName) -> Table:
        try:
            table = self._environment.find_table(name)
        except WarreError:
            self._reuse.is_allowed = False
            raise
        self._tables.append((name, table))
        return table

    def _watched_functions(self, view: ViewDefinition | None) -> _WatchedFunctions:
        self._functions.append(_WatchedFunctions(_functions(self._environment, view), view, set()))
        return self._functions[-1]


@dataclass(eq=False)
class _Reuse:
    """Apart from `Dependencies`, since plans refer to it and are pickled for a cluster."""

    is_allowed: bool = True

    def forbid_and_call(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        self.is_allowed = False
        return function(*arguments, **named)


@dataclass(eq=False)
class _WatchedFunctions(Mapping[str, UserFunction]):
    """Notes the names that are asked for."""

    functions: Mapping[str, UserFunction]
    view: ViewDefinition | None
    asked: set[str]
    gave_any: bool = False

    def has_any_asked(self, environment: Environment) -> bool:
        """Whether a user's function had one of the names then, or has one now."""
        functions = _functions(environment, self.view)
        return self.gave_any or any(name in functions for name in self.asked)

    def __getitem__(self, name: str) -> UserFunction:
        if name not in self:
            raise KeyError(name)
        return self.functions[name]

    def __contains__(self, name: object) -> bool:
        self.asked.add(str(name))
        found = name in self.functions
        self.gave_any |= found
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)


class _WatchedPermissions(Permissions):
    """Notes the answers that a query was given. One that writes is never kept."""

    def __init__(self, permissions: Permissions) -> None:
        self._permissions = permissions
        self._answers: list[tuple[Callable[[Permissions], object], object]] = []

    def agree_with(self, permissions: Permissions) -> bool:
        return all(ask(permissions) == answer for ask, answer in self._answers)

    def readable_columns(self, table: Table, views: Sequence[Table]) -> frozenset[str] | None:
        return self._noted(lambda permissions: permissions.readable_columns(table, views))

    def check_write(self, table: Table, privilege: Privilege, columns: Iterable[str] = ()) -> None:
        self._permissions.check_write(table, privilege, columns)

    def controls(self, view: Table) -> bool:
        return self._noted(lambda permissions: permissions.controls(view))

    def sees_through(self, view: Table) -> bool:
        return self._noted(lambda permissions: permissions.sees_through(view))

    def _noted(self, ask: Callable[[Permissions], Answer]) -> Answer:
        self._answers.append((ask, answer := ask(self._permissions)))
        return answer


def _functions(environment: Environment, view: ViewDefinition | None) -> Mapping[str, UserFunction]:
    return environment.functions_for_view(view) if view else environment.user_functions


def _session_state(environment: Environment) -> object:
    context = environment.builder.function_context
    settings, macros = dict(context.settings.texts), dict(environment.macros)
    return settings, macros, context.database, context.resources, context.user
