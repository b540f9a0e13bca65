"""The SQL type that a Python annotation stands for."""

from __future__ import annotations

import inspect
import typing
from collections import abc
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from warre.core.errors import SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import DataType, DecimalType, is_complex
from warre.core.types.names import parse_type
from warre.udfs.python.python_types import PythonType, array_of, map_of, python_type, struct_of

_SQL_TYPES: dict[type, DataType] = {
    bool: data_types.BOOLEAN,
    int: data_types.BIGINT,
    float: data_types.DOUBLE,
    str: data_types.STRING,
    bytes: data_types.BINARY,
    Decimal: DecimalType(38, 18),  # Hive's type for a decimal of which nothing is known
    date: data_types.DATE,
    datetime: data_types.TIMESTAMP,
    timedelta: data_types.INTERVAL_DAY_TIME,
}
_CHOICES = (
    f"{', '.join(python_class.__name__ for python_class in _SQL_TYPES)}, "
    "list[T], dict[K, V] or a dataclass"
)


def without_none(annotation: Any) -> tuple[Any, bool]:
    """The annotation less its `| None`, and whether it had one."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, admits_none = without_none(arguments[0])
        return Annotated[inner, *arguments[1:]], admits_none
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return without_none(arguments[1 - arguments.index(NoneType)])[0], True
    return annotation, False


def annotated_type(annotation: Any, enclosing: tuple[type, ...] = ()) -> PythonType:
    """`enclosing` holds the record classes of which this is a member."""
    annotation, _ = without_none(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _spelled_out(arguments[0], arguments[1:], enclosing)
    if origin is Literal and len(classes := set(map(type, arguments))) == 1:
        return annotated_type(classes.pop())
    if origin in (list, abc.Sequence) and arguments:
        return array_of(annotated_type(arguments[0], enclosing), list)
    if origin is tuple and arguments[1:] == (...,):
        return array_of(annotated_type(arguments[0], enclosing), tuple)
    if origin is tuple and arguments:
        items = [annotated_type(argument, enclosing) for argument in arguments]
        return struct_of({f"col{at}": item for at, item in enumerate(items, 1)}, tuple)
    if origin in (dict, abc.Mapping) and len(arguments) == 2:
        key, value = (annotated_type(argument, enclosing) for argument in arguments)
        if is_complex(key.sql):
            raise SemanticError(f"a map's keys must be of a primitive type, not {key.sql}")
        return map_of(key, value)
    if isinstance(annotation, typing.NewType):
        return annotated_type(annotation.__supertype__, enclosing)
    if isinstance(annotation, type):
        if annotation in _SQL_TYPES:
            return python_type(_SQL_TYPES[annotation])
        if members := record_members(annotation):
            return _record(annotation, members, enclosing)
    shown = inspect.formatannotation(annotation)
    raise SemanticError(f"no SQL type matches {shown}; use {_CHOICES}")


def _spelled_out(base: Any, notes: tuple[Any, ...], enclosing: tuple[type, ...]) -> PythonType:
    """The type of `Annotated[int, "smallint"]`."""
    name = next((note for note in reversed(notes) if isinstance(note, str)), None)
    if name is None:
        return annotated_type(base, enclosing)
    spelled = python_type(parse_type(name))
    if base in (object, spelled.python_class):
        return spelled
    with suppress(SemanticError):
        if (own := annotated_type(base, enclosing)).sql == spelled.sql:
            return own
    if get_origin(base) is not spelled.python_class:
        expected = f"Annotated[{spelled.python_class.__name__}, {name!r}]"
        raise SemanticError(f"{name} is not {inspect.formatannotation(base)}; write {expected}")
    return spelled


def record_members(record: type) -> dict[str, Any]:
    """The annotations of a dataclass, NamedTuple or TypedDict; none for another class."""
    if is_dataclass(record):
        names = [field.name for field in fields(record)]
    elif typing.is_typeddict(record):
        names = list(record.__annotations__)
    else:
        names = getattr(record, "_fields", [])
    try:
        hints = typing.get_type_hints(record, include_extras=True) if names else {}
    except NameError as error:
        raise SemanticError(f"cannot read the annotations of {record.__name__}: {error}") from None
    return {name: _without_requiredness(hints.get(name, Any)) for name in names}


def _without_requiredness(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) in (typing.Required, typing.NotRequired) else hint


def _record(record: type, members: dict[str, Any], enclosing: tuple[type, ...]) -> PythonType:
    if record in enclosing:
        raise SemanticError(f"{record.__name__} contains itself, which no SQL type can")
    if len({name.lower() for name in members}) < len(members):
        raise SemanticError(f"{record.__name__} has fields that differ only in letter case")
    within = (*enclosing, record)
    return struct_of({name: annotated_type(hint, within) for name, hint in members.items()}, record)
