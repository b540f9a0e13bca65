"""Turns the spans of one field of many records into a column of its type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from warre.core.scanning.kernels import codes
from warre.core.scanning.spans import Spans
from warre.core.scanning.value_rules import (
    ValueRules,
    iso_format_of,
    number_rules,
    time_rules,
    truth_rules,
    yearless_rules,
)
from warre.core.types.data_types import (
    BOOLEAN,
    DATE,
    DOUBLE,
    INSTANT,
    INTEGERS,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
)
from warre.storage.formats.schema.zones import Zones

_EXAMPLE_ROWS = 256


@dataclass(frozen=True)
class PlainValues:
    """A SerDe's conventions, for the kernel that parses the usual spelling of each type.

    `null` is NULL in any column, and the `absent` words in any that is not text. Times are parsed
    only if `zones` is set, as ISO 8601 unless there is a `time_format`. Either of the two `points`
    may start a fraction of a second.
    """

    null: str | None = None
    absent: Sequence[str] = ()
    zones: Zones | None = None
    time_format: str | None = None
    reads_numbers: bool = True
    points: str = ".."
    latest: datetime | None = None  # that a time can be, if it may lack its year


class Cells(Spans):
    def values(self, data_type: DataType, plain: PlainValues) -> pl.Series | None:
        """The cells as a typed column, or None if any of them needs the SerDe's own parser."""
        if plain.null and not self._is_word(plain.null):
            return None
        if data_type == STRING:
            return self.texts_without(None, plain.null)
        if data_type is BOOLEAN:
            truths = self._read(truth_rules(), plain)
            return None if truths is None else truths.cast(pl.Boolean)
        if data_type in (DATE, TIMESTAMP, INSTANT):
            return self._times(data_type, plain)
        is_number = data_type in (*INTEGERS, DOUBLE) or isinstance(data_type, DecimalType)
        is_read = is_number and plain.reads_numbers
        return self._read(number_rules(data_type), plain) if is_read else None

    def quoted_texts(self, quote: str) -> pl.Series:
        """The strings, with NULL for each empty one that does not end at a quote."""
        empty = np.flatnonzero(self.starts == self.ends)
        nulls = empty[self.block.buffer[self.ends[empty]] != ord(quote)]
        return self.texts().scatter(nulls, None) if len(nulls) else self.texts()

    def _is_word(self, text: str) -> bool:
        """Whether a kernel can match the text as one word: at most 8 bytes, with no escape."""
        is_short = len(text.encode()) <= codes.WORD_SIZE
        return is_short and not any(written in text for written in self.escapes.meanings)

    def _times(self, target: DataType, plain: PlainValues) -> pl.Series | None:
        reads_times = plain.zones and plain.zones.dialect.reads_times_whole
        example, rules = self._longest_of_first(), None
        if reads_times and plain.latest and example[:1].isalpha():
            rules = yearless_rules(plain.latest)
        elif reads_times:
            format = plain.time_format or iso_format_of(example)
            rules = time_rules(format, target is DATE, plain.points)
        times = self._read(rules, plain) if rules else None
        if times is None or not (rules and plain.zones) or rules.type == target:
            return times
        return pl.select(plain.zones.cast(pl.lit(times), rules.type, target)).to_series()

    def _longest_of_first(self) -> bytes:
        sizes = self.ends[:_EXAMPLE_ROWS] - self.starts[:_EXAMPLE_ROWS]
        row = sizes.argmax() if len(sizes) else None
        return b"" if row is None else self.block.data[self.starts[row] : self.ends[row]]

    def _read(self, rules: ValueRules, plain: PlainValues) -> pl.Series | None:
        return rules.read(self.block.buffer, self.starts, self.ends, plain.null, plain.absent)
