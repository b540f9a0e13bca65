"""W3C logs, in which each `#Fields:` line says what the lines below it hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from warre.core.types.data_types import STRING
from warre.storage.formats.logs import times
from warre.storage.formats.logs.access import FIELD_TYPES
from warre.storage.formats.logs.layout import (
    END,
    MORE_FIELDS,
    Field,
    Layout,
    column_name,
    group,
    unquoted,
    with_distinct_names,
)

HEADER = "#Fields:"

# The literal comes first, so that the search skips ahead quickly.
_HEADER_LINE = re.compile(rb"(#Fields:(?<![^\n]#Fields:)[^\n]*\n)")
_ABSENT = b"-"
_SPACED_VALUE = r'[^ \t"][^ \t]*|"(?:[^"]|"")*"|"[^ \t]*'
_SEPARATORS_AND_VALUES = ((r"\t", r"[^\t]*"), (r"[ \t]+", _SPACED_VALUE))
_DATE_AND_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ \t][0-9:.]+"


def listed_fields(line: str) -> list[str]:
    return line.removeprefix(HEADER).split() if line.startswith(HEADER) else []


def w3c_layout(names: Sequence[str], required: int) -> Layout:
    """Times are in UTC. A line may end after `required` fields."""
    columns = [column_name(name) for name in names]
    fields = [Field(name, f"f{n}", FIELD_TYPES.get(name, STRING)) for n, name in enumerate(columns)]
    fields = [replace(field, read=unquoted) if field.type == STRING else field for field in fields]
    dates = [at for at in range(len(columns)) if columns[at : at + 2] == ["date", "time"]]
    for at in dates[:1]:
        fields[at : at + 2] = [times.in_zone(times.time_field("time", times.parse_iso), "UTC")]
        required -= 1
    starts, patterns = [], []
    for separator, value in _SEPARATORS_AND_VALUES:
        cells = [group(f.group, _DATE_AND_TIME if f.group == "time" else value) for f in fields]
        if fields[0].group != "time":  # so that a comment is no row
            cells[0] = group("f0", r'"[^"]*"|[^# \t][^ \t]*')
        rest = MORE_FIELDS
        for cell in reversed(cells[required:]):
            rest = rf"(?:{separator}{cell}{rest}|{END})"
        starts.append(separator.join(cells[:required]))
        patterns.append(starts[-1] + rest)
    signature = "|".join(starts)
    return Layout(tuple(patterns), with_distinct_names(fields), signature, comment=f"#|{END}")


def in_order_of(names: Sequence[str], required: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Rewrites the lines below a header that lists other fields, so that they hold these.

    Lines that only lack some after the `required` number can be read as they are.
    """
    wanted = listed = [name.lower() for name in names]
    for block in blocks:
        parts = _HEADER_LINE.split(block)
        for place, part in enumerate(parts):
            if place % 2:
                listed = [name.lower() for name in listed_fields(part.decode(errors="replace"))]
            elif listed[: len(wanted)] != wanted[: max(len(listed), required)]:
                parts[place] = _rearranged(part, listed, wanted)
        yield b"".join(parts)


def _rearranged(block: bytes, listed: Sequence[str], wanted: Sequence[str]) -> bytes:
    places = [listed.index(name) if name in listed else None for name in wanted]

    def rearranged(line: bytes) -> bytes:
        text = line.removesuffix(b"\r")
        values = text.split(b"\t")
        if len(values) < len(listed):
            values = re.findall(_SPACED_VALUE.encode(), text)
        if not line or line.startswith(b"#"):
            return line
        if len(values) < len(listed):
            return b" " + line  # which no layout takes for a row
        return b"\t".join(_ABSENT if place is None else values[place] for place in places)

    return b"\n".join(map(rearranged, block.split(b"\n")))
