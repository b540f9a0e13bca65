"""One file of a listing: whether it continues what was read, and how much of it has settled."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from warre.catalog.model import PartitionValues
from warre.storage.formats.base import FileFormat
from warre.storage.formats.opening import HEAD_SIZE, open_listed, read_at
from warre.storage.formats.text.compression import Read, codec_in
from warre.storage.formats.text.decoding import contents, fingerprint_of
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.line_ranges import ByteRange
from warre.storage.formats.text.rotation import require_same_text
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.increments.marks import Mark, digests_up_to, head_digest, stamp_of
from warre.storage.interface.changes import Tracking
from warre.storage.tables.files import TextRange

_COARSEST_CLOCK = 2.0
_LONGEST_FIRST_LINE = 64 << 10


@dataclass(frozen=True)
class Advance:
    """A file's new mark, and its parts that are new. A range of None is the whole file."""

    mark: Mark | None
    added: tuple[TextRange | None, ...] = ()
    unsettled: tuple[TextRange | None, ...] = ()


@dataclass(eq=False)
class ListedFile:
    file: DataFile
    partition: PartitionValues
    layout: str
    format: FileFormat
    tracking: Tracking

    @cached_property
    def text(self) -> TextFormat | None:
        """Its format, if it may be a log. Any other file is known by its stamp alone."""
        is_fixed = isinstance(self.file, ObjectFile) or self.file.checksum is not None
        return self.format if isinstance(self.format, TextFormat) and not is_fixed else None

    @cached_property
    def facts(self) -> str:
        return (
            repr(self.format.file_facts(self.file)) if isinstance(self.format, TextFormat) else ""
        )

    @property
    def heads(self) -> tuple[bytes, bytes]:
        """Its first bytes as they are stored, and decompressed."""
        return self._first_seen[1]

    @property
    def fingerprint(self) -> int:
        """Of its text before anything was concluded from it."""
        return self._first_seen[0]

    @property
    def is_compressed(self) -> bool:
        return self.heads[0] != self.heads[1]

    @property
    def age(self) -> float:
        """Seconds since anything was done to it."""
        return time.time() - max(self.file.changed_ns, self.file.modified_ns) / 1e9

    def is_untouched(self, mark: Mark) -> bool:
        return mark.stamp == stamp_of(self.file) and not (self.text and mark.is_recent)

    def resembles(self, mark: Mark) -> bool:
        return self.text is not None and any(map(mark.has_head, set(self.heads)))

    def now_starts_with(self, other: ListedFile) -> bool:
        """By their heads. It may have grown between its listing and the copy."""
        if not self.text:
            return False
        size, head = self._size_and_head_now
        return size >= other.file.size and head.startswith(other.heads[0])

    def is_short_copy(self, mark: Mark) -> bool:
        """Whether copytruncate made it, and then emptied a log that had grown a little more."""
        if not (self.text and self.tracking.outlives_files):
            return False
        head = self.heads[1]
        is_opening = self.file.path != mark.path and bytes.fromhex(mark.opening).startswith(head)
        if not (is_opening or mark.has_head(head)):
            return False
        if not self.is_compressed:
            return self.file.size < mark.end
        with open_listed(self.file, may_grow=True) as stream:
            return not self._is_longer(stream, mark.end - 1)

    def continues(self, mark: Mark) -> bool:
        """Whether its rows are those that were read, and then perhaps more."""
        if not (self.text and self.resembles(mark)):
            return False
        with open_listed(self.file, may_grow=True) as stream:
            if not mark.can_grow and mark.end == self.file.size:
                return mark.starts_file(stream, self.file, self.tracking.is_exact)
            if mark.file_layout and mark.file_layout != self.text.file_layout(stream, self.file):
                return False
            if self.is_compressed:
                read = contents(stream, self.file)
                return mark.starts_text(read) and self._may_follow(mark, read)
            rest = self._stored(stream, mark.end).read
            return (
                mark.starts_file(stream, self.file, self.tracking.is_exact)
                and self._may_follow(mark, rest)
                and (self.file.size == mark.end or self._can_be_cut(stream))
            )

    def advance(self, earlier: Mark | None) -> Advance:
        """What it holds beyond the mark that it continues."""
        size, start = self.file.size, earlier.end if earlier else 0
        if earlier and self.is_untouched(earlier) and earlier.end == size:
            return Advance(earlier._replace(path=self.file.path, absences=0))
        mark = Mark(
            self.file.path,
            self.partition,
            self.layout,
            self.facts,
            stamp_of(self.file),
            self.age < _COARSEST_CLOCK,
            size,
        )
        if not self.text:
            return Advance(mark, (None,))
        with open_listed(self.file, may_grow=True) as stream:
            if self.is_compressed:
                is_grown = (
                    earlier is not None and earlier.can_grow and self._is_longer(stream, start)
                )
                rest = (TextRange(start, None),) if is_grown else ()
                return Advance(self._hashed(mark, stream, None), rest if earlier else (None,))
            mark = self._settled(mark, stream, start)
            if mark.is_recent and self.tracking.outlives_files:
                mark = mark._replace(opening=self.heads[0].hex())
            unsettled = (TextRange(mark.end, size),) if mark.end < size else ()
            if not mark.end:
                return Advance(None, (), (None,))
            if earlier and mark.end == start:
                mark = mark._replace(is_mid_record=earlier.is_mid_record, can_grow=earlier.can_grow)
            new = None if (start, mark.end) == (0, size) else TextRange(start, mark.end)
            added = (new,) if mark.end > start else ()
            return Advance(self._hashed(mark, stream, earlier), added, unsettled)

    @cached_property
    def _first_seen(self) -> tuple[int, tuple[bytes, bytes]]:
        with open_listed(self.file, may_grow=True) as stream:
            fingerprint, stored = fingerprint_of(stream, self.file), self._stored(stream)
            return fingerprint, (stored.read(HEAD_SIZE), contents(stream, self.file)(HEAD_SIZE))

    @cached_property
    def _size_and_head_now(self) -> tuple[int, bytes]:
        with open_listed(self.file, may_grow=True) as stream:
            return os.fstat(stream.fileno()).st_size, read_at(stream, HEAD_SIZE, 0)

    def _settled(self, mark: Mark, stream: BinaryIO, start: int) -> Mark:
        """The mark, ending where nothing that is appended can change an earlier row."""
        assert self.text
        size, tracking = self.file.size, self.tracking
        ends_line = self._stored(stream, size - 1).read() == b"\n"
        if not self._can_be_cut(stream):
            is_unfinished = size <= HEAD_SIZE and b"\n" not in self.heads[0]
            waits = is_unfinished and not (tracking.settles_all or start)
            return mark._replace(end=0) if waits else mark
        end = self.text.settled_end(stream, self.file, start)
        mark = mark._replace(file_layout=self.text.file_layout(stream, self.file))
        is_quiet = time.time() - self.file.modified_ns / 1e9 >= tracking.patience
        if end < size and (tracking.settles_all or (ends_line and is_quiet)):
            return mark._replace(can_grow=ends_line, is_mid_record=True)
        return mark._replace(end=end, can_grow=True)

    def _hashed(self, mark: Mark, stream: BinaryIO, confirmed: Mark | None) -> Mark:
        digests = digests_up_to(stream, self.file, mark.end, confirmed)
        require_same_text(self.file, self.fingerprint)
        return mark._replace(head=head_digest(self.heads[0], mark.end), digests=digests)

    def _may_follow(self, mark: Mark, rest: Read) -> bool:
        """Whether the text after the mark leaves the last row before it as it was."""
        assert self.text
        if not (following := rest(_LONGEST_FIRST_LINE)):
            return True
        if not (mark.can_grow and mark.is_mid_record and self.tracking.is_exact):
            return mark.can_grow
        return self.text.starts_record(following[: following.find(b"\n") + 1])

    def _can_be_cut(self, stream: BinaryIO) -> bool:
        assert self.text
        return not codec_in(stream, self.file.path) and self.text.can_resume(stream, self.file)

    def _is_longer(self, stream: BinaryIO, size: int) -> bool:
        read = contents(stream, self.file)
        while size >= 0 and (data := read(1 << 20)):
            size -= len(data)
        return size < 0

    def _stored(self, stream: BinaryIO, start: int = 0) -> ByteRange:
        return ByteRange(stream, self.file, start, self.file.size)
