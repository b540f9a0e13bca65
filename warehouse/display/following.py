"""Prints a followed query: a stream row by row, and any other result in place."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from dataclasses import replace

from rich.console import Console
from rich.live import Live
from rich.segment import Segment, SegmentLines

from warre.core.errors import SemanticError
from warre.display.charts import draw_bars, draw_lines
from warre.display.formats import text_chunks
from warre.display.kept_rows import Keeper, KeptRows
from warre.display.style import AUTO, Style
from warre.display.tables import DIM, Line, draw_table
from warre.display.terminal import write
from warre.exec.explain import counted
from warre.follow.follower import Follower
from warre.result import Result
from warre.session import Session

_KEPT_ROWS = 10_000
_TABLE_FRAME_LINES = 4
_FRAMED_FORMATS = ("table", "json")


def print_following(
    follower: Follower, session: Session, style: Style, chart: str | None = None
) -> None:
    """Returns only when the follower ends. `chart` is bar or line."""
    console = Console(file=sys.stdout, markup=False, emoji=False, highlight=False)
    if follower.is_stream and chart:
        raise SemanticError("a followed chart needs an aggregate, such as count(*) with GROUP BY")
    if follower.is_stream:
        _print_stream(follower, session, style)
    elif (style.format == AUTO and console.is_interactive) or chart:
        _redraw(follower, console, chart)
    else:
        _print_each(follower, session, style)


def _print_stream(results: Iterable[Result], session: Session, style: Style) -> None:
    for result in results:
        _print(result, session, style)
        if style.format not in _FRAMED_FORMATS:
            style = replace(style, header=False)


def _print_each(results: Iterable[Result], session: Session, style: Style) -> None:
    """An empty line ends each result, so that a program knows when it has all of one."""
    for result in results:
        _print(result, session, style)
        write(sys.stdout, "\n")


def _print(result: Result, session: Session, style: Style) -> None:
    for chunk in text_chunks(result, session, style):
        write(sys.stdout, chunk)


def _redraw(results: Iterable[Result], console: Console, chart: str | None) -> None:
    with Live(console=console, auto_refresh=False, redirect_stderr=sys.stderr.isatty()) as live:
        for result in results:
            rows = Keeper(result, _KEPT_ROWS).finish()
            drawing = SegmentLines(_drawn(rows, chart, *console.size), new_lines=True)
            if console.is_interactive:
                live.update(drawing, refresh=True)
            else:
                console.print(drawing)


def _drawn(rows: KeptRows, chart: str | None, width: int, height: int) -> list[Line]:
    room = height - 2
    if chart == "line" and rows.count:
        lines = draw_lines(rows, (), width, height)
    elif chart == "bar" and rows.count:
        rows = rows.head(max(1, room - 1))
        lines = draw_bars(rows, (), width)
    else:
        rows = rows.head(max(1, room - _TABLE_FRAME_LINES))
        lines = draw_table(rows, width, room).lines
    part = f"The first {rows.count:,} of " if rows.count < rows.total else ""
    footer = f"{part}{counted(rows.total, 'row')} at {time.strftime('%X')}. Ctrl-C stops following."
    return [*lines[:room], [Segment(footer, DIM)]]
