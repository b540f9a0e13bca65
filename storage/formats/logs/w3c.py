"""W3C logs, in which each `#Fields:` line says what the lines below it hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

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
LOCAL_TIME_HEADER = "#Time Format: Local"

# The literal comes first, so that the search skips ahead quickly.
_HEADER_LINE = re.compile(rb"(#Fields:(?<![^\n]#Fields:)[^\n]*\n)")
_OFFSET_LINE = re.compile(rb"^#GMT-Offset: *([+-][01][0-9]):?([0-5][0-9])", re.MULTILINE)
_HEADER_SIZE = 4 << 10
_ABSENT = b"-"
_SPACED_VALUE = r'[^ \t"][^ \t]*|"(?:[^"]|"")*"|"[^ \t]*'
_SEPARATORS_AND_VALUES = ((r"\t", r"[^\t]*"), (r"[ \t]+", _SPACED_VALUE))
_FIRST_VALUE = r'"[^"]*"|[^# \t][^ \t]*'  # so that a comment is no row
_DATE_AND_TIME = ("[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9:.]+")


def listed_fields(line: str) -> list[str]:
    return line.removeprefix(HEADER).split() if line.startswith(HEADER) else []


def w3c_layout(names: Sequence[str], required: int) -> Layout:
    """Times are in UTC. A line may end after `required` fields."""
    columns = [column_name(name) for name in names]
    fields = [Field(name, f"f{n}", FIELD_TYPES.get(name, STRING)) for n, name in enumerate(columns)]
    fields = [replace(field, read=unquoted) if field.type == STRING else field for field in fields]
    date = next((n for n in range(len(columns)) if columns[n : n + 2] == ["date", "time"]), None)
    starts, patterns = [], []
    for separator, value in _SEPARATORS_AND_VALUES:
        values = [_FIRST_VALUE, *[value] * (len(fields) - 1)]
        if date == 0:
            values[:2] = _DATE_AND_TIME
        cells = [group(field.group, own) for field, own in zip(fields, values, strict=True)]
        needed = required
        if date is not None:
            cells[date : date + 2] = [group("time", separator.join(cells[date : date + 2]))]
            needed -= 1
        rest = MORE_FIELDS
        for cell in reversed(cells[needed:]):
            rest = rf"(?:{separator}{cell}{rest}|{END})"
        starts.append(separator.join(cells[:needed]))
        patterns.append(starts[-1] + rest)
    if date is not None:
        ts = replace(times.in_zone(times.time_field("time", times.parse_iso), "UTC"), cut=_spaced)
        fields = [ts, *fields[2:]] if date == 0 else [*fields, ts]
    signature = "|".join(starts)
    return Layout(tuple(patterns), with_distinct_names(fields), signature, comment=f"#|{END}")


def in_local_time(layout: Layout) -> Layout:
    """Read times as local, for a log whose header says so, such as Windows Firewall's."""
    fields = (replace(f, read_time=times.parse_iso) if f.read_time else f for f in layout.fields)
    return replace(layout, fields=tuple(fields))


def stated_offset(top: bytes) -> str | None:
    """The zone of a file's times, if its header has a line such as `#GMT-Offset: -0800`."""
    found = _OFFSET_LINE.search(top[:_HEADER_SIZE])
    return b":".join(found.groups()).decode() if found else None


def _spaced(date_and_time: pl.Expr) -> pl.Expr:
    is_given = ~date_and_time.str.starts_with("-")
    return pl.when(is_given).then(date_and_time.str.replace(r"[ \t]{2,}", " "))


def last_listed(blocks: Iterable[bytes]) -> list[str]:
    """The fields of the last header in these blocks, if they have one."""
    headers = [line for block in blocks for line in _HEADER_LINE.findall(block)]
    return _listed_in(headers[-1]) if headers else []


def _listed_in(header: bytes) -> list[str]:
    return [name.lower() for name in listed_fields(header.decode(errors="replace"))]


def in_order_of(
    names: Sequence[str], required: int, blocks: Iterable[bytes], listed: Sequence[str] = ()
) -> Iterator[bytes]:
    """Reorder the fields of each line to match `names`, where its header differs.

    Lines that lack only trailing fields, after the first `required`, are left as they are. `listed`
    are the fields of a header above the first block.
    """
    wanted = [name.lower() for name in names]
    listed = list(listed) or wanted
    for block in blocks:
        parts = _HEADER_LINE.split(block)
        for place, part in enumerate(parts):
            if place % 2:
                listed = _listed_in(part)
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
