"""Bar and line charts in text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise

import polars as pl
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from warre.control_characters import visible
from warre.core.errors import SemanticError, unknown_name
from warre.core.types.data_types import is_numeric
from warre.display.kept_rows import KeptRows
from warre.display.tables import BOLD, DIM, Line, padded

_STYLES = [Style(color=color) for color in ("yellow", "cyan", "magenta", "green", "blue", "red")]
_EIGHTHS = " ▏▎▍▌▋▊▉"
_BRAILLE = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # of a character, by row
_MOST_LINES = 14


@dataclass(frozen=True)
class _Series:
    """`numbers` are null where there is nothing to draw."""

    name: str
    texts: list[str]
    numbers: pl.Series


def draw_bars(rows: KeptRows, names: Sequence[str], width: int) -> list[Line]:
    labels, *all_series = _chosen(rows, names)
    pairs = zip(all_series, cycle(_STYLES))
    return [line for series, style in pairs for line in _bars(labels, series, style, width)]


def draw_lines(rows: KeptRows, names: Sequence[str], width: int, height: int) -> list[Line]:
    """Numbers and times are spaced by their values, and other labels evenly, in the rows' order."""
    across, *all_series = _chosen(rows, names)
    height = max(3, min(_MOST_LINES, height - 6))
    low, high = _range(pl.concat(series.numbers for series in all_series))
    marks = _axis_marks(low, high, height)
    margin = max(map(len, marks.values()))
    width = max(4, width - margin - 2)

    canvas = [[Segment(" ")] * width for _ in range(height)]
    xs = _scaled(across.numbers, *_range(across.numbers), 2 * width - 1)
    legend = [Segment(" " * (margin + 2))]
    for series, style in zip(all_series, cycle(_STYLES)):
        legend += [Segment("━ ", style), Segment(f"{series.name}  ", BOLD)]
        ys = _scaled(series.numbers, high, low, 4 * height - 1)
        points = pl.DataFrame({"x": xs, "y": ys, "order": across.numbers}).drop_nulls("x")
        for x, y in _dots(points.sort("order", maintain_order=True).select("x", "y").rows()):
            earlier = max(ord(canvas[y // 4][x // 2].text), _BRAILLE)
            canvas[y // 4][x // 2] = Segment(chr(earlier | _DOTS[y % 4][x % 2]), style)

    lines = [legend]
    for at, cells in enumerate(canvas):
        axis = f"{marks.get(at, ''):>{margin}} {'┤' if at in marks else '│'}"
        lines.append([Segment(axis, DIM), *cells])
    lines.append([Segment(f"{'':{margin}} └{'─' * width}", DIM)])
    return [*lines, [Segment(" " * (margin + 2)), *_ends(across, width)]]


def _chosen(rows: KeptRows, names: Sequence[str]) -> list[_Series]:
    """The labels, and then the series. By default, the first column and the next of numbers."""
    known = [name.lower() for name in rows.names]
    for name in names:
        if name.lower() not in known:
            raise unknown_name("column", name, known)
    chosen = [known.index(name.lower()) for name in names] or [0]
    numeric = [at for at, field in enumerate(rows.fields) if is_numeric(field.type)]
    if names and chosen[0] in numeric[1:] and len(chosen) == 1:  # it names what to draw
        chosen.insert(0, 0)
    elif len(chosen) == 1:
        chosen += [at for at in numeric if at != chosen[0]][:1]
    for at in chosen[1:] or chosen:
        if at not in numeric:
            field = rows.fields[at]
            raise SemanticError(f"a chart needs numbers, and {field.name} is {field.type}")
    all_series = [_series(rows, at) for at in chosen]
    if len(chosen) == 1:
        order = pl.int_range(1, rows.count + 1, eager=True)
        all_series.insert(0, _Series("row", list(map(str, order)), order.cast(pl.Float64)))
    if not any(series.numbers.count() for series in all_series[1:]):
        raise SemanticError("the last result has no numbers to draw")
    return all_series


def _series(rows: KeptRows, at: int) -> _Series:
    field, values = rows.fields[at], rows.values.to_series(at)
    if values.dtype.is_temporal():
        values = values.to_physical()
    elif not is_numeric(field.type):
        values = pl.int_range(rows.count, eager=True)
    numbers = values.cast(pl.Float64)
    texts = [visible(text, keep_layout=False) for text in rows.texts[:, at].fill_null("NULL")]
    finite = pl.select(pl.when(numbers.is_finite()).then(numbers)).to_series()
    return _Series(visible(field.name, keep_layout=False), texts, finite)


def _range(numbers: pl.Series) -> tuple[float, float]:
    present = numbers.drop_nulls().to_list()
    return min(present, default=0), max(present, default=0)


def _scaled(numbers: pl.Series, first: float, last: float, steps: int) -> pl.Series:
    """Whole numbers from 0 at `first` to `steps` at `last`. Halving keeps the span finite."""
    span = last / 2 - first / 2
    shares = (numbers / 2 - first / 2) / span if span else numbers * 0 + 0.5
    return (shares.clip(0, 1) * steps).round().cast(pl.Int64)


def _bars(labels: _Series, series: _Series, style: Style, width: int) -> Iterator[Line]:
    label_width = min(max(map(cell_len, [labels.name, *labels.texts])), max(2, width // 3))
    text_width = max(map(cell_len, [series.name, *series.texts]))
    room = max(4, width - label_width - text_width - 3)
    low, high = _range(series.numbers.clone().append(pl.Series([0.0])))
    high = high if high > low else 1
    zero = round(low / 2 / (low / 2 - high / 2) * room)
    ends = _scaled(series.numbers, low, high, 8 * room)

    def start(label: Segment, text: Segment) -> Line:
        return [padded(label, label_width), Segment("  "), padded(text, text_width, to_right=True)]

    yield start(Segment(labels.name, BOLD), Segment(series.name, BOLD))
    for label, text, number, end in zip(
        labels.texts, series.texts, series.numbers, ends, strict=True
    ):
        if not number:
            bar = ""
        elif number > 0:
            whole, eighths = divmod(max(1, end - 8 * zero), 8)
            bar = " " * zero + "█" * whole + _EIGHTHS[eighths].strip()
        else:
            bar = ("█" * (zero - round(end / 8)) or "▕").rjust(zero)
        yield [*start(Segment(label), Segment(text)), Segment(f" {bar}".rstrip(), style)]


def _dots(points: Sequence[tuple[int, int | None]]) -> set[tuple[int, int]]:
    """The points and the straight lines between them, with a gap at each NULL."""
    dots = {(x, y) for x, y in points if y is not None}
    for (x0, y0), (x1, y1) in pairwise(points):
        if y0 is not None and y1 is not None:
            steps = max(x1 - x0, abs(y1 - y0))
            shares = (step / steps for step in range(1, steps))
            dots.update((round(x0 + (x1 - x0) * s), round(y0 + (y1 - y0) * s)) for s in shares)
    return dots


def _axis_marks(low: float, high: float, height: int) -> dict[int, str]:
    """The texts beside the top and bottom lines."""
    marks = {0: high, height - 1: low} if high > low else {height // 2: low}
    return {at: f"{n:,.0f}" if 1e5 <= abs(n) < 1e15 else f"{n:,.6g}" for at, n in marks.items()}


def _ends(across: _Series, width: int) -> Line:
    """The labels of the first and the last point, with the column's name between them."""
    first = across.texts[across.numbers.arg_min() or 0]
    last = across.texts[across.numbers.arg_max() or 0]
    side = max(1, min(max(cell_len(first), cell_len(last)), (width - 1) // 2))
    room = width - 2 * side
    name = across.name.center(room) if len(across.name) + 2 <= room else " " * room
    return [padded(Segment(first), side), Segment(name, BOLD), padded(Segment(last), side, True)]
