"""RegexSerDe: a Java pattern must match the whole line, and each group is a column."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.java.regex import MATCHED, JavaPattern, group_field
from warre.core.scanning.start_up import BY_POLARS
from warre.core.types.data_types import is_complex, is_text
from warre.core.values.text_forms import NO_VALUE
from warre.storage.formats.base import Fault, Parsed, ParsedColumns, value_name
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.text.lines import LINE, utf8_frame

_NO_MATCH = Fault("the line does not match input.regex")
# Looking ahead for a comment, as in `^(?!#)`, would put the whole pattern on the slow engine.
_COMMENT_GUARD = re.compile(r"\^?\(\?!([#;/%!-]+)\)(?![?*+{])(?=[^|]*\Z)")


class RegexSerDe:
    separators = ""
    break_even = BY_POLARS

    def __init__(self, columns: Sequence[TableColumn], properties: Mapping[str, str]) -> None:
        if "input.regex" not in properties:
            raise SemanticError("RegexSerDe needs WITH SERDEPROPERTIES ('input.regex' = '...')")
        ignore_case = properties.get("input.regex.case.insensitive", "").lower() == "true"
        flags = "si" if ignore_case else "s"
        source = properties["input.regex"]
        guard = _COMMENT_GUARD.match(source)
        self._comment = guard[1] if guard else None
        self._pattern = JavaPattern(source[guard.end() :] if guard else source, flags, whole=True)
        self._columns = columns
        self._zones = Zones.of(properties)
        if self._pattern.group_count != len(columns):
            raise SemanticError(
                f"input.regex has {self._pattern.group_count} groups, but the table has "
                f"{len(columns)} columns; write (?:...) for a group that is not a column"
            )
        for column in columns:
            if is_complex(column.type):
                raise SemanticError(
                    f"RegexSerDe reads only primitive types, and {column.name} is {column.type}"
                )

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        if self._comment:
            lines = lines.select(pl.when(~pl.col(LINE).str.starts_with(self._comment)).then(LINE))
        if not positions:
            return Parsed(
                lines, {}, {_NO_MATCH: self._pattern.contains(pl.col(LINE)).ne_missing(True)}
            )
        groups = self._pattern.groups(pl.col(LINE), tuple(place + 1 for place in positions))
        rows = lines.select(groups.alias(LINE)).unnest(LINE)
        parsed = self._converted(rows, positions)
        return replace(parsed, faults={_NO_MATCH: pl.col(MATCHED).is_null(), **parsed.faults})

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        from warre.core.scanning.blocks import Block
        from warre.storage.formats.scanning.cells import PlainValues
        from warre.storage.formats.scanning.patterns import scan_patterns

        groups = {position: group_field(position + 1) for position in positions}
        source = self._pattern.polars_source(tuple(position + 1 for position in positions))
        if not (source and (block := Block.of(data, len(groups)))):
            return None
        if not (found := scan_patterns(block, [source], [*groups.values()], comment=self._comment)):
            return None
        scan, cells = found

        def from_texts(unread: Sequence[int]) -> Parsed:
            texts = {groups[at]: cells[groups[at]].texts() for at in unread}
            return self._converted(scan.frame(texts).lazy(), unread)

        plain = PlainValues(absent=NO_VALUE, zones=self._zones)
        values = {at: cells[groups[at]].values(self._columns[at].type, plain) for at in positions}
        return scan.merged(
            values, from_texts, lambda records: self.parse(utf8_frame(b"".join(records)), positions)
        )

    def _converted(self, rows: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        values, faults = {}, {}
        for position in positions:
            column, text = self._columns[position], pl.col(group_field(position + 1))
            values[position] = self._zones.parse(text, column.type)
            if not is_text(column.type):
                lost = is_lost(text, pl.col(value_name(position)))
                faults[Fault.of_cell(position, column)] = lost
        return Parsed(rows, values, faults)

    def format(self, rows: pl.DataFrame) -> pl.Series:
        raise SemanticError(
            "a RegexSerDe table can only be read; insert into a Parquet or delimited table"
        )
