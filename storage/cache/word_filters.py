"""A Bloom filter of every six adjacent bytes of a column's values.

Whole words would not do, since `LIKE '%id%'` may match inside a longer one. Values are joined by
a few NULs, so the filter also knows how they start and end.

Its file has a record with the number of bits in a slot's index, and then one for each page.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.storage.cache.records import END, as_record, record_at

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_GRAM_SIZE = 6
_WORD_SIZE = 8
_EDGE = "\0" * 3
_MULTIPLIER = 0x9E3779B97F4A7C15 << 8 * (_WORD_SIZE - _GRAM_SIZE) & (1 << 64) - 1
_PAGE_SIZE = 512
_LEAST_BITS, _MOST_BITS = 12, 26
_MOST_FILL = 0.25
_GRAMS_AT_ONCE = 1 << 16  # so that their hashes stay in the processor's cache
_MOST_PROBES = 64
_FIRST_PAGE, _PAGE_STEP = len(as_record(b"\0")), len(as_record(bytes(_PAGE_SIZE)))


class FilterBuilder:
    def __init__(self, text_size: int) -> None:
        import numpy as np

        self._bits = min(max(text_size.bit_length(), _LEAST_BITS), _MOST_BITS)
        self._flags = np.zeros(1 << self._bits, bool)

    def add(self, values: pl.Series) -> None:
        import numpy as np

        joined = values.drop_nulls().unique().str.join(_EDGE).cast(pl.Binary).item()
        edge = _EDGE.encode()
        data = b"".join([edge, joined, edge, bytes(_WORD_SIZE - _GRAM_SIZE)])
        words: NDArray[np.uint64] = np.ndarray(
            len(data) - _WORD_SIZE + 1, "<u8", data, strides=(1,)
        )
        for start in range(0, len(words), _GRAMS_AT_ONCE):
            slots = _slot(words[start : start + _GRAMS_AT_ONCE], self._bits)
            self._flags[slots.view(np.int64)] = True

    def file_contents(self) -> bytes:
        """A filter that is nearly empty is halved, by joining neighbouring slots."""
        import numpy as np

        flags, bits = self._flags, self._bits
        while bits > _LEAST_BITS and 2 * np.count_nonzero(flags) < _MOST_FILL * len(flags):
            flags, bits = flags.view(np.uint16) != 0, bits - 1
        data = np.packbits(flags, bitorder="little").tobytes()
        pages = (data[at : at + _PAGE_SIZE] for at in range(0, len(data), _PAGE_SIZE))
        return b"".join([*map(as_record, (bytes([bits]), *pages)), END])


class SoughtText:
    """Text that a value must hold, perhaps as its start or end."""

    def __init__(self, text: str, is_start: bool, is_end: bool) -> None:
        data = f"{_EDGE * is_start}{text}{_EDGE * is_end}".encode(errors="surrogatepass")
        starts = range(len(data) - _GRAM_SIZE + 1)[:_MOST_PROBES]
        self.grams = [int.from_bytes(data[at : at + _GRAM_SIZE], "little") for at in starts]


class WordFilter:
    """Reads only the pages that it needs from an open file. Raises Miss if they are damaged."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._size = os.fstat(descriptor).st_size
        (self._bits,) = record_at(descriptor, 0, self._size)

    def may_hold(self, sought: SoughtText) -> bool:
        grams = sought.grams
        for at, gram in enumerate(grams):
            page, slot = divmod(_slot(gram, self._bits), 8 * _PAGE_SIZE)
            data = record_at(self._descriptor, _FIRST_PAGE + page * _PAGE_STEP, self._size)
            if not data[slot >> 3] >> (slot & 7) & 1:
                grams.insert(0, grams.pop(at))  # the next filter probably lacks it too
                return False
        return True


def _slot(words: Any, bits: int) -> Any:
    """Of a number or an array. The multiplier shifts out the bytes that follow the gram."""
    return (words * _MULTIPLIER & (1 << 64) - 1) >> 64 - bits
