"""Times and intervals, which Ibis's SQL for Trino cuts to milliseconds or formats as MySQL does."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import groupby
from typing import Any

import ibis.expr.datatypes as dt
import ibis.expr.operations as ops
import sqlglot.expressions as sge
from ibis.common.exceptions import UnsupportedOperationError

from warre.ibis_backend.rules import Rules, Sql, constant_text

_ONE = {
    "Y": ("1", "YEAR"),
    "Q": ("3", "MONTH"),
    "M": ("1", "MONTH"),
    "W": ("7", "DAY"),
    "D": ("1", "DAY"),
    "h": ("1", "HOUR"),
    "m": ("1", "MINUTE"),
    "s": ("1", "SECOND"),
    "ms": ("0.001", "SECOND"),
    "us": ("0.000001", "SECOND"),
}
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_JODA = {
    "%Y": "yyyy",
    "%y": "yy",
    "%m": "MM",
    "%b": "MMM",
    "%B": "MMMM",
    "%d": "dd",
    "%j": "DDD",
    "%a": "EEE",
    "%A": "EEEE",
    "%u": "e",
    "%G": "xxxx",
    "%V": "ww",
    "%H": "HH",
    "%I": "hh",
    "%p": "a",
    "%M": "mm",
    "%S": "ss",
    "%f": "SSSSSS",
    "%z": "Z",
    "%F": "yyyy-MM-dd",
    "%T": "HH:mm:ss",
    "%%": "%",
}
_PIECE = re.compile(r"%.?|[^%]+", re.DOTALL)


def _pieces(op: ops.Value) -> list[str]:
    return _PIECE.findall(constant_text(op.format_str, "a time's format"))


def _joda(pieces: Iterable[str]) -> str:
    return "".join(map(_joda_piece, pieces))


def _joda_piece(piece: str) -> str:
    if not piece.startswith("%"):
        return re.sub(r"[A-Za-z](?:.*[A-Za-z])?", r"'\g<0>'", piece.replace("'", "''"), flags=re.S)
    if piece not in _JODA:
        raise UnsupportedOperationError(f"a time's format takes {' '.join(_JODA)}, but not {piece}")
    return _JODA[piece]


class TimeRules(Rules):
    def visit_NonNullLiteral(self, op: ops.Literal, *, value: Any, dtype: dt.DataType) -> Sql:
        if dtype.is_timestamp():
            return self.cast(value.isoformat(" "), dtype)
        if dtype.is_interval():
            return self._make_interval(sge.convert(value), dtype.unit)
        return super().visit_NonNullLiteral(op, value=value, dtype=dtype)

    def _make_interval(self, arg: Sql, unit: Any) -> Sql:
        if unit.short not in _ONE:
            raise UnsupportedOperationError(f"times keep microseconds, and not {unit.plural}")
        amount, name = _ONE[unit.short]
        if arg.is_int:  # a window's frame takes only a literal
            return sge.Interval(
                this=sge.convert(f"{Decimal(amount) * arg.to_py():f}"), unit=self.v[name]
            )
        one = sge.Interval(this=sge.convert(amount), unit=self.v[name])
        return sge.paren(sge.paren(arg) * one)

    def visit_TimestampFromUNIX(self, op: ops.Value, *, arg: Sql, unit: Any) -> Sql:
        return self._since_1970(arg, _NANOSECONDS[unit.short], op.dtype)

    def _since_1970(self, count: Sql, unit_in_nanoseconds: int, dtype: dt.Timestamp) -> Sql:
        nanoseconds = self.cast(count, dt.Decimal(28, 6)) * unit_in_nanoseconds
        instant = self.f.anon.from_unixtime_nanos(nanoseconds)
        return (
            instant if dtype.timezone else self.cast(self.f.anon.at_timezone(instant, "UTC"), dtype)
        )

    def visit_ExtractEpochSeconds(self, op: ops.Value, *, arg: Sql) -> Sql:
        if not (op.arg.dtype.is_timestamp() and op.arg.dtype.timezone):
            arg = self.f.anon.with_timezone(self.cast(arg, dt.timestamp), "UTC")
        return self.cast(self.f.floor(self.f.anon.to_unixtime(arg)), dt.int64)

    def visit_ExtractMicrosecond(self, op: ops.Value, *, arg: Sql) -> Sql:
        return self.cast(self._fraction(arg), dt.int32)

    def _fraction(self, time: Sql) -> Sql:
        text = self.cast(self.cast(time, dt.timestamp), dt.string)
        return self.f.anon.substr(text, -6)

    def visit_TimestampBucket(self, op: ops.Value, *, arg: Sql, interval: Sql, offset: Sql) -> Sql:
        size, unit = (
            int(constant_text(op.interval, "a bucket's size")),
            op.interval.dtype.unit.singular,
        )
        if unit == "week":
            size, unit = size * 7, "day"
        arg, origin = self.cast(arg, op.dtype), self.cast("1970-01-01", op.dtype)
        start = self.f.anon.date_trunc(unit, arg if offset is None else arg - offset)
        past = (self.f.anon.date_diff(unit, origin, start) % size + size) % size
        bucket = self.f.anon.date_add(unit, -sge.paren(past), start)
        return bucket if offset is None else sge.paren(bucket + offset)

    def visit_Strftime(self, op: ops.Value, *, arg: Sql, format_str: Sql) -> Sql:
        parts = []
        for is_fraction, pieces in groupby(_pieces(op), "%f".__eq__):
            formatted = self.f.anon.format_datetime(self._in_seconds(op, arg), _joda(pieces))
            parts.append(self._fraction(arg) if is_fraction else formatted)
        return self.f.concat(*parts, "")

    def visit_DayOfWeekName(self, op: ops.Value, *, arg: Sql) -> Sql:
        return self.f.anon.format_datetime(self._in_seconds(op, arg), _JODA["%A"])

    def _in_seconds(self, op: ops.Value, time: Sql) -> Sql:
        """Trino rounds a time before it formats it, which could carry it into the next day."""
        if op.arg.dtype.is_date():
            return self.cast(time, dt.timestamp)
        return self.f.anon.date_trunc("second", time)

    def visit_StringToTimestamp(self, op: ops.Value, *, arg: Sql, format_str: Sql) -> Sql:
        return self.f.anon.parse_datetime(arg, _joda(_pieces(op)))

    def visit_StringToDate(self, op: ops.Value, *, arg: Sql, format_str: Sql) -> Sql:
        return self.cast(self.visit_StringToTimestamp(op, arg=arg, format_str=format_str), dt.date)
