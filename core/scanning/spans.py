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
        spans = self.block.buffer, self.starts, self.ends
        return _copied(pa.string_view(), *spans, self.escapes, refused, null)


def binaries_of(data: Bytes, starts: Ints, ends: Ints) -> pl.Series:
    """The bytes of each span, in data that need not be text."""
    binaries = _copied(pa.binary_view(), data, starts.copy(), ends.copy())
    assert binaries is not None
    return binaries


def _copied(
    view_type: pa.DataType,
    data: Bytes,
    starts: Ints,
    ends: Ints,
    escapes: Escapes = NO_ESCAPES,
    refused: str | None = None,
    null: str | None = None,
) -> pl.Series | None:
    count, null_word = len(starts), (null or "").encode()
    size = int((ends - starts).sum(dtype=np.int64))
    heap = np.empty(size + codes.VECTOR_SIZE, np.uint8)
    views, validity = np.empty(count * codes.VIEW_SIZE, np.uint8), all_valid(count)
    used = run_kernel(
        "texts",
        *(data, starts, ends),
        *(escapes.table, escapes.has_unicode, ord(refused) if refused else -1),
        *(as_word(null_word), -1 if null is None else len(null_word)),
        *(views, heap, validity),
    )
    return None if used < 0 else series_of(view_type, count, validity, views, heap[:used])


def all_valid(count: int) -> Bytes:
    return np.full(count // 8 + 1, 0xFF, np.uint8)


def series_of(arrow_type: pa.DataType, count: int, *buffers: Bytes) -> pl.Series:
    return pl.Series(pa.Array.from_buffers(arrow_type, count, list(map(pa.py_buffer, buffers))))
