"""Scans records of fields between separators: CSV, and delimited text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from warre.core.scanning.blocks import Block
from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import Escapes
from warre.storage.formats.scanning.cells import Cells
from warre.storage.formats.scanning.scan import Scan

_FIELDS_AT_ONCE = 1024  # few enough for their text to stay in the processor's cache


def scan_separated(
    data: bytes,
    places: Sequence[int],
    *,
    width: int,
    separator: str,
    quote: str | None = None,
    escape: str | None = None,
    header: str | None = None,
    allows_trailing: bool = True,
) -> tuple[Scan, dict[int, Cells]] | None:
    """Extract the fields at the indexes `places` from the records that have `width` fields.

    With `allows_trailing`, one more field may follow if it is empty. Escapes need a `quote`.
    A record that may be the `header` again is left to the exact parser.
    """
    marks = [separator, *filter(None, (quote, escape))]
    are_plain = all(len(mark.encode()) == 1 and mark not in "\0\r\n" for mark in marks)
    if not are_plain or len({*marks}) < len(marks) or " " in (quote, escape):
        return None
    if not (block := Block.of(data, len(places))):
        return None
    statuses, spans = block.new_statuses(), block.new_spans(len(places))
    taken = run_kernel(
        "separated",
        *(block.buffer, block.ends, statuses, spans),
        *(ord(mark) if mark else -1 for mark in (separator, quote, escape)),
        *(width, allows_trailing, np.array(places, np.int32)),
        np.frombuffer((header or "\n").encode(), np.uint8),
        np.empty(width + _FIELDS_AT_ONCE + codes.LIST_SLACK, np.int32),
    )
    if not taken:
        return None
    meanings = {quote * 2: quote} if quote else {}
    if quote and escape:
        meanings |= {escape + quote: quote, escape * 2: escape}
    scan, escapes = Scan(block, statuses), Escapes(meanings)
    return scan, {place: scan.cells(own, escapes) for place, own in zip(places, spans, strict=True)}
