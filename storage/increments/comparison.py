"""Compares a listing with the marks of an earlier one.

A log is known by its text, not its name, so it is followed through renaming, copying and
compression. Which of two equal texts gets a mark makes no difference to the rows.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from warre.catalog.model import PartitionValues
from warre.storage.formats.registry import file_format
from warre.storage.formats.text.parsing import parses
from warre.storage.fs.files import DataFile
from warre.storage.increments.listed_file import Advance, ListedFile
from warre.storage.increments.marks import Mark, layout_of, stamp_of
from warre.storage.interface.changes import Fate, Point, Revision, Tracking
from warre.storage.tables.copies import copies_among
from warre.storage.tables.files import PartitionFiles, TableFiles, TextRange

_SECONDS_UNTIL_TRUNCATION = 5
_ROTATED_ENDING = re.compile(r"[.-]\d")
_ABSENCES = 5  # a listing can miss a file that is being rotated

_Parts = dict[tuple[PartitionValues, DataFile], TextRange | None]


@dataclass(frozen=True)
class FileChanges:
    added: TableFiles
    unsettled: TableFiles
    point: Point
    revisions: tuple[Revision, ...]


def compare(files: TableFiles, point: Point, tracking: Tracking) -> FileChanges:
    unmatched: dict[PartitionValues, list[Mark]] = defaultdict(list)
    for mark in _distinct(map(Mark.of, point)):
        unmatched[mark.partition].append(mark)
    marks: list[Mark] = []
    missing: list[Mark] = []
    revisions: list[Revision] = []
    added: _Parts = {}
    unsettled: _Parts = {}
    seen: dict[DataFile, int] = {}
    for values, listed in _by_partition(files, tracking):
        continued, lost = _match(listed, unmatched.pop(values, []))
        revisions += (Revision(mark.path, values, _fate(mark, listed, continued)) for mark in lost)
        missing += lost
        for each in listed:
            if earlier := continued.get(each):
                revisions += _revisions(each, earlier)
            waits = not earlier and _awaits_truncation(each, continued)
            advance = Advance(None, (), (None,)) if waits else each.advance(earlier)
            if not earlier and any(map(each.is_short_copy, lost)):
                advance = replace(advance, added=())
            marks += [advance.mark] if advance.mark else []
            if each.text and (advance.added or advance.unsettled):
                seen[each.file] = each.fingerprint
            added.update(((values, each.file), part) for part in advance.added)
            unsettled.update(((values, each.file), part) for part in advance.unsettled)
    for values, lost in unmatched.items():
        revisions += (Revision(mark.path, values, Fate.DELETED) for mark in lost)
        missing += lost
    if tracking.outlives_files:
        marks += (m._replace(absences=m.absences + 1) for m in missing if m.absences < _ABSENCES)
    files = replace(files, fingerprints=seen)
    return FileChanges(_only(files, added), _only(files, unsettled), marks, tuple(revisions))


def _distinct(marks: Iterable[Mark]) -> Iterable[Mark]:
    firsts: dict[object, Mark] = {}
    for mark in marks:
        firsts.setdefault((mark.partition, mark.path, mark.head), mark)
    return firsts.values()


def _by_partition(
    files: TableFiles, tracking: Tracking
) -> Iterator[tuple[PartitionValues, list[ListedFile]]]:
    """The files that a scan would read."""
    table = files.table
    found: dict[PartitionValues, list[ListedFile]] = defaultdict(list)
    for each in files.partitions:
        partition = each.partition
        format = file_format(table, partition, files.settings)
        layout = layout_of(table, partition)
        copies = copies_among(table, each.files) if parses(format) else {}
        found[partition.values] += [
            ListedFile(file, partition.values, layout, format, tracking)
            for file in each.files
            if file.size and file not in copies
        ]
    yield from found.items()


def _match(
    listed: Sequence[ListedFile], marks: Sequence[Mark]
) -> tuple[dict[ListedFile, Mark], list[Mark]]:
    """The mark that each file continues, and the marks that none does."""
    continued: dict[ListedFile, Mark] = {}
    by_path = {each.file.path: each for each in listed}
    by_inode = {each.file.inode: each for each in listed}
    moved, lost = [], []
    for mark in marks:
        same = by_inode.get(mark.stamp[0]) if mark.stamp[0] else by_path.get(mark.path)
        is_free = same is not None and same not in continued and same.layout == mark.layout
        if same and is_free and (same.is_untouched(mark) or same.continues(mark)):
            continued[same] = mark
        else:
            moved.append(mark)
    free = [each for each in listed if each.text and each not in continued]
    for mark in sorted(moved, key=lambda mark: -mark.end):
        heirs = (each for each in free if each.layout == mark.layout and each.continues(mark))
        if heir := next(heirs, None):
            continued[heir] = mark
            free.remove(heir)
        else:
            lost.append(mark)
    return continued, lost


def _fate(mark: Mark, listed: Sequence[ListedFile], continued: Mapping[ListedFile, Mark]) -> Fate:
    """A file is only edited if something of it is still there, and will be read again."""
    remains = (
        each.resembles(mark) or stamp_of(each.file)[:3] == mark.stamp[:3]
        for each in listed
        if each not in continued and (each.file.path == mark.path or not each.is_short_copy(mark))
    )
    return Fate.EDITED if any(remains) else Fate.DELETED


def _revisions(listed: ListedFile, earlier: Mark) -> Iterator[Revision]:
    if listed.file.path != earlier.path:
        yield Revision(earlier.path, earlier.partition, Fate.RENAMED)
    if listed.facts != earlier.facts:
        yield Revision(listed.file.path, earlier.partition, Fate.REDATED)


def _awaits_truncation(new: ListedFile, continued: Mapping[ListedFile, Mark]) -> bool:
    """Whether it looks like the copy that copytruncate makes before it empties the log.

    Syncing a large copy takes long. Where rows cannot be taken back, one that is named as the
    log's rotation waits for as long as the log holds its text.
    """
    if not new.text or new.tracking.settles_all:
        return False
    if new.age <= _SECONDS_UNTIL_TRUNCATION:
        return any(old.now_starts_with(new) for old in continued)
    return new.tracking.outlives_files and any(
        _is_rotation(new.file.path, old.file.path) and old.now_starts_with(new) for old in continued
    )


def _is_rotation(path: str, log: str) -> bool:
    return path.startswith(log) and bool(_ROTATED_ENDING.match(path, len(log)))


def _only(files: TableFiles, parts: _Parts) -> TableFiles:
    """The oldest file comes first, so that the lines of a rotated log stay in order."""

    def kept(each: PartitionFiles) -> tuple[DataFile, ...]:
        wanted = (file for file in each.files if (each.partition.values, file) in parts)
        return tuple(sorted(wanted, key=lambda file: (file.modified_ns, -len(file.path))))

    partitions = (replace(each, files=kept(each)) for each in files.partitions)
    return replace(
        files,
        partitions=tuple(each for each in partitions if each.files),
        ranges={file: part for (_, file), part in parts.items() if part},
    )
