"""The one declaration of each built-in function: names, help, an example and a binder."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from warre.udfs.binding import Aggregator, Analytic, Invocation, Scalar, Tabular
from warre.udfs.conversions import check_conversions

FAMILIES = "warre.udfs.builtins"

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
    """A built-in function's declaration. Plans show the first of its `names`."""

    names: tuple[str, ...]
    signature: str
    help: str
    example: Example
    family: str
    binder: Binder[Implementation]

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

_declared: dict[str, BuiltIn] = {}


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


class _BuiltIns(Mapping[str, BuiltIn]):
    """Imports the module of a function when it is first asked for."""

    def __getitem__(self, name: str) -> BuiltIn:
        if name not in _declared:
            importlib.import_module(f"{FAMILIES}.{_index()[name]}")
        return _declared[name]

    def __iter__(self) -> Iterator[str]:
        return iter(every_declaration())

    def __len__(self) -> int:
        return len(every_declaration())


def built_ins() -> Mapping[str, BuiltIn]:
    """Every built-in function, under each of its names."""
    return _BuiltIns()


@cache
def _index() -> Mapping[str, str]:
    words = Path(__file__).with_name("index.txt").read_text(encoding="utf-8").split()
    return dict(zip(words[::2], words[1::2], strict=True))


@cache
def every_declaration() -> Mapping[str, BuiltIn]:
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
            if _declared.setdefault(name, function) is not function:
                raise ValueError(f"function {name} is declared twice")
        return bind

    return declare
