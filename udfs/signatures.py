"""How a binder checks its arguments, so that a simple function takes a few lines.

    return Scalar(parameters(call, TEXT, WHOLE, optional=[WHOLE]), STRING, lower)

An argument that is left out is not passed to `lower`, so give that parameter a default there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from warre.core.errors import SemanticError
from warre.core.types.coercion import MOMENTS, TIMES, common_type
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    INTEGERS,
    STRING,
    TIMESTAMP,
    VOID,
    ArrayType,
    DataType,
    MapType,
    is_complex,
    is_numeric,
    is_text,
)
from warre.udfs.binding import Invocation


@dataclass(frozen=True)
class Parameter:
    """`choose` gives the type to which an argument is cast, or None to refuse it."""

    description: str
    choose: Callable[[DataType], DataType | None]


def cast_to(target: DataType, description: str, accepts: Callable[[DataType], bool]) -> Parameter:
    """A parameter that casts a bare NULL, and each type that it accepts, to one type."""
    return Parameter(description, lambda given: target if given is VOID or accepts(given) else None)


def kept(description: str, accepts: Callable[[DataType], bool], null_as: DataType) -> Parameter:
    """A parameter that keeps its argument's own type."""
    return Parameter(
        description, lambda given: null_as if given is VOID else given if accepts(given) else None
    )


def is_primitive(data_type: DataType) -> bool:
    return not is_complex(data_type)


def _is_datetime_or_text(data_type: DataType) -> bool:
    return data_type in MOMENTS or is_text(data_type)


ANY = Parameter("any value", lambda given: given)
PRIMITIVE = kept("primitive", is_primitive, VOID)
TEXT = cast_to(STRING, "string", is_primitive)
STRICT_TEXT = cast_to(STRING, "string", is_text)
BYTES = cast_to(BINARY, "binary", lambda given: given is BINARY or is_text(given))
TRUTH = cast_to(BOOLEAN, "boolean", lambda given: given is BOOLEAN)
WHOLE = cast_to(INT, "int", lambda given: given in INTEGERS)
LONG = cast_to(BIGINT, "bigint", lambda given: given in INTEGERS)
REAL = cast_to(DOUBLE, "number", lambda given: is_numeric(given) or is_text(given))
INTEGER = kept("integer", lambda given: given in INTEGERS, INT)
NUMBER = Parameter("number", lambda given: given if is_numeric(given) else REAL.choose(given))
MEASURE = Parameter("number", lambda given: DOUBLE if given in TIMES else NUMBER.choose(given))
DAY = cast_to(DATE, "date", _is_datetime_or_text)
MOMENT = cast_to(TIMESTAMP, "timestamp", _is_datetime_or_text)
ARRAY = kept("array", lambda given: isinstance(given, ArrayType), ArrayType(VOID))
MAP = kept("map", lambda given: isinstance(given, MapType), MapType(VOID, VOID))
LAMBDA = Parameter("lambda", lambda given: given)  # `lambda_at` checks it


def item_type(array: DataType) -> DataType:
    assert isinstance(array, ArrayType)
    return array.element


def entry_types(entries: DataType) -> tuple[DataType, DataType]:
    assert isinstance(entries, MapType)
    return entries.key, entries.value


def parameters(
    call: Invocation,
    *required: Parameter,
    optional: Sequence[Parameter] = (),
    rest: Parameter | None = None,
) -> tuple[DataType, ...]:
    """The type for each argument, or the error that says what the function takes."""
    given = call.types
    expected = [*required, *optional]
    if rest:
        expected += [rest] * (len(given) - len(expected))
    chosen = (parameter.choose(type_) for parameter, type_ in zip(expected, given, strict=False))
    accepted = tuple(type_ for type_ in chosen if type_ is not None)
    if len(given) >= len(required) and len(accepted) == len(given):
        return accepted
    listed = [parameter.description for parameter in required]
    listed += [f"[{parameter.description}]" for parameter in optional]
    listed += [f"{rest.description}..."] if rest else []
    raise call.mismatch(f"({', '.join(listed)})")


def constant(call: Invocation, index: int, data_type: DataType) -> Any:
    """The value, which may be None, of an argument that must be a constant."""
    value_as = call.arguments[index].constant
    if value_as is None:
        raise SemanticError(f"argument {index + 1} of {call.name} must be a constant")
    return value_as(data_type)


def unified(
    call: Invocation,
    types: Sequence[DataType],
    meet: Callable[[DataType, DataType], DataType | None] = common_type,
) -> DataType:
    """The common type of all these, or an error that names two that are incompatible."""
    result: DataType = VOID
    for data_type in dict.fromkeys(types):
        met = meet(result, data_type)
        if met is None:
            raise SemanticError(
                f"{call.name} cannot mix {result} with {data_type}; cast one to the other's type"
            )
        result = met
    return result
