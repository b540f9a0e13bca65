"""Rows as a table that fits the window. Rich's own tables take seconds for a few thousand rows."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

from warre.control_characters import visible
from warre.core.types.data_types import Field, is_numeric
from warre.display.kept_rows import KeptRows

Line = list[Segment]

DIM, BOLD = Style(dim=True), Style(bold=True)
_NULL = Segment("NULL", Style(dim=True, italic=True))
_NUMBER = Style(color="cyan")
_LONGEST_CELL = 2000
_WIDEST_PAGED = 200
_NARROWEST_TEXT = 15  # an IPv4 address
_LONGEST_UNCUT = 26  # a timestamp


@dataclass(frozen=True)
class Drawing:
    lines: list[Line]
    has_cut_cells: bool = False


@dataclass(frozen=True)
class _Column:
    name: Segment
    type: Segment
    cells: list[Segment]
    is_number: bool
    width: int
    least_width: int


def draw_table(rows: KeptRows, width: int, height: int | None = None) -> Drawing:
    """Long cells are wrapped if all then fits in `height`, and else cut.

    Columns that cannot stand side by side are listed one below another.
    """
    columns = _columns(rows, _LONGEST_CELL)
    widths = _shared(columns, width - 3 * len(columns) - 1)
    if widths is None:
        return _records(columns, width) if rows.count else _names_and_types(columns, width)
    lines = list(_grid(columns, widths, wraps=True))
    if height is None or len(lines) <= height:
        return Drawing(lines, _has_long_cell(rows))
    pairs = zip(columns, widths, strict=True)
    is_cut = any(cell_len(cell.text) > room for column, room in pairs for cell in column.cells)
    return Drawing(list(_grid(columns, widths, wraps=False)), is_cut)


def draw_whole_table(rows: KeptRows) -> Drawing:
    """Draw the table at full width, for a pager that scrolls sideways."""
    columns = _columns(rows, None)
    widths = [min(column.width, _WIDEST_PAGED) for column in columns]
    return Drawing(list(_grid(columns, widths, wraps=True)))


def _columns(rows: KeptRows, longest: int | None) -> list[_Column]:
    pairs = zip(rows.fields, rows.texts, strict=True)
    return [_column(field, texts.to_list(), longest) for field, texts in pairs]


def _column(field: Field, texts: list[str | None], longest: int | None) -> _Column:
    is_number = is_numeric(field.type)
    cells = [_cell(text, _NUMBER if is_number else None, longest) for text in texts]
    name = Segment(visible(field.name, keep_layout=False), BOLD)
    data_type = Segment(visible(str(field.type), keep_layout=False), DIM)
    widest = max((cell_len(cell.text) for cell in cells), default=0)
    width = max(widest, name.cell_length, data_type.cell_length)
    needed = widest if is_number or widest <= _LONGEST_UNCUT else _NARROWEST_TEXT
    least = max(needed, min(name.cell_length, _NARROWEST_TEXT), min(data_type.cell_length, 6))
    return _Column(name, data_type, cells, is_number, width, least)


def _cell(text: str | None, style: Style | None, longest: int | None) -> Segment:
    if text is None:
        return _NULL
    if text == _NULL.text:  # they must differ where there is no colour too
        return Segment(f"'{text}'")
    if longest and len(text) > longest:
        text = f"{text[:longest]}… {len(text) - longest:,} more characters"
    return Segment(visible(text, keep_layout=False), style)


def _has_long_cell(rows: KeptRows) -> bool:
    return any((texts.str.len_chars() > _LONGEST_CELL).any() for texts in rows.texts)


def _shared(columns: Sequence[_Column], room: int) -> list[int] | None:
    """Share the room among the columns, narrowing the widest first. None if they cannot fit."""
    if len(columns) == 1:
        return [max(2, min(columns[0].width, room))]
    widths = [column.least_width for column in columns]
    if sum(widths) > room:
        return None
    for _ in range(room - sum(widths)):
        wanting = [at for at, column in enumerate(columns) if widths[at] < column.width]
        if not wanting:
            break
        widths[min(wanting, key=widths.__getitem__)] += 1
    return widths


def _grid(columns: Sequence[_Column], widths: Sequence[int], wraps: bool) -> Iterator[Line]:
    to_right = [column.is_number for column in columns]
    yield _rule("╭┬╮", widths)
    yield from _row([column.name for column in columns], widths, to_right, wraps=True)
    yield from _row([column.type for column in columns], widths, to_right, wraps=False)
    if columns[0].cells:
        yield _rule("├┼┤", widths)
    for cells in zip(*(column.cells for column in columns), strict=True):
        yield from _row(cells, widths, to_right, wraps)
    yield _rule("╰┴╯", widths)


def _records(columns: Sequence[_Column], width: int) -> Drawing:
    """Draw each row as a list of its columns. A narrow window leaves out their types."""
    names = min(max(column.name.cell_length for column in columns), max(2, width // 3))
    types = min(max(column.type.cell_length for column in columns), 13) if width >= 60 else 0
    lines: list[Line] = []
    for at in range(len(columns[0].cells)):
        lines.append([Segment(f"── row {at + 1:,} ".ljust(width, "─"), DIM)])
        for column in columns:
            label = [padded(column.name, names), Segment(" ")]
            label += [padded(column.type, types), Segment(" ")] if types else []
            indent = Segment.get_line_length(label)
            for piece in _wrapped(column.cells[at], max(2, width - indent - 2)):
                lines.append([*label, Segment("│ ", DIM), piece])
                label = [Segment(" " * indent)]
    return Drawing(lines)


def _names_and_types(columns: Sequence[_Column], width: int) -> Drawing:
    names = min(max(column.name.cell_length for column in columns), max(2, width // 2))
    types = min(max(column.type.cell_length for column in columns), max(2, width - names - 1))
    return Drawing([[padded(c.name, names), Segment(" "), padded(c.type, types)] for c in columns])


def _rule(corners: str, widths: Sequence[int]) -> Line:
    left, middle, right = list(corners)
    return [Segment(left + middle.join("─" * (width + 2) for width in widths) + right, DIM)]


def _row(
    cells: Sequence[Segment], widths: Sequence[int], to_right: Sequence[bool], wraps: bool
) -> Iterator[Line]:
    stacks = map(_wrapped, cells, widths) if wraps else ([cell] for cell in cells)
    for pieces in zip_longest(*stacks, fillvalue=Segment("")):
        line = []
        for at, piece in enumerate(map(padded, pieces, widths, to_right)):
            line += [Segment(" │ " if at else "│ ", DIM), piece]
        yield [*line, Segment(" │", DIM)]


def _wrapped(cell: Segment, width: int) -> list[Segment]:
    if cell_len(cell.text) <= width:
        return [cell]
    return [Segment(piece, cell.style) for piece in wrap(cell.text, width)]


def wrap(text: str, width: int, hanging: str = "") -> list[str]:
    """Breaks between words where it can. Some letters take two cells."""
    pieces = textwrap.wrap(text, width, subsequent_indent=hanging, break_on_hyphens=False)
    return [part for piece in pieces for part in chop_cells(piece, width)] or [""]


def padded(cell: Segment, width: int, to_right: bool = False) -> Segment:
    room = width - cell_len(cell.text)
    if room < 0:
        return Segment(set_cell_size(cell.text, width - 1) + "…", cell.style)
    return Segment(" " * room + cell.text if to_right else cell.text + " " * room, cell.style)
