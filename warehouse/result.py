"""What a statement gives back."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence

import polars as pl

from warre.core.dialects import WARRE, Dialect
from warre.core.types.data_types import STRING, Field, polars_type


class Result:
    """Typed columns, and rows that stream once. A statement with no rows has no `fields`."""

    def __init__(
        self,
        fields: Sequence[Field] = (),
        frames: Iterable[pl.DataFrame] = (),
        zone: str = "UTC",
        rows_affected: int | None = None,
        dialect: Dialect = WARRE,
    ) -> None:
        """The frames' columns match `fields` by position. Instants are shown in `zone`."""
        self.fields = tuple(fields)
        self.zone = zone
        self.dialect = dialect
        self.rows_given = 0
        self.rows_affected = rows_affected
        self._frames = iter(frames)

    @classmethod
    def of_text(cls, names: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Result:
        """A result of STRING columns, as SHOW and DESCRIBE give."""
        schema = dict.fromkeys(names, polars_type(STRING))
        frame = pl.DataFrame(list(rows), schema=schema, orient="row")
        return cls([Field(name, STRING) for name in names], [frame])

    def frames(self) -> Iterator[pl.DataFrame]:
        for frame in self._frames:
            self.rows_given += frame.height
            yield frame

    def close(self) -> None:
        """Stop the work behind the rows that have not been read."""
        if isinstance(self._frames, Generator):
            self._frames.close()
