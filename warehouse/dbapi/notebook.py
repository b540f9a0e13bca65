"""The first rows of a result as an HTML table, in which every name and value stays text."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

import polars as pl

from warre.control_characters import visible
from warre.core.types.data_types import is_numeric, polars_type
from warre.display.cells import cell_texts
from warre.exec.explain import counted
from warre.result import Result

SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 200
_NO_MATH = "tex2jax_ignore mathjax_ignore"  # or a notebook would typeset what lies between two $


def html_table(first_rows: pl.DataFrame, result: Result) -> str:
    """To show that rows were left out, `first_rows` must hold more than the table displays."""
    sides = ["right" if is_numeric(field.type) else "left" for field in result.fields]

    def row(tag: str, cells: Sequence[str]) -> str:
        parts = (
            f'<{tag} style="text-align: {side}; white-space: pre-wrap">{cell}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>"

    head = row("th", [f"{_text(f.name)}<br>{_faint(_text(str(f.type)))}" for f in result.fields])
    columns = zip(first_rows.head(SHOWN_ROWS), result.fields, strict=True)
    held = pl.DataFrame([column.cast(polars_type(field.type)) for column, field in columns])
    texts = cell_texts(held, result).iter_rows()
    body = "".join(row("td", [_text(cell) for cell in cells]) for cells in texts)
    count = counted(first_rows.height, "row")
    note = (
        f"The first {SHOWN_ROWS} rows; there are more" if first_rows.height > SHOWN_ROWS else count
    )
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    return f'<div class="{_NO_MATH}">{table}<small>{note}</small></div>'


def _text(text: str | None) -> str:
    if text is None:
        return _faint("NULL")
    ending = "…" if len(text) > _SHOWN_CHARACTERS else ""
    return escape(visible(text[:_SHOWN_CHARACTERS])) + ending


def _faint(markup: str) -> str:
    return f'<i style="opacity: 0.6; font-weight: normal">{markup}</i>'
