"""The columns of CSV files: their separator, header and types."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from warre.core.cancel_points import cancel_point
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
from warre.storage.formats.csv.dialect import Dialect, Record
from warre.storage.formats.csv.serde import (
    FOOTER_LINES,
    HEADER_LINES,
    SEPARATOR,
    STRICT_HEADINGS,
    dialect_of,
    without_empty_end,
)
from warre.storage.formats.json.documents import starts_with_object
from warre.storage.formats.opening import wrong_format
from warre.storage.formats.scanning.sieve import Sieve
from warre.storage.formats.text.lines import without_first_lines, without_last_lines
from warre.storage.formats.text.options import TextOptions
from warre.storage.formats.text.survey import Excerpt, excerpts
from warre.storage.fs.files import DataFile

_FEWEST_LINES = 3
_LAYOUT_RECORDS = 1000
_FORMULA_ERRORS = ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    """How a file is divided and headed. Its rows start below `top_lines` lines."""

    dialect: Dialect
    names: list[str]
    headings: list[str]
    top_lines: int


def infer_csv(
    files: Sequence[DataFile],
    properties: Mapping[str, str],
) -> Inferred:
    """The first file with a header gives the first columns, and others may add to them."""
    cells: dict[str, list[str]] = {}
    found: dict[str, str] = {}
    by_first_line: dict[bytes, _Layout] = {}
    spellings: dict[str, str] = {}
    sieve = Sieve()
    for excerpt in excerpts(files, properties):
        top = _top_of(excerpt)
        first_line = top.partition(b"\n")[0]
        layout = by_first_line.get(first_line) or _layout(
            top, excerpt.file, properties, list(cells)
        )
        if not layout:
            continue
        if layout.top_lines == 1 and layout.headings:
            by_first_line[first_line] = layout
        found.setdefault(SEPARATOR, layout.dialect.separator)
        if layout.headings and STRICT_HEADINGS not in properties:
            found[STRICT_HEADINGS] = "true"
        spellings = (
            dict(zip(layout.names, map(str.strip, layout.headings), strict=False)) | spellings
        )
        rows = _telling_rows(excerpt, layout, sieve, properties)
        for place, name in enumerate(_used_names(layout, rows)):
            cancel_point()
            cells.setdefault(name, []).extend(row[place] for row in rows if place < len(row))
    absent = [*ABSENT, *_FORMULA_ERRORS, properties.get("serialization.null.format", "")]
    columns = {name: distinct(texts, absent) for name, texts in cells.items()}
    lenient = LenientReader.of(properties)
    separator = found.get(SEPARATOR)
    if mark := lenient.decimal_mark or decimal_mark(columns.items(), separator):
        found[DECIMAL_MARK] = mark
    if order := lenient.date_order or date_order(columns.items()):
        found[DATE_ORDER] = order
    lenient = replace(lenient, decimal_mark=mark, date_order=order)
    fields = (
        Field(name, cell_type(own, lenient), spellings.get(name, ""))
        for name, own in columns.items()
    )
    return Inferred(list(fields), found)


def _top_of(excerpt: Excerpt) -> bytes:
    """Enough lines to tell a header from the rows, however long they are."""
    top = b""
    for block in excerpt.blocks():
        top += block
        if top.count(b"\n") >= _FEWEST_LINES:
            break
    return top


def _layout(
    top: bytes, file: DataFile, properties: Mapping[str, str], known: Sequence[str]
) -> _Layout | None:
    text = top.decode(errors="replace")
    if starts_with_object(text):
        raise wrong_format(file, "not CSV but JSON")
    dialect = dialect_of(properties)
    separator = csv_layout.stated_separator(text)
    if not separator and not {SEPARATOR, "field.delim"} & properties.keys():
        separator = csv_layout.likeliest_separator(text, dialect)
    dialect = replace(dialect, separator=separator or dialect.separator)
    if not (records := csv_layout.top_records(text, dialect, _LAYOUT_RECORDS)):
        return None
    width, agreeing = csv_layout.usual_width(records)
    width = width if agreeing * 3 > len(records) else 1
    headings, top_lines = _header(records, width, properties.get(HEADER_LINES), known)
    if not headings and len(known) == width:
        return _Layout(dialect, list(known), [], top_lines)
    names = csv_layout.column_names([*headings, *[""] * (width - len(headings))])
    return _Layout(dialect, names, headings, top_lines)


def _telling_rows(
    excerpt: Excerpt, layout: _Layout, sieve: Sieve, properties: Mapping[str, str]
) -> list[list[str]]:
    """A sample of a file's rows that includes each form of value, for type inference."""
    dialect, footer = layout.dialect, properties.get(FOOTER_LINES)
    top = excerpt.top()
    may_skip = not (dialect.quote and dialect.quote.encode() in top)  # or it might land in quotes
    blocks = without_first_lines(excerpt.blocks(may_skip=may_skip), layout.top_lines)
    if footer_lines := TextOptions.of(properties).footer_lines:
        blocks = without_empty_end(blocks, dialect.separator.encode())
        blocks = without_last_lines(blocks, footer_lines)
    blocks = dialect.whole_records(blocks, "utf-8")
    text = sieve.separated(blocks, layout.names, dialect.separator, dialect.quote)
    rows = []
    for record in dialect.records(text):
        cancel_point()
        if not (record.is_empty or csv_layout.is_repeat(record.cells, layout.headings)):
            rows.append(record.cells)
    if footer is None:
        _refuse_total(rows)
    return rows


