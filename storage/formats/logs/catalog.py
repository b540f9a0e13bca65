"""The layouts of well-known programs, from the files in `known/`. Its README describes them."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from warre.core.types.data_types import BIGINT, DOUBLE, STRING, DataType
from warre.storage.formats.logs import levels, spellings, times
from warre.storage.formats.logs.layout import (
    ANYTHING,
    END,
    QUOTED,
    Field,
    Layout,
    capturing,
    group,
    message_field,
    request_line,
    typed,
    unescaped,
)
from warre.storage.formats.logs.spellings import Year, spelled_field, time_pattern

_PLACEHOLDER = re.compile(r"(?<!\\)\{([a-z]\w*)(?::([\w|]+))?\}|\(\?P<(\w+)>")
_SHAPES: dict[str, tuple[str, DataType]] = {
    "word": (r"[^ \t\n]+", STRING),
    "cell": (r"[^\t\n]*", STRING),
    "text": (".*?", STRING),
    "bracketed": (r"[^\]\n]*", STRING),
    "quoted": (QUOTED, STRING),
    "doubled": ('(?:[^"]|"")*', STRING),
    "int": ("[-+]?[0-9]+|-", BIGINT),
    "number": (r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|-", DOUBLE),
    "level": (levels.LEVEL, STRING),
    "rest": (ANYTHING, STRING),
}
_READERS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "quoted": unescaped,
    "doubled": lambda text: text.str.replace_all('""', '"', literal=True),
}
_USUAL_SHAPES = {"level": "level", "message": "rest", "pid": "int"}


@dataclass(frozen=True)
class KnownLayout:
    title: str
    patterns: Sequence[str]
    other_lines: Sequence[str] = ()
    record_start: str | None = None
    signature: str | None = None
    comment: str | None = None
    zone: str | None = None
    level_codes: str | None = None
    wraps_lines: bool = False
    has_extra: bool = False
    quotes_text: bool = False
    sample: str = ""
    rows: Sequence[Mapping[str, Any]] = ()

    def layout(self, year: Year) -> Layout:
        fields: dict[str, Field] = {}
        time_names: list[str] = []

        def expanded(template: str) -> str:
            return _PLACEHOLDER.sub(lambda found: _expand(found, fields, time_names), template)

        own = [expanded(pattern) for pattern in self.patterns]
        if self.has_extra:
            own = [pattern + expanded(r"(?:[ \t]+{extra:rest})?\z") for pattern in own]
        others = [expanded(pattern) for pattern in self.other_lines]
        if time_names:
            fields["ts"] = spelled_field("ts", list(dict.fromkeys(time_names)), year)
        if self.zone:
            fields["ts"] = times.in_zone(fields["ts"], self.zone)
        if codes := self.level_codes:
            fields["level"] = Field("level", "level", read=lambda text: levels.decoded(text, codes))
        if self.wraps_lines:
            fields.setdefault("ts", _time_in_message(year))
            fields["level"] = Field("level", "message", cut=levels.level_in)
        signature = expanded(self.signature) if self.signature else "|".join(own)
        return Layout(
            (*own, *others),
            tuple(sorted(fields.values(), key=lambda field: field.name != "ts")),
            capturing(signature, ()),
            self.record_start and capturing(expanded(self.record_start), ()),
            f"{self.comment}|{END}" if self.comment else END,
            needs_year=any(name in spellings.YEARLESS for name in time_names),
        )


@cache
def known_layouts() -> dict[str, KnownLayout]:
    files = sorted(Path(__file__).with_name("known").glob("*.toml"))
    return {
        name: KnownLayout(**entry)
        for file in files
        for name, entry in tomllib.loads(file.read_text("utf-8")).items()
    }


def _expand(found: re.Match[str], fields: dict[str, Field], time_names: list[str]) -> str:
    """The regex for a placeholder. It also adds to `fields` and `time_names`."""
    name, shape, plain_group = found.groups()
    if plain_group:
        fields.setdefault(plain_group, typed(plain_group, plain_group))
        return found[0]
    if name == "ts":
        fields.setdefault(name, Field(name, name))
        time_names += shape.split("|")
        return group(name, time_pattern(shape.split("|")))
    if name == "request":
        (_, pattern), parts = request_line(name, None)
        fields.update({field.name: field for field in parts})
        return pattern
    shape = shape or _USUAL_SHAPES.get(name, "word")
    if shape in spellings.SPELLINGS:
        fields.setdefault(name, replace(spelled_field(name, [shape], Year()), name=name))
        return group(name, time_pattern([shape]) + "|-")
    pattern, data_type = _SHAPES[shape]
    field = message_field(name) if name == "message" else typed(name, name, data_type)
    fields.setdefault(name, replace(field, read=_READERS.get(shape, field.read)))
    return group(name, pattern)


def _time_in_message(year: Year) -> Field:
    names = [name for name in spellings.UNAMBIGUOUS if name != spellings.EPOCH]

    def text(message: pl.Expr) -> pl.Expr:
        return message.str.extract(rf"\A.{{0,40}}?\b({time_pattern(names)})\b")

    return replace(spelled_field("message", names, year), cut=text)
