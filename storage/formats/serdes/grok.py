"""GrokSerDe: a Java pattern built from named ones, whose named parts are the columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError, unknown_name
from warre.core.java.regex import MATCHED, JavaPattern, group_field
from warre.core.types.data_types import INSTANT, TIMESTAMP, is_complex, is_text
from warre.storage.formats.base import Fault, Parsed, value_name
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.cells.timestamp_formats import parse_timestamps
from warre.storage.formats.logs.times import COMMON_LOG, parse_any_iso
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.serdes.grok_patterns import STANDARD_PATTERNS
from warre.storage.formats.text.lines import LINE

_NO_MATCH = Fault("the line does not match input.format")
_REFERENCE = re.compile(r"%\{(\w+)(?::\s*([^:;}]*?)\s*(?:[:;][^}]*)?)?\}|\(\?<([A-Za-z_]\w*)>|\\.")
_MOST_CHARACTERS = 200_000
_MOST_NESTING = 30


class GrokSerDe:
    separators = ""

    def __init__(self, columns: Sequence[TableColumn], properties: Mapping[str, str]) -> None:
        if "input.format" not in properties:
            raise SemanticError("GrokSerDe needs WITH SERDEPROPERTIES ('input.format' = '...')")
        expansion = _Expansion(properties.get("input.grokCustomPatterns", ""))
        self._pattern = JavaPattern(expansion.expand(properties["input.format"]))
        self._columns = columns
        self._zones = Zones.of_log(properties)
        numbers = self._pattern.group_numbers
        self._groups = [[numbers[name] for name in expansion.groups_of(c)] for c in columns]

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        if not positions:
            return Parsed(lines, {}, {_NO_MATCH: ~self._pattern.contains(pl.col(LINE))})
        numbers = tuple(number for place in positions for number in self._groups[place])
        rows = lines.select(self._pattern.groups(pl.col(LINE), numbers).alias(LINE)).unnest(LINE)
        values, faults = {}, {_NO_MATCH: pl.col(MATCHED).is_null()}
        for position in positions:
            column = self._columns[position]
            text = _unquoted(pl.coalesce(map(group_field, self._groups[position])))
            values[position] = self._value(text, column)
            if not is_text(column.type):
                lost = is_lost(text, pl.col(value_name(position)))
                faults[Fault.of_cell(position, column)] = lost
        return Parsed(rows, values, faults)

    def _value(self, text: pl.Expr, column: TableColumn) -> pl.Expr:
        zones = self._zones
        if column.type not in (TIMESTAMP, INSTANT):
            return zones.parse(text, column.type)
        instant = pl.coalesce(
            parse_timestamps(text, COMMON_LOG, INSTANT, zones), parse_any_iso(text, zones)
        )
        return zones.cast(instant, INSTANT, column.type)

    def format(self, rows: pl.DataFrame) -> pl.Series:
        raise SemanticError(
            "a GrokSerDe table can only be read; insert into a Parquet or delimited table"
        )


class _Expansion:
    """Replaces each `%{PATTERN:name}` with a group, and remembers the groups of each name."""

    def __init__(self, custom_patterns: str) -> None:
        custom = re.findall(r"^[ \t]*(\w+)[ \t]+([^\r\n]*)", custom_patterns, re.MULTILINE)
        self._patterns = {**STANDARD_PATTERNS, **dict(custom)}
        self._named: dict[str, list[str]] = {}
        self._unnamed: dict[str, list[str]] = {}
        self._count = self._size = 0

    def expand(self, pattern: str, within: tuple[str, ...] = ()) -> str:
        self._size += len(pattern)
        if self._size > _MOST_CHARACTERS or len(within) > _MOST_NESTING:
            raise SemanticError(
                f"input.format expands past the limit of {_MOST_CHARACTERS:,} characters "
                f"or {_MOST_NESTING} levels"
            )
        return _REFERENCE.sub(lambda found: self._replacement(found, within), pattern)

    def groups_of(self, column: TableColumn) -> list[str]:
        if is_complex(column.type):
            raise SemanticError(
                f"GrokSerDe reads only primitive types, and {column.name} is {column.type}"
            )
        for name in (*reversed(column.former_names), column.name):
            if groups := self._named.get(name) or self._unnamed.get(name):
                return groups
        raise SemanticError(
            f"input.format has no %{{PATTERN:{column.name}}} for the column {column.name}; "
            f"it names {', '.join(self._named) or 'nothing'}"
        )

    def _replacement(self, found: re.Match[str], within: tuple[str, ...]) -> str:
        pattern, name, plain_name = found.groups()
        if not pattern:
            return self._opening(self._named, plain_name) if plain_name else found[0]
        if pattern not in self._patterns:
            raise unknown_name("Grok pattern", pattern, self._patterns)
        if pattern in within:
            raise SemanticError(f"the Grok pattern {pattern} refers to itself")
        opening = self._opening(self._named if name else self._unnamed, name or pattern)
        # Loggers pad a level to five characters, and patterns rarely allow for that.
        padding = " *?" * (pattern == "LOGLEVEL" and found.string.startswith(" ", found.end()))
        return f"{opening}{self.expand(self._patterns[pattern], (*within, pattern))}){padding}"

    def _opening(self, groups: dict[str, list[str]], name: str) -> str:
        self._count += 1
        groups.setdefault(name.lower(), []).append(f"part{self._count}")
        return f"(?<part{self._count}>"


def _unquoted(text: pl.Expr) -> pl.Expr:
    """Grok drops one pair of quotes around a value."""
    is_quoted = text.str.contains(r"""(?s)\A(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\z""")
    return pl.when(is_quoted).then(text.str.slice(1).str.head(-1)).otherwise(text)
