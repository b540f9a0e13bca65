"""The columns of CSV files: their separator, header and types."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    Field,
)
from warre.storage.formats.base import Inferred
from warre.storage.formats.cells.inference import (
    cell_type,
    date_order,
    decimal_mark,
    distinct,
)
from warre.storage.formats.cells.lenient_values import (
    ABSENT,
    DATE_ORDER,
    DECIMAL_MARK,
    LenientReader,
)
from warre.storage.formats.csv import header as csv_layout
from warre.storage.formats.csv.dialect import Record
from warre.storage.formats.csv.serde import FOOTER_LINES, HEADER_LINES, SEPARATOR, dialect_of
from warre.storage.formats.json.documents import starts_with_object
from warre.storage.formats.opening import wrong_format
from warre.storage.formats.text.samples import sample_texts
from warre.storage.fs.files import DataFile

_FORMULA_ERRORS = ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


def infer_csv(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
    """The first file with a header gives the first columns, and others may add to them."""
    cells: dict[str, list[str]] = {}
    found: dict[str, str] = {}
    for file, text in zip(files, sample_texts(files, properties), strict=True):
        if starts_with_object(text):
            raise wrong_format(file, "not CSV but JSON")
        dialect = dialect_of(properties)
        separator = csv_layout.stated_separator(text)
        if not separator and not {SEPARATOR, "field.delim"} & properties.keys():
            separator = csv_layout.likeliest_separator(text, dialect)
        dialect = replace(dialect, separator=separator or dialect.separator)
        if not (records := csv_layout.top_records(text, dialect, None)):
            continue
        names, rows = _headed(records, properties.get(HEADER_LINES), list(cells))
        rows = _without_footer(rows, properties.get(FOOTER_LINES))
        found.setdefault(SEPARATOR, dialect.separator)
        for place, name in enumerate(names):
            cells.setdefault(name, []).extend(row[place] for row in rows if place < len(row))
    absent = [*ABSENT, *_FORMULA_ERRORS, properties.get("serialization.null.format", "")]
    columns = {name: distinct(texts, absent) for name, texts in cells.items()}
    lenient = LenientReader.of(properties)
    if mark := lenient.decimal_mark or decimal_mark(columns, found.get(SEPARATOR)):
        found[DECIMAL_MARK] = mark
    if order := lenient.date_order or date_order(columns):
        found[DATE_ORDER] = order
    lenient = replace(lenient, decimal_mark=mark, date_order=order)
    return Inferred(
        [Field(name, cell_type(texts, lenient)) for name, texts in columns.items()], found
    )


def _headed(
    records: Sequence[Record], declared: str | None, known: Sequence[str]
) -> tuple[list[str], list[list[str]]]:
    """The names of a file's columns, and its rows."""
    width, agreeing = csv_layout.usual_width(records)
    width = width if agreeing * 3 > len(records) else 1
    if declared is not None and declared.strip().isdecimal():
        above = [record for record in records if record.line < int(declared)]
        rows = [record.cells for record in records[len(above) :]]
        return _names(above[_below_titles(above, width)].cells if above else [], rows, width), rows
    start = _below_titles(records, width)
    first, *rows = (record.cells for record in records[start:])
    others = [row for row in rows if row != first]  # files that were joined repeat their header
    if any(_heads_figures(text, place, others) for place, text in enumerate(first) if text):
        rows = others
    if set(csv_layout.column_names(first)) & set(known) - _numbered(width) or _is_header(
        first, rows
    ):
        if len(rows) > 2 and _is_units(rows[0], rows[1:]):
            setting = f"'{HEADER_LINES}' = '{records[start + 1].next_line}'"
            raise _ambiguous_row(rows[0], "part of the header", setting, records[start].next_line)
        return _names(first, rows, width), rows
    rows = [first, *rows]
    return list(known) if len(known) == width else _names([], rows, width), rows


def _is_units(row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """It has words above several columns of figures, or above one and nothing else."""
    words = [place for place, cell in enumerate(row) if cell.strip() not in ABSENT]
    count = sum(_heads_figures(row[place], place, rows) for place in words)
    return count >= min(2, len(words)) > 0 and len(row) > 1 and not any(map(_is_figure, row))


def _without_footer(rows: list[list[str]], declared: str | None) -> list[list[str]]:
    if declared is not None:
        return rows[: len(rows) - int(declared)] if declared.strip().isdecimal() else rows
    labels = [next((cell for cell in row if cell), "") for row in rows]
    totals = [place for place, label in enumerate(labels) if _TOTAL.fullmatch(label)]
    if len(rows) > 2 and totals == [len(rows) - 1]:
        raise _ambiguous_row(rows[-1], "a total", f"'{FOOTER_LINES}' = '1'", 0)
    return rows


def _ambiguous_row(row: Sequence[str], kind: str, setting: str, other: int) -> SemanticError:
    return SemanticError(
        f"the row {', '.join(row)[:80]!r} looks like {kind}; add TBLPROPERTIES ({setting}) to "
        f"skip it, or '{other}' to read it as data"
    )


def _numbered(width: int) -> set[str]:
    return set(csv_layout.column_names([""] * width))


def _below_titles(records: Sequence[Record], width: int) -> int:
    """A title, even one that a spreadsheet padded, fills fewer fields than the rows below it."""
    top = records[: csv_layout.TOP_RECORDS]
    fullest = max(map(csv_layout.filled, top))
    for place, record in enumerate(top):
        is_comment = record.cells[0].startswith("#") and len(record.cells) != width
        is_wide = len(record.cells) >= width - 1 and 2 * csv_layout.filled(record) > fullest
        is_corner = len(record.cells) == 2 == width and not record.cells[0] and record.cells[1]
        if (is_wide or is_corner) and not is_comment:
            return place
    return 0


def _is_header(first: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """It is, if it has a word above numbers or dates, or else only words that do not recur."""
    headings = [(text, place) for place, text in enumerate(first) if text.strip() not in ABSENT]
    if any(_heads_figures(text, place, rows) for text, place in headings):
        return True
    return not any(_is_figure(text) or text in _below(place, rows) for text, place in headings)


def _below(place: int, rows: Sequence[Sequence[str]]) -> list[str]:
    cells = (row[place] for row in rows[: csv_layout.TOP_RECORDS] if place < len(row))
    return [cell for cell in cells if cell.strip() not in ABSENT]


def _heads_figures(text: str, place: int, rows: Sequence[Sequence[str]]) -> bool:
    below = _below(place, rows)
    return bool(below) and not _is_figure(text) and all(map(_is_figure, below))


def _is_figure(cell: str) -> bool:
    """A number, date, time or truth value, roughly."""
    digits = sum(map(str.isdigit, cell))
    return digits > sum(map(str.isalpha, cell)) or cell.strip().lower() in ("true", "false")


def _names(headings: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """Columns at the right that have neither a heading nor a value are left out."""
    padded = [*headings, *[""] * (width - len(headings))]
    while len(padded) > 1 and not any(
        "".join(row[len(padded) - 1 : len(padded)]).strip() for row in (padded, *rows)
    ):
        padded.pop()
    return csv_layout.column_names(padded)
