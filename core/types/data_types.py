"""Hive's data types, and the Polars type that holds each one inside a task."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import polars as pl

from warre.core.errors import SemanticError

MAX_PRECISION = 38
MAX_CHAR_LENGTH = 255


class Primitive(Enum):
    """The types that take no parameters. VOID is the type of a bare NULL."""

    VOID = "void"
    BOOLEAN = "boolean"
    TINYINT = "tinyint"
    SMALLINT = "smallint"
    INT = "int"
    BIGINT = "bigint"
    FLOAT = "float"
    DOUBLE = "double"
    STRING = "string"
    BINARY = "binary"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INSTANT = "timestamp with local time zone"
    INTERVAL_YEAR_MONTH = "interval_year_month"
    INTERVAL_DAY_TIME = "interval_day_time"

    __hash__ = object.__hash__  # Enum's own runs in Python, and planning hashes types often

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class DecimalType:
    precision: int = 10
    scale: int = 0

    def __post_init__(self) -> None:
        _check_range("decimal precision", self.precision, 1, MAX_PRECISION)
        _check_range("decimal scale", self.scale, 0, self.precision)

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@dataclass(frozen=True)
class CharType:
    """Values are held without trailing spaces, and padded only when they become text."""

    length: int

    def __post_init__(self) -> None:
        _check_range("char length", self.length, 1, MAX_CHAR_LENGTH)

    def __str__(self) -> str:
        return f"char({self.length})"


@dataclass(frozen=True)
class VarcharType:
    length: int

    def __post_init__(self) -> None:
        _check_range("varchar length", self.length, 1, 65535)

    def __str__(self) -> str:
        return f"varchar({self.length})"


@dataclass(frozen=True)
class ArrayType:
    element: DataType

    def __str__(self) -> str:
        return f"array<{self.element}>"


@dataclass(frozen=True)
class MapType:
    """Held as a list of `key`, `value` structs with distinct keys, since a key may be NULL."""

    key: DataType
    value: DataType

    def __str__(self) -> str:
        return f"map<{self.key},{self.value}>"


@dataclass(frozen=True)
class Field:
    """`spelling` is how a file or a query wrote the name. Only COPY and to_json show it."""

    name: str
    type: DataType
    spelling: str = dataclasses.field(default="", compare=False, repr=False)

    @property
    def spelt(self) -> str:
        return self.spelling or self.name


@dataclass(frozen=True)
class StructType:
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return f"struct<{','.join(f'{field.name}:{field.type}' for field in self.fields)}>"


@dataclass(frozen=True)
class DistinctType:
    """A dialect's own type, such as JSON. It never leaves a query: no table or result has it."""

    name: str
    held_as: DataType

    def __str__(self) -> str:
        return self.name


DataType = (
    Primitive
    | DecimalType
    | CharType
    | VarcharType
    | ArrayType
    | MapType
    | StructType
    | DistinctType
)

VOID = Primitive.VOID
BOOLEAN = Primitive.BOOLEAN
TINYINT = Primitive.TINYINT
SMALLINT = Primitive.SMALLINT
INT = Primitive.INT
BIGINT = Primitive.BIGINT
FLOAT = Primitive.FLOAT
DOUBLE = Primitive.DOUBLE
STRING = Primitive.STRING
BINARY = Primitive.BINARY
DATE = Primitive.DATE
TIMESTAMP = Primitive.TIMESTAMP
INSTANT = Primitive.INSTANT
INTERVAL_YEAR_MONTH = Primitive.INTERVAL_YEAR_MONTH
INTERVAL_DAY_TIME = Primitive.INTERVAL_DAY_TIME

INTEGERS = (TINYINT, SMALLINT, INT, BIGINT)
INTEGER_RANGES: dict[DataType, range] = {
    integer: range(-(1 << bits - 1), 1 << bits - 1)
    for integer, bits in zip(INTEGERS, (8, 16, 32, 64), strict=True)
}
FLOATS = (FLOAT, DOUBLE)

_POLARS_PRIMITIVES: dict[Primitive, pl.DataType] = {
    VOID: pl.Boolean(),  # always NULL; many Polars kernels reject its own Null type
    BOOLEAN: pl.Boolean(),
    TINYINT: pl.Int8(),
    SMALLINT: pl.Int16(),
    INT: pl.Int32(),
    BIGINT: pl.Int64(),
    FLOAT: pl.Float32(),
    DOUBLE: pl.Float64(),
    STRING: pl.String(),
    BINARY: pl.Binary(),
    DATE: pl.Date(),
    TIMESTAMP: pl.Datetime("us"),
    INSTANT: pl.Datetime("us", "UTC"),
    INTERVAL_YEAR_MONTH: pl.Int32(),  # months
    INTERVAL_DAY_TIME: pl.Duration("us"),
}


def is_numeric(data_type: DataType) -> bool:
    return data_type in INTEGERS or data_type in FLOATS or isinstance(data_type, DecimalType)


def is_text(data_type: DataType) -> bool:
    return data_type is STRING or isinstance(data_type, CharType | VarcharType)


def is_complex(data_type: DataType) -> bool:
    return isinstance(data_type, ArrayType | MapType | StructType)


def replacing(data_type: DataType, old: DataType, new: DataType) -> DataType:
    """The type with one primitive in the place of another, at any depth."""
    match data_type:
        case ArrayType(element):
            return ArrayType(replacing(element, old, new))
        case MapType(key, value):
            return MapType(replacing(key, old, new), replacing(value, old, new))
        case StructType(fields):
            return StructType(
                tuple(Field(f.name, replacing(f.type, old, new), f.spelling) for f in fields)
            )
    return new if data_type == old else data_type


def as_spelt(data_type: DataType) -> DataType:
    """The type with its structs' fields named as they were written."""
    match data_type:
        case ArrayType(element):
            return ArrayType(as_spelt(element))
        case MapType(key, value):
            return MapType(key, as_spelt(value))
        case StructType(fields):
            types = (as_spelt(field.type) for field in fields)
            return StructType(tuple(map(Field, spelt_names(fields), types)))
    return data_type


def spelt_names(fields: Sequence[Field]) -> list[str]:
    """The spellings, unless two differ only in letter case, which readers of files ignore."""
    are_distinct = len({field.spelt.lower() for field in fields}) == len(fields)
    return [field.spelt if are_distinct else field.name for field in fields]


def holds_instants(data_type: DataType) -> bool:
    return replacing(data_type, INSTANT, STRING) != data_type


def polars_type(data_type: DataType) -> pl.DataType:
    match data_type:
        case Primitive():
            return _POLARS_PRIMITIVES[data_type]
        case DecimalType(precision, scale):
            return pl.Decimal(precision, scale)
        case CharType() | VarcharType():
            return pl.String()
        case ArrayType(element):
            return pl.List(polars_type(element))
        case MapType(key, value):
            return pl.List(pl.Struct({"key": polars_type(key), "value": polars_type(value)}))
        case StructType(fields):
            return pl.Struct({field.name: polars_type(field.type) for field in fields})
        case DistinctType(_, held_as):
            return polars_type(held_as)


def _check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise SemanticError(f"{what} must be from {least} to {most}, not {value}")
