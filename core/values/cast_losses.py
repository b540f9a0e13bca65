"""The ways in which a cast between two primitive types can wrap or lose a value.

A pair of types with no losses needs no check at all.
"""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from warre.core.types.coercion import MOMENTS, as_decimal, is_exact
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    FLOATS,
    INSTANT,
    INT,
    INTEGERS,
    STRING,
    TIMESTAMP,
    VOID,
    CharType,
    DataType,
    DecimalType,
    VarcharType,
    is_numeric,
    is_text,
)
from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.decimals import wide
from warre.core.values.text_forms import NO_VALUE

BEFORE, AFTER = pl.col("before"), pl.col("after")

_PLAIN_NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)\s*$"
_NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*$"
_CLOCKS = (TIMESTAMP, INSTANT)
_LONGER_THAN: dict[DataType, tuple[DataType, ...]] = {FLOAT: (INT, BIGINT), DOUBLE: (BIGINT,)}
_WIDEN = "give the column a wider type"


@dataclass(frozen=True, eq=False)
class Loss:
    """One way to lose a value. It applies where all the `tests` of `BEFORE` and `AFTER` are true.

    The cheapest test comes first. For the error message, `fault` completes "it ...", and `remedy`
    is the advice for a write.
    """

    fault: str
    remedy: str
    tests: tuple[pl.Expr, ...]

    def rows_in(self, pairs: pl.DataFrame) -> pl.DataFrame:
        for test in self.tests:
            if not pairs.is_empty():
                pairs = pairs.filter(test)
        return pairs


def overflows(source: DataType, target: DataType) -> list[Loss]:
    """The checks for numbers beyond the target's range. Text that is no number passes them."""
    tests = _overflow_tests(source, target) if source not in (target, VOID) else ()
    return [Loss("is out of range", _WIDEN, tests)] if tests else []


def losses(source: DataType, target: DataType) -> list[Loss]:
    """All the checks for a cast. Rounding a fraction, or taking a time's date, is not a loss."""
    if source in (target, VOID):
        return []
    if is_text(target):
        return _into_text(source, target)
    found = overflows(source, target)
    if is_text(source):
        return [] if target is BINARY else found + _out_of_text(target)
    if target is BOOLEAN:
        is_other = (BEFORE != 0) & (BEFORE != 1) if is_numeric(source) else BEFORE.is_not_null()
        return [Loss("is neither 0 nor 1", "compare it with a value", (is_other,))]
    if target in INTEGERS:
        found += _fractions(source)
    if target in FLOATS and source in _LONGER_THAN[target]:
        changes = AFTER.cast(pl.Int128) != BEFORE
        found.append(Loss("has too many digits", f"{_WIDEN}, or CAST it to round it", (changes,)))
    if target is FLOAT and source is DOUBLE:
        found.append(Loss("is too close to 0", _WIDEN, ((AFTER == 0) & (BEFORE != 0),)))
    may_be_null = (source in MOMENTS) != (target in MOMENTS) or (
        source in FLOATS and isinstance(target, DecimalType)
    )
    return found + [_unreadable(target)] * may_be_null


def _overflow_tests(source: DataType, target: DataType) -> tuple[pl.Expr, ...]:
    if target is FLOAT and (source is DOUBLE or is_text(source)):
        return _becomes_infinite(source)
    if not is_exact(target) or _holds_range(source, target):
        return ()
    if is_text(source):
        return _becomes_null(), BEFORE.str.contains(
            _PLAIN_NUMBER if target in INTEGERS else _NUMBER
        )
    if source in FLOATS and target in INTEGERS:
        return (BEFORE.is_not_null() & BEFORE.cast(pl.Int64, strict=False).ne_missing(AFTER),)
    if source in FLOATS:
        return (_becomes_null() & BEFORE.is_not_nan(),)
    if source in INTEGERS and target in INTEGERS:
        return (BEFORE != AFTER,)
    return (_becomes_null(),) if is_exact(source) or source in (BOOLEAN, *_CLOCKS) else ()


def _holds_range(source: DataType, target: DataType) -> bool:
    if source in INTEGERS and target in INTEGERS:
        return INTEGERS.index(source) <= INTEGERS.index(target)
    if source in MOMENTS:
        return target is BIGINT
    if source is BOOLEAN:
        source = DecimalType(1, 0)
    if not is_exact(source):
        return False
    given, room = as_decimal(source), as_decimal(target)
    # An integer holds only some numbers of its full length, and rounding up can add a digit.
    spare = int(target in INTEGERS or room.scale < given.scale)
    return given.precision - given.scale + spare <= room.precision - room.scale


def _into_text(source: DataType, target: DataType) -> list[Loss]:
    """The checks for a cast to text. Length is checked only if the source is text too."""
    if source is BINARY:
        changes = AFTER.cast(pl.Binary) != BEFORE
        return [Loss("is not UTF-8 text", "use base64() or decode()", (changes,))]
    if not isinstance(target, CharType | VarcharType):
        return []
    if isinstance(source, CharType | VarcharType) and source.length <= target.length:
        return []
    tests = (
        BEFORE.str.len_bytes() > target.length,
        BEFORE.str.strip_chars_end(" ").str.len_chars() > target.length,
    )
    return [Loss("is too long", f"{_WIDEN}, or CAST the value to cut it", tests)]


def _out_of_text(target: DataType) -> list[Loss]:
    if target is BOOLEAN:
        is_other = AFTER.is_null()
        return [Loss("is neither true nor false", "compare it with a value", (is_other,))]
    found = [_unreadable(target, ~BEFORE.str.strip_chars().is_in(NO_VALUE))]
    if target in INTEGERS:
        found += _fractions(STRING)
    if target is DOUBLE:
        found.append(Loss("is out of range", "store it as STRING", _becomes_infinite(STRING)))
    return found


def _fractions(source: DataType) -> list[Loss]:
    if is_text(source):
        tests = [BEFORE.str.contains(".", literal=True), BEFORE.str.contains(r"\.0*[1-9]")]
    elif source in FLOATS:
        tests = [BEFORE.floor() != BEFORE]
    elif source in _CLOCKS:
        tests = [BEFORE.to_physical() % MICROS_PER_SECOND != 0]
    elif isinstance(source, DecimalType) and source.scale:
        tests = [BEFORE.to_physical() % wide(10**source.scale) != 0]
    else:
        return []
    remedy = "round() the value, or CAST it to drop the fraction"
    return [Loss("has a fraction", remedy, tuple(tests))]


def _unreadable(target: DataType, *tests: pl.Expr) -> Loss:
    remedy = "check the order of the columns, or CAST the value to store NULL"
    return Loss(f"is not a valid {target}", remedy, (_becomes_null(), *tests))


def _becomes_null() -> pl.Expr:
    return AFTER.is_null() & BEFORE.is_not_null()


def _becomes_infinite(source: DataType) -> tuple[pl.Expr, ...]:
    was_finite = BEFORE.str.contains("[0-9]") if is_text(source) else BEFORE.is_finite()
    return AFTER.is_infinite(), was_finite
