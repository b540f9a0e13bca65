"""Column names for the headings of a CSV file or the keys of JSON objects."""

from __future__ import annotations

import re

from warre.core.names import UniqueNames


class ColumnNames(UniqueNames):
    """Unique names that need no backticks: `Unit Price ($)` becomes `unit_price`."""

    def add(self, name: str) -> str:
        return super().add("_".join(re.findall(r"\w+", name.lower())) or f"_c{len(self)}")
