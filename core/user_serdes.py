"""The interface through which storage calls a user's SerDe, without knowing how it is run."""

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
        """Parse a file into Arrow files in the same folder, and return their paths."""

    def write_file(self, batches: Sequence[Path], fields: Sequence[Field], target: Path) -> None:
        """Write the rows of the Arrow files `batches` to `target`."""


LoadSerDe = Callable[[str, str | None, str], UserSerDe]
"""Loads a SerDe, given `module.name`, the module's folder or archive, and the session's zone."""
