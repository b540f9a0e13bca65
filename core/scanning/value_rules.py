"""The tables that tell the `values` kernel how to parse numbers, booleans and times."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache

import numpy as np
import polars as pl
import pyarrow as pa

from warre.core.scanning.blocks import Bytes, Ints, Longs, as_word
from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import all_valid, series_of
from warre.core.types.data_types import (
    DATE,
    DOUBLE,
    INSTANT,
    TIMESTAMP,
    TINYINT,
    DataType,
    DecimalType,
    polars_type,
)

_LARGEST_EXACT_DOUBLE = 2**53
_MOST_DIGITS = 18
# Each directive's index among the rules, and the lowest and highest byte at each of its offsets.
_DIRECTIVES = {
    "%Y": (codes.YEAR, b"0000", b"9999"),
    "%m": (codes.MONTH, b"00", b"99"),
    "%b": (codes.MONTH_NAME, b"Aaa", b"Zzz"),
    "%d": (codes.DAY, b"00", b"99"),
    "%e": (codes.DAY, b" 0", b"99"),
    "%H": (codes.HOUR, b"00", b"99"),
    "%M": (codes.MINUTE, b"00", b"99"),
    "%S": (codes.SECOND, b"00", b"99"),
}
_FORMAT = re.compile(r"((?:%[YmbdHMS]|[-/:. T_])+)(%\.f)?(%#z|Z)?")
_DAYS, _CLOCKS = ("Ydm", "Ybd"), ("HMSYdm", "HMSYbd")  # their letters, sorted


@dataclass(frozen=True)
class ValueRules:
    """How to parse one type.

    `template` has the lowest byte at each offset, then each range's width.
    """

    type: DataType
    arrow_type: pa.DataType
    table: Longs
    template: Bytes

    def read(
        self,
        data: Bytes,
        starts: Ints,
        ends: Ints,
        null: str | None = None,
        absent: Sequence[str] = (),
    ) -> pl.Series | None:
        """None unless each span is plain or a word for NULL. Only `null` may look like a value."""
        words = [word.encode() for word in (null or "", *absent)]
        nulls = np.array([(as_word(word), len(word)) for word in words], np.int64)
        if null is None:
            nulls[0] = -1
        count, validity = len(starts), all_valid(len(starts))
        values = np.empty(count * self.arrow_type.byte_width + codes.WORD_SIZE, np.uint8)
        is_plain = run_kernel(
            "values", data, starts, ends, self.table, self.template, nulls, values, validity
        )
        return series_of(self.arrow_type, count, validity, values) if is_plain else None


@cache
def truth_rules() -> ValueRules:
    return _rules(TINYINT, {codes.READER: codes.TRUTH})


@cache
def number_rules(data_type: DataType) -> ValueRules:
    if data_type is DOUBLE:
        reader, scale, limit = codes.FLOAT, _MOST_DIGITS, _LARGEST_EXACT_DOUBLE
    elif isinstance(data_type, DecimalType):
        digits = min(data_type.precision, _MOST_DIGITS)
        reader, scale, limit = codes.EXACT_NUMBER, data_type.scale, 10**digits - 1
    else:
        reader, scale, limit = codes.EXACT_NUMBER, 0, 2 ** (_arrow(data_type).bit_width - 1) - 1
    return _rules(data_type, {codes.READER: reader, codes.SCALE: scale, codes.LIMIT: limit})


def iso_format_of(example: bytes) -> str:
    if example[10:11] not in (b"T", b" "):
        return "%Y-%m-%d"
    has_offset = re.search(rb"[Z+-]", example[11:]) is not None
    return f"%Y-%m-%d{chr(example[10])}%H:%M:%S%.f{'%#z' * has_offset}"


@lru_cache(maxsize=256)
def time_rules(format: str, is_for_date: bool, points: str) -> ValueRules | None:
    """The rules for a strftime format of fixed-width fields, a fraction and an offset, or None."""
    if not (found := _FORMAT.fullmatch(format)):
        return None
    fixed, fraction, offset = found.groups()
    letters = "".join(sorted(re.findall("%(.)", fixed)))
    is_day = letters in _DAYS and not (fraction or offset)
    if not (is_day or (letters in _CLOCKS and not is_for_date)):
        return None
    rules, lows, highs = _fixed_fields(fixed)
    if len(lows) > codes.VECTOR_SIZE:
        return None
    rules |= {codes.READER: codes.DATE if is_for_date else codes.TIME}
    rules |= {codes.HAS_OFFSET: bool(offset)}
    if fraction:
        rules[codes.POINT], rules[codes.OTHER_POINT] = points.encode()
    data_type = DATE if is_for_date else INSTANT if offset else TIMESTAMP
    return _rules(data_type, rules, lows, highs)


@lru_cache(maxsize=256)
def yearless_rules(latest: datetime) -> ValueRules:
    """For `Feb  9 07:15:00`, in the last year that does not put it after `latest`."""
    rules, lows, highs = _fixed_fields("%b %e %H:%M:%S")
    rules |= {codes.READER: codes.TIME, codes.HAS_OFFSET: False, codes.POINT: ord(".")}
    rules[codes.LATEST] = (latest - datetime(1970, 1, 1)) // timedelta(microseconds=1)
    rules[codes.LATEST_YEAR] = latest.year
    return _rules(TIMESTAMP, rules, lows, highs)


def _fixed_fields(format: str) -> tuple[dict[int, int], bytes, bytes]:
    """The offset of each field, and the least and greatest byte at each offset."""
    rules, lows, highs = {}, b"", b""
    for part in re.findall("%.|.", format):
        if part in _DIRECTIVES:
            rules[_DIRECTIVES[part][0]] = len(lows)
        low, high = _DIRECTIVES[part][1:] if part in _DIRECTIVES else (part.encode(),) * 2
        lows, highs = lows + low, highs + high
    return rules | {codes.FIXED_SIZE: len(lows)}, lows, highs


def _rules(
    data_type: DataType, rules: Mapping[int, int], lows: bytes = b"", highs: bytes = b""
) -> ValueRules:
    arrow_type, table = _arrow(data_type), np.full(codes.RULE_COUNT, -1, np.int64)
    table[[codes.SIZE, *rules]] = [arrow_type.byte_width, *rules.values()]
    template = np.zeros((2, codes.VECTOR_SIZE), np.uint8)
    template[:, : len(lows)] = [list(lows), list(highs)]
    template[1] -= template[0]
    return ValueRules(data_type, arrow_type, table, template)


def _arrow(data_type: DataType) -> pa.DataType:
    return pl.Series(dtype=polars_type(data_type)).to_arrow().type
