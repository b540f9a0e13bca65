"""The choices of how results are written. Options are read before Polars is imported."""

from __future__ import annotations

from dataclasses import dataclass

TEXT_FORMATS = ("hive", "table", "vertical", "csv2", "tsv2", "json", "jsonl", "markdown")
AUTO = "auto"
FORMATS = (AUTO, *TEXT_FORMATS)


@dataclass(frozen=True)
class Style:
    """AUTO is a fitted table in the shell, and Hive's tabs elsewhere.

    With no choice of `header`, Hive's tabs follow the setting, and the other formats have one.
    """

    format: str = AUTO
    header: bool | None = None
    null: str = "NULL"
    escapes_formulas: bool = True


def format_named(name: str) -> str:
    """Beeline's names end in 2, since it has older formats of the plain names."""
    return {"csv": "csv2", "tsv": "tsv2"}.get(name.lower(), name.lower())
