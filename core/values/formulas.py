"""Keeps text from being run as a formula when a spreadsheet opens it."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

_FORMULA = r"(?s)^\s*(=.|[+@-].*[(|\d])"  # after a sign, words alone compute nothing
_NO_FORMULA = r"""(?x) ^\s* (
      [+-] \.? \d [\d.,:\x20]* ([eE][+-]?\d+ | %)?  # -1,234.50 or +02:00
    | \+ \d+ \x20 [(\d] [\d()\x20-]*                # +1 (555) 123-4567
    | @\w+
    ) \s*$"""


class FormulaEscaper:
    """Puts ' before each such text, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def escaped(self, rows: pl.DataFrame, places: Sequence[int]) -> pl.DataFrame:
        if not places:
            return rows
        marks = rows.select(_is_formula(pl.nth(at)) for at in places)
        self.count += sum(marks.sum().row(0))
        return rows.with_columns(
            pl.when(mark).then("'" + pl.nth(at)).otherwise(pl.nth(at)).alias(mark.name)
            for at, mark in zip(places, marks, strict=True)
            if mark.any()
        )

    def warning(self, option: str) -> str:
        return (
            f"put ' before {self.count:,} {'text' if self.count == 1 else 'texts'} that a "
            f"spreadsheet would run as a formula; {option} leaves them as they are"
        )


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NO_FORMULA)
