"""The JsonSerDes of Hive, HCatalog and OpenX, and CloudTrail's input format: an object is a row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.scanning.start_up import BY_PYTHON
from warre.core.types.data_types import (
    BINARY,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
    is_text,
)
from warre.core.values.json_writer import JsonWriter, json_name, json_string
from warre.core.values.text_forms import display_text
from warre.storage.formats.base import Fault, Parsed, ParsedColumns
from warre.storage.formats.cells.lenient_values import LenientReader, cell_text
from warre.storage.formats.json import documents as json_documents
from warre.storage.formats.json.shapes import Keys, Shaper, shape_of
from warre.storage.formats.text.lines import join_lines

_START, _MALFORMED, _EXTRA = "start", "malformed", "extra"
_KEY = pl.element().struct.field("key")
_VALUE = pl.element().struct.field("value")


class JsonSerDe:
    separators = ""
    is_trail = False
    break_even = BY_PYTHON

    def __init__(self, columns: Sequence[TableColumn], properties: Mapping[str, str]) -> None:
        def flag(key: str, default: bool) -> bool:
            return properties.get(key, str(default)).lower() == "true"

        self._columns = columns
        self._keys = Keys.of(properties)
        self._lenient = replace(
            LenientReader.of(properties), decimal_mark=".", least_epoch_digits=1
        )
        self._blank_is_row = flag("text.null.empty.line", False)
        self._rejects_extra = not flag("text.ignore.extra.fields", True)
        self._ignores_malformed = flag("ignore.malformed.json", False)
        self._writes_nulls = flag("explicit.null", True)
        binary_format = properties.get("json.binary.format", "base64").lower()
        if binary_format not in ("base64", "rawstring"):
            raise SemanticError(
                f"json.binary.format must be base64 or rawstring, not {binary_format!r}"
            )
        self._is_binary_raw = binary_format == "rawstring"
        self._names = [
            [self._keys.written(name) for name in (column.name, *column.former_names)]
            for column in columns
        ]

    def other_format(self, top: str) -> str | None:
        is_json = not top.strip(" \t\r\n\0") or json_documents.has_records(top)
        if is_json or self._ignores_malformed:
            return None
        return "not JSON, since no line at its top starts an object"

    def can_cut(self, head: bytes) -> bool:
        return not self.is_trail and json_documents.is_json_lines(head)

    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[JsonSerDe, Iterator[bytes]]:
        return self, json_documents.record_lines(blocks, path, encoding, self.is_trail)

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        return self.parse_block(join_lines(lines.collect().to_series()), positions)

    def parse_block(self, data: bytes, positions: Sequence[int]) -> Parsed:
        rows, unknown_keys = self._shaped(data, positions)
        faults = {Fault("the text is not a JSON object"): pl.col(_MALFORMED)}
        if self._rejects_extra:
            faults[Fault("the object has a key that is not a column")] = pl.col(_EXTRA)
        parsed = self._converted(rows.lazy(), positions)
        faults |= parsed.faults
        return replace(parsed, faults=faults, starts=rows[_START], unknown_keys=unknown_keys)

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        from warre.storage.formats.json.scanner import scan_json_lines

        members = [(tuple(self._names[at]), self._columns[at].type) for at in positions]
        known = [key for keys in self._names for key in keys]
        found = scan_json_lines(data, members, known, self._keys)
        if not found or (self._rejects_extra and found.scan.unknown_keys):
            return None

        def from_texts(unread: Sequence[int]) -> Parsed:
            shaped = {f"shaped {at}": found.texts(positions.index(at)) for at in unread}
            fitting = {f"misfit {at}": False for at in unread}
            return self._converted(found.scan.frame(shaped).lazy().with_columns(**fitting), unread)

        plain = self._lenient.plain_values()
        values = {at: found.values(place, plain) for place, at in enumerate(positions)}
        return found.scan.merged(
            values, from_texts, lambda records: self.parse_block(b"".join(records), positions)
        )

    def _converted(self, rows: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        values, faults = {}, {}
        for position in positions:
            column, shaped = self._columns[position], pl.col(f"shaped {position}")
            values[position] = self._read(shaped, column.type)
            if is_complex(column.type):
                lost = self._loses(shaped, column.type) | pl.col(f"misfit {position}")
                faults[Fault.of_cell(position, column)] = lost
            elif not is_text(column.type):
                faults |= self._lenient.faults(position, column, shaped)
        return Parsed(rows, values, faults)

    def format(self, rows: pl.DataFrame) -> pl.Series:
        writer = _RecordJson(self._keys.written, self._is_binary_raw, self._writes_nulls)
        fields = [Field(column.name, column.type) for column in self._columns]
        return rows.select(writer.object(fields, map(pl.nth, range(len(fields))))).to_series()

    def _shaped(self, data: bytes, positions: Sequence[int]) -> tuple[pl.DataFrame, frozenset[str]]:
        """The rows, and the keys that the table lacks."""
        shaper, names = Shaper(self._keys), [self._names[position] for position in positions]
        known = {self._keys.folded(key) for keys in self._names for key in keys}
        types = [self._columns[position].type for position in positions]
        schema: dict[str, pl.DataType] = {
            _START: pl.Int64(),
            _MALFORMED: pl.Boolean(),
            _EXTRA: pl.Boolean(),
        }
        for position, data_type in zip(positions, types, strict=True):
            schema |= {
                f"shaped {position}": shape_of(data_type),
                f"misfit {position}": pl.Boolean(),
            }
        rows, met = [], set[str]()
        for number, record in self._records(data):
            is_object = isinstance(record, dict)
            if is_object:
                met.update(record)
                members = self._keys.members(record, names)
            else:
                items = record if isinstance(record, list) else []
                members = [items[place] if place < len(items) else None for place in positions]
            has_extra = (
                is_object
                and self._rejects_extra
                and not known.issuperset(map(self._keys.folded, record))
            )
            row: list[Any] = [number, isinstance(record, json_documents.Malformed), has_extra]
            for member, data_type in zip(members, types, strict=True):
                shaper.misfits = 0
                row += [shaper.shaped(member, data_type), shaper.misfits > 0]
            rows.append(row)
        columns = [
            pl.Series(name, [row[place] for row in rows], shape)
            for place, (name, shape) in enumerate(schema.items())
        ]
        return pl.DataFrame(columns), frozenset(self._keys.others(met, known) | shaper.unknown_keys)

    def _records(self, data: bytes) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(data.decode().split("\n")[:-1]):
            if self._blank_is_row and not line.strip():
                yield number, {}
            for record in json_documents.records_on(line):
                yield number, record

    def _read(self, shaped: pl.Expr, data_type: DataType) -> pl.Expr:
        match data_type:
            case ArrayType(element):
                return shaped.list.eval(self._read(pl.element(), element))
            case MapType(key, value):
                entry = pl.struct(key=self._read(_KEY, key), value=self._read(_VALUE, value))
                return shaped.list.eval(entry).list.filter(
                    _KEY.is_not_null() & _KEY.is_first_distinct()
                )
            case StructType(fields):
                members = (
                    self._read(shaped.struct[place], field.type).alias(field.name)
                    for place, field in enumerate(fields)
                )
                return pl.when(shaped.is_not_null()).then(pl.struct(*members))
        if data_type is BINARY and self._is_binary_raw:
            return shaped.cast(pl.Binary)
        return self._lenient.read(shaped, data_type)

    def _loses(self, shaped: pl.Expr, data_type: DataType) -> pl.Expr:
        match data_type:
            case ArrayType(element):
                return shaped.list.eval(self._loses(pl.element(), element)).list.any()
            case MapType(key, value):
                return shaped.list.eval(
                    self._loses(_KEY, key) | self._loses(_VALUE, value)
                ).list.any()
            case StructType(fields):
                return pl.any_horizontal(
                    self._loses(shaped.struct[place], field.type)
                    for place, field in enumerate(fields)
                )
        if is_text(data_type):
            return shaped.is_null() & False
        return self._lenient.loses(shaped, self._read(shaped, data_type))


class CloudTrailSerDe(JsonSerDe):
    """A file is one object, and the rows are the items of its `Records`."""

    is_trail = True


@dataclass
class _RecordJson(JsonWriter):
    written_key: Callable[[str], str]
    is_binary_raw: bool
    writes_null_members: bool = True

    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        is_raw = data_type is BINARY and self.is_binary_raw
        return display_text(value, data_type) if is_raw else cell_text(value, data_type)

    def key(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        return json_string(cell_text(value, data_type))

    def member_names(self, fields: Sequence[Field]) -> Iterable[str]:
        return (json_name(self.written_key(field.name)) for field in fields)
