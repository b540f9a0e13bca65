"""What the top of a CSV file shows: its separator, and which line is its header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from warre.catalog.model import TableColumn
from warre.storage.formats.cells.column_names import ColumnNames
from warre.storage.formats.csv.dialect import Dialect, Record

SEPARATORS = "\t;,|\x01"
"""In order of preference, where several would do: commas are the likeliest to be in values."""

TOP_RECORDS = 50

_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)


def stated_separator(text: str) -> str | None:
    """Excel reads a first line such as `sep=;`."""
    match = _SEPARATOR_LINE.match(text)
    return match[1] if match else None


def top_records(text: str, dialect: Dialect, count: int | None = TOP_RECORDS) -> list[Record]:
    records = islice(dialect.records(text), int(bool(stated_separator(text))), None)
    return list(islice((record for record in records if not record.is_empty), count))


def usual_width(records: Sequence[Record]) -> tuple[int, int]:
    """The commonest field count above 1, and how many records have it."""
    widths = Counter(len(r.cells) for r in records if len(r.cells) > 1 and not r.has_stray_quote)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def likeliest_separator(text: str, dialect: Dialect) -> str | None:
    """The separator that gives the most records the same field count, or None."""

    def agreement(separator: str) -> float:
        records = top_records(text, replace(dialect, separator=separator))
        return usual_width(records)[1] / max(len(records), 1)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) > 1 / 3 else None


def column_names(headings: Iterable[str]) -> list[str]:
    return list(map(ColumnNames().add, headings))


def is_repeat(cells: Sequence[str], headings: Sequence[str]) -> bool:
    """Whether a row is the header again, as in files that were joined."""
    if len(cells) != len(headings) or len(cells) < 2 or cells[-1] != headings[-1]:
        return False
    first = cells[0].removeprefix("\ufeff")
    return headings[0] in (first, first[1:-1]) and cells[1:] == headings[1:]


def filled(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record.cells)


def find_header(
    records: Sequence[Record], columns: Sequence[TableColumn], is_expected: bool = False
) -> tuple[Record, tuple[int | None, ...]] | None:
    """The record that names the columns, below any titles, and the place of each column in it.

    If a header `is_expected`, one name in its own place is enough to tell it.
    """
    spellings = [
        [column_names([name])[0].replace("_", "") for name in (column.name, *column.former_names)]
        for column in columns
    ]
    widest_title = 0
    for record in records:
        names = column_names(record.cells)
        exact = {name: place for place, name in enumerate(names)}
        loose = {name.replace("_", ""): place for name, place in exact.items()}
        places = tuple(
            exact.get(column.name, next((loose[name] for name in known if name in loose), None))
            for column, known in zip(columns, spellings, strict=True)
        )
        found = sum(place is not None and bool(record.cells[place].strip()) for place in places)
        is_named = found >= min(2, len(columns)) and 2 * found >= min(len(columns), filled(record))
        if is_expected and found and filled(record) == len(columns):
            is_named = is_named or any(place == own for own, place in enumerate(places))
        if is_named and filled(record) > widest_title:
            return record, places
        if not record.cells[0].startswith("#"):
            widest_title = max(widest_title, filled(record))
    return None
