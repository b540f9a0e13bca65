"""Tells the format of files that nobody has declared, from their first bytes and their names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile
from operator import attrgetter

import polars as pl

from warre.catalog.model import Format
from warre.core.errors import SemanticError
from warre.storage.formats.opening import HEAD_SIZE, binary_kind, open_listed, read_at
from warre.storage.formats.registry import AVRO, CSV, JSON, LOG, ORC, PARQUET, SEQUENCE_FILE, TEXT
from warre.storage.formats.text.survey import excerpts
from warre.storage.fs.files import DataFile

_SIGNATURES = {b"PAR1": PARQUET, b"ORC": ORC, b"Obj\x01": AVRO, b"SEQ": SEQUENCE_FILE}
_SUFFIXES = {
    **dict.fromkeys(("csv", "tsv", "psv", "tab"), CSV),
    **dict.fromkeys(("json", "jsonl", "ndjson"), JSON),
    "log": LOG,
    "parquet": PARQUET,
    "orc": ORC,
    "avro": AVRO,
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_TOP_SIZE = 64 << 10
_TOP_LINES = 200


def detect_format(files: Sequence[DataFile], properties: Mapping[str, str]) -> Format:
    """TEXT is for lines of no known form. The largest file speaks for those named alike."""
    largest = {_telling_suffix(f.path): f for f in sorted(files, key=attrgetter("size"))}
    (one, format), *others = ((f, _format_of(f, properties)) for f in largest.values())
    for other, own in others:
        if own != format:
            raise SemanticError(
                f"{one.path} and {other.path} have different formats; "
                "pick one kind of file with a glob such as '*.csv'"
            )
    return format


def _telling_suffix(path: str) -> str | None:
    """The last suffix that names a format, as in `access.log.2.gz`."""
    _, *suffixes = re.split(r"[.](?=\w)|(?<=[.]log)-", path.rpartition("/")[2].lower())
    return next(filter(_SUFFIXES.__contains__, reversed(suffixes)), None)


def _format_of(file: DataFile, properties: Mapping[str, str]) -> Format:
    with open_listed(file, may_grow=True) as stream:
        head = read_at(stream, HEAD_SIZE, 0)
    for signature, format in _SIGNATURES.items():
        if head.startswith(signature) and binary_kind(head):
            return format
    named = _SUFFIXES.get(_telling_suffix(file.path) or "")
    if named in (PARQUET, ORC, AVRO):  # whose reader says what is wrong with the file
        return named
    (excerpt,) = excerpts([file], properties)
    return _format_of_text(excerpt.top()[:_TOP_SIZE].decode(errors="replace"), named, properties)


def _format_of_text(top: str, named: Format | None, properties: Mapping[str, str]) -> Format:
    from warre.storage.formats.logs import formats as logs
    from warre.storage.formats.logs.candidates import recognize
    from warre.storage.formats.logs.generic import GENERIC
    from warre.storage.formats.logs.json_logs import json_format
    from warre.storage.formats.logs.layout import without_noise

    lines = pl.Series([line for line in top.splitlines() if line.strip()], dtype=pl.String)
    if logs.named_format(properties):
        return LOG
    if _JSON_START.match(top):
        return LOG if named == LOG or json_format(lines) == logs.CLOUD_TRAIL else JSON
    if named in (CSV, JSON):
        return named
    if lines.is_empty():
        return TEXT
    if "\x01" in lines[0]:  # Hive's own text has no header and no quotes
        return replace(CSV, properties={"skip.header.line.count": "0", "quoteChar": ""})
    width, has_header = _table_in(top)
    if has_header and named != LOG:
        return CSV
    log = recognize(without_noise(lines.head(_TOP_LINES)), "", properties)
    # The generic layout fits any row that starts with a time, and a time may hold one comma.
    may_be_csv = width > 1 and (has_header or named != LOG)
    if log and not (may_be_csv and width > 2 and log.startswith(GENERIC)):
        return LOG
    return CSV if may_be_csv else TEXT


def _table_in(top: str) -> tuple[int, bool]:
    """How many fields nearly all records have, and whether the first of those holds only words."""
    from warre.storage.formats.csv import header
    from warre.storage.formats.csv.serde import dialect_of

    separator = header.stated_separator(top) or header.likeliest_separator(top, dialect_of({}))
    if separator is None:
        return 1, False
    records = header.top_records(top, replace(dialect_of({}), separator=separator))
    width, agreeing = header.usual_width(records)
    table = list(dropwhile(lambda record: len(record.cells) != width, records))  # less any title
    if 4 * agreeing < 3 * len(table) or 2 * agreeing <= len(records):
        return 1, False
    return width, not any(re.search(r"^\W*\d|\d:\d|=", cell) for cell in table[0].cells)
