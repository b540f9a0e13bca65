"""A Bloom filter of every six adjacent bytes, or gram, of a column's values.

Whole words would not do, since `LIKE '%id%'` may match inside a longer one. Values are joined by a
few NULs, so the filter also knows how they start and end.

The file's first record has the filter's size as built and as stored, each as a power of two. A
record for each page of bits follows.
"""

from __future__ import annotations

import polars as pl

from warre.storage.cache.records import END, as_record, record_of_size

_GRAM_SIZE = 6
_WORD_SIZE = 8
_EDGE = "\0" * 3
# A hash multiplier, shifted left so that the two bytes of a word after its gram have no effect.
_MULTIPLIER = 0x9E3779B97F4A7C15 << 8 * (_WORD_SIZE - _GRAM_SIZE) & (1 << 64) - 1
_PAGE_SIZE = 512
_LEAST_BITS, _MOST_BITS = 12, 26
_MOST_FILL = 0.25
_MOST_PROBES = 64
_FIRST_PAGE, _PAGE_STEP = len(as_record(bytes(2))), len(as_record(bytes(_PAGE_SIZE)))


class FilterBuilder:
    def __init__(self, text_size: int) -> None:
        self._bits = min(max(text_size.bit_length(), _LEAST_BITS), _MOST_BITS)
        self._flags = bytearray(1 << self._bits - 3)

    def add(self, values: pl.Series) -> None:
        import numpy as np

        from warre.core.scanning.machine_code import run_kernel

        empty = pl.Series([""])
        data = pl.concat([empty, values, empty]).str.join(_EDGE).cast(pl.Binary).item()
        text, flags = np.frombuffer(data, np.uint8), np.frombuffer(self._flags, np.uint8)
        run_kernel("grams", text, len(data) - _GRAM_SIZE + 1, _MULTIPLIER, self._bits, flags)

    def file_contents(self) -> bytes:
        """The filter's file. A sparse filter is first shrunk, by ORing one half with the other."""
        import numpy as np

        flags = np.frombuffer(self._flags, np.uint64)
        while flags.nbytes > _PAGE_SIZE and np.bitwise_count(flags).mean() < 64 * _MOST_FILL / 2:
            flags = np.bitwise_or(*np.split(flags, 2))
        data, bits = flags.tobytes(), (8 * flags.nbytes - 1).bit_length()
        pages = (data[at : at + _PAGE_SIZE] for at in range(0, len(data), _PAGE_SIZE))
        return b"".join([*map(as_record, (bytes([self._bits, bits]), *pages)), END])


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
        self._built_bits, self._bits = record_of_size(descriptor, 0, 2)

    def may_hold(self, sought: SoughtText) -> bool:
        grams = sought.grams
        for at, gram in enumerate(grams):
            built_slot = gram * _MULTIPLIER >> 64 - self._built_bits
            page, slot = divmod(built_slot % (1 << self._bits), 8 * _PAGE_SIZE)
            data = record_of_size(self._descriptor, _FIRST_PAGE + page * _PAGE_STEP, _PAGE_SIZE)
            if not data[slot >> 3] >> (slot & 7) & 1:
                grams.insert(0, grams.pop(at))  # the next filter probably lacks it too
                return False
        return True
