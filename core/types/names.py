"""Types from their names, such as `map<string,array<decimal(9,2)>>`: the inverse of `str`."""

from __future__ import annotations

import re
from collections import deque

from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    Primitive,
    StructType,
    VarcharType,
)

_TOKEN = re.compile(r"[<>(),:]|[^<>(),:\s](?:[^<>(),:]*[^<>(),:\s])?")


def parse_type(text: str) -> DataType:
    tokens = deque(_TOKEN.findall(text))
    try:
        data_type = _type(tokens)
        if not tokens:
            return data_type
    except (ValueError, IndexError, RecursionError):
        pass
    raise SemanticError(f"{text!r} is not a type, such as int, decimal(9,2) or array<string>")


def _type(tokens: deque[str]) -> DataType:
    match name := tokens.popleft().lower():
        case "decimal":
            return DecimalType(*_numbers(tokens, most=2))
        case "char" | "varchar":
            (length,) = _numbers(tokens, most=1)
            return CharType(length) if name == "char" else VarcharType(length)
        case "array":
            array = ArrayType(_type(_after("<", tokens)))
            _after(">", tokens)
            return array
        case "map":
            mapping = MapType(_type(_after("<", tokens)), _type(_after(",", tokens)))
            _after(">", tokens)
            return mapping
        case "struct":
            return StructType(_fields(tokens))
    return Primitive(name)


def _fields(tokens: deque[str]) -> tuple[Field, ...]:
    fields: list[Field] = []
    _after("<", tokens)
    while tokens[0] != ">":
        name = (_after(",", tokens) if fields else tokens).popleft()
        fields.append(Field(name, _type(_after(":", tokens))))
    _after(">", tokens)
    return tuple(fields)


def _numbers(tokens: deque[str], most: int) -> list[int]:
    if not tokens or tokens[0] != "(":
        return []
    numbers = [int(_after("(", tokens).popleft())]
    while tokens[0] == "," and len(numbers) < most:
        numbers.append(int(_after(",", tokens).popleft()))
    _after(")", tokens)
    return numbers


def _after(mark: str, tokens: deque[str]) -> deque[str]:
    if tokens.popleft() != mark:
        raise ValueError(mark)
    return tokens
