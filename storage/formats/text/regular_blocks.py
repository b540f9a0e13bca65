"""Blocks of separated text that Polars' CSV reader divides exactly as our SerDes must.

That reader is quick, but passes over short rows, long rows and stray quotes in silence. So a block
is first proved free of them, with a bit for each of its bytes.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Bits = NDArray[np.uint64]

SMALLEST_BLOCK = 32 << 10
"""Less than this is read sooner than NumPy is imported."""

_STEP = 256 << 10  # compared at a time, so that it stays in the processor's cache


def read_regular(
    data: bytes, separator: str, quote: str | None, width: int, wanted: Mapping[int, str]
) -> tuple[pl.DataFrame, pl.Series | None] | None:
    """The wanted fields by their new names and, if some rows span lines, the first line of each.

    None unless every row has `width` fields, and text in one of them.
    """
    marks = separator + (quote or "")
    if not data or len(data) < SMALLEST_BLOCK or len(marks.encode()) != 1 + bool(quote):
        return None
    shape = _regular_shape(data, separator, quote, width)
    if shape is None:
        return None
    height, starts = shape
    if not wanted:
        return pl.DataFrame(height=height), starts
    # A header keeps Polars from taking the first bytes for a mark of compression or byte order.
    names = [f"c{place}" for place in range(width)]
    needs_header = data.startswith((b"x", b"\x1f", b"(", b"\xef"))
    header = separator.join(["c"] * width).encode() + b"\n" if needs_header else b""
    fields = pl.scan_csv(
        header + data,
        has_header=False,
        skip_lines=int(needs_header),
        separator=separator,
        quote_char=quote,
        schema=dict.fromkeys(names, pl.String),
        empty_string_is_null=False,
    )
    return fields.select(**{name: names[place] for place, name in wanted.items()}).collect(), starts


def _regular_shape(
    data: bytes, separator: str, quote: str | None, width: int
) -> tuple[int, pl.Series | None] | None:
    import numpy as np

    breaks, returns, separators, quotes = _bits(data, ["\n", "\r", separator, quote])
    ends, has_returns = breaks, returns.any()
    if quotes.any():
        inside = _running_parity(quotes)
        outside = ~inside
        separators, ends, returns = separators & outside, breaks & outside, returns & outside
        edges = separators | ends | returns | quotes
        stray_opening = quotes & inside & ~_moved_on(edges, first=1)
        stray_closing = _moved_on(quotes & outside) & ~edges
        if inside[-1] >> 63 or stray_opening.any() or stray_closing.any():
            return None
    if has_returns and (_moved_on(returns) & ~ends).any():
        return None
    places = _places(ends)
    counts = np.diff(_count_before(separators, places), prepend=0)
    # A row that short may be empty, and what that means is for the SerDe to say.
    lengths = np.diff(places, prepend=-1) - (_count_at(returns, places - 1) if has_returns else 0)
    if (counts != width - 1).any() or (lengths <= width).any():
        return None
    if ends is breaks or np.array_equal(ends, breaks):
        return len(places), None
    return len(places), pl.Series(np.append(0, _count_before(breaks, places)[:-1] + 1))


def line_ends(data: bytes) -> pl.Series:
    """The offset that follows each LF."""
    if len(data) < SMALLEST_BLOCK:
        return pl.Series([match.end() for match in re.finditer(b"\n", data)], dtype=pl.Int64)
    return pl.Series(_places(_bits(data, ["\n"])[0]) + 1)


def _bits(data: bytes, characters: Sequence[str | None]) -> Bits:
    """A row for each character, which says where it is: byte 64 * i + j is bit j of word i."""
    import numpy as np

    packed = np.zeros((len(characters), (len(data) // 64 + 1) * 8), np.uint8)
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(data), _STEP):
        for row, character in zip(packed, characters, strict=True):
            if character and data.find(ord(character), start, start + _STEP) >= 0:
                is_it = codes[start : start + _STEP] == ord(character)
                part = np.packbits(is_it, bitorder="little")
                row[start // 8 : start // 8 + len(part)] = part
    return packed.view("<u8")


def _moved_on(bits: Bits, first: int = 0) -> Bits:
    """The bytes that follow those given."""
    moved = bits.copy()
    moved <<= 1
    moved[1:] |= bits[:-1] >> 63
    moved[0] |= first
    return moved


def _running_parity(bits: Bits) -> Bits:
    """The bytes from each odd one of those given up to the next."""
    import numpy as np

    parity = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << shift
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> 63)
    return parity


def _places(bits: Bits) -> NDArray[np.int64]:
    import numpy as np

    words = np.flatnonzero(bits != 0)
    used = bits[words]
    if (np.bitwise_count(used) == 1).all():
        return np.asarray((words << 6) + np.bitwise_count(used - 1))
    found = np.flatnonzero(np.unpackbits(used.view(np.uint8), bitorder="little").view(bool))
    return np.asarray((words[found >> 6] << 6) + (found & 63))


def _count_before(bits: Bits, places: NDArray[np.int64]) -> NDArray[np.int64]:
    import numpy as np

    words = places >> 6
    later = np.bitwise_count(bits[words] >> (places & 63).astype(np.uint64))
    return np.asarray(np.cumsum(np.bitwise_count(bits), dtype=np.int64)[words] - later)


def _count_at(bits: Bits, places: NDArray[np.int64]) -> NDArray[np.int64]:
    import numpy as np

    return np.asarray(bits[places >> 6] >> (places & 63).astype(np.uint64) & 1, np.int64)
