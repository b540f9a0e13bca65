"""The types of what a mapper or reducer takes and gives."""

from __future__ import annotations

import inspect
from collections import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args, get_origin

from warre.core.errors import SemanticError
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType, is_complex
from warre.udfs.python.annotations import annotated_type, record_members, without_none
from warre.udfs.python.python_types import PythonType, python_type
from warre.udfs.python.steps import Role
from warre.udfs.worker.row_calls import brief

_SOURCES_OF_ROWS = (abc.Iterator, abc.Iterable, abc.Generator, abc.Sequence, list)


@dataclass(frozen=True)
class TypedStep:
    """A function or a class, with the type of each column that it reads and, if known, writes."""

    function: Callable[..., Any]
    reads: Sequence[PythonType]
    writes: Mapping[str, PythonType] | None


def typed_by_query(
    name: str, role: Role, function: Any, reads: Sequence[DataType], writes: Mapping[str, DataType]
) -> TypedStep:
    """Type a `USING 'python:...'` step from its arguments and its AS clause."""
    if not callable(function):
        raise SemanticError(f"the {role} {name} is {brief(function)}, not a function")
    taken = argument_types(function, reads) if role is Role.MAPPER else [*map(python_type, reads)]
    return TypedStep(function, taken, {name: python_type(sql) for name, sql in writes.items()})


def positional_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [p for p in _signature(function).parameters.values() if p.kind < p.VAR_POSITIONAL]


def argument_types(function: Callable[..., Any], given: Sequence[DataType]) -> list[PythonType]:
    """A mapper gets plain values, or the dataclasses and tuples that its annotations ask for."""
    types = list(map(python_type, given))
    for at, (parameter, sql) in enumerate(
        zip(positional_parameters(function), given, strict=False)
    ):
        try:
            wanted = annotated_type(parameter.annotation)
        except SemanticError:  # a mapper's parameters need no annotations
            continue
        if is_complex(sql) and _shape(wanted.sql) == _shape(sql):
            types[at] = wanted
    return types


def declared_columns(who: str, function: Callable[..., Any]) -> dict[str, PythonType] | None:
    """The columns of the rows that its return annotation promises, if it has one."""
    annotation = _signature(function).return_annotation
    if annotation is inspect.Signature.empty:
        return None
    row, _ = without_none(annotation)
    if get_origin(row) in _SOURCES_OF_ROWS and get_args(row):
        row = get_args(row)[0]
    return row_columns(who, row)


def row_columns(who: str, row: Any) -> dict[str, PythonType]:
    """The columns for the annotation of one row."""
    try:
        return {name.lower(): annotated_type(hint) for name, hint in _members(row).items()}
    except SemanticError as error:
        raise SemanticError(f"the result of {who}: {error.message}") from None


def as_key(key: PythonType) -> PythonType:
    """The type for use as a key: it sorts the entries of maps, so that equal maps are identical."""
    if not is_complex(key.sql):
        return key
    return replace(key, to_cell=lambda value: _canonical(key.to_cell(value), key.sql))


def check_arity(who: str, role: Role, function: Callable[..., Any], columns: int) -> None:
    count, wanted = {
        Role.MAPPER: (columns, f"one argument for each of its {columns} columns"),
        Role.PARTITIONER: (2, "a key and the number of reducers"),
    }.get(role, (2, "a key and an iterator of its rows"))
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError as error:
        raise SemanticError(f"{who} must take {wanted}: {error}") from None
    except ValueError:  # a built-in with no signature
        return


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """The function's signature or, for a class, that of its instances' `__call__`."""
    if inspect.isclass(function):
        method = _signature(function.__call__)
        return method.replace(parameters=list(method.parameters.values())[1:])
    try:
        return inspect.signature(function, eval_str=True)
    except Exception as error:  # annotations that are text may hold any expression
        raise SemanticError(f"cannot read the signature of {function!r}: {error}") from None


def _members(row: Any) -> Mapping[str, Any]:
    items = get_args(row)
    if get_origin(row) is tuple and items and ... not in items:
        names = ["key", "value"] if len(items) == 2 else [f"col{n + 1}" for n in range(len(items))]
        return dict(zip(names, items, strict=True))
    members = record_members(row) if isinstance(row, type) else {}
    return members if len(members) > 1 else {"value": row}


def _shape(sql: DataType) -> object:
    match sql:
        case ArrayType(element):
            return [_shape(element)]
        case MapType(_, value):
            return {None: _shape(value)}
        case StructType(fields):
            return tuple((field.name, _shape(field.type)) for field in fields)
    return None


def _canonical(cell: Any, sql: DataType) -> Any:
    match sql:
        case _ if cell is None:
            return None
        case ArrayType(element):
            return [_canonical(item, element) for item in cell]
        case MapType(_, value):
            entries = ((key, _canonical(item, value)) for key, item in cell)
            return sorted(entries, key=lambda entry: (entry[0] is not None, entry[0]))
        case StructType(fields):
            return tuple(_canonical(v, field.type) for v, field in zip(cell, fields, strict=True))
    return cell
