"""A user's own parser, as storage is handed it. What runs it is no concern of storage's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import polars as pl

from warre.core.types.data_types import Field

REFUSED = "refused"


class UserSerDe(Protocol):
    """Parsed rows have the fields at `positions`, in that order, and then the flag `REFUSED`."""

    @property
    def reads_files(self) -> bool:
        """Whether it takes a whole file, and not a line."""

    @property
    def version(self) -> str | None:
        """A digest of all the user's code that it has run, or None if that is not known."""

    def parse_lines(
        self, lines: pl.Series, fields: Sequence[Field], positions: Sequence[int]
    ) -> pl.DataFrame: ...

    def format_lines(self, rows: pl.DataFrame, fields: Sequence[Field]) -> pl.Series: ...

    def parse_file(
        self, source: Path, fields: Sequence[Field], positions: Sequence[int]
    ) -> list[Path]:
        """Its rows, in Arrow files beside it."""

    def write_file(self, batches: Sequence[Path], fields: Sequence[Field], target: Path) -> None:
        """From rows in Arrow files."""


LoadSerDe = Callable[[str, str | None, str], UserSerDe]
"""From `module.name`, the folder or archive that holds the module, and the session's zone."""
