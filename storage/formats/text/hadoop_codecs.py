"""Snappy and LZ4, which compress only blocks, in the frames that Hadoop and others give them."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from typing import IO

SNAPPY_FRAME_MARK = b"\xff\x06\0\0sNaPpY"

_LARGEST_CHUNK = 256 << 20  # Hadoop's are 256 KB unless it is told otherwise
_GREATEST_RATIO = 255


def read_exactly(source: IO[bytes], size: int) -> bytes:
    """Read `size` bytes or raise. The size is capped, since it may be from damaged data."""
    if not 0 <= size <= _LARGEST_CHUNK:
        raise OSError(f"the data is damaged, or has a part of over {_LARGEST_CHUNK >> 20} MB")
    if len(data := source.read(size)) < size:
        raise OSError("the data is cut short")
    return data


def read_int(source: IO[bytes]) -> int:
    return int.from_bytes(read_exactly(source, 4), signed=True)


def hadoop_snappy(source: io.BufferedReader) -> Iterator[bytes]:
    import cramjam

    return _hadoop_blocks(source, cramjam.snappy.decompress_raw_into)


def hadoop_lz4(source: io.BufferedReader) -> Iterator[bytes]:
    import cramjam

    def unpack(chunk: bytes, output: bytearray) -> int:
        return cramjam.lz4.decompress_block_into(chunk, output, output_len=len(output))

    return _hadoop_blocks(source, unpack)


def framed_snappy(source: io.BufferedReader) -> Iterator[bytes]:
    """Snappy's own format for streams. A chunk has a byte for its kind and three for its size."""
    import cramjam

    while source.peek(1):
        header = read_exactly(source, 4)
        chunk = header + read_exactly(source, int.from_bytes(header[1:], "little"))
        try:
            yield bytes(cramjam.snappy.decompress(SNAPPY_FRAME_MARK + chunk))
        except cramjam.DecompressionError as error:
            raise OSError(f"the compressed data is damaged ({error})") from None


def _hadoop_blocks(
    source: io.BufferedReader, unpack: Callable[[bytes, bytearray], int]
) -> Iterator[bytes]:
    """Decompress Hadoop's block framing.

    A block is its plain length, then chunks that add up to it, each after its own length.
    """
    import cramjam

    while source.peek(1):
        left = int.from_bytes(read_exactly(source, 4))
        while left:
            chunk = read_exactly(source, read_int(source))
            output = bytearray(min(left, len(chunk) * _GREATEST_RATIO, _LARGEST_CHUNK))
            try:
                size = unpack(chunk, output)
            except cramjam.DecompressionError as error:
                raise OSError(f"the compressed data is damaged ({error})") from None
            left -= size
            yield bytes(memoryview(output)[:size])
