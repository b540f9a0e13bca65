"""Faults as a frame with a row for each, and the rejected lines that SHOW REJECTS makes of it."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping

import polars as pl

from warre.storage.formats.base import Fault

REJECT_SCHEMA = pl.Schema(
    {"file": pl.String(), "line": pl.Int64(), "text": pl.String(), "reason": pl.String()}
)

NO_FAULTS = pl.DataFrame(
    schema={"line": pl.Int64, "reason": pl.String, "position": pl.Int32, "text": pl.String}
)
"""`reason` and `position` are those of a `Fault`. `text` is NULL until `with_text` fills it.

A row with no `line` rejects nothing. Its `reason` is a key that no column reads.
"""

_MOST_UNKNOWN_KEYS = 64


def with_unknown_keys(faults: pl.DataFrame, keys: Collection[str]) -> pl.DataFrame:
    if not keys:
        return faults
    shown = [key.encode(errors="replace").decode() for key in sorted(keys)[:_MOST_UNKNOWN_KEYS]]
    return pl.concat([faults, NO_FAULTS.clear(len(shown)).with_columns(reason=pl.Series(shown))])


def faults_of(masks: Mapping[Fault, pl.Series], first_line: int) -> pl.DataFrame:
    """Build a frame of faults from one boolean mask of lines per fault."""
    found = [
        pl.select(
            line=mask.arg_true().cast(pl.Int64) + first_line,
            reason=pl.lit(fault.reason),
            position=pl.lit(fault.position, pl.Int32),
            text=pl.lit(None, pl.String),
        )
        for fault, mask in masks.items()
        if mask.any()
    ]
    return pl.concat(found) if found else NO_FAULTS


def faults_for(faults: pl.DataFrame, positions: Container[int]) -> pl.DataFrame:
    """The faults that affect these columns: those of whole lines, and of their cells."""
    if faults.is_empty():
        return faults
    others = [each for each in faults["position"].drop_nulls().unique() if each not in positions]
    return faults.remove(pl.col("position").is_in(others)) if others else faults


def with_text(faults: pl.DataFrame, data: bytes, first_line: int, encoding: str) -> pl.DataFrame:
    lines = data.split(b"\n")
    texts = [lines[at].decode(encoding, "backslashreplace") for at in faults["line"] - first_line]
    return faults.with_columns(text=pl.Series(texts, dtype=pl.String))


def rejected_lines(path: str, faults: pl.DataFrame) -> pl.DataFrame:
    """Each faulty line once, in order, with all its reasons."""
    lines = faults.group_by("line").agg(pl.col("text").first(), pl.col("reason").str.join("; "))
    return lines.sort("line").with_columns(file=pl.lit(as_text(path))).select(*REJECT_SCHEMA)


def as_text(path: str) -> str:
    """A file's name need not be UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
