"""CSV: Hive's OpenCSVSerde, which goes by position, and STORED AS CSV, which goes by header."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import polars as pl

from warre.catalog.model import TableColumn, required_fields
from warre.core.errors import DataError, SemanticError
from warre.core.frames.fast_paths import amended
from warre.core.scanning.start_up import BY_PYTHON
from warre.core.types.coercion import MOMENTS, TIMES
from warre.core.types.data_types import BINARY, STRING, DataType, is_complex, is_numeric, is_text
from warre.storage.formats.base import Fault, Parsed, ParsedColumns, Resumption
from warre.storage.formats.cells.lenient_values import LenientReader, cell_text
from warre.storage.formats.csv import header as csv_layout
from warre.storage.formats.csv.dialect import Dialect, Record
from warre.storage.formats.json import documents as json_documents
from warre.storage.formats.text.lines import join_lines, without_first_lines

SEPARATOR = "separatorChar"
QUOTES_ALL = "applyQuotesToAll"
STRICT_HEADINGS = "csv.strict.headings"
HEADER_LINES = "skip.header.line.count"
FOOTER_LINES = "skip.footer.line.count"

_TOP_SIZE = 64 << 10
_NULL_ROW_MARK = " "  # with no quotes, it starts a row whose texts are all NULL
_WIDTH, _STRAY_QUOTE = "width", "stray quote"


def open_csv_serde(columns: Sequence[TableColumn], properties: Mapping[str, str]) -> CsvSerDe:
    return _csv_serde(columns, properties, dialect_of(properties, "\\"), is_by_name=False)


def named_csv_serde(columns: Sequence[TableColumn], properties: Mapping[str, str]) -> CsvSerDe:
    return _csv_serde(columns, properties, dialect_of(properties), is_by_name=True)


def dialect_of(properties: Mapping[str, str], usual_escape: str = "") -> Dialect:
    def character(key: str, default: str) -> str | None:
        return properties.get(key, default)[:1].strip("\0") or None

    written = properties.get(SEPARATOR) or properties.get("field.delim") or ","
    separator = "\t" if written == "\\t" else written[0]
    quote, escape = character("quoteChar", '"'), character("escapeChar", usual_escape)
    if escape == '"':  # OpenCSV's writer doubles quotes, while its reader takes a backslash
        escape = usual_escape or None
    if separator in (quote, escape) or {separator, quote, escape} & {"\n", "\r"}:
        raise SemanticError(
            "separatorChar must differ from quoteChar and escapeChar, and none may be a line break"
        )
    quotes_all = properties.get(QUOTES_ALL, "").lower() != "false"
    return Dialect(separator, quote, None if escape == quote else escape, quotes_all)


def has_strict_headings(properties: Mapping[str, str]) -> bool:
    """Whether the columns were named for the headings, so that another heading is another field."""
    return properties.get(STRICT_HEADINGS, "").lower() == "true"


def _csv_serde(
    columns: Sequence[TableColumn],
    properties: Mapping[str, str],
    dialect: Dialect,
    *,
    is_by_name: bool,
) -> CsvSerDe:
    for column in columns:
        if is_complex(column.type):
            raise SemanticError(
                f"CSV holds only primitive types, and {column.name} is {column.type}; "
                "declare it STRING, or use STORED AS JSON"
            )
    skipped = properties.get(HEADER_LINES, "").strip()
    return CsvSerDe(
        tuple(columns),
        dialect,
        LenientReader.of(properties),
        properties.get("serialization.null.format"),
        int(skipped) if skipped.isdecimal() else None,
        is_by_name,
        finds_separator=is_by_name or SEPARATOR not in properties,
        places=tuple(range(len(columns))),
        width=len(columns),
        has_strict_headings=has_strict_headings(properties),
        has_footer=is_by_name and bool(properties.get(FOOTER_LINES, "").strip(" 0")),
    )


@dataclass(frozen=True)
class CsvSerDe:
    """Reads and writes CSV. Records have `width` fields; `places` maps columns to them.

    A file `marks_nulls` if it quotes its whole header or, with no header, all its values. Its
    writer then spells empty text `""`, so a field with nothing in it is NULL.
    """

    columns: tuple[TableColumn, ...]
    dialect: Dialect
    lenient: LenientReader
    null_text: str | None
    header_lines: int | None
    is_by_name: bool
    finds_separator: bool
    places: tuple[int | None, ...]
    width: int
    has_footer: bool
    has_strict_headings: bool
    is_spaced: bool = False
    marks_nulls: bool = False
    unread_headings: frozenset[str] = frozenset()
    break_even = BY_PYTHON

    @property
    def separators(self) -> str:
        return self.dialect.separator

    def header(self, rows: pl.DataFrame | None) -> str:
        """Its quotes show that an empty field is NULL, so it has them if a text may be."""
        texts = [at for at, column in enumerate(self.columns) if _can_be_empty(column)]
        has_null = any(rows is None or (rows.height and rows[:, at].has_nulls()) for at in texts)
        return self._headings(self.dialect.quotes_all or has_null) if self._has_header else ""

    def _headings(self, quotes_all: bool) -> str:
        names = pl.Series([column.name for column in self.columns])
        written = replace(self.dialect, quotes_all=quotes_all).write(names)
        line: str = written.str.join(self.separators).item()
        return line

    @property
    def footer_line(self) -> str:
        return "-" if self.has_footer else ""

    @property
    def _has_header(self) -> bool:
        return self.is_by_name if self.header_lines is None else self.header_lines > 0

    def other_format(self, top: str) -> str | None:
        is_json = self.is_by_name and self.width > 1 and json_documents.starts_with_object(top)
        return "not CSV but JSON" if is_json else None

    def title(self, top: str) -> str | None:
        serde, _, header = self._for_file(top)
        first = next(iter(csv_layout.top_records(top, serde.dialect, 1)), None)
        is_titled = first and header and first.line < header.line
        return " ".join(first.cells).strip() if first and is_titled else None

    def can_cut(self, head: bytes) -> bool:
        return False

    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[CsvSerDe, Iterator[bytes]]:
        top, serde, skipped = self._for_top(blocks, encoding)
        body = without_first_lines(chain([top], blocks), skipped)
        whole = serde.dialect.whole_records(body, encoding)
        if self.has_footer:
            whole = without_empty_end(whole, serde.separators.encode(encoding, "replace"))
        return serde, _after_blank_lines(skipped, whole)

    def resumption(self, blocks: Iterator[bytes], encoding: str) -> Resumption:
        _, serde, skipped = self._for_top(blocks, encoding)
        dialect, conventions = serde.dialect, (serde.lenient.decimal_mark, serde.lenient.date_order)
        layout = serde.places, serde.width, serde.is_spaced, serde.marks_nulls
        return Resumption(
            serde,
            partial(dialect.whole_records, encoding=encoding),
            partial(dialect.last_record_end, encoding=encoding),
            skipped,
            repr((dialect, conventions, layout, skipped)),
        )

    def _for_top(self, blocks: Iterator[bytes], encoding: str) -> tuple[bytes, CsvSerDe, int]:
        """The blocks that it took, the SerDe for their file, and the lines above the data."""
        top = b""
        while len(top) < _TOP_SIZE and (block := next(blocks, None)):
            top += block
        text = top[: top.find(b"\n", _TOP_SIZE) + 1 or None].decode(encoding, "replace")
        serde, skipped, header = self._for_file(text)
        if header and len(header.cells) > 1:  # alone, a heading may well be a value too
            lines = text.removeprefix("\ufeff").split("\n", header.next_line)
            spelled = "\n".join(lines[header.line : header.next_line]).rstrip("\r")
            serde = replace(serde, dialect=replace(serde.dialect, header=spelled))
        return top, serde, skipped

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        return self.parse_block(join_lines(lines.collect().to_series()), positions)

    def parse_block(self, data: bytes, positions: Sequence[int]) -> Parsed:
        return self._from_records(self.dialect.records(data.decode()), positions)

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        from warre.storage.formats.scanning.separated import scan_separated

        dialect = self.dialect
        found = scan_separated(
            data,
            [*self._wanted(positions)],
            width=self.width,
            separator=dialect.separator,
            quote=dialect.quote,
            escape=dialect.escape,
            header=dialect.header,
        )
        if not found:
            return None
        scan, cells = found

        def texts(place: int) -> pl.Series:
            own = cells[place]
            return own.quoted_texts(str(dialect.quote)) if self.marks_nulls else own.texts()

        def plain_values(position: int) -> pl.Series | None:
            if (place := self.places[position]) is None or self.is_spaced:
                return None
            plain = self.lenient.plain_values(self.null_text)
            data_type = self.columns[position].type
            if self.marks_nulls and _can_be_empty(self.columns[position]):
                return texts(place) if data_type is STRING else None
            return cells[place].values(data_type, plain)

        def from_texts(unread: Sequence[int]) -> Parsed:
            fields = {name: texts(place) for place, name in self._wanted(unread).items()}
            return self._parsed(scan.frame(fields), unread, {}, None)

        def exactly(records: Sequence[bytes]) -> Parsed:
            return self._from_records(dialect.each_alone(map(bytes.decode, records)), positions)

        merged = scan.merged({at: plain_values(at) for at in positions}, from_texts, exactly)
        return replace(merged, unknown_keys=self.unread_headings)

    def first_records(self, texts: pl.Series) -> pl.Series:
        def first(text: str) -> str:
            count = next(self.dialect.records(f"{text}\n")).next_line
            return "\n".join(text.split("\n", count)[:count])

        return pl.Series(list(map(first, texts)), dtype=pl.String)

    def _from_records(self, found: Iterable[Record], positions: Sequence[int]) -> Parsed:
        nulls = [_NULL_ROW_MARK, *[""] * (self.width - 1)] if self.marks_nulls else None
        records = [
            record._replace(cells=[""] * self.width) if record.is_empty else record
            for record in found
            if not record.is_empty or record.cells == nulls
        ]
        cells = [
            pl.Series(name, [r.cell(place, self.marks_nulls) for r in records], pl.String)
            for place, name in self._wanted(positions).items()
        ]
        widths = [self._width_of(record.cells) for record in records]
        strays = [record.has_stray_quote for record in records]
        cells += [pl.Series(_WIDTH, widths, pl.Int64), pl.Series(_STRAY_QUOTE, strays, pl.Boolean)]
        shape = f"than the table's {self.width}, divided by {self.separators!r}"
        is_in_order = self.places == tuple(range(self.width))
        least = required_fields(self.columns) if is_in_order else self.width
        faults = {
            Fault("a field opens a quote that does not close at its end"): pl.col(_STRAY_QUOTE),
            Fault(f"the line has fewer fields {shape}"): pl.col(_WIDTH) < least,
            Fault(f"the line has more fields {shape}"): pl.col(_WIDTH) > self.width,
        }
        starts = pl.Series([record.line for record in records], dtype=pl.Int64)
        return self._parsed(pl.DataFrame(cells), positions, faults, starts)

    def format(self, rows: pl.DataFrame) -> pl.Series:
        texts = rows.select(
            self._text(pl.nth(place), column).alias(column.name)
            for place, column in enumerate(self.columns)
        )
        if not self.dialect.quote:
            self._refuse_separators(texts)
        fields = map(self._field, texts, self.columns)
        lines = pl.select(pl.concat_str(fields, separator=self.separators)).to_series()
        # Separators alone would be skipped as an empty row.
        is_empty = lines.str.strip_chars_start(self.separators) == ""
        lines = amended(lines, is_empty, lines, self._row_of_nulls)
        if self._has_header and self.width > 1:  # an empty field tells a row from the header
            is_header = lines == self._headings(self.dialect.quotes_all)
            return amended(lines, is_header, lines, lambda line: line + self.separators)
        return lines

    def _row_of_nulls(self, separators: pl.Expr) -> pl.Expr:
        """Quote a field in which empty text is NULL too or, if there is none, mark the row."""
        if not (quote := self.dialect.quote):
            return separators
        place = next((n for n, c in enumerate(self.columns) if not _can_be_empty(c)), None)
        if place is None:
            return _NULL_ROW_MARK + separators
        return separators.str.head(place) + quote * 2 + separators.str.slice(place)

    def _field(self, texts: pl.Series, column: TableColumn) -> pl.Expr:
        has_point = is_numeric(column.type) and self.lenient.decimal_mark != ","
        written = self.dialect.write(texts, are_figures=has_point or column.type in TIMES)
        return pl.lit(written).fill_null(self.null_text or "")

    def _text(self, value: pl.Expr, column: TableColumn) -> pl.Expr:
        text = cell_text(value, column.type)
        if is_numeric(column.type) and self.lenient.decimal_mark == ",":
            return text.str.replace(".", ",", literal=True)
        return text

    def _refuse_separators(self, texts: pl.DataFrame) -> None:
        for column in texts:
            if column.str.contains_any([self.separators, "\n", "\r"]).any():
                raise DataError(
                    f"a value of {column.name} holds a line break or {self.separators!r}, so it "
                    "would not read back; give the table a quoteChar, or change the value"
                )
        if (
            not self.null_text
            and texts.select(pl.all_horizontal(pl.all().fill_null("") == "").any()).item()
        ):
            raise DataError("a row with no text would not read back; give the table a quoteChar")

    def _for_file(self, top: str) -> tuple[CsvSerDe, int, Record | None]:
        """Adapt to the file that starts with `top`.

        Returns the adapted SerDe, the number of lines above the data, and the header if there is
        one.
        """
        stated = csv_layout.stated_separator(top)
        separators = stated or dict.fromkeys(self.separators + csv_layout.SEPARATORS)
        dialects = [replace(self.dialect, separator=separator) for separator in separators]
        skipped = int(bool(stated))
        if self.header_lines:
            declared = islice(dialects[0].records(top), skipped, skipped + self.header_lines)
            skipped = max([skipped + self.header_lines, *(record.next_line for record in declared)])
        for dialect in dialects if self._has_header else ():
            records = csv_layout.top_records(top, dialect)
            if found := csv_layout.find_header(records, self.columns, self.has_strict_headings):
                header, places = found
                serde = replace(self, dialect=dialect)
                if self.is_by_name or None not in places:
                    serde = serde._under(header.cells, places)._noting_unread(header, records)
                serde = serde._with_conventions_of(records)._marking_nulls_as([header])
                return serde, max(skipped, header.next_line), header
        for dialect in dialects if self.finds_separator and self.width > 1 else ():
            records = csv_layout.top_records(top, dialect)
            if csv_layout.usual_width(records)[0] == self.width:
                break
        else:
            dialect, records = dialects[0], csv_layout.top_records(top, dialects[0])
        serde = replace(self, dialect=dialect)._with_conventions_of(records)
        rows = (record for record in dialect.records(top) if record.line >= skipped)
        return serde._marking_nulls_as(islice(rows, csv_layout.TOP_RECORDS)), skipped, None

    def _marking_nulls_as(self, records: Iterable[Record]) -> CsvSerDe:
        marks_nulls = bool(self.dialect.quote) and all(
            r.is_empty or r.is_all_quoted for r in records
        )
        return replace(self, marks_nulls=marks_nulls and self.null_text is None)

    def _with_conventions_of(self, records: Sequence[Record]) -> CsvSerDe:
        def cells(test: Callable[[DataType], bool]) -> list[str]:
            pairs = zip(self.columns, self.places, strict=True)
            places = [place for column, place in pairs if place is not None and test(column.type)]
            return [r.cells[place] for r in records for place in places if place < len(r.cells)]

        dates, numbers = cells(MOMENTS.__contains__), cells(is_numeric)
        return replace(self, lenient=self.lenient.as_shown_by(dates, numbers))

    def _under(self, headings: Sequence[str], places: tuple[int | None, ...]) -> CsvSerDe:
        """Map columns to fields by a file's headings.

        If every heading that matches a column is in that column's position, all are read by
        position.
        """
        is_spaced = len(headings) > 1 and all(text.startswith(" ") for text in headings[1:])
        serde = replace(self, is_spaced=is_spaced)
        is_in_order = all(place in (None, own) for own, place in enumerate(places))
        if is_in_order and len(headings) == self.width and not self.has_strict_headings:
            return serde
        return replace(serde, places=places, width=len(headings))

    def _noting_unread(self, header: Record, records: Sequence[Record]) -> CsvSerDe:
        """Record the file's columns that the table does not read, except empty ones."""
        names, read = csv_layout.column_names(header.cells), set(self.places)
        below = [record.cells for record in records if record.line >= header.line]
        unread = (
            names[place]
            for place in range(len(names))
            if place not in read and any("".join(row[place : place + 1]).strip() for row in below)
        )
        return replace(self, unread_headings=frozenset(unread))

    def _width_of(self, cells: Sequence[str]) -> int:
        """A record's field count, ignoring empty fields past the last column."""
        return len(cells) if any(cells[self.width :]) else min(len(cells), self.width)

    def _wanted(self, positions: Sequence[int]) -> dict[int, str]:
        places = (self.places[position] for position in positions)
        return {place: f"field {place}" for place in places if place is not None}

    def _parsed(
        self,
        cells: pl.DataFrame,
        positions: Sequence[int],
        faults: dict[Fault, pl.Expr],
        starts: pl.Series | None,
    ) -> Parsed:
        values = {}
        for position in positions:
            column, place = self.columns[position], self.places[position]
            text = (
                pl.repeat(None, pl.len(), dtype=pl.String)
                if place is None
                else pl.col(f"field {place}")
            )
            if self.is_spaced:
                text = text.str.strip_prefix(" ")
            if self.null_text is not None:
                text = pl.when(text != self.null_text).then(text)
            values[position] = self.lenient.read(text, column.type)
            if not is_text(column.type):
                faults |= self.lenient.faults(position, column, text)
        return Parsed(cells.lazy(), values, faults, starts, self.unread_headings)


def _can_be_empty(column: TableColumn) -> bool:
    return is_text(column.type) or column.type is BINARY


def without_empty_end(blocks: Iterator[bytes], separator: bytes) -> Iterator[bytes]:
    """Drop trailing empty rows, which would otherwise be counted as the footer."""
    empty_lines = 0
    for block in blocks:
        filled = len(block.rstrip(separator + b" \t\r\n\x1a"))
        end = block.find(b"\n", filled) + 1 if filled else 0
        if end:
            yield b"\n" * empty_lines + block[:end]
            empty_lines = 0
        empty_lines += block.count(b"\n", end)


def _after_blank_lines(count: int, blocks: Iterator[bytes]) -> Iterator[bytes]:
    for first in islice(blocks, 1):
        yield from filter(None, [b"\n" * count, first])
    yield from blocks
