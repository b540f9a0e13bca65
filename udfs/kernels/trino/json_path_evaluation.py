"""Evaluates a path of the standard's JSON language. Each step gives a sequence of JSON values."""

from __future__ import annotations

import decimal
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product
from typing import Any

from warre.core.errors import SemanticError
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.trino.json_documents import is_string, is_whole
from warre.udfs.kernels.trino.json_path_syntax import JsonPath, Step

_EXACT = decimal.Context(prec=38, rounding=decimal.ROUND_HALF_UP)
_ARITHMETIC = {
    "+": _EXACT.add,
    "-": _EXACT.subtract,
    "*": _EXACT.multiply,
    "%": _EXACT.remainder,
    "/": _EXACT.divide,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PREDICATES = (*COMPARISONS, "&&", "||", "unary !", "exists", "is unknown", "starts with")
_TYPES = {Number: "number", str: "string", bool: "boolean", list: "array", dict: "object"}


class PathError(Exception):
    """The path does not fit the document."""


def evaluate_path(path: JsonPath, document: Any, variables: Mapping[str, Any]) -> list[Any]:
    try:
        return _Scope(path.is_lax, document, variables).values(path.root)
    except (ArithmeticError, ValueError, RecursionError) as error:
        raise PathError(f"a number or a depth is out of range ({type(error).__name__})") from None


@dataclass(frozen=True)
class _Scope:
    """In lax mode an array stands for its items, and what is missing is no error."""

    is_lax: bool
    document: Any
    variables: Mapping[str, Any]
    current: Any = None
    last: int = -1

    def values(self, step: Step) -> list[Any]:
        match step.operator:
            case "$" | "@":
                return [self.document if step.operator == "$" else self.current]
            case "last":
                return [Number(self.last)]
            case "constant":
                return [step.constant]
            case "variable":
                if step.constant not in self.variables:
                    raise SemanticError(f"PASSING gives no value named {step.constant}")
                return [self.variables[step.constant]]
            case "unary +" | "unary -":
                sign = Decimal(f"{step.operator[-1]}1")
                return [Number(sign * _number(each)) for each in self._unwrapped(step.operands[0])]
            case "+" | "-" | "*" | "/" | "%":
                return [self._arithmetic(step)]
            case name if name in _PREDICATES:
                return [self._truth(step)]
        takes_arrays = step.operator in ("items", "subscripts", "descendants") or (
            step.operator == "method" and step.constant in ("size", "type")
        )
        subjects = (self.values if takes_arrays else self._unwrapped)(step.operands[0])
        return [found for subject in subjects for found in self._accessed(subject, step)]

    def _unwrapped(self, step: Step) -> list[Any]:
        values = self.values(step)
        return [item for value in values for item in _as_list(value)] if self.is_lax else values

    def _accessed(self, subject: Any, step: Step) -> Iterator[Any]:
        match step.operator, subject:
            case "filter", _:
                if replace(self, current=subject)._truth(step.operands[1]):
                    yield subject
            case "member", dict() if step.constant in subject:
                yield subject[step.constant]
            case "members", dict():
                yield from subject.values()
            case "descendants", _:
                yield from _descendants(subject, step.constant)
            case "items", _ if self.is_lax or isinstance(subject, list):
                yield from _as_list(subject)
            case "subscripts", _ if self.is_lax or isinstance(subject, list):
                yield from self._subscripted(_as_list(subject), step.operands[1:])
            case "method", _:
                yield from self._method(subject, step.constant)
            case _ if not self.is_lax:
                raise PathError(f"this {_type(subject)} has no {step.constant or step.operator}")

    def _subscripted(self, items: list[Any], ends: tuple[Step, ...]) -> Iterator[Any]:
        inside = replace(self, last=len(items) - 1)
        places = [int(_number(_only(inside.values(end))).to_integral_value()) for end in ends]
        for first, last in zip(places[::2], places[1::2], strict=True):
            if not (self.is_lax or 0 <= first <= last < len(items)):
                raise PathError(f"an array of {len(items)} has no items {first} to {last}")
            yield from items[max(first, 0) : max(last + 1, 0)]

    def _method(self, subject: Any, name: str) -> list[Any]:
        match name:
            case "type":
                return [_type(subject)]
            case "size" if self.is_lax or isinstance(subject, list):
                return [Number(len(_as_list(subject)))]
            case "keyvalue" if isinstance(subject, dict):
                return [{"name": k, "value": v, "id": Number(0)} for k, v in subject.items()]
            case "double" if isinstance(subject, str) and math.isfinite(float(subject)):
                return [Number(float(subject))]
            case "abs":
                return [Number(_number(subject).copy_abs())]
            case "ceiling" | "floor":
                number = _number(subject)
                rounding = decimal.ROUND_CEILING if name == "ceiling" else decimal.ROUND_FLOOR
                return [Number(_EXACT.quantize(number.to_integral_value(rounding), number))]
        raise PathError(f"{name}() cannot take this {_type(subject)}")

    def _arithmetic(self, step: Step) -> Number:
        operands = [_only(self._unwrapped(operand)) for operand in step.operands]
        left, right = map(_number, operands)
        if step.operator == "/" and all(map(is_whole, operands)):
            return Number(_EXACT.divide_int(left, right))
        result = _ARITHMETIC[step.operator](left, right)
        return Number(result if all(map(is_whole, operands)) else float(result))

    def _truth(self, step: Step) -> bool | None:
        """None is unknown, which an error inside a predicate also gives."""
        if step.operator in ("&&", "||"):
            sides, decisive = [self._truth(each) for each in step.operands], step.operator == "||"
            return decisive if decisive in sides else None if None in sides else not decisive
        if step.operator in ("unary !", "is unknown"):
            truth = self._truth(step.operands[0])
            if step.operator == "is unknown":
                return truth is None
            return None if truth is None else not truth
        try:
            if step.operator == "exists":
                return bool(self.values(step.operands[0]))
            found = False
            for pair in product(*map(self._unwrapped, step.operands)):
                found = _holds(step.operator, *pair) or found
                if found and self.is_lax:
                    break
        except (PathError, ArithmeticError):
            return None
        return found


def _holds(name: str, *pair: Any) -> bool:
    if name == "starts with" and all(map(is_string, pair)):
        return bool(pair[0].startswith(pair[1]))
    if name in COMPARISONS and any(each is None for each in pair):
        return COMPARISONS[name](0, 0) if pair[0] is pair[1] else name in ("<>", "!=")
    kinds = set(map(_type, pair))
    if name not in COMPARISONS or len(kinds) > 1 or kinds & {"array", "object"}:
        raise PathError("these values cannot be compared")
    return COMPARISONS[name](*(map(Decimal, pair) if "number" in kinds else pair))


def _descendants(value: Any, key: str) -> Iterator[Any]:
    if isinstance(value, dict) and key in value:
        yield value[key]
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _descendants(member, key)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _type(value: Any) -> str:
    return _TYPES.get(type(value), "null")


def _number(value: Any) -> Decimal:
    if not isinstance(value, Number):
        raise PathError(f"a number is needed in place of this {_type(value)}")
    return Decimal(value)


def _only(values: list[Any]) -> Any:
    if len(values) != 1:
        raise PathError(f"one value is needed in place of {len(values)}")
    return values[0]
