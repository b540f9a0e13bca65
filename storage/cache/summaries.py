"""What is known of one column of one segment without reading it: its range and its rejects."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from warre.core.types.data_types import DATE, INSTANT, INTEGERS, STRING, TIMESTAMP, DataType
from warre.storage.cache.records import read_note, write_note
from warre.storage.cache.segments import FileEntry, Segment
from warre.storage.cache.space import Draft
from warre.storage.cache.word_filters import FilterBuilder

RANGED_TYPES = (*INTEGERS, DATE, TIMESTAMP, INSTANT, STRING)

_LONGEST_END = 64
_MOST_BAD_CELLS = 1000
_OVERVIEW = "overview"


BatchFaults = tuple[int, int, list[int], int, str]
"""A batch's number, its count of bad lines, its other lines with bad cells, its first fault."""


class Summary(NamedTuple):
    """One column of one segment.

    `ends` are its least and greatest value, with times as numbers, and are empty if all are NULL.
    `ends` or `faults` is None if it would be too long to keep. `block_size` decides the batches.
    """

    digest: str
    block_size: int
    ends: Sequence[Any] | None
    faults: Sequence[BatchFaults] | None
    unknown_keys: Sequence[str]


def summary_path(entry: FileEntry, segment: Segment, digest: str, position: int) -> Path:
    return entry.path(segment, f"{digest}.{position}.summary")


def filter_name(segment: Segment, digest: str, position: int) -> str:
    return f"{segment.name}.{digest}.{position}.words"


class Summarizer:
    """Builds a column's summary from its batches and, given `text_size`, its word filter too."""

    def __init__(self, data_type: DataType, block_size: int, text_size: int | None) -> None:
        self._ends: list[Any] | None = [] if data_type in RANGED_TYPES else None
        self._words = FilterBuilder(text_size) if text_size else None
        self._block_size = block_size
        self._faults: list[BatchFaults] | None = []
        self._unknown_keys: set[str] = set()
        self._batches = self._bad_cells = 0

    def add(self, values: pl.Series, faults: pl.DataFrame) -> None:
        if self._ends is not None and values.null_count() < len(values):
            physical = values.to_physical()
            ends: list[Any] = [*self._ends, physical.min(), physical.max()]
            self._ends = [min(ends), max(ends)]
        if self._words:
            self._words.add(values)
        if faults["line"].has_nulls():
            self._unknown_keys.update(faults["reason"].filter(faults["line"].is_null()))
            faults = faults.drop_nulls("line")
        if faults.height and self._faults is not None:
            lines = faults["line"]
            bad_lines = set(lines.filter(faults["position"].is_null()))
            cells, first = sorted(set(lines) - bad_lines), lines.arg_min() or 0
            reason = faults["reason"][first]
            self._faults.append((self._batches, len(bad_lines), cells, lines[first], reason))
            self._bad_cells += len(cells)
            if self._bad_cells > _MOST_BAD_CELLS:
                self._faults = None
        self._batches += 1

    def keep(self, entry: FileEntry, segment: Segment, digest: str, position: int) -> None:
        is_long = any(len(str(end)) > _LONGEST_END for end in self._ends or ())
        ends, keys = None if is_long else self._ends, sorted(self._unknown_keys)
        summary = Summary(digest, self._block_size, ends, self._faults, keys)
        path = summary_path(entry, segment, digest, position)
        write_note(entry.space, path, json.dumps(summary).encode())
        if self._words:
            draft = Draft(entry.space, entry.folder / filter_name(segment, digest, position))
            draft.append(self._words.file_contents())
            draft.publish()


def read_summaries(
    entry: FileEntry, segments: Sequence[Segment], stamp: object, positions: Sequence[int]
) -> dict[int, list[Summary | None]]:
    """Each column's summary of each segment.

    Tasks write one file for each. To save reading them all next time, this also merges a column's
    into one overview file, which is valid while the text file's `stamp` is unchanged.
    """
    digests: dict[str, bytes | None] = {}
    key = [stamp, len(segments), segments[-1].name]

    def read_one(segment: Segment, position: int) -> Summary | None:
        if segment.name not in digests:
            digests[segment.name] = entry.known_digest(segment)
        digest = digests[segment.name]
        note = digest and read_note(summary_path(entry, segment, digest.hex(), position))
        return Summary(*json.loads(note)) if note else None

    def read_column(position: int) -> list[Summary | None]:
        path = entry.folder / f"{_OVERVIEW}.{position}"
        note = read_note(path) if stamp else None
        known_key, known = json.loads(note) if note else (None, [])
        if known_key != key:
            known = [None] * len(segments)
        found = [
            Summary(*fields) if fields else read_one(segment, position)
            for segment, fields in zip(segments, known, strict=True)
        ]
        if stamp and sum(map(bool, found)) > sum(map(bool, known)):
            write_note(entry.space, path, json.dumps([key, found]).encode())
        return found

    return {position: read_column(position) for position in positions}
