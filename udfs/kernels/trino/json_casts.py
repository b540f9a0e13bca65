"""CAST from JSON. A value that does not fit its type, at any depth, makes the result NULL."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.frames.batch_kernels import over_values
from warre.core.scanning.kernels.json_node_codes import AS_WRITTEN
from warre.core.types.data_types import (
    BOOLEAN,
    FLOATS,
    INTEGERS,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    StructType,
    VarcharType,
    is_numeric,
    is_text,
    polars_type,
)
from warre.core.types.trino_types import JSON, has_field_names
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.json_trees import JsonFunction
from warre.udfs.kernels.trino.json_documents import (
    CANONICAL,
    is_string,
    is_whole,
    parsed,
    scalar_text,
    written,
)
from warre.udfs.kernels.trino.json_tree_casts import is_usual, values_as

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

TRUTH_WORDS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}

_EXACT = Context(prec=80, rounding=ROUND_HALF_UP)
_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_NUMBER = re.compile(r"[+-]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")


def can_read(target: DataType) -> bool:
    match target:
        case ArrayType(element):
            return can_read(element)
        case MapType(key, value):
            return is_plain(key) and can_read(value)
        case StructType(fields):
            return all(can_read(field.type) for field in fields)
    return target == JSON or is_plain(target)


def is_plain(data_type: DataType) -> bool:
    """Whether JSON has scalars of that kind."""
    return data_type is BOOLEAN or is_numeric(data_type) or is_text(data_type)


def from_json(text: pl.Expr, target: DataType) -> pl.Expr:
    read = partial(_read, target)
    if not is_usual(target):
        return over_values(read, [text], polars_type(target))

    def read_all(roots: JsonValues) -> pl.Series:
        return roots.by_row(values_as(roots, target, CANONICAL.answers))

    return JsonFunction(read, read_all, target, AS_WRITTEN).lower(text)


def scientific(number: float) -> str:
    """A double as Trino casts it to text, such as `1.5E0`."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "-Infinity" if number < 0 else "Infinity"
    if number == 0:
        return "-0E0" if math.copysign(1, number) < 0 else "0E0"
    digits, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def _read(target: DataType, text: str) -> Any:
    with suppress(ValueError, ArithmeticError, RecursionError):
        return value_as(parsed(text), target)
    return None


def value_as(value: Any, target: DataType) -> Any:
    """The Python object for a cell of the type. It raises ValueError or ArithmeticError."""
    if target == JSON:
        return written(value, sort_keys=True)
    match value, target:
        case None, _:
            return None
        case list(), ArrayType(element):
            return [value_as(item, element) for item in value]
        case dict(), MapType(key_type, value_type):
            entries = {value_as(k, key_type): value_as(v, value_type) for k, v in value.items()}
            if len(entries) == len(value):
                return [{"key": key, "value": item} for key, item in entries.items()]
        case list(), StructType(fields):
            return {f.name: value_as(item, f.type) for f, item in zip(fields, value, strict=True)}
        case dict(), StructType(fields) if has_field_names(target):
            members = {key.lower(): item for key, item in value.items()}
            given = (field for field in fields if field.name.lower() in members)
            absent = dict.fromkeys(field.name for field in fields)
            return absent | {f.name: value_as(members[f.name.lower()], f.type) for f in given}
        case str() | bool(), _ if is_plain(target):
            return _scalar_as(value, target)
    raise ValueError(target)


def _scalar_as(value: str | bool, target: DataType) -> Any:
    if is_text(target):
        is_double = isinstance(value, Number) and not is_whole(value)
        text = scientific(float(value)) if is_double else scalar_text(value) or ""
        if isinstance(target, VarcharType) and len(text) > target.length:
            raise ValueError(target)
        return text
    if target is BOOLEAN and is_string(value):
        if (truth := TRUTH_WORDS.get(str(value).lower())) is None:
            raise ValueError(target)
        return truth
    if is_string(value) and not (_INTEGER if target in INTEGERS else _NUMBER).fullmatch(str(value)):
        raise ValueError(target)
    if target is BOOLEAN or target in FLOATS:
        return float(value) != 0 if target is BOOLEAN else float(value)
    if isinstance(target, DecimalType):
        exact = _EXACT.quantize(Decimal(value), Decimal(1).scaleb(-target.scale))
        fits = exact.copy_abs() < 10 ** (target.precision - target.scale)
    else:
        exact = _EXACT.quantize(Decimal(value), Decimal(1))
        limit = 1 << (8 << INTEGERS.index(target)) - 1
        fits = -limit <= exact < limit
    if not fits:
        raise ValueError(target)
    return exact if isinstance(target, DecimalType) else int(exact)
