"""JSON as Trino reads and writes it."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from enum import Enum
from itertools import accumulate
from typing import Any, NoReturn

from warre.core.java.formatter import double_text
from warre.core.scanning.kernels.json_node_codes import SORTED
from warre.core.types.trino_types import JSON
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.json_trees import JsonFunction, compact_texts

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_CONTROL_ESCAPE = re.compile(r"\\\\|\\u00[01][a-f]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}
_MOST_LEVELS = 1000
_STRINGS = json.JSONEncoder(ensure_ascii=False)


class Absent(Enum):
    """The lack of a value. None is JSON's null."""

    ABSENT = 0


ABSENT = Absent.ABSENT


def _refuse(word: str) -> NoReturn:
    raise ValueError(word)


_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=_refuse)


def check_depth(text: str) -> None:
    """Raise ValueError past 1000 levels, long before Python's decoder overflows the stack."""
    if len(text) > _MOST_LEVELS and text.count("[") + text.count("{") > _MOST_LEVELS:
        steps = (_NESTING.get(mark, 0) for mark in _STRING_OR_BRACKET.findall(text))
        if max(accumulate(steps), default=0) > _MOST_LEVELS:
            raise ValueError("nested too deeply")


def parsed(text: str) -> Any:
    """The value, or ABSENT if the text is not JSON."""
    try:
        check_depth(text)
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return ABSENT


def value_at(text: str, offset: int) -> tuple[Any, int]:
    """The value that starts at the offset, and where it ends. It raises ValueError."""
    try:
        return _DECODER.raw_decode(text, offset)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def is_string(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Number)


def is_whole(number: Number) -> bool:
    return number.lstrip("-").isdecimal()


def scalar_text(value: Any) -> str | None:
    """The text of a string, a number or a boolean."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return _HALF_A_PAIR.sub("\ufffd", str(value)) if isinstance(value, str) else None


def _number_text(number: Number) -> str:
    """On its way through Trino, a number with a fraction or an exponent becomes a double."""
    if is_whole(number):
        return "0" if number == "-0" else number
    return double_text(float(number)) if math.isfinite(float(number)) else number


def written(value: Any, *, sort_keys: bool = False) -> str:
    def write(value: Any) -> str:
        match value:
            case Number():
                return _number_text(value)
            case str():
                return _quoted(value)
            case list():
                return f"[{','.join(map(write, value))}]"
            case dict():
                keys = sorted(value) if sort_keys else value
                return f"{{{','.join(f'{_quoted(key)}:{write(value[key])}' for key in keys)}}}"
        return scalar_text(value) or "null"

    return _HALF_A_PAIR.sub("\ufffd", write(value))


def _quoted(text: str) -> str:
    quoted = _STRINGS.encode(text)
    if "\\u" not in quoted:
        return quoted
    return _CONTROL_ESCAPE.sub(lambda found: found[0][:2] + found[0][2:].upper(), quoted)


def _canonical(text: str) -> str | None:
    with suppress(RecursionError, ArithmeticError):
        return None if (value := parsed(text)) is ABSENT else written(value, sort_keys=True)
    return None


CANONICAL = JsonFunction(_canonical, compact_texts, JSON, SORTED)
"""The text of a value of the type JSON, or NULL if the text given is not JSON."""
