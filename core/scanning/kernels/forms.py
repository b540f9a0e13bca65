"""Records which forms of value each field has had, for type inference.

A form is a class of spellings, such as "a fraction" or `9999-99-99`. Values of one form have one
type, so one example of each is enough to infer a column's.

`seen` is an open-addressing hash table of keys and counts. Its last item is the number of keys that
it still has room for. A field's key is the hash of its path, and its count measures how varied its
values have been. Functions change the table only if `adds` is true.
"""

from __future__ import annotations

from warre.core.scanning.kernels.bytewise import (
    LOWER_CASE,
    MINUS,
    POINT,
    ZERO,
    digit_count,
    is_digit,
)
from warre.core.scanning.kernels.primitives import Bytes, Longs, compiled

# Tags to mix into hashes. They are above 255, so that none equals a byte.
BLANK, QUOTED, BARE, OBJECT, ARRAY = range(256, 261)
_WHOLE, _EITHER_MARK, _FRACTION, _TEXT, _MEMBERS, _ANY_MEMBER, _LETTERS, _DIGITS = range(261, 269)

_MULTIPLIER = 0x2545F4914F6CDD1D
_A, _Z = b"az"
_SURELY_TEXT = 512  # a field whose count reaches this is text, and is no longer examined
_WORD_WEIGHT = 16  # a word counts for more, since most words mean text
_LONGEST_WORD = len("September")
_LONGEST_VALUE = 64
_MOST_RUNS = 16
_EXACT_DIGITS, _BIGINT_DIGITS, _DECIMAL_DIGITS = 15, 19, 38
_MONTHS = 12


@compiled
def mixed(hash: int, item: int) -> int:
    product = (hash ^ item) * _MULTIPLIER
    return (product ^ (product >> 32)) | 1 << 62  # since 0 marks a free slot


@compiled
def _slot(seen: Longs, key: int) -> int:
    mask = len(seen) - 3
    at = key & mask
    while seen[at] not in (0, key):
        at = (at + 2) & mask
    return at


@compiled
def _add(seen: Longs, key: int, weight: int) -> None:
    at, room = _slot(seen, key), len(seen) - 1
    if seen[at] or seen[room]:
        seen[room] -= seen[at] == 0
        seen[at] = key
        seen[at + 1] += weight


@compiled
def member(
    seen: Longs, data: Bytes, start: int, end: int, owner: int, most: int, adds: bool
) -> int:
    """The hash of the field that a key names within the object `owner`.

    After `most` distinct keys the object counts as a map, and further keys share one field.
    """
    field = mixed(owner, end - start)
    for at in range(start, end):
        field = 31 * field + data[at]
    field = mixed(field, owner)
    if seen[_slot(seen, field)]:
        return field
    if seen[_slot(seen, mixed(owner, _MEMBERS)) + 1] >= most:
        return mixed(owner, _ANY_MEMBER)
    if adds:
        _add(seen, mixed(owner, _MEMBERS), 1)
    return field


@compiled
def is_new_form(seen: Longs, field: int, form: int, weight: int, adds: bool) -> bool:
    if seen[_slot(seen, mixed(field, form))] or not seen[len(seen) - 1]:
        return False
    if adds:
        _add(seen, mixed(field, form), 0)
        _add(seen, field, weight)
    return True


@compiled
def _number_form(data: Bytes, start: int, end: int) -> int:
    """The form of a short, plain number, or 0 for any other text."""
    start += data[start] == MINUS
    whole = digit_count(data, start)
    if not 0 < whole <= _EXACT_DIGITS or (whole > 1 and data[start] == ZERO):
        return 0
    point = start + whole
    if point == end:
        return _WHOLE
    if data[point] != POINT or point + 1 + digit_count(data, point + 1) != end:
        return 0
    is_like_thousands = whole <= 3 and end - point == 4 and data[start] != ZERO
    return _EITHER_MARK if is_like_thousands else _FRACTION


@compiled
def _digits_form(data: Bytes, start: int, size: int, earlier: int) -> int:
    """Classify a run of digits by all that could affect the type that is inferred.

    That is its length, a leading zero, and whether it is too large for a month. `earlier` counts
    the runs of digits before it in the value.
    """
    if earlier > 1:
        return int(earlier == 2 and size == 4)
    is_padded = earlier == 0 and size > 1 and data[start] == ZERO
    lead = 10 * (data[start] - ZERO) + data[start + 1] - ZERO if size > 1 else 0
    if size <= 2:
        scale = int(lead > _MONTHS)
    elif earlier or size <= _EXACT_DIGITS:
        scale = min(size, 5)
    elif size == _BIGINT_DIGITS:
        scale = 10 + max(lead - 91, 0)  # the greatest BIGINT starts with 92
    else:
        scale = 6 + (size > _BIGINT_DIGITS) + (size > _DECIMAL_DIGITS)
    return 2 * scale + is_padded


@compiled
def _spelled_form(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The form and weight of text that is not a plain number.

    In text with digits, any run of letters is like any other. Without digits, each word is a form.
    """
    if end - start > _LONGEST_VALUE:
        return _TEXT, _SURELY_TEXT
    at, form, word, numbers, runs = start, 0, 0, 0, 0
    while at < end:
        first = at
        if is_digit(data[at]):
            at = min(at + digit_count(data, at), end)
            form = 31 * form + _DIGITS + _digits_form(data, first, at - first, numbers)
            numbers, runs = numbers + 1, runs + 1
        elif _A <= data[at] | LOWER_CASE <= _Z:
            while at < end and _A <= data[at] | LOWER_CASE <= _Z:
                word, at = 31 * word + data[at], at + 1
            form, runs = 31 * form + _LETTERS, runs + 1
            if at - first > _LONGEST_WORD or runs > _MOST_RUNS:
                return _TEXT, _SURELY_TEXT
        else:
            form, at = 31 * form + data[at], at + 1
    return (mixed(form, 0), 1) if numbers else (mixed(form, word), _WORD_WEIGHT)


@compiled
def is_new_value(
    seen: Longs, data: Bytes, start: int, end: int, field: int, kind: int, adds: bool
) -> bool:
    """Whether the value has a form that is new for its field.

    `kind` is QUOTED where quotes make text of a number, BLANK for a null, and otherwise BARE.
    """
    variety = seen[_slot(seen, field) + 1]
    if variety >= _SURELY_TEXT:
        return False
    if kind == BLANK or start == end:
        return variety == 0 and is_new_form(seen, field, BLANK, 1, adds)
    form, weight = _number_form(data, start, end), 1
    if form in (_WHOLE, _EITHER_MARK) and seen[_slot(seen, mixed(field, mixed(kind, _FRACTION)))]:
        return False
    if form == 0:
        form, weight = _spelled_form(data, start, end)
    return is_new_form(seen, field, mixed(kind, form), weight, adds)
