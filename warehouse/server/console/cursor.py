"""Which statement of the editor's text the cursor means."""

from __future__ import annotations

from warre.sql.parser.script import statement_spans


def statement_at(script: str, cursor: int) -> tuple[int, int]:
    """The span of the statement at the cursor.

    Between two statements it is the earlier one, unless the cursor is directly before the later.
    """
    spans = list(statement_spans(script)) or [(0, 0)]
    at = next((at for at, (_, end) in enumerate(spans) if cursor <= end + 1), len(spans) - 1)
    start = spans[at][0]
    if at == 0 or cursor >= start:
        return spans[at]
    line_start = script.rfind("\n", 0, cursor) + 1
    has_blank_line = not all(map(str.strip, script[line_start : start + 1].split("\n")))
    return spans[at - 1] if has_blank_line or line_start <= spans[at - 1][1] else spans[at]
