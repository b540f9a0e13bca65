"""Parses spans of a block as numbers, booleans or times, if all are in the usual spelling."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    MINUS,
    PLUS,
    POINT,
    SPACE,
    ZERO,
    digit_count,
    is_repeat,
    look_ahead,
    short_text,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    Longs,
    compiled,
    first_bit,
    float_bits,
    put_word,
    vector_at,
    within,
    word_at,
)

_NOT_PLAIN = -(2**63) + 1  # no value has these bits: as a double they are a subnormal number
_MOST_DIGITS = 18
_TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"true", b"false"))
_EACH_BYTE = 0x0101_0101_0101_0101
_LOWER_CASES = 0x20_2020_2020
_MONTHS = tuple(
    int.from_bytes(name, "little")
    for name in b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
)
_LAST_DAY = 2_932_896  # of the year 9999, from which an offset could lead out of range
_COLON, _Z = b":Z"
_MICRO_DIGITS, _NANO_DIGITS = 6, 9


@compiled
def _ten_to(exponent: int) -> int:
    """Ten to a power of at most 18."""
    low = (10 if exponent & 1 else 1) * (100 if exponent & 2 else 1)
    high = (10_000 if exponent & 4 else 1) * (100_000_000 if exponent & 8 else 1)
    return low * (10_000_000_000_000_000 if exponent & 16 else high)


@compiled
def _aligned_digits(data: Bytes, at: int, count: int) -> int:
    """Up to eight digits as a word with one digit's value in each byte, padded with zeros."""
    word: int = word_at(data, at) ^ ZERO * _EACH_BYTE
    return word << 8 * (codes.WORD_SIZE - count)


@compiled
def _sum_of_digits(word: int) -> int:
    """The number that the word's digits spell. They are combined in pairs, fours and eights."""
    word = (word * 10 + (word >> 8)) & 0x00FF_00FF_00FF_00FF
    word = (word * 100 + (word >> 16)) & 0x0000_FFFF_0000_FFFF
    return (word * 10_000 + (word >> 32)) & 0xFFFF_FFFF


@compiled
def _digits(data: Bytes, at: int, count: int, number: int) -> int:
    """`number` with `count` more decimal digits appended, which are read at `at`."""
    while count > 0:
        some = min(count, codes.WORD_SIZE)
        word = _sum_of_digits(_aligned_digits(data, at, some))
        number = number * _ten_to(some) + word if number else word
        at, count = at + some, count - some
    return number


@compiled
def _number(data: Bytes, at: int, end: int, reader: int, scale: int, limit: int) -> int:
    """Parse digits with an optional minus and fraction, or return _NOT_PLAIN.

    A float is one division of two exact numbers, so it is correctly rounded.
    """
    if scale == 0 and 0 < end - at <= codes.WORD_SIZE:
        word = _aligned_digits(data, at, end - at)
        if (word + 6 * _EACH_BYTE | word) & ~(0x0F * _EACH_BYTE) == 0:  # no byte is above 9
            number = _sum_of_digits(word)
            return number if number <= limit else _NOT_PLAIN
    is_negative = data[at] == MINUS and at < end
    at += is_negative
    whole, fraction = min(digit_count(data, at), end - at), 0
    point = at + whole
    if point < end:
        fraction = end - point - 1
        if data[point] != POINT or not 0 < fraction <= digit_count(data, point + 1):
            return _NOT_PLAIN
    if reader == codes.FLOAT:
        scale = min(scale, fraction)
    if whole == 0 or fraction > scale or whole + scale > _MOST_DIGITS:
        return _NOT_PLAIN
    number = _digits(data, end - fraction, fraction, _digits(data, at, whole, 0))
    if fraction < scale:
        number *= _ten_to(scale - fraction)
    if number > limit:
        return _NOT_PLAIN
    if reader == codes.FLOAT:
        bits: int = float_bits(number, _ten_to(fraction), is_negative)
        return bits
    return -number if is_negative else number


@compiled
def _truth(data: Bytes, at: int, size: int) -> int:
    word = short_text(data, at, size) | _LOWER_CASES
    if size == 4 and word & 0xFFFF_FFFF == _TRUE:
        return 1
    return 0 if size == 5 and word == _FALSE else _NOT_PLAIN


@compiled
def _two_digits(data: Bytes, at: int) -> int:
    return (data[at] - ZERO) * 10 + data[at + 1] - ZERO


@compiled
def _days(data: Bytes, at: int, rules: Longs, year: int) -> int:
    """Parse the date as days since 1970, in the Gregorian calendar."""
    if rules[codes.YEAR] >= 0:
        year = _digits(data, at + rules[codes.YEAR], 4, 0)
    day, month = _two_digits(data, at + rules[codes.DAY]), 0
    if data[at + rules[codes.DAY]] == SPACE:
        day = data[at + rules[codes.DAY] + 1] - ZERO
    if rules[codes.MONTH_NAME] < 0:
        month = _two_digits(data, at + rules[codes.MONTH])
    else:
        name = short_text(data, at + rules[codes.MONTH_NAME], 3)
        for number, known in enumerate(_MONTHS):
            month = number + 1 if name == known else month
    last_day = 30 + ((month + (month >> 3)) & 1)
    if month == 2:
        last_day = 28 + (year % 4 == 0 and (year % 100 != 0 or year % 400 == 0))
    if not (year > 1 and 1 <= month <= 12 and 1 <= day <= last_day):
        return _NOT_PLAIN
    year, month = (year - 1, month + 9) if month < 3 else (year, month - 3)  # from March
    leap_days = year // 4 - year // 100 + year // 400
    return year * 365 + leap_days + (153 * month + 2) // 5 + day - 719_469


