"""A failure as the shell shows it: its message, then a caret under the mistake."""

from __future__ import annotations

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from warre.control_characters import visible
from warre.core.errors import Position, WarreError

_MARGIN = "  "


def show_failure(console: Console, error: WarreError, source: str = "", line: int = 0) -> None:
    """`line` is where the statement starts in the file `source`, if it came from one."""
    places = [source] if source else []
    if error.position:
        places.append(f"line {error.position.line}, column {error.position.column}")
    elif source:
        places.append(f"line {line}")
    message = f"{', '.join(places)}: {error.message}" if places else error.message
    heading = Text.assemble((f"FAILED: {error.kind}: ", "bold red"), visible(message))
    console.print(heading, soft_wrap=True)
    if error.position:
        before, after = _around(error.position, console.width - len(_MARGIN))
        caret = Text.assemble(_MARGIN, " " * cell_len(before), ("^", "bold red"))
        console.print(Text(_MARGIN + before + after), caret, sep="\n", soft_wrap=True)


def _around(position: Position, width: int) -> tuple[str, str]:
    """The text before and after the position, cut to fit, since a wrap would displace the caret."""
    before, after = map(_printable, position.around(width))
    room = width - max(1, min(cell_len(after), width // 3))
    if cell_len(before) > room:
        before = "…" + _fitted(before[::-1], room - 1)[::-1]
    return before, _fitted(after, width - cell_len(before))


def _fitted(text: str, width: int) -> str:
    return next(iter(chop_cells(text, max(width, 2))), "")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
