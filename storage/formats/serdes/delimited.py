"""LazySimpleSerDe, which is ROW FORMAT DELIMITED: for text tables and for scripts' pipes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import polars as pl

from warre.catalog.model import TableColumn, required_fields
from warre.core.errors import DataError, SemanticError, Unsupported
from warre.core.scanning.start_up import BY_POLARS
from warre.core.types.data_types import Field, is_text
from warre.core.values.text_forms import NO_VALUE
from warre.storage.formats.base import Fault, Parsed, ParsedColumns, value_name
from warre.storage.formats.serdes.delimited_fields import FieldSyntax, levels_used
from warre.storage.formats.text.lines import LINE, decode_lines, join_lines, utf8_frame

NOT_UTF8 = Fault("the line has a byte that is not UTF-8")

_SEPARATOR_COUNT = "separators"


class DelimitedSerDe:
    break_even = BY_POLARS

    def __init__(
        self,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        owner: str = "the table",
    ) -> None:
        self._columns = columns
        self._owner = owner
        self._syntax = FieldSyntax.of(properties)
        takes_rest = properties.get("serialization.last.column.takes.rest", "")
        self._last_takes_rest = takes_rest.lower() == "true"
        levels = [1 + levels_used(column.type) for column in columns]
        self.separators = self._syntax.separators[: max(levels, default=1)]
        self._divider = self.separators[0]
        for column, needed in zip(columns, levels, strict=True):
            if needed > len(self._syntax.separators):
                raise Unsupported(
                    f"{column.name} is nested too deeply for delimited text, which has "
                    f"{len(self._syntax.separators)} separators; use STORED AS PARQUET"
                )

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        syntax, separator = self._syntax, self._divider
        line = pl.col(LINE)
        rows = lines.select(syntax.hide_escaped_separators(line))
        count = line.str.count_matches(separator, literal=True).alias(_SEPARATOR_COUNT)
        rows = rows.with_columns(count, *self._split(line, positions))
        return self._parsed(rows, positions, self._shape_faults(line, pl.col(_SEPARATOR_COUNT)))

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        from warre.storage.formats.scanning.cells import PlainValues
        from warre.storage.formats.scanning.separated import scan_separated

        syntax = self._syntax
        found = scan_separated(
            data,
            positions,
            width=len(self._columns),
            separator=self._divider,
            escape=syntax.escape,
            allows_trailing=not self._last_takes_rest,
        )
        if not found:
            return None
        scan, cells = found

        def from_texts(unread: Sequence[int]) -> Parsed:
            texts = {f"field_{position}": cells[position].texts() for position in unread}
            return self._parsed(scan.frame(texts).lazy(), unread, {})

        zones = None if syntax.timestamp_formats else syntax.zones
        plain = PlainValues(syntax.null_text, NO_VALUE, zones)
        values = {at: cells[at].values(self._columns[at].type, plain) for at in positions}
        return scan.merged(
            values, from_texts, lambda records: self.parse(utf8_frame(b"".join(records)), positions)
        )

    def _parsed(
        self, fields: pl.LazyFrame, positions: Sequence[int], faults: dict[Fault, pl.Expr]
    ) -> Parsed:
        values = {}
        for position in positions:
            column, text = self._columns[position], pl.col(f"field_{position}")
            values[position] = self._syntax.read(text, column.type)
            if not is_text(column.type):
                lost = self._syntax.unreadable(text, pl.col(value_name(position)), column.type)
                faults[Fault.of_cell(position, column)] = lost
        return Parsed(fields, values, faults)

    def format(self, rows: pl.DataFrame) -> pl.Series:
        if not self._syntax.escape:
            self._refuse_delimiters(rows)
        return self.format_unchecked(rows)

    def format_unchecked(self, rows: pl.DataFrame) -> pl.Series:
        fields = [
            self._syntax.write(pl.nth(position), column.type)
            for position, column in enumerate(self._columns)
        ]
        return rows.select(pl.concat_str(fields, separator=self._divider)).to_series()

    def _split(self, line: pl.Expr, positions: Sequence[int]) -> list[pl.Expr]:
        """Split a line into fields, stopping at the last one wanted."""
        if not positions:
            return []
        last, separator = max(positions), self._divider
        if self._last_takes_rest and last == len(self._columns) - 1:
            return [line.str.splitn(separator, last + 1).struct.unnest()]
        return [line.str.split_exact(separator, last).struct.unnest()]

    def _shape_faults(self, line: pl.Expr, found: pl.Expr) -> dict[Fault, pl.Expr]:
        separator, expected = self._divider, len(self._columns) - 1
        shape = f"than {self._owner}'s {len(self._columns)}, divided by {separator!r}"
        is_short = found < required_fields(self._columns) - 1
        faults = {Fault(f"the line has fewer fields {shape}"): is_short}
        if not self._last_takes_rest:
            allowed = expected + line.str.ends_with(separator).cast(pl.UInt32)
            faults[Fault(f"the line has more fields {shape}")] = found > allowed
        return faults

    def _refuse_delimiters(self, rows: pl.DataFrame) -> None:
        tests = []
        for position, column in enumerate(self._columns):
            takes_rest = self._last_takes_rest and position == len(self._columns) - 1
            around = "\n\r" + ("" if takes_rest else self.separators[0])
            broken = self._syntax.would_break(pl.nth(position), column.type, around)
            tests.append(broken.any().alias(str(position)))
        for column, broken in zip(self._columns, rows.select(tests).row(0), strict=True):
            if broken:
                delimiters = self.separators[: 1 + levels_used(column.type)]
                raise DataError(
                    f"a value of {column.name} holds a line break or a delimiter of the table "
                    f"({', '.join(map(repr, delimiters))}), or is the text \\N, so it would not "
                    "read back; declare the table with ESCAPED BY '\\\\' or STORED AS PARQUET, "
                    "or change the value"
                )


class MultiDelimitSerDe(DelimitedSerDe):
    """`field.delim` may have several characters."""

    def __init__(self, columns: Sequence[TableColumn], properties: Mapping[str, str]) -> None:
        if not (divider := properties.get("field.delim")):
            raise SemanticError(
                "MultiDelimitSerDe needs WITH SERDEPROPERTIES ('field.delim' = '...')"
            )
        is_single = len(divider) == 1 and not divider.isdecimal()
        super().__init__(columns, {**properties, "field.delim": divider if is_single else "\x01"})
        self._divider = divider

    def format(self, rows: pl.DataFrame) -> pl.Series:
        """Format rows, and check that no value runs into a multi-character delimiter."""
        lines = super().format(rows)
        if self._divider == self.separators[0]:
            return lines
        fields = lines.str.splitn(self._divider, len(self._columns) + (not self._last_takes_rest))
        for position, column in enumerate(self._columns):
            written = rows.select(self._syntax.write(pl.nth(position), column.type)).to_series()
            if written.ne_missing(fields.struct[position]).any():
                raise DataError(
                    f"a value of {column.name} runs into the delimiter {self._divider!r}, so it "
                    "would not read back; use STORED AS PARQUET, or change the value"
                )
        return lines


class DelimitedCodec:
    """Rows in memory to lines and back. As in Hive's pipes, no value is refused."""

    def __init__(self, fields: Sequence[Field], properties: Mapping[str, str]) -> None:
        self._columns = [TableColumn(at, field.name, field.type) for at, field in enumerate(fields)]
        self._serde = DelimitedSerDe(self._columns, properties, owner="the AS clause")

    def encode(self, rows: pl.DataFrame) -> bytes:
        return join_lines(self._serde.format_unchecked(rows))

    def decode(self, whole_lines: bytes) -> tuple[pl.DataFrame, dict[Fault, pl.Series]]:
        """The rows and, for each fault that occurs, a mask of the rows that have it."""
        lines, damaged = decode_lines(whole_lines, separators=self._serde.separators)
        parsed = self._serde.parse(lines.to_frame().lazy(), range(len(self._columns)))
        _, values, faults = parsed.evaluate()
        if damaged is not None and damaged.any():
            faults[NOT_UTF8] = damaged
        return pl.DataFrame(list(values.values())), faults
