"""Users' Python functions, as plans hold them: their SQL types, and how to load their code."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from warre.core.errors import SemanticError
from warre.core.types.data_types import ArrayType, DataType, DecimalType, Field, MapType, StructType


@dataclass(frozen=True)
class ModuleSource:
    path: str
    text: bytes


@dataclass(frozen=True)
class Code:
    """All that another process needs to load a function. Each registration has its own `id`.

    `target` is `module.function`, or a pickled Callee. `sources` holds the user's own modules as
    they were when it was registered, so that a later edit cannot make two workers disagree.
    """

    target: str | bytes = field(compare=False, repr=False)
    folder: str = field(compare=False)
    resources: tuple[str, ...] = field(compare=False)
    python_path: tuple[str, ...] = field(compare=False, repr=False)
    sources: Mapping[str, ModuleSource] = field(default_factory=dict, compare=False, repr=False)
    id: uuid.UUID = field(default_factory=uuid.uuid4)


@dataclass(frozen=True)
class UserFunction:
    """A user's scalar function, as the planner sees it.

    The last `optional` parameters may be left out. With `variadic`, the last one may repeat.
    `any_decimal` holds the positions of those that take a decimal of any precision, and
    `any_type` of those that take whatever they are given. `help` is what DESCRIBE shows.
    """

    name: str
    parameters: tuple[DataType, ...]
    result: DataType
    code: Code
    optional: int = 0
    variadic: bool = False
    any_decimal: frozenset[int] = frozenset()
    any_type: frozenset[int] = frozenset()
    pure: bool = False
    help: str = field(default="", compare=False, repr=False)

    def for_arguments(self, given: Sequence[DataType]) -> Self:
        """The function with one parameter for each argument of a call."""
        declared = len(self.parameters)
        if len(given) < declared - self.optional or (len(given) > declared and not self.variadic):
            raise SemanticError(
                f"{self.name} takes ({self.describe_parameters()}), "
                f"but was given ({', '.join(map(str, given))})"
            )
        parameters = tuple(
            self._parameter_for(min(position, declared - 1), argument)
            for position, argument in enumerate(given)
        )
        return replace(self, parameters=parameters, optional=0, variadic=False)

    def _parameter_for(self, position: int, argument: DataType) -> DataType:
        is_any_decimal = position in self.any_decimal and isinstance(argument, DecimalType)
        keeps_type = is_any_decimal or position in self.any_type
        return argument if keeps_type else in_order_of(argument, self.parameters[position])

    @property
    def signature(self) -> str:
        return f"({self.describe_parameters()}) -> {self.result}"

    def describe_parameters(self) -> str:
        required = len(self.parameters) - self.optional
        types = ("any" if i in self.any_type else str(p) for i, p in enumerate(self.parameters))
        names = [name if i < required else f"[{name}]" for i, name in enumerate(types)]
        return ", ".join(names) + ("..." if self.variadic else "")


def in_order_of(given: DataType, wanted: DataType) -> DataType:
    """The type `wanted`, with its struct fields in the order of `given` if their names match.

    A cast pairs fields by position, so casting to this type pairs them by name.
    """
    match given, wanted:
        case ArrayType(), ArrayType():
            return ArrayType(in_order_of(given.element, wanted.element))
        case MapType(), MapType():
            return MapType(wanted.key, in_order_of(given.value, wanted.value))
        case StructType(), StructType() if len(given.fields) == len(wanted.fields):
            by_name = {field.name: field for field in wanted.fields}
            names = [field.name.lower() for field in given.fields]
            fields = [by_name[n] for n in names] if set(names) == set(by_name) else wanted.fields
            pairs = zip(given.fields, fields, strict=True)
            return StructType(tuple(Field(w.name, in_order_of(g.type, w.type)) for g, w in pairs))
    return wanted


@dataclass(frozen=True)
class Options:
    """What a decorator says of a function, beyond its annotations."""

    pure: bool = False
    returns: str | None = None
    kind: type[UserFunction] | None = None


OPTIONS_ATTRIBUTE = "__warre_options__"
