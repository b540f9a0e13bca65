"""Live progress on the terminal: a line for each stage of a statement that takes a while."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from warre.control_characters import visible
from warre.display.numbers import short_count, short_size
from warre.display.terminal import clear_status, show_status
from warre.exec.stage_graph import StageGraph, StageView
from warre.session import Session

_QUIET_SECONDS = 0.4
_SECONDS_PER_FRAME = 0.15
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_BAR_WIDTH = 12
_NARROWEST_TITLE = 16
_MOST_STAGES = 10


@contextmanager
def live_progress(session: Session) -> Iterator[None]:
    """Draw the running stages while the block runs, and erase them afterwards."""
    ended, started = threading.Event(), time.perf_counter()

    def draw() -> None:
        pause = _QUIET_SECONDS
        while not ended.wait(pause):
            pause = _SECONDS_PER_FRAME
            if size := _window():
                show_status(progress_lines(session.progress(), time.perf_counter() - started, size))

    painter = threading.Thread(target=draw, name="warre-progress", daemon=True)
    painter.start()
    try:
        yield
    finally:
        ended.set()
        painter.join()
        clear_status()


def progress_lines(stages: StageGraph, seconds: float, window: os.terminal_size) -> list[str]:
    """A line for each stage. If not all fit, running ones win, and then the latest to end."""
    spinner = _SPINNER[int(seconds / _SECONDS_PER_FRAME) % len(_SPINNER)]
    room = max(1, min(_MOST_STAGES, window.lines - 3))
    wanted = sorted(stages, key=lambda stage: (stage.state == "running", stage.id))[-room:]
    shown = sorted(wanted, key=lambda stage: stage.id)

    has_bars = window.columns >= 80
    figures = [_figures(stage, has_bars) for stage in shown]
    titles = [visible(f"{stage.id:>2} {stage.outline.title}", keep_layout=False) for stage in shown]
    width = max(_NARROWEST_TITLE, window.columns - max(map(len, figures), default=0) - 4)
    width = min(width, max(map(len, titles), default=0))
    lines = [
        f"{spinner if stage.state == 'running' else '✓'} {_fitted(title, width)} {its_figures}"
        for stage, title, its_figures in zip(shown, titles, figures, strict=True)
    ]
    others = f", {len(stages) - len(shown)} more stages" * (len(stages) > len(shown))
    return [*lines, f"{' ' if shown else spinner} {seconds:.1f} s{others}. Ctrl-C cancels."]


def _figures(stage: StageView, has_bar: bool) -> str:
    done = _BAR_WIDTH * stage.tasks_done // max(1, stage.tasks)
    bar = f" {'━' * done:┄<{_BAR_WIDTH}}" * has_bar
    tasks, rows = f"{stage.tasks_done}/{stage.tasks}", short_count(stage.rows_seen)
    return f"{bar}{tasks:>6} tasks {rows:>5} rows {short_size(stage.bytes_seen):>7}"


def _fitted(title: str, width: int) -> str:
    return title.ljust(width) if len(title) <= width else title[: width - 1] + "…"


def _window() -> os.terminal_size | None:
    """None unless stderr is a terminal that can redraw, with this process in its foreground."""
    try:
        descriptor = sys.stderr.fileno()
        is_ours = os.tcgetpgrp(descriptor) == os.getpgrp() and os.environ.get("TERM") != "dumb"
        return os.get_terminal_size(descriptor) if is_ours else None
    except OSError:
        return None
