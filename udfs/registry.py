"""The one declaration of each built-in function: names, help, an example and a binder.

A dialect with an overlay has only the functions that its own package declares or shares. They are
kept under names such as `trino:substr`, so that no rule takes one for Hive's function of that name.
"""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from warre.core.dialects import SESSION_DIALECTS, WARRE, Dialect
from warre.udfs.binding import Aggregator, Analytic, Invocation, Scalar, Tabular
from warre.udfs.conversions import check_conversions

FAMILIES = "warre.udfs.builtins"
_OVERLAYS = {dialect.overlay for dialect in SESSION_DIALECTS.values()}
_OVERLAY_MARK = ":"

Implementation = TypeVar("Implementation", Scalar, Aggregator, Analytic, Tabular)
Binder = Callable[[Invocation], Implementation]


@dataclass(frozen=True)
class Example:
    """An expression and the text that selecting it prints. The tests run every one.

    `rows` is a FROM clause, for a function that needs rows to work on. In the result of a table
    function, commas separate the columns and semicolons the rows.
    """

    expression: str
    result: str
    rows: str | None = None


@dataclass(frozen=True)
class Function(Generic[Implementation]):
    """A built-in function's declaration."""

    names: tuple[str, ...]
    signature: str
    help: str
    example: Example
    family: str
    binder: Binder[Implementation]

    @property
    def canonical_name(self) -> str:
        """The name that it has in plans."""
        return _key(_overlay_of(self.binder.__module__), self.names[0])

    def bind(self, call: Invocation) -> Implementation:
        bound = self.binder(call)
        check_conversions(call, bound.parameters)
        return bound


class ScalarFunction(Function[Scalar]):
    """Gives one value for each row."""

    @property
    def takes_lambdas(self) -> bool:
        return "->" in self.signature


class AggregateFunction(Function[Aggregator]):
    """Gives one value for each group."""


class TableFunction(Function[Tabular]):
    """Gives rows for each row."""


class AnalyticFunction(Function[Analytic]):
    """Gives one value for each row, from the rows of its window."""


BuiltIn = AnalyticFunction | TableFunction | ScalarFunction | AggregateFunction


@dataclass(frozen=True)
class Shared:
    """An overlay's name for one of Hive's functions, and the module that says so."""

    hive_name: str
    module: str


_declared: dict[str, BuiltIn | Shared] = {}


def scalar(
    names: str, signature: str, example: Example
) -> Callable[[Binder[Scalar]], Binder[Scalar]]:
    """Declare a scalar function under space-separated names. Its docstring is its help."""
    return _declarer(ScalarFunction, names, signature, example)


def aggregate(
    names: str, signature: str, example: Example
) -> Callable[[Binder[Aggregator]], Binder[Aggregator]]:
    """Declare an aggregate function under space-separated names. Its docstring is its help."""
    return _declarer(AggregateFunction, names, signature, example)


def tabular(
    names: str, signature: str, example: Example
) -> Callable[[Binder[Tabular]], Binder[Tabular]]:
    """Declare a table function under space-separated names. Its docstring is its help."""
    return _declarer(TableFunction, names, signature, example)


def analytic(
    names: str, signature: str, example: Example
) -> Callable[[Binder[Analytic]], Binder[Analytic]]:
    """Declare a window function under space-separated names. Its docstring is its help."""
    return _declarer(AnalyticFunction, names, signature, example)


def share(module: str, names: str = "", **renamed: str) -> None:
    """Give an overlay the functions that mean the same in Hive. `module` is the caller's name.

    `names` are separated by spaces. A keyword is the overlay's name, and its value is Hive's.
    """
    for name, hive_name in ({name: name for name in names.split()} | renamed).items():
        _register(_key(_overlay_of(module), name), Shared(hive_name, module))


class _BuiltIns(Mapping[str, BuiltIn]):
    """Imports the module of a function when it is first asked for."""

    def __init__(self, overlay: str | None) -> None:
        self._overlay = overlay

    def __getitem__(self, name: str) -> BuiltIn:
        if _OVERLAY_MARK in name:
            raise KeyError(name)
        key = _key(self._overlay, name)
        if key not in _declared:
            importlib.import_module(f"{FAMILIES}.{_index()[key]}")
        found = _declared[key]
        return built_ins()[found.hive_name] if isinstance(found, Shared) else found

    def __iter__(self) -> Iterator[str]:
        keys = (key.rpartition(_OVERLAY_MARK) for key in _index())
        return (name for overlay, _, name in keys if overlay == (self._overlay or ""))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def built_ins(dialect: Dialect = WARRE) -> Mapping[str, BuiltIn]:
    """Every built-in function of the dialect, under each of its names."""
    return _BuiltIns(dialect.overlay)


def without_overlay(canonical_name: str) -> str:
    return canonical_name.rpartition(_OVERLAY_MARK)[2]


def _key(overlay: str | None, name: str) -> str:
    return f"{overlay}{_OVERLAY_MARK}{name}" if overlay else name


def _overlay_of(module: str) -> str | None:
    package = module.removeprefix(f"{FAMILIES}.").partition(".")[0]
    return package if package in _OVERLAYS else None


def _register(key: str, declared: BuiltIn | Shared) -> None:
    if _declared.setdefault(key, declared) is not declared:
        raise ValueError(f"function {key} is declared twice")


@cache
def _index() -> Mapping[str, str]:
    words = Path(__file__).with_name("index.txt").read_text(encoding="utf-8").split()
    return dict(zip(words[::2], words[1::2], strict=True))


@cache
def every_declaration() -> Mapping[str, BuiltIn | Shared]:
    """Imports all the modules, whatever the index says."""
    for family in pkgutil.walk_packages(importlib.import_module(FAMILIES).__path__, f"{FAMILIES}."):
        importlib.import_module(family.name)
    return _declared


def _declarer(
    kind: Callable[..., BuiltIn], names: str, signature: str, example: Example
) -> Callable[[Binder[Implementation]], Binder[Implementation]]:
    def declare(bind: Binder[Implementation]) -> Binder[Implementation]:
        family = bind.__module__.rpartition(".")[2]
        help_text = inspect.cleandoc(bind.__doc__ or "")
        function = kind(tuple(names.split()), signature, help_text, example, family, bind)
        for name in function.names:
            _register(_key(_overlay_of(bind.__module__), name), function)
        return bind

    return declare
