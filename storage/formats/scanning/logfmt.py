"""Scans lines of `key=value` pairs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from warre.core.scanning.blocks import Block, Bytes, Ints
from warre.core.scanning.kernels import codes
from warre.core.scanning.keys import KeyTable, listed_keys, new_key_list
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import Escapes
from warre.storage.formats.scanning.cells import Cells
from warre.storage.formats.scanning.scan import Scan

_DOUBTFUL = b'"\0\x1b' + bytes(range(0x80, 0x100))


def scan_logfmt(
    block: Block, wanted: Sequence[str], known: Sequence[str], escapes: Mapping[str, str]
) -> tuple[Scan, dict[str, Cells]]:
    """The cells under the wanted keys, which are spelled as columns are: `trace_id`."""
    statuses, spans, unknown = block.new_statuses(), block.new_spans(len(wanted)), new_key_list()
    run_kernel(
        "logfmt",
        *(block.buffer, block.ends, statuses, spans, *_key_table(tuple(wanted), tuple(known))),
        *(np.zeros(3 * codes.GUESSES, np.int32), unknown),
    )
    scan = Scan(block, statuses, listed_keys(block, unknown))
    cells = (scan.cells(own, Escapes(escapes)) for own in spans)
    return scan, dict(zip(wanted, cells, strict=True))


@lru_cache(maxsize=64)
def _key_table(wanted: tuple[str, ...], known: tuple[str, ...]) -> tuple[Ints, Bytes]:
    table = KeyTable(lambda letter: letter.lower() if letter.isalnum() else "_", _DOUBTFUL)
    for field, key in enumerate(wanted):
        table.add(key, field)
    for key in known:
        table.add(key, codes.UNWANTED)
    return table.arrays()
