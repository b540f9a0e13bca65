"""Rejects a string constant that is used as a date or a number, but cannot be cast to one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from warre.core.types.coercion import TIMES, member_pairs
from warre.core.types.data_types import (
    BOOLEAN,
    DATE,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    ArrayType,
    DataType,
    StructType,
    is_complex,
    is_numeric,
    is_text,
)
from warre.udfs.binding import Invocation

_WANTED: dict[DataType, str] = {
    DATE: "a date; write one as '2024-12-31', or count from current_date",
    **dict.fromkeys(
        TIMES, "a timestamp; write one as '2024-12-31 22:45:00', or count from current_timestamp"
    ),
    INTERVAL_YEAR_MONTH: "an interval; write years and months as '1-6'",
    INTERVAL_DAY_TIME: "an interval; write one as '1 12:30:00' or as INTERVAL 5 MINUTES",
}


def check_conversions(call: Invocation, targets: Sequence[DataType]) -> None:
    """Fail if a constant argument would become NULL when it is cast to its type in `targets`."""
    if not call.dialect.checks_constants:
        return
    for argument, target in zip(call.arguments, targets, strict=False):
        if argument.constant and _reads_text(argument.type, target):
            read = argument.constant(target)
            if read is None or is_complex(target):
                _check(call, argument.constant(argument.type), read, target)


def _reads_text(source: DataType, target: DataType) -> bool:
    if is_text(source):
        return is_numeric(target) or target in _WANTED
    return any(_reads_text(*pair) for pair in member_pairs(source, target) or ())


def _check(call: Invocation, given: Any, read: Any, target: DataType) -> None:
    match target:
        case _ if isinstance(given, str) and read is None:
            raise call.refusal(given, f"it is not {_wanted(call, target)}")
        case StructType(fields) if given:
            for member, member_read, field in zip(
                given.values(), read.values(), fields, strict=True
            ):
                _check(call, member, member_read, field.type)
        case ArrayType(element) if given:
            for item, item_read in zip(given, read, strict=True):
                _check(call, item, item_read, element)


def _wanted(call: Invocation, target: DataType) -> str:
    if target in _WANTED:
        return _WANTED[target]
    if BOOLEAN in call.types:  # a boolean is compared with text as a number
        return "a boolean; write TRUE or FALSE with no quotes"
    return "a number; write one as 1234.5, and a column's name with no quotes"