@compiled
def _offset_minutes(data: Bytes, at: int, end: int) -> int:
    """Parse a UTC offset, written as Z, +0130 or +01:30."""
    if end - at == 1 and data[at] == _Z:
        return 0
    if not (end - at == 5 or (end - at == 6 and data[at + 3] == _COLON)):
        return _NOT_PLAIN
    has_digits = digit_count(data, at + 1) >= 2 and digit_count(data, end - 2) >= 2
    hours, minutes = _two_digits(data, at + 1), _two_digits(data, end - 2)
    if not (has_digits and data[at] in (PLUS, MINUS) and hours < 18 and minutes < 60):
        return _NOT_PLAIN
    return (hours * 60 + minutes) * (1 if data[at] == PLUS else -1)


@compiled
def _time(data: Bytes, at: int, end: int, rules: Longs, template: Bytes, year: int) -> int:
    """Parse a date to days or a time to microseconds, or return _NOT_PLAIN.

    `template` has the range of bytes allowed at each offset of the fixed-width part. `rules` says
    where the fields are, and whether a fraction and an offset may follow.
    """
    size = rules[codes.FIXED_SIZE]
    lows, spans = vector_at(template, 0), vector_at(template, codes.VECTOR_SIZE)
    if end - at < size or first_bit(~within(vector_at(data, at), lows, spans)) < size:
        return _NOT_PLAIN
    days = _days(data, at, rules, year)
    if days == _NOT_PLAIN or rules[codes.HOUR] < 0:
        in_unit = 1 if rules[codes.READER] == codes.DATE else 86_400_000_000
        return days * in_unit if days != _NOT_PLAIN and end - at == size else _NOT_PLAIN
    hour = _two_digits(data, at + rules[codes.HOUR])
    minute = _two_digits(data, at + rules[codes.MINUTE])
    second = _two_digits(data, at + rules[codes.SECOND])
    at, micros, offset = at + size, 0, 0
    if at < end and data[at] in (rules[codes.POINT], rules[codes.OTHER_POINT]):
        count = min(digit_count(data, at + 1), end - at - 1)
        if not 0 < count <= _NANO_DIGITS:
            return _NOT_PLAIN
        kept = min(count, _MICRO_DIGITS)
        micros = _digits(data, at + 1, kept, 0) * _ten_to(_MICRO_DIGITS - kept)
        at += count + 1
    if rules[codes.HAS_OFFSET] and days < _LAST_DAY:
        offset, at = _offset_minutes(data, at, end), end
    elif rules[codes.HAS_OFFSET]:
        return _NOT_PLAIN
    if at != end or offset == _NOT_PLAIN or hour > 23 or minute > 59 or second > 59:
        return _NOT_PLAIN
    return (((days * 24 + hour) * 60 + minute - offset) * 60 + second) * 1_000_000 + micros


@compiled
def _is_among(data: Bytes, at: int, size: int, words: Longs) -> bool:
    for row in range(0, len(words), 2):
        if size == words[row + 1] and short_text(data, at, size) == words[row]:
            return True
    return False


@compiled
def kernel(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    rules: Longs,
    template: Bytes,
    nulls: Longs,
    values: Bytes,
    validity: Bytes,
) -> int:
    """Returns 1 if every span was parsed or is one of `nulls`, and otherwise 0.

    `nulls` has pairs of a word and its size. Only the first may also be a valid value. `values`
    needs a spare word at its end.
    """
    reader, width = rules[codes.READER], rules[codes.SIZE]
    scale, limit = rules[codes.SCALE], rules[codes.LIMIT]
    null, null_size = nulls[0], nulls[1]
    earlier = earlier_size = earlier_value = -1
    for row in range(len(starts)):
        look_ahead(data, starts, row)
        start, end = starts[row], ends[row]
        size = end - start
        if start < 0 or (size == null_size and short_text(data, start, size) == null):
            value = _NOT_PLAIN
        elif reader <= codes.FLOAT:
            value = _number(data, start, end, reader, scale, limit)
        elif reader == codes.TRUTH:
            value = _truth(data, start, size)
        elif size == earlier_size and is_repeat(data, start, earlier, size):
            value = earlier_value
        else:
            year = rules[codes.LATEST_YEAR]
            value = _time(data, start, end, rules, template, year)
            if rules[codes.YEAR] < 0 and value > rules[codes.LATEST]:
                value = _time(data, start, end, rules, template, year - 1)
            earlier, earlier_size, earlier_value = start, size, value
        if value == _NOT_PLAIN:
            if start >= 0 and not _is_among(data, start, size, nulls):
                return 0
            validity[row >> 3] &= ~(1 << (row & 7))
            value = 0
        put_word(values, width * row, value)  # the next row overwrites the excess bytes
        if width > codes.WORD_SIZE:
            put_word(values, width * row + codes.WORD_SIZE, value >> 63)
    return 1
