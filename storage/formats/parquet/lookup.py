"""Fetches a few rows from large files, without decoding the row groups that they lie in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.opening import open_listed
from warre.storage.formats.parquet.bloom_filters import BloomFilters
from warre.storage.formats.parquet.bounds import (
    Ranges,
    is_read_as_stored,
    may_pass,
    typed_ranges,
    value_ranges,
)
from warre.storage.formats.parquet.footer import ParquetLayout, footer_of
from warre.storage.formats.parquet.pages import RowGroup
from warre.storage.formats.parquet.pruning import is_probed
from warre.storage.formats.parquet.scan import ParquetReader
from warre.storage.formats.schema.file_columns import FileColumns
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.scans import KEY_TYPES, AnyOf, Bound, Condition, keys_in

_Keys = dict[TableColumn, list[Any]]

_MOST_GROUPS_FOR_A_KEY = 6  # a Bloom filter lets a few through in vain
_MOST_ROWS = 32_768  # of one group; Polars is quicker at more
_MOST_REPEATS = 1_000  # of a key, on average; Polars is quicker at more
_FEWEST_VALUES = 300_000  # in a file's wanted columns; Polars is quicker at fewer
_GROUPS_OF_A_LARGE_FILE = 2 * _MOST_GROUPS_FOR_A_KEY
_SHORTEST_CHUNK_OF_AN_OBJECT = 2 << 20
_PLAIN_TYPES = (pl.String, pl.Binary, pl.Boolean, pl.Date, pl.Datetime)


def look_up(reader: ParquetReader, reading: Reading) -> dict[int, pl.LazyFrame]:
    """The rows of some pieces by their indexes, if few row groups are left to read."""
    pieces = enumerate(reading.pieces if reading.conditions else ())
    probed = {at: piece for at, piece in pieces if is_probed(piece.file, reading.conditions)}
    keys = keys_in(reading.conditions)
    if not _are_few(probed.values(), max(map(len, keys.values()), default=1)):
        return {}
    found = {}
    for at in probed:
        if (rows := _rows_of(reader, reading.of_pieces([at]), keys)) is None:
            break
        found[at] = rows
    return found


def _are_few(pieces: Iterable[Piece], key_count: int) -> bool:
    """A scan uses every core and the cache, so it wins if most of the row groups are left."""
    left, totals = 0, {}
    for piece in pieces:
        footer = footer_of(piece.file)
        left += len(footer.groups_of(piece))
        totals[piece.file] = len(footer.row_counts)
        if left > _MOST_GROUPS_FOR_A_KEY * key_count:
            return False
    return left <= max(_MOST_GROUPS_FOR_A_KEY, sum(totals.values()) // 2)


def _rows_of(reader: ParquetReader, reading: Reading, keys: _Keys) -> pl.LazyFrame | None:
    """None unless the indexes of the reading's one piece lead to few rows."""
    import pyarrow as pa

    (piece,) = reading.pieces
    footer = footer_of(piece.file)
    layout, groups = footer.layout, footer.groups_of(piece)
    places = reader.known.places(layout, reading.columns.values())
    is_narrowed = keys or len(groups) < len(footer.row_counts)
    is_large = sum(footer.row_counts) * len(places) >= _FEWEST_VALUES
    if not (is_narrowed and is_large and _are_plain(layout, places)):
        return None
    if isinstance(piece.file, ObjectFile) and not _has_long_chunks(piece, places):
        return None
    frames = []
    with open_listed(piece.file, verifies=False) as stream:
        for number in groups:
            reading.context.cancellation.check()
            group = RowGroup(stream, piece.file, footer, number)
            try:
                rows = _Search(group, reader.known).rows(reading.conditions, keys)
                if len(rows) > _MOST_ROWS or len(rows) == sum(footer.row_counts):
                    return None
                frames += [group.read(places, rows)] if rows else []
            except (OSError, ValueError, pa.ArrowException):  # a scan needs no index, or says why
                return None
    if not frames:
        return pl.LazyFrame(schema=reading.schema)
    stored = pl.concat(frames)
    reading.context.counters.add("rows looked up", stored.height)
    return reader.conformed(stored, [stored.height], reading, layout)


