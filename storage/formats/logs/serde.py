"""Reads the records of a log by its layout. Columns take the fields of their names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice, pairwise

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.java.regex import MATCHED
from warre.core.scanning.start_up import BY_POLARS
from warre.core.types.data_types import INSTANT, STRING, is_complex, is_text
from warre.storage.formats.base import (
    Fault,
    LineSerDe,
    Parsed,
    ParsedColumns,
    Resumption,
    value_name,
)
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.logs.cri import CRI, last_whole_end, with_parts_joined
from warre.storage.formats.logs.formats import (
    JSON_FORMATS,
    LOCAL_TIME,
    MULTILINE,
    format_in_use,
    layout_of,
    w3c_fields,
)
from warre.storage.formats.logs.layout import READ_ONLY, Field, starts_with, without_noise
from warre.storage.formats.logs.logfmt import unknown_keys
from warre.storage.formats.logs.w3c import in_order_of, last_listed, stated_offset
from warre.storage.formats.schema.zones import LOG_ZONE, Zones
from warre.storage.formats.text import lines
from warre.storage.formats.text.lines import LINE
from warre.storage.fs.files import DataFile

_EPOCH = datetime(1970, 1, 1)
_PROBE_SIZE = 16 << 10
_ZONE_REMEDY = f"; if its zone is like CST or IST, which several share, set '{LOG_ZONE}'"


def log_serde(columns: Sequence[TableColumn], properties: Mapping[str, str]) -> LineSerDe:
    format = format_in_use(properties)
    if format in JSON_FORMATS:
        from warre.storage.formats.logs.json_logs import JsonLogSerDe

        return JsonLogSerDe(format, columns, properties)
    if w3c_fields(format):
        return _W3cSerDe(columns, properties)
    if format == CRI:
        return _CriSerDe(columns, properties)
    serde = LogSerDe(columns, properties)
    if serde.layout.record_start:
        return _ManyLineSerDe(columns, properties)
    return _PerFileSerDe(columns, properties) if serde.layout.needs_year else serde


class LogSerDe:
    separators = ""
    break_even = BY_POLARS

    def __init__(
        self,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        written: datetime = _EPOCH,
    ) -> None:
        format = format_in_use(properties)
        declared = [(_names(column)[-1], column.type) for column in columns]
        self.layout = layout_of(format, properties, declared, written)
        self._no_match = f"the line is not in the log format {format!r}"
        if format == "syslog" and not self.layout.record_start:
            self._no_match += f"; if it continues the one above, set '{MULTILINE}' to 'true'"
        self._columns = columns
        self._zones = Zones.of_log(properties)
        self._properties = properties
        by_name = {field.name: field for field in self.layout.fields}
        self._fields = [self._field_of(column, by_name) for column in columns]

    def _field_of(self, column: TableColumn, fields: Mapping[str, Field]) -> Field:
        if is_complex(column.type):
            raise SemanticError(
                f"a log has only primitive types, and {column.name} is {column.type}"
            )
        for name in reversed(_names(column)):
            if name in fields:
                return fields[name]
        raise SemanticError(
            f"this log has no field {column.name}; leave the list of columns out, "
            f"or choose from {', '.join(fields)}. After a change of log.format, "
            "ALTER TABLE ... REFRESH COLUMNS fits the columns to it"
        )

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        records, starts = self._records(lines.collect().to_series())
        groups = sorted({self._fields[place].group for place in positions})
        rows = self.layout.match(records, groups)
        if rows[MATCHED].has_nulls():
            is_row = rows[MATCHED].is_not_null() | ~starts_with(records, self.layout.comment)
            if not is_row.all():
                rows = rows.filter(is_row)
                starts = is_row.arg_true() if starts is None else starts.filter(is_row)
        parsed = self._converted(rows, {position: self._fields[position] for position in positions})
        faults = {Fault(self._no_match): pl.col(MATCHED).is_null(), **parsed.faults}
        others = unknown_keys(records, self.layout.fields)
        return replace(parsed, faults=faults, starts=starts, unknown_keys=others)

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        from warre.storage.formats.logs.scanner import scan_log

        def exactly(records: bytes) -> Parsed:
            return self.parse(lines.utf8_frame(records), positions)

        wanted = {place: (self._fields[place], self._columns[place].type) for place in positions}
        return scan_log(data, self.layout, wanted, self._zones, self._converted, exactly)

    def _converted(self, rows: pl.DataFrame, fields: Mapping[int, Field]) -> Parsed:
        values, faults = {}, {}
        for position, field in fields.items():
            column = self._columns[position]
            values[position] = self._value(field, column)
            if not (is_text(column.type) and is_text(field.type)):
                text = field.value(self._zones) if field.type == STRING else field.text()
                lost = is_lost(text, pl.col(value_name(position)))
                remedy = _ZONE_REMEDY if field.type is INSTANT else ""
                faults[Fault.of_cell(position, column, remedy)] = lost
        return Parsed(rows.lazy(), values, faults)

    def _value(self, field: Field, column: TableColumn) -> pl.Expr:
        return self._zones.cast(field.value(self._zones), field.type, column.type)

    def _records(self, texts: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """The records and, unless each line is one, the lines at which they start."""
        return texts, None

    def format(self, rows: pl.DataFrame) -> pl.Series:
        raise SemanticError(READ_ONLY)


class _PerFileSerDe(LogSerDe):
    """Parses each file separately, so that records and missing years do not carry across files."""

    def for_file(self, file: DataFile) -> LineSerDe:
        if not self.layout.needs_year:
            return self
        written = _EPOCH + timedelta(days=file.modified_day + 1)
        return type(self)(self._columns, self._properties, written)


class _ReadFromStart:
    def can_cut(self, head: bytes) -> bool:
        return False


class _W3cSerDe(_ReadFromStart, LogSerDe):
    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[LineSerDe, Iterator[bytes]]:
        top = list(islice(blocks, 1))
        resumed = self.resumption(iter(top), encoding)
        return resumed.serde, resumed.framed(chain(top, blocks))

    def resumption(self, blocks: Iterator[bytes], encoding: str) -> Resumption:
        fields = w3c_fields(format_in_use(self._properties))
        assert fields
        serde, framed = self, partial(in_order_of, *fields)
        if offset := stated_offset(next(blocks, b"")):
            serde = type(self)(
                self._columns, {**self._properties, LOG_ZONE: offset, LOCAL_TIME: "true"}
            )
        return Resumption(
            serde,
            framed,
            last_record_end=len,
            layout=offset or "",
            framed_after=lambda earlier: partial(framed, listed=last_listed(earlier)),
        )

    def first_records(self, texts: pl.Series) -> pl.Series:
        return texts.str.extract("(.*)")


class _CriSerDe(_ReadFromStart, LogSerDe):
    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[LineSerDe, Iterator[bytes]]:
        return self, with_parts_joined(blocks)

    def resumption(self, blocks: Iterator[bytes], encoding: str) -> Resumption:
        return Resumption(self, with_parts_joined, last_whole_end)


class _ManyLineSerDe(_ReadFromStart, _PerFileSerDe):
    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[LineSerDe, Iterator[bytes]]:
        return self, self._whole_records(blocks, encoding)

    def _whole_records(self, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
        unfinished: list[bytes] = []
        for block, following in pairwise(chain(blocks, [b""])):
            if not following:  # so the last record is not left to be parsed alone
                unfinished.append(block)
            elif (start := self.last_start(block, encoding)) is not None:
                yield from filter(None, [b"".join([*unfinished, memoryview(block)[:start]])])
                unfinished = [block[start:]]
            elif not unfinished:
                yield block
            elif sum(map(len, unfinished)) + len(block) > lines.MAX_LINE_SIZE:
                raise lines.LineTooLong
            else:
                unfinished.append(block)
        yield from filter(None, [b"".join(unfinished)])

    def last_start(self, block: bytes, encoding: str) -> int | None:
        """The offset of the last line that starts a record. It is nearly always near the end."""
        for offset in (block.rfind(b"\n", 0, max(len(block) - _PROBE_SIZE, 0)) + 1, 0):
            texts, _ = lines.decode_lines(block[offset:], encoding)
            starts = self._starts_record(without_noise(texts)).arg_true()
            if len(starts):
                start = len(block)
                for _ in range(len(texts) - starts[-1]):
                    start = block.rfind(b"\n", 0, start - 1) + 1
                return start
        return None

    def _starts_record(self, texts: pl.Series) -> pl.Series:
        return starts_with(texts, self.layout.record_start or "")

    def _records(self, texts: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        texts = without_noise(texts)
        is_start = self._starts_record(texts)
        if is_start.all():
            return texts, None
        is_stray = is_start.cum_sum() == 0
        is_start |= is_stray
        numbered = pl.DataFrame({LINE: texts, "record": is_start.cum_sum().set_sorted()})
        joined = numbered.group_by("record", maintain_order=True).agg(pl.col(LINE).str.join("\n"))
        return joined[LINE], is_start.arg_true()


def _names(column: TableColumn) -> tuple[str, ...]:
    """The column's names, newest first. The original one names the field that it reads."""
    return column.name, *column.former_names
