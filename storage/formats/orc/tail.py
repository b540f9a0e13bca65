"""The calendar field of an ORC file's footer, which neither library reads or writes."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from warre.storage.formats.schema.calendars import Calendar

# The numbers of fields and values in ORC's protocol buffers.
_FOOTER_LENGTH, _COMPRESSION, _BLOCK_SIZE = 1, 2, 3
_WRITER, _CALENDAR = 9, 11
_NONE, _ZLIB, _SNAPPY, _LZO, _LZ4, _ZSTD = range(6)
_JAVA_WRITER, _UNKNOWN, _HYBRID, _PROLEPTIC = 0, 0, 1, 2

_CHUNK_HEADER_SIZE = 3
_USUAL_BLOCK_SIZE = 256 << 10
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type


def calendar_of(stream: BinaryIO) -> Calendar:
    """Before the field existed, Java's writer was hybrid and the others were proleptic."""
    start, postscript = _postscript(stream)
    numbers = dict(_numbers(postscript))
    length, compression = numbers[_FOOTER_LENGTH], numbers.get(_COMPRESSION, _NONE)
    if compression == _LZO:  # no library here unpacks it, and only Java's writer uses it
        return Calendar.HYBRID
    stream.seek(start - length)
    footer = stream.read(length)
    if compression != _NONE:
        footer = b"".join(_chunks(footer, compression, numbers.get(_BLOCK_SIZE, _USUAL_BLOCK_SIZE)))
    numbers = dict(_numbers(footer))
    named, by_java = numbers.get(_CALENDAR, _UNKNOWN), numbers.get(_WRITER, 0) == _JAVA_WRITER
    is_hybrid = named == _HYBRID or (named == _UNKNOWN and by_java)
    return Calendar.HYBRID if is_hybrid else Calendar.PROLEPTIC


def mark_proleptic(path: Path) -> None:
    """Add the field to a finished file, or Java's readers take its old dates for Julian."""
    with path.open("r+b") as stream:
        start, postscript = _postscript(stream)
        field = bytes([_CALENDAR << 3, _PROLEPTIC])
        if dict(_numbers(postscript)).get(_COMPRESSION, _NONE) != _NONE:  # a chunk stored as it is
            field = (len(field) << 1 | 1).to_bytes(_CHUNK_HEADER_SIZE, "little") + field
        length, end = _read_varint(postscript, 1)  # the footer's length is the first field
        postscript = postscript[:1] + _varint(length + len(field)) + postscript[end:]
        stream.seek(start)
        stream.write(field + postscript + bytes([len(postscript)]))


def _postscript(stream: BinaryIO) -> tuple[int, bytes]:
    end = stream.seek(-1, os.SEEK_END)
    length = stream.read(1)[0]
    return stream.seek(end - length), stream.read(length)


def _chunks(data: bytes, compression: int, block_size: int) -> Iterator[bytes]:
    import cramjam

    end = 0
    while end < len(data):
        start = end + _CHUNK_HEADER_SIZE
        length, is_plain = divmod(int.from_bytes(data[end:start], "little"), 2)
        end = start + length
        chunk = data[start:end]
        if is_plain:
            yield chunk
        elif compression == _ZLIB:
            yield zlib.decompress(chunk, -zlib.MAX_WBITS)
        elif compression == _SNAPPY:
            yield bytes(cramjam.snappy.decompress_raw(chunk))
        elif compression == _LZ4:
            yield bytes(cramjam.lz4.decompress_block(chunk, output_len=block_size))
        else:
            yield bytes(cramjam.zstd.decompress(chunk))


def _numbers(message: bytes) -> Iterator[tuple[int, int]]:
    """The fields of a protocol buffer that hold whole numbers."""
    position = 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        field, wire_type = divmod(tag, 8)
        if wire_type in _FIXED_SIZES:
            position += _FIXED_SIZES[wire_type]
            continue
        value, position = _read_varint(message, position)
        if wire_type:
            position += value  # the length of text or of another message
        else:
            yield field, value


def _read_varint(data: bytes, start: int) -> tuple[int, int]:
    end = next(at for at in range(start, len(data)) if data[at] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * n for n, byte in enumerate(data[start:end])), end


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
