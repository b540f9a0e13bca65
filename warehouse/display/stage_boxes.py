"""A stage graph as boxes, with an arrow from each stage to the operators that read it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from warre.control_characters import visible
from warre.display.tables import BOLD, DIM, Line, wrap
from warre.exec.explain import heading, measurements
from warre.exec.stage_graph import StageGraph

_NARROWEST_BOX = 24
_MEASURED = Style(color="green")
_ARROW_STYLES = [Style(color=color) for color in ("yellow", "cyan", "magenta", "blue")]

Arrows = Mapping[int, Sequence[int]]
"""For each line at which an arrow starts, the lines that it points at, in order."""


def draw_stages(stages: StageGraph, width: int) -> list[Line]:
    _, arrows = _boxes(stages, width)  # wrapping moves the arrows, but never adds a lane
    margin = 2 * len(set(_lanes(arrows).values())) + bool(arrows)
    boxes, arrows = _boxes(stages, max(_NARROWEST_BOX, width - margin))
    if not arrows:
        return boxes
    return [[*left, *box] for left, box in zip(_margin(arrows, len(boxes)), boxes, strict=True)]


def _boxes(stages: StageGraph, width: int) -> tuple[list[Line], Arrows]:
    texts = [text for stage in stages for text in (heading(stage), *stage.outline.operators)]
    texts += [measurements(stage) for stage in stages if stage.tasks_done]
    inside = min(max(map(cell_len, texts)) + 2, width - 4)
    read = {edge.stage for stage in stages for edge in stage.outline.inputs}
    lines: list[Line] = []
    outlets: dict[int, int] = {}
    arrows: defaultdict[int, list[int]] = defaultdict(list)

    def add(text: str, style: Style | None = None) -> None:
        for piece in _wrapped(visible(text, keep_layout=False), inside):
            padded = Segment(set_cell_size(piece, inside), style)
            lines.append([Segment("│ ", DIM), padded, Segment(" │", DIM)])

    for stage in stages:
        title = heading(stage)[: inside - 2]
        rest = "─" * (inside - len(title) - 1)
        lines.append([Segment("╭─ ", DIM), Segment(title, BOLD), Segment(f" {rest}╮", DIM)])
        sources = {edge.operator: edge.stage for edge in stage.outline.inputs}
        for at, operator in enumerate(stage.outline.operators):
            if at in sources:
                arrows[outlets[sources[at]]].append(len(lines))
            add(operator)
        if stage.tasks_done:
            add(measurements(stage), _MEASURED)
        outlets[stage.id] = len(lines)
        lines.append([Segment(f"{'┴' if stage.id in read else '╰'}{'─' * (inside + 2)}╯", DIM)])
    return lines, arrows


def _wrapped(text: str, width: int) -> list[str]:
    words = text.lstrip()
    indent = " " * min(len(text) - len(words), width // 2)
    return wrap(indent + words, width, hanging=indent + "   ")


def _lanes(arrows: Arrows) -> dict[int, int]:
    """Give each arrow a lane, so that overlapping arrows do not share one.

    Lane 0 is nearest the boxes, and arrows that start later get the nearer lanes.
    """
    lanes: dict[int, int] = {}
    for start in sorted(arrows, reverse=True):
        taken = {lane for other, lane in lanes.items() if other <= arrows[start][-1]}
        lanes[start] = min(set(range(len(taken) + 1)) - taken)
    return lanes


def _margin(arrows: Arrows, height: int) -> list[Line]:
    lanes = _lanes(arrows)
    width = 2 * max(lanes.values()) + 3
    cells = [[Segment(" ")] * width for _ in range(height)]
    for start in sorted(arrows, key=lanes.__getitem__):  # an outer arrow crosses over inner ones
        *middle, end = arrows[start]
        column, style = width - 3 - 2 * lanes[start], _ARROW_STYLES[lanes[start] % 4]
        for line in range(start, end):
            cells[line][column] = Segment("│", style)
        for line, corner in {start: "╭", **dict.fromkeys(middle, "├"), end: "╰"}.items():
            shaft = corner.ljust(width - column - 1, "─") + ("─" if line == start else "▶")
            cells[line][column:] = [Segment(character, style) for character in shaft]
    return cells
