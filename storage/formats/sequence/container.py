"""The frame of a SequenceFile: a header, then keys and values, alone or in compressed blocks."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO

from warre.core.errors import Unsupported
from warre.storage.formats.text.compression import decompress
from warre.storage.formats.text.hadoop_codecs import read_exactly, read_int

MAGIC = b"SEQ\x06"

_TEXT, _BYTES = "org.apache.hadoop.io.Text", "org.apache.hadoop.io.BytesWritable"
_SUFFIXES = {
    "DefaultCodec": ".deflate",
    "DeflateCodec": ".deflate",
    "GzipCodec": ".gz",
    "BZip2Codec": ".bz2",
    "SnappyCodec": ".snappy",
    "Lz4Codec": ".lz4",
    "ZStandardCodec": ".zst",
}
_SYNC_SIZE = 16
_SYNC_FOLLOWS = -1
_EMPTY_KEY = bytes(4)
_SMALLEST_ONE_BYTE_NUMBER = -112
_LENGTHS = struct.Struct(">ii")  # of a record, and of its key
# Both classes put their length first. Its first byte tells how many bytes that takes.
_BYTES_PREFIXES = [4] * 256
_TEXT_PREFIXES = [
    1 + max(_SMALLEST_ONE_BYTE_NUMBER - first, 0)
    for first in struct.unpack("256b", bytes(range(256)))
]

_Unpack = Callable[[bytes], bytes]


def read_values(source: io.BufferedReader) -> Iterator[bytes]:
    """The file's values; as in Hive, keys are ignored. Raises OSError on damage."""
    read_exactly(source, len(MAGIC))
    _, value_class = _text(source), _text(source).decode(errors="replace")
    if value_class not in (_TEXT, _BYTES):
        raise Unsupported(f"a SequenceFile whose values are {value_class}, not Text or bytes")
    is_compressed, is_in_blocks = read_exactly(source, 2)
    unpack = _codec(_text(source).decode(errors="replace")) if is_compressed else bytes
    for _ in range(2 * read_int(source)):  # the names and values of metadata
        _text(source)
    sync = read_exactly(source, _SYNC_SIZE)
    prefixes = _BYTES_PREFIXES if value_class == _BYTES else _TEXT_PREFIXES
    values = _in_blocks if is_in_blocks else _one_by_one
    return (value and value[prefixes[value[0]] :] for value in values(source, sync, unpack))


def _one_by_one(source: io.BufferedReader, sync: bytes, unpack: _Unpack) -> Iterator[bytes]:
    while lengths := source.read(_LENGTHS.size):
        if len(lengths) < _LENGTHS.size:
            raise OSError("the data is cut short")
        length, key_length = _LENGTHS.unpack(lengths)
        if length == _SYNC_FOLLOWS:
            _check_sync(lengths[4:] + read_exactly(source, _SYNC_SIZE - 4), sync)
        else:
            yield unpack(read_exactly(source, length)[key_length:])


def _in_blocks(source: io.BufferedReader, sync: bytes, unpack: _Unpack) -> Iterator[bytes]:
    while source.peek(1):
        read_int(source)
        _check_sync(read_exactly(source, _SYNC_SIZE), sync)
        if source.peek(1):
            count = _number(source)
            *_, packed_lengths, packed_values = (_text(source) for _ in range(4))  # keys come first
            lengths, values = io.BytesIO(unpack(packed_lengths)), io.BytesIO(unpack(packed_values))
            for _ in range(count):
                yield read_exactly(values, _number(lengths))


def _check_sync(found: bytes, sync: bytes) -> None:
    if found != sync:
        raise OSError("the data is damaged (a sync marker is wrong)")


class Writer:
    """Writes as Hive does without compression: empty keys, and each row as a Text."""

    def __init__(self, target: IO[bytes]) -> None:
        self._target, self._sync = target, os.urandom(_SYNC_SIZE)
        classes = _as_text(_BYTES.encode()) + _as_text(_TEXT.encode())
        target.write(MAGIC + classes + struct.pack(">??i", False, False, 0) + self._sync)

    def write(self, values: Iterable[bytes]) -> None:
        """A sync marker follows, at which Hadoop may split the file."""
        for text in map(_as_text, values):
            lengths = _LENGTHS.pack(len(_EMPTY_KEY) + len(text), len(_EMPTY_KEY))
            self._target.write(lengths + _EMPTY_KEY + text)
        self._target.write(struct.pack(">i", _SYNC_FOLLOWS) + self._sync)


def _codec(class_name: str) -> _Unpack:
    if suffix := _SUFFIXES.get(class_name.rpartition(".")[2]):
        return partial(decompress, suffix)
    raise Unsupported(f"a SequenceFile compressed by {class_name}")


def _text(source: IO[bytes]) -> bytes:
    return read_exactly(source, _number(source))


def _number(source: IO[bytes]) -> int:
    """Hadoop's VInt: a small number, or else a byte that counts the bytes of a large one."""
    first = int.from_bytes(read_exactly(source, 1), signed=True)
    if first >= _SMALLEST_ONE_BYTE_NUMBER:
        return first
    return int.from_bytes(read_exactly(source, _SMALLEST_ONE_BYTE_NUMBER - first))


def _as_text(data: bytes) -> bytes:
    if len(data) < 0x80:
        return bytes([len(data)]) + data
    size = (len(data).bit_length() + 7) // 8
    return struct.pack("b", _SMALLEST_ONE_BYTE_NUMBER - size) + len(data).to_bytes(size) + data
