"""Tells a user's aggregates and table functions from scalar ones, and reads their types."""

from __future__ import annotations

import inspect
from collections import abc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args, get_origin

from warre.core.errors import SemanticError
from warre.udfs.python.annotations import without_none
from warre.udfs.python.callee import (
    Callee,
    as_called,
    call_method,
    callee_of,
    options_of,
    read_callee,
    signature_of,
)
from warre.udfs.python.functions import Options
from warre.udfs.python.kinds import UserAggregate, UserTable

_EMPTY = inspect.Parameter.empty
_AGGREGATE_METHODS = {"update": "self, ...", "merge": "self, other", "result": "self"}
_STREAMS = (abc.Iterator, abc.Iterable, abc.Generator)


def read_definition(
    name: str, definition: Callable[..., Any], options: Options | None = None
) -> Callee:
    options = options or options_of(definition)
    if options.kind is UserAggregate or (options.kind is None and _is_aggregate(definition)):
        return read_aggregate(name, definition, options)
    if options.kind is UserTable or _is_table_function(name, definition):
        return read_table_function(name, definition, options)
    return read_callee(name, definition, options)


def read_aggregate(name: str, a_class: Any, options: Options) -> Callee:
    if not issubclass(type(a_class), type):
        raise SemanticError(f"aggregate {name} must be a class with update, merge and result")
    for method, parameters in _AGGREGATE_METHODS.items():
        if not callable(getattr(a_class, method, None)):
            raise SemanticError(f"aggregate {name} needs a method {method}({parameters})")
    _require_call(name, "__init__(self)", a_class.__init__, 1)
    _require_call(name, "merge(self, other)", a_class.merge, 2)
    _require_call(name, "result(self)", a_class.result, 1)
    _refuse_shared_state(name, a_class)
    result = signature_of(name, a_class.result).return_annotation
    if result is _EMPTY and not options.returns:
        raise SemanticError(
            f"aggregate {name} has no type annotation for its result. Write, with the type that "
            "you mean:\n  def result(self) -> float:"
        )
    signature = signature_of(name, partial(a_class.update, None)).replace(return_annotation=result)
    return _by_row(name, replace(callee_of(name, a_class, signature, options), kind=UserAggregate))


def read_table_function(name: str, function: Callable[..., Any], options: Options) -> Callee:
    signature = signature_of(name, as_called(name, function))
    declared, _ = without_none(signature.return_annotation)
    if get_origin(declared) in (*_STREAMS, list, abc.Sequence) and get_args(declared):
        signature = signature.replace(return_annotation=get_args(declared)[0])
    elif options.returns:
        signature = signature.replace(return_annotation=_EMPTY)
    else:
        raise SemanticError(
            f"table function {name} needs an annotation for what it yields, such as "
            "-> Iterator[str] or -> Iterator[tuple[str, int]]"
        )
    return _by_row(name, replace(callee_of(name, function, signature, options), kind=UserTable))


def _is_aggregate(definition: object) -> bool:
    """A class with only some of the methods is one too, so that the error names the others."""
    if not inspect.isclass(definition):
        return False
    found = _AGGREGATE_METHODS.keys() & dir(definition)
    is_scalar = call_method(definition) is not None
    return len(found) == len(_AGGREGATE_METHODS) or bool(found and not is_scalar)


def _is_table_function(name: str, definition: Callable[..., Any]) -> bool:
    function = as_called(name, definition)
    declared, _ = without_none(signature_of(name, function).return_annotation)
    return inspect.isgeneratorfunction(function) or get_origin(declared) in _STREAMS


def _refuse_shared_state(name: str, a_class: Any) -> None:
    """Reject state such as `items = []` in the class body, which all groups would share."""
    if a_class.__init__ is not object.__init__:
        return
    for attribute, value in inspect.getmembers_static(a_class):
        is_container = isinstance(value, abc.MutableSequence | abc.MutableSet | abc.MutableMapping)
        if is_container and not value and attribute.islower() and not attribute.startswith("__"):
            raise SemanticError(
                f"all instances of aggregate {name} would share the class attribute {attribute}. "
                f"Write:\n  def __init__(self):\n      self.{attribute} = {value!r}"
            )


def _require_call(name: str, form: str, method: Callable[..., Any], arguments: int) -> None:
    try:
        inspect.signature(method).bind(*[None] * arguments)
    except TypeError as error:
        raise SemanticError(f"aggregate {name} is called as {form}, but: {error}") from None


def _by_row(name: str, callee: Callee) -> Callee:
    if callee.takes_batches:
        raise SemanticError(f"function {name} takes columns, which only a scalar function may")
    return callee
