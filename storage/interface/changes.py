"""The terms of the question "what is new in this table since that point?"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from warre.catalog.model import PartitionValues

Point = Sequence[Any]
"""How far a table has been read. It survives JSON, and only the table's source looks inside.

Two points may be joined end to end. For a file that both know, the first one counts.
"""

START: Point = ()


@dataclass(frozen=True)
class Tracking:
    """How changes are looked for.

    A last record that may gain more lines settles once its file has been quiet for `patience`
    seconds. With `settles_all` everything settles at once, even half a line. Unless it `is_exact`,
    only the two ends of what was read are checked, so the cost is that of the new lines alone.
    If what was read `outlives_files`, a file is not read again when it comes back after a short
    absence, nor is a copy that lacks the last lines read.
    """

    patience: float = 60
    settles_all: bool = False
    is_exact: bool = True
    outlives_files: bool = False


class Fate(Enum):
    """What became of a file that had been read. Each value reads on from its path."""

    DELETED = "was deleted or replaced"
    EDITED = "was changed other than by adding records"
    RENAMED = "was renamed"  # which changes only INPUT__FILE__NAME
    REDATED = "has dates with no year, and was written on another day"


@dataclass(frozen=True)
class Revision:
    """A reason why rows that were read before the point may not be the table's any more."""

    path: str
    partition: PartitionValues
    fate: Fate

    def __str__(self) -> str:
        return f"{self.path} {self.fate.value}"
