"""The format and the columns of a new LOG table. The format shows in its first lines."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import INSTANT, DataType, Field
from warre.storage.formats.base import Inferred
from warre.storage.formats.cells.lenient_values import DATE_ORDER
from warre.storage.formats.logs import formats, w3c
from warre.storage.formats.logs.candidates import recognize
from warre.storage.formats.logs.catalog import known_layouts
from warre.storage.formats.logs.generic import GENERIC, Shape
from warre.storage.formats.logs.headers import header_layout
from warre.storage.formats.logs.json_logs import infer_json_log
from warre.storage.formats.logs.layout import EXTRA, Layout, starts_with, without_noise
from warre.storage.formats.logs.logfmt import infer_logfmt
from warre.storage.formats.logs.spellings import UNSETTLED
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.samples import sample_of
from warre.storage.formats.text.decoding import (
    contents,
    declared_encoding,
    encoding_in_use,
    refuse_binary,
)
from warre.storage.fs.files import DataFile

_SAMPLE_SIZE = 256 << 10
_SHOWN_CHARACTERS = 200
_TIME_KEYS = ("time", "timestamp", "t")


def infer_log(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
    sampled = sample_of(files)
    size = max(_SAMPLE_SIZE // max(len(sampled), 1), _SAMPLE_SIZE // 8)
    samples = {file.path: _first_lines(file, properties, size) for file in sampled}
    lines = pl.Series([line for own in samples.values() for line in own], dtype=pl.String)
    lines = without_noise(lines)
    lines = lines.filter(lines.str.strip_chars() != "")
    named, found = formats.named_format(properties), {}
    if len(lines) and named in ("", GENERIC, *formats.FAMILIES):
        recognized = recognize(lines, named, properties)
        if recognized is None:
            raise _unrecognized(samples, named)
        found = {formats.RECOGNIZED: recognized}
        if _takes_other_records(recognized) and formats.LENIENT not in properties:
            found[formats.LENIENT] = "true"
    format = formats.format_in_use({**properties, **found})
    if format in formats.JSON_FORMATS:
        inferred = infer_json_log(format, files, properties)
        return replace(inferred, properties={**inferred.properties, **found})
    layout = formats.layout_of(format, properties)
    records = lines.filter(~starts_with(lines, layout.comment))
    matches = layout.match(records, ()).to_series()
    # CloudFront's headers may list other fields than the usual ones.
    is_met = matches.count() or starts_with(records, layout.signature).any()
    if len(records) and not formats.w3c_fields(format) and not is_met:
        raise _misfit(samples, format, recognize(lines, "", {}))
    if format == "logfmt":
        return _with_ts(dict(infer_logfmt(files, properties)), found)
    if format == "syslog" and matches.has_nulls() and formats.MULTILINE not in properties:
        found[formats.MULTILINE] = "true"
    if formats.w3c_fields(format) and lines.str.starts_with(w3c.LOCAL_TIME_HEADER).any():
        found[formats.LOCAL_TIME] = "true"
    columns = [Field(field.name, field.type) for field in layout.fields]
    if named == format and not format.isidentifier() and not _has_extra(records, layout):
        columns = [column for column in columns if column.name != EXTRA]
    return Inferred(columns, found)


def choice_of(properties: Mapping[str, str]) -> str:
    """Words that complete `reading the files as ...`, for the format that was recognized."""
    format = properties[formats.RECOGNIZED]
    if known := header_layout(format):
        return known.title
    if format.startswith(GENERIC):
        is_unsettled = UNSETTLED in Shape.of(format).spellings
        advice = f". Its dates fit several orders, so they stay text unless you set '{DATE_ORDER}'"
        return "a generic log" + f"{advice} to 'dmy' or 'mdy' at CREATE" * is_unsettled
    if format.startswith(w3c.HEADER):
        return "a W3C log"
    title = f" ({known_layouts()[format].title})" if format in known_layouts() else ""
    return f"the log format {format!r}{title}"


def _takes_other_records(format: str) -> bool:
    if known := known_layouts().get(format):
        return bool(known.record_start) and not known.quotes_text
    return "%" in format or format.startswith(GENERIC)


def _with_ts(types: Mapping[str, DataType], found: Mapping[str, str]) -> Inferred:
    """The columns of logfmt, and `ts` if its time has another key."""
    columns = [Field(*column) for column in types.items()]
    keys = [key for key in _TIME_KEYS if types.get(key) is INSTANT]
    if "ts" in types or not keys:
        return Inferred(columns, found)
    return Inferred([*columns, Field("ts", INSTANT)], {**found, formats.TIME_KEY: keys[0]})


def _has_extra(records: pl.Series, layout: Layout) -> bool:
    return bool(layout.match(records, [EXTRA])[EXTRA].str.contains(r"\S").any())


def _first_lines(file: DataFile, properties: Mapping[str, str], size: int) -> list[str]:
    declared = declared_encoding(properties.get("serialization.encoding", "utf-8"))
    with open_listed(file, may_grow=True) as stream:
        head = contents(stream, file)(size)
    refuse_binary(file, head[:HEAD_SIZE])
    text = head.decode(encoding_in_use(head, declared), "replace").removeprefix("\ufeff")
    lines = re.split(r"\r\n?|\n", text)
    return lines if len(head) < size else lines[:-1] or lines


def _unrecognized(samples: Mapping[str, Sequence[str]], family: str) -> SemanticError:
    path, line = _first_line(samples)
    advice = f"{formats.what_works()}; or declare a RegexSerDe or GrokSerDe"
    if len(samples) > 1:
        advice += ". If the files are different logs, pick one kind with a glob in LOCATION"
    return SemanticError(
        f"{path} is not in a known {family or 'log'} format. Its first line is {line!r}; {advice}"
    )


def _misfit(samples: Mapping[str, Sequence[str]], format: str, other: str | None) -> SemanticError:
    path, line = _first_line(samples)
    advice = f"it fits {other!r}" if other else f"correct {formats.FORMAT}"
    return SemanticError(
        f"{path} is not in the log format {format!r}. Its first line is {line!r}; {advice}"
    )


def _first_line(samples: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    path, line = next((path, line) for path, own in samples.items() for line in own if line.strip())
    return path, line[:_SHOWN_CHARACTERS] + "..." * (len(line) > _SHOWN_CHARACTERS)
