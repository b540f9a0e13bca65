"""The bytes of a text file before they are lines: their compression, encoding and first signs."""

from __future__ import annotations

import codecs
import io
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from warre.core.errors import SemanticError, Unsupported
from warre.storage.formats.base import SMALL_FILE_SIZE
from warre.storage.formats.opening import HEAD_SIZE, binary_kind, wrong_format
from warre.storage.formats.text.compression import Read, codec_in, has_compressed_name, marked_codec
from warre.storage.formats.text.line_ranges import ByteRange
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile

_PART_SIZE = 256 << 10
_NEAR = 16 << 10
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def contents(stream: BinaryIO, file: DataFile) -> Read:
    """The listed bytes of a file, decompressed."""
    source = ByteRange(stream, file, 0, file.size)
    codec = codec_in(stream, file.path)
    return codec(source) if codec else source.read


def is_no_live_log(file: DataFile) -> bool:
    """An object never grows, and a small archive that was made anew fails its own checks."""
    is_small_archive = file.size <= SMALL_FILE_SIZE and has_compressed_name(file.path)
    return is_small_archive or isinstance(file, ObjectFile)


def fingerprint_of(stream: BinaryIO, file: DataFile) -> int:
    """Tells a log that grew from one that was emptied, or made anew, and then outgrew its size."""
    if is_no_live_log(file):
        return 0
    head = ByteRange(stream, file, 0, file.size).read(HEAD_SIZE)
    tail = ByteRange(stream, file, max(file.size - HEAD_SIZE, len(head)), file.size).read()
    return zlib.crc32(head + tail)


def refuse_binary(file: DataFile, head: bytes) -> None:
    if kind := binary_kind(head):
        raise wrong_format(file, f"not text but {kind}")


def is_misleading(head: bytes) -> bool:
    """Whether text that begins so would be taken for another format, or lose its first bytes."""
    return bool(head.startswith(tuple(_MARKS)) or marked_codec(head) or binary_kind(head))


def encoding_in_use(head: bytes, declared: str) -> str:
    """A byte order mark overrules the table."""
    unmarked = f"{declared}-be" if declared in ("utf-16", "utf-32") else declared  # as in Java
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), unmarked)


def is_wide(encoding: str) -> bool:
    return encoding.startswith(("utf-16", "utf-32"))


def prefixed(head: bytes, read: Read) -> Read:
    waiting = [head] if head else []
    return lambda size: waiting.pop() if waiting else read(size)


def to_line_ends(read: Read) -> Read:
    """About as many bytes as are asked for, ending with a line if one ends near.

    A codec's output is then copied only once, and while it is in the processor's cache.
    """
    rest = b""

    def read_lines(size: int) -> bytes:
        nonlocal rest
        block = io.BytesIO()
        block.write(rest)
        rest = b""
        while part := read(min(size, _PART_SIZE)):
            if block.tell() + len(part) >= size:
                end = part.rfind(b"\n", -_NEAR) + 1 or len(part)
                block.write(part[:end])
                rest = part[end:]
                break
            block.write(part)
        return block.getvalue()

    return read_lines


def as_utf8(read: Read, encoding: str) -> Read:
    decoder = codecs.getincrementaldecoder(encoding)("replace")

    def read_utf8(size: int) -> bytes:
        while data := read(size):
            if text := decoder.decode(data):
                return text.encode()
        return decoder.decode(b"", final=True).encode()

    return read_utf8


def without_byte_order_mark(blocks: Iterator[bytes]) -> Iterator[bytes]:
    yield from (first.removeprefix(codecs.BOM_UTF8) for first in islice(blocks, 1))
    yield from blocks


def declared_encoding(name: str) -> str:
    try:
        "".encode(name)
        encoding = codecs.lookup(name).name
    except (LookupError, ValueError):
        raise SemanticError(
            f"serialization.encoding must be a character set such as UTF-8 or GBK, not {name!r}"
        ) from None
    if not is_wide(encoding) and b"\r\n".decode(encoding, "replace") != "\r\n":
        raise Unsupported(f"the encoding {name}, whose line endings are not those of ASCII")
    return encoding
