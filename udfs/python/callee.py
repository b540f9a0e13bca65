"""A Python function together with the SQL types that its annotations give it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import Annotated, Any

from warre.core.errors import SemanticError
from warre.core.types.data_types import VOID
from warre.udfs.python.annotations import annotated_type, without_none
from warre.udfs.python.batches import BatchKind, batch_of, element_type
from warre.udfs.python.functions import OPTIONS_ATTRIBUTE, Options, UserFunction
from warre.udfs.python.python_types import PythonType, python_type

_EMPTY = inspect.Parameter.empty
_CALL_METHODS = ("__call__", "evaluate")


@dataclass(frozen=True)
class Parameter:
    """One parameter of a user's function.

    With `any_decimal`, a decimal argument keeps its own precision and scale. With `batch`, it takes
    a whole column, whose values may be of any type if `any_type` is set.
    """

    name: str
    type: PythonType
    admits_none: bool
    any_decimal: bool
    batch: BatchKind | None = None
    any_type: bool = False


@dataclass(frozen=True)
class Callee:
    """A user's function and its types.

    The first `required` parameters have no default. With `variadic`, the last is `*args`.
    """

    function: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    result: PythonType
    required: int
    variadic: bool
    pure: bool = False
    kind: type[UserFunction] = UserFunction

    @property
    def takes_batches(self) -> bool:
        return any(parameter.batch for parameter in self.parameters)

    @cached_property
    def ready(self) -> Callable[..., Any]:
        """The callable to invoke. A class is instantiated here, once in each process."""
        if not inspect.isclass(self.function):
            return self.function
        method: Callable[..., Any] = getattr(self.function(), call_method(self.function) or "")
        return method

    def parameter(self, position: int) -> Parameter:
        return self.parameters[min(position, len(self.parameters) - 1)]


def read_callee(name: str, function: Callable[..., Any], options: Options | None = None) -> Callee:
    """Read a function's annotations, or say what to write so that they can be read."""
    signature = signature_of(name, as_called(name, function))
    return callee_of(name, function, signature, options or options_of(function))


def callee_of(
    name: str, function: Callable[..., Any], signature: inspect.Signature, options: Options
) -> Callee:
    if options.returns:
        result = signature.return_annotation
        base = object if result is _EMPTY else result
        signature = signature.replace(return_annotation=Annotated[base, options.returns])
    positional = [p for p in signature.parameters.values() if p.kind < p.KEYWORD_ONLY]
    _require_annotations(name, function, positional, signature.return_annotation)
    for p in signature.parameters.values():
        if p.kind is p.KEYWORD_ONLY and p.default is _EMPTY:
            raise SemanticError(
                f"function {name}: SQL passes arguments by position, "
                f"so the keyword-only parameter {p.name} needs a default"
            )
    parameters = tuple(_parameter(name, p) for p in positional)
    _require_one_form(name, parameters, signature.return_annotation)
    return Callee(
        function,
        parameters,
        _result(name, signature.return_annotation),
        required=sum(p.default is _EMPTY and p.kind is not p.VAR_POSITIONAL for p in positional),
        variadic=any(p.kind is p.VAR_POSITIONAL for p in positional),
        pure=options.pure,
    )


def options_of(function: object) -> Options:
    options: Options = getattr(function, OPTIONS_ATTRIBUTE, Options())
    return options


def call_method(a_class: type) -> str | None:
    return next((method for method in _CALL_METHODS if method in dir(a_class)), None)


def as_called(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A callable with the signature that SQL will call. For a class, that is its method's."""
    if not inspect.isclass(function):
        return function
    if (method_name := call_method(function)) is None:
        raise SemanticError(
            f"function {name} is a class, so it needs a method {' or '.join(_CALL_METHODS)}"
        )
    try:
        inspect.signature(function).bind()
    except TypeError as error:
        raise SemanticError(
            f"function {name} is set up with no arguments, but its __init__ is {error}"
        ) from None
    method: Callable[..., Any] = getattr(function, method_name)
    takes_self = inspect.isfunction(inspect.getattr_static(function, method_name))
    return partial(method, None) if takes_self else method


def _require_one_form(name: str, parameters: tuple[Parameter, ...], result: Any) -> None:
    by_row = [p.name for p in parameters if not p.batch]
    by_batch = [p.name for p in parameters if p.batch]
    if batch_of(without_none(result)[0]) and not by_batch:
        raise SemanticError(
            f"function {name} returns a column, so it must take columns too; "
            "for one ARRAY a row, annotate the result as in list[float]"
        )
    if by_row and by_batch:
        raise SemanticError(
            f"function {name} takes a column as {by_batch[0]} but one value as {by_row[0]}; "
            "take columns for all, in which a constant is repeated"
        )


def _result(name: str, annotation: Any) -> PythonType:
    annotation, _ = without_none(annotation)
    if not batch_of(annotation):
        return _type_of(f"the result of function {name}", annotation)
    if (sql := element_type(annotation)) is None:
        raise SemanticError(
            f"function {name} returns a column, but not of a known SQL type; "
            'name the type, as in @udf(returns="double")'
        )
    return python_type(sql)


def signature_of(name: str, function: Callable[..., Any]) -> inspect.Signature:
    if not callable(function) or inspect.isclass(function):
        found = "class" if inspect.isclass(function) else f"value of type {type(function).__name__}"
        raise SemanticError(f"function {name} must be a Python function, not a {found}")
    if inspect.iscoroutinefunction(function):
        raise SemanticError(f"function {name} must be a plain def, not an async def")
    try:
        return inspect.signature(function, eval_str=True)
    except Exception as error:  # annotations that are text may hold any expression
        raise SemanticError(f"cannot read the annotations of function {name}: {error}") from None


def _require_annotations(
    name: str, function: Callable[..., Any], parameters: list[inspect.Parameter], result: Any
) -> None:
    missing = [p.name for p in parameters if p.annotation is _EMPTY]
    if result is _EMPTY:
        missing.append("its result")
    if not missing:
        return
    example = inspect.Signature(
        [p.replace(annotation=str) if p.annotation is _EMPTY else p for p in parameters],
        return_annotation=str if result is _EMPTY else result,
    )
    own_name = getattr(function, "__name__", "")
    raise SemanticError(
        f"function {name} has no type annotation for {', '.join(missing)}. Write, with the types "
        f"that you mean:\n  def {own_name if own_name.isidentifier() else name}{example}:"
    )


def _parameter(name: str, parameter: inspect.Parameter) -> Parameter:
    annotation, admits_none = without_none(parameter.annotation)
    if batch := batch_of(annotation):
        sql = element_type(annotation)
        return Parameter(
            parameter.name, python_type(sql or VOID), admits_none, False, batch, sql is None
        )
    taken = _type_of(f"parameter {parameter.name} of function {name}", annotation)
    return Parameter(parameter.name, taken, admits_none, any_decimal=annotation is Decimal)


def _type_of(what: str, annotation: Any) -> PythonType:
    try:
        return annotated_type(annotation)
    except SemanticError as error:
        raise SemanticError(f"{what}: {error.message}") from None
