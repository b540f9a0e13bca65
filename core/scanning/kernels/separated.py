"""Cuts records at their separators, by masks of 64 bytes at a time, as simdjson does."""

from __future__ import annotations

from codecs import BOM_UTF8

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import CR, LF, SPACE, TAB, bits_of, list_bits, short_text
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    compiled,
    equal,
    first_bit,
    prefetch,
    through_first_bit,
    vector_at,
    without_first_bit,
)

_BYTES_AHEAD = 1024
_END_OF_FILE = 0x1A
_BYTE_ORDER_MARK = int.from_bytes(BOM_UTF8, "little")


@compiled
def _running_parity(mask: int) -> int:
    """The prefix XOR of a mask. For a mask of quotes, that is the bytes inside quotes."""
    mask ^= mask << 1
    mask ^= mask << 2
    mask ^= mask << 4
    mask ^= mask << 8
    mask ^= mask << 16
    return mask ^ mask << 32


@compiled
def _active(escapes: int, is_first_escaped: int) -> int:
    """The escapes that are not themselves escaped."""
    escapes &= ~is_first_escaped
    active = 0
    while escapes:
        bit = escapes ^ without_first_bit(escapes)
        active |= bit
        escapes &= ~(bit | bit << 1)
    return active


@compiled
def _divide(data: Bytes, at: int, separator: int, quote: int, escape: int, bounds: Ints) -> int:
    """Fill `bounds` with the offsets of the next records' separators and LFs. Returns their count.

    It stops where a record is not regular: with quotes only around whole fields, and a CR only
    before the LF.
    """
    count = is_inside = follows_closing = follows_cr = is_escaped = 0
    follows_edge = 1
    while at < len(data) and count + codes.LIST_SLACK < len(bounds):
        prefetch(data, at + _BYTES_AHEAD)
        vector = vector_at(data, at)
        breaks, crs = bits_of(vector, LF), bits_of(vector, CR)
        edges, quotes, strays = bits_of(vector, separator) | breaks, 0, 0
        if quote >= 0:
            quotes = bits_of(vector, quote)
        if escape >= 0:
            escapes = _active(bits_of(vector, escape), is_escaped)
            quotes &= ~(escapes << 1 | is_escaped)
            is_escaped = escapes >> 63 & 1
            strays = escapes if quote < 0 else 0
        if quotes | is_inside | follows_closing:
            inside = _running_parity(quotes) ^ is_inside
            edges, crs, closing = edges & ~inside, crs & ~inside, quotes & ~inside
            strays = quotes & inside & ~((edges | quotes) << 1 | follows_edge)
            strays |= (closing << 1 | follows_closing) & ~(edges | quotes | crs)
            is_inside, follows_closing = inside >> 63, closing >> 63 & 1
        follows_edge = (edges | quotes) >> 63 & 1
        if crs | follows_cr:
            strays |= (crs << 1 | follows_cr) & ~breaks
            follows_cr = crs >> 63 & 1
        if strays:
            return list_bits(edges & through_first_bit(strays) & ~strays, at, bounds, count)
        count = list_bits(edges, at, bounds, count)
        at += codes.VECTOR_SIZE
    return count


@compiled
def _field_count(data: Bytes, bounds: Ints, first: int, count: int, width: int, end: int) -> int:
    """Of the record whose bounds start at `first`, or 0 if they are not all listed.

    Most records have `width` fields, and stop at the `end` of their first line.
    """
    if first + width <= count and bounds[first + width - 1] == end:
        return width
    for index in range(first, count):
        if data[bounds[index]] == LF:
            return index + 1 - first
    return 0


@compiled
def _after_padding(data: Bytes, at: int, separator: int) -> int:
    while data[at] == SPACE != separator:
        at += 1
    return at


@compiled
def _ends_field(byte: int, separator: int) -> bool:
    return byte in (separator, LF, CR)


@compiled
def _record_end(data: Bytes, at: int, separator: int, quote: int, escape: int) -> int:
    """The LF that ends an irregular record. A quote that is not closed at a field's end is data."""
    last = len(data) - 1
    while True:
        ahead = _after_padding(data, at, separator)
        if data[ahead] == quote:
            ahead += 1
            while ahead < last and (data[ahead] != quote or data[ahead + 1] == quote):
                byte, following = data[ahead], data[ahead + 1]
                ahead += 2 if byte in (quote, escape) and following in (quote, escape) else 1
            if ahead < last:
                ahead = _after_padding(data, ahead + 1, separator)
                at = ahead if _ends_field(data[ahead], separator) else at
        while not _ends_field(data[at], separator):
            at += 1
        if data[at] == LF:
            return at
        at += 1


@compiled
def _is_blank(data: Bytes, at: int, separator: int) -> bool:
    while data[at] in (separator, SPACE, TAB, CR, _END_OF_FILE):
        at += 1
    return data[at] == LF


@compiled
def _may_be_header(data: Bytes, at: int, header: Bytes) -> bool:
    if data[at] != header[0]:
        return short_text(data, at, 3) == _BYTE_ORDER_MARK
    same = first_bit(~equal(vector_at(data, at), vector_at(header, 0)))
    return bool(same >= min(len(header), codes.VECTOR_SIZE))


@compiled
def kernel(
    data: Bytes,
    ends: Ints,
    statuses: Bytes,
    spans: Ints,
    separator: int,
    quote: int,
    escape: int,
    width: int,
    allows_trailing: int,
    places: Ints,
    header: Bytes,
    bounds: Ints,
) -> int:
    """Parses the regular records of `width` fields that are not blank, and returns how many.

    `places` are the indexes of the wanted fields. `quote` and `escape` may be -1 for none. With no
    quote, a record that has an escape is left to the exact parser.
    """
    lines = len(ends)
    line = taken = first = listed = 0
    while line < lines:
        start = ends[line - 1] + 1 if line else 0
        count = _field_count(data, bounds, first, listed, width, ends[line])
        if count == 0:
            first, listed = 0, _divide(data, start, separator, quote, escape, bounds)
            count = _field_count(data, bounds, first, listed, width, ends[line])
        own, first = first, first + count
        if count:
            end = bounds[first - 1]
            if end > start and data[end - 1] == CR:
                bounds[first - 1] = end - 1
            if allows_trailing and count == width + 1:
                count -= bounds[first - 1] == bounds[first - 2] + 1
        else:
            end, listed = _record_end(data, start, separator, quote, escape), 0
        is_row = not (_is_blank(data, start, separator) or _may_be_header(data, start, header))
        if count == width and is_row:
            for field in range(len(places)):
                place = places[field]
                at = bounds[own + place - 1] + 1 if place else start
                is_quoted = int(data[at] == quote)
                spans[2 * field * lines + line] = at + is_quoted
                spans[(2 * field + 1) * lines + line] = bounds[own + place] - is_quoted
            statuses[line] = codes.TAKEN
            taken += 1
        while ends[line] < end:
            line += 1
            statuses[line] = codes.CONTINUED
        line += 1
    return taken
