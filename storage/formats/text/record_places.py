"""The two virtual columns of text: the line at which each record starts, and what it says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import polars as pl

from warre.storage.formats.base import FramingSerDe, LineSerDe, PaddedSerDe
from warre.storage.formats.text.blocks import Block
from warre.storage.formats.text.lines import decode_lines


def starts_by_block(
    starts: pl.Series | None, line_counts: Sequence[int], row_counts: Sequence[int]
) -> Iterator[pl.Series]:
    """Split the starting lines of rows, from blocks parsed together, back into blocks."""
    first_line = first_row = 0
    for line_count, row_count in zip(line_counts, row_counts, strict=True):
        if starts is None:
            yield pl.int_range(row_count, eager=True)
        else:
            yield starts.slice(first_row, row_count).cast(pl.Int64) - first_line
        first_line, first_row = first_line + line_count, first_row + row_count


def line_numbers(block: Block, starts: pl.Series) -> pl.Series:
    """The block must be the next that its cursor passes."""
    return starts + block.cursor.line_number()


def record_texts(block: Block, starts: pl.Series) -> pl.Series:
    """The raw text of each record. Lines of one record are joined with LF."""
    serde = block.cursor.serde
    lines, _ = decode_lines(block.data, block.cursor.encoding, serde.separators)
    texts = lines.gather(starts)
    if not isinstance(serde, FramingSerDe):
        return texts
    sizes = starts.shift(-1, fill_value=len(lines)) - starts
    if (is_long := sizes > 1).any():
        spans = pl.int_ranges(pl.lit(starts), pl.lit(starts + sizes)).filter(pl.lit(is_long))
        rows = pl.select(line=spans).with_row_index("row").explode("line")
        parts = rows.with_columns(line=lines.gather(rows["line"]))
        joined = parts.group_by("row", maintain_order=True).agg(pl.col("line").str.join("\n"))
        texts = texts.scatter(is_long.arg_true(), _without_padding(joined["line"], serde))
    return texts


def _without_padding(texts: pl.Series, serde: LineSerDe) -> pl.Series:
    if isinstance(serde, PaddedSerDe):
        return serde.first_records(texts)
    return texts.str.replace(r"\n\s*\z", "")
