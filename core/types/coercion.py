"""Which type Hive chooses when two types meet."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal

from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INSTANT,
    INT,
    INTEGERS,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    MAX_PRECISION,
    SMALLINT,
    STRING,
    TIMESTAMP,
    TINYINT,
    VOID,
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
    is_complex,
    is_numeric,
    is_text,
    replacing,
)
from warre.core.types.trino_types import ZONED

DATETIMES = (DATE, TIMESTAMP)
TIMES = (TIMESTAMP, INSTANT)
MOMENTS = (*DATETIMES, INSTANT)
ANY_MOMENTS = (*MOMENTS, ZONED)
INTERVALS = (INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME)

_INTEGER_DECIMALS: dict[DataType, DecimalType] = {
    TINYINT: DecimalType(3, 0),
    SMALLINT: DecimalType(5, 0),
    INT: DecimalType(10, 0),
    BIGINT: DecimalType(19, 0),
}
_DECIMAL_RANK = 4
_NUMERIC_RANKS: dict[DataType, int] = {
    TINYINT: 0,
    SMALLINT: 1,
    INT: 2,
    BIGINT: 3,
    FLOAT: 5,
    DOUBLE: 6,
}


def is_exact(data_type: DataType) -> bool:
    return data_type in INTEGERS or isinstance(data_type, DecimalType)


def holds_moments(data_type: DataType) -> bool:
    """Whether the type is, or contains, a date, a timestamp or an instant."""
    return any(replacing(data_type, moment, STRING) != data_type for moment in ANY_MOMENTS)


def as_decimal(exact: DataType) -> DecimalType:
    """The decimal type that holds every value of an integer or decimal type."""
    return exact if isinstance(exact, DecimalType) else _INTEGER_DECIMALS[exact]


def narrowest_type(value: Decimal) -> DecimalType:
    """The smallest type for the value, ignoring trailing zeros: decimal(2,1) for 1.50."""
    whole, _, fraction = f"{value:f}".partition(".")
    scale = len(fraction.rstrip("0"))
    return DecimalType(len(whole.lstrip("-0")) + scale or 1, scale)


def converts_implicitly(source: DataType, target: DataType) -> bool:
    """Whether Hive passes a `source` where a `target` is wanted, with no CAST."""
    if source in (target, VOID) or (source in TIMES and target in TIMES):
        return True
    if is_complex(source) or is_complex(target):
        pairs = member_pairs(source, target)
        return pairs is not None and all(converts_implicitly(*pair) for pair in pairs)
    if is_text(target):
        return is_text(source) or is_numeric(source) or source in MOMENTS
    if is_text(source):
        return target is DOUBLE or isinstance(target, DecimalType)
    return is_numeric(source) and is_numeric(target) and _rank(source) <= _rank(target)


def common_type(left: DataType, right: DataType) -> DataType | None:
    """The type of a value that may come from either side, as in CASE, UNION and arrays."""
    if right in (left, VOID):
        return left
    if left is VOID:
        return right
    if is_complex(left) or is_complex(right):
        return _member_by_member(left, right, common_type)
    if is_numeric(left) and is_numeric(right):
        return _common_number(left, right)
    if is_text(left) and is_text(right):
        return _common_text(left, right)
    if is_text(left) or is_text(right):
        return STRING if converts_implicitly(right if is_text(left) else left, STRING) else None
    are_moments = left in ANY_MOMENTS and right in ANY_MOMENTS
    return max(left, right, key=ANY_MOMENTS.index) if are_moments else None


def comparison_type(left: DataType, right: DataType) -> DataType | None:
    """The type in which two values are compared."""
    if is_complex(left) and is_complex(right):
        return _member_by_member(left, right, comparison_type)
    if is_text(left) != is_text(right):
        other = right if is_text(left) else left
        if other in MOMENTS or other in INTERVALS:
            return other
        if is_numeric(other) or other is BOOLEAN:
            return DOUBLE
    if (left is BOOLEAN and is_numeric(right)) or (right is BOOLEAN and is_numeric(left)):
        return DOUBLE
    if (left in TIMES and is_numeric(right)) or (right in TIMES and is_numeric(left)):
        return DOUBLE
    return common_type(left, right)


def member_pairs(left: DataType, right: DataType) -> list[tuple[DataType, DataType]] | None:
    """The types that stand in the same place in two complex types, if they have one shape."""
    match left, right:
        case ArrayType(), ArrayType():
            return [(left.element, right.element)]
        case MapType(), MapType():
            return [(left.key, right.key), (left.value, right.value)]
        case StructType(ours), StructType(theirs) if len(ours) == len(theirs):
            return [(one.type, other.type) for one, other in zip(ours, theirs, strict=True)]
    return None


def _member_by_member(
    left: DataType, right: DataType, choose: Callable[[DataType, DataType], DataType | None]
) -> DataType | None:
    pairs = member_pairs(left, right)
    if pairs is None:
        return None
    members = [member for pair in pairs if (member := choose(*pair)) is not None]
    if len(members) < len(pairs):
        return None
    if isinstance(left, StructType):
        return StructType(tuple(map(Field, (field.name for field in left.fields), members)))
    return ArrayType(*members) if isinstance(left, ArrayType) else MapType(*members)


def _rank(number: DataType) -> int:
    return _NUMERIC_RANKS.get(number, _DECIMAL_RANK)


def _common_number(left: DataType, right: DataType) -> DataType:
    wider = max(left, right, key=_rank)
    if not isinstance(wider, DecimalType):
        return wider
    sides = as_decimal(left), as_decimal(right)
    whole_digits = max(side.precision - side.scale for side in sides)
    scale = min(max(side.scale for side in sides), MAX_PRECISION - whole_digits)
    return DecimalType(whole_digits + scale, scale)


def _common_text(left: DataType, right: DataType) -> DataType:
    match left, right:
        case CharType(one), CharType(other):
            return CharType(max(one, other))
        case VarcharType(one), VarcharType(other):
            return VarcharType(max(one, other))
    return STRING
