"""One field of LazySimpleSerDe: its nesting, escapes and NULL, read and written as expressions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from warre.core.errors import SemanticError
from warre.core.settings import SHORT_BOOLEANS
from warre.core.types.data_types import (
    BOOLEAN,
    INSTANT,
    TIMESTAMP,
    ArrayType,
    DataType,
    MapType,
    StructType,
    is_complex,
    is_text,
)
from warre.core.values.text_forms import NO_VALUE, field_text
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.cells.timestamp_formats import parse_timestamps, timestamp_formats
from warre.storage.formats.schema.zones import Zones

USUAL_NULL = "\\N"

_DEEPER_SEPARATORS = "".join(map(chr, [*range(4, 9), 11, *range(14, 27), *range(28, 32)]))
_FIRST_STAND_IN = 0xFDD0  # Unicode keeps 32 non-characters from here, for a program's own use
_IN_NUMBERS_AND_DATES = re.compile(r"[0-9A-Za-z +./:=-]")
_SHORT_BOOLEANS = {"t": "true", "1": "true", "f": "false", "0": "false"}

_KEY = pl.element().struct.field("key")
_VALUE = pl.element().struct.field("value")


def levels_used(data_type: DataType) -> int:
    """How many separators a value needs inside itself."""
    match data_type:
        case ArrayType(element):
            return 1 + levels_used(element)
        case MapType(key, value):
            return 2 + max(levels_used(key), levels_used(value))
        case StructType(fields):
            return 1 + max((levels_used(field.type) for field in fields), default=0)
    return 0


@dataclass(frozen=True)
class FieldSyntax:
    """`separators[0]` divides a line, and each deeper level of nesting takes the next one."""

    separators: str
    null_text: str
    escape: str | None
    timestamp_formats: tuple[str, ...]
    short_booleans: bool
    zones: Zones

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> FieldSyntax:
        def character(*keys: str) -> str | None:
            return next((_character(properties[key]) for key in keys if properties.get(key)), None)

        if character("line.delim") not in (None, "\n"):
            raise SemanticError("LINES TERMINATED BY can only be '\\n'; CRLF is read without it")
        separators = (
            (character("field.delim", "serialization.format") or "\x01")
            + (character("collection.delim", "colelction.delim") or "\x02")
            + (character("mapkey.delim") or "\x03")
            + _DEEPER_SEPARATORS
        )
        escape = (character("escape.delim") or "\\") if "escape.delim" in properties else None
        null_text = properties.get("serialization.null.format", USUAL_NULL)
        return cls(
            separators,
            null_text,
            escape,
            timestamp_formats(properties.get("timestamp.formats", "")),
            properties.get(SHORT_BOOLEANS.key, "").lower() == "true",
            Zones.of(properties),
        )

    def hide_escaped_separators(self, line: pl.Expr) -> pl.Expr:
        """Swap each for a stand-in, so that plain splitting works. `read` swaps them back."""
        if not (escape := self.escape):
            return line
        hidden = {escape + real: escape + stand_in for real, stand_in in self._stand_ins().items()}
        return line.str.replace_many({**hidden, escape * 2: escape * 2}, leftmost=True)

    def read(self, text: pl.Expr, data_type: DataType, level: int = 1) -> pl.Expr:
        present = self._unless_null(text)
        match data_type:
            case ArrayType(element):
                items = self._items(present, level)
                return items.list.eval(self.read(pl.element(), element, level + 1))
            case MapType(key, value):
                entry = pl.struct(
                    key=self.read(self._entry_part(0, level), key, level + 2),
                    value=self.read(self._entry_part(1, level), value, level + 2),
                )
                entries = self._items(present, level).list.eval(entry)
                return entries.list.filter(_KEY.is_not_null() & _KEY.is_first_distinct())
            case StructType(fields):
                members = [
                    self.read(self._member(text, place, level), field.type, level + 1).alias(
                        field.name
                    )
                    for place, field in enumerate(fields)
                ]
                return pl.when(present.is_not_null()).then(pl.struct(members))
        plain = self._unescaped(present)
        if data_type in (TIMESTAMP, INSTANT) and self.timestamp_formats:
            declared = (
                parse_timestamps(plain, format, data_type, self.zones)
                for format in self.timestamp_formats
            )
            return pl.coalesce(*declared, self.zones.parse(plain, data_type))
        if data_type is BOOLEAN and self.short_booleans:
            plain = plain.str.to_lowercase().replace(_SHORT_BOOLEANS)
        return self.zones.parse(plain, data_type)

    def unreadable(self, text: pl.Expr, value: pl.Expr, data_type: DataType) -> pl.Expr:
        """Whether reading `text` as `value` turned some value into NULL."""

        def lost(text: pl.Expr, value: pl.Expr) -> pl.Expr:
            return is_lost(text, value, [*NO_VALUE, self.null_text])

        def inside(text: pl.Expr, data_type: DataType, level: int) -> pl.Expr:
            match data_type:
                case ArrayType(element):
                    return self._any_item(text, level, inside(pl.element(), element, level + 1))
                case MapType(key, value):
                    in_key = inside(self._entry_part(0, level), key, level + 2)
                    in_value = inside(self._entry_part(1, level), value, level + 2)
                    return self._any_item(text, level, in_key | in_value)
                case StructType(fields):
                    return pl.any_horizontal(
                        inside(self._member(text, place, level), field.type, level + 1)
                        for place, field in enumerate(fields)
                    )
            return lost(text, self.read(text, data_type))

        return inside(text, data_type, 1) if is_complex(data_type) else lost(text, value)

    def write(self, value: pl.Expr, data_type: DataType, level: int = 1) -> pl.Expr:
        match data_type:
            case ArrayType(element):
                items = value.list.eval(self.write(pl.element(), element, level + 1))
                text = items.list.join(self.separators[level])
            case MapType(key_type, value_type):
                entry = pl.concat_str(
                    self.write(_KEY, key_type, level + 2),
                    self.write(_VALUE, value_type, level + 2),
                    separator=self.separators[level + 1],
                )
                text = value.list.eval(entry).list.join(self.separators[level])
            case StructType(fields):
                members = [
                    self.write(value.struct[place], field.type, level + 1)
                    for place, field in enumerate(fields)
                ]
                joined = pl.concat_str(members, separator=self.separators[level])
                text = pl.when(value.is_not_null()).then(joined)
            case _:
                text = self._escaped(field_text(value, data_type))
        return text.fill_null(self.null_text)

    def would_break(
        self, value: pl.Expr, data_type: DataType, around: str, level: int = 1
    ) -> pl.Expr:
        """Whether, written with no escapes, a value holds a character that divides it, or is `\\N`.

        `around` are those that divide the line down to this level.
        """
        inner = around + self.separators[level : level + 1]
        match data_type:
            case ArrayType(element):
                broken = self.would_break(pl.element(), element, inner, level + 1)
                return value.list.eval(broken).list.any()
            case MapType(key_type, value_type):
                in_key = self.would_break(
                    _KEY, key_type, inner + self.separators[level + 1], level + 2
                )
                in_value = self.would_break(_VALUE, value_type, inner, level + 2)
                return value.list.eval(in_key | in_value).list.any()
            case StructType(fields):
                return pl.any_horizontal(
                    self.would_break(value.struct[place], field.type, inner, level + 1)
                    for place, field in enumerate(fields)
                )
        if not (is_text(data_type) or _IN_NUMBERS_AND_DATES.search(around)):
            return value.is_null() & False
        text = field_text(value, data_type)
        is_divided = text.str.contains_any(list(around))
        # Whoever declares another text for NULL means that text to be NULL.
        return is_divided | (text == USUAL_NULL) if self.null_text == USUAL_NULL else is_divided

    def _unless_null(self, text: pl.Expr) -> pl.Expr:
        return pl.when(text != self.null_text).then(text)

    def _items(self, text: pl.Expr, level: int) -> pl.Expr:
        nothing = pl.lit([], pl.List(pl.String()))
        return pl.when(text == "").then(nothing).otherwise(text.str.split(self.separators[level]))

    def _any_item(self, text: pl.Expr, level: int, test: pl.Expr) -> pl.Expr:
        return self._items(text, level).list.eval(test).list.any()

    def _entry_part(self, place: int, level: int) -> pl.Expr:
        return pl.element().str.splitn(self.separators[level + 1], 2).struct[place]

    def _member(self, text: pl.Expr, place: int, level: int) -> pl.Expr:
        return text.str.split_exact(self.separators[level], place).struct[place]

    def _stand_ins(self) -> dict[str, str]:
        return {real: chr(_FIRST_STAND_IN + level) for level, real in enumerate(self.separators)}

    def _unescaped(self, text: pl.Expr) -> pl.Expr:
        if not (escape := self.escape):
            return text
        meanings = {stand_in: real for real, stand_in in self._stand_ins().items()}
        meanings |= {"n": "\n", "r": "\r", escape: escape, "": ""}
        # An escape with nothing after it is data, so it is doubled first.
        mark = f"\\x{{{ord(escape):x}}}"
        text = text.str.replace(f"(?:^|[^{mark}])(?:{mark}{mark})*({mark})$", "${0}${1}")
        escapes = {escape + written: meaning for written, meaning in meanings.items()}
        return text.str.replace_many(escapes, leftmost=True)

    def _escaped(self, text: pl.Expr) -> pl.Expr:
        if not (escape := self.escape):
            return text
        written = {plain: escape + plain for plain in self.separators + escape}
        text = text.str.replace_many({**written, "\n": f"{escape}n", "\r": f"{escape}r"})
        if escape == USUAL_NULL[0]:
            return text
        return pl.when(text == USUAL_NULL).then(pl.lit(escape + USUAL_NULL)).otherwise(text)


def _character(text: str) -> str:
    """Hive takes a number as a byte, and of anything else only the first character."""
    if re.fullmatch(r"[+-]?[0-9]{1,3}", text) and -128 <= int(text) <= 127:
        return chr(int(text) % 256)
    return text[0]
