"""Reads the records of a log with the kernels, which run the layout's own patterns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from warre.core.scanning.blocks import Block
from warre.core.types.data_types import INSTANT, STRING, TIMESTAMP, DataType
from warre.core.values.text_forms import NO_VALUE
from warre.storage.formats.base import Parsed, ParsedColumns
from warre.storage.formats.logs import logfmt
from warre.storage.formats.logs.layout import ISO_8601, Field, Layout, present, unescaped, unquoted
from warre.storage.formats.scanning.cells import Cells, PlainValues
from warre.storage.formats.scanning.logfmt import scan_logfmt
from warre.storage.formats.scanning.patterns import scan_patterns
from warre.storage.formats.scanning.scan import Scan
from warre.storage.formats.schema.zones import Zones


def scan_log(
    data: bytes,
    layout: Layout,
    wanted: Mapping[int, tuple[Field, DataType]],
    zones: Zones,
    from_texts: Callable[[pl.DataFrame, Mapping[int, Field]], Parsed],
    exactly: Callable[[bytes], Parsed],
) -> ParsedColumns | None:
    """`wanted` has the field and the type of each column, by its position."""
    fields = {
        position: replace(field, group=field.key, cut=None) if field.key else field
        for position, (field, _) in wanted.items()
    }
    groups = sorted({field.group for field in fields.values()})
    block = _block_with_plain_endings(data, len(groups))
    if not (block and (found := _scan(block, layout, groups))):
        return None
    scan, cells = found

    def unread(positions: Sequence[int]) -> Parsed:
        own = {position: fields[position] for position in positions}
        texts = {group: cells[group].texts() for group in {field.group for field in own.values()}}
        return from_texts(scan.frame(texts), own)

    values = {
        position: _plain_values(cells[field.group], field, wanted[position][1], zones)
        for position, field in fields.items()
    }
    return scan.merged(values, unread, lambda records: exactly(b"".join(records)))


def _block_with_plain_endings(data: bytes, span_count: int) -> Block | None:
    block = Block.of(data, span_count)
    if block and block.has_controls and b"\r\n" in data:
        return None if b"\r\r\n" in data else Block.of(data.replace(b"\r\n", b"\n"), span_count)
    return block


def _scan(
    block: Block, layout: Layout, groups: Sequence[str]
) -> tuple[Scan, dict[str, Cells]] | None:
    if keys := [field.key for field in layout.fields if field.key]:
        return scan_logfmt(block, groups, keys, logfmt.ESCAPES)
    if not (block.has_controls and (b"\0" in block.data or b"\x1b" in block.data)):
        return scan_patterns(block, layout.patterns, groups, layout.record_start)
    # The exact parser strips colours and NULs before it tries the later patterns, so use only the
    # first.
    return None if layout.record_start else scan_patterns(block, layout.patterns[:1], groups)


def _plain_values(cells: Cells, field: Field, target: DataType, zones: Zones) -> pl.Series | None:
    if field.cut:
        return None
    if field.time_format and target in (INSTANT, TIMESTAMP):
        format = None if field.time_format == ISO_8601 else field.time_format
        plain = PlainValues(None, NO_VALUE, zones, format, points=".,", latest=field.latest)
        instants = cells.values(INSTANT, plain)
        if instants is None or target is INSTANT:
            return instants
        return pl.select(zones.cast(pl.lit(instants), INSTANT, target)).to_series()
    if field.read_time or field.type != target:
        return None
    if field.read in (present, unescaped) and target == STRING:
        return cells.texts_without("\\" if field.read is unescaped else None, null="-")
    if field.read is unquoted and target == STRING:
        return cells.texts_without('"', null="-")
    return None if field.read else cells.values(target, PlainValues(absent=NO_VALUE))
