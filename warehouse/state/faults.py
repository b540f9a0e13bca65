"""What SHOW REJECTS needs to find again the lines that a query could not read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warre.storage.interface.scans import ScanRequest
from warre.storage.tables.files import TableFiles


@dataclass(frozen=True)
class FaultyScan:
    """The columns that a query read of one table, and the files in which it met faults."""

    request: ScanRequest
    files: TableFiles


@dataclass(frozen=True)
class Faults:
    """What SHOW REJECTS lists of a query: scans to repeat, and lines that scripts gave."""

    scans: Sequence[FaultyScan] = ()
    script_lines: Sequence[pl.DataFrame] = ()
