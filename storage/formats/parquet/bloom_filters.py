"""Parquet's split-block Bloom filters, which tell that a row group lacks a value."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date
from typing import Any, BinaryIO

from xxhash import xxh64_intdigest

from warre.storage.formats.checksums import read_each
from warre.storage.formats.parquet.footer import Footer
from warre.storage.fs.files import DataFile

_SALTS = (
    *(0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D),
    *(0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31),
)
_BLOCK_SIZE = 32
_LONGEST_HEADER = 64
_WORD = 0xFFFFFFFF
_INTEGER_SIZES = {"INT32": 4, "INT64": 8}
_REPLACEMENT = "\ufffd"  # which may stand for any bytes that are not UTF-8
_EPOCH = date(1970, 1, 1)


class BloomFilters:
    """Those of one column of a file."""

    def __init__(self, footer: Footer, leaf: int) -> None:
        chunks = [footer.chunk(group, leaf) for group in range(len(footer.row_counts))]
        self._offsets = {n: at for n, c in enumerate(chunks) if (at := c.bloom_filter_offset)}
        self._physical_type = footer.metadata.schema.column(leaf).physical_type
        self._bitsets: dict[int, tuple[int, int]] = {}  # the start and the number of blocks

    @classmethod
    def of(cls, footer: Footer, leaf: int) -> BloomFilters:
        return footer.derived((cls.__name__, leaf), lambda: cls(footer, leaf))

    def __bool__(self) -> bool:
        return bool(self._offsets)

    def size(self, group: int) -> int:
        """In bytes, of a filter that has been probed."""
        return self._bitsets.get(group, (0, 0))[1] * _BLOCK_SIZE

    def lacking(
        self, value: Any, groups: Collection[int], stream: BinaryIO, file: DataFile
    ) -> set[int]:
        """Those of the groups that surely do not hold the value. One block of each is read."""
        if (encoded := self._plain_encoding(value)) is None:
            return set()
        if len(self._bitsets) < len(self._offsets):
            self._read_headers((self._offsets.keys() & groups) - self._bitsets.keys(), stream, file)
        high, low = divmod(xxh64_intdigest(encoded), _WORD + 1)
        mask = sum(1 << 32 * n + ((low * salt & _WORD) >> 27) for n, salt in enumerate(_SALTS))
        blocks = {
            group: bitset[0] + (high * bitset[1] >> 32) * _BLOCK_SIZE
            for group in groups
            if (bitset := self._bitsets.get(group)) and bitset[1]
        }
        found = zip(blocks, read_each(stream, file, blocks.values(), _BLOCK_SIZE), strict=True)
        return {group for group, block in found if int.from_bytes(block, "little") & mask != mask}

    def _read_headers(self, groups: Collection[int], stream: BinaryIO, file: DataFile) -> None:
        starts = {n: self._offsets[n] for n in groups if 0 < self._offsets[n] < file.size}
        headers = read_each(stream, file, starts.values(), _LONGEST_HEADER)
        for (group, start), header in zip(starts.items(), headers, strict=True):
            self._bitsets[group] = _bitset(header, file, start)

    def _plain_encoding(self, value: Any) -> bytes | None:
        if isinstance(value, str):
            is_stored = self._physical_type == "BYTE_ARRAY" and _REPLACEMENT not in value
            return value.encode() if is_stored else None
        number = (value - _EPOCH).days if isinstance(value, date) else int(value)
        size = _INTEGER_SIZES.get(self._physical_type)
        if size is None or not -(1 << 8 * size - 1) <= number < 1 << 8 * size - 1:
            return None
        return number.to_bytes(size, "little", signed=True)


def _bitset(data: bytes, file: DataFile, offset: int) -> tuple[int, int]:
    """A filter of an unknown kind has no blocks, and so rules nothing out."""
    from warre.storage.formats.parquet.thrift_records import BloomFilterHeader, parse

    header, length = parse(BloomFilterHeader, data)
    choices = (header.algorithm, header.hash, header.compression) if header else (None,)
    if not all(choice and choice.is_first for choice in choices):
        return 0, 0
    start, size = offset + length, header.size or 0
    is_sound = 0 < size <= file.size - start and size % _BLOCK_SIZE == 0
    return (start, size // _BLOCK_SIZE) if is_sound else (0, 0)
