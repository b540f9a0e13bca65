"""The lines that a SerDe could not read, one by one, as SHOW REJECTS lists them."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

REJECT_SCHEMA = pl.Schema(
    {"file": pl.String(), "line": pl.Int64(), "text": pl.String(), "reason": pl.String()}
)


def rejected_lines(
    path: str, first_line: int, data: bytes, encoding: str, faults: Mapping[str, pl.Series]
) -> pl.DataFrame:
    """`faults` has a mask of the lines of `data` for each reason."""
    reasons = (pl.when(pl.lit(mask)).then(pl.lit(reason)) for reason, mask in faults.items())
    found = (
        pl.select(reason=pl.concat_str(reasons, separator="; ", ignore_nulls=True))
        .with_row_index("place")
        .filter(pl.col("reason") != "")
    )
    lines = data.split(b"\n")
    texts = [lines[place].decode(encoding, "backslashreplace") for place in found["place"]]
    return found.select(
        file=pl.lit(as_text(path)),
        line=pl.col("place").cast(pl.Int64) + first_line,
        text=pl.Series(texts, dtype=pl.String),
        reason="reason",
    )


def as_text(path: str) -> str:
    """A file's name need not be UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
