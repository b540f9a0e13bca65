"""The grammar of CSV. A quote opens only at the start of a field, and closes only at its end."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from warre.core.frames.fast_paths import amended
from warre.storage.formats.text.lines import MAX_LINE_SIZE

# A reader that has to guess the separator might take any of the usual ones for it.
_USUAL_MARKS = frozenset('",;|\t\r\n')
_ESCAPED_ESCAPE, _ESCAPED_QUOTE = "\ufdd0", "\ufdd1"  # non-characters, for a program's own use


class Record(NamedTuple):
    """`line` and `next_line` count from 0. An empty record has no cells, or is the header.

    `quoted` holds the places of the cells that stood in quotes.
    """

    line: int
    next_line: int
    cells: list[str]
    is_empty: bool
    has_stray_quote: bool = False
    quoted: Container[int] = ()

    @property
    def is_all_quoted(self) -> bool:
        return all(place in self.quoted for place, cell in enumerate(self.cells) if cell)

    def cell(self, place: int, marks_nulls: bool) -> str | None:
        if place >= len(self.cells):
            return None
        text = self.cells[place]
        return None if marks_nulls and not text and place not in self.quoted else text


@dataclass(frozen=True)
class Dialect:
    """The separator, quote and escape characters of a CSV file.

    `escape` is special only before a quote or another escape. Elsewhere it is ordinary data.
    """

    separator: str = ","
    quote: str | None = '"'
    escape: str | None = None
    quotes_all: bool = True  # when writing; else only empty text, and what could be misread
    header: str | None = None  # as this file spells it; files that were joined repeat it

    def records(self, text: str) -> Iterator[Record]:
        """Parse whole lines into records.

        A field that opens with a quote but does not end with one is read as unquoted.
        """
        hidden = self._hide_escapes(text)
        for record in self._records(hidden):
            if hidden is not text and hidden != text:
                record.cells[:] = map(self._reveal, record.cells)
            yield record

    def each_alone(self, texts: Iterable[str]) -> Iterator[Record]:
        """Parse each text separately, so that a quote in one never closes in another."""
        passed = 0
        for text in texts:
            for record in self.records(text):
                yield record._replace(
                    line=passed + record.line, next_line=passed + record.next_line
                )
            passed += text.count("\n")

    def _hide_escapes(self, text: str) -> str:
        if not (self.escape and self.escape in text):
            return text
        text = text.replace(self.escape * 2, _ESCAPED_ESCAPE)
        return text.replace(self.escape + self.quote, _ESCAPED_QUOTE) if self.quote else text

    def write(self, texts: pl.Series, are_figures: bool = False) -> pl.Series:
        """The fields that hold these texts. Numbers and times have none of the usual marks."""
        if self.escape:
            texts = texts.str.replace_all(self.escape, self.escape * 2, literal=True)
        if not (quote := self.quote):
            return texts

        def quoted(text: pl.Expr) -> pl.Expr:
            doubled = text.str.replace_all(quote, quote * 2, literal=True)
            return pl.concat_str(pl.lit(quote), doubled, pl.lit(quote))

        if self.quotes_all:
            return pl.select(quoted(pl.lit(texts))).to_series()
        if are_figures and {self.separator, quote} <= _USUAL_MARKS:
            return texts
        marks = "|".join(map(pl.escape_regex, sorted({self.separator, quote, *_USUAL_MARKS})))
        patterns = marks, r"^(?:$|[\s#])", r"\s$"  # as one they would take several times as long
        special = pl.select(pl.any_horizontal(map(pl.lit(texts).str.contains, patterns)))
        return amended(texts.clone(), special.to_series(), texts, quoted)

    def whole_records(self, blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
        """Blocks of lines, cut again so that none ends between quotes."""
        held = b""
        for block in blocks:
            data = held + block
            end = self.last_record_end(data, encoding)
            if len(data) - end > MAX_LINE_SIZE:
                end = len(data)  # the quote is a stray one, and its line will be rejected
            held = data[end:]
            if end:
                yield data[:end]
        if held:
            yield held

    def _reveal(self, cell: str) -> str:
        escape, quote = self.escape or "", self.quote or ""
        return cell.replace(_ESCAPED_ESCAPE, escape).replace(_ESCAPED_QUOTE, quote)

    @cached_property
    def _field(self) -> re.Pattern[str]:
        separator, quote = re.escape(self.separator), re.escape(self.quote or "")
        pad = "" if self.separator == " " else " *+"
        inside = f"((?:[^{quote}]++|{quote}{quote})*+)"
        quoted = f"{pad}{quote}{inside}{quote}{pad}" if quote else "(?!)()"
        return re.compile(f"(?:{quoted}|([^{separator}\r\n]*+))({separator}|\r*\n|\r|\\Z)")

    def _records(self, text: str) -> Iterator[Record]:
        header = self.header and self._hide_escapes(self.header)
        start = line = 0
        while start < len(text):
            end = text.find("\n", start) + 1 or len(text)
            bare = text[start:end].rstrip("\r\n")
            if bare.removeprefix("\ufeff") == header:
                next_line = line + 1
                yield Record(line, next_line, [""], is_empty=True)
            elif "\r" in bare or (self.quote and self.quote in bare):
                cells, quoted, has_stray_quote, end = self._quoted_cells(text, start)
                next_line = line + text.count("\n", start, end)
                is_empty = not text[start:end].strip(f"{self.separator}\r\n")
                yield Record(line, next_line, cells, is_empty, has_stray_quote, quoted)
            else:
                next_line, is_empty = line + 1, not bare.strip(f"{self.separator} \t\x1a")
                yield Record(line, next_line, bare.split(self.separator), is_empty)
            start, line = end, next_line

    def _quoted_cells(self, text: str, start: int) -> tuple[list[str], set[int], bool, int]:
        places: set[int] = set()
        cells: list[str] = []
        has_stray_quote, quote = False, self.quote or "\n"
        for match in self._field.finditer(text, start):
            quoted, plain, ending = match.groups()
            if quoted is None:
                has_stray_quote |= plain.lstrip(" ").startswith(quote)
            else:
                places.add(len(cells))
            cells.append(plain if quoted is None else quoted.replace(quote * 2, quote))
            if ending != self.separator:
                break
        return cells, places, has_stray_quote, match.end()

    def last_record_end(self, data: bytes, encoding: str) -> int:
        """The offset after the last complete record.

        It searches backwards, so only the last few quotes are examined.
        """
        if not self.quote:
            return len(data)
        if self.escape and (escape := self.escape.encode(encoding)) in data:
            for pair in (escape * 2, escape + str(self.quote).encode(encoding)):
                data = data.replace(pair, b"_" * len(pair))
        end = len(data)
        while True:
            outside, toggles = self._last_toggles(data, end, encoding)
            count = len(toggles)
            while count % 2:
                end = data.rfind(b"\n", 0, toggles[count - 1]) + 1
                count = bisect_left(toggles, end)
            if end >= outside:
                return end

    def _last_toggles(self, data: bytes, end: int, encoding: str) -> tuple[int, list[int]]:
        """A place that is surely outside quotes, and those after it where they open or close.

        An even run of quotes changes nothing. An odd one that is not at the start of a field
        either closes it or is data in an unquoted one, so what follows is outside.
        """
        quote, separator = str(self.quote).encode(encoding), self.separator.encode(encoding)
        toggles: list[int] = []
        while (last := data.rfind(quote, 0, end)) >= 0:
            end = last
            while data.endswith(quote, 0, end):
                end -= len(quote)
            if (last - end) // len(quote) % 2:
                continue
            before = end
            while separator != b" " and data.endswith(b" ", 0, before):
                before -= 1
            if before and not data.endswith((separator, b"\n", b"\r"), 0, before):
                return last + len(quote), toggles[::-1]
            toggles.append(end)
        return 0, toggles[::-1]
