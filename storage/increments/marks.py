"""What is remembered of a file that has been read: enough to know its bytes under any name."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

from xxhash import xxh3_64, xxh3_128

from warre.catalog.model import Partition, PartitionValues, Table
from warre.core.cancel_points import cancel_point
from warre.core.settings import WORKERS
from warre.storage.formats.opening import HEAD_SIZE
from warre.storage.formats.text.compression import Read
from warre.storage.formats.text.line_ranges import ByteRange
from warre.storage.fs.files import DataFile
from warre.storage.tables.files import TableFiles

_BLOCK_SIZE = 4 << 20
_READ_SIZE = 256 << 10  # stays in the processor's cache between the read and the hash


class Mark(NamedTuple):
    """The first `end` bytes of a file have been read, in a table whose definition was `layout`.

    `digests` has a hash for each block of those bytes and `head` one of the first few, unless the
    file is known by its `stamp` alone. A stamp that `is_recent` may survive another write.
    Only a file that `can_grow` may be read on from `end`. If it `is_mid_record`, then only when
    the next line starts a record.
    """

    path: str
    partition: PartitionValues
    layout: str
    facts: str
    stamp: tuple[int, ...]
    is_recent: bool
    end: int
    head: int = 0
    digests: tuple[int, ...] = ()
    can_grow: bool = False
    is_mid_record: bool = False
    file_layout: str = ""
    absences: int = 0  # the looks in a row that have not found it
    opening: str = ""  # a live log's first bytes in hex, to know a copy too short for `head`

    @classmethod
    def of(cls, fields: Sequence[Any]) -> Mark:
        """From itself, or from the lists that JSON made of it."""
        plain: list[Any] = [tuple(each) if isinstance(each, list) else each for each in fields]
        return cls(*plain)

    def has_head(self, head: bytes) -> bool:
        return bool(self.digests) and head_digest(head, self.end) == self.head

    def starts_file(self, stream: BinaryIO, file: DataFile, is_exact: bool) -> bool:
        """Whether the file, as it is stored, begins with the bytes that were read."""
        if file.size < self.end:
            return False
        blocks = range(len(self.digests))[0 if is_exact else -1 :]
        return _digests(stream, file, blocks, self.end) == self.digests[blocks[0] :]

    def starts_text(self, read: Read) -> bool:
        """The same for decompressed text, which is then left at `end`."""
        return all(
            _digest(read, min(_BLOCK_SIZE, self.end - block * _BLOCK_SIZE)) == digest
            for block, digest in enumerate(self.digests)
        )


def stamp_of(file: DataFile) -> tuple[int, ...]:
    """A commit's own links change the ctime of a file, whose checksum guards it instead."""
    return file.inode, file.size, file.modified_ns, 0 if file.checksum else file.changed_ns


def layout_of(table: Table, partition: Partition) -> str:
    """A digest of the definitions by which a partition's files are read."""
    columns = [(c.id, c.name, str(c.type)) for c in (*partition.columns, *table.all_columns)]
    properties = [sorted(each.items()) for each in (partition.format.properties, table.properties)]
    return xxh3_64(repr((partition.format.serde, columns, properties)).encode()).hexdigest()


def listing_stamp(files: TableFiles) -> str:
    digest = xxh3_128()
    for each in filter(attrgetter("files"), files.partitions):
        stamps = [(file.path, stamp_of(file)) for file in each.files if file.size]
        layout = layout_of(files.table, each.partition)
        digest.update(repr((each.partition.values, layout, stamps)).encode())
    return digest.hexdigest()


def head_digest(head: bytes, end: int) -> int:
    return xxh3_64(head[: min(end, HEAD_SIZE)]).intdigest()


def digests_up_to(
    stream: BinaryIO, file: DataFile, end: int, confirmed: Mark | None
) -> tuple[int, ...]:
    known = confirmed.digests[: confirmed.end // _BLOCK_SIZE] if confirmed else ()
    return known + _digests(stream, file, range(len(known), -(-end // _BLOCK_SIZE)), end)


def _digests(stream: BinaryIO, file: DataFile, blocks: range, end: int) -> tuple[int, ...]:
    cancel_point()
    digest = partial(_block_digest, stream, file, end)
    if len(blocks) <= 2:
        return tuple(map(digest, blocks))
    with ThreadPoolExecutor(WORKERS.default()) as pool:
        return tuple(pool.map(digest, blocks))


def _block_digest(stream: BinaryIO, file: DataFile, end: int, block: int) -> int:
    start = block * _BLOCK_SIZE
    return _digest(ByteRange(stream, file, start, end).read, min(_BLOCK_SIZE, end - start))


def _digest(read: Read, size: int) -> int:
    digest = xxh3_64()
    while size > 0 and (data := read(min(size, _READ_SIZE))):
        digest.update(data)
        size -= len(data)
    return digest.intdigest()