def _has_long_chunks(piece: Piece, places: Sequence[int]) -> bool:
    """Pages are fetched in turn, and whole column chunks all at once."""
    footer = footer_of(piece.file)
    names = [footer.layout.names[place] for place in places]
    sizes = [end - start for start, end in footer.byte_ranges(names, slice(piece.start, piece.end))]
    return sum(sizes) >= _SHORTEST_CHUNK_OF_AN_OBJECT * len(sizes)


def _are_plain(layout: ParquetLayout, places: Sequence[int]) -> bool:
    """Whether Arrow reads these columns just as Polars would."""
    names = [layout.names[place] for place in places]
    types = [layout.schema[name] for name in names if name in layout.leaves]
    return (
        0 < len(types) == len(names)
        and not layout.needs_arrow
        and all(each.is_numeric() or isinstance(each, _PLAIN_TYPES) for each in types)
    )


@dataclass(frozen=True)
class _Search:
    group: RowGroup
    known: FileColumns

    def rows(self, conditions: Sequence[Condition], keys: _Keys) -> range:
        """From the first row of the group that may be wanted to the last."""
        rows = self._by_pages(conditions)
        for column, values in keys.items():
            if len(rows) > _MOST_ROWS and self._is_worth_searching(column):
                rows = self._holding(column, values, rows)
        return rows

    def _by_pages(self, conditions: Sequence[Condition]) -> range:
        rows = range(self.group.height)
        for condition in conditions:
            if isinstance(condition, Bound):
                passing = self._within(condition)
            elif isinstance(condition, AnyOf):
                passing = _spanning([self._by_pages(each) for each in condition.alternatives])
            else:
                continue
            rows = range(max(rows.start, passing.start), min(rows.stop, passing.stop))
        return rows

    def _within(self, bound: Bound) -> range:
        group, footer, zones = self.group, self.group.footer, self.known.zones
        name = self.known.stored_name(footer.layout, bound.column)
        if name is None or (leaf := footer.layout.leaves.get(name)) is None:
            return range(group.height)
        # A group has statistics only if Arrow trusts the order in which its writer compared.
        whole = value_ranges(footer, name, bound.column.type, zones)
        if not may_pass(bound, whole, [group.number]):
            return range(0)
        if not (whole[group.number] and (stored := group.page_ranges(leaf))):
            return range(group.height)
        ranges = typed_ranges(stored, footer, name, bound.column.type, zones)
        starts, pages = group.pages(leaf).rows, may_pass(bound, ranges, range(len(ranges)))
        return range(starts[pages[0]], starts[pages[-1] + 1]) if pages else range(0)

    def _is_worth_searching(self, column: TableColumn) -> bool:
        """A large Bloom filter shows that few values repeat, as does a distinctive range."""
        footer = self.group.footer
        name = self.known.stored_name(footer.layout, column)
        if name is None or name not in footer.layout.leaves or column.type not in KEY_TYPES:
            return False
        filter_size = BloomFilters.of(footer, footer.layout.leaves[name]).size(self.group.number)
        return is_read_as_stored(footer, name, column.type) and (
            filter_size >= self.group.height // 2
            or self._is_distinctive(value_ranges(footer, name, column.type, self.known.zones))
        )

    def _is_distinctive(self, ranges: Ranges) -> bool:
        """Whether the group's range has room for many values, and overlaps few of many others."""
        if len(ranges) < _GROUPS_OF_A_LARGE_FILE or not (own := ranges[self.group.number]):
            return False
        least, most = own
        if isinstance(least, int) and (most - least + 1) * _MOST_REPEATS < self.group.height:
            return False
        overlaps = sum(not ends or (ends[0] <= most and least <= ends[1]) for ends in ranges)
        return overlaps <= _MOST_GROUPS_FOR_A_KEY

    def _holding(self, column: TableColumn, values: list[Any], rows: range) -> range:
        places = self.known.places(self.group.footer.layout, [column])
        stored = self.group.read(places, rows).to_series()
        wanted = pl.Series(values).cast(stored.dtype, strict=False)
        is_wanted = stored == wanted if len(values) == 1 else stored.is_in(wanted.implode())
        found = is_wanted.arg_true()
        return rows[found[0] : found[-1] + 1] if len(found) else range(0)


def _spanning(ranges: Sequence[range]) -> range:
    filled = [each for each in ranges if each] or [range(0)]
    return range(min(each.start for each in filled), max(each.stop for each in filled))
