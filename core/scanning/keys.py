"""The tables by which a kernel finds the field that a key names."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from warre.core.scanning.blocks import Block, Bytes, Ints
from warre.core.scanning.kernels import codes


class KeyTable:
    """The names of fields, which are added case-folded, and a table that folds each byte.

    A key with a `doubtful` byte, such as a backslash, cannot be compared byte by byte. If it
    matches no name, the kernel leaves its line to the exact parser.
    """

    def __init__(self, fold: Callable[[str], str], doubtful: bytes) -> None:
        folded = bytes(ord(fold(chr(byte))) if byte < 0x80 else byte for byte in range(256))
        self._spellings = bytearray(folded + bytes(byte in doubtful for byte in range(256)))
        self.rows: list[int] = []

    def add(self, name: str, field: int) -> None:
        spelling = name.encode(errors="surrogatepass")
        self.rows += (len(self._spellings), len(spelling), field)
        self._spellings += spelling

    def arrays(self) -> tuple[Ints, Bytes]:
        return np.array(self.rows, np.int32), np.frombuffer(bytes(self._spellings), np.uint8)


def new_key_list() -> Ints:
    return np.zeros(1 + 2 * codes.MOST_UNKNOWN, np.int32)


def listed_keys(block: Block, listed: Ints) -> frozenset[str]:
    spans = listed[1 : 1 + 2 * listed[0]].reshape(-1, 2).tolist()
    return frozenset(block.data[start:end].decode() for start, end in spans)
