"""One field of many records as byte ranges of a block, and their conversion to strings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
import pyarrow as pa

from warre.core.scanning.blocks import Block, Bytes, Ints, Longs, as_word
from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel


@dataclass(frozen=True)
class Escapes:
    """Maps each escape sequence to one ASCII character. At most two first bytes may occur."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    has_unicode: bool = False

    @cached_property
    def table(self) -> Longs:
        pairs = sorted((written.encode(), meant) for written, meant in self.meanings.items())
        rows = [(as_word(written), len(written), ord(meant)) for written, meant in pairs]
        return np.array(rows, np.int64)


NO_ESCAPES = Escapes()


@dataclass(frozen=True)
class Spans:
    block: Block
    starts: Ints
    ends: Ints
    escapes: Escapes = NO_ESCAPES

    def texts(self) -> pl.Series:
        texts = self.texts_without(None)
        assert texts is not None
        return texts

    def texts_without(self, refused: str | None, null: str | None = None) -> pl.Series | None:
        """The strings, with `null` as NULL. None if one of them holds the character `refused`."""
        count, null_word = len(self.starts), (null or "").encode()
        size = int((self.ends - self.starts).sum(dtype=np.int64))
        heap = np.empty(size + codes.VECTOR_SIZE, np.uint8)
        views, validity = np.empty(count * codes.VIEW_SIZE, np.uint8), all_valid(count)
        used = run_kernel(
            "texts",
            *(self.block.buffer, self.starts, self.ends),
            *(self.escapes.table, self.escapes.has_unicode, ord(refused) if refused else -1),
            *(as_word(null_word), -1 if null is None else len(null_word)),
            *(views, heap, validity),
        )
        return (
            None if used < 0 else series_of(pa.string_view(), count, validity, views, heap[:used])
        )


def all_valid(count: int) -> Bytes:
    return np.full(count // 8 + 1, 0xFF, np.uint8)


def series_of(arrow_type: pa.DataType, count: int, *buffers: Bytes) -> pl.Series:
    return pl.Series(pa.Array.from_buffers(arrow_type, count, list(map(pa.py_buffer, buffers))))
