"""Scans the records that regular expressions describe: the layouts of logs, and RegexSerDe."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from warre.core.scanning.blocks import Block, Bytes, Ints
from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel
from warre.storage.formats.scanning.cells import Cells
from warre.storage.formats.scanning.regex_program import Program, compile_pattern
from warre.storage.formats.scanning.scan import Scan


def scan_patterns(
    block: Block,
    patterns: Sequence[str],
    groups: Sequence[str],
    record_start: str | None = None,
    comment: str | None = None,
) -> tuple[Scan, dict[str, Cells]] | None:
    """Extract these groups from each record, with the first pattern that matches at its start.

    With a `record_start`, a line that does not match it belongs to the record above. A line that
    begins with the first byte of `comment` is left to the exact parser.
    """
    starts, ends, heads = block.starts(), block.ends, None
    if record_start is not None:
        if (is_head := _starts_record(block, starts, record_start)) is None:
            return None
        if not is_head.all():
            heads = np.flatnonzero(is_head)
            starts, ends = starts[heads], ends[np.append(heads[1:], len(ends)) - 1]
    statuses, spans = _first_matches(block, starts, ends, patterns, tuple(groups))
    if comment:
        statuses[block.buffer[starts] == comment.encode()[0]] = codes.LEFT
    is_taken = statuses == codes.TAKEN
    if not is_taken.any():
        return None
    if not is_taken.all():
        spans = spans.compress(is_taken, axis=2)
    if heads is not None:
        by_line = np.full(len(block.ends), codes.CONTINUED, np.uint8)
        by_line[: heads[0]], by_line[heads] = codes.LEFT, statuses
        statuses = by_line
    cells = (Cells(block, *own) for own in spans)
    return Scan(block, statuses), dict(zip(groups, cells, strict=True))


def _starts_record(block: Block, starts: Ints, pattern: str) -> np.ndarray | None:
    """A mask of the lines that match. None if none does, or if the kernel cannot tell for one."""
    statuses, _ = _first_matches(block, starts, block.ends, [pattern], ())
    is_head: np.ndarray = statuses == codes.TAKEN
    return is_head if is_head.any() and not (statuses == codes.LEFT).any() else None


def _first_matches(
    block: Block, starts: Ints, ends: Ints, patterns: Sequence[str], groups: tuple[str, ...]
) -> tuple[Bytes, Ints]:
    """The status and spans of each record. A pattern is tried where those before it failed."""
    statuses = np.full(len(starts), codes.LEFT, np.uint8)
    spans = np.full((len(groups), 2, len(starts)), codes.ABSENT, np.int32)
    if program := compile_pattern(patterns[0], groups):
        _run(program, block, starts, ends, statuses, spans)
    if len(patterns) > 1 and len(rest := np.flatnonzero(statuses == codes.UNMATCHED)):
        retried = _first_matches(block, starts[rest], ends[rest], patterns[1:], groups)
        statuses[rest], spans[:, :, rest] = retried
    return statuses, spans


def _run(
    program: Program, block: Block, starts: Ints, ends: Ints, statuses: Bytes, spans: Ints
) -> None:
    size = len(program.instructions)
    run_kernel(
        "patterns",
        *(block.buffer, starts, ends, statuses, spans),
        *(program.instructions, program.entrance, program.sets),
        *(np.empty(size * codes.LANES, np.int64), np.zeros(size, np.int32)),
        np.empty(3 * codes.MOST_CHOICES * codes.LANES, np.int32),
        *np.empty((2, codes.LANES), np.int32),
        np.zeros(program.shape_count * codes.SHAPE_ROW_SIZE, np.uint8),
        np.empty(3 * codes.LANES, np.int32),
    )