def _header(
    records: Sequence[Record], width: int, declared: str | None, known: Sequence[str]
) -> tuple[list[str], int]:
    """A file's headings, if it has any, and how many lines stand above its rows."""
    if declared is not None and declared.strip().isdecimal():
        if not (above := [record for record in records if record.line < int(declared)]):
            return [], max(int(declared), records[0].line)
        return above[_below_titles(above, width)].cells, max(int(declared), above[-1].next_line)
    start = _below_titles(records, width)
    first, *rows = (record.cells for record in records[start:])
    others = [row for row in rows if not csv_layout.is_repeat(row, first)]
    if any(_heads_figures(text, place, others) for place, text in enumerate(first) if text):
        rows = others
    is_known = set(csv_layout.column_names(first)) & set(known) - _numbered(width)
    if not (is_known or _is_header(first, others if len(first) > 1 and others else rows)):
        return [], records[start].line
    if len(rows) > 2 and _is_units(rows[0], rows[1:]):
        setting = f"'{HEADER_LINES}' = '{records[start + 1].next_line}'"
        raise _ambiguous_row(rows[0], "part of the header", setting, records[start].next_line)
    return first, records[start].next_line


def _is_units(row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a row below the header gives units, such as `kg`.

    It does if it has no figures, and has words above two numeric columns, or its only word is above
    one.
    """
    words = [place for place, cell in enumerate(row) if cell.strip() not in ABSENT]
    count = sum(_heads_figures(row[place], place, rows) for place in words)
    return count >= min(2, len(words)) > 0 and len(row) > 1 and not any(map(_is_figure, row))


def _refuse_total(rows: Sequence[Sequence[str]]) -> None:
    labels = [next((cell for cell in row if cell), "") for row in rows]
    totals = [place for place, label in enumerate(labels) if _TOTAL.fullmatch(label)]
    if len(rows) > 2 and totals == [len(rows) - 1]:
        raise _ambiguous_row(rows[-1], "a total", f"'{FOOTER_LINES}' = '1'", 0)


def _ambiguous_row(row: Sequence[str], kind: str, setting: str, other: int) -> SemanticError:
    return SemanticError(
        f"the row {', '.join(row)[:80]!r} looks like {kind}; add TBLPROPERTIES ({setting}) to "
        f"skip it, or '{other}' to read it as data"
    )


def _numbered(width: int) -> set[str]:
    return set(csv_layout.column_names([""] * width))


def _below_titles(records: Sequence[Record], width: int) -> int:
    """The index of the first record below any title and comment lines.

    A title fills fewer fields than the rows below it, even if a spreadsheet padded it.
    """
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
    """Whether the first row is a header.

    It is if it has a word above numbers or dates, or has only words that do not recur below.
    """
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
    """Whether a cell looks like a number, date, time or boolean."""
    digits = sum(map(str.isdigit, cell))
    return digits > sum(map(str.isalpha, cell)) or cell.strip().lower() in ("true", "false")


def _used_names(layout: _Layout, rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns at the right that have neither a heading nor a value are left out."""
    count = len(layout.names)
    while count > 1 and not any(
        "".join(row[count - 1 : count]).strip() for row in (layout.headings, *rows)
    ):
        count -= 1
    return layout.names[:count]
