"""From a stream of bytes to columns of lines. As in Hadoop, LF, CRLF and CR each end a line."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress

import polars as pl

from warre.storage.formats.text.compression import Read

LINE = "line"
MAX_LINE_SIZE = 64 << 20

_COMPRESSION_MARKS = (b"x", b"\x1f", b"(")
_WORTH_NUMPY = 1 << 20  # it is ten times as quick, but takes a while to import
_REPLACEMENT = "\ufffd"


class LineTooLong(ValueError):
    def __init__(self) -> None:
        super().__init__(f"a line is longer than the limit of {MAX_LINE_SIZE >> 20} MB")


def line_blocks(read: Read, block_size: int, *, keeps_cr: bool = False) -> Iterator[bytes]:
    """Blocks of whole lines, the last too ending in LF. A CR ends a line unless it is kept."""
    unfinished: list[bytes] = []
    unfinished_size = 0
    after_cr = False
    while data := read(block_size):
        if after_cr:
            data = data.removeprefix(b"\n")
        after_cr = not keeps_cr and data.endswith(b"\r")
        if not keeps_cr and b"\r" in data:
            data = _with_lf_endings(data)
        end = data.rfind(b"\n") + 1
        if unfinished_size + (data.find(b"\n") if end else len(data)) > MAX_LINE_SIZE:
            raise LineTooLong
        if end:
            yield b"".join([*unfinished, data if end == len(data) else memoryview(data)[:end]])
            unfinished, unfinished_size = [], 0
        if end < len(data):
            unfinished.append(data[end:])
            unfinished_size += len(data) - end
    if unfinished_size:
        yield b"".join([*unfinished, b"\n"])


def _with_lf_endings(data: bytes) -> bytes:
    if len(data) >= _WORTH_NUMPY and not _lone_cr_count(data):
        return data.replace(b"\r", b"")  # several times quicker than replacing pairs
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def line_end_count(data: bytes) -> int:
    lone_crs = _lone_cr_count(data) if b"\r" in data else 0
    if len(data) < _WORTH_NUMPY:
        return data.count(b"\n") + lone_crs
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) + lone_crs


def _lone_cr_count(data: bytes) -> int:
    if len(data) < _WORTH_NUMPY:
        return data.count(b"\r") - data.count(b"\r\n")
    import numpy as np

    codes = np.frombuffer(data, np.uint8)
    following = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
    return int(np.count_nonzero(following != ord("\n")))


def line_starts(read: Read, block_size: int) -> pl.Series:
    """The offset of each line's first byte."""
    import numpy as np

    starts = pl.Series(dtype=pl.Int64)
    offset, last = 0, b"\n"
    while data := read(block_size):
        codes = np.frombuffer(last + data, np.uint8)
        before, here = codes[:-1], codes[1:]
        is_start = (before == ord("\n")) | ((before == ord("\r")) & (here != ord("\n")))
        starts.append(pl.Series(np.flatnonzero(is_start) + offset))
        offset, last = offset + len(data), data[-1:]
    return starts


def without_first_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        start = 0
        while count and start < len(block):
            start, count = block.index(b"\n", start) + 1, count - 1
        if start < len(block):
            yield block[start:]


def without_last_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block = held + block
        end, left = len(block), count
        while left and end:
            end, left = block.rfind(b"\n", 0, end - 1) + 1, left - 1
        held = block[end:]
        if end:
            yield block[:end]


def decode_lines(
    data: bytes, encoding: str = "utf-8", separators: str = ""
) -> tuple[pl.Series, pl.Series | None]:
    """As `to_utf8`, with the text as a column of lines."""
    text, damaged = to_utf8(data, encoding, separators)
    return utf8_lines(text), damaged


def to_utf8(data: bytes, encoding: str, separators: str = "") -> tuple[bytes, pl.Series | None]:
    """The text and, if any line held a byte that is not in the encoding, a mask of those lines.

    Such a byte becomes U+FFFD, unless it is the one byte of a separator.
    """
    if encoding != "utf-8":
        with suppress(UnicodeDecodeError):
            return data.decode(encoding).encode(), None
    elif is_utf8(data):
        return data, None
    elif not separators.isascii():
        text = data.decode(errors="surrogateescape")
        for separator in filter(lambda character: "\x80" <= character <= "\xff", separators):
            text = text.replace(chr(0xDC00 + ord(separator)), separator)
        data = text.encode(errors="surrogateescape")
    mended = data.decode(encoding, "replace").encode()
    lines = utf8_lines(mended)
    if encoding == "utf-8" and _REPLACEMENT.encode() not in data:
        return mended, lines.str.contains(_REPLACEMENT, literal=True)
    return mended, lines != utf8_lines(data.decode(encoding, "ignore").encode())


def utf8_frame(data: bytes) -> pl.LazyFrame:
    """Valid lines, as a SerDe takes them."""
    texts = data.decode().replace("\r\n", "\n").split("\n")[:-1]  # a scan takes longer to start
    return pl.Series(LINE, texts, pl.String).to_frame().lazy()


def is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or len(pl.Series([data]).cast(pl.String)) == 1
    except pl.exceptions.ComputeError:
        return False


def join_lines(lines: pl.Series) -> bytes:
    """In UTF-8, with a newline after each."""
    joined = io.BytesIO()
    lines.drop_nulls().to_frame().write_csv(joined, include_header=False, quote_style="never")
    return joined.getvalue()


def utf8_lines(data: bytes) -> pl.Series:
    # Polars would try to decompress text that begins like zlib, gzip or zstd data.
    if data.startswith(_COMPRESSION_MARKS):
        return utf8_lines(b"\n" + data).slice(1)
    return pl.read_lines(data, name=LINE).to_series()
