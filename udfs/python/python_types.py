"""The Python form of each SQL type, and the conversions of values in both directions."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Mapping, Sequence, Set
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from typing import Any

from warre.core.types import data_types
from warre.core.types.data_types import (
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
)

Convert = Callable[[Any], Any]

session_zone: ContextVar[tzinfo] = ContextVar("session_zone", default=UTC)
"""The zone of the statement for which a worker is calling a user's code."""


class TypeMismatch(Exception):
    """A returned value, or a member of one, is not of the SQL type that was promised."""

    def __init__(self, value: object, expected: DataType, reason: str = "") -> None:
        super().__init__(value, expected, reason)
        self.value = value
        self.expected = expected
        self.reason = reason or f"is of type {type(value).__name__}"


@dataclass(frozen=True)
class PythonType:
    """A SQL type with the Python form that an annotation asks for. A cell is a value in Polars.

    `from_cell` turns a cell into what the function expects, and is None if they are the same.
    `to_cell` goes back, and raises TypeMismatch. Neither is ever given None. If the first value of
    a column is of the class `native`, `to_cell` can be skipped, since Polars itself then refuses
    any value that does not fit.
    """

    sql: DataType
    python_class: type
    to_cell: Convert
    from_cell: Convert | None = None
    native: type | None = None


def python_type(sql: DataType) -> PythonType:
    """The plain Python form of a SQL type: an array is a list, and a map or struct a dict."""
    match sql:
        case ArrayType(element):
            return array_of(python_type(element), list)
        case MapType(key, value):
            return map_of(python_type(key), python_type(value))
        case StructType(fields):
            return struct_of({field.name: python_type(field.type) for field in fields}, dict)
        case DecimalType():
            return _decimal(sql)
        case CharType() | VarcharType():
            return _bounded_text(sql)
        case _:
            return _PRIMITIVES[sql]


def array_of(element: PythonType, python_class: type) -> PythonType:
    sql = ArrayType(element.sql)
    write, read, native = element.to_cell, element.from_cell, element.native

    def to_cell(items: Any) -> Any:
        if not isinstance(items, list | tuple | Set):
            if not getattr(items, "ndim", 0) or not hasattr(items, "tolist"):
                raise TypeMismatch(items, sql)
            items = items.tolist()  # of a numpy array
        if native is str and set(map(type, items)) == {str}:
            return list(items)
        return [None if item is None else write(item) for item in items]

    def from_cell(cells: list[Any]) -> Any:
        return python_class(cells if read is None else (_unless_none(read, c) for c in cells))

    is_plain = read is None and python_class is list
    return PythonType(sql, python_class, to_cell, None if is_plain else from_cell)


def map_of(key: PythonType, value: PythonType) -> PythonType:
    sql = MapType(key.sql, value.sql)

    def to_cell(mapping: Any) -> Any:
        if not isinstance(mapping, Mapping):
            raise TypeMismatch(mapping, sql)
        # Keys that differ in Python may be one key in SQL, as 1.001 and 1.002 are once rounded.
        entries = {_unless_none(key.to_cell, k): v for k, v in mapping.items()}
        return [(k, _unless_none(value.to_cell, v)) for k, v in entries.items()]

    def from_cell(entries: list[dict[str, Any]]) -> Any:
        return {
            _unless_none(key.from_cell, entry["key"]): _unless_none(value.from_cell, entry["value"])
            for entry in entries
        }

    return PythonType(sql, dict, to_cell, from_cell)


def struct_of(members: Mapping[str, PythonType], python_class: type) -> PythonType:
    """A struct whose Python form is `python_class`, called with one keyword for each member."""
    sql = StructType(tuple(Field(name.lower(), member.sql) for name, member in members.items()))
    readers = [(name, name.lower(), member.from_cell) for name, member in members.items()]

    def member_values(record: Any) -> Sequence[Any]:
        if isinstance(record, Mapping) and record.keys() <= members.keys():
            return [record.get(name) for name in members]
        if is_dataclass(record) or hasattr(record, "_fields"):
            if all(hasattr(record, name) for name in members):
                return [getattr(record, name) for name in members]
        elif isinstance(record, tuple) and len(record) == len(members):
            return record
        raise TypeMismatch(record, sql)

    def to_cell(record: Any) -> Any:
        pairs = zip(members.values(), member_values(record), strict=True)
        return tuple(_unless_none(member.to_cell, value) for member, value in pairs)

    def from_cell(cell: dict[str, Any]) -> Any:
        values = {name: _unless_none(read, cell[key]) for name, key, read in readers}
        return tuple(values.values()) if python_class is tuple else python_class(**values)

    return PythonType(sql, python_class, to_cell, from_cell)


