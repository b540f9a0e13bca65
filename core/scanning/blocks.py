"""A block of whole lines of UTF-8, as the kernels take it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

_USUAL_LEAST_LINE = 24
_MOST_SPANS_PER_BYTE = 2


@dataclass(frozen=True)
class Block:
    """Whole lines of text. `ends` has the offset of each LF; a control is a NUL, an ESC or a CR."""

    data: bytes
    buffer: Bytes
    ends: Ints
    has_controls: bool

    @classmethod
    def of(cls, data: bytes, span_count: int) -> Block | None:
        """Index the lines.

        None if the text is not UTF-8, or its spans would take too much memory.
        """
        if not data.endswith(b"\n"):  # every kernel counts on this to stop
            return None
        buffer, contents = np.frombuffer(data, np.uint8), np.zeros(1, np.uint8)
        for room in (len(data) // _USUAL_LEAST_LINE, len(data)):
            ends = np.empty(room + codes.LIST_SLACK, np.int32)
            if (count := run_kernel("lines", buffer, ends, contents)) >= 0:
                break
        if count * span_count > _MOST_SPANS_PER_BYTE * len(data):
            return None
        if contents[0] & codes.BEYOND_ASCII and not _is_utf8(data):
            return None
        return cls(data, buffer, ends[:count], bool(contents[0] & codes.CONTROL))

    def starts(self) -> Ints:
        starts = np.zeros_like(self.ends)
        np.add(self.ends[:-1], 1, out=starts[1:])
        return starts

    def new_statuses(self) -> Bytes:
        """A status for each line, which a kernel sets. See `codes.LEFT` and those after it."""
        return np.full(len(self.ends), codes.LEFT, np.uint8)

    def new_spans(self, fields: int) -> Ints:
        """For each field, a row of start offsets and a row of end offsets, one for each line."""
        return np.full((fields, 2, len(self.ends)), codes.ABSENT, np.int32)


def as_word(text: bytes) -> int:
    """Up to eight bytes as the little-endian integer that a kernel would load."""
    return int.from_bytes(text.ljust(codes.WORD_SIZE, b"\0"), "little", signed=True)


def _is_utf8(data: bytes) -> bool:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    try:
        pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(data)]).validate(
            full=True
        )
    except pa.ArrowInvalid:
        return False
    return True
