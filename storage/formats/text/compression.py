"""The codecs of compressed text, chosen by a file's first bytes or else by its name."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any, BinaryIO, cast

from zlib_ng import zlib_ng

from warre.core.errors import Unsupported
from warre.storage.formats.opening import read_at
from warre.storage.formats.text import hadoop_codecs

Read = Callable[[int], bytes]
Codec = Callable[[io.RawIOBase], Read]

_INPUT_SIZE = 64 << 10
_EITHER_HEADER = 32 + zlib_ng.MAX_WBITS


def _gzip(source: io.RawIOBase) -> Read:
    return _Members(source, _Inflater, cast(type[Exception], zlib_ng.error)).read


def _by_arrow(name: str) -> Codec:
    def codec(source: io.RawIOBase) -> Read:
        import pyarrow as pa

        read: Read = pa.CompressedInputStream(pa.PythonFile(source, mode="r"), name).read
        return read

    return codec


def _in_chunks(unpack: Callable[[io.BufferedReader], Iterator[bytes]]) -> Codec:
    def codec(source: io.RawIOBase) -> Read:
        chunks, held = unpack(io.BufferedReader(source, _INPUT_SIZE)), bytearray()

        def read(size: int) -> bytes:
            while len(held) < size and (chunk := next(chunks, None)) is not None:
                held.extend(chunk)
            data = bytes(memoryview(held)[:size])
            del held[:size]
            return data

        return read

    return codec


def _bzip2(source: io.RawIOBase) -> Read:
    import bz2

    return _Members(source, bz2.BZ2Decompressor, OSError).read


def _xz(source: io.RawIOBase) -> Read:
    import lzma

    return _Members(source, lzma.LZMADecompressor, lzma.LZMAError).read


class _Inflater:
    """One member of gzip or zlib data, behind the interface of the bz2 and lzma decompressors."""

    def __init__(self) -> None:
        self._zlib = zlib_ng.decompressobj(_EITHER_HEADER)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, size: int) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, size)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(output) < size
        return output


class _Members:
    """Python's own file classes take a damaged member for trailing rubbish, and drop it."""

    def __init__(
        self, source: io.RawIOBase, start: Callable[[], Any], failure: type[Exception]
    ) -> None:
        self._source, self._start, self._failure = source, start, failure
        self._member = start()

    def read(self, size: int) -> bytes:
        parts = []
        while size and (data := self._next_input()) is not None:
            try:
                parts.append(self._member.decompress(data, size))
            except self._failure as error:
                raise OSError(f"the compressed data is damaged ({error})") from None
            size -= len(parts[-1])
        return b"".join(parts)

    def _next_input(self) -> bytes | None:
        if self._member.eof:
            data: bytes = self._member.unused_data
            while not (data := data.lstrip(b"\0")):  # padding may follow a member
                if not (data := self._source.read(_INPUT_SIZE) or b""):
                    return None
            self._member = self._start()
            return data
        if not self._member.needs_input:
            return b""
        if data := self._source.read(_INPUT_SIZE) or b"":
            return data
        raise OSError("the compressed data is cut short")


_CODECS: dict[str, Codec] = {
    ".gz": _gzip,
    ".gzip": _gzip,
    ".deflate": _gzip,
    ".bz2": _bzip2,
    ".zst": _by_arrow("zstd"),
    ".zstd": _by_arrow("zstd"),
    ".xz": _xz,
    ".snappy": _in_chunks(hadoop_codecs.hadoop_snappy),
    ".lz4": _in_chunks(hadoop_codecs.hadoop_lz4),
}
_MARKS: dict[re.Pattern[bytes], Codec] = {
    re.compile(rb"\x1f\x8b\x08"): _gzip,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"): _bzip2,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _by_arrow("zstd"),
    re.compile(rb"\xfd7zXZ\0"): _xz,
    re.compile(rb"\x04\x22\x4d\x18"): _by_arrow("lz4"),
    re.compile(hadoop_codecs.SNAPPY_FRAME_MARK): _in_chunks(hadoop_codecs.framed_snappy),
}
_SUFFIXES = tuple(_CODECS)
_HEAD_SIZE = 64
# A browser may unpack gzip as it downloads, and keep the name.
_PLAIN_TEXT = re.compile(rb"[^\0\x04-\x08\x0e-\x1a\x1c-\x1f]+")
_HADOOP_ONLY = (".lzo", ".lzo_deflate")


def codec_in(stream: BinaryIO, path: str) -> Codec | None:
    """A codec reads every member of a file, and raises OSError if one is damaged or cut short."""
    head = read_at(stream, _HEAD_SIZE, 0)
    if codec := marked_codec(head):
        return codec
    suffix = PurePath(path).suffix.lower()
    if suffix in _HADOOP_ONLY:
        raise Unsupported(f"{path}: text compressed as {suffix}; use one of {', '.join(_CODECS)}")
    is_unpacked = suffix in (".gz", ".gzip") and _PLAIN_TEXT.fullmatch(head)
    return None if is_unpacked else _CODECS.get(suffix)


def has_compressed_name(path: str) -> bool:
    return path.endswith(_SUFFIXES)


def marked_codec(head: bytes) -> Codec | None:
    return next((codec for mark, codec in _MARKS.items() if mark.match(head)), None)


def decompress(suffix: str, data: bytes) -> bytes:
    """Decompress a whole file's data with the codec for its suffix."""
    read = _CODECS[suffix](cast(io.RawIOBase, io.BytesIO(data)))
    return b"".join(iter(lambda: read(_INPUT_SIZE), b""))