def _unless_none(convert: Convert | None, value: Any) -> Any:
    return value if value is None or convert is None else convert(value)


def _integer(sql: DataType, bits: int) -> PythonType:
    limit = 1 << (bits - 1)

    def to_cell(value: Any) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            raise TypeMismatch(value, sql) from None
        if not -limit <= number < limit:
            raise TypeMismatch(value, sql, "is out of range")
        return number

    return PythonType(sql, int, to_cell, native=int)


def _floating(sql: DataType) -> PythonType:
    def to_cell(value: Any) -> float:
        if not isinstance(value, float | numbers.Real | Decimal):
            raise TypeMismatch(value, sql)
        try:
            return float(value)
        except (OverflowError, ValueError):
            raise TypeMismatch(value, sql, "is out of range") from None

    return PythonType(sql, float, to_cell, native=float)


def _decimal(sql: DecimalType) -> PythonType:
    step = Decimal(1).scaleb(-sql.scale)
    context = Context(prec=sql.precision, rounding=ROUND_HALF_UP, traps=[InvalidOperation])

    def to_cell(value: Any) -> Decimal:
        if not isinstance(value, Decimal | int):
            raise TypeMismatch(value, sql)
        number = Decimal(value)
        if number.is_nan():
            raise TypeMismatch(value, sql, "is not a number")
        try:
            return context.quantize(number, step)
        except InvalidOperation:
            raise TypeMismatch(value, sql, "is out of range") from None

    return PythonType(sql, Decimal, to_cell)


def _bounded_text(sql: CharType | VarcharType) -> PythonType:
    padding = " " if isinstance(sql, CharType) else ""
    return PythonType(sql, str, lambda value: _text(value, sql)[: sql.length].rstrip(padding))


def _text(value: Any, sql: DataType = data_types.STRING) -> str:
    if not isinstance(value, str):
        raise TypeMismatch(value, sql)
    try:
        return value.encode().decode()  # also makes a plain str of a subclass, such as an enum
    except UnicodeEncodeError:
        raise TypeMismatch(value, sql, "is not valid Unicode") from None


def _boolean(value: Any) -> bool:
    is_numpy_bool = getattr(value, "shape", None) == () and value.dtype.kind == "b"
    if not (isinstance(value, bool) or is_numpy_bool):
        raise TypeMismatch(value, data_types.BOOLEAN)
    return bool(value)


def _binary(value: Any) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeMismatch(value, data_types.BINARY)
    return bytes(value)


def _date(value: Any) -> date:
    if not isinstance(value, date) or isinstance(value, datetime):
        raise TypeMismatch(value, data_types.DATE)
    return value


def _timestamp(value: Any) -> datetime:
    if not isinstance(value, datetime):
        raise TypeMismatch(value, data_types.TIMESTAMP)
    return value if value.tzinfo is None else _in_session_zone(value).replace(tzinfo=None)


def _in_session_zone(instant: datetime) -> datetime:
    return instant.astimezone(session_zone.get())


def _instant(value: Any) -> datetime:
    if not isinstance(value, datetime):
        raise TypeMismatch(value, data_types.INSTANT)
    if value.tzinfo is None:
        raise TypeMismatch(value, data_types.INSTANT, "has no time zone")
    return value.astimezone(UTC)


def _interval(value: Any) -> timedelta:
    if not isinstance(value, timedelta):
        raise TypeMismatch(value, data_types.INTERVAL_DAY_TIME)
    if abs(value // timedelta(microseconds=1)) >= 1 << 63:
        raise TypeMismatch(value, data_types.INTERVAL_DAY_TIME, "is out of range")
    return value


_PRIMITIVES: dict[DataType, PythonType] = {
    primitive.sql: primitive
    for primitive in (
        PythonType(data_types.VOID, bool, _boolean),
        PythonType(data_types.BOOLEAN, bool, _boolean, native=bool),
        _integer(data_types.TINYINT, 8),
        _integer(data_types.SMALLINT, 16),
        _integer(data_types.INT, 32),
        _integer(data_types.BIGINT, 64),
        _floating(data_types.FLOAT),
        _floating(data_types.DOUBLE),
        PythonType(data_types.STRING, str, _text, native=str),
        PythonType(data_types.BINARY, bytes, _binary),
        PythonType(data_types.DATE, date, _date),
        PythonType(data_types.TIMESTAMP, datetime, _timestamp),
        PythonType(data_types.INSTANT, datetime, _instant, _in_session_zone),
        _integer(data_types.INTERVAL_YEAR_MONTH, 32),
        PythonType(data_types.INTERVAL_DAY_TIME, timedelta, _interval),
    )
}
